"""Turns what people hold their data in into columns of bytes, and CSV back into arrays."""

import csv
import io
import os
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_EXACT = 2**53  # larger integers are names, which rounding would merge


class Column(NamedTuple):
    name: str
    data: memoryview
    is_labels: bool = False
    codes: memoryview = memoryview(b"")  # each picks a row's label; without them, each row has its own
    per_second: int = 0  # unless 0, the data are ticks since 1970
    is_row_numbers: bool = False

    def header(self) -> dict[str, object]:
        kind = {"isLabels": self.is_labels, "perSecond": self.per_second, "isRowNumbers": self.is_row_numbers}
        return {"name": self.name, "bytes": self.data.nbytes, "codeBytes": self.codes.nbytes, **kind}


def source(data: Any) -> tuple[list[str], list[Column]]:
    """Return the command's file arguments for some data, and the columns that go with them."""
    if data is None:
        return [], []
    paths = data if isinstance(data, list | tuple) else [data]
    if all(isinstance(path, str | os.PathLike) for path in paths):
        return [os.path.abspath(path) for path in paths], []
    if (hasattr(data, "columns") or hasattr(data, "keys")) and getattr(data, "ndim", 2) != 1:
        return ["-"], [column(str(name), data[name]) for name in getattr(data, "columns", data)]
    raise TypeError(f"data must be a data frame, a dict of arrays or a path, not {type(data).__name__}")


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
    if values.dtype.kind == "m":
        values = values / np.timedelta64(1, "s")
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
        return np.array([float(cell or "nan") for cell in cells])
    except ValueError:
        return np.array(cells)
