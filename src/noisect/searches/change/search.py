"""Which version changed how often a test fails, or what it measures?"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Literal

import numpy as np

from noisect.display.charts import Bar, Bars
from noisect.display.notebook import failure_bars
from noisect.searches.base import Result, Search, Subject, Verdict, checked_switch_cost
from noisect.searches.change.failure_rule import FailureInquiry
from noisect.searches.change.history import History
from noisect.searches.change.inquiry import Conclusion, Step, VersionInquiry
from noisect.searches.change.metric_rule import MetricInquiry, check_reading
from noisect.searches.change.segments import Segment, Segments
from noisect.searches.sets.evidence import check_outcome
from noisect.searches.sets.planning import Workers
from noisect.stats.rates import Counts, Ints

Direction = Literal["worse", "better"]


@dataclass(frozen=True)
class Change(Generic[Subject]):
    """`before` and `after` count the tests without and with it. "worse" is a rise."""

    version: Subject
    direction: Direction
    before: Counts
    after: Counts
    step: Step | None


@dataclass(frozen=True, kw_only=True)
class ChangeResult(Result[Subject]):
    """`before` and `after` count the tests without and with the culprit; for `none`, the ends'."""

    direction: Direction | None
    before: Counts
    after: Counts
    step: Step | None
    changes: list[Change[Subject]]

    def contrast(self) -> Bars:
        none = self.verdict == Verdict.NONE
        first, second = ("Good end", "Bad end") if none else ("Before", "After")
        if step := self.step:
            levels = [(first, step.before, False), (second, step.after, True)]
            return Bars("Typical reading", [Bar(n, v, f"{v:.5g}", mark) for n, v, mark in levels])
        # Measurements are counted as tests that never fail.
        failed = self.before.failures or self.after.failures
        return failure_bars({first: self.before, second: self.after} if failed else {})


@dataclass(frozen=True)
class ChangeProgress:
    """`profile` is the belief's mass in equal slices of the range, oldest first."""

    profile: list[float]
    suspects: list[tuple[Any, float]]
    no_change: float
    rate_before: float
    rate_after: float
    tests_left: int | None


