"""Stan's NUTS beside langevin sample, in effective draws per CPU second."""

import logging
import os
import re
import statistics
import sys

import harness

os.environ.setdefault("CMDSTAN", f"{sys.prefix}/bin/cmdstan")
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import arviz
import cmdstanpy
import numpy as np
import pandas as pd

rng = np.random.default_rng(1)


def predictors(n, k, correlation):
    return np.sqrt(correlation) * rng.normal(size=(n, 1)) + np.sqrt(1 - correlation) * rng.normal(size=(n, k))


def linear(n=500, k=10):
    X = 1 + predictors(n, k, 0.9)
    model = f"y ~ normal(a + dot(w, x1..x{k}), s); a ~ normal(0, 10); w ~ normal(0, 10); s ~ exponential(1)"
    return "linear", model, dict(N=n, K=k, X=X, y=rng.normal(2 + X @ rng.normal(size=k)))


def logistic(n=2000, k=20):
    X = predictors(n, k, 0.3)
    model = f"y ~ bernoulli_logit(a + dot(w, x1..x{k})); a ~ normal(0, 3); w ~ normal(0, 3)"
    return "logistic", model, dict(N=n, K=k, X=X, y=(X @ rng.normal(0, 0.4, k) > rng.logistic(size=n)).astype(int))


def hierarchy(groups, each):
    g = np.repeat(np.arange(groups), each)
    model = "y ~ normal(a + tau*z[g], s); a ~ normal(0, 5); tau ~ exponential(1); s ~ exponential(1); z ~ normal(0, 1)"
    return "hierarchy", model, dict(N=len(g), G=groups, g=g + 1, y=rng.normal(rng.normal(1, 0.5, groups)[g]))


def mixture(n=600):
    model = "y ~ p*normal(m[1], s[1]) + (1 - p)*normal(m[2], s[2]); m ~ normal(0, 5); s ~ lognormal(0, 1); m[1] < m[2]"
    return "mixture", model, dict(N=n, y=np.where(rng.random(n) < 0.4, rng.normal(-2, 0.7, n), rng.normal(2, 1.1, n)))


def curve(n=100):
    x = np.linspace(0, 5, n)
    model = "y ~ normal(c + a*exp(-k*x), s); a ~ normal(0, 10); c ~ normal(0, 10); k ~ lognormal(0, 1); s ~ exponential(1)"
    return "curve", model, dict(N=n, x=x, y=rng.normal(1 + 4 * np.exp(-0.8 * x), 0.3))


POSTERIORS = {
    "Linear regression, 10 correlated predictors": linear(),
    "Logistic regression, 20 predictors": logistic(),
    "Non-centred hierarchy, 8 groups": hierarchy(8, 4),
    "Non-centred hierarchy, 200 groups": hierarchy(200, 5),
    "Mixture of two normals": mixture(),
    "Exponential decay": curve(),
}


def compiled(name):
    """Returns a Stan program, built for this processor. The build is kept until the source changes."""
    source = harness.CHECKOUT / "bench/rivals/stan" / f"{name}.stan"
    copy = source.parent / "build" / source.name
    copy.parent.mkdir(exist_ok=True)
    if not copy.exists() or copy.read_text() != source.read_text():
        copy.write_text(source.read_text())
    options = {"STAN_NO_RANGE_CHECKS": True, "CXXFLAGS_OPTIM": "-march=native"}
    return cmdstanpy.CmdStanModel(stan_file=copy, stanc_options={"O1": True}, cpp_options=options)


def summary(draws, seconds):
    """Returns the bulk ESS per second of the worst parameter, and the draws under Stan's names."""
    values = draws.rename(columns=lambda name: re.sub(r"\[x", "[", name)).filter(regex=r"^[a-z].*(?<!__)$")
    return min(float(arviz.ess(values[name].to_numpy().reshape(4, -1), method="bulk")) for name in values) / seconds, values


def ours(model, data, seed):
    columns = {name: column for name, column in data.items() if np.ndim(column) == 1}
    columns |= {f"x{j + 1}": column for j, column in enumerate(np.transpose(data.get("X", [])))}
    table, draws = harness.save(columns), harness.SCRATCH / "draws.csv"
    with harness.clock() as spent:
        langevin("sample", model, table, "--seed", seed, "--workers", 1, "--save-draws", draws)
    return summary(pd.read_csv(draws), spent.children)


def theirs(program, data, seed, metric):
    with harness.clock() as spent:
        fit = program.sample(data, chains=4, parallel_chains=1, seed=seed, metric=metric, show_progress=False)
    return summary(fit.draws_pd(vars=list(fit.metadata.stan_vars)), spent.children)


def typical(runs):
    return statistics.median(rate for rate, _ in runs), pd.concat(draws for _, draws in runs)


seeds = [1] if harness.quick(__doc__) else [1, 2, 3]
cmdstanpy.utils.get_logger().setLevel(logging.ERROR)
langevin, ratios = harness.build(), []
harness.heading(
    "Bulk effective draws of the worst parameter per CPU second, by ArviZ. Both sides run four chains at their defaults, and count\n"
    "the whole process, warm-up and writing the draws included. Stan has the better of its two metrics, and its compilation is free.\n"
    "The last column is the largest difference between the two sides' means, in standard deviations.",
    "Posterior", "Langevin", "Stan", "Ratio", "Difference",
)
for title, (name, model, data) in POSTERIORS.items():
    program = compiled(name)
    our_rate, our_draws = typical([ours(model, data, seed) for seed in seeds])
    by_metric = [typical([theirs(program, data, seed, metric) for seed in seeds]) for metric in ("diag_e", "dense_e")]
    their_rate, their_draws = max(by_metric, key=lambda result: result[0])
    difference = ((our_draws.mean() - their_draws.mean()).abs() / their_draws.std()).max(skipna=False)
    ratios.append(our_rate / their_rate)
    harness.row(title, our_rate, their_rate, harness.lead(ratios[-1]), f"{difference:.2f}")
print(f"\nThe geometric mean of the ratios is {statistics.geometric_mean(ratios):.1f}.")
