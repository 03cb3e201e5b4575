"""The commands that solve a model, which is a text or a Python function."""

import inspect
import json
import math
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from typing import Any, overload

import numpy as np

from . import _dask
from ._frames import named_columns, numbers, source
from ._functions import Floats, Problem, bears_out, call_back, translations
from ._maps import Maps, fit_along
from ._options import flags
from ._process import Error
from ._process import run as run_command
from ._result import Result
from ._trace import with_numpy_for_math

Model = str | os.PathLike[str] | Callable[..., Any]

# These say how a file is read, and how a figure is drawn, so a later figure needs them too.
_FOR_FIGURES = {"decimal", "header", "skip", "encoding", "sheet", "dates", "time_unit", "x", "log", "xlabel", "ylabel", "title"}
_WRITING = {"out", "plot", "report", "checkpoint", "save_draws", "save_log_lik", "save_replicates"}


def _solve(command: str, model: str | os.PathLike[str], data: Any, options: Mapping[str, Any]) -> Result:
    if _dask.is_frame(data):
        reply = _dask.solve([command, "--json", *flags(options), "--", os.fspath(model), "-"], data)
        return Result(reply.stdout, reply.text)
    if np.ndim(options.get("covariance", 0)) == 2:
        with tempfile.TemporaryDirectory() as folder:
            np.savetxt(path := os.path.join(folder, "covariance.csv"), options["covariance"], "%.17e", ",")
            return _solve(command, model, data, {**options, "covariance": path})
    given = {name: options[name] for name in ("sigma", "weights") if np.ndim(options.get(name, 0)) == 1}
    options = {**options, **{name: f"given_{name}" for name in given}}
    wording = " ".join([os.fspath(model), *flags(options)])
    files, columns = source(data, wording, {f"given_{name}": values for name, values in given.items()})
    reply = run_command([command, "--json", *flags(options), "--", os.fspath(model), *files], columns)
    result = Result(reply.stdout, reply.text, ([*files, *flags({k: v for k, v in options.items() if k in _FOR_FIGURES})], columns))
    reading = {name: value for name, value in options.items() if name not in _WRITING}
    result._call = [command, "--json", *flags(reading), "--", os.fspath(model), *files]
    return result


def _whitener(y: Any, sigma: Any, covariance: Any) -> Callable[[Any], Floats]:
    kept = ~np.isnan(y)
    if covariance is not None:
        inverse = np.linalg.inv(np.linalg.cholesky(np.asarray(covariance)[np.ix_(kept, kept)]))
        return lambda values: inverse @ (values - y)[kept]
    if not (np.broadcast_to(sigma, y.shape)[kept] > 0).all():
        raise ValueError("each sigma must be above 0")
    return lambda values: ((values - y) / sigma)[kept].view(float)


def solve_function(command: str, problem: Problem, data: Mapping[str, Any], response: str | None, options: Mapping[str, Any]) -> Result:
    """Solve the function's translation if that bears it out, and else call it back."""
    reasons: list[str] = []
    for t in translations(problem, list(data), reasons, is_whole=not options.get("by") and not options.get("where")):
        statement, table, start = t.expression, {**data, **t.columns}, getattr(options.get("start"), "parameters", options.get("start"))
        if response and np.iscomplexobj(table[response]):
            table |= {f"{response}.re": np.real(table[response]), f"{response}.im": np.imag(table[response])}
            statement = f"`{response}.re` + 1i*`{response}.im` ~ {statement}"
            del table[response]
        elif response and command == "sample" and "sigma" in problem.names and options.get("sigma") is None:  # which would be the noise too
            statement = f"`{response}` ~ normal({statement}, sigma_of_noise)"
        elif response:
            statement = f"`{response}` ~ {statement}"
        if isinstance(start, Mapping):
            start = {name: value for name, value in start.items() if name in t.names or name not in problem.names}
        try:
            result = _solve(command, "\n".join([statement, *t.statements]), table or None, {**options, "start": start})
        except Error as error:
            if "^" not in str(error):  # which marks a place in the model; this is about the data or the options
                raise
            reasons.append(f"its translation failed: {error}")
            continue
        if bears_out(problem, t, result):
            result.traced = True
            return result
        reasons.append("its translation has other values")
    if command == "sample":
        raise Error(f"sample needs a function that can be traced, and this cannot, because {reasons[-1]}")
    rest = {**options, "start": getattr(options.get("start"), "parameters", options.get("start"))}
    if response is None:
        return call_back(problem, reasons[-1], **rest)
    sigma, covariance = rest.pop("sigma", None), rest.pop("covariance", None)
    if isinstance(sigma, str) and sigma not in data:
        raise Error(f"sigma must be a column or an array for a function that is called back, as this one is because {reasons[-1]}")
    sigma = numbers("sigma", data[sigma] if isinstance(sigma, str) else 1 if sigma is None else sigma)
    y = numbers(response, data[response]).copy()
    for column in problem.columns.values():
        y[np.isnan(column) if column.dtype.kind == "f" else False] = np.nan
    result = call_back(problem, reasons[-1], _whitener(y, sigma, covariance), **rest)
    if dropped := np.isnan(y).sum():
        result.data["warnings"].append({"code": "rows_dropped", "message": f"rows that lack a value were left out: {dropped}"})
    return result


