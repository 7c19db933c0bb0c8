"""Fit the laws of `noisect plan` to simulated searches, and print cost_laws.json."""

import argparse
import json
import random
from functools import partial

import numpy as np
from scipy.optimize import minimize

from benchmarks.common import over_seeds
from benchmarks.plan_searches import draw, simulate
from noisect.running import estimate as laws
from noisect.running.scenario import Scenario

# Searches with a culprit, and with none.
RUNS = {"bisect": (463, 175), "which": (194, 42), "odd": (770, 134)}
PULL = 0.5
# Places in the list of features.
HARDNESS, NATS, WORKERS, SWITCHING, SURETY, ARMS, BEYOND = 1, 2, 3, 4, 5, 8, 9


def observe(kind, culprit, seed):
    scenario = Scenario(**draw(kind, random.Random(f"{kind} {culprit} {seed}"), culprit))
    return scenario, simulate(scenario, seed, culprit)


def quantile_fit(predict, start, observed, quantile, pull=PULL, pinned=()):
    """The weights with the least smoothed pinball loss in logs, pulled towards `start`."""

    def loss(weights):
        misses = np.log(observed / predict(weights))
        pinball = (quantile - 1) * misses + 0.04 * np.logaddexp(0, misses / 0.04)
        return pinball.sum() + pull * ((weights - start) ** 2).sum()

    bounds = [(w, w) if i in pinned else (None, None) for i, w in enumerate(start)]
    return minimize(loss, start, method="L-BFGS-B", bounds=bounds).x.round(3).tolist()


def theory(kind, culprit, width):
    """Weights to start from, and those that stay: log(N / error) / capacity, and a second term."""
    start, pinned = np.zeros((2, width)), []
    if kind != "odd":
        start[0, [HARDNESS, NATS if culprit else SURETY]] = 1
        start[1, [NATS, WORKERS, SWITCHING]] = 0.5, 1, 0.5
    elif culprit:  # Screening is linear in the arms, however far beyond the fitted sizes.
        start[0, [NATS, BEYOND]] = 1
        start[1, [HARDNESS, ARMS]] = 0.5, 1
        pinned = [ARMS, width + ARMS, width + NATS]
    else:
        start[:, ARMS] = start[0, HARDNESS] = 1
        pinned = [ARMS, NATS, width + ARMS, width + NATS]
    return start.ravel(), pinned


def fit(kind, culprit, runs):
    scenarios, costs = zip(*runs, strict=True)
    tests, times = np.array(costs).T
    x = np.array([laws.features(scenario, culprit=culprit) for scenario in scenarios])
    zeros = np.zeros(x.shape[1])
    start, pinned = theory(kind, culprit, len(zeros))
    law = {"tests": quantile_fit(partial(laws.tests_by_law, x), start, tests, 0.5, pinned=pinned)}
    typical = laws.tests_by_law(x, law["tests"])
    rounds = np.ceil(typical / [laws.busy_workers(scenario) for scenario in scenarios])
    switch_costs = np.array([scenario.switch_cost for scenario in scenarios])

    def time(weights):
        return rounds + np.maximum(1, rounds * laws.switching_share(x, weights)) * switch_costs

    law["switches"] = quantile_fit(time, zeros, times, 0.5, PULL / 5)
    if not culprit:
        return {"none": law}
    ratios = {"tests": tests / typical, "time": times / time(law["switches"])}
    slowdown = partial(laws.slowdown, x)
    spread = {part: quantile_fit(slowdown, zeros, ratios[part], 0.9, PULL / 2) for part in ratios}
    return {"found": law, "spread": spread}


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    fitted = {kind: {} for kind in RUNS}
    for kind, counts in RUNS.items():
        for culprit, runs in zip((True, False), counts, strict=True):
            fitted[kind] |= fit(kind, culprit, over_seeds(partial(observe, kind, culprit), runs, 0))
    print(json.dumps(fitted))


if __name__ == "__main__":
    main()
