"""`noisect plan` beside real searches at full size, on settings that it was not tuned on."""

import argparse
import sys
from functools import partial

import numpy as np

from benchmarks.common import over_seeds, print_header, print_row
from noisect.running.estimate import estimate
from noisect.running.rehearsal import rehearse
from noisect.running.scenario import Scenario

ALLOWED = 0.25
SCENARIOS = [
    Scenario("bisect", 1024, 0, 0.3),
    Scenario("bisect", 600, 0.1, 0.4, switch_cost=10),
    Scenario("bisect", 2000, 0, 0.25, jobs=8),
    Scenario("bisect", 400, 0, 0.007),
    Scenario("bisect", 500, 0, 0.15, switch_cost=8, jobs=4),
    Scenario("bisect", 1_000_000, 0, 0.5),
    Scenario("bisect", 200, 1, 1.1, noise=0.03),
    Scenario("bisect", 100, 1, 1.08, noise=0.1),
    Scenario("which", 5000, 0, 0.2),
    Scenario("which", 300, 0.1, 0.6, jobs=16),
    Scenario("odd", 64, 1, 1.4, noise=0.15),
    Scenario("odd", 2000, 1, 1.5, noise=0.1, jobs=16),
    Scenario("odd", 40, 0.05, 0.5, switch_cost=2, jobs=4),
    Scenario("root", 100, 1, 3, noise=0.05),
    Scenario("root", 10, 0.1, 0.9),
]


def costs(case, runs, first_seed, culprit):
    done = over_seeds(partial(rehearse, case, culprit=culprit), runs, first_seed)
    return [(run.tests, run.time) for run in done]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200, help="a fifth as many have no culprit")
    parser.add_argument("--seed", type=int, default=8_000_000)
    options = parser.parse_args()
    columns = ["Typical tests", "90% tests", "Typical time", "90% time", "Tests for `none`"]
    print_header("Search", "Levels", "Switch", "Jobs", *columns)
    worst = 0
    for case in SCENARIOS:
        found = costs(case, options.runs, options.seed, culprit=True)
        none = costs(case, options.runs // 5, options.seed, culprit=False)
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
