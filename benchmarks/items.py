"""Tests to find an item, and how often it is wrong: for one cause, either of two, and a pair."""

import argparse
import random
import sys
from dataclasses import dataclass
from functools import partial
from statistics import mean, stdev

from benchmarks.calibration import EQUAL_RATES, RATES
from benchmarks.common import most_errors, over_seeds, print_header, print_row
from noisect.searches.item.search import ItemSearch


@dataclass(frozen=True)
class Pollution:
    """`kind` is "one", "either" (of two, each firing on its own) or "both"."""

    without: float
    within: float
    size: int = 1024
    kind: str = "one"

    def plant(self, seed):
        """The right culprits, and a probe."""
        rng = random.Random(f"{self} {seed}")
        guilty = sorted(rng.sample(range(self.size), 1 if self.kind == "one" else 2))

        def probe(items):
            present = sum(item in items for item in guilty)
            chances = present == 2 if self.kind == "both" else present
            rates = [self.within] * chances or [self.without]
            return any(rng.random() < rate for rate in rates)

        if self.without == self.within:
            return [None], lambda items: rng.random() < self.without
        return [tuple(guilty)] if self.kind == "both" else guilty, probe


def search(pollution, seed, workers=1):
    """Whether it was wrong, and the rounds of `workers` tests that it took."""
    right, probe = pollution.plant(seed)
    running, rounds = ItemSearch(range(pollution.size), seed=seed, budget=200_000), 0
    while not running.done:
        rounds += 1
        for question in running.ask(workers):
            running.tell(question, probe(question.subject))
    return running.result.verdict == "undecided" or running.result.culprit not in right, rounds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=5_000_000)
    parser.add_argument("--grid", action="store_true", help="the whole calibration grid")
    options = parser.parse_args()
    rates = [(0, 1), (0, 0.3), (0.05, 0.3), (0.2, 0.8), (0.1, 0.1)]
    columns = [(1024, kind, workers) for workers in (1, 32) for kind in ("one", "either", "both")]
    if options.grid:
        rates = [*RATES, *((rate, rate) for rate in EQUAL_RATES)]
        columns = [(size, "one", 1) for size in (2, 16, 1024)]
    print_header("Rates", *(f"{kind} of {size:,}, {jobs} at once" for size, kind, jobs in columns))
    errors = []
    for pair in rates:
        cells = []
        for size, kind, workers in columns:
            one = partial(search, Pollution(*pair, size, kind), workers=workers)
            wrong, rounds = zip(*over_seeds(one, options.runs, options.seed), strict=True)
            errors.append(sum(wrong))
            cells.append(f"{mean(wrong):.1%} ({mean(rounds):,.1f})")
        print_row("{}, {}".format(*pair), *cells)
    if not options.grid:
        runs = over_seeds(partial(search, Pollution(0, 0.3)), 8 * options.runs, options.seed)
        tests = [rounds for _, rounds in runs]
        print(
            f"\nOver {len(tests):,} runs, one of 1,024 at rates 0 and 0.3 takes {mean(tests):.1f} "
            f"tests (standard error {stdev(tests) / len(tests) ** 0.5:.1f})."
        )
    sys.exit(max(errors) > most_errors(options.runs))


if __name__ == "__main__":
    main()
