"""Tests to a verdict, beside git-bayesect on the same planted flakes."""

import argparse
import warnings
from functools import partial
from statistics import geometric_mean, mean

import numpy as np
from git_bayesect import Bisector

from benchmarks.common import over_seeds, print_header, print_row
from benchmarks.flaky import Flake, Run, search

FLAKY = [(0, 0.3), (0, 0.1), (0.05, 0.3), (0.2, 0.8)]
GIVE_UP = 20_000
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
    culprit, probe = flake.plant(seed)
    named, tests, switches = bayesect(flake.size, probe)
    return Run(named != culprit, tests, int(switches))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--seed", type=int, default=2_000_000)
    options = parser.parse_args()
    print_header("Rates", "Commits", "noisect (wrong)", "git-bayesect (wrong)", "Ratio")
    ratios = []
    for flake in [*(Flake(*rates) for rates in FLAKY), *OTHERS]:
        both = [over_seeds(partial(f, flake), options.runs, options.seed) for f in (search, peer)]
        ours, theirs = (mean(run.tests for run in runs) for runs in both)
        wrong = [np.mean([run.wrong for run in runs]) for runs in both]
        ratios.append(theirs / ours)
        cells = (f"{tests:,.1f} ({w:.1%})" for tests, w in zip((ours, theirs), wrong, strict=True))
        print_row(f"{flake.before}, {flake.after}", f"{flake.size:,}", *cells, f"{ratios[-1]:.2f}")
    print(f"\nGeometric mean of the first four: {geometric_mean(ratios[:4]):.2f}")


if __name__ == "__main__":
    main()
