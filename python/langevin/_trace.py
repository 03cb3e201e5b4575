"""Calls a Python function on symbols, and so writes it in the model language."""

import functools
import math
import types
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

_LONGEST = 400  # characters, past which a part gets a name, so that one which is used again and again is written once

# Each ufunc of NumPy or scipy.special, by name, as the language has it.
_FORMS = {
    **{name: name + "({})" for name in "exp expm1 log log1p log10 sqrt sin cos tan sinh cosh tanh floor ceil sign".split()},
    **{name: name + "({})" for name in "erf erfc erfcx logit".split()},
    **{"arc" + name: "a" + name + "({})" for name in "sin cos tan sinh cosh tanh".split()},
    "add": "({} + {})",
    "subtract": "({} - {})",
    "multiply": "({}*{})",
    "divide": "({}/{})",
    "power": "({}^{})",
    "float_power": "({}^{})",
    "floor_divide": "floor({}/{})",
    "remainder": "mod({}, {})",
    "negative": "(-{})",
    "positive": "{}",
    "absolute": "abs({})",
    "fabs": "abs({})",
    "square": "({}^2)",
    "reciprocal": "(1/{})",
    "cbrt": "(sign({0})*abs({0})^(1/3))",
    "rint": "round({})",
    "exp2": "(2^{})",
    "exp10": "(10^{})",
    "log2": "(log({})/log(2))",
    "logaddexp": "({0} + softplus({1} - {0}))",
    "arctan2": "atan2({}, {})",
    "hypot": "hypot({}, {})",
    "deg2rad": "({}*pi/180)",
    "radians": "({}*pi/180)",
    "rad2deg": "({}*180/pi)",
    "degrees": "({}*180/pi)",
    "conjugate": "conj({})",
    "maximum": "max({}, {})",
    "minimum": "min({}, {})",
    "heaviside": "if({0} == 0, {1}, {0} > 0)",
    "less": "({} < {})",
    "less_equal": "({} <= {})",
    "greater": "({} > {})",
    "greater_equal": "({} >= {})",
    "equal": "({} == {})",
    "not_equal": "({} != {})",
    "logical_and": "({} and {})",
    "bitwise_and": "({} and {})",
    "logical_or": "({} or {})",
    "bitwise_or": "({} or {})",
    "logical_not": "(not {})",
    "invert": "(not {})",
    "expit": "sigmoid({})",
    "log_expit": "(-softplus(-{}))",
    "ndtr": "Phi({})",
    "gamma": "tgamma({})",
    "gammaln": "lgamma({})",
    "gammainc": "gammainc({}, {})",
    "gammaincc": "(1 - gammainc({}, {}))",
    "exp1": "expint({})",
    "xlogy": "if({0} == 0, 0, {0}*log({1}))",
    "voigt_profile": "voigt({}, {}, {})",
    "wofz": "faddeeva({})",
    **{kind + order: f"bessel{kind}({order}, {{}})" for kind in "jyik" for order in "01"},
    **{kind + "v": f"bessel{kind}({{}}, {{}})" for kind in "jyik"},
}


class Untraceable(TypeError):
    """The function does something that the language cannot say."""


