"""Versions that cannot be tested: where else to ask, and who can then no longer be told apart."""

from collections import Counter
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from noisect.searches.change.history import History
from noisect.searches.sets.tally import covers
from noisect.stats.rates import Floats, Ints

# This many skips with no answer among them make a stretch, whose small gaps are taken on trust.
_STRETCH_SKIPS = 10
_STRETCH_GAP = 1 / 4
# Once any version has been both skipped and answered, one skip no longer writes a version off.
TRIES_IF_ERRATIC = 6
_SKIPS_AN_ANSWER = 5  # With more, a version is too dear to test for a mere check.


def skips_too_often(skips: int, answers: int) -> bool:
    return skips >= _SKIPS_AN_ANSWER * (answers + 1)


class Skips:
    """What follows from the skips and answers so far, by position in the history."""

    def __init__(self, history: History, skips: Counter[int], answered: set[int]) -> None:
        self._history = history
        erratic = bool(answered & skips.keys())
        # The first version to be skipped is tried again, to learn whether skips repeat.
        self.to_retry = None if erratic or max(skips.values()) > 1 else next(iter(skips))
        tries = TRIES_IF_ERRATIC if erratic else 1 if self.to_retry is None else 2
        refused = {v for v, count in skips.items() if count >= tries} - answered
        # The two ends stand in as answered, so that every version lies in some gap.
        self._known: Ints = np.array([-1, *sorted(refused | answered), history.size])
        self._refused = np.isin(self._known, list(refused))
        run = np.cumsum(~self._refused)
        self._run_skips = np.bincount(run, self._refused)[run] * self._refused

        self.blocked: NDArray[np.bool_] = np.zeros(history.size, dtype=bool)
        self.blocked[list(refused)] = True
        for number in np.unique(run[self._run_skips >= _STRETCH_SKIPS]):
            stretch = self._known[self._refused & (run == number)]
            for gap in np.flatnonzero(np.diff(stretch) <= _STRETCH_GAP * np.ptp(stretch)):
                self.blocked[stretch[gap] : stretch[gap + 1]] = True
        self.open: Ints = np.flatnonzero(~self.blocked)

    def alternatives(self, positions: Ints) -> Ints:
        """Open versions to try in place of these, on either side."""
        after = self.open.searchsorted(positions)
        nearest = self.open[np.clip([after - 1, after], 0, len(self.open) - 1)].ravel()
        return self.middles(nearest)

    def middles(self, positions: Ints) -> Ints:
        """Halving the gap beside a skip finds the end of a stretch in few tests."""
        high = self._known.searchsorted(positions)
        beside_skip = (self._refused[high] | self._refused[high - 1]) & (
            self._known[high] != positions
        )
        return np.where(beside_skip, (self._known[high - 1] + self._known[high]) // 2, positions)

    def farthest(self) -> int:
        """With nothing but skips to go by: an end, or else the middle of the widest gap."""
        for end in (self._history.size - 1, 0):
            if not self.blocked[end]:
                return end
        widest = np.argmax(np.diff(self._known))
        return int(self._known[widest : widest + 2].sum() // 2)

    def chance_testable(self, positions: Ints) -> Floats:
        """Lower near a skip, and more so the longer its run."""
        high = self._known.searchsorted(positions)
        low = high - 1
        across = (positions - self._known[low]) / (self._known[high] - self._known[low])
        in_stretch = (1 - across) * self._refused[low] + across * self._refused[high]
        run_skips = np.maximum(self._run_skips[low], self._run_skips[high])
        return np.asarray(1 - in_stretch * run_skips / (run_skips + 1))

    @cached_property
    def stand_ins(self) -> Ints:
        """For each candidate, the one that stands for all that no test can tell from it.

        That is -1 for a candidate in every possible test or in none: it looks like no change.
        """
        stand_ins = np.arange(-1, self._history.size - 1)
        # Versions look alike exactly when their earliest testable descendants are the same.
        earliest: dict[int, frozenset[int]] = {}
        standing: dict[frozenset[int], int] = {frozenset(): -1}
        # In a blocked chain, the last version speaks for all.
        chained = self.blocked & np.append(self.blocked[1:], False) & self._history.leads_to_next
        unchained = np.flatnonzero(~chained)
        last = np.repeat(unchained, np.diff(unchained, prepend=-1))
        for position in np.flatnonzero(self.blocked & ~chained)[::-1].tolist():
            children = last[list(self._history.children(position))].tolist()
            found = frozenset(v for child in children for v in earliest.get(child, (child,)))
            earliest[position] = found = self._earliest_of(found)
            stands = min(found) if len(found) == 1 else position
            stand_ins[position] = standing.setdefault(found, stands - 1)
        stand_ins = stand_ins[last[1:]]
        if self.blocked[0]:
            everyone = np.arange(len(stand_ins))
            in_all = [covers(self._history.spans(v), everyone) for v in earliest[last[0]]]
            stand_ins[np.all(in_all, axis=0)] = -1
        return stand_ins

    def _earliest_of(self, positions: frozenset[int]) -> frozenset[int]:
        if len(positions) < 2:
            return positions
        includes = self._history.includes
        return frozenset(
            v for v in positions if not any(includes(v, u) for u in positions if u < v)
        )
