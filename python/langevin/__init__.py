"""Fit formulas to data, and minimise functions, with no starting values.

Options are the command's flags, with _ for -, as in fit(model, frame, sigma="err", time_limit=5).
"""

from ._calls import fit, minimize, plan, run, sample
from ._maps import Maps
from ._process import Error
from ._result import Comparison, Result, compare, load, predict, simulate
from ._scipy import FitWarning, curve_fit

__all__ = [
    "Comparison",
    "Error",
    "FitWarning",
    "Maps",
    "Result",
    "compare",
    "curve_fit",
    "fit",
    "load",
    "minimize",
    "plan",
    "predict",
    "run",
    "sample",
    "simulate",
]
