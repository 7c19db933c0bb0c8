"""The slides' claims for SluggishGLR, by simulation: python -m benchmarks.odd_slides"""

import argparse
import math
import sys
import time
from functools import partial

import numpy as np

from benchmarks.common import most_errors, over_seeds, print_header, print_row
from noisect import SluggishGLR, odd_arm_bound
from noisect.families import Bernoulli, Exponential, Gaussian, MultivariateGaussian, Poisson

ARMS = 8
# A name: the family, the odd parameter, the common one, and how to draw a reading.
MODELS = {
    "Bernoulli": (Bernoulli(), 0.1, 0.4, lambda rng, p: rng.random() < p),
    "Poisson": (Poisson(), 5, 10, lambda rng, mean: rng.poisson(mean)),
    "Exponential": (Exponential(), 3, 1, lambda rng, mean: rng.exponential(mean)),
    "Gaussian mean": (Gaussian(variance=1), 0, 1, lambda rng, mean: rng.normal(mean)),
    "Gaussian variance": (Gaussian(mean=0), 5, 1, lambda rng, v: rng.normal(0, v**0.5)),
    "Gaussian, both": (Gaussian(), (0, 2), (1, 10), lambda rng, p: rng.normal(p[0], p[1] ** 0.5)),
    "Gaussian in 2-D": (
        MultivariateGaussian(2),
        ([1.5, 0], [[1, 0.7], [0.7, 1]]),
        ([0, 0], np.eye(2)),
        lambda rng, p: p[0] + np.linalg.cholesky(p[1]) @ rng.normal(size=2),
    ),
}


def simulate(model, seed, *, family=None, arms=ARMS, **options):
    """One search's result, and whether it named the odd arm."""
    default, odd, rest, read = MODELS[model]
    rng = np.random.default_rng([seed, 1])
    truth = rng.integers(arms)
    search = SluggishGLR(family or default, arms, seed=seed, **{"budget": 200_000, **options})
    while not search.done:
        (question,) = search.ask()
        search.tell(question, read(rng, odd if question.key == truth else rest))
    return search.result, search.result.culprit == truth


def bound(model):
    family, odd, rest, _ = MODELS[model]
    return odd_arm_bound(family, odd=odd, rest=rest, arms=ARMS)


def errors(runs, seed, alpha=0.05):
    print_header("Family", "Searches", "Not right", "Mean tests", "Lower bound")
    for model in MODELS:
        outcomes = over_seeds(partial(simulate, model, alpha=alpha), runs, seed)
        wrong = sum(not right for _, right in outcomes)
        tests = np.mean([result.tests for result, _ in outcomes])
        print_row(model, runs, wrong, f"{tests:.0f}", f"{bound(model).least_delay(alpha):.0f}")
        yield wrong <= most_errors(runs, alpha)


def costs(runs, seed, model="Gaussian mean"):
    alphas = 1e-2, 1e-6, 1e-20, 1e-100, 1e-300
    best = bound(model)
    # A fresh draw from lambda* may land on the same arm, which is free.
    moves = 1 - best.odd_share**2 - (ARMS - 1) * best.other_share**2
    print_header("gamma", "g", *(f"{a:g}" for a in alphas), "Exact limit", "(1 + g gamma) / D*")
    for gamma, g in (1, 0), (1, 5), (0.1, 5):
        ratios = []
        for alpha in alphas:
            search = partial(simulate, model, alpha=alpha, gamma=gamma, switch_cost=g)
            outcomes = over_seeds(search, runs if alpha > 1e-50 else max(2, runs // 5), seed)
            ratios.append(np.mean([result.cost for result, _ in outcomes]) / -math.log(alpha))
        limit, ceiling = (1 + g * gamma * moves) / best.rate, (1 + g * gamma) / best.rate
        print_row(gamma, g, *(f"{value:.1f}" for value in [*ratios, limit, ceiling]))
        yield abs(ratios[-1] / limit - 1) < 0.1


def speed(seed):
    print_header("Arms", "Microseconds a step")
    for arms in 8, 64, 512:
        start = time.process_time()
        options = {"family": Gaussian(), "arms": arms, "alpha": 1e-300, "budget": 8000}
        result, _ = simulate("Gaussian mean", seed, **options)
        micros = (time.process_time() - start) / result.tests * 1e6
        print_row(arms, f"{micros:.0f}")
        yield micros < 60


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300, help="searches for each family")
    parser.add_argument("--seed", type=int, default=10_000)
    options = parser.parse_args()
    missed = []
    for name, table in {
        "error": errors(options.runs, options.seed),
        "cost": costs(max(2, options.runs // 6), options.seed),
        "speed": speed(options.seed),
    }.items():
        if not all(list(table)):
            missed.append(name)
        print()
    sys.exit(f"Missed: {', '.join(missed)}." if missed else 0)


if __name__ == "__main__":
    main()
