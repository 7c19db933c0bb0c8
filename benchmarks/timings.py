"""Runs to find a step in real timings, beside git-bayesect handed the ideal threshold.

Each search replays one series in time order, times 1 + step from the culprit on. A search that
has no verdict after 2,000 runs counts as 2,000 runs, and not as wrong.
"""

import argparse
import random
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import noisect
from benchmarks import fleets
from benchmarks.common import over_seeds, print_header, print_row

SIZE, GIVE_UP = 1024, 2000


def plant(noise, step, seed):
    rng = random.Random(seed)
    culprit, readings = rng.randint(1, SIZE), noise(rng)
    readings = islice(readings, rng.choice([0, rng.randrange(400)]), None)
    return culprit if step else None, lambda v: next(readings) * (1 + step * (v >= culprit))


def ours(noise, step, seed, **settings):
    """Whether it was wrong, its runs, and whether its interval missed the step."""
    culprit, probe = plant(noise, step, seed)
    settings = {"budget": GIVE_UP, "seed": seed} | settings
    result = noisect.find_change(probe, range(SIZE + 1), metric=True, **settings)
    wrong = result.verdict != "undecided" and result.culprit != culprit
    missed = result.step and not result.step.interval[0] <= step <= result.step.interval[1]
    return wrong, result.tests, bool(missed)


def peer(noise, step, seed):
    from benchmarks.bisect_peers import bayesect

    culprit, probe = plant(noise, step, seed)
    named, tests, _ = bayesect(SIZE, lambda version: probe(version) > 1 + step / 2, GIVE_UP)
    return named != culprit and tests < GIVE_UP, tests


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of rebench.csv and azure_long.csv")
    parser.add_argument("--runs", type=int, default=150)
    parser.add_argument("--seed", type=int, default=6_000_000)
    options = parser.parse_args()
    noises = {"spikes": fleets.spikes}
    if options.data:
        noises = {n: fleets.Replay(options.data / f"{n}.csv") for n in ("rebench", "azure_long")}
    names = ["Series", "Step", "noisect", "git-bayesect", "Ratio of means", "Of geometric means"]
    print_header(*names, "Interval misses")
    for name, noise in noises.items():
        for step in (0.03, 0.1, 0):
            sides = [
                np.array(over_seeds(partial(side, noise, step), options.runs, options.seed), float)
                for side in ((ours, peer) if step else (ours,))
            ]
            cells = [f"{r[:, 1].mean():,.0f} ({r[:, 0].mean():.1%} wrong)" for r in sides]
            if step:
                mine, theirs = (runs[:, 1] for runs in sides)
                cells += [
                    f"{theirs.mean() / mine.mean():.2f}",
                    f"{geometric_mean(theirs / mine):.2f}",
                ]
                cells += [f"{sides[0][:, 2].mean():.1%}"]
            print_row(name, f"{step:.0%}", *cells, *[""] * (5 - len(cells)))


if __name__ == "__main__":
    main()
