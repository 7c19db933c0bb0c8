"""The hunt for one culprit: it keeps a stop rule, its knowledge and its course in step."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from noisect.searches.base import Verdict
from noisect.searches.sets.confirming import Bettor, Confirmation, Note, Pair, Request
from noisect.searches.sets.evidence import Belief
from noisect.searches.sets.knowledge import Knowledge, Scope
from noisect.searches.sets.steering import Course, Workers

AnyRule = TypeVar("AnyRule", bound="StopRule", covariant=True)


class Named(NamedTuple):
    """A suspect whose bets have won, and the pairs that they showed to differ."""

    candidate: int
    pairs: Sequence[Pair]
    risk: float  # the chance of error to quote


class SettledBet(NamedTuple):
    pair: Pair
    gain: float


class StopRule(ABC):
    """When the answers justify a verdict, and which tests that takes.

    Only `learn` and `review` may change what it knows. A journal's answers then bring it to the
    same verdict again, however the questions were chosen.
    """

    def __init__(
        self, known: Knowledge[Any, Any], confirmation: Confirmation, confidence: float
    ) -> None:
        self.known, self._confirmation, self.confidence = known, confirmation, confidence
        self.named: Named | None = None
        self._settled: SettledBet | None = None  # by the latest answer, and not yet weighed

    @abstractmethod
    def judge(self) -> Verdict: ...

    @abstractmethod
    def course(self, belief: Any, workers: Workers, rng: np.random.Generator) -> Course:
        """What to ask next. This `belief` also counts the answers that came out of turn."""

    @abstractmethod
    def learn(self, position: int, answer: Any, note: Note | None) -> None:
        """See an answer or a skip before `known` does, so that no bet can peek at it."""

    def review(self, position: int, answer: Any, note: Note | None) -> bool:
        """Draw conclusions once `known` has the answer. True calls off the present course."""
        return False

    def upheaval(self) -> str | None:
        """A sentence on how the environment has changed, if that makes more tests useless."""
        return None

    def resume(self) -> None:  # noqa: B027
        """Hear that the answers so far are those of an earlier run."""

    @abstractmethod
    def tests_left(self) -> int | None:
        """A rough count: the evidence still wanted, over what a test gives (Theorem 2)."""

    def _bet(
        self, position: int, value: float | None, note: Note, bettor: Callable[[Note], Bettor]
    ) -> None:
        """For `learn`: take in an answer that a coin called for."""
        gain = self._confirmation.add(position, value, note, bettor)
        self._settled = None if gain is None else SettledBet(note.pair, gain)

    def _weigh_bet(self) -> SettledBet | None:
        """For `review`: name a suspect if its bets have now won. Give the bet that was weighed."""
        settled, self._settled = self._settled, None
        if not settled or self.named:
            return None
        self.named = self._proved_by(settled.pair)
        return settled

    def _least_shown(self, pairs: Sequence[Pair]) -> Pair:
        return max(pairs, key=lambda pair: self._confirmation.naming_risk([pair]))

    def _proved_by(self, pair: Pair) -> Named | None:
        """The suspect that this pair was tossed for, if all of its bets have won."""
        if self._confirmation.naming_risk([pair]) > 1 - self.confidence:
            return None
        scope, candidate = self.known.scope, self.known.belief.suspects.leader
        if pair not in scope.pairs(candidate):
            candidate = scope.suspect_of(pair)
        pairs = scope.pairs(candidate)
        risk = self._confirmation.naming_risk(pairs)
        return (
            Named(candidate, pairs, risk) if pair in pairs and risk <= 1 - self.confidence else None
        )


class Inquiry(Generic[AnyRule]):
    """A course is followed for a while, since a belief takes time to form."""

    def __init__(self, rule: AnyRule) -> None:
        self.rule = rule
        self.known: Knowledge[Belief, Scope] = rule.known
        self._verdict: Verdict | None = None
        self._course = Course([])

    @property
    def verdict(self) -> Verdict:
        if self._verdict is None:
            self._verdict = Verdict.AMBIGUOUS if self.known.scope.blind else self.rule.judge()
        return self._verdict

    def add(self, position: int, answer: Any, note: Note | None = None) -> None:
        self.rule.learn(position, answer, note)
        new_scope = self.known.add(position, answer)
        self._verdict = None
        if (
            self.rule.review(position, answer, note)
            or new_scope
            or self._course.surprised_by(answer)
        ):
            self.reconsider()

    def reconsider(self) -> None:
        if not self._course.binding:
            self._course = Course([])

    def planned(self) -> Request | None:
        """The next test, if the last choice still stands."""
        return self._course.requests.pop() if self._course.requests else None

    def next(self, workers: Workers, rng: np.random.Generator) -> Request:
        if not (self._course.binding and self._course.requests):
            if (position := self.known.scope.scout(workers.waiting)) is not None:
                return Request(position)
            if not self._course.suits(workers):
                held = workers.held
                belief = self.known.belief_with(held) if held else self.known.belief
                self._course = self.rule.course(belief, workers, rng)
        return self._course.requests.pop()
