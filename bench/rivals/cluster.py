"""A fit of three peaks on a Dask cluster of one worker, and of two. It needs the Python client installed."""

import functools
import os

import dask.dataframe as dd
import harness
import numpy as np
import pandas
from distributed import Client, LocalCluster

import langevin

MODEL = "y ~ c + sum(k=1..3, a[k]*exp(-((x - m[k])/s[k])^2))"
PEAKS = [(3, 20, 4), (5, 50, 8), (2, 70, 3)]  # height, centre and width
PARTITIONS = 16
SLIVERS = 400  # partitions so small that only their number counts


def write(rows: int) -> None:
    random = np.random.default_rng(1)
    for part in range(PARTITIONS):
        x = random.uniform(0, 100, rows // PARTITIONS)
        y = 1 + random.normal(size=len(x)) + sum(a * np.exp(-(((x - m) / s) ** 2)) for a, m, s in PEAKS)
        pandas.DataFrame({"x": x, "y": y}).to_parquet(harness.SCRATCH / f"{part:02}.parquet")


def time_fits(workers: int) -> tuple[list[float], int]:
    """Return the seconds from files, from memory and from slivers, and the passes. Each worker has a core to itself."""
    cores = sorted(os.sched_getaffinity(0))
    with LocalCluster(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster, Client(cluster) as c:
        for address, core in zip(c.nthreads(), cores, strict=False):
            c.submit(os.sched_setaffinity, 0, {core}, workers=[address]).result()
        files = dd.read_parquet(harness.SCRATCH / "*.parquet")
        held = files.persist()
        slivers = held.head(100 * SLIVERS, compute=False).repartition(npartitions=SLIVERS).persist()
        passes = langevin.fit(MODEL, held).data["search"]["passes"]
        return [harness.fastest(functools.partial(langevin.fit, MODEL, frame), 1).wall for frame in (files, held, slivers)], passes


if __name__ == "__main__":
    rows = 800_000 if harness.quick(__doc__) else 50_000_000
    write(rows)
    (one, passes), (two, _) = time_fits(1), time_fits(2)
    harness.heading(f"Seconds for {passes} passes over {rows:,} rows in {PARTITIONS} partitions.", "Frame", "One worker", "Two", "Ratio")
    titles = ["Read from Parquet in each pass", "Persisted", f"Only {100 * SLIVERS:,} rows, in {SLIVERS} partitions"]
    for title, alone, together in zip(titles, one, two, strict=True):
        harness.row(title, alone, together, alone / together)
