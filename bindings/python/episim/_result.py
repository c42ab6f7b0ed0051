"""A result, as labelled arrays, data frames, text and pictures. Each is read when it is used."""

import ctypes
import functools
import itertools
import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ._call import take_text, watch
from ._errors import InputError
from ._library import (
    DATES,
    INTEGERS,
    LABELS,
    Axis,
    Column,
    Handle,
    coordinates,
    decode,
    library,
    to_dates,
)
from ._options import Stored, make_options, takes_options_of

FileName = str | os.PathLike[str]
NUMBERINGS = ("replica", "sample", "chain", "draw", "start", "repeat")


class Plot:
    """A picture, which a notebook shows."""

    __module__ = "episim"

    def __init__(self, svg: str) -> None:
        self.svg = str(svg)

    def save(self, path: FileName) -> None:
        if Path(path).suffix.lower() != ".svg":
            raise InputError(f"a plot is SVG, so its file's name must end in .svg, unlike '{path}'")
        Path(path).write_text(self.svg, encoding="utf-8")

    def __repr__(self) -> str:
        return "<episim.Plot: use .save('name.svg') to look at it>"

    def _repr_svg_(self) -> str:
        return self.svg


def read_column(column: Column) -> Any:
    values = np.ctypeslib.as_array(column.values, (column.rows,)).copy()
    if column.kind == LABELS:
        labels = [decode(label) for label in column.labels[: column.label_count]]
        return pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), labels)
    if column.kind == INTEGERS:
        return pd.array(values, dtype="Int64") if np.isnan(values).any() else values.astype(int)
    return to_dates(values) if column.kind == DATES else values


def group(name: str, about: str) -> Any:
    return property(lambda result: result._group(name), doc=about)


