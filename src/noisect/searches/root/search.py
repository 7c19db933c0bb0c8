"""At what value does a noisy reading cross the target?"""

import math
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from noisect.display.notebook import Card
from noisect.errors import InputError
from noisect.searches.base import Result, Search, Verdict, checked_reading
from noisect.searches.root.bracket import Bracket
from noisect.searches.root.ledger import Ledger
from noisect.searches.root.survey import Survey

# With no precision or budget given, it stops at this share of the bracket or after these tests.
_DEFAULT_SHARE, _DEFAULT_TESTS = 0.01, 1000
_FINEST_SHARE = 1e-9  # Bisection without noise stops here, after about 30 halvings.
_SKIPS_TO_GIVE_UP = 30  # in a row: more is surer that nothing can be tested, and wastes more
_SKIPS_TO_AVOID = 2  # One skip at a point may be chance.
# A point that skips is moved by this share of the bracket, and twice as far with each try, so
# that the last tries reach across all of it.
_FIRST_NUDGE, _NUDGES = 1e-6, 20
# An end that skips moves in by this share, then twice as far each time, but not to the middle.
_FIRST_RETREAT, _FURTHEST_RETREAT = 1 / 64, 0.49
_TESTS_FOR_SIDE = 200  # `none` waits this long to learn beyond which end the root lies.
_REPEAT_EVERY = 3  # While bisecting, a repeat this often shows noise at little cost.
# Each probe is repeated this share of the tests so far, so that surveys grow rare.
_REPEAT_SHARE = 1 / 40


@dataclass(frozen=True, kw_only=True)
class RootResult(Result[float]):
    """Where a reading crosses its target, beside the fields of `Result`.

    Attributes:
        estimate: The best guess. It and `interval` are given while undecided too, supposing that
            there is a root.
        side: With `none`, the side of the bracket on which a root would lie, if that is known.
        rising: Whether the reading rises through the target, if that is known.

    >>> from noisect import find_root
    >>> find_root(lambda x: x, 0, 10, target=25, seed=0).side
    'above'
    """

    estimate: float | None
    side: Literal["below", "above"] | None
    rising: bool | None

    def _card(self) -> Card:
        if self.estimate is None or self.interval is None:
            return super()._card()
        return replace(super()._card(), estimate=(self.estimate, self.interval))


@dataclass(frozen=True)
class RootProgress:
    points: list[tuple[float, float, int]]
    estimate: float
    interval: tuple[float, float] | None


