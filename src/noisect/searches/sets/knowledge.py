"""What one hunt for a culprit knows: the answers, what can still be asked, and the belief.

A question is a set of candidates, named by a number, its *position*.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from noisect.searches.sets.confirming import Pair
from noisect.searches.sets.evidence import Belief
from noisect.searches.sets.suspects import Weights
from noisect.stats.rates import Floats, Ints

AnyBelief = TypeVar("AnyBelief", bound=Belief, covariant=True)
AnyScope = TypeVar("AnyScope", bound="Scope")


class Questions(Protocol):
    """The sets that can be asked about: versions' ancestors, or items' subsets."""

    def cuts(self, positions: Ints, /) -> Ints:
        """Every edge of these questions' spans."""

    def holds(self, positions: Ints, candidates: Ints, /) -> NDArray[np.bool_]:
        """Whether each question (a row) holds each candidate (a column)."""

    def around(self, candidates: Ints, /) -> list[Ints]:
        """Questions that part these candidates from their neighbours."""


class Answers(Protocol[AnyBelief]):
    """A model of the noise, with the answers that it has taken in."""

    @property
    def answered(self) -> Collection[int]: ...

    def add(self, position: int, answer: Any, /) -> None: ...

    def assess(self, prior: Weights, early: Iterable[tuple[int, Any]], /) -> AnyBelief: ...


class Scope(ABC):
    """What the skips so far leave to be asked. As it stands, that is everything."""

    prior: Weights  # It picks the suspect.
    hints: Weights | None = None  # They only pick questions.
    ends: Pair  # The testable questions with the fewest candidates, and the most.
    has_skips = False
    blind = False  # Too little can be tested to compare anything.

    @abstractmethod
    def pairs(self, candidate: int) -> list[Pair]:
        """The questions without and with a candidate that must differ if it is to be named."""

    @abstractmethod
    def suspect_of(self, pair: Pair) -> int:
        """A candidate that sets the two apart."""

    def scout(self, waiting: Collection[int]) -> int | None:
        """A question to ask before any other, to learn what can be tested."""
        return None

    def untried(self, pair: Pair) -> int | None:
        """While one of the two is not known to be testable, the question that finds out."""
        return None

    def alternatives(self, positions: Ints) -> Ints:
        """Testable questions to try in place of these."""
        return positions

    def chance_testable(self, positions: Ints) -> Floats | float:
        return 1.0


class Knowledge(Generic[AnyBelief, AnyScope]):
    """`survey(skipped)` gives the scope. It and the belief are worked out only when wanted."""

    def __init__(
        self,
        questions: Questions,
        answers: Answers[AnyBelief],
        survey: Callable[[Counter[int]], AnyScope],
    ) -> None:
        self.questions = questions
        self.skipped: Counter[int] = Counter()
        self._answers, self._survey = answers, survey
        self._scope: AnyScope | None = None
        self._belief: AnyBelief | None = None

    @property
    def scope(self) -> AnyScope:
        self._scope = self._scope or self._survey(self.skipped)
        return self._scope

    @property
    def belief(self) -> AnyBelief:
        self._belief = self._belief or self.belief_with(())
        return self._belief

    def belief_with(self, early: Iterable[tuple[int, Any]]) -> AnyBelief:
        """The belief if these answers, which came out of turn, were counted."""
        return self._answers.assess(self.scope.prior, early)

    def add(self, position: int, answer: Any) -> bool:
        """Take in an answer or a skip, and say whether the scope may have changed."""
        changed = answer is None or (
            position not in self._answers.answered and self.scope.has_skips
        )
        if answer is None:
            self.skipped[position] += 1
        else:
            self._answers.add(position, answer)
        self._scope, self._belief = None if changed else self._scope, None
        return changed

    def resurvey(self) -> None:
        self._scope = self._belief = None
