"""Models that are Python functions: traced into the language if they can be, and else called back."""

import base64
import json
import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._process import Error, run_with_callback
from ._result import Result, predict
from ._trace import Symbol, Trace, Untraceable

Floats = NDArray[np.float64]

_PROBES = 2
_CHECKED_ROWS = 32
_AGREEMENT = 1e-6  # as a share of the largest value
_SECONDS = 60  # for the search of a function that is called back, whose cost is not known


@dataclass
class Problem:
    """A function of some parameters and some columns, each given by name. Without a response it is one value, to be minimised."""

    evaluate: Callable[[Mapping[str, Any], Mapping[str, Any]], Any]
    names: Sequence[str]
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    rows: int | None = None
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    # It stands in for evaluate on symbols, unless it is None.
    on_symbols: Callable[[Mapping[str, Any], Mapping[str, Any]], Any] | None = None

    def limits(self, name: str) -> tuple[float, float]:
        return self.bounds.get(name, (-math.inf, math.inf))

    def at(self, x: Sequence[float] | Floats) -> Any:
        with np.errstate(all="ignore"):
            columns = {name: column.copy() for name, column in self.columns.items()}  # which it may change in place
            values = np.asarray(self.evaluate(dict(zip(self.names, map(np.float64, x), strict=True)), columns))
        return values.reshape(()) if self.rows is None else np.broadcast_to(values, (self.rows,))


@dataclass
class Translation:
    """An expression in the language, the statements that go with it, and the columns that it adds."""

    expression: str
    statements: list[str]
    columns: dict[str, NDArray[Any]]
    names: frozenset[str]


def _probes(problem: Problem) -> Floats:
    shares = np.random.default_rng(1).uniform(0.3, 0.9, (_PROBES, len(problem.names)))
    for k, name in enumerate(problem.names):
        lower, upper = problem.limits(name)
        if math.isfinite(upper - lower):
            shares[:, k] = lower + shares[:, k] * (upper - lower)
        elif math.isfinite(lower) or math.isfinite(upper):
            shares[:, k] = lower + shares[:, k] if math.isfinite(lower) else upper - shares[:, k]
    return shares


def _agree(got: Any, want: Any) -> bool:
    size = np.abs(want[np.isfinite(want)]).max(initial=0)
    return bool(np.isclose(got, want, rtol=_AGREEMENT, atol=_AGREEMENT * size, equal_nan=True).all())


def _trace(problem: Problem, taken: Sequence[str], has_symbolic_columns: bool) -> Translation:
    trace, probes = Trace(problem.rows, [*problem.names, *problem.columns, *taken]), _probes(problem)
    trace.columns.update(problem.columns)
    parameters = {name: trace.name(name, probes[:, k, None]) for k, name in enumerate(problem.names)}
    columns = {name: trace.name(name, column) if has_symbolic_columns else column.copy() for name, column in problem.columns.items()}
    with np.errstate(all="ignore"):
        result = (problem.on_symbols or problem.evaluate)(parameters, columns)
    if isinstance(result, np.ndarray) and result.shape == ():
        result = result.item()
    if not isinstance(result, Symbol):
        raise Untraceable("it builds its result element by element")
    probed = np.broadcast_to(result.probed, (_PROBES, problem.rows or 1))
    if not all(_agree(values, problem.at(x)) for values, x in zip(probed, probes, strict=True)):
        raise Untraceable("it gives other values on numbers than on symbols")
    statements = [f"{name} = {text}" for name, text in trace.definitions.items() if name in result.names]
    for name in filter(result.names.__contains__, problem.names):
        if any(map(math.isfinite, limits := problem.limits(name))):
            statements.append(f"{float(limits[0])!r} <= {name} <= {float(limits[1])!r}")
    return Translation(result.text, statements, {k: v for k, v in trace.columns.items() if k in result.names}, result.names)


def translations(problem: Problem, taken: Sequence[str], reasons: list[str], *, is_whole: bool = True) -> Iterator[Translation]:
    """Yield the function with its columns as symbols, and then with those as the arrays that they are. Note why either fails.

    Unless the rows are fitted whole, the second is left out, since x.min() would be that of other rows.
    """
    for has_symbolic_columns in [True, False] if problem.columns and is_whole else [True]:
        try:
            if "pi" in problem.names:
                raise Untraceable("it has a parameter called pi, which is a constant in the language")
            yield _trace(problem, taken, has_symbolic_columns)
        except Exception as error:  # a fault of the function itself shows again when it is called back
            reasons.append(str(error) if isinstance(error, Untraceable) else f"it needs the data or the parameters as numbers ({error!r})")


