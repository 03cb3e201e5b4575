"""The steps of GLD, SGLD and SVRG-LD compiled by JAX, beside the Go benchmark Step."""

import functools
import os
import re
import statistics
import time

import harness

quick = harness.quick(__doc__)
harness.run("go", "test", "-c", "-o", harness.SCRATCH / "model.test", "./model")
harness.use_one_core()
os.environ["XLA_FLAGS"] = " ".join([
    "--xla_cpu_multi_thread_eigen=false",
    "--xla_cpu_prefer_vector_width=512",
    f"--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold={2**40}",  # compile loops whole, with no dispatch in them
])

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)
rng = np.random.Generator(np.random.SFC64(1))  # NumPy draws faster than JAX does on a CPU
STEP_SIZE, BETA = 1e-9, 1e4
SECONDS = 0.01 if quick else 1


def peaks(b, x, y):
    curve = b[0] * jnp.exp(-b[1] * x) + b[2] * jnp.exp(-((x - b[3]) ** 2) * b[4] ** -2) + b[5] * jnp.exp(-((x - b[6]) ** 2) * b[7] ** -2)
    return jnp.mean((y - curve) ** 2)


def sigmoid(w, x, y):
    return jnp.mean(jax.nn.sigmoid(-y * (x @ w)))


def network(p, x, y):
    c, v, b, w = jnp.split(p, [1, 65, 129])
    return jnp.mean((y - c - jnp.tanh(b + x @ w.reshape(32, 64)) @ v) ** 2)


PEAKS_AT = np.array([98, 0.0105, 100, 67, 23, 72, 179, 18])
MODELS = [  # the title, F, the shape of x, the batch, and the start
    ("Gaussian peaks", peaks, (250,), 32, PEAKS_AT),
    ("Gaussian peaks", peaks, (10**6,), 256, PEAKS_AT),
    ("Sigmoid classifier", sigmoid, (10**5, 128), 128, rng.normal(0, 0.1, 128)),
    ("Network", network, (10**5, 32), 128, rng.normal(0, 0.1, 129 + 32 * 64)),
]


def walk(estimate, point, noise, batches=None):
    """Takes a step for each row of noise."""

    def step(point, drawn):
        return point - STEP_SIZE * estimate(point, drawn[1]) + np.sqrt(2 * STEP_SIZE / BETA) * drawn[0], None

    return jax.lax.scan(step, point, (noise, batches))[0]


def full_gradient(gradient, blocks, point, data):
    """Goes through the rows in blocks, which may then stay in the cache."""
    if blocks == 1:
        return gradient(point, *data)
    parts = [column.reshape(blocks, -1, *column.shape[1:]) for column in data]
    return jax.lax.scan(lambda total, part: (total + gradient(point, *part), None), jnp.zeros_like(point), parts)[0] / blocks


def pick(data, rows):
    return [column.at[rows].get(mode="promise_in_bounds", wrap_negative_indices=False) for column in data]


# Each method takes the steps of some epochs. Noise and batches are by epoch, and then by step.


def gld(gradient, full, point, data, noise, batches):
    return walk(lambda point, _: full(point, data), point, jax.lax.collapse(noise, 0, 2))


def sgld(gradient, full, point, data, noise, batches):
    return walk(lambda point, rows: gradient(point, *pick(data, rows)), point, jax.lax.collapse(noise, 0, 2), jax.lax.collapse(batches, 0, 2))


def svrg_ld(gradient, full, point, data, noise, batches):
    def epoch(snapshot, drawn):
        anchor = full(snapshot, data)

        def estimate(point, rows):
            batch = pick(data, rows)
            return gradient(point, *batch) - gradient(snapshot, *batch) + anchor

        return walk(estimate, snapshot, *drawn), None

    return jax.lax.scan(epoch, point, (noise, batches))[0]


def theirs(method, f, data, batch, start):
    """Returns the seconds of a step with the block size that suits it best, and how many were timed, which is whole epochs."""
    n, gradient = len(data[0]), jax.grad(f)
    passes = max(1, 10**6 // n)  # enough for the cost of a call to vanish
    shape = (passes, 1 if method is gld else n // batch)
    runs = []

    def advance(compiled):
        batches = None if method is gld else rng.integers(n, size=(*shape, batch), dtype=np.int32)
        assert np.isfinite(compiled(start, data, rng.standard_normal((*shape, start.size)), batches)).all()

    for blocks in [1] if method is sgld or n < 1000 else [1, n // 1000, n // 200]:
        compiled = jax.jit(functools.partial(method, gradient, functools.partial(full_gradient, gradient, blocks)))
        advance(compiled)
        steps, began = 0, time.perf_counter()
        while (spent := time.perf_counter() - began) < SECONDS:
            advance(compiled)
            steps += np.prod(shape)
        runs.append((spent / steps, steps))
    return min(runs)


def ours(method, f, n, steps):
    """Returns the seconds of a step."""
    name = f"Step/^{f.__name__}{n}$/^{method.__name__.replace('_', '-')}$"
    printed = harness.run(harness.SCRATCH / "model.test", "-test.run=^$", f"-test.bench={name}", f"-test.benchtime={steps}x")
    return 1e-9 * float(re.search(r"([\d.]+) ns/op", printed)[1])


ratios = []
harness.heading(
    "Microseconds for a step on one core, in float64. JAX's include its random numbers, and leave out compilation.\n"
    "It draws batches with replacement, which is cheaper. SVRG-LD takes a snapshot after each pass over the rows, and that counts.",
    "Model", "Rows", "GLD", "JAX", "SGLD", "JAX", "SVRG-LD", "JAX",
)
for title, f, shape, batch, start in MODELS:
    draw = rng.standard_normal if len(shape) > 1 else functools.partial(rng.uniform, 0, 250)
    data, cells = [jnp.asarray(draw(shape)), jnp.asarray(draw(shape[0]))], []
    for method in gld, sgld, svrg_ld:
        their_time, steps = theirs(method, f, data, batch, start)
        our_time = ours(method, f, shape[0], steps)
        cells += [1e6 * our_time, 1e6 * their_time]
        ratios.append(their_time / our_time)
    harness.row(title, shape[0], *cells)
print(f"\nThe geometric mean of the ratios is {statistics.geometric_mean(ratios):.1f}, and the worst is {harness.lead(min(ratios))}.")
