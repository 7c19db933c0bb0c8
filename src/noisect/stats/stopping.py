"""When pass and fail answers justify a verdict: naming a culprit, or saying there is none.

A *risk* is the least allowed error at which a verdict may be given. The *ends* are the questions
with no candidate and with all, and their counts are [failures, passes].
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from noisect.stats.rates import Floats, Ints, log_outcomes, rate_grid
from noisect.stats.shares import EVEN, NAMING_CLEAR, NAMING_SLIGHT

LEAST_RISE = 0.005  # Any factor on a rate of 0 is 0, so a change must also add this much.
# A fall is not what the user came for, so only a clear one holds up `none`.
LEAST_FALL = 0.04
# A change is clear from this log odds ratio up, and slight from this one down, or this difference.
_CLEAR_LOG_ODDS, _SLIGHT_LOG_ODDS, _SLIGHT_RISE = 2.6, 1.0, 1.5 * LEAST_RISE
_BORDER_RATES = 1024  # on each border of the changes to rule out: close enough to miss no peak


def naming_risk(chance: float, without: float, with_it: float, min_effect: float) -> float:
    """The error rate to quote for a suspect with this posterior and these estimated rates.

    A posterior is right on average over the prior's rates. The margin, set by simulation, makes
    the claim hold for each pair of rates.
    """
    log_odds = abs(math.log(with_it / (1 - with_it) * (1 - without) / without))
    # A change near `min_effect` may end as `none` too, so it counts as slight however large.
    log_odds -= max(math.log(min_effect) - _SLIGHT_LOG_ODDS, 0)
    slight = (_CLEAR_LOG_ODDS - log_odds) / (_CLEAR_LOG_ODDS - _SLIGHT_LOG_ODDS)
    slight = 1.0 if abs(with_it - without) < _SLIGHT_RISE else min(max(slight, 0.0), 1.0)
    return (1 - chance) * ((1 - slight) / NAMING_CLEAR + slight / NAMING_SLIGHT)


@dataclass(frozen=True)
class Clearing:
    """How far the two ends are from showing that nothing changed."""

    risk: float
    # The evidence to expect from one more test at each end, in nats.
    gains: tuple[float, float]


# What a run of nothing but failures rules out: these failure rates at the first end and the last.
# A rise is what the user came for. Together they take 36 tests at 95%.
_NEARLY_ALWAYS = (0.865, 0.69)


def always_failing(without: Ints, with_it: Ints) -> Clearing:
    """For ends with no pass. A rate of r or less gives n failures in a row with chance r^n."""
    first, last = _NEARLY_ALWAYS[0] ** int(without[0]), _NEARLY_ALWAYS[1] ** int(with_it[0])
    gain = -math.log(_NEARLY_ALWAYS[last > first])
    return Clearing(max(first, last) / EVEN.clearing, (0, gain) if last > first else (gain, 0))


def passes_to_clear(confidence: float) -> int:
    """The passes in a row at the bad end that rule out a rise from 0 to `LEAST_RISE`."""
    return math.ceil(math.log((1 - confidence) * EVEN.clearing) / math.log1p(-LEAST_RISE))


def clearing(without: Ints, with_it: Ints, min_effect: float) -> Clearing:
    """A sequential generalised likelihood ratio on the two ends, which every culprit separates:
    the best-fitting real change against one shared rate. It leans on no prior.

    The log likelihood is concave, so only the least changes, on the border of those to be ruled
    out, need checking.
    """
    border = _least_changes(min_effect)
    fits = np.concatenate([without, with_it]) @ border
    best = int(np.argmax(fits))
    total = without + with_it
    shared = total / total.sum() if total.any() else np.full(2, 0.5)
    log_shared = log_outcomes(shared[0])
    ratio = math.exp(min(fits[best] - total @ log_shared, 0.0))
    first, last = ((log_shared - border[:, best].reshape(2, 2)) @ shared).tolist()
    return Clearing(ratio / EVEN.clearing, (first, last))


@cache
def _least_changes(min_effect: float) -> Floats:
    rise, fall = _apart(min_effect, LEAST_RISE), _apart(min_effect**2, LEAST_FALL)[::-1]
    return np.vstack([log_outcomes(rates) for rates in np.hstack([rise, fall])])


def _apart(factor: float, step: float) -> Floats:
    """Rows of low and high rates, apart by `factor` in odds and by `step` in rate."""
    low = rate_grid(_BORDER_RATES) * (1 - step)
    return np.array([low, raised(low, factor, step)])


def raised(rate: Floats | float, factor: float, step: float) -> Floats:
    """The least rate that is higher both by `factor` in odds and by `step`."""
    return np.asarray(np.maximum(factor * rate / (1 + (factor - 1) * rate), rate + step))
