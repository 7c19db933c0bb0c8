"""`noisect plan` beside real searches, on settings and seeds that its laws were not fitted to."""

import argparse
import sys
from functools import partial

import numpy as np

from benchmarks.common import over_seeds, print_header, print_row
from benchmarks.plan_searches import simulate
from noisect.running.estimate import estimate
from noisect.running.scenario import Scenario

ALLOWED = 0.25
SCENARIOS = [
    Scenario("bisect", 1024, 0, 0.3),
    Scenario("bisect", 300, 0.05, 0.3, switch_cost=20),
    Scenario("bisect", 1024, 0, 0.25, jobs=8),
    Scenario("bisect", 200, 0, 0.007),
    Scenario("bisect", 100, 0, 0.1, switch_cost=5, jobs=4),
    Scenario("which", 500, 0, 0.3),
    Scenario("which", 1024, 0.2, 0.8, jobs=32),
    Scenario("odd", 64, 1, 1.3, noise=0.1),
    Scenario("odd", 20, 0.02, 0.4, switch_cost=3, jobs=4),
    Scenario("bisect", 1_000_000, 0, 0.5),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200, help="a fifth as many have no culprit")
    parser.add_argument("--seed", type=int, default=8_000_000)
    options = parser.parse_args()
    columns = ["Typical tests", "90% tests", "Typical time", "90% time", "Tests for `none`"]
    print_header("Search", "Levels", "Switch", "Jobs", *columns)
    worst = 0
    for case in SCENARIOS:
        found = over_seeds(partial(simulate, case), options.runs, options.seed)
        none = over_seeds(partial(simulate, case, culprit=False), options.runs // 5, options.seed)
        real = [*np.quantile(found, [0.5, 0.9], axis=0).T.ravel(), np.median(none, axis=0)[0]]
        plan = estimate(case)
        said = [plan.typical.tests, plan.slow.tests, plan.typical.time, plan.slow.time]
        pairs = list(zip([*said, plan.none.tests], real, strict=True))
        worst = max(worst, *(abs(ours / theirs - 1) for ours, theirs in pairs[:4]))
        print_row(
            f"{case.kind}, {case.candidates:,}",
            f"{case.before}, {case.after}" + (f", noise {case.noise}" if case.noise else ""),
            case.switch_cost,
            case.jobs,
            *(f"{theirs:,.0f} ({ours / theirs - 1:+.0%})" for ours, theirs in pairs),
        )
    sys.exit(bool(worst > ALLOWED))


if __name__ == "__main__":
    main()
