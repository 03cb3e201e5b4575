"""Turns what people hold their data in into columns of bytes, and CSV back into arrays."""

import csv
import io
import os
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Column(NamedTuple):
    name: str
    is_labels: bool
    data: memoryview


def source(data: Any) -> tuple[list[str], list[Column]]:
    """Return the command's file arguments for some data, and the columns that go with them."""
    if data is None:
        return [], []
    paths = data if isinstance(data, list | tuple) else [data]
    if all(isinstance(path, str | os.PathLike) for path in paths):
        return [os.path.abspath(path) for path in paths], []
    if hasattr(data, "columns") or hasattr(data, "keys"):
        return ["-"], [_column(str(name), data[name]) for name in getattr(data, "columns", data)]
    raise TypeError(f"data must be a data frame, a dict of arrays or a path, not {type(data).__name__}")


def _column(name: str, given: Any) -> Column:
    values = np.asarray(given)
    if values.ndim != 1:
        raise ValueError(f"column {name!r} has {values.ndim} dimensions, not 1")
    if values.dtype.kind == "c":
        raise ValueError(f"column {name!r} is complex; give its parts as two columns, and write re + 1i*im")
    if values.dtype.kind == "m":
        values = values / np.timedelta64(1, "s")
    missing = np.ma.getmaskarray(given) if np.ma.isMaskedArray(given) else np.zeros(len(values), bool)
    if values.dtype.kind in "iu" and len(values) and max(-int(values.min()), int(values.max())) > 2**53:
        values = values.astype(str)  # such numbers are names, which rounding would merge
    if values.dtype.kind == "M":
        missing, values = missing | np.isnat(values), np.datetime_as_string(values)
    if values.dtype.kind == "O":
        missing = missing | (np.asarray(given.isna()) if hasattr(given, "isna") else [v is None or v != v for v in values])
        if all(hasattr(v, "__float__") for v in values[~missing]):
            values = np.where(missing, np.nan, values).astype(float)
    if values.dtype.kind in "biuf":
        return Column(name, False, np.where(missing, np.nan, values).astype("<f8", copy=False).data)
    text = "\0".join([*map(str, np.where(missing, "", values.astype(str) if values.dtype.kind == "S" else values).tolist()), ""])
    if text.count("\0") != len(values):
        raise ValueError(f"column {name!r} has a NUL character")
    return Column(name, True, memoryview(text.encode()))


def arrays(text: str) -> dict[str, NDArray[Any]]:
    """Return the columns of a CSV table, as numbers where they are."""
    return {name: _array(cells) for name, *cells in zip(*csv.reader(io.StringIO(text, newline="")), strict=True)}


def _array(cells: list[str]) -> NDArray[Any]:
    try:
        return np.array([float(cell or "nan") for cell in cells])
    except ValueError:
        return np.array(cells)
