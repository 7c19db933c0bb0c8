"""Noisy questions, then noise-free checks (section 4.3 of "Twenty questions with noise")."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal, localcontext
from itertools import islice
from numbers import Integral, Real
from typing import Any, Self

from noisect.errors import InputError
from noisect.published.channels import LEAST_CAPACITY, BinarySymmetric
from noisect.published.coordinatewise import per_coordinate
from noisect.published.digits import checked_count
from noisect.published.dyadic import DigitSearch, Dyadic, Stripes
from noisect.searches.base import Question, Result, Search, Verdict

_MOST_PLANNED_DIGITS = 1024  # Planning takes the square of this in steps.
# Far more digits than a float has, and exponents that no count of cells can overflow.
_DECIMALS = Context(prec=50, Emin=-(10**9), Emax=10**9)


@dataclass(frozen=True)
class Check:
    """The noise-free question "is the target at this position?".

    Args:
        position: A whole number, or a tuple with one for each coordinate.

    >>> Check(11).position
    11
    """

    position: Any


class TwoPhase(Search[Stripes | Check, Result]):
    """Runs a Dyadic or Coordinatewise search, then checks positions in posterior order.

    Args:
        noisy: The search that asks the noisy questions.
        sets_per_cell: How many equal sets a cell holds: one number, or one for each coordinate.
            A position is cell * sets_per_cell + set.
        valid: Says whether a position may be checked. To pickle the search, it must pickle too.

    The other arguments are those of `Search`.

    >>> search = TwoPhase(Dyadic(BinarySymmetric(0.1), (0, 16), questions=2), sets_per_cell=4)
    >>> while not search.done:
    ...     for question in search.ask():
    ...         if isinstance(question.subject, Check):
    ...             search.tell(question, question.subject.position == 11)
    ...         else:
    ...             search.tell(question, question.subject.contains(11))
    >>> search.result.culprit, search.checks
    (11, 4)
    """

    def __init__(
        self,
        noisy: DigitSearch,
        *,
        sets_per_cell: int | Sequence[int] = 1,
        valid: Callable[[Any], bool] | None = None,
        confidence: float = 0.95,
        budget: int | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(confidence=confidence, budget=budget, seed=seed)
        if not isinstance(noisy, DigitSearch):
            raise InputError(f"noisy must be a Dyadic or Coordinatewise search; got {noisy!r}.")
        if valid is not None and not callable(valid):
            raise InputError(f"valid must be a function of a position, or None; got {valid!r}.")
        sizes = per_coordinate(sets_per_cell, len(noisy.posteriors), "sets_per_cell")
        self.noisy, self.checks = noisy, 0
        self._sizes, self._valid = [_checked_sets(size) for size in sizes], valid
        self._relayed: dict[tuple[int, ...], Question[Stripes]] = {}
        self._order, self._drawn = self.positions(), 0
        self._upcoming: deque[Any] = deque()
        self._checked: set[Any] = set()
        self._untestable: list[Any] = []
        self._found: Any = None

    def __getstate__(self) -> dict[str, Any]:
        """A generator cannot be pickled, so `_order` is made again and wound on."""
        return {name: value for name, value in vars(self).items() if name != "_order"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._order = islice(self.positions(), self._drawn, None)

    @classmethod
    def cheapest(
        cls, digits: int, eps: float, *, question_cost: float, check_cost: float, **options: Any
    ) -> Self:
        """The search of 2 ** digits equally likely positions with the least expected cost.

        Position k is [k, k + 1) / 2 ** digits, and answers are flipped with probability eps.
        """
        questions = best_questions(digits, eps, question_cost=question_cost, check_cost=check_cost)
        # Answers that say nothing are never bought, and Dyadic refuses their channel.
        noisy = Dyadic(BinarySymmetric(eps if questions else 0), questions=questions)
        return cls(noisy, sets_per_cell=1 << int(digits) - questions, **options)

    def positions(self) -> Iterator[Any]:
        """The valid positions, lazily and most probable first given the noisy answers."""
        single, sets = isinstance(self.noisy, Dyadic), math.prod(self._sizes)
        for cell, _ in self.noisy.cells():
            for number in range(sets):
                if single:
                    position = cell * sets + number
                else:
                    position = cell if sets == 1 else _position_in(cell, number, self._sizes)
                if self._valid is None or self._valid(position):
                    yield position

    @property
    def result(self) -> Result:
        candidates, confidence = [], 0.0
        if self._found is not None:
            verdict, reason = Verdict.FOUND, f"Check {self.checks} confirmed it."
            candidates, confidence = [self._found], 1.0
        elif not self._decided():
            verdict, reason = Verdict.UNDECIDED, self._undecided_reason()
        elif self._untestable:
            verdict, reason = Verdict.AMBIGUOUS, "Only positions that can't be checked are left."
            candidates = list(self._untestable)
        else:
            verdict, reason, confidence = Verdict.NONE, "Every valid position was ruled out.", 1.0
        return Result(
            verdict=verdict,
            culprit=self._found,
            confidence=confidence,
            candidates=candidates,
            tests=self.tests,
            switches=self.switches,
            reason=reason,
            stopped=self.stopped,
        )

    def check_answer(self, answer: Any) -> Any:
        return answer if isinstance(answer, bool) else self.noisy.check_answer(answer)

    def tell(self, question: Question[Stripes | Check], answer: Any) -> None:
        answer = self.check_answer(answer)
        if isinstance(question, Question):
            if isinstance(question.subject, Stripes):
                question.subject.check_answer(answer)
            elif answer not in (True, False, None):
                raise InputError(f"A check's answer must be True, False or None; got {answer!r}.")
        super().tell(question, answer)

    def cancel(self, question: Question[Stripes | Check]) -> None:
        super().cancel(question)
        if isinstance(question.subject, Check):
            self._upcoming.appendleft(question.subject.position)
        else:
            self.noisy.cancel(self._relayed.pop(tuple(question.key[1])))

    def _choose(self) -> tuple[Stripes | Check, list[Any]] | None:
        for question in self.noisy.ask():
            self._relayed[tuple(question.key)] = question
            return question.subject, ["ask", question.key]
        if not (self.noisy.done and self._has_upcoming()):
            return None
        position = self._upcoming.popleft()
        return Check(position), ["check", list(position) if type(position) is tuple else position]

    def _learn(self, key: Any, answer: Any) -> None:
        kind, what = key
        if kind == "check":
            if self._found is None:
                self._learn_check(tuple(what) if isinstance(what, list) else what, answer)
        elif question := self._relayed.pop(tuple(what), None):
            self.noisy.tell(question, answer)
        else:
            self.noisy.restore([(self.noisy.tests, what, answer)])

    def _learn_check(self, position: Any, answer: Any) -> None:
        self.checks += 1
        self._checked.add(position)
        if answer is None:
            self._untestable.append(position)
        elif answer:
            self._found = position

    def _decided(self) -> bool:
        if self._found is not None:
            return True
        return self.noisy.done and not self._has_upcoming() and not self._uncounted()

    def _has_upcoming(self) -> bool:
        while not self._upcoming and (position := next(self._order, None)) is not None:
            self._drawn += 1
            if position not in self._checked:
                self._upcoming.append(position)
        return bool(self._upcoming)

    def _place(self, key: Any) -> Any:
        return key[0]


def expected_verifications(questions: int, eps: float, sets_per_cell: int = 1) -> float:
    """Theorem 4: the mean number of checks after the dyadic policy, under a uniform prior.

    It is exact to a float's precision. Past a float's range it is returned as an int.

    Args:
        questions: How many noisy questions come first.
        eps: The chance that an answer is flipped.
        sets_per_cell: How many positions each cell holds.

    >>> expected_verifications(1, 0.25)
    1.25
    """
    count, sets = checked_count(questions, "questions"), _checked_sets(sets_per_cell)
    mean = _mean_checks(count, BinarySymmetric(eps).eps, sets)
    return float(mean) if math.isfinite(float(mean)) else int(mean)


def best_questions(digits: int, eps: float, *, question_cost: float, check_cost: float) -> int:
    """The N from 0 to `digits` with the least expected cost of finding one of 2 ** digits sets.

    Args:
        digits: The bits that name a set.
        eps: The chance that an answer is flipped.
        question_cost: The cost of a noisy question.
        check_cost: The cost of a noise-free check, in the same unit.

    >>> best_questions(16, 0, question_cost=100, check_cost=1)
    8
    """
    if not (isinstance(digits, Integral) and 0 <= digits <= _MOST_PLANNED_DIGITS):
        raise InputError(
            f"digits must be a whole number from 0 to {_MOST_PLANNED_DIGITS:,}, "
            f"such as 16 for 65,536 positions; got {digits!r}."
        )
    for name, cost in (("question_cost", question_cost), ("check_cost", check_cost)):
        if not (isinstance(cost, Real) and 0 <= cost < math.inf):
            raise InputError(f"{name} must be a number from 0 up; got {cost!r}.")
    channel, most = BinarySymmetric(eps), int(digits)
    if channel.capacity < LEAST_CAPACITY:
        return 0
    question, check = Decimal(float(question_cost)), Decimal(float(check_cost))
    with localcontext(_DECIMALS):
        return min(
            range(most + 1),
            key=lambda n: n * question + check * _mean_checks(n, channel.eps, 1 << most - n),
        )


def _mean_checks(questions: int, eps: float, sets: int) -> Decimal:
    """Eq. 22, summed over the number of wrong answers. Decimals neither overflow nor underflow."""
    with localcontext(_DECIMALS):
        # A channel that mostly lies is as good as its mirror image.
        flip = min(Decimal(eps), 1 - Decimal(eps))
        each, cells, earlier, mean = (1 - flip) ** questions, Decimal(1), Decimal(0), Decimal(0)
        for wrong in range(questions + 1):
            mean += cells * each * (((earlier + cells / 2) * sets) + Decimal("0.5"))
            earlier += cells
            cells = cells * (questions - wrong) / (wrong + 1)
            each *= flip / (1 - flip)
        return mean


def _position_in(cell: tuple[int, ...], number: int, sizes: list[int]) -> tuple[int, ...]:
    position = []
    for name, size in zip(cell, sizes, strict=True):
        number, part = divmod(number, size)
        position.append(name * size + part)
    return tuple(position)


def _checked_sets(sets: Any) -> int:
    if not (isinstance(sets, Integral) and int(sets) >= 1):
        raise InputError(f"sets_per_cell must be a whole number from 1 up; got {sets!r}.")
    return int(sets)
