"""The dyadic policy (section 4.2 of "Twenty questions with noise")."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice
from typing import Any

from noisect.published.channels import Channel, as_floats
from noisect.published.density import relative_log_likelihoods
from noisect.published.digits import Digits
from noisect.searches.base import Question, Result, Search, Verdict

_MOST_CANDIDATES = 100  # A vague posterior has more likely cells than could ever be listed.


@dataclass(frozen=True)
class Stripes:
    """The values of one coordinate whose `digit` is 0: the paper's set A_n."""

    coordinate: int
    digit: int
    _digits: Digits = field(repr=False, compare=False)

    def contains(self, x: Any) -> Any:
        """Whether a value of this coordinate is in the set, or each of an array of them."""
        return self._digits.digit(self.digit, x) == 0

    def intervals(self) -> Iterator[tuple[Fraction, Fraction]]:
        """Each exact [low, high), lazily: a piece of the prior has 2 ** digit of them."""
        return self._digits.intervals(self.digit)

    def check_answer(self, answer: Any) -> None:
        """Raise InputError if the channel of this coordinate cannot give the answer."""
        if answer is not None:
            relative_log_likelihoods(self._digits.channel, answer)


class DigitSearch(Search[Stripes, Result]):
    """Asks `questions` digits, each once. A key is [coordinate, digit]."""

    def __init__(self, posteriors: list[Digits], questions: int, **options: Any) -> None:
        super().__init__(**options)
        self.posteriors, self.questions = posteriors, questions
        self._asked: list[set[int]] = [set() for _ in posteriors]
        self._counted = [0] * len(posteriors)
        self._lowest_free = [0] * len(posteriors)

    @abstractmethod
    def cells(self) -> Iterator[tuple[Any, float]]:
        """Each (cell, natural log of its probability), lazily and most probable first."""

    @property
    def result(self) -> Result:
        candidates, masses = [], []
        for cell, log_p in islice(self.cells(), _MOST_CANDIDATES):
            candidates.append(cell)
            masses.append(math.exp(log_p))
            if sum(masses) >= self.confidence:
                break
        odds = f"The best cell has probability {masses[0]:.3g}"
        if not self._decided():
            verdict, reason = Verdict.UNDECIDED, self._undecided_reason()
        elif masses[0] >= self.confidence:
            verdict, reason = Verdict.FOUND, f"{odds}."
        else:
            verdict, reason = Verdict.AMBIGUOUS, f"{odds}. To name one, check them with TwoPhase."
        found = verdict == Verdict.FOUND
        return Result(
            verdict=verdict,
            culprit=candidates[0] if found else None,
            confidence=masses[0],
            candidates=candidates,
            interval=self._interval(candidates[0]) if found else None,
            tests=self.tests,
            switches=self.switches,
            reason=reason,
            stopped=self.stopped,
        )

    def check_answer(self, answer: Any) -> Any:
        return None if answer is None else as_floats(answer, "An answer").tolist()

    def tell(self, question: Question[Stripes], answer: Any) -> None:
        if isinstance(question, Question) and isinstance(question.subject, Stripes):
            question.subject.check_answer(answer)
        super().tell(question, answer)

    def cancel(self, question: Question[Stripes]) -> None:
        super().cancel(question)
        coordinate, digit = question.key
        self._asked[coordinate].remove(digit)
        self._lowest_free[coordinate] = min(digit, self._lowest_free[coordinate])

    def _next_coordinate(self) -> int:
        return 0

    def _interval(self, cell: Any) -> tuple[float, float] | None:
        return None

    def _choose(self) -> tuple[Stripes, list[int]] | None:
        if sum(map(len, self._asked)) >= self.questions:
            return None
        coordinate = self._next_coordinate()
        digit = self._lowest_free[coordinate]
        while digit in self._asked[coordinate]:
            digit += 1
        self._lowest_free[coordinate] = digit + 1
        self._asked[coordinate].add(digit)
        return Stripes(coordinate, digit, self.posteriors[coordinate]), [coordinate, digit]

    def _learn(self, key: Any, answer: Any) -> None:
        coordinate, digit = key
        self.posteriors[coordinate].grow(digit + 1)
        if answer is not None:
            self.posteriors[coordinate].update(digit, answer)
        self._asked[coordinate].add(digit)
        self._counted[coordinate] += 1

    def _decided(self) -> bool:
        return sum(self._counted) >= self.questions

    def _place(self, key: Any) -> Any:
        return key[0]


class Dyadic(DigitSearch):
    """Asks for each of the target's first digits once, so no question waits for an answer.

    The culprit is a cell, named only when its probability reaches `confidence`.

    Args:
        channel: How an answer depends on the truth: one of `noisect.channels`.
        prior: A pair (low, high), or a `PiecewiseConstant`.
        questions: How many digits to ask for.

    The other arguments are those of `Search`.

    >>> from noisect.channels import BinarySymmetric
    >>> search = Dyadic(BinarySymmetric(0), (0, 16), questions=4)
    >>> for question in search.ask(4):
    ...     search.tell(question, question.subject.contains(11.5))
    >>> search.result.interval
    (11.0, 12.0)
    """

    def __init__(
        self,
        channel: Channel,
        prior: Any = (0.0, 1.0),
        *,
        questions: int,
        confidence: float = 0.95,
        budget: int | None = None,
        seed: int | None = None,
    ) -> None:
        self.channel, self.posterior = channel, Digits(channel, prior, questions)
        super().__init__(
            [self.posterior], questions, confidence=confidence, budget=budget, seed=seed
        )

    def cells(self) -> Iterator[tuple[int, float]]:
        return self.posterior.cells()

    def _interval(self, cell: int) -> tuple[float, float]:
        """The cell's bounds, rounded outwards."""
        low, high = self.posterior.bounds(cell)
        start, end = float(low), float(high)
        return (
            start if start <= low else math.nextafter(start, -math.inf),
            end if end >= high else math.nextafter(end, math.inf),
        )