class RootSearch(Search[float, RootResult]):
    """Finds where the mean of a noisy reading crosses a target, between two ends.

    Args:
        lo: The lowest input to try.
        hi: The highest.
        target: The level to cross. For passes and failures it is a failure rate.
        quantile: Follow this quantile of the readings, such as 0.99, and not their mean.
        scale: "log" suits a range of several powers of ten.
        integer: Try whole numbers only. The culprit is then the first one past the target.
        precision: Stop when the interval is no wider: in the input's units, or on a log scale
            as a share. With neither this nor `budget`, it stops at 1% of the range, or after
            1,000 tests.

    The other arguments are those of `Search`.

    >>> search = RootSearch(1, 100, target=1000, integer=True, seed=0)
    >>> while not search.done:
    ...     for question in search.ask():
    ...         search.tell(question, question.subject**2)
    >>> search.result.culprit
    32
    """

    def __init__(
        self,
        lo: float,
        hi: float,
        target: float = 0.0,
        *,
        quantile: float | None = None,
        scale: Literal["linear", "log"] = "linear",
        integer: bool = False,
        precision: float | None = None,
        confidence: float = 0.95,
        budget: int | None = None,
        seed: int | None = None,
    ) -> None:
        self._by_default = precision is None and budget is None
        budget = _DEFAULT_TESTS if self._by_default else budget
        super().__init__(confidence=confidence, budget=budget, seed=seed)
        if precision is not None and not precision > 0:
            raise InputError(f"precision must be above 0, or None; got {precision}.")
        self._bracket, self._precision = Bracket(lo, hi, scale, integer), precision
        self._ledger = Ledger(target, quantile)
        self._queue: list[float] = []
        self._ends = [0.0, 1.0]
        self._skipped: Counter[float] = Counter()
        self.skips = self._skips_in_a_row = 0
        self._survey: Survey | None = None
        self._verdict: Verdict | None = None

    def check_answer(self, answer: Any) -> float | None:
        if (reading := checked_reading(answer)) is not None:
            self._ledger.check(reading)
        return reading

    def progress(self) -> RootProgress:
        survey = self._surveyed()
        points = [(self._bracket.point(at), mean, n) for at, mean, n in self._ledger.means()]
        estimate = self._bracket.real(survey.estimate if survey else 0.5)
        return RootProgress(points, estimate, self._interval(survey) if survey else None)

    @property
    def result(self) -> RootResult:
        return self._conclude(self._budget_spent())

    @property
    def current(self) -> RootResult:
        """The result if the search were to end now."""
        return self._conclude(True)

    def _conclude(self, last_look: bool) -> RootResult:
        verdict, survey = self._judge(), self._surveyed()
        reason = self._undecided_reason()
        if verdict == Verdict.FOUND:
            reason = "The interval is as narrow as was asked for."
        elif verdict == Verdict.NONE:
            reason = "The readings at both ends are on the same side of the target."
        elif verdict == Verdict.AMBIGUOUS:
            reason = "The probe gives no reading where the root may be. Check why it skips."
        elif last_look and survey and survey.seems_to_cross:
            verdict, reason = Verdict.FOUND, "More tests would narrow the interval."
        estimate = interval = None
        if survey and verdict != Verdict.NONE:
            interval, estimate = self._interval(survey), self._bracket.real(survey.estimate)
            if self._bracket.integer:
                estimate = min(max(math.ceil(estimate), interval[0]), interval[1])
        return RootResult(
            verdict=verdict,
            culprit=estimate if verdict == Verdict.FOUND else None,
            confidence=self.confidence,
            interval=interval,
            tests=self.tests,
            switches=self.switches,
            reason=reason,
            stopped=self.stopped,
            estimate=estimate,
            side=survey.side if survey and verdict == Verdict.NONE else None,
            rising=survey.rising if survey and survey.seems_to_cross else None,
        )

    def _choose(self) -> tuple[float, float]:
        if not self._queue:
            self._queue = [self._testable(share) for share in self._plan()][::-1]
        point = self._bracket.point(self._queue.pop())
        return point, point

    def _plan(self) -> list[float]:
        survey = self._surveyed()
        repeats = 1 + int(self.tests * _REPEAT_SHARE)
        if survey is None or len(self._ledger.means()) < 2:
            return self._ends * 2
        if ends := survey.doubtful_ends():
            return [self._ends[end] for end in ends] * repeats
        if not survey.exact:
            return survey.probes(self._rng) * max(repeats, 2)
        # Bisect while there is no sign of noise. Repeats would show it, and confirm the result.
        low, high = survey.bracket
        if self._narrow(low, high, survey):
            return [low, high] * repeats
        cuts: list[float] = np.linspace(low, high, max(self._batch, 1) + 2)[1:-1].tolist()
        if self._waiting() or self._skipped:
            cuts = self._rng.uniform(low, high, len(cuts)).tolist()
        return cuts + cuts[: self.tests % _REPEAT_EVERY == 0]

    def _testable(self, share: float) -> float:
        """A point that only ever skips gives way to one nearby."""
        for tries in range(1, _NUDGES):
            if self._skipped[self._bracket.point(share)] < _SKIPS_TO_AVOID:
                break
            share = min(max(share + self._rng.normal() * _FIRST_NUDGE * 2**tries, 0), 1)
        return share

    def _learn(self, key: float, answer: float | None) -> None:
        share = self._bracket.share(key)
        self._skips_in_a_row = self._skips_in_a_row + 1 if answer is None else 0
        if answer is not None:
            self._ledger.add(share, answer)
            self._skipped.pop(key, None)
            self._survey = None
        else:
            self.skips += 1
            self._skipped[key] += 1
            for end, inward in enumerate((1, -1)):
                at_end = key == self._bracket.point(self._ends[end])
                if at_end and self._skipped[key] >= _SKIPS_TO_AVOID:
                    moved = min(
                        max(2 * abs(self._ends[end] - end), _FIRST_RETREAT), _FURTHEST_RETREAT
                    )
                    self._ends[end] = end + inward * moved
            self._queue.clear()
        if not self._queue or self._verdict != Verdict.UNDECIDED or self._budget_spent():
            self._verdict = None

    def _decided(self) -> bool:
        return self._judge() != Verdict.UNDECIDED

    def _judge(self) -> Verdict:
        if self._verdict is None:
            survey, self._verdict = self._surveyed(), Verdict.UNDECIDED
            if self._skips_in_a_row >= _SKIPS_TO_GIVE_UP:
                self._verdict = Verdict.AMBIGUOUS
            elif survey and survey.crosses and self._narrow(*survey.interval, survey):
                self._verdict = Verdict.FOUND
            elif (
                survey
                and survey.misses
                and (survey.side or survey.exact or self.tests > _TESTS_FOR_SIDE)
            ):
                whole = self._ends == [0, 1]
                self._verdict = Verdict.NONE if whole else Verdict.AMBIGUOUS
        return self._verdict

    def _narrow(self, low: float, high: float, survey: Survey) -> bool:
        if high - low <= _FINEST_SHARE or self._bracket.adjacent(low, high):
            return True
        if self._precision is not None:
            return self._bracket.width(low, high) <= self._precision
        return self._by_default and not survey.exact and high - low <= _DEFAULT_SHARE

    def _surveyed(self) -> Survey | None:
        if self._survey is None and (readings := self._ledger.readings()):
            self._survey = Survey(readings, self._ledger.noisy, self.confidence)
        return self._survey

    def _interval(self, survey: Survey) -> tuple[float, float]:
        low, high = map(self._bracket.point, survey.interval)
        return (min(low + 1, high), high) if self._bracket.integer else (low, high)
