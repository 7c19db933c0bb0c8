"""Tests to a verdict, beside git-bayesect on the same planted flakes."""

import argparse
import warnings
from dataclasses import astuple
from functools import partial
from statistics import geometric_mean

import numpy as np
from git_bayesect import Bisector

from benchmarks.common import over_seeds, print_header, print_row
from benchmarks.flaky import Flake, Run, search
from noisect.channels import Discrete

FLAKY = [(0, 0.3), (0, 0.1), (0.05, 0.3), (0.2, 0.8)]
GIVE_UP, SWITCH_COST = 20_000, 20
KEPT = 4  # builds, as `noisect bisect` keeps for one job
OTHERS = [
    Flake(0, 1),
    Flake(0, 0.02, 200),
    Flake(0.02, 0.6, 5000),
    Flake(0.1, 0.3),
    Flake(0.2, 0.5, 64),
]


def bayesect(size, probe, give_up=GIVE_UP):
    """Its verdict at its default confidence, its tests and its switches. Index 0 is the newest.

    It may test the good end as we do: without that it stalls on a culprit just after it.
    """
    warnings.simplefilter("ignore", RuntimeWarning)
    bisector, asked = Bisector(np.append(np.ones(size), 0)), []
    while bisector.distribution.max() < 0.95 and len(asked) < give_up:
        asked.append(bisector.select())
        bisector.record(asked[-1], probe(size - asked[-1]))
    return size - bisector.distribution.argmax(), len(asked), np.count_nonzero(np.diff(asked))


def peer(flake, seed):
    guilty, probe = flake.plant(seed)
    named, tests, switches = bayesect(flake.size, probe)
    return Run(named not in guilty, tests, int(switches))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--seed", type=int, default=2_000_000)
    options = parser.parse_args()

    def means(policy, flake, share=1, **settings):
        one = partial(policy, flake, **settings)
        runs = over_seeds(one, int(options.runs * share), options.seed)
        return Run(*np.mean([astuple(run) for run in runs], axis=0))

    def cell(run, switch_cost=0):
        return f"{run.tests + switch_cost * run.switches:,.1f} ({run.wrong:.1%})"

    names = ["noisect", "git-bayesect", "Ratio"]
    dear = ["noisect, one build", "git-bayesect", "Ratio", f"noisect, {KEPT} builds", "Ratio"]
    print_header("Rates", "Commits", "Floor", *names, *dear)
    ratios = []
    for flake in [*(Flake(*rates) for rates in FLAKY), *OTHERS]:
        share = 1 if flake.size == 1024 and (flake.before, flake.after) in FLAKY else 0.5
        ours, theirs = means(search, flake, share), means(peer, flake, share)
        one, kept = (
            means(search, flake, 0.4, switch_cost=SWITCH_COST, kept=builds) for builds in (1, KEPT)
        )
        costs = [run.tests + SWITCH_COST * run.switches for run in (theirs, one, kept)]
        ratios.append((theirs.tests / ours.tests, costs[0] / costs[1], costs[0] / costs[2]))
        channel = Discrete(*([1 - rate, rate] for rate in (flake.before, flake.after)))
        print_row(
            f"{flake.before}, {flake.after}",
            f"{flake.size:,}",
            f"{np.log2(flake.size) / channel.capacity:,.0f}",
            *(cell(ours), cell(theirs), f"{ratios[-1][0]:.2f}"),
            *(cell(one, SWITCH_COST), cell(theirs, SWITCH_COST), f"{ratios[-1][1]:.2f}"),
            *(cell(kept, SWITCH_COST), f"{ratios[-1][2]:.2f}"),
        )
    columns = (f"{geometric_mean(column):.2f}" for column in zip(*ratios[:4], strict=True))
    print(f"\nGeometric means of the first four rows' ratios: {', '.join(columns)}.")
    one, eight = (means(search, Flake(0, 0.25), workers=workers) for workers in (1, 8))
    print(
        f"At rates 0 and 0.25, one worker takes {one.rounds:.1f} rounds and eight take "
        f"{eight.rounds:.1f} ({eight.wrong:.1%} wrong): {one.rounds / eight.rounds:.2f}x fewer."
    )


if __name__ == "__main__":
    main()
