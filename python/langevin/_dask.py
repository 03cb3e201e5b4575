"""Carries the command's asks to the partitions of a Dask frame. Dask schedules them, places them and tries them again."""

import io
import itertools
import sys
import tempfile
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ._frames import Column, column, row_numbers, times
from ._process import Error, Reply, run, run_on_partition

_RETRIES = 3  # of a task whose process has been killed
_ROW, _KEY = "\0row", "\0key"  # names that no user's column has
_TEXTS = {"outcome", "solutions"}  # among the columns of a prediction


def is_frame(data: object) -> bool:
    frames = sys.modules.get("dask.dataframe")
    return frames is not None and isinstance(data, frames.DataFrame)


def solve(args: Sequence[str], frame: Any) -> Reply:
    """Run a command whose last argument, -, stands for a frame."""
    names = [Column(str(name), memoryview(b"")) for name in frame.columns]
    try:
        return run(args, names, carry=Carrier(frame))
    except Error as error:
        if "needs all the rows in memory" in str(error):
            error.args = (str(error).partition(";")[0] + "; if it fits on this machine, give frame.compute()",)
        raise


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
    for name, cells in partition.drop(columns=_KEY, errors="ignore").items():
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
    frame = _numbered(frame).map_partitions(_with_keys, name)
    homes = frame[_KEY].map_partitions(lambda keys: keys.drop_duplicates()).value_counts(sort=False)
    scattered = [key for key in homes[homes > 1].compute(retries=_RETRIES).index if key]
    moves = frame[_KEY].isin(scattered)
    partitions = [*frame[~moves].to_delayed()]
    if scattered:
        moved = frame[moves].shuffle(on=_KEY, npartitions=min(frame.npartitions, len(scattered)))
        partitions += moved.map_partitions(_in_order).to_delayed()
    return partitions


def _with_keys(partition: Any, name: object) -> Any:
    """Add a text that is the same for all cells that may be one label, or is empty. It does no harm if two labels share one."""
    import pandas

    codes, cells = partition[name].factorize()
    keys = [*map(_key, cells), ""]
    return partition.assign(**{_KEY: pandas.array(keys, "string").take(codes)})


def _key(cell: Any) -> str:
    text = "".join(letter for letter in unicodedata.normalize("NFC", str(cell)) if letter.isprintable() and letter != " ")
    try:
        return repr(float(text) + 0)
    except ValueError:
        return text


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
        raise Error("the groups in two partitions have different columns; predict those of one kind at a time")
    return predicted.reindex(index=partition[_ROW] + 1, columns=list(dtypes)).astype(dtypes).set_axis(partition.index)
