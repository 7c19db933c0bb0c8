"""What can be asked of a history, some of whose versions may be hinted at or untestable."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from noisect.errors import InputError
from noisect.searches.change.history import History
from noisect.searches.change.skips import Skips
from noisect.searches.sets.knowledge import Scope
from noisect.searches.sets.suspects import Weights
from noisect.stats.rates import Floats, Ints

# Hints only steer. The even prior decides, so a wrong hint costs tests and never the error rate.
_HINT_SHARE = 0.8


class VersionScope(Scope):
    """Candidates that no test tells apart count as one. `skips` is None if there are none."""

    def __init__(
        self,
        history: History,
        hints: Floats | None,
        answered: Collection[int],
        skipped: Counter[int],
    ) -> None:
        self.history, self._answered = history, answered
        self.skips: Skips | None = None
        size = history.size - 1
        self.ends, even = (0, size), np.ones(size)
        if skipped:
            skips = Skips(history, skipped, set(answered))
            self.blind = len(skips.open) < 2 or skips.stand_ins.max() < 0
            if not self.blind:
                self.skips, self.ends = skips, (int(skips.open[0]), int(skips.open[-1]))
                even = (skips.stand_ins == np.arange(size)).astype(float)
                if hints is not None:
                    hints = np.bincount(skips.stand_ins + 1, hints, size + 1)[1:].astype(float)
        self.prior, self.hints = Weights(even), None if hints is None else Weights(hints)

    def scout(self, waiting: Collection[int]) -> int | None:
        if not (skips := self.skips):
            return None
        if skips.to_retry is not None and skips.to_retry not in waiting:
            return skips.to_retry
        return None if self._answered else skips.farthest()

    def toward(self, end: int) -> int:
        return int(self.skips.middles(np.array([end]))[0]) if self.skips else end

    def alternatives(self, positions: Ints) -> Ints:
        return self.skips.alternatives(positions) if self.skips else positions

    def chance_testable(self, positions: Ints) -> Floats | float:
        return self.skips.chance_testable(positions) if self.skips else 1.0

    def lookalikes(self, candidate: int) -> Ints:
        """The candidates that this one stands for."""
        skips = self.skips
        return np.flatnonzero(skips.stand_ins == candidate) if skips else np.array([candidate])

    def brought_by(self, version: int, parents: Sequence[int]) -> Ints:
        """The candidates that a version holds, and none of these others."""
        holds = self.history.holds(np.array([version, *parents]), np.arange(self.history.size - 1))
        return np.flatnonzero(holds[0] & ~holds[1:].any(axis=0))

    def beyond_ends(self) -> Ints:
        """The candidates that the outermost testable versions do not separate."""
        first, last = self.history.holds(np.array(self.ends), np.arange(self.history.size - 1))
        return np.flatnonzero(first | ~last)

    def sides(self, candidate: int) -> tuple[int, list[int]]:
        """The candidate's nearest testable version, and that one's nearest testable ancestors."""
        history, skips, version = self.history, self.skips, candidate + 1
        if skips is None:
            return version, list(history.parents(version))
        while skips.blocked[version] and history.children(version):
            version = min(history.children(version))
        parents: list[int] = []
        seen, waiting = set(), list(history.parents(version))
        while waiting:
            if (at := waiting.pop()) not in seen:
                seen.add(at)
                if skips.blocked[at]:
                    waiting.extend(history.parents(at))
                else:
                    parents.append(at)
        return version, [] if skips.blocked[version] else parents


def checked_hints(weights: Sequence[float], history: History) -> Floats:
    """The caller's weights, one a version, as a prior over the candidates."""
    given = np.asarray(weights, dtype=float)
    if given.shape != history.given.shape:
        raise InputError(
            f"Give one weight a version: got {given.size} for {history.size} versions."
        )
    hints = given[history.given[1:]]
    if not (np.isfinite(given).all() and given.min() >= 0 and hints.any()):
        raise InputError("Weights must be finite and from 0 up, with some candidate's above 0.")
    hints /= hints.max()
    return np.asarray(_HINT_SHARE * hints / hints.sum() + (1 - _HINT_SHARE) / len(hints))
