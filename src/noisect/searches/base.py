"""Ask and tell: what every search has in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice
from numbers import Integral, Real
from typing import Any, Generic, Literal

import numpy as np
from typing_extensions import TypeVar

from noisect.display.charts import Bars
from noisect.display.notebook import Card
from noisect.display.text import chance, counted, listing
from noisect.errors import InputError

Subject = TypeVar("Subject", default=Any)
Culprit = TypeVar("Culprit", default=Any)
Outcome = TypeVar("Outcome", bound="Result[Any]", default="Result[Any]")

# An open question stops holding up later answers once this many per open question overtake it.
_PATIENCE = 256


class Verdict(StrEnum):
    """What a search concludes. Each member equals its name in lower case."""

    FOUND = "found"
    NONE = "none"
    AMBIGUOUS = "ambiguous"
    UNDECIDED = "undecided"


Worse = Literal["higher", "lower", "either"]  # which readings are the bad ones


class Stop(StrEnum):
    """Why a search stopped. After a limit, more tests could still change its result."""

    SETTLED = "settled"  # The stop rule is met.
    BUDGET = "budget"
    TIME = "time"
    ENVIRONMENT = "environment"  # The same tests now get other answers.


@dataclass(frozen=True)
class Question(Generic[Subject]):
    """One test to run. `key` is all that a journal must keep to make sense of the answer."""

    id: int
    subject: Subject = field(compare=False)
    key: Any = field(repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class Result(Generic[Culprit]):
    """What a search knows.

    Attributes:
        verdict: `undecided` until the stop rule is met.
        culprit: None unless it is found.
        confidence: From 0 to 1.
        candidates: What is still suspected.
        interval: Low and high, for a root or an effect.
        tests: The tests that were run.
        switches: The moves from one subject to another.
        reason: The grounds for the verdict, or for there being none, as a sentence.
        stopped: Why the search stopped, or None if it has not.
    """

    verdict: Verdict
    culprit: Culprit | None = None
    confidence: float
    candidates: list[Culprit] = field(default_factory=list)
    interval: tuple[float, float] | None = None
    tests: int
    switches: int
    reason: str
    stopped: Stop | None = None

    def contrast(self) -> Bars:
        """What differs between the culprit and the rest. It has no bars if nothing is known to."""
        return Bars("", [])

    def plot(self, ax: Any = None) -> Any:
        """Draw the evidence on matplotlib axes, and return them. Needs noisect[report]."""
        return self._card().plot(ax)

    def _repr_html_(self) -> str:
        return self._card().html()

    def _card(self) -> Card:
        headline = "No culprit" if self.verdict == Verdict.NONE else self.verdict.capitalize()
        found, candidates = self.verdict == Verdict.FOUND, listing(self.candidates)
        headline += f": {_rounded(self.culprit)}" if found else ""
        facts = {
            "Confidence": self.verdict != Verdict.UNDECIDED and chance(self.confidence),
            "Interval": self.interval and " to ".join(map(_rounded, self.interval)),
            "Candidates": candidates != str(self.culprit) and candidates,
            "Tests": f"{self.tests:,}",
        }
        title = headline if found else self.reason
        return Card(headline, self.reason, title, facts, self.contrast(), self.confidence)


def _rounded(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def checked_list(subjects: Iterable[Subject], noun: str, fewest: int, most: int) -> list[Subject]:
    """The subjects as a list. Too many are refused before they can fill the memory."""
    too_many = isinstance(subjects, range) and bool(subjects[most:])
    listed = [] if too_many else list(islice(subjects, most + 1))
    if too_many or len(listed) > most:
        raise InputError(f"There are more {noun}s than the limit of {most:,}. Search a part.")
    if len(listed) < fewest:
        raise InputError(f"Give at least {counted(fewest, noun)}; got {len(listed)}.")
    return listed


def checked_reading(answer: Any) -> float | None:
    """A number or a bool as a plain one. NaN is no reading."""
    if type(answer) is float:  # Asking an abstract class is slow beside the rest of an answer.
        return None if math.isnan(answer) else answer
    if isinstance(answer, bool | np.bool_):
        return bool(answer)
    if answer is not None and not isinstance(answer, Real):
        raise InputError(f"The answer {answer!r} is not a number, True, False, or None (a skip).")
    return None if answer is None or math.isnan(answer) else float(answer)


def checked_switch_cost(cost: float) -> float:
    if not 0 <= cost < math.inf:
        raise InputError(f"switch_cost must be a number of tests from 0 up; got {cost}.")
    return cost


class Search(ABC, Generic[Subject, Outcome]):
    """Hands out questions and takes their answers, late and in any order.

    Answers count in the order in which they were asked. How soon one arrives often depends on
    what it says (failures are quick), so counting them on arrival would bias the verdict.

    Args:
        confidence: How often the verdict must be right: at least 0.5, and below 1.
        budget: The most tests to ask for, or None for no limit.
        seed: Makes the search's own choices repeat.

    A subclass writes `_choose`, `_learn`, `_decided` and `result`. It may draw from `_rng`, and
    read `_batch`, `_unserved`, `_next_id` and the methods from `_place` to `_undecided_reason`.
    docs/architecture.md has an example.
    """

    def __init__(
        self, *, confidence: float = 0.95, budget: int | None = None, seed: int | None = None
    ) -> None:
        if not 0.5 <= confidence < 1:
            raise InputError(
                f"confidence must be at least 0.5 and below 1, such as 0.95; got {confidence}."
            )
        if budget is not None and not (isinstance(budget, Integral) and budget >= 0):
            raise InputError(f"budget must be a whole number of tests, or None; got {budget}.")
        if seed is not None and not (isinstance(seed, Integral) and seed >= 0):
            raise InputError(f"seed must be a whole number from 0 up, or None; got {seed}.")
        self.confidence = confidence
        self.budget = budget
        self.tests = 0
        self.switches = 0
        self._entropy = np.random.SeedSequence(seed).entropy
        self._rng = np.random.default_rng(self._entropy)
        self._open: dict[int, Question[Subject]] = {}
        self._held: dict[int, tuple[Any, Any]] = {}
        self._next_id = 0
        self._next_to_count = 0
        # Where each idle worker is, by its last question, and how many questions ask() wants:
        # in all, and still.
        self._parked: dict[int, Any] = {}
        self._batch = self._unserved = 0

    @property
    def done(self) -> bool:
        """Whether there is a verdict, or a reason to stop without one."""
        return self.stopped is not None

    @property
    @abstractmethod
    def result(self) -> Outcome:
        """The verdict so far: `undecided` until the stop rule is met."""

    @property
    def current(self) -> Outcome:
        """The result if the search were to end now. Most have nothing more to say then."""
        return self.result

    @property
    def stopped(self) -> Stop | None:
        """Why the search is done, or None if it is not."""
        if self._upheaval():
            return Stop.ENVIRONMENT
        return Stop.SETTLED if self._decided() else Stop.BUDGET if self._budget_spent() else None

    @property
    def settled(self) -> bool:
        """Whether the stop rule is met, so that more tests are of no use."""
        return self.stopped == Stop.SETTLED

    def ask(self, count: int = 1) -> list[Question[Subject]]:
        """Up to `count` new questions; fewer if the budget or the open questions leave no use."""
        if self.budget is not None:
            count = min(count, self.budget - self.tests - len(self._open))
        self._batch = count
        questions: list[Question[Subject]] = []
        while len(questions) < count and not self._decided():
            self._unserved = count - len(questions)
            chosen = self._choose()
            if chosen is None:
                break
            question = Question(self._next_id, *chosen)
            self._open[question.id] = question
            self._next_id += 1
            self._send_worker(question.key)
            questions.append(question)
        return questions

    def tell(self, question: Question[Subject], answer: Any) -> None:
        """Give the answer to an open question. None means that it could not be tested."""
        answer = self.check_answer(answer)
        self._close(question)
        self.tests += 1
        if question.id < self._next_to_count:
            self._learn(question.key, answer)
        else:
            self._held[question.id] = (question.key, answer)
        self._count_held()

    def cancel(self, question: Question[Subject]) -> None:
        """Withdraw a question that will never be answered, so that nothing waits for it."""
        self._close(question)
        self._count_held()

    def restore(self, records: Iterable[tuple[int, Any, Any]], *, tested: bool = True) -> None:
        """Take up an earlier run's (question id, question key, answer) records, before asking.

        Answers that were not `tested` by this search, such as past results, cost no budget.
        """
        for number, key, answer in sorted(records, key=lambda record: record[0]):
            if tested:
                self.tests += 1
                self._send_worker(key)
                self._parked[number] = self._place(key)
            (self._learn if tested else self._hear_of)(key, self.check_answer(answer))
            self._next_id = self._next_to_count = number + 1
        # Reusing the first run's draws would tie the new questions to the old answers.
        if self._next_id:
            self._rng = np.random.default_rng(
                np.random.SeedSequence(self._entropy, spawn_key=(self._next_id,))
            )

    def check_answer(self, answer: Any) -> Any:
        """The answer as a plain value, or an InputError if this search cannot use it."""
        return answer

    @abstractmethod
    def _choose(self) -> tuple[Subject, Any] | None:
        """The next (subject, key) given the open questions, or None to wait for answers."""

    @abstractmethod
    def _learn(self, key: Any, answer: Any) -> None:
        """Take in one checked answer."""

    def _hear_of(self, key: Any, answer: Any) -> None:
        """Take in an answer that this search did not ask for."""
        self._learn(key, answer)

    @abstractmethod
    def _decided(self) -> bool:
        """Whether the stop rule is met."""

    def _upheaval(self) -> str | None:
        """A sentence on how the environment has changed, if that makes more tests useless."""
        return None

    def _place(self, key: Any) -> Any:
        """Where a question is run: going from one place to another counts as a switch."""
        return key

    def _uncounted(self) -> list[Any]:
        """The keys of the questions that are open, or answered out of turn."""
        return self._waiting() + [key for key, _ in self._early()]

    def _waiting(self) -> list[Any]:
        """The keys of the open questions."""
        return [question.key for question in self._open.values()]

    def _early(self) -> list[tuple[Any, Any]]:
        """The (key, answer) of each question that was answered out of turn."""
        return list(self._held.values())

    def _idle_places(self) -> list[Any]:
        """Where the workers are that have no question."""
        return list(self._parked.values())

    def _budget_spent(self) -> bool:
        return self.budget is not None and self.tests >= self.budget

    def _undecided_reason(self) -> str:
        if upheaval := self._upheaval():
            return upheaval
        if self._budget_spent():
            return f"The budget of {self.budget} tests ran out before a verdict."
        return "The search stopped before a verdict."

    def _close(self, question: Question[Subject]) -> None:
        if not isinstance(question, Question) or self._open.pop(question.id, None) is None:
            raise InputError(
                f"{question!r} is not an open question. Answer each question from ask() once."
            )
        self._parked[question.id] = self._place(question.key)

    def _send_worker(self, key: Any) -> None:
        """A worker that is already in the right place takes the question; else one must switch."""
        place = self._place(key)
        there = [number for number, parked in self._parked.items() if parked == place]
        if self._parked:
            del self._parked[min(there or self._parked)]
        if not there:
            self.switches += self.tests + len(self._open) > 1

    def _count_held(self) -> None:
        while self._next_to_count < self._next_id:
            if self._next_to_count in self._held:
                self._learn(*self._held.pop(self._next_to_count))
            elif self._next_to_count in self._open and not self._out_of_patience():
                return
            self._next_to_count += 1

    def _out_of_patience(self) -> bool:
        return len(self._held) > _PATIENCE * len(self._open)
