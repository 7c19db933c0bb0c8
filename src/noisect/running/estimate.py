"""What a search will cost, from rehearsals of the real search on a smaller problem."""

import math
from dataclasses import dataclass
from time import process_time

import numpy as np

from noisect.running.rehearsal import Rehearsal, rehearse
from noisect.running.scenario import Scenario
from noisect.running.stand_in import stand_in
from noisect.stats.rates import Floats

# The tests to rehearse with a culprit, and with none. Work is counted in tests and not in seconds,
# so that a plan repeats. benchmarks/plan_speed.py checks that these keep the command under 3 s.
_TESTS = {
    "bisect": (2600, 5000),
    "which": (2200, 4000),
    "odd": (14_000, 8000),
    "root": (70_000, 10_000),
}
# Choosing a question takes about twice as long with this many others open.
_JOBS_TO_DOUBLE = 24
# To drop the run that overdraws the allowance would favour short ones, so it may go this far.
_LONGEST_RUN = 2
# In CPU time: a backstop for a slow machine or a costly corner.
_SECONDS_TO_FIND, _SECONDS_TO_CLEAR = 1.5, 0.6
_ENOUGH_RUNS = 40  # The median's sampling error is then well below the error of scaling.
# A quantile of few runs is steadier as the mean over a band around it.
_MEDIAN, _NINTH_DECILE = np.linspace(0.3, 0.7, 9), np.linspace(0.85, 0.95, 5)


@dataclass(frozen=True)
class Cost:
    """`time` is in units of one test's time."""

    tests: int
    time: float


@dataclass(frozen=True)
class Estimate:
    """What a search will cost.

    Attributes:
        floor: No method can average fewer tests.
        bits_a_test: C, or for a fleet D*.
        typical: The median.
        slow: The 90th percentile.
        none: The median when there is no culprit.
        cut_short: A rehearsal was stopped before its verdict, so the costs may be too low.
    """

    floor: int
    bits_a_test: float
    typical: Cost
    slow: Cost
    none: Cost
    cut_short: bool


def estimate(scenario: Scenario) -> Estimate:
    fewest, bits = scenario.floor()
    floor = max(1, math.floor(fewest))
    found, all_found = _costs(scenario, culprit=True)
    cleared, all_cleared = _costs(scenario, culprit=False)
    typical, slow = _quantile(found, _MEDIAN, floor), _quantile(found, _NINTH_DECILE, floor)
    return Estimate(
        floor,
        bits,
        typical=typical,
        # Rounding, or the floor, could put the two out of order.
        slow=Cost(max(slow.tests, typical.tests), max(slow.time, typical.time)),
        none=_quantile(cleared, _MEDIAN, 1),
        cut_short=not (all_found and all_cleared),
    )


def _costs(scenario: Scenario, *, culprit: bool) -> tuple[Floats, bool]:
    """A row of (tests, time) for each rehearsal, and whether they all came to a verdict."""
    model = stand_in(scenario, culprit=culprit)
    tests_to_find, tests_to_clear = _TESTS[scenario.kind]
    most_tests = _LONGEST_RUN * (tests_to_find if culprit else tests_to_clear)
    effort = 1 + (model.small.jobs - 1) / _JOBS_TO_DOUBLE
    allowance = tests_to_find / effort if culprit else tests_to_clear
    deadline = process_time() + (_SECONDS_TO_FIND if culprit else _SECONDS_TO_CLEAR)

    def give_up(tests: int) -> bool:
        return tests >= most_tests or process_time() > deadline

    runs: list[Rehearsal] = []
    for seed in range(_ENOUGH_RUNS):
        run = rehearse(model.small, seed, culprit=culprit, give_up=give_up)
        if runs and process_time() > deadline:
            break
        runs.append(run)
        spent = sum(run.tests for run in runs)
        if spent + spent / len(runs) > allowance:
            break
    return np.array([model.scaled_up(run) for run in runs]), all(run.finished for run in runs)


def _quantile(costs: Floats, band: Floats, floor: int) -> Cost:
    tests, time = np.quantile(costs, band, axis=0).mean(axis=0).tolist()
    whole = max(round(tests), floor)
    return Cost(whole, max(time * whole / tests, 1))