def bears_out(problem: Problem, translation: Translation, result: Result) -> bool:
    """Return whether the function has, at a result's values, those that its translation has."""
    one = next((group for group in result.groups.values() if group.data.get("parameters")), result)
    values = one.values
    want = problem.at([values.get(name, 1.0) for name in problem.names])
    if problem.rows is None:
        return _agree(one.data["objective"], want) or abs(one.data["objective"] - want) < _AGREEMENT**2
    if one.data.get("sampling") or not one.data.get("columns"):  # it would predict a mean over the draws
        return True
    rows = np.linspace(0, problem.rows - 1, min(problem.rows, _CHECKED_ROWS)).astype(int)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        predicted = predict(one, {name: column[rows] for name, column in translation.columns.items()})
    fitted = [column for name, column in predicted.items() if name.rpartition(".")[2] == "fitted"]
    return _agree(fitted[0] + 1j * fitted[1] if len(fitted) == 2 else fitted[0], want[rows][predicted["line"].astype(int) - 1])


@contextmanager
def _undefined_if_out_of_range() -> Iterator[None]:
    """The module math raises where NumPy would give inf or NaN, which only rules out a point that the search chose."""
    try:
        yield
    except OverflowError:
        pass
    except ValueError as error:
        if not str(error).startswith(("math domain", "expected a")):
            raise


def call_back(
    problem: Problem,
    reason: str,
    residuals: Callable[[Any], Floats] | None = None,
    *,
    start: Mapping[str, float] | None = None,
    seed: int = 1,
    time_limit: float = _SECONDS,
    absolute_sigma: bool = False,
    **others: object,
) -> Result:
    """Search by calling the function itself. Residuals turns its values into those whose squares are minimised."""
    if unknown := [name for name, value in others.items() if value is not None] + [
        name for name in start or {} if name not in problem.names
    ]:
        raise Error(f"{', '.join(unknown)} cannot be used with a function that is called back, as this one is because {reason}")
    rows = len(residuals(problem.at(_probes(problem)[0]))) if residuals else 0

    def carry(ask: Mapping[str, Any]) -> list[str]:
        points = np.frombuffer(base64.b64decode(ask["points"])).reshape(-1, len(problem.names))
        values = np.full((len(points), max(rows, 1)), np.nan)
        for row, x in zip(values, points, strict=True):
            with np.errstate(all="ignore"), _undefined_if_out_of_range():
                row[:] = residuals(problem.at(x)) if residuals else problem.at(x)
        return [base64.b64encode(values.tobytes()).decode()]

    lower, upper = (
        [float(v) if math.isfinite(v) else None for v in side] for side in zip(*map(problem.limits, problem.names), strict=True)
    )
    hints = [float(start[name]) if name in start else None for name in problem.names] if start else None
    search = {"rows": rows, "lower": lower, "upper": upper, "start": hints, "seed": seed, "seconds": time_limit}
    return _result_of(json.loads(run_with_callback(search, carry)), problem.names, rows, absolute_sigma, reason)


def _result_of(found: dict[str, Any], names: Sequence[str], rows: int, is_absolute: bool, reason: str) -> Result:
    data: dict[str, Any] = {"status": found["status"], "objective": found["f"], "calls": found["calls"], "warnings": []}
    data["parameters"] = [{"name": name, "value": value} for name, value in zip(names, found["x"], strict=True)]
    if rows:
        data["rss"], data["dof"] = found["f"] * rows, rows - len(names)
        variance = 1 if is_absolute else data["rss"] / data["dof"] if data["dof"] > 0 else math.nan
        covariance = 2 * variance / rows * np.array(found["inverse"], float)
        data["covariance"] = covariance.tolist()
        for parameter, error in zip(data["parameters"], np.sqrt(covariance.diagonal()), strict=True):
            parameter["stderr"] = error
    if doubtful := sorted({names[k] for k in found["doubtful"] or []}):
        data["warnings"].append({"code": "undetermined", "message": f"the data do not determine {', '.join(doubtful)}"})
    if found["hasRivals"]:
        data["warnings"].append({"code": "rival_minimum", "message": "a different minimum fits about as well"})
    lines = [f"{p['name']} = {p['value']:.7g}" + (f" ± {p['stderr']:.4g}" if rows else "") for p in data["parameters"]]
    lines += [f"{data['status']}, after {found['calls']} calls of the function, since {reason}", *(w["message"] for w in data["warnings"])]
    return Result(json.dumps(data), "\n".join(lines), traced=False)
