"""libepisim as episim.h declares it. ctypes releases the GIL during each call."""

import ctypes
import weakref
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_double, c_int, c_size_t, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

import _episim_launcher

from ._errors import InputError, RunError

BAD_INPUT = 2
NUMBERS, INTEGERS, LABELS, DATES = range(4)


class Axis(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("size", c_size_t),
        ("labels", POINTER(c_char_p)),
        ("numbers", POINTER(c_double)),
        ("first", c_double),
        ("units", c_char_p),
        ("day_zero", c_double),
    ]


class ErrorParts(ctypes.Structure):
    _fields_ = [
        ("file", c_char_p),
        ("line", c_size_t),
        ("column", c_size_t),
        ("message", c_char_p),
        ("hint", c_char_p),
    ]


class OptionRow(ctypes.Structure):
    _fields_ = [
        (name, c_char_p) for name in ("name", "kind", "value", "help", "fallback", "keyword")
    ]


class Column(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("kind", c_int),
        ("rows", c_size_t),
        ("values", POINTER(c_double)),
        ("labels", POINTER(c_char_p)),
        ("label_count", c_size_t),
    ]


Listener = ctypes.CFUNCTYPE(c_int, c_void_p, c_double, c_char_p)


class String:
    """An argument that is a str, a file's name as bytes, or None."""

    @classmethod
    def from_param(cls, text: str | bytes | None) -> c_char_p:
        return c_char_p(None if text is None else encode(text))


def encode(text: str | bytes) -> bytes:
    encoded = text if isinstance(text, bytes) else text.encode("utf-8", "surrogateescape")
    if b"\0" in encoded:
        raise ValueError(f"the text {text[:40]!r} has a null character in it")
    return encoded


def decode(text: bytes | None) -> str:
    return (text or b"").decode("utf-8", "replace")


class Handle(c_void_p):
    """An object of the library, which is freed along with this one."""

    def own(self, free: Callable[[int | None], None]) -> "Handle":
        # At exit, another thread may still be using it.
        weakref.finalize(self, free, self.value).atexit = False
        return self


def failure(status: int) -> Exception:
    """This thread's latest failure."""
    parts = ErrorParts()
    library.episim_error_parts(ctypes.byref(parts))
    report = decode(library.episim_error()).removeprefix("episim: error: ")
    error = (InputError if status == BAD_INPUT else RunError)(report)
    error.message = decode(parts.message)
    error.file, error.hint = decode(parts.file) or None, decode(parts.hint) or None
    error.line, error.column = parts.line or None, parts.column or None
    return error


def check(status: int) -> None:
    if status:
        raise failure(status)


def to_dates(days: NDArray[np.float64]) -> NDArray[np.datetime64]:
    """Days since 1970, to the second. Nanoseconds would not reach back before 1678."""
    return np.round(days * 86400).astype("datetime64[s]").astype("datetime64[us]")


def coordinates(axis: Axis) -> NDArray[Any]:
    if axis.labels:
        return np.array([decode(label) for label in axis.labels[: axis.size]], dtype=object)
    if not axis.numbers:
        return np.arange(axis.size) + int(axis.first)
    numbers = np.ctypeslib.as_array(axis.numbers, (axis.size,)).copy()
    return numbers if np.isnan(axis.day_zero) else to_dates(axis.day_zero + numbers)


ANY, TEXT, SIZE = c_void_p, String, c_size_t  # ANY is a handle, an array or an output
COMMAND = (ANY, ANY, Listener, ANY, ANY)
# The type of each function's value, where `check` raises any failure, and then of its arguments.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "error": (c_char_p,),
    "error_parts": (None, ANY),
    "text_free": (None, ANY),
    "devices": (check, c_int, ANY),
    "example": (check, SIZE, ANY, ANY),
    "example_file": (check, TEXT, SIZE, ANY, ANY),
    "command_option": (check, TEXT, SIZE, ANY),
    "options_create": (check, TEXT, ANY),
    "options_add": (check, ANY, TEXT, TEXT),
    "options_file": (check, ANY, TEXT, TEXT),
    "options_result": (check, ANY, TEXT, ANY),
    "options_array": (check, ANY, TEXT, ANY, SIZE, ANY),
    "options_free": (None, ANY),
    "model_open": (check, TEXT, TEXT, ANY, ANY),
    "model_text": (c_char_p, ANY),
    "model_perform": (c_int, *COMMAND),
    "model_describe": (c_int, *COMMAND),
    "model_free": (None, ANY),
    "result_open": (check, TEXT, ANY),
    "result_save": (check, ANY, TEXT),
    "result_attribute": (check, ANY, TEXT, ANY),
    "result_variable_attribute": (check, ANY, TEXT, TEXT, ANY),
    "result_list": (c_char_p, ANY, SIZE),
    "result_shape": (check, ANY, TEXT, ANY, ANY, ANY),
    "result_axis": (check, ANY, TEXT, SIZE, ANY),
    "result_read": (check, ANY, TEXT, SIZE, SIZE, ANY),
    "result_describe": (c_int, *COMMAND),
    "result_table": (c_int, *COMMAND),
    "result_compare": (check, ANY, ANY, c_double, c_int, ANY),
    "result_free": (None, ANY),
    "table_column": (POINTER(Column), ANY, SIZE),
    "table_free": (None, ANY),
    "simulation_open": (c_int, *COMMAND),
    "simulation_set": (check, ANY, TEXT, ANY, SIZE),
    "simulation_change": (check, ANY, ANY),
    "simulation_advance": (c_int, ANY, c_double, Listener, ANY),
    "simulation_restart": (check, ANY),
    "simulation_shape": (check, ANY, TEXT, ANY, ANY, ANY),
    "simulation_list": (c_char_p, ANY, SIZE, ANY),
    "simulation_axis": (check, ANY, TEXT, SIZE, ANY),
    "simulation_times": (check, ANY, ANY, ANY),
    "simulation_observe": (check, ANY, TEXT, ANY, SIZE),
    "simulation_read": (check, ANY, TEXT, ANY, SIZE),
    "simulation_write": (check, ANY, TEXT, ANY, SIZE),
    "simulation_copy": (check, ANY, ANY, SIZE),
    "simulation_export": (check, ANY, ANY, ANY),
    "simulation_import": (check, ANY, ANY, SIZE),
    "simulation_free": (None, ANY),
}


def load() -> ctypes.CDLL:
    _episim_launcher.offer_drivers()
    loaded = ctypes.CDLL(str(_episim_launcher.COMPILED / "libepisim.so"))
    for name, (value, *arguments) in SIGNATURES.items():
        function = getattr(loaded, f"episim_{name}")
        function.restype, function.argtypes = value, arguments
    return loaded


library = load()
