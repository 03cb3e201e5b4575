"""What the commands return, and what can be done with that."""

import base64
import functools
import html
import json
import math
import os
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _dask
from ._frames import Column, arrays, source
from ._options import flags
from ._process import Error, run

_MOST_LINES = 60  # of the text of a result with groups


def _number(value: float | None) -> float:
    return math.nan if value is None else float(value)


def _quantities(data: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [*(data.get("parameters") or []), *(data.get("definitions") or [])]


def _preformatted(text: str) -> str:
    return f"<pre>{html.escape(text)}</pre>"


class Result:
    """A fit, a minimum or a sample. Its attribute data is the whole of the JSON result."""

    def __init__(
        self, saved: str, text: str = "", drawing: tuple[list[str], list[Column]] | None = None, traced: bool | None = None
    ) -> None:
        self._saved, self._text, self._drawing = saved, text, drawing
        self.data: dict[str, Any] = json.loads(saved)
        # Whether a Python function was turned into a formula, or else called back. It is None for a model that was one already.
        self.traced = traced
        self._call: list[str] = []  # the command's arguments, if it can be run again

    def __reduce__(self) -> tuple[Any, ...]:
        drawing = self._drawing and (self._drawing[0], [c.copy() for c in self._drawing[1]])
        return Result, (json.dumps(self.data), self._text, drawing, self.traced), {"_call": self._call}

    @property
    def status(self) -> str:
        """Either confirmed or unconfirmed."""
        return str(self.data["status"])

    @property
    def values(self) -> dict[str, float]:
        """Those of the parameters, and then of the definitions."""
        return self._each("value")

    @property
    def parameters(self) -> dict[str, float]:
        """The values of the parameters alone."""
        return dict(list(self.values.items())[: len(self.data.get("parameters") or [])])

    @property
    def x(self) -> NDArray[np.float64]:
        """Those as an array."""
        return np.array(list(self.parameters.values()))

    @property
    def covariance(self) -> NDArray[np.float64]:
        """That of x, with NaN where there is none."""
        return np.array(self.data.get("covariance") or np.full((len(self.x),) * 2, np.nan), float)

    @property
    def rss(self) -> float:
        return _number(self.data.get("rss"))

    @property
    def aic(self) -> float:
        return _number(self.data.get("aic"))

    @property
    def residuals(self) -> NDArray[np.float64]:
        """The response less the fitted curve, in the rows that have every predictor and meet any condition."""
        if self._drawing is None:
            raise Error("this result does not hold its data, so take its values from the response yourself")
        args, columns = self._drawing
        reading = [arg for arg in args if not arg.startswith(("--x", "--log", "--ylabel", "--title"))]
        with _on_disk(self) as (saved,), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            table = arrays(run(["predict", saved, *flags({"where": self.data["options"].get("where")}), *reading], columns).stdout)
        if "residual" not in table:
            raise Error("this model has not just one curve; predict has the residuals of each")
        return table["residual"]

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

    @functools.cached_property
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
        return dict(zip(self.parameters, np.moveaxis(draws, 2, 0), strict=False))

    def _each(self, field: str) -> dict[str, float]:
        if self.data.get("groups"):
            raise Error("each group has values of its own; see groups, or to_pandas()")
        return {p["name"]: _number(p.get(field)) for p in _quantities(self.data)}

    def _records(self) -> list[dict[str, object]]:
        if not self.data.get("groups"):
            return _quantities(self.data)
        return [{"group": g["group"], "status": g["status"], **p} for g in self.data["groups"] for p in _quantities(g) or [{}]]

    def to_pandas(self) -> Any:
        import pandas

        return pandas.DataFrame(self._records())

    def to_polars(self) -> Any:
        import polars

        return polars.DataFrame(self._records(), infer_schema_length=None)

    def to_arviz(self) -> Any:
        """Return the draws. If the result holds its data, they are made again, with each row's log likelihood and replicates."""
        import arviz

        groups = {"posterior": self.draws}
        for group, flag in {"log_likelihood": "--save-log-lik", "posterior_predictive": "--save-replicates"}.items():
            if by_row := self._by_row(flag):
                groups[group] = by_row
        return arviz.from_dict(**groups) if arviz.__version__.startswith("0.") else arviz.from_dict(groups)

    def _by_row(self, flag: str) -> dict[str, NDArray[np.float64]]:
        """Return what a flag of sample writes, by chain, draw and row; or nothing, if that fails or has other draws."""
        if not self._call or not self._drawing or not self.data["options"].get("posterior"):
            return {}
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            path = Path(folder, "rows.csv")
            try:
                again = json.loads(run([self._call[0], f"{flag}={path}", *self._call[1:]], self._drawing[1]).stdout)
            except Error:
                return {}
            if again["sampling"]["draws"] != self.data["sampling"]["draws"]:
                return {}
            table = arrays(path.read_text(encoding="utf-8"))
        chains, draws = next(iter(self.draws.values())).shape
        by_name: dict[str, list[Any]] = {}
        for heading, column in table.items():
            if not heading.startswith("."):
                by_chain = [column[table[".chain"] == 1 + chain][:draws] for chain in range(chains)]
                by_name.setdefault(heading.rpartition("[")[0], []).append(by_chain)
        return {name: np.moveaxis(np.array(rows), 0, 2) for name, rows in by_name.items()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file that --out would."""
        if self.traced is False:
            raise Error("the result of a function that was called back has no formula, so it cannot be saved, drawn or predicted from")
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
            run(["plot", saved, *args, *flags({**options, "out": path})], columns)

    def __repr__(self) -> str:
        if self.data.get("groups") and len(lines := self._text.splitlines()) > _MOST_LINES:
            return "\n".join([*lines[:_MOST_LINES], f"… see groups or to_pandas() for all {len(self.data['groups'])} groups"])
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


def load(path: str | os.PathLike[str]) -> Result:
    """Read a saved result."""
    return Result(Path(path).read_text(encoding="utf-8-sig"))


def predict(result: Result, data: object, **options: object) -> Any:
    """Evaluate a result on new rows, with 95% bands.

    It returns a dict of arrays, in which line counts a frame's rows from 1; or for a Dask frame, a lazy one with the same index.
    """
    if _dask.is_frame(data):
        return _dask.predict(result._saved, _used_by(result, data, options), list(flags(options)))
    files, columns = source(data, _wording(result, options))
    with _on_disk(result) as (saved,):
        return arrays(run(["predict", *flags(options), "--", saved, *files], columns).stdout)


def simulate(result: Result, data: object, **options: object) -> Any:
    """Draw count new data sets from a fit or a posterior, at the rows of data. It returns a dict of arrays, with one called replicate."""
    files, columns = source(data, _wording(result, options))
    with _on_disk(result) as (saved,):
        return arrays(run(["simulate", *flags(options), "--", saved, *files], columns).stdout)


def _wording(result: Result, options: Mapping[str, object]) -> str:
    return f"{result.data.get('model')} {result.data.get('columns')} {result.data.get('by')} {options}"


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
