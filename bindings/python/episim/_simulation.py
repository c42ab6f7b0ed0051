"""Replicas that the caller advances, looks at and changes."""

import ctypes
import datetime
import functools
import itertools
import threading
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from ._call import Progress, watch
from ._data import is_collection, refuse_durations, spell, to_numbers
from ._errors import InputError, RunError
from ._library import Axis, Handle, coordinates, decode, library, to_dates
from ._options import make_options

Method = TypeVar("Method", bound=Callable[..., Any])


def alone(method: Method) -> Method:
    """The library's simulation takes one call at a time. Waiting could hang a forked child."""

    @functools.wraps(method)
    def guarded(simulation: "Simulation", /, *arguments: Any, **keywords: Any) -> Any:
        if not simulation._in_use.acquire(blocking=False):
            raise RunError("this simulation is in use by another thread, or by its own advance")
        try:
            return method(simulation, *arguments, **keywords)
        finally:
            simulation._in_use.release()

    return cast(Method, guarded)


def labelled_array(name: str, values: Any) -> xr.DataArray | None:
    """The values with their labels, unless they have none."""
    if isinstance(values, Mapping):
        is_nested = any(isinstance(inner, Mapping) for inner in values.values())
        values = pd.DataFrame.from_dict(dict(values), "index") if is_nested else pd.Series(values)
    if isinstance(values, pd.DataFrame) and any(axis.nlevels > 1 for axis in values.axes):
        values = values.unstack(list(range(values.index.nlevels)))
    if isinstance(values, pd.Series) and values.index.nlevels > 1:
        values = values.to_xarray()
    if isinstance(values, pd.Series | pd.DataFrame):
        if values.ndim == 2 and all(
            axis.name is None and axis.equals(pd.RangeIndex(len(axis))) for axis in values.axes
        ):
            return None
        axes = [
            (axis.name or unnamed, axis.to_numpy())
            for axis, unnamed in zip(values.axes, ("index", "columns"), strict=False)
        ]
        return xr.DataArray(to_numbers(name, values), axes)
    return values if isinstance(values, xr.DataArray) else None


def join(given: xr.DataArray, like: xr.DataArray) -> xr.DataArray:
    """Lays `given` out as `like`. An axis of another name is the first that has its labels."""
    free = [dimension for dimension in like.dims if dimension not in given.dims]
    for axis, index in dict(given.indexes).items():
        labels = pd.Index(map(spell, index))
        for dimension in [axis] if axis in like.dims else free:
            wanted = pd.Index(map(spell, like.indexes[dimension]))
            if len(labels) == len(wanted) and set(labels) == set(wanted):
                break
        else:
            raise InputError(
                f"the labels along {axis!r} are not those of {like.name!r}, whose "
                f"dimensions are {', '.join(map(str, like.dims))}"
            )
        given = given.isel({axis: labels.get_indexer(wanted)}).drop_vars([axis])
        if dimension in free:
            free.remove(dimension)
            given = given.rename({axis: dimension})
    return given.broadcast_like(like).transpose(*like.dims)


def in_order_of_replicas(values: Any) -> Any:
    """A Series whose index is anything but the replicas' numbers counts by position."""
    if isinstance(values, xr.DataArray) and "replica" in values.indexes:
        return values.sortby("replica")
    if isinstance(values, pd.Series) and (
        values.index.name == "replica" or set(values.index) == set(range(len(values)))
    ):
        return values.sort_index()
    return values


