"""A stand-in for SciPy's curve_fit."""

import copy
import inspect
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._calls import solve_function
from ._functions import Floats, Problem
from ._trace import with_numpy_for_math

# These only steer SciPy's descent.
_NOT_NEEDED = {"method", "jac", "maxfev", "max_nfev", "ftol", "xtol", "gtol", "epsfcn", "diff_step", "factor", "diag", "x_scale"}
_DOUBTS = {"undetermined", "unbounded", "at_limit", "unrepresentable", "rival_minimum"}


class FitWarning(UserWarning):
    """A fit is not confirmed, or the data do not settle its values."""


def _parameter_names(f: Callable[..., Any], p0: Any, bounds: Any) -> tuple[str, list[str]]:
    kinds = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    first, *names = [p.name for p in inspect.signature(f).parameters.values() if p.kind in kinds] or ["x"]
    count = np.size(p0) if p0 is not None else len(names) or max(map(np.size, bounds)) * (np.ndim(bounds[0]) + np.ndim(bounds[1]) > 0)
    if count == 0:
        raise ValueError("the function does not name its parameters, so give p0, or bounds, with an entry for each")
    return first, names[:count] if count <= len(names) else [f"{first}_p{k}" for k in range(count)]


def _without_nans(x: Any, y: Floats, sigma: Any) -> tuple[Any, Floats, Any]:
    kept = ~(np.isnan(y) | np.isnan(x).reshape(-1, len(y)).any(axis=0))
    if np.ndim(sigma) > 0:
        sigma = np.asarray(sigma)[np.ix_(kept, kept)] if np.ndim(sigma) == 2 else np.asarray(sigma)[kept]
    return x[..., kept], y[kept], sigma


def curve_fit(
    f: Callable[..., Any],
    xdata: Any,
    ydata: Any,
    p0: Any = None,
    sigma: Any = None,
    absolute_sigma: bool = False,
    check_finite: bool | None = None,
    bounds: Any = (-np.inf, np.inf),
    method: str | None = None,
    jac: object = None,
    *,
    nan_policy: str | None = None,
    **others: object,
) -> tuple[Floats, Floats]:
    """Return the parameters of f(xdata, *parameters) that fit ydata best of all, and their covariance. p0 is only a hint."""
    if refused := sorted(name for name, value in others.items() if name not in _NOT_NEEDED and value not in (False, None, "linear")):
        raise TypeError(f"curve_fit cannot honour {', '.join(refused)}; langevin.fit has robust losses, and returns the whole result")
    if nan_policy not in (None, "raise", "omit"):
        raise ValueError(f"nan_policy must be 'raise', 'omit' or None, not {nan_policy!r}")
    # As in SciPy, any other xdata reaches the function as it is.
    is_plain = isinstance(xdata, list | tuple | np.ndarray) or nan_policy == "omit"
    y, is_array = np.asarray(ydata, float), is_plain or getattr(getattr(xdata, "dtype", None), "kind", "O") in "iuf"
    x = np.asarray(xdata, float) if is_array else xdata
    if y.ndim != 1 or y.size == 0:
        raise ValueError(f"ydata must have one dimension and some values, but has the shape {y.shape}")
    if nan_policy == "omit":
        x, y, sigma = _without_nans(x, y, sigma)
    if np.ndim(sigma) == 1 and np.isinf(sigma).any():
        raise ValueError("sigma must be finite; to leave out a row, make its ydata NaN, and give nan_policy='omit'")
    if not np.isfinite(y).all() or is_array and check_finite is not False and not np.isfinite(x).all():
        raise ValueError("xdata and ydata must not have infs or NaNs; nan_policy='omit' leaves out the rows with NaNs")
    bounds = (bounds.lb, bounds.ub) if hasattr(bounds, "lb") else bounds
    first, names = _parameter_names(f, p0, bounds)
    lower, upper = (np.broadcast_to(np.asarray(side, float), len(names)) for side in bounds)
    if not (lower < upper).all():
        raise ValueError("each lower bound must be below its upper one")

    is_one, is_several = is_array and x.shape == y.shape, is_array and x.ndim == 2 and x.shape[1] == len(y)
    columns = {first: x} if is_one else {f"{first}_{k}": row for k, row in enumerate(x)} if is_several else {}

    def calling(function: Callable[..., Any]) -> Callable[[Mapping[str, Any], Mapping[str, Any]], Any]:
        def call(parameters: Mapping[str, Any], given: Mapping[str, Any]) -> Any:
            own = list(given.values())
            has_symbols = bool(own) and not isinstance(own[0], np.ndarray)
            if has_symbols:
                return function(own[0] if is_one else own, *parameters.values())
            return function(copy.copy(x if is_plain else xdata), *parameters.values())

        return call

    limits = dict(zip(names, zip(lower, upper, strict=True), strict=True))
    problem = Problem(calling(f), names, columns, len(y), limits, calling(with_numpy_for_math(f)))
    hints = dict(zip(names, np.clip(np.ravel(p0), lower, upper), strict=True)) if p0 is not None else {}
    options: dict[str, object] = {"start": hints or None}
    if sigma is not None or absolute_sigma:
        noise = np.asarray(1.0 if sigma is None else sigma, float)
        options |= {"covariance": noise} if noise.ndim == 2 else {"sigma": np.broadcast_to(noise, y.shape)}
    response = "ydata" if "ydata" not in (first, *names) else "observed_ydata"
    result = solve_function("fit", problem, {response: y}, response, options | {"absolute_sigma": absolute_sigma or None})

    found = [p["name"] for p in result.data["parameters"]]
    popt = np.array([result.values.get(name, hints.get(name, np.clip(1.0, *limits[name]))) for name in names])
    pcov, places = np.full((len(names), len(names)), np.nan), [names.index(name) for name in found]
    pcov[np.ix_(places, places)] = result.covariance
    doubts = [w["message"] for w in result.data.get("warnings") or [] if w["code"] in _DOUBTS]
    doubts += [f"the function does not use {name}" for name in names if name not in found]
    if result.status != "confirmed":
        doubts.insert(0, "the fit is not confirmed, so a better one may exist")
    if doubts:
        warnings.warn("; ".join(doubts), FitWarning, stacklevel=2)
    return popt, np.where(np.isnan(pcov), np.inf, pcov)
