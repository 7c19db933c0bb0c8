import math

import numpy as np
import pytest
from scipy import stats

from noisect.errors import InputError
from noisect.searches.odd.table import judge_table


def judge(readings, **settings):
    arms = [str(arm) for arm, own in enumerate(readings) for _ in own]
    return judge_table(arms, np.concatenate(readings), **settings)


def test_the_intervals_are_the_exact_ones():
    own = np.arange(200.0, 230)
    result = judge([own, *[np.full(30, 100.0)] * 4])
    exact = stats.quantile_test(own).confidence_interval(1 - 0.05 / 5)
    assert result.interval == pytest.approx([end / 100 - 1 for end in exact])

    result = judge([np.arange(40) % 4 > 0, *[np.zeros(40)] * 4], pass_fail=True)
    exact = stats.binomtest(30, 40).proportion_ci(1 - 0.05 / 5)
    assert result.interval == pytest.approx([exact.low - (1 - 0.005 ** (1 / 40)), exact.high])


@pytest.mark.parametrize("level", [1.0999, 1.2001])
def test_an_arm_on_the_line_is_seldom_misjudged(level):
    rng, runs, wrong = np.random.default_rng(1), 400, 0
    for _ in range(runs):
        readings = np.ones((5, 60))
        readings[0] = level * rng.lognormal(0, 0.3, 60)
        result = judge(readings)
        wrong += result.verdict == ("found" if level < 1.15 else "none")
    assert wrong <= stats.binom.ppf(0.999, runs, 0.05 / 10)


def test_directions_and_signs():
    readings = np.random.default_rng(2).lognormal(0, 0.03, (6, 40))
    readings[3] *= 0.6
    assert judge(readings).verdict == "none"
    assert judge(readings, worse="lower").culprit == "3"
    assert judge(readings, worse="either").effect == pytest.approx(-0.4, abs=0.03)
    assert judge(-readings).culprit == "3"


def test_a_burst_of_failures_counts_for_less_than_scattered_ones():
    rows, healthy = np.arange(1000), [np.zeros(1000)] * 4
    assert judge([rows % 12 == 0, *healthy], pass_fail=True).verdict == "found"
    assert judge([rows < 84, *healthy], pass_fail=True).verdict == "undecided"


def test_thin_and_unread_arms():
    full = [np.ones(20)] * 4
    thin = judge([np.full(3, 9.0), *full])
    assert (thin.verdict, thin.needed) == ("undecided", {"0": 8 - 3})  # 2^-8 < 0.05 / 10 < 2^-7
    assert judge([np.full(8, 9.0), *full]).culprit == "0"
    assert judge([np.full(8, math.inf), *full]).effect == math.inf
    unread = judge([[math.nan], *full])
    assert (unread.verdict, unread.unreachable) == ("ambiguous", ["0"])
    with pytest.raises(InputError, match="at least 3 arms"):
        judge(full[:2])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"worse": "lower", "tolerance": 1.2, "min_effect": 1.5}, "below 1"),  # cleared the low arm
        ({"worse": "either", "min_effect": 1}, "below 1"),
        ({"tolerance": 0.3}, "must be the larger"),
        ({"worse": "slower"}, "worse must be"),
        ({"confidence": 95}, "confidence must be"),
    ],
)
def test_settings_that_a_live_search_refuses_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        judge([np.ones(20), *[np.full(20, 100.0)] * 4], **settings)
