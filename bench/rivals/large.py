"""Tuned Adam in JAX beside langevin fit, on four large nonconvex sums."""

import json
import math
from collections.abc import Callable
from typing import NamedTuple

import harness

harness.use_one_core()

# The libraries count their cores as they are imported.
# ruff: noqa: E402
import jax
import numpy as np
import pandas
from jax import numpy as jnp
from pyarrow import parquet

Weights = dict[str, jax.Array]
Terms = Callable[[Weights, jax.Array, jax.Array], jax.Array]

MARGIN = 1.001  # of F at the truth
BATCH = 256
RATES = [0.1, 0.03, 0.01, 0.003]
LENGTHS = [500 << doubling for doubling in range(9)]
LIMITS_MS = [round(25 * 2 ** (half / 2)) for half in range(17)]

random = np.random.default_rng(1)


class Sum(NamedTuple):
    """A planted table, with one model as our formula and as the rival's terms."""

    model: str
    terms: Terms
    x: jax.Array
    y: jax.Array
    truth: Weights
    start: Weights


def normal(sd: float, *shape: int) -> jax.Array:
    return jnp.asarray(random.normal(0, sd, shape))


def layer(inputs: int, units: int, inner: float, outer: float) -> Weights:
    return {"w": normal(inner, inputs, units), "b": normal(0.5, units), "v": normal(outer, units), "c": jnp.zeros(())}


def output(at: Weights, x: jax.Array) -> jax.Array:
    return at["c"] + jnp.tanh(at["b"] + x @ at["w"]) @ at["v"]


def network(inputs: int, units: int) -> str:
    return f"c + sum(k=1..{units}, v[k]*tanh(b[k] + dot(w[k], x1..x{inputs})))"


def classifier(rows: int) -> Sum:
    def terms(at: Weights, x: jax.Array, y: jax.Array) -> jax.Array:
        return jax.nn.softplus((1 - 2 * y) * output(at, x))

    truth, x = layer(8, 8, 0.6, 1.2), normal(1, rows, 8)
    y = jnp.asarray(random.logistic(size=rows) < output(truth, x), float)
    return Sum(f"y ~ bernoulli_logit({network(8, 8)})", terms, x, y, truth, layer(8, 8, 0.3, 0.6))


def wide_network(rows: int) -> Sum:
    def terms(at: Weights, x: jax.Array, y: jax.Array) -> jax.Array:
        return jnp.square(y - output(at, x))

    truth, x = layer(20, 16, 20**-0.5, 16**-0.5), normal(1, rows, 20)
    return Sum(f"y ~ {network(20, 32)}", terms, x, output(truth, x) + normal(0.3, rows), truth, layer(20, 32, 20**-0.5, 32**-0.5))


def phase_retrieval(rows: int) -> Sum:
    def terms(at: Weights, x: jax.Array, y: jax.Array) -> jax.Array:
        return jnp.square(y - jnp.square(x @ at["w"]))

    truth, x = normal(0.1, 100), normal(1, rows, 100)
    return Sum("y ~ dot(w, x1..x100)^2", terms, x, jnp.square(x @ truth) + normal(1, rows), {"w": truth}, {"w": normal(0.1, 100)})


def mixed_lines(rows: int) -> Sum:
    def terms(at: Weights, x: jax.Array, y: jax.Array) -> jax.Array:
        densities = jax.scipy.stats.norm.logpdf(y[:, None], x @ at["w"], jnp.exp(at["log_s"]))
        return -jax.nn.logsumexp(densities + math.log(0.2), axis=1)

    truth, x = {"w": normal(1, 10, 5), "log_s": jnp.log(0.5)}, normal(1, rows, 10)
    y = jnp.sum(x * truth["w"].T[random.integers(5, size=rows)], axis=1) + normal(0.5, rows)
    return Sum("y ~ sum(k=1..5, 0.2*normal(dot(w[k], x1..x10), s))", terms, x, y, truth, {"w": normal(1, 10, 5), "log_s": jnp.ones(())})


def adam_seconds(task: Sum, target: float) -> float:
    """Times the shortest run of Adam that reaches the target at any of the rates. Each rate falls in a line to 0."""
    gradient = jax.grad(lambda at, x, y: task.terms(at, x, y).mean())

    def descend(rate: float, batches: jax.Array, x: jax.Array, y: jax.Array) -> Weights:
        def step(count: jax.Array, state: tuple[Weights, Weights, Weights]) -> tuple[Weights, Weights, Weights]:
            at, mean, square = state
            slope = gradient(at, x[batches[count]], y[batches[count]])
            mean = {name: mean[name] + 0.1 * (slope[name] - mean[name]) for name in at}
            square = {name: square[name] + 0.001 * (slope[name] ** 2 - square[name]) for name in at}
            length = rate * (1 - count / len(batches)) * jnp.sqrt(1 - 0.999 ** (count + 1)) / (1 - 0.9 ** (count + 1))
            return {name: at[name] - length * mean[name] / (jnp.sqrt(square[name]) + 1e-8) for name in at}, mean, square

        still = {name: jnp.zeros_like(value) for name, value in task.start.items()}
        end: Weights = jax.lax.fori_loop(0, len(batches), step, (task.start, still, still))[0]
        return end

    compiled = jax.jit(descend)
    for length in LENGTHS:
        batches = jnp.asarray(random.integers(len(task.y), size=(length, BATCH)))
        for rate in RATES:
            if task.terms(compiled(rate, batches, task.x, task.y), task.x, task.y).mean() <= target:
                with harness.clock() as spent:
                    jax.block_until_ready(compiled(rate, batches, task.x, task.y))
                return float(spent.cpu)
    return math.inf


def compare(title: str, task: Sum, langevin: Callable[..., str]) -> None:
    target = MARGIN * float(task.terms(task.truth, task.x, task.y).mean())
    path = harness.SCRATCH / "data.parquet"
    columns = {f"x{place + 1}": column for place, column in enumerate(np.asarray(task.x, float).T)}
    pandas.DataFrame(columns | {"y": np.asarray(task.y, float)}).to_parquet(path, compression=None, use_dictionary=False)

    def reach(*flags: str) -> float:
        with harness.clock() as spent:
            result = json.loads(langevin("fit", task.model, path, "--json", "--workers", "1", *flags))
        return float(spent.children) if (result.get("objective") or math.inf) <= target else math.inf

    rival = harness.fastest(lambda: parquet.read_table(path, use_threads=False), 3).cpu + adam_seconds(task, target)
    # Like the rival's reading, ours counts at its quickest of three, since the cost of fresh memory varies severalfold.
    attempts = (min(reach("--time-limit", f"{limit}ms") for _ in range(3)) for limit in LIMITS_MS)
    first = next(filter(math.isfinite, attempts), math.inf)
    harness.row(title, len(task.y), rival, first, harness.lead(rival / first), reach())


def main() -> None:
    share = 10 if harness.quick(__doc__) else 1
    langevin = harness.build()
    caption = "CPU seconds on one core until F is within 0.1% of its value at the truth, with reading, but not Adam's tuning or compiling."
    harness.heading(caption, "Problem", "Rows", "Adam", "Langevin", "Ratio", "With no time limit")
    compare("Classifier of 8 units", classifier(500_000 // share), langevin)
    compare("Network of 32 units", wide_network(300_000 // share), langevin)
    compare("Phase retrieval", phase_retrieval(200_000 // share), langevin)
    compare("Five mixed lines", mixed_lines(500_000 // share), langevin)


if __name__ == "__main__":
    main()
