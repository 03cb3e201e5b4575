"""Turns what people hold their data in into columns of bytes, and CSV back into arrays."""

import collections
import csv
import datetime
import io
import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_EXACT = 2**53  # larger integers are names, which rounding would merge
_IS_NAME = re.compile(r"0\d+|\d{16,}")  # a label that would not come back from a number


class Column(NamedTuple):
    name: str
    data: memoryview | bytes
    is_labels: bool = False
    codes: memoryview | bytes = b""  # each picks a row's label; without them, each row has its own
    per_second: int = 0  # unless 0, the data are ticks since 1970
    is_row_numbers: bool = False
    # Each number stands for so many rows, and all of them come so many times over.
    each: int = 1
    times: int = 1

    def copy(self) -> "Column":
        return self._replace(data=bytes(self.data), codes=bytes(self.codes))

    def header(self) -> dict[str, object]:
        kind = {"isLabels": self.is_labels, "perSecond": self.per_second, "isRowNumbers": self.is_row_numbers}
        sizes = {"bytes": memoryview(self.data).nbytes, "codeBytes": memoryview(self.codes).nbytes}
        return {"name": self.name, "each": self.each, "times": self.times, **sizes, **kind}


def mentions(wording: str, name: str) -> bool:
    return re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.])", wording) is not None


def named_columns(data: Any, wording: str) -> list[tuple[str, Any]]:
    """Return those of a frame, and after them any index or coordinate that some wording mentions."""
    if hasattr(data, "column_names"):  # Arrow's
        columns = list(zip(data.column_names, data.columns, strict=True))
    elif hasattr(data, "items") and getattr(data, "ndim", 2) != 1:
        columns = [(str(name), values) for name, values in data.items()]
    elif hasattr(data, "columns"):
        columns = [(str(name), data[name]) for name in data.columns]
    else:
        raise TypeError(f"data must be a data frame, a dict of arrays or a path, not {type(data).__name__}")
    others = dict(getattr(data, "coords", {}))
    others |= {name: data.index.get_level_values(name) for name in getattr(getattr(data, "index", None), "names", []) if name is not None}
    taken = {name for name, _ in columns}
    return columns + [(str(name), values) for name, values in others.items() if str(name) not in taken and mentions(wording, str(name))]


def source(data: Any, wording: str, more: Mapping[str, Any] | None = None) -> tuple[list[str], list[Column]]:
    """Return the command's file arguments for some data, and their columns. The wording is the model's and its options'."""
    paths = [] if data is None else data if isinstance(data, list | tuple) else [data]
    if all(isinstance(path, str | os.PathLike) for path in paths):
        if more:
            raise TypeError("an array of sigmas or weights needs a frame; with a file, give the name of a column")
        return [os.path.abspath(path) for path in paths], []
    named, columns = [*named_columns(data, wording), *(more or {}).items()], []
    counts = collections.Counter(name for name, _ in named)
    for place, (name, values) in enumerate(named):
        try:
            if counts[name] > 1:
                raise ValueError(f"{counts[name]} columns are named {name!r}")
            if "time-unit" in wording and _durations(np.asarray(values)) is not None:
                raise ValueError(f"column {name!r} has durations, which are in seconds whatever time_unit says; divide it in the model")
            columns.append(column(name, values))
        except ValueError:
            if mentions(wording, name) or "$" in wording or wording.startswith("@"):
                raise
            columns.append(column(f"unused column {place + 1}", np.full(len(values), np.nan)))
    return ["-"], columns


def _durations(values: NDArray[Any]) -> NDArray[Any] | None:
    """Return their seconds, if that is what some values are."""
    if values.dtype.kind == "O" and isinstance(next((v for v in values if v is not None), None), datetime.timedelta):
        return np.array([np.nan if v is None else v.total_seconds() for v in values])
    return values / np.timedelta64(1, "s") if values.dtype.kind == "m" else None


