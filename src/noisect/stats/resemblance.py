"""Comparing measured failure rates, to steer a search or to add a remark to its verdict."""

import math
from collections.abc import Callable

from noisect.stats.rates import Counts

_MOST_TESTS = 200  # This only adds a remark to a verdict, so it may give up.
# Log likelihood ratios of two rates to one. Chance reaches them in 1 of 70, 2,000 and 10^6 looks.
_SEEMINGLY_APART, _CLEARLY_APART, _SURELY_APART = 3, 6, 12
_ALIKE_SHARE = 0.3  # A rate that is at least this share of another passes for it.
# That takes this many failures beside a test that always fails, as they come cheap, and fewer
# beside a rarer one.
_MOST_FAILURES = 4
# Beside a rate this high, it is also cheap to show, at these log odds, that the other is nearly as
# high (the first share of it) and not much lower (the second).
_COMMON, _ODDS_OF_ALIKE, _NEARLY, _MUCH_LOWER = 0.45, math.log(8), 0.85, 1 / 3
# Beside a test that always fails, so few passes are strays. Or one would leave doubt for ever.
_STRAY_PASSES = 1 / 30


def fails_less(end: Counts, other: Counts) -> bool | None:
    """Whether `end` fails less often than `other`, or None if it takes more tests to tell."""
    if not other.failures or _is_alike(end, other.rate):
        return False
    return (end.rate < other.rate and clearly_differ(end, other)) or None


def has_shown(counts: Counts) -> bool:
    """Whether it has failed often enough to be compared with a test that fails as often."""
    return counts.failures >= max(_MOST_FAILURES * counts.rate**2, 1)


def seem_to_differ(one: Counts, other: Counts) -> bool:
    return _log_ratio(one, other) >= _SEEMINGLY_APART


def clearly_differ(one: Counts, other: Counts) -> bool:
    return _log_ratio(one, other) >= _CLEARLY_APART


def surely_differ(one: Counts, other: Counts) -> bool:
    return _log_ratio(one, other) >= _SURELY_APART


def _is_alike(counts: Counts, rate: float) -> bool:
    if counts.failures < _MOST_FAILURES * rate**2:
        return False
    if rate == 1:
        return counts.passes <= _STRAY_PASSES * counts.tests
    if rate < _COMMON:
        return counts.rate >= _ALIKE_SHARE * rate
    high, low = _NEARLY * rate, _MUCH_LOWER * rate
    for_failures, for_passes = math.log(high / low), math.log((1 - high) / (1 - low))
    return counts.failures * for_failures + counts.passes * for_passes >= _ODDS_OF_ALIKE


def _log_ratio(one: Counts, other: Counts) -> float:
    return _log_likelihood(one) + _log_likelihood(other) - _log_likelihood(one + other)


def _log_likelihood(counts: Counts) -> float:
    """At the rate that was seen."""
    return sum(n * math.log(n / counts.tests) for n in (counts.failures, counts.passes) if n)


def fails_as_within(
    probe: Callable[[], bool | None], without: Counts, within: Counts, confidence: float
) -> bool:
    """Wald's sequential test of `probe` between the two rates. False if it cannot decide."""
    low, high = ((counts.failures + 0.5) / (counts.tests + 1) for counts in (without, within))
    bound, evidence = -math.log(1 - confidence), 0.0
    for _ in range(_MOST_TESTS):
        if (failed := probe()) is not None:
            evidence += math.log(high / low if failed else (1 - high) / (1 - low))
        if abs(evidence) >= bound:
            break
    return evidence >= bound
