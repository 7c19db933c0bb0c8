"""Does a search err more often than it claims? Wald's sequential probability ratio test.

Runs are drawn until the likelihood ratio of the `caught` error rate to the `claimed` one leaves
the band from MISS to 1 / FALSE_ALARM. By Ville's inequality, a search that keeps its claim then
fails with chance at most FALSE_ALARM, and one that errs at the caught rate or more passes with
chance at most MISS. By default the rates are 5% and 10%, and a search that never errs takes 56
runs. test_error_rates.py calculates these figures exactly.

Each scene has a test of its own: pooled with easy scenes, a bad one would hide.
"""

import math
from collections.abc import Callable
from itertools import count

FALSE_ALARM = 0.001  # Small, as dozens of scenes draw anew whenever a search changes.
MISS = 0.05


def errs_too_often(errors: int, runs: int, claimed: float, caught: float) -> bool | None:
    """The verdict on these runs, or None if it takes more."""
    log_ratio = errors * math.log(caught / claimed)
    log_ratio += (runs - errors) * math.log((1 - caught) / (1 - claimed))
    if log_ratio >= -math.log(FALSE_ALARM):
        return True
    return False if log_ratio <= math.log(MISS) else None


def assert_seldom(
    is_wrong: Callable[[int], object], claimed: float = 0.05, caught: float | None = None
) -> None:
    """Fail if `is_wrong(seed)` holds too often. `caught` is twice `claimed` unless given.

    Seeds count from 0, so there is none to choose. Different seeds must give independent runs.
    """
    errors = 0
    for seed in count():
        errors += bool(is_wrong(seed))
        verdict = errs_too_often(errors, seed + 1, claimed, caught or 2 * claimed)
        if verdict:
            raise AssertionError(f"Wrong in {errors} of {seed + 1} runs, against {claimed:.1%}.")
        if verdict is not None:
            return
