"""The hunt for a culprit among versions, some of which may be hinted at or untestable."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from noisect.errors import InputError
from noisect.searches.base import Verdict
from noisect.searches.change.history import History
from noisect.searches.change.skips import Skips
from noisect.searches.sets.planning import Workers
from noisect.searches.sets.steering import Answers, Inquiry, Now
from noisect.searches.sets.suspects import Suspects, Weights
from noisect.stats.rates import Counts, Floats, Ints

# Hints only steer. The even prior decides, so a wrong hint costs tests and never the error rate.
_HINT_SHARE = 0.8


@dataclass(frozen=True)
class Step:
    """A change in a measurement. An `effect` of 0.1 is 10% higher, and `interval` is the effect's.

    `whole` is the effect between the two ends, if this step explains only part of it.
    """

    before: float
    after: float
    effect: float
    interval: tuple[float, float]
    whole: float | None


@dataclass(frozen=True)
class Conclusion:
    confidence: float
    candidates: Ints
    reason: str
    before: Counts
    after: Counts
    rose: bool | None = None
    step: Step | None = None


class VersionInquiry(Inquiry[Now]):
    def __init__(
        self,
        history: History,
        evidence: Answers[Now],
        weights: Sequence[float] | None,
        confidence: float,
    ) -> None:
        super().__init__(history, evidence, confidence)
        self._history = history
        self._hints = None if weights is None else _hints(weights, history.given)

    def next_noted(self, workers: Workers, rng: np.random.Generator) -> tuple[int, Any]:
        """A position to test, and a JSON note that must come back with the answer."""
        skips = self._current_skips()
        if skips and skips.to_retry is not None and skips.to_retry not in workers.waiting:
            return skips.to_retry, None
        if skips and not self.now.tests:
            return skips.farthest(), None
        return self._next_noted(workers, rng)

    def add_noted(self, position: int, answer: Any, note: Any) -> None:
        self.add(position, answer)

    def conclude(self) -> Conclusion:
        """What the verdict rests on. Its `reason` is a sentence, except while undecided."""
        now, verdict = self.now, self.verdict
        if verdict == Verdict.FOUND:
            found = self._found()
            rest = "one of these on, and those that would tell them apart can't be tested."
            rest = "this version on." if len(found.candidates) == 1 else rest
            return replace(found, reason=f"{found.reason} from {rest}")
        if verdict == Verdict.NONE:
            cleared = self._cleared()
            hidden = (
                "The versions that can be tested are alike. If there is a culprit, it is one of "
                "these, which can't be checked."
            )
            reason = hidden if len(cleared.candidates) else cleared.reason
            return replace(cleared, reason=reason)
        counts = now.tally.split(now.suspects.leader)
        if verdict == Verdict.AMBIGUOUS:
            reason = "Too few versions can be tested to compare any. Check why the test skips."
            return Conclusion(1.0, np.arange(self._history.size - 1), reason, *counts)
        likely = now.suspects.credible(self.confidence)
        return Conclusion(now.suspects.leading_chance, likely, "", *counts)

    @abstractmethod
    def _decide(self, now: Now) -> Verdict: ...

    @abstractmethod
    def _found(self) -> Conclusion:
        """Its `reason` says what changes."""

    @abstractmethod
    def _cleared(self) -> Conclusion:
        """Its `reason` says, in a sentence, what is ruled out."""

    def _next_noted(self, workers: Workers, rng: np.random.Generator) -> tuple[int, Any]:
        return self.next(workers, rng), None

    def _current_skips(self) -> Skips | None:
        self._current_terms()
        return self._skips

    def _toward(self, end: int) -> int:
        """An end, or the way to the outermost testable version if that is not yet known."""
        return int(self._skips.middles(np.array([end]))[0]) if self._skips else end

    def _beyond_ends(self) -> Ints:
        """The candidates that the outermost testable versions do not separate."""
        first, last = self._history.holds(np.array(self.ends), np.arange(self._history.size - 1))
        return np.flatnonzero(first | ~last)

    def _survey(self) -> tuple[Weights, tuple[int, int]]:
        """Candidates that no test tells apart count as one."""
        self._blind = False
        self._skips: Skips | None = None
        size = self._history.size - 1
        ends, even, hints = (0, size), np.ones(size), self._hints
        if self.skipped:
            skips = Skips(self._history, self.skipped, set(self.evidence.answered))
            self._blind = len(skips.open) < 2 or skips.stand_ins.max() < 0
            if not self._blind:
                self._skips, ends = skips, (int(skips.open[0]), int(skips.open[-1]))
                even = (skips.stand_ins == np.arange(size)).astype(float)
                if hints is not None:
                    hints = np.bincount(skips.stand_ins + 1, hints, size + 1)[1:].astype(float)
        self._hinted = None if hints is None else Weights(hints)
        return Weights(even), ends

    def _judge(self, now: Now) -> Verdict:
        return Verdict.AMBIGUOUS if self._blind else self._decide(now)

    def _steering(self, now: Now) -> Suspects:
        belief = now.steering
        return now.under(self._hinted) if self._hinted and belief is now.suspects else belief

    def _testable(self, positions: Ints) -> Ints:
        return self._skips.alternatives(positions) if self._skips else positions

    def _chance_testable(self, positions: Ints) -> Floats | float:
        return self._skips.chance_testable(positions) if self._skips else 1.0


def _hints(weights: Sequence[float], order: Ints) -> Floats:
    given = np.asarray(weights, dtype=float)
    if given.shape != order.shape:
        raise InputError(f"Give one weight a version: got {given.size} for {len(order)} versions.")
    hints = given[order[1:]]
    if not (np.isfinite(given).all() and given.min() >= 0 and hints.any()):
        raise InputError("Weights must be finite and from 0 up, with some candidate's above 0.")
    hints /= hints.max()
    return np.asarray(_HINT_SHARE * hints / hints.sum() + (1 - _HINT_SHARE) / len(hints))
