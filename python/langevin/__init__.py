"""Fit formulas to data, and minimise functions, with no starting values.

Options are the command's flags, with _ for -, as in fit(model, frame, sigma="err", time_limit=5).
"""

from ._calls import Comparison, Result, compare, fit, load, minimize, predict, sample, simulate
from ._process import Error

__all__ = ["Comparison", "Error", "Result", "compare", "fit", "load", "minimize", "predict", "sample", "simulate"]