def _fit_function(
    command: str, function: Callable[..., Any], data: Any, response: str | None = None, bounds: Any = None, **options: Any
) -> Result:
    table = dict(named_columns(data, f"{inspect.signature(function)} {response} {options}"))
    if response not in table:
        raise TypeError(f"a function needs response=, the name of the column that it is fitted to; the columns are {list(table)}")
    arguments = inspect.signature(function).parameters.values()
    if any(a.kind in (a.VAR_POSITIONAL, a.VAR_KEYWORD, a.POSITIONAL_ONLY) for a in arguments):
        raise TypeError("the function must name each of its arguments; curve_fit takes one with *parameters")
    names, bounds = [a.name for a in arguments if a.name not in table and _is_parameter(a)], bounds or {}
    if not isinstance(bounds, Mapping) or np.ndim(options.get("start", 0)) > 0:
        raise TypeError('bounds and start go by name, as in bounds={"k": (0, None)} and start={"k": 0.5}')
    if unknown := [name for name in bounds if name not in names]:
        raise TypeError(f"bounds names {unknown[0]!r}, but the parameters are {names}")
    columns = {a.name: _argument(a.name, table[a.name]) for a in arguments if a.name in table}
    stand_in, limits = with_numpy_for_math(function), {name: _limits(pair) for name, pair in bounds.items()}
    problem = Problem(lambda p, c: function(**p, **c), names, columns, len(table[response]), limits, lambda p, c: stand_in(**p, **c))
    return solve_function(command, problem, table, response, options)


def _is_parameter(a: inspect.Parameter) -> bool:
    """A default that is a number is only a start, but not one that follows * or that partial has set."""
    return a.default is a.empty or a.kind != a.KEYWORD_ONLY and isinstance(a.default, int | float) and not isinstance(a.default, bool)


def _argument(name: str, column: Any) -> Any:
    values = np.asarray(column)
    is_as_meant = values.dtype.kind in "bUS" or values.dtype.kind == "O" and any(isinstance(v, str) for v in values)
    return values if is_as_meant else numbers(name, column)


def _limits(pair: Sequence[float | None]) -> tuple[float, float]:
    lower, upper = pair
    return -math.inf if lower is None else lower, math.inf if upper is None else upper


@overload
def fit(model: Model, data: object = None, *, along: None = None, **options: Any) -> Result: ...
@overload
def fit(model: str, data: object, *, along: int | str | Sequence[int | str], **options: Any) -> Maps: ...
def fit(model: Model, data: object = None, *, along: Any = None, **options: Any) -> Result | Maps:
    """Find the global fit of a model to a data frame, a dict of arrays or a file; or of a PEtab problem.

    The model may be a function, with response=: its arguments that name a column are data, and the rest are parameters.
    With along=, each pixel of some arrays is fitted along those axes, unless a mask= is False there.
    """
    if along is not None:
        if not isinstance(model, str):
            raise TypeError("along= takes a formula; the result of fitting a function to one pixel has that as data['model']")
        return fit_along(model, data, along, **options)
    return _fit_function("fit", model, data, **options) if callable(model) else _solve("fit", model, data, options)


def minimize(model: str | Callable[[Any], float], data: object = None, **options: Any) -> Result:
    """Find the global minimum of a formula, or of its mean over some rows; or of a function of one array, with bounds= for each entry."""
    if not callable(model):
        return _solve("minimize", model, data, options)
    if hasattr(given := options.get("bounds", {}), "lb"):  # SciPy's
        given = options["bounds"] = list(zip(given.lb, given.ub, strict=True))
    if data is not None or given is None or isinstance(given, Mapping):
        raise TypeError("a function takes no data, and needs bounds=, with a pair such as (0, 1) or (None, None) for each coordinate")
    limits, stand_in = {f"x{k}": _limits(pair) for k, pair in enumerate(options.pop("bounds"))}, with_numpy_for_math(model)
    if np.ndim(options.get("start", 0)) == 1:
        options["start"] = dict(zip(limits, options["start"], strict=True))
    problem = Problem(lambda p, _: model(np.array(list(p.values()))), list(limits), bounds=limits)
    problem.on_symbols = lambda p, _: stand_in(np.fromiter(p.values(), object))
    for t in translations(problem, [], []):
        if not t.names >= set(limits):  # its result would lack those coordinates
            return call_back(problem, "it does not use every coordinate", **options)
    result = solve_function("minimize", problem, {}, None, options)
    result.data["parameters"].sort(key=lambda p: int(p["name"][1:]))
    return result


def sample(model: Model, data: object = None, **options: Any) -> Result:
    """Draw from a model's posterior."""
    return _fit_function("sample", model, data, **options) if callable(model) else _solve("sample", model, data, options)


def run(model: str, data: object = None, **options: Any) -> Result:
    """Run one chain of GLD, SGLD or SVRG-LD, given method, step_size, beta and steps."""
    return _solve("run", model, data, options)


def plan(model: str, data: object = None, **options: Any) -> dict[str, Any]:
    """Estimate the paper's constants, and the settings with which run ends within epsilon of the minimum. It returns the command's JSON."""
    files, columns = source(data, " ".join([model, *flags(options)]))
    return dict(json.loads(run_command(["plan", "--json", *flags(options), "--", model, *files], columns).stdout))