def numbers(name: str, given: Any) -> NDArray[Any]:
    """Return an array of any shape as floats or complex numbers, with durations in seconds, and NaN for what is missing."""
    values = np.asarray(given)
    if values.dtype.kind == "M":
        raise TypeError(f"{name!r} has dates, which only a formula on a table can take; subtract the first, for durations in seconds")
    if (seconds := _durations(values.ravel())) is not None:
        values = seconds.reshape(values.shape)
    values = values.astype(complex if values.dtype.kind == "c" else float, copy=False)
    return np.where(np.ma.getmaskarray(given), np.nan, values) if np.ma.isMaskedArray(given) else values


def row_numbers(rows: Any) -> Column:
    """Return the places of a partition's rows in its whole frame."""
    return Column("", np.ascontiguousarray(rows, float).data, is_row_numbers=True)


def times(name: str, series: Any) -> Column:
    """Return a pandas column of dates that is wanted only as numbers, which is far quicker than their text."""
    values = np.ascontiguousarray(series.dt.tz_convert(None) if series.dt.tz else series)
    per_second = np.datetime64(1, "s").astype(values.dtype).astype(np.int64)
    return Column(name, values.view(np.int64).data, per_second=int(per_second))


def column(name: str, given: Any) -> Column:
    if hasattr(given, "factorize") and given.dtype.kind in "OU":  # pandas finds the distinct cells quickly
        codes, cells = given.factorize()
        distinct = _column(name, np.asarray(cells))
        if distinct.is_labels:
            return distinct._replace(codes=codes.astype(np.int32).data)
    return _column(name, given)


def _column(name: str, given: Any) -> Column:
    values = np.asarray(given)
    if values.ndim != 1:
        raise ValueError(f"column {name!r} has {values.ndim} dimensions, not 1")
    if values.dtype.kind == "c":
        raise ValueError(f"column {name!r} is complex; give its parts as two columns, and write re + 1i*im")
    if (seconds := _durations(values)) is not None:
        values = seconds
    missing = np.ma.getmaskarray(given) if np.ma.isMaskedArray(given) else np.zeros(len(values), bool)
    if values.dtype.kind in "iu" and len(values) and max(-int(values.min()), int(values.max())) > _EXACT:
        values = values.astype(str)
    if values.dtype.kind == "f" and "int" in str(getattr(given, "dtype", "")).lower() and (np.abs(values) >= _EXACT).any():
        values = np.array(given.to_list(), object)  # a missing value has turned them into floats
    if values.dtype.kind == "M":
        missing, values = missing | np.isnat(values), np.datetime_as_string(values)
    if values.dtype.kind == "O":
        missing = missing | np.asarray(given.isna() if hasattr(given, "isna") else [v is None or v != v for v in values], bool)
        if all(hasattr(v, "__float__") and not (isinstance(v, int | np.integer) and abs(int(v)) > _EXACT) for v in values[~missing]):
            values = np.where(missing, np.nan, values).astype(float)
    if values.dtype.kind in "biuf":
        return Column(name, np.ascontiguousarray(np.where(missing, np.nan, values) if missing.any() else values, float).data)
    text = "\0".join([*map(str, np.where(missing, "", values.astype(str) if values.dtype.kind == "S" else values).tolist()), ""])
    if text.count("\0") != len(values):
        raise ValueError(f"column {name!r} has a NUL character")
    return Column(name, memoryview(text.encode()), is_labels=True)


def arrays(text: str) -> dict[str, NDArray[Any]]:
    """Return the columns of a CSV table, as numbers where they are."""
    line, *rest = zip(*csv.reader(io.StringIO(text, newline="")), strict=True)
    return {name: _array(cells) for name, *cells in [line, *rest, line]}  # a predictor may be called line too


def _array(cells: list[str]) -> NDArray[Any]:
    try:
        if any(map(_IS_NAME.fullmatch, set(cells))):
            return np.array(cells)
        return np.array([float(cell or "nan") for cell in cells])
    except ValueError:
        return np.array(cells)
