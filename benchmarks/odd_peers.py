"""Samples to find an arm that is 1 sd worse, beside the slides' policy and equal runs."""

import argparse
import time
from functools import partial
from itertools import count

import numpy as np
from scipy import stats

from benchmarks.common import over_seeds, print_header, print_row
from benchmarks.fleets import SETTINGS
from noisect import OddSearch, SluggishGLR, families
from noisect.running.loop import run

SWITCH_COST = 10
GAMMAS = (0.05, 0.1, 0.2)


def ours(arms, switch_cost, seed):
    return OddSearch(range(arms), switch_cost=switch_cost, seed=seed, **SETTINGS)


def sluggish(gamma, arms, switch_cost, seed):
    return SluggishGLR(families.Gaussian(), arms, 0.05, gamma, switch_cost=switch_cost, seed=seed)


def trial(policy, arms, switch_cost, seed):
    """The total cost, whether it was wrong, and microseconds a sample."""
    rng = np.random.default_rng([seed, arms])
    odd, search, started = rng.integers(arms), policy(arms, switch_cost, seed), time.process_time()
    result = run(search, lambda arm: 100 + 10 * (rng.normal() + (arm == odd)))
    each = 1e6 * (time.process_time() - started) / result.tests
    return result.tests + switch_cost * result.switches, result.culprit != odd, each


def equal_runs(arms):
    """The fewest samples, the same for each arm, that put the odd one on top 95% of the time."""
    scores = stats.norm.ppf((np.arange(10_000) + 0.5) / 10_000)
    for each in count(1):
        if np.mean(stats.norm.cdf(scores + np.sqrt(each)) ** (arms - 1)) >= 0.95:
            return each * arms
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--peer-runs", type=int, default=60)
    parser.add_argument("--seed", type=int, default=3_000_000)
    options = parser.parse_args()

    def means(policy, arms, cost, runs):
        return np.mean(over_seeds(partial(trial, policy, arms, cost), runs, options.seed), axis=0)

    print_header("Arms", "A switch", "noisect (wrong)", "µs a sample", "SluggishGLR", "Equal runs")
    for arms in (64, 512):
        for cost, gammas in ((0, [1]), (SWITCH_COST, GAMMAS)):
            total, wrong, each = means(ours, arms, cost, options.runs)
            theirs, gamma = min(
                (means(partial(sluggish, g), arms, cost, options.peer_runs)[0], g) for g in gammas
            )
            equal = equal_runs(arms) + cost * arms
            peer = f"{theirs:,.0f} at gamma {gamma}, {theirs / total:.1f}x"
            mine = f"{total:,.0f} ({wrong:.1%})"
            print_row(arms, cost, mine, f"{each:.0f}", peer, f"{equal:,}, {equal / total:.1f}x")
    total, wrong, each = means(ours, 10_000, 0, 10)
    print_row("10,000", 0, f"{total:,.0f} ({wrong:.0%})", f"{each:.0f}", "", "")


if __name__ == "__main__":
    main()
