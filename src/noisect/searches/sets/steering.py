"""The hunt for one culprit among sets that can be asked: versions' ancestors, or items' subsets."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from noisect.searches.base import Verdict
from noisect.searches.sets.evidence import Belief
from noisect.searches.sets.planning import LEVELS, Plan, Questions, Workers, most_informative
from noisect.searches.sets.suspects import Suspects, Weights
from noisect.stats.rates import Floats, Ints

Now = TypeVar("Now", bound=Belief)
Now_co = TypeVar("Now_co", bound=Belief, covariant=True)


class Answers(Protocol[Now_co]):
    @property
    def answered(self) -> Collection[Any]: ...

    def add(self, question: Hashable, answer: Any, /) -> None: ...

    def assess(
        self, weights: Weights, ends: tuple[Hashable, Hashable], early: Iterable[Any] = ()
    ) -> Now_co: ...


class Inquiry(ABC, Generic[Now]):
    """Keeps the evidence, the plan and the stop rule in step. Subclasses say what can be asked."""

    def __init__(self, questions: Questions, evidence: Answers[Now], confidence: float) -> None:
        self.evidence, self.confidence = evidence, confidence
        self.skipped: Counter[int] = Counter()
        self._questions = questions
        self._terms: tuple[Weights, tuple[int, int]] | None = None
        self._now: Now | None = None
        self._verdict: Verdict | None = None
        self._unjudged = False
        self._plan: Plan | None = None

    @property
    def now(self) -> Now:
        if self._now is None:
            self._now = self.evidence.assess(*self._current_terms())
        return self._now

    @property
    def ends(self) -> tuple[int, int]:
        return self._current_terms()[1]

    @property
    def verdict(self) -> Verdict:
        """The stop rule, which is put to the answers only between plans."""
        if self._verdict is None:
            self._verdict, self._unjudged = self._judge(self.now), False
        return self._verdict

    def add(self, position: int, answer: Any) -> None:
        if answer is None or (self.skipped and position not in self.evidence.answered):
            self._start_over()
        if answer is None:
            self.skipped[position] += 1
        else:
            self.evidence.add(position, answer)
            self._now, self._unjudged = None, True
            plan = self._plan
            if not plan or plan.repeats <= 0 or plan.surprised_by(answer):
                self.reconsider()
            elif self._verdict != Verdict.UNDECIDED:
                self._verdict = None

    def reconsider(self) -> None:
        self._plan = self._verdict = None

    def planned(self) -> int | None:
        """The next question, if the last choice still stands."""
        if not self._plan or self._plan.repeats <= 0:
            return None
        self._plan.repeats -= 1
        return self._plan.position

    def next(self, workers: Workers, rng: np.random.Generator) -> int:
        plan = self._plan
        moved = plan and workers.switch_cost and plan.position not in workers.ready
        if not plan or plan.repeats <= 0 or moved:
            now = self.now
            if workers.held:
                now = self.evidence.assess(*self._current_terms(), early=workers.held)
            self._plan = plan = self._make_plan(now, workers, rng)
            if self._unjudged:  # With several workers, every answer may arrive in mid-plan.
                self._verdict = None
        plan.repeats -= 1
        return plan.position

    @abstractmethod
    def _survey(self) -> tuple[Weights, tuple[int, int]]:
        """The prior that decides, and the questions with the fewest and the most candidates."""

    @abstractmethod
    def _judge(self, now: Now) -> Verdict: ...

    def _steering(self, now: Now) -> Suspects:
        return now.steering

    def _testable(self, positions: Ints) -> Ints:
        return positions

    def _chance_testable(self, positions: Ints) -> Floats | float:
        return 1.0

    def _start_over(self) -> None:
        self._terms = self._now = None
        self.reconsider()

    def _current_terms(self) -> tuple[Weights, tuple[int, int]]:
        if self._terms is None:
            self._terms = self._survey()
        return self._terms

    def _make_plan(self, now: Now, workers: Workers, rng: np.random.Generator) -> Plan:
        belief = self._steering(now)
        near = self._questions.around(belief.quantiles(LEVELS))
        positions = np.concatenate([[*self.ends, *workers.ready], *near])
        positions = np.unique(self._testable(positions))
        return most_informative(
            now, belief, self._questions, positions, workers, self._chance_testable, rng
        )
