"""The odd arm, from readings that were taken already. See docs/tables.md.

Each arm's median, or failure rate, gets an interval that misses on either side with chance at most
error / (2 x arms). If all of them hold, the typical arm lies between the median of the lower ends
and that of the upper ends, and all that is said of any arm is true.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import bdtr, betaincinv

from noisect.errors import InputError
from noisect.searches.base import Verdict, Worse
from noisect.searches.odd.search import (
    FEWEST_ARMS,
    MAX_ARMS,
    SIGNS,
    FarOff,
    OddArm,
    OddResult,
    OddSearch,
    worse_by,
)
from noisect.stats.rates import Floats, Ints
from noisect.stats.scales import PassFail

_ENDLESS = 1e100  # stands for infinity, so that differences stay defined
_LEAST_VARIANCE = 1e-12  # keeps a rate of 0 or 1 from dividing by zero
# An open arm is told to grow by a quarter at least, so that the next look is worth taking. With no
# room its need would be endless, so its interval is asked to shrink this many times at most.
_LEAST_GROWTH, _MOST_SHRINKING = 1.25, 1e3


@dataclass(frozen=True, kw_only=True)
class TableResult(OddResult):
    """`needed` gives, for each arm that is still open, about how many more readings it takes."""

    needed: dict[str, int]


def judge_table(
    arms: Sequence[str],
    readings: Sequence[float],
    *,
    pass_fail: bool = False,
    tolerance: float = 0.10,
    min_effect: float = 0.20,
    worse: Worse = "higher",
    confidence: float = 0.95,
) -> TableResult:
    """Row i read `readings[i]` on `arms[i]`. NaN is no reading; with `pass_fail`, 1 failed."""
    # The live search is the one judge of settings, so that both refuse the same ones.
    settings: dict[str, Any] = {"tolerance": tolerance, "min_effect": min_effect, "worse": worse}
    OddSearch(range(FEWEST_ARMS), confidence=confidence, **settings)
    values = np.clip(np.asarray(readings, float), -_ENDLESS, _ENDLESS)
    read = ~np.isnan(values)
    index = {arm: at for at, arm in enumerate(dict.fromkeys(arms))}
    rows = np.fromiter(map(index.__getitem__, arms), np.int64, len(arms))[read]
    present, rows, counts = np.unique(rows, return_inverse=True, return_counts=True)
    everyone = np.array(list(index), object)
    names, unreachable = everyone[present], np.delete(everyone, present).tolist()
    if not FEWEST_ARMS <= len(names) <= MAX_ARMS:
        raise InputError(
            f"An odd one needs readings of at least {FEWEST_ARMS} arms to stand out from, and at "
            f"most {MAX_ARMS:,} are taken; got {len(names):,}."
        )
    values = values[read][np.argsort(rows, kind="stable")]
    tail = (1 - confidence) / (2 * len(names))
    fewest = math.ceil(-math.log2(tail))
    blocks = _Blocks(counts, 2 * fewest)
    pass_fail = pass_fail or bool(np.median(_Sorted(values, counts).medians) == 0)
    low, middle, high = (_rates if pass_fail else _medians)(values, blocks, tail)
    least, typical, most = (float(np.median(ends)) for ends in (low, middle, high))

    def lines(share: float, sign: int) -> list[float]:
        """Where an arm that is this much worse may lie, with the best guess first."""
        levels = [typical, least, most, min(max(0, least), most)]
        step = PassFail().shift if pass_fail else lambda share, level: share * abs(level)
        return [sign * level + step(share, level) for level in levels]

    named, cleared = np.zeros(len(names), bool), np.ones(len(names), bool)
    to_name, to_clear = np.full(len(names), -np.inf), np.full(len(names), np.inf)
    for sign in SIGNS[worse]:
        best, worst = (low, high) if sign > 0 else (-high, -low)
        healthy, odd = lines(tolerance, sign), lines(min_effect, sign)
        named |= best > max(healthy)
        cleared &= worst < min(odd)
        to_name = np.maximum(to_name, sign * middle - healthy[0])
        to_clear = np.minimum(to_clear, odd[0] - sign * middle)
    cleared &= ~named

    def described(arm: int) -> OddArm:
        def effect(own: float, level: float) -> float:
            share = own - level if pass_fail else (own - level) / max(abs(level), 1 / _ENDLESS)
            return _endless(share)

        ends = [effect(own, level) for own in (low[arm], high[arm]) for level in (least, most)]
        return OddArm(names[arm], effect(middle[arm], typical), (min(ends), max(ends)))

    worst_first = np.argsort(-to_name, kind="stable")
    culprits = [described(arm) for arm in worst_first[named[worst_first]]]
    far_off = []
    if len(SIGNS[worse]) == 1 and not pass_fail:
        better = -SIGNS[worse][0]
        nearest = low if better > 0 else -high
        far = (better * middle >= lines(min_effect, better)[0]) & (nearest > better * typical)
        far_off = [described(arm) for arm in worst_first[::-1] if far[arm] and cleared[arm]]
    doubtful = worst_first[~(named | cleared)[worst_first]]
    more = _more_readings(counts, (high - low) / 2, np.maximum(to_name, to_clear), fewest)
    verdict = Verdict.AMBIGUOUS if unreachable else Verdict.NONE
    verdict = Verdict.FOUND if culprits else Verdict.UNDECIDED if len(doubtful) else verdict
    size = worse_by(min_effect, typical, pass_fail)
    reasons = {
        Verdict.FOUND: "Not all others are cleared."
        if len(doubtful)
        else f"No other arm read is {size}.",
        Verdict.NONE: f"No arm is {size}.",
        Verdict.AMBIGUOUS: f"Some arms have no reading. None of the rest is {size}.",
        Verdict.UNDECIDED: "The table has too few readings for a verdict.",
    }
    return TableResult(
        verdict=verdict,
        culprit=culprits[0].arm if culprits else None,
        confidence=0.0 if verdict == Verdict.UNDECIDED else confidence,
        candidates=[odd.arm for odd in culprits] + names[doubtful].tolist() + unreachable,
        interval=culprits[0].interval if culprits else None,
        tests=len(values),
        switches=0,
        reason=reasons[verdict],
        culprits=culprits,
        effect=culprits[0].effect if culprits else None,
        pass_fail=pass_fail,
        typical=_endless(typical),
        cleared=names[cleared].tolist(),
        unreachable=unreachable,
        far_off=[FarOff(odd.arm, odd.effect) for odd in far_off],
        needed=dict(zip(names[doubtful].tolist(), more[doubtful].tolist(), strict=True)),
    )


def _endless(value: float) -> float:
    return float(value) if abs(value) < math.sqrt(_ENDLESS) else math.copysign(math.inf, value)


class _Sorted:
    """Values that come in consecutive groups of these sizes, sorted within each group."""

    def __init__(self, values: Floats, sizes: Ints) -> None:
        self._values = values[np.lexsort((values, np.repeat(np.arange(len(sizes)), sizes)))]
        self._starts = np.cumsum(sizes) - sizes
        self.medians = (self.at((sizes - 1) // 2) + self.at(sizes // 2)) / 2

    def at(self, ranks: Ints) -> Floats:
        return self._values[self._starts + ranks]


class _Blocks:
    """Each arm's rows in `wanted` or more runs, which are nearer independent than rows are.

    A run's length is odd, so that its median is as likely to lie above the arm's as below.
    """

    def __init__(self, counts: Ints, wanted: int) -> None:
        self.counts = counts
        self.length = np.maximum(counts // wanted - 1, 0) // 2 * 2 + 1
        self.number = counts // self.length
        self.sizes = np.repeat(self.length, self.number)
        place = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        self.whole = place >= np.repeat(counts % self.length, counts)


def _medians(values: Floats, blocks: _Blocks, tail: float) -> tuple[Floats, Floats, Floats]:
    """The k-th least of n lies above the median with chance P(Binomial(n, 1/2) < k)."""
    runs = _Sorted(_Sorted(values[blocks.whole], blocks.sizes).medians, blocks.number)
    ranks = [(bdtr(np.arange(n), n, 0.5) <= tail).sum() for n in range(blocks.number.max() + 1)]
    k = np.array(ranks)[blocks.number]
    low = np.where(k > 0, runs.at(np.maximum(k - 1, 0)), -_ENDLESS)
    high = np.where(k > 0, runs.at(blocks.number - np.maximum(k, 1)), _ENDLESS)
    return low, runs.medians, high


def _rates(values: Floats, blocks: _Blocks, tail: float) -> tuple[Floats, Floats, Floats]:
    """Clopper and Pearson's interval, on fewer rows if failures come in bursts."""

    def sums(terms: Any, sizes: Ints) -> Floats:
        return np.add.reduceat(np.asarray(terms, float), np.cumsum(sizes) - sizes)

    failed = values != 0
    rate = sums(failed, blocks.counts) / blocks.counts
    runs = sums(failed[blocks.whole], blocks.sizes) / blocks.sizes
    scatter = sums((runs - np.repeat(rate, blocks.number)) ** 2, blocks.number) / blocks.number
    rows = blocks.counts / np.maximum(
        blocks.length * scatter / (rate * (1 - rate) + _LEAST_VARIANCE), 1
    )
    failures, passes = rate * rows, (1 - rate) * rows
    low = np.where(failures > 0, betaincinv(failures, passes + 1, tail), 0)
    high = np.where(passes > 0, betaincinv(failures + 1, passes, 1 - tail), 1)
    return low, rate, high


def _more_readings(counts: Ints, reach: Floats, room: Floats, fewest: int) -> Ints:
    """An interval shrinks as 1 / sqrt(n), until its own and the typical arm's fit in the room."""
    bounded = reach < _ENDLESS / 10
    usual = np.median(reach[bounded]) if bounded.any() else 0
    growth = np.minimum((reach + usual) / np.maximum(room, 1 / _ENDLESS), _MOST_SHRINKING) ** 2
    total = np.where(
        bounded, counts * np.maximum(growth, _LEAST_GROWTH), np.maximum(fewest, counts + 1)
    )
    return np.asarray(np.ceil(total) - counts, np.int64)
