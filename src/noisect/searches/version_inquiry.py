"""The hunt for a culprit among versions, some of which may be hinted at or untestable."""

from collections.abc import Sequence

import numpy as np

from noisect.beliefs.suspects import Suspects, Weights
from noisect.errors import InputError
from noisect.noise.rates import Floats, Ints
from noisect.searches.base import Verdict
from noisect.searches.evidence import Assessment, Evidence
from noisect.searches.history import History
from noisect.searches.inquiry import Inquiry
from noisect.searches.planning import Plan, Workers
from noisect.searches.skips import Skips

# Hints only steer. The even prior decides, so a wrong hint costs tests and never the error rate.
_HINT_SHARE = 0.8


class VersionInquiry(Inquiry):
    def __init__(
        self,
        history: History,
        evidence: Evidence,
        weights: Sequence[float] | None,
        confidence: float,
    ) -> None:
        super().__init__(history, evidence, confidence)
        self._history = history
        self._hints = None if weights is None else _hints(weights, history.given)

    def alike(self, candidate: int) -> Ints:
        """The candidates that no test can tell from this one."""
        if self._skips is None:
            return np.array([candidate])
        return np.flatnonzero(self._skips.stand_ins == candidate)

    def beyond_ends(self) -> Ints:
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

    def _judge(self, now: Assessment) -> Verdict:
        return Verdict.AMBIGUOUS if self._blind else super()._judge(now)

    def _steering(self, now: Assessment) -> Suspects:
        return now.under(self._hinted) if self._hinted else now.suspects

    def _testable(self, positions: Ints) -> Ints:
        return self._skips.alternatives(positions) if self._skips else positions

    def _chance_testable(self, positions: Ints) -> Floats | float:
        return self._skips.chance_testable(positions) if self._skips else 1.0

    def _make_plan(self, now: Assessment, workers: Workers, rng: np.random.Generator) -> Plan:
        skips = self._skips
        if skips and skips.to_retry is not None and skips.to_retry not in workers.waiting:
            return Plan(skips.to_retry)
        if skips and not now.tests:
            return Plan(skips.farthest())
        plan = super()._make_plan(now, workers, rng)
        if skips and now.clearing:
            plan.position = int(skips.middles(np.array([plan.position]))[0])
        return plan


def _hints(weights: Sequence[float], order: Ints) -> Floats:
    given = np.asarray(weights, dtype=float)
    if given.shape != order.shape:
        raise InputError(f"Give one weight a version: got {given.size} for {len(order)} versions.")
    hints = given[order[1:]]
    if not (np.isfinite(given).all() and given.min() >= 0 and hints.any()):
        raise InputError("Weights must be finite and from 0 up, with some candidate's above 0.")
    hints /= hints.max()
    return np.asarray(_HINT_SHARE * hints / hints.sum() + (1 - _HINT_SHARE) / len(hints))
