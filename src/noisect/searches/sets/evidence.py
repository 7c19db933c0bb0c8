"""Pass and fail answers about sets of candidates, and the verdict that they justify.

Commits and items differ only in which sets can be asked, so their searches share this.
"""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from noisect.errors import InputError
from noisect.searches.sets.suspects import Suspects, Weights
from noisect.searches.sets.tally import Spans, Tally
from noisect.stats.predictive import Forecast, forecast_failures
from noisect.stats.rates import TINY, Floats, Ints, RateFit
from noisect.stats.shares import EVEN
from noisect.stats.stopping import Clearing, always_failing, clearing, naming_risk

# Turn to the two ends once this many tests have left no culprit this likely.
_CLEARING_TESTS, _CLEARING_CHANCE = 40, 0.3
# Or once this many have all failed: only the good end can show that the test is able to pass.
_FAILURES_TO_DOUBT = 4
_DISTRACTION = 3  # That chance falls with this power of the likelihood ratio between the ends,
_HOPELESS = _CLEARING_CHANCE / 1000  # but no further than this.
# The tests left are not guessed while no culprit is this likely, or a test gains next to nothing.
SETTLING, LEAST_GAIN = 0.1, 1e-9


def check_outcome(answer: Any) -> bool | None:
    if answer is None:
        return None
    if isinstance(answer, bool | np.bool_ | int | np.integer) and answer in (0, 1):
        return bool(answer)
    raise InputError(
        f"The answer {answer!r} is not True (the symptom showed), False, or None (can't be tested)."
    )


class Outcomes:
    """The [failures, passes] of each question. `spans` gives a question's set of candidates."""

    def __init__(
        self,
        size: int,
        spans: Callable[[int], Spans],
        min_effect: float,
        assessment: "type[Assessment] | None" = None,
    ) -> None:
        if not 1 < min_effect < math.inf:
            raise InputError(
                "min_effect is a factor on the failure odds and must be above 1 "
                f"(2 means doubled); got {min_effect}."
            )
        self.min_effect, self._assessment = min_effect, assessment or Assessment
        self.answered: dict[int, list[int]] = {}
        self._spans = spans
        self._tally = Tally(size)
        self._untallied: dict[int, list[int]] = {}

    def add(self, question: int, failed: bool) -> None:
        for counts in (self.answered, self._untallied):
            counts.setdefault(question, [0, 0])[not failed] += 1

    def counts(self, question: int) -> Ints:
        return np.array(self.answered.get(question, (0, 0)))

    def assess(
        self, weights: Weights, ends: tuple[int, int], early: Iterable[tuple[int, bool]]
    ) -> "Assessment":
        """`ends` are the questions that hold no candidate and every candidate. `early` answers
        count for this assessment alone.
        """
        for question, counts in self._untallied.items():
            self._tally.add(self._spans(question), *counts)
        self._untallied.clear()
        tally, at_ends = copy(self._tally), {end: self.counts(end) for end in ends}
        for (question, failed), count in Counter(early).items():
            tally.add(self._spans(question), count * failed, count * (not failed))
            if question in at_ends:
                at_ends[question][int(not failed)] += count
        first, last = (at_ends[end] for end in ends)
        return self._assessment(tally, weights, self.min_effect, (first, last))


class Belief(ABC):
    """What a model of the noise makes of the answers at one moment."""

    def __init__(self, tally: Tally, log_evidence: Floats, weights: Weights) -> None:
        self.tally, self.weights = tally, weights
        self.tests = int(tally.total.sum())
        self._log_evidence = log_evidence
        self.suspects = self.under(weights)

    def under(self, weights: Weights) -> Suspects:
        return Suspects(self.tally.edges, self._log_evidence, weights)

    @property
    def steering(self) -> Suspects:
        return self.suspects

    @abstractmethod
    def forecast(self, cells: Ints, most_repeats: float = 1) -> Forecast:
        """Rows for a question with each of these cells, without each, and for no culprit."""

    @abstractmethod
    def levels(self) -> tuple[float, float]:
        """The rate or reading to expect without the culprit, and with it."""

    @abstractmethod
    def tests_left(self, confidence: float) -> int | None:
        """A rough count: the evidence still wanted, over what a test gives (Theorem 2)."""


class Assessment(Belief):
    """The belief under unknown failure rates, and the risk of each verdict on it."""

    def __init__(
        self, tally: Tally, weights: Weights, min_effect: float, ends: tuple[Ints, Ints]
    ) -> None:
        self.ends, self._min_effect = ends, min_effect
        self.fit = RateFit(tally.inside, tally.total)
        super().__init__(tally, self.fit.log_evidence, weights)

    @property
    def naming_risk(self) -> float:
        rates = self.fit.rates(self.suspects.leading_cell)
        return naming_risk(self.suspects.leading_chance, *rates, self._min_effect)

    @property
    def never_passed(self) -> bool:
        return self.tests >= _FAILURES_TO_DOUBT and not self.tally.total[1]

    @cached_property
    def clearing(self) -> Clearing | None:
        """Progress towards `none`, while that is the verdict to work for."""
        if self.never_passed:
            return always_failing(*self.ends)
        if self.tests < _CLEARING_TESTS or self.suspects.nobody < _HOPELESS:
            return None
        # The more alike the ends already look, the less a lucky run elsewhere may distract.
        progress = clearing(*self.ends, self._min_effect)
        doubt = (progress.risk * EVEN.clearing) ** _DISTRACTION
        return progress if self.suspects.nobody >= _CLEARING_CHANCE * doubt else None

    def forecast(self, cells: Ints, most_repeats: float = 1) -> Forecast:
        rows = np.concatenate([cells, cells + len(self.tally.inside), [-1]])
        return forecast_failures(self.fit.means[rows], self.fit.tests[rows], most_repeats)

    def levels(self) -> tuple[float, float]:
        with_it, without = self.fit.means[:-1].reshape(2, -1) @ self.suspects.mass
        shared = self.suspects.nobody * self.fit.means[-1]
        return float(without + shared), float(with_it + shared)

    def tests_left(self, confidence: float) -> int | None:
        if self.clearing:
            wanted, gain = math.log(self.clearing.risk / (1 - confidence)), max(self.clearing.gains)
        elif self.suspects.nobody < SETTLING:
            risk = self.naming_risk / self.suspects.leading_chance
            wanted = math.log(max(risk, TINY) / (1 - confidence))
            rates = np.array(self.levels())
            gain = float(_entropy(rates.mean()) - _entropy(rates).mean())
        else:
            return None
        return math.ceil(max(wanted, 0) / gain) if gain > LEAST_GAIN else None


def _entropy(rate: Any) -> Any:
    return -rate * np.log(rate) - (1 - rate) * np.log1p(-rate)