class Simulation:
    """The replicas of a model, part of the way through it. `Model.simulate` makes one.

    `simulation["I"]` reads a compartment, a variable or an output of every replica, and
    `simulation["I"] = values` writes a compartment or a variable.
    """

    __module__ = "episim"

    def __init__(self, handle: Handle, quiet: bool) -> None:
        self._handle, self._quiet = handle, quiet
        self._in_use = threading.Lock()
        self._has_begun = False
        self._is_state: dict[str, bool] = {}
        for index in itertools.count():
            is_state = ctypes.c_int()
            if not (name := library.episim_simulation_list(handle, index, ctypes.byref(is_state))):
                break
            self._is_state[decode(name)] = bool(is_state.value)

    def __repr__(self) -> str:
        return f"<episim.Simulation of {self.replicas:,} replicas, at t = {self.time:g}>"

    def __reduce__(self) -> Any:
        raise TypeError("a simulation lives on a device: pickle its model and its snapshot()")

    def _position(self) -> tuple[float, int]:
        time, replicas = ctypes.c_double(), ctypes.c_size_t()
        library.episim_simulation_shape(
            self._handle, None, ctypes.byref(time), ctypes.byref(replicas), None
        )
        return time.value, replicas.value

    def _clock(self) -> tuple[Axis, float]:
        axis, unit_days = Axis(), ctypes.c_double()
        library.episim_simulation_times(self._handle, ctypes.byref(axis), ctypes.byref(unit_days))
        return axis, unit_days.value

    @property
    def names(self) -> tuple[str, ...]:
        """What can be read."""
        return tuple(self._is_state)

    @property
    @alone
    def replicas(self) -> int:
        """How many there are, over all the points of a study."""
        return self._position()[1]

    @property
    @alone
    def time(self) -> float:
        """The value of t that the replicas have reached."""
        return self._position()[0]

    @property
    @alone
    def date(self) -> np.datetime64 | None:
        """The same as a date, if the model has dates."""
        axis, unit_days = self._clock()
        days = np.array([axis.day_zero + unit_days * self._position()[0]])
        return None if np.isnan(unit_days) else to_dates(days)[0]

    @property
    @alone
    def times(self) -> NDArray[np.float64]:
        """The model's output times, as values of t."""
        axis, _ = self._clock()
        return np.array(axis.numbers[: axis.size])

    @alone
    def advance(
        self, time: float | str | datetime.date | np.datetime64, *, progress: Progress = None
    ) -> None:
        """Takes every replica to a later value of t, or to a date."""
        refuse_durations(time)
        if isinstance(time, str | datetime.date | np.datetime64):
            axis, unit_days = self._clock()
            if np.isnan(unit_days):
                raise InputError(f"cannot advance to {spell(time)}: the model has no dates")
            days = (np.datetime64(spell(time)) - np.datetime64(0, "D")) / np.timedelta64(1, "D")
            time = (days - axis.day_zero) / unit_days
        until = float(cast(float, time))
        if not self._has_begun or until != self._position()[0]:
            self._has_begun = False
            watch(
                lambda listener: library.episim_simulation_advance(
                    self._handle, until, listener, None
                ),
                progress,
                self._quiet,
            )
            self._has_begun = True

    def _blank(self, name: str) -> xr.DataArray:
        axes = {"replica": np.arange(self._position()[1])}
        for index in itertools.count():
            axis = Axis()
            library.episim_simulation_axis(self._handle, name, index, ctypes.byref(axis))
            if not axis.name:
                break
            dimension = decode(axis.name)
            axes[dimension if dimension not in axes else f"{dimension}_{index + 1}"] = coordinates(
                axis
            )
        return xr.DataArray(
            np.zeros([len(along) for along in axes.values()]), axes, list(axes), name
        )

    @alone
    def __getitem__(self, name: str) -> xr.DataArray:
        array, is_state = self._blank(name), self._is_state.get(name)
        read = library.episim_simulation_read if is_state else library.episim_simulation_observe
        read(self._handle, name, array.values.ctypes.data, array.size)
        return array

    @alone
    def __setitem__(self, name: str, values: ArrayLike | Mapping[Any, Any]) -> None:
        array = self._blank(name)
        labelled = labelled_array(name, values)
        array.values[...] = to_numbers(name, values if labelled is None else join(labelled, array))
        library.episim_simulation_write(self._handle, name, array.values.ctypes.data, array.size)
        self._has_begun = True

    def _set_numbers(self, name: str, values: ArrayLike) -> None:
        numbers = to_numbers(name, in_order_of_replicas(values))
        library.episim_simulation_set(self._handle, name, numbers.ctypes.data, numbers.size)

    @alone
    def set(self, values: Mapping[str, Any] | None = None, /, **more: Any) -> None:
        """Changes parameters from the next advance on, as in `simulation.set(beta=0.1)`.

        The values are as for the `set` of a run. An xarray array along "replica" gives each replica
        its own value, as `set_each` does.
        """
        for name, value in {**(values or {}), **more}.items():
            if isinstance(value, xr.DataArray) and value.dims == ("replica",):
                self._set_numbers(name, value)
            elif is_collection(value) or isinstance(value, str | datetime.date | np.datetime64):
                library.episim_simulation_change(
                    self._handle, make_options("run", {"set": {name: value}})
                )
            else:
                self._set_numbers(name, value)

    @alone
    def set_each(self, values: Mapping[str, ArrayLike] | None = None, /, **more: ArrayLike) -> None:
        """Gives parameters one value for each replica. Do so first before the first advance."""
        for name, each in {**(values or {}), **more}.items():
            self._set_numbers(name, each)

    @alone
    def resample(self, sources: ArrayLike) -> None:
        """Gives each replica i the state of replica sources[i]. The copies go on independently.

        The values of `set_each` are not part of the state, and stay where they are.
        """
        chosen = np.asarray(in_order_of_replicas(sources))
        if chosen.dtype.kind not in "iu" or (chosen != chosen.astype(np.uint32)).any():
            raise InputError("the sources must be numbers of replicas, counted from 0")
        chosen = np.ascontiguousarray(chosen, dtype=np.uint32)
        library.episim_simulation_copy(self._handle, chosen.ctypes.data, chosen.size)

    @alone
    def snapshot(self) -> bytes:
        """All the replicas' states, for `restore`. Parameters are not among them."""
        size = ctypes.c_size_t()
        library.episim_simulation_export(self._handle, None, ctypes.byref(size))
        states = ctypes.create_string_buffer(size.value)
        library.episim_simulation_export(self._handle, states, ctypes.byref(size))
        return states.raw

    @alone
    def restore(self, snapshot: bytes) -> None:
        """Goes back to a snapshot of this simulation, or of one like it on any device."""
        library.episim_simulation_import(self._handle, snapshot, len(snapshot))
        self._has_begun = True

    @alone
    def restart(self) -> None:
        """Puts the replicas back at the start, with the parameters as they are now."""
        library.episim_simulation_restart(self._handle)
        self._has_begun = False
