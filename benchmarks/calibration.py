"""Is a verdict wrong at most 5% of the time, in every cell of the grid?

Every change in the grid is one that `none` claims to rule out, so a missed change counts as wrong.
Exits 1 if any cell has more errors than sampling explains.
"""

import argparse
import sys
from functools import partial
from statistics import mean

from benchmarks.common import most_errors, over_seeds, print_header, print_row
from benchmarks.flaky import Flake, search

RATES = [
    *((0, after) for after in (0.01, 0.1, 0.3, 1)),
    *((0.01, after) for after in (0.05, 0.3, 1)),
    *((0.05, after) for after in (0.15, 0.3, 0.9)),
    *((0.1, after) for after in (0.19, 0.3)),
    *((0.2, after) for after in (0.4, 0.8)),
    *((0.5, after) for after in (0.67, 0.8, 1)),
    (0.3, 0),
    (0.5, 0.1),
]
EQUAL_RATES = [0, 0.1, 0.5, 1]
PLACES = [
    (2, "first"),
    (2, "last"),
    (16, "any"),
    (1024, "first"),
    (1024, "any"),
    (1024, "last"),
    (100_000, "any"),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1_000_000)
    parser.add_argument("--switch-cost", type=float, default=0)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--quick", action="store_true", help="only the cells nearest to the bound")
    options = parser.parse_args()
    settings = {name: vars(options)[name] for name in ("switch_cost", "workers")}
    rates, places = [*RATES, *((rate, rate) for rate in EQUAL_RATES)], PLACES
    if options.quick:
        rates, places = [(0.1, 0.3), (0.2, 0.8), (0.5, 0.67), (0.5, 0.5)], PLACES[1:3]
    print_header("Rates", *(f"{size:,} {where}" for size, where in places))
    errors = []
    for before, after in rates:
        cells = []
        for size, where in places:
            flake = Flake(before, after, size, where)
            one = partial(search, flake, **settings)
            runs = over_seeds(one, options.runs, options.seed)
            errors.append(sum(run.wrong for run in runs))
            cells.append(f"{errors[-1] / len(runs):.1%} ({mean(run.tests for run in runs):,.0f})")
        print_row(f"{before}, {after}", *cells)
    print(f"\nMean {mean(errors) / options.runs:.1%}, worst {max(errors) / options.runs:.1%}.")
    sys.exit(max(errors) > most_errors(options.runs))


if __name__ == "__main__":
    main()