class ChangeSearch(Search[Subject, ChangeResult[Subject]]):
    """Finds the first version whose failure rate differs. Neither rate need be known.

    `versions` run from the good end, which is never the culprit, to the bad end. For a graph,
    `parents` maps each version to its parents; one with none among `versions` follows the good
    end. `weights` are hints, one a version. `none` rules out failure odds that grew
    `min_effect`-fold (2), or with `metric` a change of that share (0.02). `switch_cost` is the
    cost of going to another version, in tests; `ready` may be set to a function that lists the
    versions which cost none. `strict` stops by a proved rule, and `find_all` finds each change.
    """

    def __init__(
        self,
        versions: Iterable[Subject],
        *,
        parents: Mapping[Subject, Iterable[Subject]] | None = None,
        weights: Sequence[float] | None = None,
        metric: bool = False,
        strict: bool = False,
        find_all: bool = False,
        min_effect: float | None = None,
        switch_cost: float = 0,
        confidence: float = 0.95,
        budget: int | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(confidence=confidence, budget=budget, seed=seed)
        self.switch_cost = checked_switch_cost(switch_cost)
        self.metric = metric
        self.ready: Callable[[], Iterable[Subject]] | None = None
        self._history = History(versions, parents)
        least = (0.02 if metric else 2.0) if min_effect is None else min_effect

        def begin(history: History, whole: bool) -> VersionInquiry[Any]:
            hints = weights if whole else None
            if metric:  # Its verdicts rest on a proof already.
                return MetricInquiry(history, hints, least, confidence)
            return FailureInquiry(history, hints, least, confidence, strict)

        self._segments = Segments(self._history, begin, find_all)

    def check_answer(self, answer: Any) -> bool | float | None:
        return check_reading(answer) if self.metric else check_outcome(answer)

    def version_of(self, key: Any) -> Subject:
        """The version that a question's key, as a journal keeps it, asked about."""
        version: Subject = self._history.versions[self._place(key)]
        return version

    def share_of(self, version: Subject) -> float:
        """How far along the range a version lies: 0 at the good end, and 1 at the bad."""
        return self._history.position(version) / (self._history.size - 1)

    def changed(self, version: Subject) -> bool:
        """Whether a version holds the leading suspect."""
        leader = self._segments.whole.inquiry.now.suspects.leader
        return self._history.includes(self._history.position(version), leader + 1)

    def at_ends(self) -> tuple[Counts, Counts]:
        """The passes and failures so far at the outermost versions that can be tested."""
        inquiry = self._segments.whole.inquiry
        return inquiry.at_ends() if isinstance(inquiry, FailureInquiry) else (Counts(), Counts())

    def progress(self, bins: int = 60) -> ChangeProgress:
        segment = self._segments.current() or self._segments.whole
        now = segment.inquiry.now
        chances = np.zeros(self._history.size - 1)
        chances[segment.positions[1:] - 1] = now.suspects.probabilities()
        slices = np.unique(np.arange(bins) * len(chances) // bins)
        top = np.argpartition(-chances, min(3, len(chances)) - 1)[:3]
        top = top[np.argsort(-chances[top])]
        before, after = now.levels()
        return ChangeProgress(
            np.add.reduceat(chances, slices).tolist(),
            list(zip(self._versions(top + 1), chances[top].tolist(), strict=True)),
            now.suspects.nobody,
            before,
            after,
            now.tests_left(self.confidence),
        )

    @property
    def result(self) -> ChangeResult[Subject]:
        """The whole range decides the verdict. `find_all` adds to `changes` from its parts."""
        changes: list[Change[Subject]] = []
        candidates: list[Subject] = []
        ends = [(segment, segment.inquiry.conclude()) for segment in self._segments]
        for segment, end in ends:
            versions = self._versions(segment.positions[end.candidates + 1])
            candidates += versions
            if end.rose is not None and len(versions) == 1:
                step = end.step and replace(end.step, whole=None if changes else end.step.whole)
                changes.append(Change(versions[0], _direction(end), end.before, end.after, step))
        verdict, first = self._segments.whole.inquiry.verdict, ends[0][1]
        reason = first.reason
        if self._segments.current():
            verdict, reason = Verdict.UNDECIDED, self._undecided_reason()
        elif len(first.candidates) != (verdict == Verdict.FOUND):
            verdict = Verdict.AMBIGUOUS
        elif len(candidates) > len(changes):
            reason += " Another change may lie among `candidates` that can't be tested."
        return ChangeResult(
            verdict=verdict,
            culprit=changes[0].version if verdict == Verdict.FOUND else None,
            confidence=min(end.confidence for _, end in ends),
            candidates=candidates,
            tests=self.tests,
            switches=self.switches,
            reason=reason,
            stopped=self.stopped,
            direction=None if first.rose is None else _direction(first),
            before=first.before,
            after=first.after,
            step=first.step,
            changes=changes,
        )

    def _choose(self) -> tuple[Subject, Any]:
        segment = self._segments.current()
        assert segment is not None
        planned = None if self.switch_cost else segment.inquiry.planned()
        at, note = (
            segment.inquiry.next_noted(self._workers(segment), self._rng)
            if planned is None
            else (planned, None)
        )
        version = self._history.versions[position := int(segment.positions[at])]
        # A name means the same in any journal; anything else may not be JSON.
        key = version if isinstance(version, str) else position
        plain = note is None and segment is self._segments.whole
        return version, key if plain else [key, note, list(segment.bounds)]

    def _workers(self, segment: Segment) -> Workers:
        def local(positions: Iterable[int]) -> list[int]:
            return [at for position in positions if (at := segment.local(position)) is not None]

        ready = map(self._history.position, self.ready()) if self.ready else self._idle_places()
        held = [(local([self._place(key)]), answer) for key, answer in self._early()]
        return Workers(
            self.switch_cost,
            set(local(ready)) if self.switch_cost else (),
            Counter(local(map(self._place, self._waiting()))),
            [(at[0], answer) for at, answer in held if at and answer is not None],
        )

    def _place(self, key: Any) -> int:
        name = key[0] if isinstance(key, list) else key
        return self._history.position(name) if isinstance(name, str) else int(name)

    def _learn(self, key: Any, answer: Any) -> None:
        segment, note = self._segments.whole, None
        if isinstance(key, list):
            segment, note = self._segments[key[2][0], key[2][1]], key[1]
        at = segment.local(self._place(key))
        assert at is not None
        segment.inquiry.add_noted(at, answer, note)
        if self._budget_spent():
            segment.inquiry.reconsider()

    def _decided(self) -> bool:
        return self._segments.current() is None

    def _versions(self, positions: Ints) -> list[Subject]:
        return [self._history.versions[position] for position in positions.tolist()]


def _direction(conclusion: Conclusion) -> Direction:
    return "worse" if conclusion.rose else "better"
