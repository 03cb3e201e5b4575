import os
import signal
import sys
import threading

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import langevin

DECAY = "y ~ c + a*exp(-k*t)"
pytestmark = pytest.mark.filterwarnings("ignore:Sending large graph")


@pytest.fixture(scope="module", autouse=True)
def client():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster, Client(cluster) as client:
        yield client


def readings(rows):
    """The sites come one after another, so no partition has them all."""
    random = np.random.default_rng(1)
    t, error = np.linspace(0, 10, rows), random.uniform(0.5, 1.5, rows)
    curve = 1 + 4 * np.exp(-0.6 * t)
    frame = pd.DataFrame({"t": t, "error": error, "y": curve + error * random.normal(size=rows), "n": random.poisson(curve)})
    frame["site"] = np.array(["west", "east", "north"])[np.arange(rows) * 3 // rows]
    frame["day"] = pd.Timestamp("2020-03-01") + pd.to_timedelta(t, "D")
    frame.loc[[7, rows // 2, rows - 9], "site"] = "rare"
    frame.loc[500::1000, "y"] = np.nan
    return frame


LONG, SHORT = readings(600_000), readings(6000)


def assert_same(got, want, digits=7):
    assert (got.status, got.data["rows"], list(got.values)) == (want.status, want.data["rows"], list(want.values))
    assert got.values == pytest.approx(want.values, rel=10**-digits)
    assert got.errors == pytest.approx(want.errors, rel=10 ** (1 - digits))
    assert [w["code"] for w in got.data["warnings"]] == [w["code"] for w in want.data["warnings"]]


@pytest.mark.parametrize(
    "frame, model, options",
    [
        (LONG, "y ~ c[site] + a*exp(-k*t)", {"sigma": "error"}),
        (SHORT, "y ~ c + a*exp(-k*day)", {"where": 'site != "east" and $0 > 100'}),
        (SHORT, DECAY, {"loss": "huber", "scale": 1}),
        (SHORT, "n ~ poisson(c + a*exp(-k*t)); k ~ lognormal(0, 1)", {}),
    ],
)
def test_a_fit_is_that_of_one_machine(frame, model, options):
    assert_same(langevin.fit(model, dd.from_pandas(frame, npartitions=5), **options), langevin.fit(model, frame, **options))


def test_a_line_matches_linear_algebra_whatever_the_partitions():
    frame = dd.from_pandas(SHORT, npartitions=4)
    frame = frame[(frame.t < 2) | (frame.t > 6)]  # which empties one
    rows = frame.compute().dropna()
    (slope, level), covariance = np.polyfit(rows.t, rows.y, 1, cov=True)
    result = langevin.fit("y ~ a + b*t", frame)
    assert result.values == pytest.approx({"a": level, "b": slope})
    assert result.errors["b"] == pytest.approx(covariance[0, 0] ** 0.5)
    assert langevin.minimize("(y - m)^2", frame).values["m"] == pytest.approx(rows.y.mean())
    assert langevin.sample("y ~ a + b*t", frame).draws["b"].std() == pytest.approx(covariance[0, 0] ** 0.5, rel=0.1)


@pytest.mark.parametrize("order", [slice(None), np.random.default_rng(2).permutation(len(SHORT))], ids=["sorted", "scattered"])
def test_groups_are_those_of_one_machine(order):
    frame = SHORT.assign(batch=[f"b{row // 700}" if row % 999 else None for row in range(len(SHORT))]).iloc[order].reset_index(drop=True)
    model, options = "y ~ a + b*day + c*$0", {"by": "batch", "where": "t < 4 or t > 8"}
    got, want = langevin.fit(model, dd.from_pandas(frame, npartitions=4), **options), langevin.fit(model, frame, **options)
    assert (list(got.groups), got.warnings) == (list(want.groups), want.warnings)
    for name, group in want.groups.items():
        assert got.groups[name].data["objective"] == pytest.approx(group.data["objective"])
        assert got.groups[name].values == pytest.approx(group.values, rel=1e-5)


def test_predictions_keep_the_index():
    result = langevin.fit("y ~ c[site] + a*exp(-k*day)", SHORT)
    frame = SHORT.set_axis(SHORT.index * 2)
    want = result.predict(frame, where="t > 5")
    got = result.predict(dd.from_pandas(frame, npartitions=4), where="t > 5").compute()
    assert got.index.equals(frame.index) and got.fitted[frame.t <= 5].isna().all()
    for name in ["fitted", "upper", "residual"]:
        assert got[name][frame.t > 5].to_numpy() == pytest.approx(want[name], nan_ok=True)


def test_partitions_of_blanks_are_predicted_as_the_whole_is():
    result = langevin.fit("y ~ a + b*t", SHORT, by="site")
    frame = SHORT.assign(y=SHORT.y.where(SHORT.t > 3), site=SHORT.site.where(SHORT.t < 7), t=SHORT.t.where(SHORT.site != "east"))
    with pytest.warns(UserWarning, match="left out"):
        want = pd.DataFrame(result.predict(frame)).set_index("line").sort_index()
    got = result.predict(dd.from_pandas(frame, npartitions=4)).compute().dropna(subset="fitted")
    assert got[["fitted", "residual"]].to_numpy() == pytest.approx(want[["fitted", "residual"]].to_numpy(), nan_ok=True)


def test_two_spellings_of_a_label_are_one_group():
    frame = SHORT.assign(site=np.where(SHORT.t < 5, "caf\u00e9", " cafe\u0301"))
    assert langevin.fit("y ~ a*t", dd.from_pandas(frame, npartitions=2), by="site").groups["caf\u00e9"].data["rows"] == frame.y.count()


def test_faults_name_their_row():
    frame = SHORT.assign(y=SHORT.y.astype(str))
    frame.loc[4321, "y"] = "12 mg"
    with pytest.raises(langevin.Error, match='line 4322: column "y"'):
        langevin.fit(DECAY, dd.from_pandas(frame, npartitions=4))
    with pytest.raises(langevin.Error, match="needs all the rows"):
        langevin.fit("y ~ a*cumsum(t)", dd.from_pandas(SHORT, npartitions=4))


def test_a_frame_that_changes_is_refused():
    frame = dd.from_pandas(SHORT, npartitions=2).map_partitions(lambda rows: rows.assign(y=np.random.default_rng().random(len(rows))))
    with pytest.raises(langevin.Error, match="partition 0 changed"):
        langevin.fit(DECAY, frame)


def test_a_pass_sends_no_more_for_more_rows(monkeypatch):
    sent, carry = [], langevin._dask.Carrier.__call__

    def counted(self, ask):
        replies = carry(self, ask)
        sent.append(len(str(ask)) + sum(map(len, replies)))
        return replies

    monkeypatch.setattr(langevin._dask.Carrier, "__call__", counted)
    most = []
    for frame in SHORT, LONG:
        sent.clear()
        langevin.fit(DECAY, dd.from_pandas(frame, npartitions=3))
        most.append(max(sent[2:]))  # the first two bring the sample
    assert most[1] < 1.1 * most[0] < 20_000


def kill_worker():
    os.kill(os.getpid(), signal.SIGKILL)


def kill_our_process():
    """It is stopped first, so that it dies with the next request in hand."""
    (server,) = langevin._process._pool.idle
    os.kill(server.process.pid, signal.SIGSTOP)
    threading.Timer(0.3, os.kill, [server.process.pid, signal.SIGKILL]).start()


@pytest.mark.skipif(sys.platform == "win32", reason="it sends signals")
@pytest.mark.parametrize("kill", [kill_our_process, kill_worker])
def test_a_death_changes_nothing(kill, tmp_path, client):
    log = tmp_path / "readings"
    log.touch()

    def read(rows, partition_info=None):
        if partition_info and partition_info["number"] == 2:
            with log.open("a") as marks:
                marks.write(".")
            if log.read_text() == "...":  # in the first pass of Newton's method
                kill()
        return rows

    frame = dd.from_pandas(SHORT, npartitions=4)
    want = langevin.fit(DECAY, frame)
    got = langevin.fit(DECAY, frame.map_partitions(read, meta=frame._meta))
    assert len(log.read_text()) > 3
    assert (got.values, got.errors) == (want.values, want.errors)
    client.wait_for_workers(2)
