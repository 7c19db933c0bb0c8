"""Rounds of tests to find a flake of 0.7% among 1,024 commits, by the number of workers."""

import argparse
from functools import partial
from statistics import mean, stdev

from benchmarks.common import over_seeds, print_header, print_row
from benchmarks.flaky import Flake, search


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=60)
    parser.add_argument("--seed", type=int, default=8_000_000)
    options = parser.parse_args()
    print_header("Workers", "Rounds (standard error)", "Wrong", "Speed-up")
    alone = None
    for workers in (1, 8, 64, 512):
        one = partial(search, Flake(0, 0.007), workers=workers)
        runs = over_seeds(one, options.runs * (4 if workers == 1 else 1), options.seed)
        rounds = [run.rounds for run in runs]
        alone = alone or mean(rounds)
        cell = f"{mean(rounds):,.1f} ({stdev(rounds) / len(runs) ** 0.5:.1f})"
        print_row(
            workers, cell, f"{mean(r.wrong for r in runs):.1%}", f"{alone / mean(rounds):.1f}"
        )


if __name__ == "__main__":
    main()