class Trace:
    """The columns and the definitions that some symbols use. A symbol also has its values at some probes, to check it by."""

    def __init__(self, rows: int | None, taken: Iterable[str]) -> None:
        self.rows, self.taken = rows, set(taken)
        self.columns: dict[str, NDArray[Any]] = {}
        self.definitions: dict[str, str] = {}

    def fresh(self, wish: str) -> str:
        name = next(name for k in range(len(self.taken) + 1) if (name := f"{wish}_{k}" if k else wish) not in self.taken)
        self.taken.add(name)
        return name

    def name(self, text: str, values: Any) -> "Symbol":
        return Symbol(self, text, values, frozenset([text]))

    def lift(self, value: Any) -> "Symbol":
        """Return a number, or an array with one for each row, as a symbol."""
        if isinstance(value, Symbol):
            return value
        array = np.asarray(value)
        if array.dtype.kind not in "biufc" or array.size > 1 and array.shape != (self.rows,):
            raise Untraceable(f"it uses an array of the shape {array.shape}, which has no value for each row")
        if array.dtype.kind == "c":
            return self.apply("({} + {}*1i)", lambda re, im: re + 1j * im, array.real, array.imag)
        if not np.isfinite(array).all():
            raise Untraceable("it uses a value that is not finite")
        if array.size == 1 or (array == array.flat[0]).all():
            number = array.flat[0]
            return Symbol(self, f"({float(number)!r})" if number < 0 else repr(float(number)).removesuffix(".0"), number, frozenset())
        known = next((name for name, column in self.columns.items() if np.array_equal(column, array)), None)
        self.columns[name := known or self.fresh("derived")] = array.copy()
        return self.name(name, self.columns[name])

    def apply(self, form: str, compute: Callable[..., Any], *operands: Any) -> "Symbol":
        symbols = [self.lift(operand) for operand in operands]
        text, names = form.format(*(s.text for s in symbols)), frozenset().union(*(s.names for s in symbols))
        if len(text) > _LONGEST:
            self.definitions[name := self.fresh("part")] = text
            text, names = name, names | {name}
        return Symbol(self, text, compute(*(s.probed for s in symbols)), names)


def _operator(ufunc: np.ufunc, is_reflected: bool = False) -> Callable[..., Any]:
    return (lambda self, other: ufunc(other, self)) if is_reflected else lambda *operands: ufunc(*operands)


class Symbol:
    """An expression. Its probed values have an axis for the probes, and one for the rows."""

    shape, ndim, dtype = (), 0, np.dtype(float)
    __pandas_priority__ = 10_000  # so that a Series leaves an operation to this

    def __init__(self, trace: Trace, text: str, probed: Any, names: frozenset[str]) -> None:
        self.trace, self.text, self.probed, self.names = trace, text, probed, names

    __add__, __radd__ = _operator(np.add), _operator(np.add, True)
    __sub__, __rsub__ = _operator(np.subtract), _operator(np.subtract, True)
    __mul__, __rmul__ = _operator(np.multiply), _operator(np.multiply, True)
    __truediv__, __rtruediv__ = _operator(np.divide), _operator(np.divide, True)
    __floordiv__, __rfloordiv__ = _operator(np.floor_divide), _operator(np.floor_divide, True)
    __mod__, __rmod__ = _operator(np.remainder), _operator(np.remainder, True)
    __pow__, __rpow__ = _operator(np.power), _operator(np.power, True)
    __and__, __rand__ = _operator(np.logical_and), _operator(np.logical_and, True)
    __or__, __ror__ = _operator(np.logical_or), _operator(np.logical_or, True)
    __lt__, __le__, __gt__, __ge__ = _operator(np.less), _operator(np.less_equal), _operator(np.greater), _operator(np.greater_equal)
    __eq__, __ne__ = _operator(np.equal), _operator(np.not_equal)
    __neg__, __pos__, __abs__, __invert__ = (
        _operator(np.negative),
        _operator(np.positive),
        _operator(np.absolute),
        _operator(np.logical_not),
    )

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, out: Any = None, **others: Any) -> Any:
        # An array cannot hold the result of +=, but its name is bound to what this returns.
        if method != "__call__" or others or ufunc.__name__ not in _FORMS:
            raise Untraceable(f"it calls {ufunc.__name__}")
        if any(isinstance(operand, np.ndarray) and operand.dtype == object for operand in operands):
            return np.frompyfunc(ufunc, ufunc.nin, 1)(*map(_boxed, operands))
        return self.trace.apply(_FORMS[ufunc.__name__], ufunc, *operands)

    def __array_function__(self, function: Callable[..., Any], kinds: object, args: tuple[Any, ...], keywords: Mapping[str, Any]) -> Any:
        if function.__name__ not in _FUNCTIONS:
            raise Untraceable(f"it calls {function.__name__}")
        return _FUNCTIONS[function.__name__](self.trace, *args, **keywords)

    def __getattr__(self, name: str) -> Any:
        # NumPy applies a ufunc to an array of objects through their methods.
        if name in ("real", "imag"):
            return getattr(np, name)(self)
        if name in ("ravel", "flatten", "copy", "astype", "conj", "clip") or name in _FORMS and hasattr(np, name):
            return functools.partial(getattr(np, "copy" if name in ("flatten", "astype") else name), self)
        raise AttributeError(name)

    def __getitem__(self, mask: Any) -> "Symbol":
        """Keep all the rows, since only those of the mask will be assigned."""
        if np.asarray(self.trace.lift(mask).probed).dtype != bool:
            raise Untraceable("it picks rows by their place")
        return Symbol(self.trace, self.text, self.probed, self.names)

    def __setitem__(self, mask: Any, value: Any) -> None:
        self.__dict__.update(np.where(mask, value, self[mask]).__dict__)

    def __bool__(self) -> NoReturn:
        raise Untraceable("it branches on a value, where np.where could be traced")

    def __iter__(self) -> Iterator[NoReturn]:
        raise Untraceable("it loops over the rows")


