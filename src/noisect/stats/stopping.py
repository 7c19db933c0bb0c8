"""When pass and fail answers justify a verdict: naming a culprit, or saying there is none."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from noisect.errors import InputError
from noisect.stats.rates import Floats, Ints, log_outcomes, rate_grid

LEAST_RISE = 0.005
# A fall is not what the user came for, so only a clear one holds up `none`.
LEAST_FALL = 0.04

# The shares of the error that a wrong name and a wrong `none` may take. A slight change can end
# either way, and its posterior is the less reliable, so it must be named with more care.
_NAME_SHARE_CLEAR, _NAME_SHARE_SLIGHT, _NONE_SHARE = 0.8, 0.3, 0.5
_CLEAR_LOG_ODDS, _SLIGHT_LOG_ODDS = 2.6, 1.0


def naming_risk(chance: float, without: float, within: float) -> float:
    """The error rate to quote for a suspect with this posterior and these estimated rates.

    A posterior is right on average over the prior's rates. The margin, set by simulation, makes
    the claim hold for each pair of rates.
    """
    log_odds = abs(math.log(within / (1 - within) * (1 - without) / without))
    slight = (_CLEAR_LOG_ODDS - log_odds) / (_CLEAR_LOG_ODDS - _SLIGHT_LOG_ODDS)
    slight = 1.0 if abs(within - without) < 1.5 * LEAST_RISE else min(max(slight, 0.0), 1.0)
    return (1 - chance) * ((1 - slight) / _NAME_SHARE_CLEAR + slight / _NAME_SHARE_SLIGHT)


@dataclass(frozen=True)
class Clearing:
    """How far the two ends are from showing that nothing changed."""

    risk: float
    # The evidence to expect from one more test at each end, in nats.
    gains: tuple[float, float]


ALWAYS_FAILS = "The test failed every time, at both ends, so check that it can pass."
# What a run of nothing but failures rules out: these failure rates at the first end and the last.
# A rise is what the user came for. Together they take 36 tests at 95%.
_NEARLY_ALWAYS = (0.89, 0.74)


def always_failing(without: Ints, within: Ints) -> Clearing:
    """For ends with no pass. A rate of r or less gives n failures in a row with chance r^n."""
    first, last = _NEARLY_ALWAYS[0] ** int(without[0]), _NEARLY_ALWAYS[1] ** int(within[0])
    gain = -math.log(_NEARLY_ALWAYS[last > first])
    return Clearing(max(first, last), (0, gain) if last > first else (gain, 0))


def passes_to_clear(confidence: float) -> int:
    """The passes in a row at the bad end that rule out a rise from 0 to `LEAST_RISE`."""
    return math.ceil(math.log((1 - confidence) * _NONE_SHARE) / math.log1p(-LEAST_RISE))


class NoCulpritTest:
    """A sequential generalised likelihood ratio on the two ends, which every culprit separates:
    the best-fitting real change against one shared rate. It leans on no prior.

    The log likelihood is concave, so only the least changes, on the border of those to be ruled
    out, need checking.
    """

    def __init__(self, min_effect: float) -> None:
        if not 1 < min_effect < math.inf:
            raise InputError(
                "min_effect is a factor on the failure odds and must be above 1 "
                f"(2 means doubled); got {min_effect}."
            )
        grew = "doubled" if min_effect == 2 else f"grew {min_effect:g}-fold"
        self.ruled_out = f"failure odds that {grew}, with a rate that rose by at least half a point"
        self._border = _least_changes(min_effect)

    def weigh(self, without: Ints, within: Ints) -> Clearing:
        """From the [failures, passes] at the end without any candidate, and the end with all."""
        fits = np.concatenate([without, within]) @ self._border
        best = int(np.argmax(fits))
        total = without + within
        shares = total / total.sum() if total.any() else np.full(2, 0.5)
        log_shares = log_outcomes(shares[0])
        ratio = math.exp(min(fits[best] - total @ log_shares, 0.0))
        first, last = ((log_shares - self._border[:, best].reshape(2, 2)) @ shares).tolist()
        return Clearing(ratio / _NONE_SHARE, (first, last))


@cache
def _least_changes(min_effect: float) -> Floats:
    rise, fall = _apart(min_effect, LEAST_RISE), _apart(min_effect**2, LEAST_FALL)[::-1]
    return np.vstack([log_outcomes(rates) for rates in np.hstack([rise, fall])])


def _apart(factor: float, step: float) -> Floats:
    """Rows of low and high rates, apart by `factor` in odds and by `step` in rate."""
    low = rate_grid(1024) * (1 - step)
    return np.array([low, np.maximum(factor * low / (1 + (factor - 1) * low), low + step)])