class Result(Stored):
    """The result of a run, a filter or a fit.

    Each of its `groups` is an attribute that gives an xarray Dataset, as in `result.mean["I"]`.
    `result["mean/I"]` reads that one variable alone.
    """

    __module__ = "episim"

    mean: xr.Dataset = group("mean", "The mean of each series over the replicas.")
    sd: xr.Dataset = group("sd", "The standard deviation of each series.")
    min: xr.Dataset = group("min", "The least value of each series in any replica.")
    max: xr.Dataset = group("max", "The greatest value of each series in any replica.")
    quantiles: xr.Dataset = group("quantiles", "The quantiles of each series.")
    trajectories: xr.Dataset = group("trajectories", "The whole series of some replicas.")
    outcomes: xr.Dataset = group("outcomes", "Each replica's outcomes.")
    parameters: xr.Dataset = group("parameters", "The values that the parameters had.")
    posterior: xr.Dataset = group("posterior", "A fit's draws of the parameters.")

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    @functools.cached_property
    def variables(self) -> tuple[str, ...]:
        """The path of each variable, such as "mean/I"."""
        names = (library.episim_result_list(self._handle, index) for index in itertools.count())
        return tuple(map(decode, itertools.takewhile(bool, names)))

    @functools.cached_property
    def groups(self) -> tuple[str, ...]:
        """The groups that hold variables."""
        return tuple(
            dict.fromkeys(path.rpartition("/")[0] for path in self.variables if "/" in path)
        )

    def attribute(self, name: str) -> str | None:
        """A fact about the run, such as "seed", "device" or "command"."""
        value = ctypes.c_char_p()
        library.episim_result_attribute(self._handle, name, ctypes.byref(value))
        return None if value.value is None else decode(value.value)

    def _variable(self, path: str) -> xr.DataArray:
        rank, text = ctypes.c_size_t(), ctypes.c_char_p()
        library.episim_result_shape(
            self._handle, path, ctypes.byref(rank), None, ctypes.byref(text)
        )
        name, attributes = path.rpartition("/")[2], {"units": decode(text.value)}
        for key in ("long_name", "period"):
            library.episim_result_variable_attribute(self._handle, path, key, ctypes.byref(text))
            attributes[key] = decode(text.value)
        axes = {}
        for index in range(rank.value):
            axis = Axis()
            library.episim_result_axis(self._handle, path, index, ctypes.byref(axis))
            dimension, along = decode(axis.name) or f"{name}_dim_{index}", coordinates(axis)
            is_numbering = (
                dimension in NUMBERINGS and along.dtype == float and (along % 1 == 0).all()
            )
            axes[dimension] = along.astype(int) if is_numbering else along
        values = np.empty([len(along) for along in axes.values()])
        library.episim_result_read(self._handle, path, 0, values.size, values.ctypes.data)
        attributes = {key: value for key, value in attributes.items() if value}
        return xr.DataArray(values, axes, list(axes), name, attributes)

    def _group(self, name: str) -> xr.Dataset:
        if name not in self.groups:
            raise AttributeError(f"the result has no {name!r}; it has {', '.join(self.groups)}")
        paths = [path for path in self.variables if path.rpartition("/")[0] == name]
        return xr.Dataset({array.name: array for array in map(self._variable, paths)})

    def __getitem__(self, path: str) -> Any:
        if path not in self:
            raise KeyError(f"the result has no {path!r}; it has {', '.join(self.groups)}")
        return self._group(path) if path in self.groups else self._variable(path)

    def __contains__(self, path: str) -> bool:
        return path in self.groups or path in self.variables

    def __iter__(self) -> Iterator[str]:
        return iter(self.groups)

    def __getattr__(self, name: str) -> xr.Dataset:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._group(name)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *filter(str.isidentifier, self.groups)})

    @property
    def line_list(self) -> pd.DataFrame:
        """Who moved when in a network, and who infected them. The stored group holds only codes."""
        if "line_list" not in self.groups:
            raise AttributeError("line_list")
        return self.to_dataframe("line_list")

    def _estimate(self, name: str) -> Any:
        if f"likelihood/{name}" not in self:
            raise AttributeError(name)
        array = self._variable(f"likelihood/{name}")
        return array if array.ndim else float(array)

    @property
    def log_likelihood(self) -> Any:
        """Of a filter or a maximum: a number, or an array over a study's points.

        Of a posterior it is the group of that name, with the log density of each datum.
        """
        return self._estimate("log_likelihood")

    @property
    def standard_error(self) -> Any:
        """That of `log_likelihood`."""
        return self._estimate("standard_error")

    def _describe(self, command: str, keywords: Mapping[str, Any]) -> Any:
        options, text = make_options(command, keywords), ctypes.c_char_p()
        watch(
            lambda listener: library.episim_result_describe(
                self._handle, options, listener, None, ctypes.byref(text)
            )
        )
        return take_text(text, bool(keywords.get("json")))

    @takes_options_of("show")
    def summary(self, **options: Any) -> Any:
        """What `episim show` prints: as text, or as a dict with `json=True`."""
        return self._describe("show", options)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return str(self.summary()._repr_html_())

    @takes_options_of("plot")
    def plot(self, *, output: FileName | None = None, **options: Any) -> Plot:
        """Draws the result, and saves the picture if `output` names a file."""
        picture = Plot(self._describe("plot", options))
        if output is not None:
            picture.save(output)
        return picture

    @takes_options_of("export")
    def to_dataframe(self, group: str | None = None, **options: Any) -> pd.DataFrame:
        """A group as the tidy table of `episim export`, with dates, and labels as categories."""
        handle, table = make_options("export", {"group": group, **options}), Handle()
        watch(
            lambda listener: library.episim_result_table(
                self._handle, handle, listener, None, ctypes.byref(table)
            )
        )
        table.own(library.episim_table_free)
        pointers = (library.episim_table_column(table, index) for index in itertools.count())
        columns = [pointer.contents for pointer in itertools.takewhile(bool, pointers)]
        return pd.DataFrame({decode(column.name): read_column(column) for column in columns})

    def to_datatree(self) -> xr.DataTree:
        """All the groups."""
        return xr.DataTree.from_dict({name: self._group(name) for name in self.groups})

    def to_arviz(self) -> Any:
        """A posterior, in the form that the installed version of ArviZ takes."""
        if "posterior" not in self.groups:
            raise InputError(
                "this result has no posterior\n  hint: use fit() without `maximum` or `profile`"
            )
        import arviz

        if not arviz.__version__.startswith("0."):
            return self.to_datatree()
        groups: dict[str, Any] = {
            name: self._group(name) for name in self.groups if "/" not in name
        }
        return arviz.InferenceData(**groups)

    def save(self, path: FileName) -> None:
        """Writes the HDF5 file that the command would have written."""
        library.episim_result_save(self._handle, os.fsencode(os.path.expanduser(path)))

    def __getstate__(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self.save(Path(folder, "result.h5"))
            return Path(folder, "result.h5").read_bytes()

    def __setstate__(self, state: bytes) -> None:
        with tempfile.TemporaryDirectory() as folder:  # an open file stays readable without it
            Path(folder, "result.h5").write_bytes(state)
            self._handle = load(Path(folder, "result.h5"))._handle


def load(path: FileName) -> Result:
    """Opens a stored result."""
    handle = Handle()
    library.episim_result_open(os.fsencode(os.path.expanduser(path)), ctypes.byref(handle))
    return Result(handle.own(library.episim_result_free))


def compare(first: Result, second: Result, *, tolerance: float = 0, json: bool = False) -> Any:
    """Whether two results are identical, consistent or different, as `episim compare` says it."""
    text = ctypes.c_char_p()
    library.episim_result_compare(
        first._handle, second._handle, tolerance, json, ctypes.byref(text)
    )
    return take_text(text, json)
