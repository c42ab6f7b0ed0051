"""Python's values as the text and the arrays that the library reads."""

import csv
import datetime
import json
import numbers
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray


def is_collection(value: object) -> bool:
    return (
        isinstance(value, Iterable) and not isinstance(value, str) and getattr(value, "ndim", 1) > 0
    )


def refuse_durations(value: Any) -> None:
    """NumPy takes a duration for a number of its own unit, which may be the nanosecond."""
    is_array = hasattr(value, "__array__")
    if isinstance(value, datetime.timedelta) or (is_array and np.asarray(value).dtype.kind == "m"):
        raise TypeError(
            "episim takes a duration as a number in the model's unit; for days, divide it by "
            "pandas.Timedelta(days=1)"
        )


def spell_period(period: pd.Period) -> str:
    """pandas writes a week as two dates. One that is not an ISO week becomes its first day."""
    if period.freqstr == "W-SUN":
        return str(period.start_time.strftime("%G-W%V"))
    return spell(period.start_time) if period.freqstr.startswith("W-") else str(period)


def spell(value: Any) -> str:
    """One value, or a list of them, as on the command line. Numbers keep all their digits."""
    refuse_durations(value)
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value)).removesuffix(".0")
    if isinstance(value, datetime.date | np.datetime64):
        return str(pd.Timestamp(value).tz_localize(None)).removesuffix(" 00:00:00")
    if isinstance(value, pd.Period):
        return spell_period(value)
    if isinstance(value, pd.Interval):
        return str(value)
    if isinstance(value, slice) and value.step is None:
        return "..".join("" if end is None else spell(end) for end in (value.start, value.stop))
    if is_collection(value):
        return ",".join(map(spell, value))
    if isinstance(value, np.ndarray | xr.DataArray):
        return spell(np.asarray(value)[()])
    raise TypeError(f"episim cannot take a {type(value).__name__} here: {value!r}")


def to_yaml(
    value: Any, name_table: Callable[[pd.DataFrame], str] | None = None, indent: int | None = None
) -> str:
    """Dicts and lists as JSON, which is YAML too."""

    def plain(item: Any) -> Any:
        if isinstance(item, pd.DataFrame) and name_table:
            return name_table(item)
        if isinstance(item, pd.DataFrame):
            raise TypeError("give a data frame as the whole value, or through `tables`")
        if isinstance(item, Mapping | pd.Series):
            return {spell(key): plain(inner) for key, inner in item.items()}
        if is_collection(item):
            return [plain(inner) for inner in item]
        refuse_durations(item)
        item = item.item() if isinstance(item, np.number | np.bool_) else item
        return item if item is None or isinstance(item, int | float) else spell(item)

    return json.dumps(plain(value), indent=indent, ensure_ascii=False)


def only_counts_rows(index: pd.Index) -> bool:
    """A frame's own numbering of its rows, as is left after some have been picked."""
    return bool(index.names == [None] and pd.api.types.is_integer_dtype(index))


def with_periods_spelled(frame: pd.DataFrame) -> pd.DataFrame:
    def label(item: Any) -> Any:
        return spell_period(item) if isinstance(item, pd.Period) else item

    frame = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.PeriodDtype):
            frame.isetitem(position, frame.iloc[:, position].map(label).array)
    for axis, index in enumerate(frame.axes):
        if any(isinstance(level, pd.PeriodIndex) for level in getattr(index, "levels", [index])):
            frame = frame.rename(label, axis=axis)
    return frame


def to_csv(table: Any) -> str:
    """A frame, or anything that pandas can make one of. Text is taken to be a table already."""
    if isinstance(table, str):
        return table
    if isinstance(table, xr.DataArray | pd.Series):
        series = table.to_series() if isinstance(table, xr.DataArray) else table
        table = series.to_frame("value" if series.name is None else series.name)
    elif isinstance(table, xr.Dataset):
        table = table.to_dataframe()
    elif not is_collection(table):
        raise TypeError(f"a table must be a data frame, a dict or CSV text, and not {table!r}")
    frame = pd.DataFrame(table)
    is_matrix = only_counts_rows(frame.columns)
    has_header = not (is_matrix and isinstance(table, np.ndarray | list))
    has_index = has_header and (is_matrix or not only_counts_rows(frame.index))
    # A row of empty cells would be skipped as blank, and the later rows would move up.
    is_numbers = not has_index and all(map(pd.api.types.is_numeric_dtype, frame.dtypes))
    text: str = with_periods_spelled(frame).to_csv(
        header=has_header,
        index=has_index,
        quoting=csv.QUOTE_NONNUMERIC,
        na_rep="NA" if is_numbers else "",
    )
    return text


def describe_axis(index: pd.Index) -> tuple[str | None, list[str] | None]:
    """Its name and its labels, if it has them."""
    if (
        index.names == [None]
        and isinstance(index, pd.RangeIndex)
        and index.start == 0
        and index.step == 1
    ):
        return None, None
    is_dated = index.inferred_type in ("date", "datetime", "datetime64", "period")
    name = "time" if is_dated else None if index.name is None else str(index.name)
    return name, [spell(label) for label in index]


def to_numbers(name: str, value: Any) -> NDArray[np.float64]:
    """A value that is masked is missing."""
    refuse_durations(value)
    if isinstance(value, np.ma.MaskedArray):
        value = np.where(value.mask, np.nan, value.data)
    try:
        if np.asarray(value).dtype.kind in "Mc":  # which NumPy would convert without a word
            raise TypeError("dates and complex numbers are not real numbers")
        return np.ascontiguousarray(value, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise TypeError(
            f"the values for {name!r} must all be numbers; in a data frame, move the labels to the "
            "index, as in frame.set_index('age')['value']"
        ) from error


def to_array(
    name: str, value: Any
) -> tuple[NDArray[np.float64], list[tuple[str | None, list[str] | None]]]:
    """The numbers, and each axis as describe_axis gives it."""
    if isinstance(value, pd.DataFrame) and value.shape[1] == 1:
        value = value.iloc[:, 0]
    if isinstance(value, pd.Series) and value.index.nlevels > 1:
        value = value.to_xarray()
    values = to_numbers(name, value)
    if isinstance(value, pd.Series | pd.DataFrame):
        return values, [describe_axis(index) for index in value.axes]
    if isinstance(value, xr.DataArray):
        indexes = value.indexes
        return values, [
            describe_axis(indexes[dim]) if dim in indexes else (str(dim), None)
            for dim in value.dims
        ]
    return values, [(None, None)] * values.ndim
