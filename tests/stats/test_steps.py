import math

import numpy as np
import pytest

from noisect.stats.steps import observed_step
from tests.error_rates import assert_seldom


def test_counts_are_compared_by_their_means():
    step = observed_step([0, 1, 2], [0, 3, 6])
    assert (step.before, step.after, step.effect, step.timeouts) == (1, 3, 2, (0, 0))


def test_timeouts_are_counted_and_leave_the_median():
    step = observed_step([1, 2, 3], [4, 5, math.inf])
    assert (step.before, step.after, step.effect, step.timeouts) == (2, 5, 1.5, (0, 1))


@pytest.mark.parametrize(
    ("before", "after", "effect"),
    [(0, 2, math.inf), (0, -2, -math.inf), (2, math.inf, math.inf), (math.inf, 2, -math.inf)],
)
def test_no_share_is_made_up(before, after, effect):
    step = observed_step([before] * 3, [after] * 3)
    assert (step.effect, step.interval) == (effect, (effect, effect))


@pytest.mark.parametrize("timeouts", [[], [math.inf]])
def test_the_interval_holds_the_effect(timeouts):
    def misses(seed):
        rng = np.random.default_rng(seed)
        before, after = rng.poisson(2, 12).tolist(), rng.poisson(6, 12).tolist()
        low, high = observed_step(before, after + timeouts).interval
        return not low <= 2 <= high

    assert_seldom(misses)
