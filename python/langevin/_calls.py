"""The commands, and what they return."""

import base64
import html
import json
import math
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _dask
from ._frames import Column, arrays, source
from ._process import Error, run

# These say how a file is read, and how a figure is drawn, so a later figure needs them too.
_FOR_FIGURES = {"decimal", "header", "skip", "encoding", "sheet", "dates", "time_unit", "x", "log", "xlabel", "ylabel", "title"}


def _flags(options: Mapping[str, object]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, Result):
            value = value.values
        if isinstance(value, Mapping):
            yield from (f"{flag}={key}={each}" for key, each in value.items())
        elif name == "time_limit" and isinstance(value, int | float):
            yield f"{flag}={value:f}s"
        elif value is not None:
            yield f"{flag}={value}"


def _preformatted(text: str) -> str:
    return f"<pre>{html.escape(text)}</pre>"


class Result:
    """A fit, a minimum or a sample. Its attribute data is the whole of the JSON result."""

    def __init__(self, saved: str, text: str = "", drawing: tuple[list[str], list[Column]] | None = None) -> None:
        self._saved, self._text, self._drawing = saved, text, drawing
        self.data: dict[str, Any] = json.loads(saved)

    @property
    def status(self) -> str:
        """Either confirmed or unconfirmed."""
        return str(self.data["status"])

    @property
    def values(self) -> dict[str, float]:
        return self._each("value")

    @property
    def errors(self) -> dict[str, float]:
        """The standard errors, with NaN where there is none."""
        return self._each("stderr")

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        upper = self._each("upper")
        return {name: (lower, upper[name]) for name, lower in self._each("lower").items()}

    @property
    def warnings(self) -> list[str]:
        return [warning["message"] for warning in self.data.get("warnings") or []]

    @property
    def groups(self) -> dict[str, "Result"]:
        """The result of each group, after by=."""
        return {group["group"]: Result(json.dumps(group)) for group in self.data.get("groups") or []}

    @property
    def draws(self) -> dict[str, NDArray[np.float64]]:
        """The stored draws of a sample, by chain and then by draw."""
        chains = self.data.get("sampling", {}).get("draws")
        if not chains:
            raise Error("this result has no draws")
        shortest = min(map(len, chains))
        draws = np.array([chain[:shortest] for chain in chains], dtype=float)
        return dict(zip(self.values, np.moveaxis(draws, 2, 0), strict=False))

    def _each(self, field: str) -> dict[str, float]:
        if self.data.get("groups"):
            raise Error("each group has values of its own; see groups, or to_pandas()")
        return {p["name"]: math.nan if p.get(field) is None else float(p[field]) for p in self.data.get("parameters") or []}

    def _records(self) -> list[dict[str, object]]:
        if not self.data.get("groups"):
            return list(self.data["parameters"])
        return [{"group": g["group"], "status": g["status"], **p} for g in self.data["groups"] for p in g.get("parameters") or [{}]]

    def to_pandas(self) -> Any:
        import pandas

        return pandas.DataFrame(self._records())

    def to_polars(self) -> Any:
        import polars

        return polars.DataFrame(self._records(), infer_schema_length=None)

    def to_arviz(self) -> Any:
        import arviz

        return arviz.from_dict(posterior=self.draws) if arviz.__version__.startswith("0.") else arviz.from_dict({"posterior": self.draws})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file that --out would."""
        Path(path).write_text(self._saved, encoding="utf-8")

    def predict(self, data: object, **options: object) -> Any:
        return predict(self, data, **options)

    def simulate(self, data: object, **options: object) -> Any:
        return simulate(self, data, **options)

    def plot(self, path: str | os.PathLike[str], **options: object) -> None:
        """Draw the figure, or the page, in a file that ends in .svg, .png, .pdf or .html."""
        if self._drawing is None and self.data.get("columns"):
            raise Error("this result does not hold its data; give plot= or report= to the call that fits it")
        args, columns = self._drawing or ([], [])
        with _on_disk(self) as (saved,):
            run(["plot", saved, *args, *_flags({**options, "out": path})], columns)

    def __repr__(self) -> str:
        return self._text or f"<langevin.Result of {self.data.get('model')!r}, {self.status}>"

    def _repr_html_(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            try:
                self.plot(path := Path(folder, "figure.svg"))
            except Error:  # it may have nothing to draw, and the table is still wanted
                return _preformatted(repr(self))
            figure = base64.b64encode(path.read_bytes()).decode()
        return f'{_preformatted(repr(self))}<img alt="The fit" src="data:image/svg+xml;base64,{figure}">'


class Comparison:
    """Results ranked. Its attribute data is the whole of the JSON."""

    def __init__(self, saved: str, text: str) -> None:
        self.data: dict[str, Any] = json.loads(saved)
        self._text = text

    def to_pandas(self) -> Any:
        import pandas

        return pandas.DataFrame(self.data["models"])

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return _preformatted(self._text)


@contextmanager
def _on_disk(*results: Result) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [os.path.join(folder, str(place)) for place in range(len(results))]
        for result, path in zip(results, paths, strict=True):
            result.save(path)
        yield paths


def _solve(command: str, model: str | os.PathLike[str], data: object, options: Mapping[str, object]) -> Result:
    if _dask.is_frame(data):
        reply = _dask.solve([command, "--json", *_flags(options), "--", os.fspath(model), "-"], data)
        return Result(reply.stdout, reply.text)
    files, columns = source(data)
    reply = run([command, "--json", *_flags(options), "--", os.fspath(model), *files], columns)
    return Result(reply.stdout, reply.text, ([*files, *_flags({k: v for k, v in options.items() if k in _FOR_FIGURES})], columns))


def fit(model: str | os.PathLike[str], data: object = None, **options: object) -> Result:
    """Find the global fit of a model to a data frame, a dict of arrays or a file; or of a PEtab problem."""
    return _solve("fit", model, data, options)


def minimize(model: str, data: object = None, **options: object) -> Result:
    """Find the global minimum of a function, or of its mean over some rows."""
    return _solve("minimize", model, data, options)


def sample(model: str | os.PathLike[str], data: object = None, **options: object) -> Result:
    """Draw from a model's posterior."""
    return _solve("sample", model, data, options)


