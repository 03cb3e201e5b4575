import copy
import datetime
import functools
import math
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.optimize
import xarray as xr
from scipy import integrate, special, stats

import langevin

X = np.linspace(0.2, 10, 120)
NOISE = np.random.default_rng(1).normal(0, 0.02, len(X))


def gaussian(x, amplitude, centre, sigma):
    return amplitude * np.exp(-((x - centre) ** 2) / (2 * sigma**2))


def peaks(x, *p):
    y = np.zeros_like(x)
    for i in range(0, len(p), 3):
        y += gaussian(x, *p[i : i + 3])
    return y


def by_length(x, a, k):
    y = np.zeros(len(x))
    y += a * np.exp(-k * x)
    return y


def masked(x, a, x0, k):
    y = np.empty_like(x)
    y[x < x0] = a
    y[x >= x0] = a * np.exp(-k * (x[x >= x0] - x0))
    return y


def iterated(x, a, r):
    y = a * x / 10
    for _ in range(12):
        y = y + r * y * (1 - y)
    return y


def simulator(t, a, k):
    return integrate.odeint(lambda y, _: -k * y * abs(y), a, np.r_[0, t], rtol=1e-11, atol=1e-11)[1:, 0]


TRACED = [
    (lambda x, a, b: a + b * x, [1, 2]),
    (lambda x, a, k, c: a * np.exp(-k * x) + c, [3, 0.7, 1]),
    (lambda t, a, tau: a * (1 - np.exp(-t / tau)), [3, 2]),
    (lambda x, a, b: a * x**b, [2, 0.6]),
    (lambda x, a, b: a * np.power(x, -b), [2, 0.6]),
    (lambda x, a, b: a + b * np.log10(x), [2, 3]),
    (lambda s, vmax, km: vmax * s / (km + s), [5, 2]),
    (lambda x, top, ec50, n: top / (1 + (ec50 / x) ** n), [4, 3, 2]),
    (lambda x, top, mid, k: top / (1 + 10 ** ((mid - x) * k)), [4, 5, 0.6]),
    (lambda x, a, x0, k: a * special.expit(k * (x - x0)), [4, 5, 1.5]),
    (lambda x, a, b, c: a * np.exp(-b * np.exp(-c * x)), [5, 4, 0.7]),
    (lambda x, a, tau, beta: a * np.exp(-((x / tau) ** beta)), [5, 3, 0.7]),
    (gaussian, [3, 6, 0.5]),
    (peaks, [3, 3, 0.4, 2, 7, 0.6]),
    (lambda x, a, m, s: a / (s * math.sqrt(2 * math.pi)) * np.exp(-0.5 * np.square((x - m) / s)), [3, 6, 0.5]),
    (lambda x, a, m, w: a * w**2 / (w**2 + (x - m) ** 2), [3, 4, 0.3]),
    (lambda x, a, m, s, g: a * special.voigt_profile(x - m, s, g), [5, 4, 0.4, 0.3]),
    (lambda x, a, m, s, g: a * special.wofz((x - m + 1j * g) / s / np.sqrt(2)).real, [5, 4, 0.4, 0.3]),
    (lambda x, a, m, s: a * (1 + special.erf((x - m) / s)), [2, 5, 1]),
    (lambda x, a, m, s, k: a * np.exp(k * (m - x)) * special.erfc((m - x) / s), [2, 3, 0.5, 0.6]),
    (lambda x, a, w, phase, c: a * np.sin(w * x + phase) + c, [2, 7, 0.5, 1]),
    (lambda x, a, f, k: a * np.cos(2 * np.pi * f * x) * np.exp(-k * x), [2, 1.3, 0.2]),
    (lambda x, a, w: a * np.sinc(w * (x - 5)) ** 2, [2, 0.8]),
    (lambda x, a, k: a * special.j0(k * x), [2, 1.7]),
    (lambda x, a, k: a * np.tanh(k * (x - 5)), [2, 0.8]),
    (lambda x, a, k: a * np.arctan(k * x), [2, 0.8]),
    (lambda x, a, b, x0: np.where(x < x0, a, a + b * (x - x0)), [1, 0.8, 4]),
    (lambda x, a, b, x0: np.piecewise(x, [x < x0], [lambda x: a + b * (x - x0), a]), [1, 0.8, 4]),
    (lambda x, a, b: np.select([x < 3, x < 6], [a, b], 0), [1, 2]),
    (lambda x, k, top: np.clip(k * x, 0, top), [0.8, 5]),
    (lambda x, a, x0: a * np.maximum(x - x0, 0) + np.heaviside(x - 8, 0.5), [0.8, 5]),
    (lambda x, a, x0: a * abs(x - x0), [0.8, 5]),
    (masked, [3, 4, 0.8]),
    (by_length, [3, 0.7]),
    (iterated, [0.5, 0.2]),
    (lambda x, a, b, c: np.polyval([a, b, c], x), [0.1, -1, 2]),
    (lambda x, *c: sum(v * x**i for i, v in enumerate(c)), [2, -1, 0.1]),
    (lambda x, a, b: np.sum([a * np.sin(x), b * np.cos(x)], axis=0), [2, 1]),
    (lambda x, a, k: a * np.exp(-k * (x - x.min())) / np.max(x), [20, 0.7]),
    (lambda x, a, k: a * np.exp(-k * np.asarray(x, dtype=float)), [3, 0.7]),
    (lambda x, a, k: a * math.exp(-k) * np.exp(-k * x), [5, 0.7]),
    (lambda w, r, tau: np.abs(r / (1 + 1j * w * tau)), [3, 0.7]),
]
CALLED_BACK = [
    (simulator, [3, 0.4]),
    (lambda x, a, m, s: a * stats.norm.pdf(x, m, s), [5, 6, 1]),
    (lambda x, a, k: np.array([a * math.exp(-k * v) if k > 0 else a for v in x]), [3, 0.7]),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("f, truth", TRACED + CALLED_BACK)
def test_curve_fit_needs_no_start(f, truth, monkeypatch):
    if (f, truth) in TRACED:
        monkeypatch.setattr("langevin._calls.call_back", lambda _, reason, *rest, **options: pytest.fail(reason))
    y = f(X, *truth) + NOISE
    want, covariance = scipy.optimize.curve_fit(f, X, y, truth)
    has_no_names = f.__code__.co_argcount == 1
    popt, pcov = langevin.curve_fit(f, X, y, p0=np.ones(len(truth)) if has_no_names else None)
    assert f(X, *popt) == pytest.approx(f(X, *want), abs=1e-4)
    assert np.sort(np.diag(pcov)) == pytest.approx(np.sort(np.diag(covariance)), rel=0.02)


def decay(x, a, k):
    return a * np.exp(-k * x)


Y = decay(X, 3, 0.4) + NOISE
MATRIX = 4e-4 * 0.6 ** np.abs(np.subtract.outer(range(len(X)), range(len(X))))


@pytest.mark.parametrize("f", [decay, lambda x, a, k: decay(x, float(a), k)])
@pytest.mark.parametrize(
    "options",
    [
        {"sigma": 0.01 * X},
        {"sigma": 0.01 * X, "absolute_sigma": True},
        {"absolute_sigma": True},
        {"sigma": MATRIX},
        {"bounds": (0, [5, 1]), "maxfev": 999},
    ],
)
def test_curve_fit_honours_what_scipy_does(f, options):
    y = np.where(np.arange(len(X)) == 7, np.nan, Y)
    for got, want in zip(
        *(fit(f, X, y, nan_policy="omit", **options) for fit in (langevin.curve_fit, scipy.optimize.curve_fit)), strict=True
    ):
        assert got == pytest.approx(want, rel=1e-3)


def test_curve_fit_takes_several_predictors():
    def plane(xy, a, b):
        x, y = xy
        return a * x + b * y

    assert langevin.curve_fit(plane, (X, X**2), 2 * X - X**2)[0] == pytest.approx([2, -1])


def test_curve_fit_refuses_and_warns():
    with pytest.raises(TypeError, match="full_output"):
        langevin.curve_fit(decay, X, Y, full_output=True)
    with pytest.raises(ValueError, match="NaN"):
        langevin.curve_fit(decay, X, Y * np.nan)
    with pytest.warns(langevin.FitWarning, match="not determined"):
        assert np.isinf(langevin.curve_fit(lambda x, a, b: a * b * x, X, Y)[1]).all()
    with pytest.raises(ZeroDivisionError):
        langevin.curve_fit(lambda x, a: a * x + 1 // 0, X, Y)


def test_a_trace_that_misleads_is_not_used():
    def shares_an_array(x, a, k):
        y = same = np.zeros(len(x))
        y += a * np.exp(-k * x)
        return y + same

    result = langevin.fit(shares_an_array, {"x": X, "y": Y}, response="y")
    assert result.traced is False and result.values["a"] == pytest.approx(1.5, rel=0.01)


def test_a_function_is_a_model():
    frame = pd.DataFrame({"x": X, "signal": gaussian(X, 3, 6, 0.5) + NOISE})
    result = langevin.fit(gaussian, frame, response="signal", bounds={"sigma": (0, None)})
    assert result.traced and result.predict({"x": [6.0]})["fitted"] == pytest.approx([3], rel=0.01)
    assert result.residuals @ result.residuals == pytest.approx(result.rss)
    assert langevin.sample(gaussian, frame, response="signal", bounds={"sigma": (0, 5)}).values["sigma"] == pytest.approx(0.5, rel=0.02)
    impedance = {"w": X, "z": 3 / (1 + 0.7j * X)}
    assert langevin.fit(lambda w, r, tau: r / (1 + 1j * w * tau), impedance, response="z").values == pytest.approx({"r": 3, "tau": 0.7})


@pytest.mark.parametrize("traced", [True, False])
def test_a_function_is_minimised(traced):
    def rugged(x):
        z = x[::-1] - np.array([2, 1])
        return (z if traced else z.astype(float)) @ z + np.sum(1 - np.cos(6 * z))

    result = langevin.minimize(rugged, bounds=[(-5, 5), (-5, 5)])
    assert result.traced == traced and result.x == pytest.approx([1, 2], abs=1e-3)


def test_maps():
    echoes, t2 = np.arange(1.0, 9), np.linspace(2, 5, 12).reshape(3, 4)
    stack, mask = 10 * np.exp(-echoes / t2[..., None]) + 1, t2 > 2
    maps = langevin.fit("S ~ A*exp(-TE/T2) + floor_", {"S": stack, "TE": echoes, "floor_": 1}, along=-1, mask=mask)
    assert maps.values["T2"] == pytest.approx(np.where(mask, t2, np.nan), nan_ok=True)
    assert (maps.confirmed == mask).all() and maps.status[0, 0] == "skipped"
    labelled = xr.DataArray(stack - 1, {"row": [7, 8, 9], "TE": echoes}, ("row", "column", "TE")).transpose("TE", ...)
    maps = langevin.fit("S ~ A*exp(-TE/T2)", labelled.to_dataset(name="S"), along="TE")
    assert maps.values["T2"].sel(row=8).values == pytest.approx(t2[1])


def test_a_result_is_an_ordinary_value():
    result = langevin.fit("y ~ a*exp(-k*x); half = log(2)/k", {"x": X, "y": Y}, sigma=np.full(len(X), 0.02))
    for other in (pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
        assert other.values["half"] == pytest.approx(math.log(2) / result.values["k"]) and len(other.residuals) == len(X)
    assert langevin.fit("y ~ a*exp(-k*x)", {"x": X, "y": Y}, start=result).x == pytest.approx(result.x)


@pytest.mark.parametrize(
    "data",
    [
        pd.DataFrame({"x": X, "y": Y}).set_index("x"),
        xr.Dataset({"y": ("x", Y)}, {"x": X}),
        pa.table({"x": X, "y": Y}),
        pd.concat([pd.DataFrame({"x": X, "y": Y, "z": 1j * X, "note": 1}), pd.DataFrame({"note": X})], axis=1),
        {"x": [datetime.timedelta(seconds=v) for v in X], "y": Y},
    ],
)
def test_columns_arrive_however_they_are_held(data):
    assert langevin.fit("y ~ a*exp(-k*x)", data).x == pytest.approx(scipy.optimize.curve_fit(decay, X, Y)[0], rel=1e-5)


def test_the_papers_algorithms():
    assert langevin.run("(x - 3)^2", method="gld", step_size=0.1, beta=math.inf, steps=200).x == pytest.approx([3])
    assert langevin.plan("(x - 3)^2", epsilon=0.1)


def called_back(x, a, k):
    return decay(x, float(a), k)


@pytest.mark.parametrize("f", [decay, called_back])
def test_a_function_gets_plain_numbers(f):
    y = np.ma.masked_array(np.where(X == X[7], 99, Y), X == X[7])
    result = langevin.fit(f, {"x": pd.to_timedelta(X, unit="s"), "y": y}, response="y")
    assert result.x == pytest.approx(scipy.optimize.curve_fit(decay, np.delete(X, 7), np.delete(Y, 7))[0], rel=1e-5) and result.warnings
    short = np.arange(0, 300, 5, dtype="i2")
    assert langevin.fit(lambda x, a: a * x**2, {"x": short, "y": short**2.0}, response="y").x == pytest.approx([1])


def test_settings_are_no_parameters():
    def f(x, a, k=1.0, log=False, c=0.0):
        return np.log(x) if log else decay(x, a, k) + c

    assert list(langevin.fit(functools.partial(f, c=0.5), {"x": X, "y": Y}, response="y").values) == ["a", "k"]


def test_a_summary_of_other_rows_is_refused():
    with pytest.raises(langevin.Error, match="where cannot be used"):
        langevin.fit(lambda x, a, k: decay(x - x.min(), a, k), {"x": X, "y": Y}, response="y", where="x > 2")


def test_pandas_reaches_a_function_as_it_is():
    for f, x in [(lambda x, a, k: decay(x / x.std(), a, k), pd.Series(X)), (lambda d, a, k: decay(d["t"], a, k), pd.DataFrame({"t": X}))]:
        assert langevin.curve_fit(f, x, Y)[0] == pytest.approx(scipy.optimize.curve_fit(f, x, Y)[0], rel=1e-5)


def test_maps_take_durations_and_refuse_doubtful_axes():
    maps = langevin.fit("y ~ a*exp(-k*x)", {"x": pd.to_timedelta(X, unit="s").values, "y": np.stack([Y, Y])}, along=-1, mask=[1, np.nan])
    assert maps.values["k"] == pytest.approx([0.4, np.nan], rel=0.01, nan_ok=True)
    with pytest.raises(ValueError, match="not the last axis"):
        langevin.fit("y ~ a*x", {"x": np.ones(4), "y": np.ones((4, 4))}, along=0)


def test_a_map_takes_one_sigma_for_all_and_no_guessed_axis():
    data = {"S": np.stack([Y, Y]), "x": X, "s": 0.1}
    errors = langevin.fit("S ~ a*x", data, along=-1, sigma="s", absolute_sigma=True).errors["a"]
    assert errors == pytest.approx([0.1 / np.linalg.norm(X)] * 2)
    with pytest.raises(langevin.Error, match="did you mean S"):
        langevin.fit("S ~ a*x", {"S": Y, "x": X}, sigma="s")
    with pytest.raises(ValueError, match="names of dimensions"):
        langevin.fit("S ~ a*x", xr.Dataset({"S": (("row", "x"), data["S"])}, {"x": X}), along=-1)


def test_an_overflow_only_rules_out_its_point():
    popt, _ = langevin.curve_fit(lambda x, a, k: np.array([a * math.exp(-k * v) for v in x]), X, Y)
    assert popt == pytest.approx([3, 0.4], rel=0.01)


@pytest.mark.filterwarnings("ignore")
def test_a_narrow_peak_far_from_zero_is_called_back():
    x = 1.7e9 + 10 * X
    data = {"x": x, "y": gaussian(x, 3, 1.7e9 + 40, 7) + NOISE}
    start = {"a": 2, "m": 1.7e9 + 35, "s": 10}
    result = langevin.fit(lambda x, a, m, s: gaussian(x, float(a), m, s), data, response="y", start=start, time_limit=2)
    assert result.values["m"] - 1.7e9 == pytest.approx(40, abs=0.1)