def _boxed(operand: Any) -> Any:
    if not isinstance(operand, Symbol):
        return operand
    box = np.empty((), object)
    box[()] = operand
    return box


def _select(_: Trace, conditions: Any, choices: Any, default: Any = 0) -> Any:
    return functools.reduce(
        lambda rest, pair: np.where(pair[0], pair[1], rest), reversed(list(zip(conditions, choices, strict=True))), default
    )


def _piecewise(trace: Trace, x: Any, conditions: Any, pieces: Any) -> Any:
    conditions = conditions if isinstance(conditions, list | tuple) else [conditions]
    values = [piece(x) if callable(piece) else piece for piece in pieces]
    return _select(trace, conditions[::-1], values[: len(conditions)][::-1], *values[len(conditions) :])


def _clip(_: Trace, value: Any, a_min: Any = None, a_max: Any = None) -> Any:
    value = value if a_min is None or a_min is -np.inf else np.maximum(value, a_min)
    return value if a_max is None or a_max is np.inf else np.minimum(value, a_max)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "where": lambda trace, *operands: trace.apply("if({}, {}, {})", np.where, *operands),
    "select": _select,
    "piecewise": _piecewise,
    "clip": _clip,
    "polyval": lambda _, coefficients, x: functools.reduce(lambda total, c: total * x + c, coefficients),
    "sinc": lambda trace, x: trace.apply("sinc(pi*{})", np.sinc, x),
    "real": lambda trace, z: trace.apply("re({})", np.real, z),
    "imag": lambda trace, z: trace.apply("im({})", np.imag, z),
    "angle": lambda trace, z: trace.apply("arg({})", np.angle, z),
    "round": lambda _, x: np.rint(x),
    "zeros_like": lambda trace, _, dtype=None: trace.lift(0.0),
    "empty_like": lambda trace, _, dtype=None: trace.lift(0.0),
    "ones_like": lambda trace, _, dtype=None: trace.lift(1.0),
    "full_like": lambda trace, _, value, dtype=None: np.copy(trace.lift(value)),
    **dict.fromkeys(["copy", "ravel", "atleast_1d"], lambda trace, x, *_: trace.apply("{}", lambda same: same, x)),
}

_OF_MATH = {
    **{name: getattr(np, name) for name in "exp expm1 log1p log10 log2 sqrt sin cos tan sinh cosh tanh fabs hypot radians".split()},
    **{"a" + name: getattr(np, "arc" + name) for name in "sin cos tan tan2".split()},
    "log": lambda x, base=math.e: np.log(x) if base == math.e else np.log(x) / np.log(base),
    "pow": np.power,
}


def with_numpy_for_math(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a copy of a function in which those of the module math, which take only numbers, are NumPy's."""
    if not isinstance(function, types.FunctionType):
        return function
    changed: dict[str, Any] = {}
    for name in function.__code__.co_names:
        if (value := function.__globals__.get(name)) is math:
            changed[name] = types.SimpleNamespace(**{**vars(math), **_OF_MATH})
        elif isinstance(value, types.BuiltinFunctionType) and value.__self__ is math and value.__name__ in _OF_MATH:
            changed[name] = _OF_MATH[value.__name__]
    if not changed:
        return function
    copy = types.FunctionType(function.__code__, {**function.__globals__, **changed}, None, function.__defaults__, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy
