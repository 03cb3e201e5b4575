import json
import multiprocessing
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import langevin

X = np.linspace(0, 5, 40)
DATA = {"x": X, "y": 1 + 2 * X + np.random.default_rng(1).normal(0, 0.3, 40), "g": ["p", "q"] * 20, "n": np.arange(40) % 2}
LINE = "y ~ a + b*x"
(SLOPE, LEVEL), COVARIANCE = np.polyfit(X, DATA["y"], 1, cov=True)


@pytest.mark.parametrize("hold", [dict, pd.DataFrame, pl.DataFrame, lambda data: pd.DataFrame(data).convert_dtypes()])
def test_fit_matches_linear_algebra(hold):
    result = langevin.fit(LINE, hold(DATA))
    assert result.status == "confirmed"
    assert result.values == pytest.approx({"a": LEVEL, "b": SLOPE})
    assert result.errors["b"] == pytest.approx(COVARIANCE[0, 0] ** 0.5)
    assert result.predict(hold({"x": [10.0]}))["fitted"] == pytest.approx([LEVEL + 10 * SLOPE])
    by_label, by_number = (langevin.fit(f"y ~ a[{column}] + b*x", hold(DATA)).values for column in "gn")
    assert by_label["a[q]"] == pytest.approx(by_number["a[1]"])


def test_paths_follow_the_working_folder(tmp_path, monkeypatch):
    langevin.minimize("x^2")
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(DATA).to_csv("data.csv", index=False)
    langevin.fit(LINE, "data.csv", out="saved.json").plot("fit.png")
    assert langevin.load("saved.json").values["b"] == pytest.approx(SLOPE)
    assert Path("fit.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("y", [[2, None, 6.1, 8], np.ma.array([2, 99, 6.1, 8], mask=[0, 1, 0, 0]), pd.Series([2, pd.NA, 6.1, 8])])
def test_missing_values_are_left_out(y):
    assert langevin.fit("y ~ b*x", {"x": [1, 2, 3, 4], "y": y}).values["b"] == pytest.approx(52.3 / 26)


def test_dates_keep_their_origin():
    days = pd.date_range("2020-03-01", periods=40)
    result = langevin.fit("y ~ a + b*day", pd.DataFrame({"day": days, "y": DATA["y"]}))
    assert result.predict({"day": days[-2:]})["fitted"] == pytest.approx(LEVEL + SLOPE * X[-2:])


def test_options_and_groups():
    assert langevin.minimize("-x; x < 2; c = 1; c*(z - c)^2", set={"c": 3}, time_limit=5).values == pytest.approx({"x": 2, "z": 3})
    result = langevin.fit(LINE, DATA, by="g")
    assert result.groups["q"].values["b"] == pytest.approx(np.polyfit(X[1::2], DATA["y"][1::2], 1)[0])
    assert list(result.to_pandas()["group"]) == list(result.to_polars()["group"]) == ["p", "p", "q", "q"]


def test_sample_and_compare():
    slopes = langevin.sample(LINE, DATA).to_arviz().posterior["b"]
    assert slopes.shape[0] == 4 and float(slopes.mean()) == pytest.approx(SLOPE, abs=0.01)
    comparison = langevin.compare(langevin.fit("y ~ b*x", DATA), langevin.fit(LINE, DATA))
    assert comparison.to_pandas()["name"][0] == "1"
    assert "AIC" in repr(comparison)


def test_a_notebook_shows_text_as_text():
    page = langevin.fit("y ~ a + b*`<script>`", {"<script>": X, "y": DATA["y"]})._repr_html_()
    assert "&lt;script&gt;" in page and "<script>" not in page and "<img" in page


def test_errors_keep_their_caret():
    with pytest.raises(langevin.Error, match=r"never closed\n.*\n +\^"):
        langevin.fit("y ~ a*(x", DATA)
    with pytest.raises(langevin.Error, match="has 2 rows"):
        langevin.fit(LINE, {"x": X, "y": [1, 2]})


def slope(_):
    return langevin.fit(LINE, DATA).values["b"]


def test_forked_workers_have_their_own_process():
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert [slope(0), *pool.map(slope, range(6)), slope(0)] == pytest.approx([SLOPE] * 8)


def test_python_ends_quietly():
    script = "import langevin; langevin.minimize('x^2')"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stderr == b""


LONG = """
import langevin
langevin.minimize("x^2")
print(langevin._process._server.process.pid, flush=True)
try:
    langevin.sample("x^2", beta=1, draws=10**7)
except KeyboardInterrupt:
    print(round(langevin.minimize("(x - 3)^2").values["x"]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("how, then", [(signal.SIGINT, "3\n"), (signal.SIGKILL, "")])
def test_no_process_is_left_behind(how, then):
    with subprocess.Popen([sys.executable, "-c", LONG], stdout=subprocess.PIPE, text=True) as python:
        program = Path("/proc", python.stdout.readline().strip(), "exe")
        time.sleep(0.2)
        assert program.exists()
        python.send_signal(how)
        assert python.stdout.read() == then
    deadline = time.monotonic() + 30
    while program.exists():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("hold", [list, lambda ids: pd.Series(ids, dtype="Int64"), pl.Series])
def test_long_ids_stay_whole_beside_a_missing_one(hold):
    ids = hold([2**60, 2**60 + 1, 2**60, 2**60 + 1, None])
    assert langevin.fit("y ~ c[id]", {"id": ids, "y": [0, 5, 2, 7, 9]}).values == pytest.approx({f"c[{2**60}]": 1, f"c[{2**60 + 1}]": 6})


def test_arviz_gets_each_rows_likelihood_and_replicates():
    result = langevin.sample(LINE, DATA)
    data, at = result.to_arviz(), {name: draws[2, 5] for name, draws in result.draws.items()}
    want = -np.log(at["sigma"] * np.sqrt(2 * np.pi)) - ((DATA["y"] - at["a"] - at["b"] * X) / at["sigma"]) ** 2 / 2
    assert data.log_likelihood["log_lik"].values[2, 5] == pytest.approx(want)
    assert data.posterior_predictive["y"].values.mean(axis=(0, 1)) == pytest.approx(LEVEL + SLOPE * X, abs=0.1)


def test_labels_are_not_parsed():
    result = langevin.fit("y ~ c[land]", {"land": ["NA", "null", "01", "NA", None], "y": [1, 2, 3, 5, 9]})
    assert result.values == pytest.approx({"c[NA]": 3, "c[null]": 2, "c[01]": 3})
    assert list(result.predict({"land": ["01"]})["land"]) == ["01"]


def test_the_notebook_runs():
    cells = json.loads(Path(__file__).parents[2].joinpath("examples", "tour.ipynb").read_text())["cells"]
    names = {}
    exec("\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"), names)
    assert names["popt"] == pytest.approx([2, 7, 0.5], rel=0.05)
    assert names["maps"].values["T2"] == pytest.approx(names["true_t2"], rel=0.1)
    assert names["chain"].x == pytest.approx([1.5], rel=0.05)
