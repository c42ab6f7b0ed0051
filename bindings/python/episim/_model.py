"""A model, and the commands that take one."""

import ctypes
import itertools
import os
from collections.abc import Mapping
from typing import Any

import pandas as pd

from ._call import Progress, Text, take_text, watch
from ._data import to_csv, to_yaml
from ._library import Handle, decode, library
from ._options import make_options, takes_options_of
from ._result import Result
from ._simulation import Simulation

Tables = Mapping[str, Any] | None


class Model:
    """A model, from the path of a file, from YAML text, or from a dict.

    `tables` maps the names of files that the model reads to what should be read in their place: a
    data frame, a dict of columns, an array, CSV text, or a result. The model keeps a copy of them.
    It never changes, so threads can share it, and it keeps its compiled code between runs.
    """

    __module__ = "episim"

    def __init__(
        self, source: str | os.PathLike[str] | Mapping[str, Any], *, tables: Tables = None
    ) -> None:
        data = dict(tables or {})

        def name_table(frame: pd.DataFrame) -> str:
            name = f"(table {len(data) + 1})"
            data[name] = frame
            return name

        if isinstance(source, Mapping):
            self._open("<model>", to_yaml(source, name_table, indent=2), data)
        elif isinstance(source, str) and ("\n" in source or source.lstrip().startswith("{")):
            self._open("<model>", source, data)
        else:  # its tables must still be found after a change of folder
            self._open(os.path.abspath(os.path.expanduser(source)), None, data)

    def _open(self, path: str, text: str | None, tables: Mapping[str, Any]) -> None:
        self._path = path
        self._tables = {
            name: data if isinstance(data, Result) else to_csv(data)
            for name, data in tables.items()
        }
        self._handle = Handle()
        data = make_options(None, {}, self._tables)
        library.episim_model_open(os.fsencode(path), text, data, ctypes.byref(self._handle))
        self._handle.own(library.episim_model_free)

    def __getstate__(self) -> tuple[str, str, Mapping[str, Any]]:
        return self._path, str(self.text), self._tables

    def __setstate__(self, state: tuple[str, str, Mapping[str, Any]]) -> None:
        self._open(*state)

    def __repr__(self) -> str:
        return f"episim.Model({self._path!r})"

    def _repr_html_(self) -> str:
        return self.text._repr_html_()

    @property
    def text(self) -> Text:
        """The model as YAML."""
        return Text(decode(library.episim_model_text(self._handle)))

    def _perform(
        self,
        command: str,
        keywords: Mapping[str, Any],
        tables: Tables,
        progress: Progress,
        quiet: bool,
    ) -> Result:
        options, result = make_options(command, keywords, tables), Handle()
        try:
            watch(
                lambda listener: library.episim_model_perform(
                    self._handle, options, listener, None, ctypes.byref(result)
                ),
                progress,
                quiet,
            )
        finally:  # a warning that is made an error may come after the result
            result.own(library.episim_result_free)
        return Result(result)

    @takes_options_of("run")
    def run(
        self,
        *,
        tables: Tables = None,
        progress: Progress = None,
        quiet: bool = False,
        **options: Any,
    ) -> Result:
        """Simulates the model many times.

        The result stays in memory, unless `output` names a file. `tables` stand in for files in
        this run only. `progress` is True or False for a bar, or a function that hears the share
        done. `quiet` turns off the bar and the warnings.
        """
        return self._perform("run", options, tables, progress, quiet)

    @takes_options_of("filter")
    def filter(
        self,
        *,
        tables: Tables = None,
        progress: Progress = None,
        quiet: bool = False,
        **options: Any,
    ) -> Result:
        """Works out how likely the data are at fixed parameters: see `Result.log_likelihood`."""
        return self._perform("filter", options, tables, progress, quiet)

    @takes_options_of("fit")
    def fit(
        self,
        *,
        tables: Tables = None,
        progress: Progress = None,
        quiet: bool = False,
        **options: Any,
    ) -> Result:
        """Estimates each parameter that has a prior. It warns if the fit has not converged."""
        return self._perform("fit", options, tables, progress, quiet)

    @takes_options_of("check")
    def check(self, *, tables: Tables = None, quiet: bool = False, **options: Any) -> Any:
        """How the model was understood: as text, or as a dict with `json=True`."""
        handle, text = make_options("check", options, tables), ctypes.c_char_p()
        watch(
            lambda listener: library.episim_model_describe(
                self._handle, handle, listener, None, ctypes.byref(text)
            ),
            quiet=quiet,
        )
        return take_text(text, bool(options.get("json")))

    @takes_options_of("run")
    def simulate(self, *, tables: Tables = None, quiet: bool = False, **options: Any) -> Simulation:
        """Replicas at the model's start, which you advance yourself."""
        handle, simulation = make_options("run", options, tables), Handle()
        try:
            watch(
                lambda listener: library.episim_simulation_open(
                    self._handle, handle, listener, None, ctypes.byref(simulation)
                ),
                quiet=quiet,
            )
        finally:
            simulation.own(library.episim_simulation_free)
        return Simulation(simulation, quiet)


def list_pairs(function: Any, *arguments: str) -> dict[str, str]:
    pairs = {}
    for index in itertools.count():
        key, value = ctypes.c_char_p(), ctypes.c_char_p()
        function(*arguments, index, ctypes.byref(key), ctypes.byref(value))
        if key.value is None:
            break
        pairs[decode(key.value)] = decode(value.value)
    return pairs


def examples() -> dict[str, str]:
    """The names of the built-in models, with their descriptions."""
    return list_pairs(library.episim_example)


def example(name: str, *, tables: Tables = None) -> Model:
    """A built-in model. `tables` replace its own, and no file is written."""
    (path, text), *files = list_pairs(library.episim_example_file, name).items()
    model = Model.__new__(Model)
    model._open(path, text, {**dict(files), **(tables or {})})
    return model
