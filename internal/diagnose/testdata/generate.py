"""Writes arviz.json: some awkward sets of draws, with what ArviZ 1.x makes of them."""
import json

import arviz as az
import numpy as np

random = np.random.default_rng(1)


def autoregress(chains, draws, rho):
    x = random.normal(size=(chains, draws))
    for i in range(1, draws):
        x[:, i] += rho * x[:, i - 1]
    return x


sets = {
    "independent": autoregress(4, 100, 0),
    "antithetic": autoregress(4, 100, -0.6),
    "slow, of odd length": autoregress(3, 151, 0.9),
    "apart": autoregress(4, 60, 0.3) + np.arange(4)[:, None],
    "unequal spreads": autoregress(2, 120, 0.2) * [[1], [4]],
    "ties": np.round(autoregress(4, 90, 0.5)),
    "heavy tails": random.standard_cauchy((4, 80)) ** 3,
    "short": autoregress(2, 9, 0),
    "correlated past lag 1000": autoregress(2, 2400, 0.5).round(1) + [[0], [3]],
}
with open("arviz.json", "w") as file:
    for name, x in sets.items():
        x = x.round(4)
        figures = dict(
            Mean=x.mean(), SD=x.std(ddof=1), RHat=az.rhat(x), BulkESS=az.ess(x, method="bulk"),
            TailESS=az.ess(x, method="tail", prob=0.95), MCSE=az.mcse(x, method="mean"),
            **dict(zip(("Q025", "Q05", "Median", "Q95", "Q975"), np.quantile(x, (0.025, 0.05, 0.5, 0.95, 0.975)))))
        print(json.dumps(dict(Name=name, Want={k: float(v) for k, v in figures.items()}, Chains=x.tolist()), separators=(",", ":")), file=file)
