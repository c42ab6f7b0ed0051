"""Keywords as the options of a command. The library lists them, so none is named here but `set`,
whose values may be arrays, and `sweep`, which may be a frame."""

import ctypes
import functools
import inspect
import itertools
import math
import os
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from ._data import is_collection, spell, to_array, to_csv, to_yaml
from ._errors import InputError
from ._library import Axis, Handle, OptionRow, decode, encode, library


class Option(NamedTuple):
    """A keyword of a command. `value` is what its help calls the value."""

    keyword: str
    kind: str
    value: str
    help: str
    default: str


class Stored:
    """A result, as far as options need to know: it can stand in for a file."""

    _handle: Handle


@functools.cache
def options(command: str) -> Mapping[str, Option]:
    """The keywords of "run", "filter", "fit", "check", "show", "plot" or "export"."""
    found = {}
    for index in itertools.count():
        row = OptionRow()
        library.episim_command_option(command, index, ctypes.byref(row))
        if not row.name:
            break
        parts = (row.keyword, row.kind, row.value, row.help, row.fallback)
        found[decode(row.keyword)] = Option(*map(decode, parts))
    return found


Method = TypeVar("Method", bound=Callable[..., Any])


def takes_options_of(command: str) -> Callable[[Method], Method]:
    """Shows a command's options in a method's help, and lets a prompt complete them."""

    def document(method: Method) -> Method:
        signature = inspect.signature(method)
        *own, _rest = signature.parameters.values()
        lines = [inspect.cleandoc(method.__doc__ or ""), "", f"Keywords of `episim {command}`:"]
        for option in options(command).values():
            default = f" (default {option.default})" if option.default else ""
            text = f"{option.keyword}: {option.help}{default}"
            lines += textwrap.wrap(text, 88, initial_indent="  ", subsequent_indent="      ")
            if option.keyword not in signature.parameters:
                kind = inspect.Parameter.KEYWORD_ONLY
                own.append(inspect.Parameter(option.keyword, kind, default=None))
        method.__doc__ = "\n".join(lines)
        method.__dict__["__signature__"] = signature.replace(parameters=own)
        return method

    return document


def add_file(handle: Handle, name: str, data: Any) -> None:
    if isinstance(data, Stored):
        library.episim_options_result(handle, name, data._handle)
    else:
        library.episim_options_file(handle, name, to_csv(data))


def add_array(handle: Handle, name: str, value: Any) -> None:
    values, described = to_array(name, value)
    axes = (Axis * values.ndim)()
    for axis, size, (dimension, labels) in zip(axes, values.shape, described, strict=True):
        axis.name, axis.size = dimension and encode(dimension), size
        if labels is not None:
            axis.labels = (ctypes.c_char_p * size)(*map(encode, labels))
    library.episim_options_array(handle, name, axes, values.ndim, values.ctypes.data)


def add_setting(handle: Handle, name: str, value: Any) -> None:
    if not is_collection(value):
        if pd.isna(value):
            raise InputError(f"the value that is set for {name!r} is missing: it is {value}")
        number = int(value) if isinstance(value, bool | np.bool_) else value
        library.episim_options_add(handle, "set", f"{name}={spell(number)}")
    elif isinstance(value, Mapping | list | tuple):
        library.episim_options_add(handle, "set", f"{name}={to_yaml(value)}")
    else:
        add_array(handle, name, value)


def axes_of_grid(frame: pd.DataFrame) -> dict[str, Any]:
    axes = {name: column.unique() for name, column in frame.items()}
    if len(frame.drop_duplicates()) != math.prod(map(len, axes.values())):
        raise InputError(
            "`sweep` runs every combination of its columns' values, but this frame has only some "
            "of them\n  hint: to run just its rows, give it as `samples`"
        )
    return axes


def add_option(handle: Handle, keyword: str, kind: str, value: Any) -> None:
    if keyword == "sweep" and isinstance(value, pd.DataFrame):
        value = axes_of_grid(value)
    if kind == "file" and not isinstance(value, str | os.PathLike):
        add_file(handle, f"({keyword})", value)
        library.episim_options_add(handle, keyword, f"({keyword})")
    elif keyword == "set" and isinstance(value, Mapping | pd.Series):
        for name, setting in value.items():
            add_setting(handle, name, setting)
    elif isinstance(value, Mapping):
        for name, values in value.items():
            library.episim_options_add(handle, keyword, f"{name}={spell(values)}")
    else:
        for item in value if kind == "list" and isinstance(value, list | tuple) else [value]:
            library.episim_options_add(handle, keyword, spell(item))


def make_options(
    command: str | None, keywords: Mapping[str, Any], tables: Mapping[str, Any] | None = None
) -> Handle:
    """A keyword that is None keeps its default."""
    handle = Handle()
    library.episim_options_create(command, ctypes.byref(handle))
    handle.own(library.episim_options_free)
    for name, data in (tables or {}).items():
        add_file(handle, os.fspath(name), data)
    known = options(command) if command else {}
    for keyword, value in keywords.items():
        option = known.get("start_from" if keyword == "from" else keyword.replace("-", "_"))
        if option is None:
            library.episim_options_add(handle, keyword, "")  # which refuses it, with a hint
        elif value is not None:
            add_option(handle, option.keyword, option.kind, value)
    return handle
