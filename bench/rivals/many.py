"""SciPy from the truth beside langevin fit --by, on plates, maps and spots."""

import io
import warnings
from collections.abc import Callable
from typing import NamedTuple

import harness

harness.use_one_core()

# The libraries count their cores as they are imported.
# ruff: noqa: E402
import numpy as np
import pandas
from numpy.typing import NDArray
from scipy import optimize, special

Vector = NDArray[np.float64]
random = np.random.default_rng(1)


class Job(NamedTuple):
    """A model of the columns x and z. Its noise has a standard deviation, or else is Poisson's."""

    title: str
    groups: int
    model: str
    curve: Callable[..., Vector]
    ranges: list[tuple[float, float]]  # of the true values
    x: Vector
    noise: float | None
    z: Vector | None = None
    flat_share: float = 0  # of the groups, whose first parameter is next to 0


def response(x: Vector) -> Vector:
    return np.asarray(np.exp(-(((x - 1) / 0.2) ** 2)) / 3.5)


TIMES, PIXELS = np.linspace(0.0, 12.7, 128, dtype=np.float64), np.arange(49, dtype=np.float64)
RESPONSE, COLUMNS, ROWS = response(TIMES), PIXELS % 7, PIXELS // 7
JOBS = [
    Job(
        "A plate of curves, a tenth of them flat",
        5000,
        "y ~ c + a/(1 + (x/m)^h)",
        lambda x, a, c, m, h: c + a / (1 + (x / m) ** h),
        [(4, 4), (1, 1), (1, 1), (1.2, 1.2)],
        np.geomspace(0.003, 300, 12),
        noise=0.1,
        flat_share=0.1,
    ),
    Job(
        "A map of T1",
        16384,
        "y ~ A - B*exp(-x/T1)",
        lambda x, a, b, t1: a - b * np.exp(-x / t1),
        [(800, 1200), (1600, 2200), (300, 2000)],
        np.array([50.0, 150, 300, 500, 800, 1200, 2000, 3500]),
        noise=15,
    ),
    Job(
        "A map of T2",
        16384,
        "y ~ S0*exp(-x/T2)",
        lambda x, s0, t2: s0 * np.exp(-x / t2),
        [(500, 1500), (30, 200)],
        np.linspace(10, 150, 8),
        noise=15,
    ),
    Job(
        "A map of diffusion with perfusion",
        16384,
        "y ~ S0*(f*exp(-x*Dp) + (1 - f)*exp(-x*D)); 0 < f < 1; 0 < D < 0.004; 0.004 < Dp < 0.3",
        lambda x, s0, f, fast, slow: s0 * (f * np.exp(-x * fast) + (1 - f) * np.exp(-x * slow)),
        [(500, 1500), (0.05, 0.35), (0.01, 0.08), (0.0007, 0.002)],
        np.array([0.0, 10, 20, 30, 50, 80, 120, 200, 400, 600, 800, 1000]),
        noise=8,
    ),
    Job(
        "A map of two lifetimes, through a measured response",
        4096,
        "y ~ poisson(b + conv(z, a1*exp(-x/t1) + a2*exp(-x/t2)))",
        lambda x, a1, a2, t1, t2, b: b + np.convolve(RESPONSE, a1 * np.exp(-x / t1) + a2 * np.exp(-x / t2))[: len(x)],
        [(300, 1000), (100, 500), (0.3, 0.6), (2, 3.5), (5, 5)],
        TIMES,
        noise=None,
        z=RESPONSE,
    ),
    Job(
        "Spots of 7 × 7 pixels",
        20000,
        "y ~ poisson(b + a*exp(-((x - mx)^2 + (z - mz)^2)/(2*s^2)))",
        lambda x, a, mx, mz, s, b: b + a * np.exp(-((x - mx) ** 2 + (ROWS - mz) ** 2) / (2 * s * s)),
        [(40, 200), (2.3, 3.7), (2.3, 3.7), (1, 1.4), (10, 10)],
        COLUMNS,
        noise=None,
        z=ROWS,
    ),
]


def descend(job: Job, y: Vector, truth: Vector) -> float:
    """Returns the sum of squares, or the deviance, at which MINPACK ends. It is given no bounds, which is its fastest way."""

    def deviances(p: Vector) -> Vector:
        mean = np.maximum(job.curve(job.x, *p), 1e-9)
        return np.asarray(np.sign(mean - y) * np.sqrt(2 * np.maximum(mean - y + special.xlogy(y, y / mean), 0)))

    try:
        if job.noise is None:
            return float(np.sum(optimize.leastsq(deviances, truth, full_output=True)[2]["fvec"] ** 2))
        return float(np.sum(optimize.curve_fit(job.curve, job.x, y, truth, full_output=True)[2]["fvec"] ** 2))
    except RuntimeError:
        return np.inf


def compare(job: Job, langevin: Callable[..., str], tried: int) -> None:
    lows, highs = np.array(job.ranges).T
    truths = random.uniform(lows, highs, (job.groups, len(job.ranges)))
    truths[random.random(job.groups) < job.flat_share, 0] = 1e-3
    means = np.array([job.curve(job.x, *truth) for truth in truths])
    ys = random.poisson(means) if job.noise is None else random.normal(means, job.noise)
    columns = {"g": np.repeat(np.arange(job.groups), len(job.x)), "x": np.tile(job.x, job.groups), "y": ys.ravel()}
    if job.z is not None:
        columns["z"] = np.tile(job.z, job.groups)
    path, printed = harness.save(columns), []
    ours = harness.fastest(lambda: printed.append(langevin("fit", job.model, path, "--by", "g", "--csv")), 5).children / job.groups
    some = range(min(tried, job.groups))
    theirs = harness.fastest(lambda: [descend(job, ys[i], truths[i]) for i in some], 3).cpu / len(some)
    statuses = pandas.read_csv(io.StringIO(printed[0])).groupby("g").status.first()
    confirmed = f"{(statuses == 'confirmed').mean():.1%}"
    harness.row(job.title, f"{job.groups:,}", str(len(job.x)), 1e6 * ours, 1e6 * theirs, harness.lead(theirs / ours), confirmed)


def main() -> None:
    quick, langevin = harness.quick(__doc__), harness.build()
    warnings.simplefilter("ignore")  # flat curves overflow
    harness.heading(
        "CPU microseconds for a group, on one core. Ours are of the whole process, from reading the CSV file to printing\n"
        "one, with no starts and with intervals. SciPy's are of one descent from the truth, on the first 1,000 groups.",
        *("Job", "Groups", "Rows", "Langevin", "SciPy", "Ratio", "Confirmed"),
    )
    for job in JOBS:
        compare(job._replace(groups=100) if quick else job, langevin, 1000)


if __name__ == "__main__":
    main()
