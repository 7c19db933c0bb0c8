"""The hunt for one culprit: it keeps a stop rule, its knowledge and its course in step."""

from abc import ABC, abstractmethod
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from noisect.searches.base import Verdict
from noisect.searches.sets.confirming import Note, Request
from noisect.searches.sets.evidence import Belief
from noisect.searches.sets.knowledge import Knowledge, Scope
from noisect.searches.sets.steering import Course, Workers
from noisect.stats.rates import Counts

AnyRule = TypeVar("AnyRule", bound="StopRule", covariant=True)


class Finding(NamedTuple):
    candidate: int
    risk: float  # the chance of error to quote for naming it
    without: Counts
    with_it: Counts


class StopRule(ABC):
    """When the answers justify a verdict, and which tests that takes."""

    known: Knowledge[Any, Any]
    confidence: float

    @abstractmethod
    def judge(self) -> Verdict: ...

    @abstractmethod
    def course(self, belief: Any, workers: Workers, rng: np.random.Generator) -> Course:
        """What to ask next. This `belief` also counts the answers that came out of turn."""

    def draw(self, workers: Workers, rng: np.random.Generator) -> Request | None:
        """A test that goes before any course, such as one that a coin picked."""
        return None

    def learn(self, position: int, answer: Any, note: Note | None) -> None:  # noqa: B027
        """See an answer or a skip before `known` does, so that no bet can peek at it."""


class Inquiry(Generic[AnyRule]):
    """The rule is put to the answers only between courses, since a belief takes time to form."""

    def __init__(self, rule: AnyRule) -> None:
        self.rule = rule
        self.known: Knowledge[Belief, Scope] = rule.known
        self._verdict: Verdict | None = None
        self._unjudged = False
        self._course: Course | None = None

    @property
    def verdict(self) -> Verdict:
        if self._verdict is None:
            self._verdict = Verdict.AMBIGUOUS if self.known.scope.blind else self.rule.judge()
            self._unjudged = False
        return self._verdict

    def add(self, position: int, answer: Any, note: Note | None = None) -> None:
        self.rule.learn(position, answer, note)
        new_scope, course = self.known.add(position, answer), self._course
        self._unjudged = True
        if new_scope or not course or course.repeats <= 0 or course.surprised_by(answer):
            self.reconsider()
        elif self._verdict != Verdict.UNDECIDED:
            self._verdict = None

    def reconsider(self) -> None:
        self._course = self._verdict = None

    def planned(self) -> Request | None:
        """The next test, if the last choice still stands."""
        if not self._course or self._course.repeats <= 0:
            return None
        self._course.repeats -= 1
        return Request(self._course.position)

    def next(self, workers: Workers, rng: np.random.Generator) -> Request:
        if (position := self.known.scope.scout(workers.waiting)) is not None:
            return Request(position)
        if drawn := self.rule.draw(workers, rng):
            return drawn
        course = self._course
        moved = course and workers.switch_cost and course.position not in workers.ready
        if not course or course.repeats <= 0 or moved:
            belief = self.known.belief_with(workers.held) if workers.held else self.known.belief
            self._course = course = self.rule.course(belief, workers, rng)
            if self._unjudged:  # With several workers, every answer may arrive in mid-course.
                self._verdict = None
        course.repeats -= 1
        return Request(course.position)
