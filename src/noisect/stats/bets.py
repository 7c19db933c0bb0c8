"""Bets against our own random draws, which no drift or odd noise can make better than fair.

A *gain* is the log of the factor by which one bet multiplies the money. A bet is *fair* under a
hypothesis if that factor has mean at most 1 over the draw, whatever came before. *Wealth* is the
sum of the gains so far. A model may choose the bets: a wrong one only makes wealth grow slowly.

Ville's inequality: if every bet is fair, wealth ever reaches log(1 / p) with chance at most p.
"""

import math
from collections.abc import Sequence

import numpy as np

from noisect.stats.rates import Floats

_MOST_STAKED = 0.98  # The rest is kept back, so that one wild reading cannot ruin the bettor.
_MOST_WEALTH = 700  # Beyond this, exp underflows.
# No reading counts for more than this many deviations, so that a spike is just a high reading.
CLIP = 1.5
_PAIR_CLIP = 0.9  # Each of a pair lies only half of their difference from the middle.
_STEEPEST_STEP = 5  # in deviations: a surer bet on a step would gain no more
# The true effect is unknown, so money is spread over four bets, from timid to bold.
_LOG_SPREAD = np.log([0.12, 0.5, 0.23, 0.15])
_SIZE_FACTORS = np.array([1 / 3, 1 / 1.5, 1.3, math.inf])  # of the least effect
_BOLDEST_SIZE = 3  # in deviations
_RATE_STAKES = np.array([0.1, 0.25, 0.5, 0.9])
_LEAST_LOSS = 0.5  # Stakes are scaled to the worst loss, but at most doubled.
BETS = len(_LOG_SPREAD)


def wealth_needed(error: float) -> float:
    """The wealth at which a hypothesis may be rejected with this chance of error."""
    return -math.log(error)


def risk(wealth: Floats | float, share: float) -> Floats:
    """The least allowed error at which this wealth suffices, for a claim with this share of it."""
    return np.asarray(np.exp(-np.minimum(np.maximum(wealth, 0), _MOST_WEALTH)) / share)


def pooled(wealths: Floats) -> Floats:
    """The wealth of money spread over the `BETS` in the last axis. A mean of fair bets is fair."""
    return np.asarray(np.logaddexp.reduce(wealths + _LOG_SPREAD, axis=-1))


def coin_gain(log_ratio: float, heads: bool, chance: float = 0.5) -> float:
    """A bet on the coin that picked which of two things was run. It gives heads with this `chance`,
    and the answer is thought exp(`log_ratio`) times as likely after heads.

    If the two behave alike, the answer says nothing of the coin, so any odds drawn from it are
    fair. P(side | answer) / P(side) is Kelly's bet, which grows fastest if the odds are right.
    """
    for_heads = (1 + math.tanh((log_ratio + math.log(chance / (1 - chance))) / 2)) / 2
    kelly = for_heads / chance if heads else (1 - for_heads) / (1 - chance)
    return math.log1p(_MOST_STAKED * (kelly - 1))


def shortfall_gain(
    values: Sequence[float], heads: bool, step: float, level: float, spread: float
) -> float:
    """A bet that heads reads less than `step` beyond tails, for values near `level` +- `spread`.

    With the step taken off, the two would read alike if it were real. The bet is monotone in the
    reading, so it only loses more if the real step is larger still.
    """
    spread = max(spread, abs(step) / _STEEPEST_STEP)
    middle, reach = level - step / 2, max(CLIP * spread, abs(step) / 2)
    total = sum(min(max(value - step * heads - middle, -reach), reach) for value in values)
    return coin_gain(-step * total / spread**2, heads)


def order_gains(
    own: Floats, shift: Floats | float, others: Floats, spread: float, size: float
) -> Floats:
    """`BETS` bets a row, that `own[i] - shift` tends to lie above `others[i]`.

    If the order of the tests was drawn at random and own is no higher in law, then own is
    exchangeable with the others. For any rising weight r, r(own) / mean r(all) then has mean at
    most 1. With r = exp(size x score) it is the likelihood ratio for a normal shift of `size`
    times `spread`.
    """
    values = np.concatenate([(own - shift)[:, None], others], axis=1)
    ordered, count = np.sort(values, axis=1), values.shape[1]
    middle = (ordered[:, (count - 1) // 2] + ordered[:, count // 2]) / 2
    clip = _PAIR_CLIP if count == 2 else CLIP
    scores = np.minimum(np.maximum((values - middle[:, None]) / spread, -clip), clip)
    logs = scores[:, :, None] * np.minimum(size * _SIZE_FACTORS, _BOLDEST_SIZE)
    return np.asarray(logs[:, 0] - np.log(np.exp(logs).sum(axis=1) / count))


def rate_gains(own: Floats, shift: Floats | float, others: Floats) -> Floats:
    """The same for passes and failures, where `shift` moves a mean and not each value.

    The factor is 1 + stake x lead, which is fair whenever the lead has mean at most 0.
    """
    lead = (own - shift - others.mean(axis=1)) / np.maximum(1 + shift, _LEAST_LOSS)
    return np.asarray(np.log1p(lead[:, None] * _RATE_STAKES))
