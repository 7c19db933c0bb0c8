"""The subsets of items that can be asked, where an item may need the company of earlier ones."""

from collections import Counter
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from noisect.searches.sets.confirming import Pair
from noisect.searches.sets.evidence import Belief
from noisect.searches.sets.knowledge import Scope
from noisect.searches.sets.outcomes import Outcomes
from noisect.searches.sets.suspects import Weights
from noisect.searches.sets.tally import Spans
from noisect.stats.rates import Floats, Ints

_NEEDS_COMPANY = 0.22  # The prior chance: most causes are one item.
_SKIP_AVERSION = 3  # A subset that was skipped once is worth an eighth of one that was not.


class Subsets:
    """Of n items, question k <= n is the first k, and question n + 1 + i is item i alone.

    Candidate i is "item i is enough", and candidate n + i is "item i completes a group". The
    first k items show the symptom from some k on whether it takes one item, either of two, or
    both, so one culprit describes all of these, and the item alone then tells them apart.
    """

    def __init__(self, size: int) -> None:
        self.size = size

    def alone(self, item: int) -> int:
        return self.size + 1 + item if item else 1

    def is_single(self, position: int) -> bool:
        return position == 1 or position > self.size

    def members(self, position: int) -> slice:
        alone = position - self.size - 1
        return slice(position) if alone < 0 else slice(alone, alone + 1)

    def spans(self, position: int) -> Spans:
        size, alone = self.size, position - self.size - 1
        return np.array([0, position, size, size + position] if alone < 0 else [alone, alone + 1])

    def cuts(self, positions: Ints) -> Ints:
        firsts, alone = positions[positions <= self.size], positions[positions > self.size]
        return np.concatenate(
            [firsts, firsts + self.size, alone - self.size - 1, alone - self.size]
        )

    def holds(self, positions: Ints, candidates: Ints) -> NDArray[np.bool_]:
        asked = positions[:, None]
        alone = candidates == asked - self.size - 1
        return np.where(asked <= self.size, candidates % self.size < asked, alone)

    def around(self, candidates: Ints) -> list[Ints]:
        items = candidates % self.size
        return [items, items + 1, items[items > 0] + self.size + 1]


class SubsetScope(Scope):
    """`odds()` gives the prior over the items."""

    def __init__(
        self,
        subsets: Subsets,
        odds: Callable[[], Floats],
        outcomes: Outcomes,
        skipped: Counter[int],
    ) -> None:
        self._subsets, self._outcomes, self._skipped = subsets, outcomes, skipped
        self.has_skips = bool(skipped)
        weights = np.outer([1 - _NEEDS_COMPANY, _NEEDS_COMPANY], odds())
        weights[1, 0] = 0  # The first item has no earlier ones.
        size = weights.shape[1]
        # Some commands cannot run with no items at all.
        first = self._is_refused(0) and size > 1
        self.prior, self.ends = Weights(weights.ravel()), (int(first), size)

    def pairs(self, candidate: int) -> list[Pair]:
        """An item alone beside no items; or else the items before it, without it and with it."""
        needs_company, item = divmod(candidate, self._subsets.size)
        if needs_company or self.ends[0] or not self.can_run_alone(item):
            pair = item, item + 1
        else:
            pair = 0, self._subsets.alone(item)
        return [] if any(map(self._is_refused, pair)) else [pair]

    def suspect_of(self, pair: Pair) -> int:
        before, size = pair[0], self._subsets.size
        if not before:
            return int(self._subsets.members(pair[1]).stop) - 1
        # Either way the pair differs by one item, which may have been unable to show more.
        return before if self.pairs(before) == [pair] else size + before

    def can_run_alone(self, item: int) -> bool:
        return not self._is_refused(self._subsets.alone(item))

    def _is_refused(self, position: int) -> bool:
        return self._skipped[position] > 1 and position not in self._outcomes.answered

    def chance_testable(self, positions: Ints) -> Floats | float:
        if not self._skipped:
            return 1.0
        answers = np.array([self._outcomes.counts(at).tests + 1 for at in positions.tolist()])
        skips = np.array([self._skipped[at] for at in positions.tolist()])
        return np.asarray((answers / (answers + skips)) ** _SKIP_AVERSION)


def item_chances(belief: Belief) -> Floats:
    """For each item, the chance that it is to blame, alone or in company."""
    return np.asarray(belief.suspects.probabilities().reshape(2, -1).sum(axis=0))
