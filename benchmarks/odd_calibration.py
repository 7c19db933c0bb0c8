"""Is a verdict about a fleet wrong at most 5% of the time, whatever the noise?

Odd arms are exactly `min_effect` worse, and a "borderline" arm is exactly `tolerance` worse: the
hardest cases for each claim. Exits 1 if any cell has more errors than sampling explains.
"""

import argparse
import sys
from functools import partial
from pathlib import Path
from statistics import mean

from benchmarks import fleets
from benchmarks.common import most_errors, over_seeds, print_header, print_row
from benchmarks.fleets import SETTINGS, Fleet, Replay, search

TOLERANCE = SETTINGS["tolerance"]
CASES = {
    "Healthy": ({"odd": 0}, {}),
    "Uneven": ({"odd": 0, "spread": TOLERANCE}, {}),
    "Borderline": ({"effect": TOLERANCE}, {}),
    "One odd": ({"spread": TOLERANCE}, {}),
    "Three odd": ({"odd": 3}, {}),
    "Three odd, find all": ({"odd": 3}, {"find_all": True}),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--arms", type=int, default=12)
    parser.add_argument("--switch-cost", type=float, default=0)
    parser.add_argument("--seed", type=int, default=4_000_000)
    parser.add_argument("--data", type=Path, help="the folder of rebench.csv and azure_long.csv")
    options = parser.parse_args()
    made = [fleets.normal, fleets.lognormal, fleets.heavy_tails, fleets.spikes, fleets.drift]
    noises = {noise.__name__.replace("_", " "): noise for noise in made}
    if options.data:
        noises |= {name: Replay(options.data / f"{name}.csv") for name in ("rebench", "azure_long")}
    print_header("Noise", *CASES)
    errors = []
    for name, noise in noises.items():
        cells = []
        for shape, settings in CASES.values():
            fleet = Fleet(options.arms, noise, **shape)
            one = partial(search, fleet, switch_cost=options.switch_cost, **settings)
            runs = over_seeds(one, options.runs, options.seed)
            errors.append(sum(wrong for wrong, _ in runs))
            cells.append(f"{errors[-1] / len(runs):.1%} ({mean(r.tests for _, r in runs):,.0f})")
        print_row(name, *cells)
    sys.exit(max(errors) > most_errors(options.runs))


if __name__ == "__main__":
    main()
