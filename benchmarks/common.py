"""What the benchmarks share: spreading runs over the cores, and printing tables."""

import math
from concurrent.futures import ProcessPoolExecutor
from functools import cache


@cache
def _pool():
    return ProcessPoolExecutor()


def over_seeds(function, runs, first_seed):
    """`function(seed)` for each of `runs` seeds, on every core."""
    seeds = range(first_seed, first_seed + runs)
    return list(_pool().map(function, seeds, chunksize=max(1, runs // 16)))


def most_errors(runs, rate=0.05, sigmas=3):
    """The most errors in `runs` that sampling explains when the true error rate is `rate`."""
    return runs * rate + sigmas * math.sqrt(runs * rate * (1 - rate))


def print_header(*names):
    print_row(*names)
    print_row(*["---"] * len(names))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
