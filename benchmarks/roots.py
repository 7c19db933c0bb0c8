"""Error and coverage of a root search, beside noisyopt, Robbins-Monro and the Cramer-Rao bound."""

import argparse
import time
from contextlib import suppress
from functools import partial
from statistics import geometric_mean

import numpy as np

from benchmarks.common import over_seeds, print_header, print_row
from benchmarks.curves import CURVES, plant
from noisect.running.loop import run
from noisect.searches.root.search import RootSearch

GAINS = (0.03, 0.1, 0.3, 1, 3)


def ours(name, seed, **settings):
    """The error, whether the interval held the root, its width, tests, and seconds."""
    root, probe = plant(CURVES[name], seed)
    started = time.process_time()
    result = run(RootSearch(0, 1, CURVES[name].target, seed=seed, **settings), probe)
    seconds = time.process_time() - started
    if result.verdict == "none":
        return (result.side == "above") - root, False, 0, result.tests, seconds
    low, high = result.interval
    return result.estimate - root, low <= root <= high, high - low, result.tests, seconds


def noisyopt_bisect(name, budget, seed):
    """It is told the direction. When the budget ends it, its last midpoint is its answer."""
    import noisyopt

    root, probe = plant(CURVES[name], seed)
    asked = []

    def counted(x):
        if len(asked) == budget:
            raise StopIteration
        asked.append(x)
        return probe(x) - CURVES[name].target

    settings = {"testkwargs": {"force": True, "maxN": budget}, "ascending": True}
    with suppress(StopIteration), np.errstate(all="ignore"):
        noisyopt.bisect(noisyopt.AveragedFunction(counted), 0, 1, xtol=1e-12, **settings)
    return asked[-1] - root


def robbins_monro(name, budget, seed):
    """Steps of gain / n^(2/3), averaged over the last 90%. It is told the direction."""
    errors = []
    for gain in GAINS:
        root, probe = plant(CURVES[name], seed)
        x, path = 0.5, []
        for step in range(1, budget + 1):
            x = min(max(x - gain * step ** (-2 / 3) * (probe(x) - CURVES[name].target), 0), 1)
            path.append(x)
        errors.append(np.mean(path[budget // 10 :]) - root)
    return errors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=7_000_000)
    options = parser.parse_args()

    def many(function, *arguments, **settings):
        one = partial(function, *arguments, **settings)
        return np.array(over_seeds(one, options.runs, options.seed), dtype=float)

    def rmse(errors):
        return np.sqrt((errors**2).mean(axis=0)).min()

    names = ["Curve", "Tests", "Coverage", "Width", "RMSE", "noisyopt / ours"]
    print_header(*names, "Robbins-Monro / ours", "Ours / Cramer-Rao", "µs a test")
    ratios = {budget: ([], []) for budget in (100, 1000, 10_000)}
    for name, curve in CURVES.items():
        for budget, (smooth, every) in ratios.items():
            errors, held, widths, tests, seconds = many(ours, name, budget=budget).T
            error, against = rmse(errors), ["", ""]
            if not curve.held_out:
                peers = [
                    rmse(many(f, name, budget)) / error for f in (noisyopt_bisect, robbins_monro)
                ]
                smooth += peers[: curve.smooth]
                every.append(peers[1])
                against = [f"{ratio:.3g}" for ratio in peers]
            bound = (
                f"{error * np.sqrt(budget * curve.information):.2f}" if curve.information else ""
            )
            mine = f"{held.mean():.1%}", f"{np.median(widths):.2g}", f"{error:.2g}"
            each = f"{1e6 * seconds.sum() / tests.sum():.0f}"
            print_row(name, f"{budget:,}", *mine, *against, bound, each)
        _, held, _, tests, _ = many(ours, name, precision=0.2, budget=100_000).T
        print_row(name, f"{tests.mean():,.0f}, to a width of 0.2", f"{held.mean():.1%}", *[""] * 6)
    print()
    for budget, (smooth, every) in ratios.items():
        print(
            f"At {budget:,} tests, geometric means are {geometric_mean(smooth):.2f} for noisyopt "
            f"(smooth curves) and {geometric_mean(every):.2f} for Robbins-Monro."
        )


if __name__ == "__main__":
    main()
