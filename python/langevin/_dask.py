"""Carries the command's asks to the partitions of a Dask frame. Dask schedules them, places them and tries them again."""

import io
import itertools
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ._frames import Column, column, row_numbers, times
from ._process import Error, run_on_partition

_RETRIES = 3  # of a task whose process has been killed
_ROW = "\0row"  # a column's name that no user has
_TEXTS = {"outcome", "solutions"}  # among the columns of a prediction


def is_frame(data: object) -> bool:
    frames = sys.modules.get("dask.dataframe")
    return frames is not None and isinstance(data, frames.DataFrame)


def names(frame: Any) -> list[Column]:
    """Return a frame's columns, without their rows."""
    return [Column(str(name), memoryview(b"")) for name in frame.columns]


class Carrier:
    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.partitions: list[Any] = []

    def __call__(self, ask: dict[str, Any]) -> list[str]:
        import dask

        numbers, labels = ask["numbers"] or [], ask["labels"] or []
        wanted = [name for name in self.frame.columns if str(name) in numbers + labels]
        frame = self.frame[wanted or list(self.frame.columns[:1])]  # one still counts the rows
        self.partitions = self.partitions or frame.to_delayed()
        partitions = _brought_together(frame, ask["together"]) if ask["together"] else self.partitions
        job, answer = dask.delayed(ask["job"], traverse=False), dask.delayed(_answer)
        tasks = [answer(partition, place, job, labels) for place, partition in enumerate(partitions)]
        return list(dask.compute(*tasks, retries=_RETRIES))


def _answer(partition: Any, place: int, job: dict[str, object], labels: Sequence[str]) -> str:
    columns = []
    for name, cells in partition.items():
        if name == _ROW:
            columns.append(row_numbers(cells))
        elif cells.dtype.kind == "M" and not hasattr(cells.dtype, "pyarrow_dtype") and str(name) not in labels:
            columns.append(times(str(name), cells))
        else:
            columns.append(column(str(name), cells))
    return run_on_partition({"job": {**job, "Index": place}}, columns)


def _numbered(frame: Any) -> Any:
    """Return the frame with each row's number, from 0."""
    lengths = frame.map_partitions(len).compute(retries=_RETRIES)
    starts = np.array([0, *itertools.accumulate(lengths)])
    return frame.map_partitions(_number, starts, meta=_number(frame._meta, starts), clear_divisions=False)


def _number(partition: Any, starts: Any, partition_info: dict[str, int] | None = None) -> Any:
    first = starts[partition_info["number"]] if partition_info else 0
    return partition.assign(**{_ROW: first + np.arange(len(partition))})


def _brought_together(frame: Any, by: str) -> list[Any]:
    """Return partitions that each hold the whole of some groups. Only the groups that lie in several are moved."""
    name = next(name for name in frame.columns if str(name) == by)
    homes = frame[name].map_partitions(_distinct, meta=(name, object)).value_counts(sort=False)
    scattered = list(homes[homes > 1].compute(retries=_RETRIES).index)
    frame = _numbered(frame)
    if not scattered:
        return list(frame.to_delayed())
    moves = frame[name].isin(scattered)
    moved = frame[moves].shuffle(on=name, npartitions=min(frame.npartitions, len(scattered))).map_partitions(_in_order)
    return [*frame[~moves].to_delayed(), *moved.to_delayed()]


def _distinct(cells: Any) -> Any:
    return cells.dropna().drop_duplicates().astype(object)


def _in_order(partition: Any) -> Any:
    return partition.sort_values(_ROW)


def predict(saved: str, frame: Any, flags: Sequence[str]) -> Any:
    """Return a lazy frame with the same index and partitions. A row that has no prediction has NaN."""
    import dask

    numbered = _numbered(frame)
    for partition in numbered.to_delayed():  # the first that can be predicted shows the columns
        if dtypes := dask.delayed(_dtypes)(partition, saved, flags).compute(retries=_RETRIES):
            meta = frame._meta[[]].reindex(columns=list(dtypes)).astype(dtypes)
            return numbered.map_partitions(_aligned, saved, flags, dtypes, meta=meta)
    raise Error("no row can be predicted: each lacks a predictor, or does not meet the condition")


def _predicted(partition: Any, saved: str, flags: Sequence[str]) -> Any:
    """Return the command's table, by line."""
    import pandas

    text = ""
    columns = [row_numbers(cells) if name == _ROW else column(str(name), cells) for name, cells in partition.items()]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "result").write_text(saved, encoding="utf-8")
        if len(partition):
            text = run_on_partition({"args": ["predict", *flags, "--", "result", "-"], "folder": folder}, columns)
    return pandas.read_csv(io.BytesIO(text.encode()), engine="pyarrow").set_index("line") if text else pandas.DataFrame()


def _dtypes(partition: Any, saved: str, flags: Sequence[str]) -> dict[str, str]:
    return {name: "string" if name in _TEXTS else "float64" for name in _predicted(partition, saved, flags).columns}


def _aligned(partition: Any, saved: str, flags: Sequence[str], dtypes: dict[str, str]) -> Any:
    predicted = _predicted(partition, saved, flags)
    if not set(predicted.columns) <= set(dtypes):
        raise Error("the first partitions have no response, and later ones have; drop its column, or the rows without it")
    return predicted.reindex(index=partition[_ROW] + 1, columns=list(dtypes)).astype(dtypes).set_axis(partition.index)
