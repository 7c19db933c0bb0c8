"""The passes and failures of each question, and how much each counts for the belief."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from copy import copy
from typing import Any

import numpy as np

from noisect.errors import InputError
from noisect.searches.sets.evidence import Assessment
from noisect.searches.sets.suspects import Weights
from noisect.searches.sets.tally import Spans, Tally, covers
from noisect.stats.rates import Counts
from noisect.stats.resemblance import clearly_differ


def check_outcome(answer: Any) -> bool | None:
    if answer is None:
        return None
    if isinstance(answer, bool | np.bool_ | int | np.integer) and answer in (0, 1):
        return bool(answer)
    raise InputError(
        f"The answer {answer!r} is not True (the symptom showed), False, or None (can't be tested)."
    )


class Outcomes:
    """`spans` gives a question's set of candidates.

    `answered` has the [failures, passes] of each question, for a verdict to quote. Everything else
    is for steering, where answers that have misled it count for less. Past results, which were not
    run by this search, reach only the belief and `split`.
    """

    def __init__(self, size: int, spans: Callable[[int], Spans]) -> None:
        self.answered: dict[int, list[int]] = {}
        self._size, self._spans = size, spans
        self.given: dict[int, Counter[Hashable]] = {}  # every answer, whether it counts or not
        self._faded: dict[tuple[int, Hashable], float] = {}  # the weight that those have lost
        self._past: dict[int, list[int]] = {}
        self._past_weight = 1.0
        self.recount()

    def reading(self, question: int, answer: Any) -> bool | None:
        """Whether an answer counts as a failure, or None if it does not count."""
        return bool(answer)

    def steers(self, question: int) -> bool:
        """Whether the belief is to hear of this question."""
        return True

    def add(self, question: int, answer: Hashable) -> None:
        self.given.setdefault(question, Counter())[answer] += 1
        if (failed := self.reading(question, answer)) is not None:
            steering = [self._untallied] if self.steers(question) else []
            for counts in (self.answered, self._weighed, *steering):
                counts.setdefault(question, [0, 0])[not failed] += 1
            self._total[not failed] += 1
            past = self._past.get(question) if self._past_weight else None
            if past and clearly_differ(_counts(past), self.counts(question)):
                self._past_weight = 0  # They were of another test, or of another kind of machine.
                self.recount()

    def add_past(self, question: int, failed: bool) -> None:
        for counts in (self._past, self._untallied):
            counts.setdefault(question, [0, 0])[not failed] += 1

    def fade(self, kept: float) -> None:
        """Let every answer so far count for this share of what it did."""
        self._faded = {
            (question, answer): count - kept * (count - self._faded.get((question, answer), 0))
            for question, answer, count in self._each()
        }
        self._past_weight *= kept
        self.recount()

    def counts(self, question: int) -> Counts:
        return _counts(self.answered.get(question, (0, 0)))

    def split(self, candidate: int) -> tuple[Counts, Counts]:
        """The counts of the questions without the candidate, and of those with it."""
        sides = np.zeros((2, 2), dtype=np.int64)
        for question, counts in (*self.answered.items(), *self._past.items()):
            sides[int(covers(self._spans(question), candidate))] += counts
        return Counts.of(sides[0]), Counts.of(sides[1])

    def weighed(self, question: int | None = None) -> Counts:
        """The counts for steering: of one question, or of all."""
        return _counts(self._total if question is None else self._weighed.get(question, (0, 0)))

    @property
    def tally(self) -> Tally:
        for question, counts in self._untallied.items():
            self._tally.add(self._spans(question), *counts)
        self._untallied.clear()
        return self._tally

    def assess(self, weights: Weights, early: Iterable[tuple[int, Any]]) -> Assessment:
        """`early` answers count for this assessment alone."""
        tally = copy(self.tally)
        for (question, answer), count in Counter(early).items():
            if (failed := self.reading(question, answer)) is not None and self.steers(question):
                tally.add(self._spans(question), count * failed, count * (not failed))
        return Assessment(tally, weights)

    def recount(self) -> None:
        """For when `reading` has changed its mind, or the weights have."""
        self.answered.clear()
        weights: dict[int, list[float]] = {}
        for question, answer, count in self._each():
            if (failed := self.reading(question, answer)) is not None:
                self.answered.setdefault(question, [0, 0])[not failed] += count
                weight = count - self._faded.get((question, answer), 0)
                weights.setdefault(question, [0, 0])[not failed] += weight
        self._weighed = _whole(weights)
        self._total = [sum(counts[side] for counts in self._weighed.values()) for side in (0, 1)]
        for question, counts in self._past.items():
            own = weights.get(question, (0, 0))
            weights[question] = [
                a + self._past_weight * b for a, b in zip(own, counts, strict=True)
            ]
        self._tally = Tally(self._size)
        self._untallied = {q: counts for q, counts in _whole(weights).items() if self.steers(q)}

    def _each(self) -> Iterator[tuple[int, Hashable, int]]:
        for question, answers in self.given.items():
            for answer, count in answers.items():
                yield question, answer, count


def _whole(weights: dict[int, list[float]]) -> dict[int, list[int]]:
    """The tally takes whole counts. Rounding the running totals keeps the pooled rates true."""
    counts, sums, before = {}, [0.0, 0.0], [0, 0]
    for question in sorted(weights):
        sums = [so_far + more for so_far, more in zip(sums, weights[question], strict=True)]
        total = [math.floor(so_far + 0.5) for so_far in sums]
        counts[question], before = [a - b for a, b in zip(total, before, strict=True)], total
    return counts


def _counts(failures_and_passes: Iterable[int]) -> Counts:
    failures, passes = failures_and_passes
    return Counts(failures, failures + passes)
