"""The cost of the slides' policy against their lower bound, by family and gamma."""

from functools import partial

import numpy as np
from scipy import stats

from benchmarks.common import over_seeds
from benchmarks.odd_slides import ARMS, bound, simulate
from benchmarks.reproduce.canvas import panels

FAMILIES = "Bernoulli", "Poisson", "Gaussian mean", "Gaussian, both"
GAMMAS = 1, 0.3, 0.05
ALPHAS = np.array([1e-2, 1e-5, 1e-15, 1e-40, 1e-100])
SWITCH_COST = 5


def costs(model, gamma, alpha, runs, seed):
    search = partial(simulate, model, alpha=alpha, gamma=gamma, switch_cost=SWITCH_COST)
    return [result.cost for result, _ in over_seeds(search, runs, seed)]


def cost_against_bound(seed, runs=16):
    figure, axes = panels(2, 2, sharex=True, sharey=True)
    nats = -np.log(ALPHAS)
    for ax, model in zip(axes, FAMILIES, strict=True):
        rate = bound(model).rate
        for index, gamma in enumerate(GAMMAS):
            ratios = (
                np.transpose([costs(model, gamma, a, runs, seed) for a in ALPHAS]) * rate / nats
            )
            style = {"color": f"C{index}", "marker": "o", "ms": 4, "label": f"gamma {gamma}"}
            ax.errorbar(nats, ratios.mean(axis=0), stats.sem(ratios), **style)
            ax.axhline(1 + SWITCH_COST * gamma, color=f"C{index}", ls=":")
        ax.axhline(1, color="k", label="Lower bound")
        ax.set(title=f"{model}: D* = {rate:.3f}", xscale="log", yscale="log")
    axes[0].set_yticks([1, 2, 5, 10, 20], ["1", "2", "5", "10", "20"])
    axes[0].legend()
    figure.suptitle(f"{ARMS} arms, a switch costs g = {SWITCH_COST}. Dotted: 1 + g gamma")
    figure.supxlabel("log(1 / alpha)")
    figure.supylabel("Mean cost, over log(1 / alpha) / D*")
    return figure