def load(path: str | os.PathLike[str]) -> Result:
    """Read a saved result."""
    return Result(Path(path).read_text(encoding="utf-8-sig"))


def predict(result: Result, data: object, **options: object) -> Any:
    """Evaluate a result on new rows, with 95% bands.

    It returns a dict of arrays, in which line counts a frame's rows from 1; or for a Dask frame, a lazy one with the same index.
    """
    if _dask.is_frame(data):
        return _dask.predict(result._saved, _used_by(result, data, options), list(_flags(options)))
    files, columns = source(data)
    with _on_disk(result) as (saved,):
        return arrays(run(["predict", *_flags(options), "--", saved, *files], columns).stdout)


def simulate(result: Result, data: object, **options: object) -> Any:
    """Draw count new data sets from a fit or a posterior, at the rows of data. It returns a dict of arrays, with one called replicate."""
    files, columns = source(data)
    with _on_disk(result) as (saved,):
        return arrays(run(["simulate", *_flags(options), "--", saved, *files], columns).stdout)


def _used_by(result: Result, frame: Any, options: Mapping[str, object]) -> Any:
    """Return the columns of a Dask frame that a prediction reads."""
    if options.get("out") is not None:
        raise Error("the prediction of a Dask frame is another, so out= does not apply; write it with to_parquet or to_csv")
    used = {*(result.data.get("columns") or []), result.data.get("by")}
    wanted = [name for name in frame.columns if str(name) in used]
    return frame if options.get("where") or not wanted else frame[wanted]


def compare(*results: Result) -> Comparison:
    """Rank results on the same rows. Each is named by its place among the arguments, from 0."""
    with _on_disk(*results) as paths:
        folder = os.path.dirname(paths[0]) if paths else None
        reply = run(["compare", "--json", *map(os.path.basename, paths)], folder=folder)
    return Comparison(reply.stdout, reply.text)
