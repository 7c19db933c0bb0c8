"""What can be asked of a history, some of whose versions may be hinted at or untestable."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from noisect.errors import InputError
from noisect.searches.change.history import History
from noisect.searches.change.skips import Skips
from noisect.searches.sets.confirming import Pair
from noisect.searches.sets.knowledge import Scope
from noisect.searches.sets.suspects import Weights
from noisect.searches.sets.tally import covers
from noisect.stats.rates import Floats, Ints

# The rest is spread evenly, so that a wrong hint costs few tests.
_HINT_SHARE = 0.8


class VersionScope(Scope):
    """Candidates that no test tells apart count as one. `skips` is None if there are none.

    Below a `ceiling`, that version stands for the bad end, and `outermost` keeps the real ends.
    """

    def __init__(
        self,
        history: History,
        hints: Floats | None,
        answered: Collection[int],
        skipped: Counter[int],
        ceiling: int | None = None,
    ) -> None:
        self.history, self._answered, self._ceiling = history, answered, ceiling
        self.skips: Skips | None = None
        self._pairs: dict[int, list[Pair]] = {}
        size, self.has_skips = history.size - 1, bool(skipped)
        self.ends, even = (0, size), np.ones(size)
        if skipped:
            skips = Skips(history, skipped, set(answered))
            self.blind = len(skips.open) < 2 or skips.stand_ins.max() < 0
            if not self.blind:
                self.skips, self.ends = skips, (int(skips.open[0]), int(skips.open[-1]))
                even = (skips.stand_ins == np.arange(size)).astype(float)
                if hints is not None:
                    hints = np.bincount(skips.stand_ins + 1, hints, size + 1)[1:].astype(float)
        self.outermost = self.ends
        if ceiling is not None and (below := self._below(ceiling, even)).any():
            self.ends, even, hints = (self.ends[0], ceiling), below, None
        self.prior, self.hints = Weights(even), None if hints is None else Weights(hints)

    def pairs(self, candidate: int) -> list[Pair]:
        """The first testable versions that hold it, each with its nearest testable ancestors."""
        if candidate not in self._pairs:
            history, version = self.history, candidate + 1
            firsts = self._nearest_testable([version], history.children)
            self._pairs[candidate] = [
                (parent, first)
                for first in sorted(firsts)
                if not any(other < first and history.includes(first, other) for other in firsts)
                for parent in self._nearest_testable(history.parents(first), history.parents)
                or self._on_another_branch(version)
            ]
        return self._pairs[candidate]

    def suspect_of(self, pair: Pair) -> int:
        return pair[1] - 1

    def scout(self, waiting: Collection[int]) -> int | None:
        if not (skips := self.skips):
            return None
        if skips.to_retry is not None and skips.to_retry not in waiting:
            return skips.to_retry
        return None if self._answered else skips.farthest()

    def untried(self, pair: Pair) -> int | None:
        unanswered = [version for version in pair if version not in self._answered]
        if not (self.skips and unanswered):
            return None
        return int(self.skips.middles(np.array(unanswered))[0])

    def alternatives(self, positions: Ints) -> Ints:
        positions = self.skips.alternatives(positions) if self.skips else positions
        if (ceiling := self._ceiling) is None:
            return positions
        below = covers(self.history.spans(ceiling), positions - 1) | (positions == 0)
        return np.where(below, positions, ceiling)

    def chance_testable(self, positions: Ints) -> Floats | float:
        return self.skips.chance_testable(positions) if self.skips else 1.0

    def brought_by(self, pairs: Sequence[Pair]) -> Ints:
        """The candidates that set each of these pairs apart."""
        apart = [self._held_by(version) ^ self._held_by(parent) for parent, version in pairs]
        return np.flatnonzero(np.all(apart, axis=0))

    def beyond_ends(self) -> Ints:
        """The candidates that the outermost testable versions do not separate."""
        first, last = map(self._held_by, self.outermost)
        return np.flatnonzero(first | ~last)

    def _below(self, ceiling: int, weights: Floats) -> Floats:
        """The weights of the candidates that the ceiling's ancestors can tell apart."""
        below = self._held_by(ceiling) * weights
        for candidate in np.flatnonzero(below * self.skips.blocked[1:]) if self.skips else ():
            firsts = (first for _, first in self.pairs(int(candidate)))
            below[candidate] *= all(self.history.includes(ceiling, first) for first in firsts)
        return np.asarray(below)

    def _held_by(self, version: int) -> NDArray[np.bool_]:
        return covers(self.history.spans(version), np.arange(self.history.size - 1))

    def _on_another_branch(self, version: int) -> list[int]:
        """One to stand for the parent of a version none of whose ancestors can be tested."""
        others = (v for v in sorted(self._answered) if not self.history.includes(v, version))
        return list(islice(others, 1))

    def _nearest_testable(
        self, versions: Iterable[int], beyond: Callable[[int], Iterable[int]]
    ) -> list[int]:
        """These versions, with each that cannot be tested replaced by those `beyond` it."""
        found: list[int] = []
        seen, waiting = set(), list(versions)[::-1]
        while waiting:
            if (version := waiting.pop()) not in seen:
                seen.add(version)
                if self.skips and self.skips.blocked[version]:
                    waiting.extend(beyond(version))
                else:
                    found.append(version)
        return found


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
