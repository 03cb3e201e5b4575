"""SciPy beside langevin fit: curve_fit from good starting values, and two global searches within bounds."""

import json
import re
import statistics
import time
import typing
import warnings

import harness

harness.use_one_core()

import numpy as np
from scipy import optimize

rng = np.random.default_rng(1)


class Problem(typing.NamedTuple):
    """y = c + the sum of some terms, on x from 0 to 100."""

    title: str
    formula: str  # of term k, in our language
    term: typing.Callable
    truth: list  # the parameters of each term
    box: list  # the limits of a term's parameters, for the global searches
    rows: int = 500

    def curve(self, x, c, *terms):
        size = len(self.box)
        return c + sum(self.term(x, *terms[first : first + size]) for first in range(0, len(terms), size))

    @property
    def model(self):
        return f"y ~ c + sum(k=1..{len(self.truth)}, {self.formula})"

    @property
    def limits(self):
        return np.array([(-5, 5)] + self.box * len(self.truth))

    def draw(self, x):
        """Returns noisy values, and a start that is within about 1% of the truth."""
        truth = np.append(1, self.truth)
        return self.curve(x, *truth) + rng.normal(0, 0.1, x.size), truth * rng.normal(1, 0.01, truth.size)


DECAY = Problem("A decay", "a[k]*exp(-x/t[k])", lambda x, a, t: a * np.exp(-x / t), [(4, 20)], [(0, 10), (1, 100)])
PEAKS = Problem(
    "Three Gaussian peaks", "a[k]*exp(-((x - m[k])/s[k])^2)", lambda x, a, m, s: a * np.exp(-(((x - m) / s) ** 2)),
    [(5, 22, 4), (8, 51, 6), (3, 64, 3)], [(0, 10), (0, 100), (0.5, 20)],
)
LINES = Problem(
    "Six Lorentzian lines", "a[k]/(1 + ((x - m[k])/g[k])^2)", lambda x, a, m, g: a / (1 + ((x - m) / g) ** 2),
    [(7, 12, 1), (2, 27, 2), (5, 33, 1.5), (9, 58, 0.8), (3, 71, 3), (6, 90, 1)], [(0, 10), (0, 100), (0.3, 10)],
)
SINES = Problem(
    "Two sines", "a[k]*sin(w[k]*x + p[k])", lambda x, a, w, p: a * np.sin(w * x + p),
    [(2, 0.6, 1), (1, 1.7, -2)], [(0, 5), (0.05, 5), (-np.pi, np.pi)],
)


def descend(problem, x, y, start):
    """Returns the RSS at which curve_fit ends."""
    try:
        return np.sum(optimize.curve_fit(problem.curve, x, y, start, full_output=True)[2]["fvec"] ** 2)
    except RuntimeError:
        return np.inf


def restart(problem, x, y, goal):
    best, deadline = np.inf, time.process_time() + PATIENCE
    while best > goal and time.process_time() < deadline:
        best = min(best, descend(problem, x, y, rng.uniform(*problem.limits.T)))
    return best


def evolve(problem, x, y, goal):
    """Polishes the best member every tenth generation, which is far quicker than waiting for the rest to agree."""
    ends, deadline = [np.inf], time.process_time() + PATIENCE

    def done(intermediate_result):
        if intermediate_result.nit % 10 == 1:
            ends.append(descend(problem, x, y, intermediate_result.x))
        return ends[-1] <= goal or time.process_time() > deadline

    optimize.differential_evolution(
        lambda members: np.sum((problem.curve(x, *members[..., None]) - y) ** 2, axis=-1),
        problem.limits, vectorized=True, updating="deferred", polish=False, tol=0, rng=rng, callback=done,
    )
    return min(ends)


def score(goal, attempt):
    """Returns the median CPU milliseconds of attempt(seed), and spells it with how often its RSS reached the goal."""
    times, right = [], 0
    for seed in range(1, RUNS + 1):
        with harness.clock() as spent:
            right += attempt(seed) <= goal
        times.append(1e3 * (spent.children or spent.cpu))
    median = statistics.median(times)
    return median, f"{median:,.1f}" + ("" if right == RUNS else f" ({right} of {RUNS} right)")


def one_curve(problem):
    x = np.linspace(0, 100, problem.rows)
    y, start = problem.draw(x)
    path, goal = harness.save(dict(x=x, y=y)), descend(problem, x, y, start) * (1 + 1e-6)
    ours = score(goal, lambda seed: json.loads(langevin("fit", problem.model, path, "--json", "--seed", seed))["rss"])
    started = score(goal, lambda _: descend(problem, x, y, start))
    searches = [score(goal, lambda _: search(problem, x, y, goal))[1] if problem.rows <= 500 else "not run" for search in (restart, evolve)]
    harness.row(f"{problem.title}, {problem.rows:,} rows", ours[1], started[1], harness.lead(started[0] / ours[0]), *searches)


def in_the_library(problem):
    """The Go benchmark fits the same curve, from the model's text."""
    x = np.linspace(0, 100, problem.rows)
    y, start = problem.draw(x)
    started = score(np.inf, lambda _: descend(problem, x, y, start))
    printed = harness.run("go", "test", "-run=^$", "-bench=ThreePeaks", "./fit")
    ours = 1e-6 * float(re.search(r"([\d.]+) ns/op", printed)[1])
    harness.row(f"{problem.title}, {problem.rows} rows, in the library", ours, started[1], harness.lead(started[0] / ours), "not run", "not run")


quick = harness.quick(__doc__)
RUNS, PATIENCE = (1, 0.3) if quick else (5, 3)
langevin = harness.build()
warnings.simplefilter("ignore")  # wild starts overflow
harness.heading(
    "CPU milliseconds on one core. Ours are of the whole process, which gets no starts or bounds, and confirms its answer.\n"
    "SciPy's leave out starting Python and reading the file, and it finds slopes by differences, as it does by default.\n"
    f"Its global searches get bounds and {PATIENCE} s, and are told the best RSS so that they can stop early.",
    "Problem", "Langevin", "curve_fit from a good start", "Ratio", "curve_fit from random starts", "differential_evolution",
)
for problem in DECAY, PEAKS, LINES, SINES, PEAKS._replace(rows=10**4 if quick else 10**6):
    one_curve(problem)
in_the_library(PEAKS._replace(rows=300))
