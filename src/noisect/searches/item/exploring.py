"""Looking for a part of the list that shows the symptom when the whole list does not.

A later item may undo what an earlier one did, so a part leaves some out, or has them in another
order. This only picks where to search: the part gets an inquiry of its own, on fresh answers.
"""

import math
from collections import defaultdict

import numpy as np

from noisect.searches.item.mixed import pack, unpack
from noisect.stats.rates import Ints, log_jeffreys

# Keeping 1 in k + 1 items best parts a cause from k that undo it. A group wants most items kept.
_KEPT = (1 / 2, 1 / 4, 1 / 2, 1 / 8, 3 / 4, 1 / 16)
_KEPT_IF_SHUFFLED = (1, 1 / 2, 1, 1 / 8)  # Another order may be enough.
_SEEDS = 2**32
_MOST_TESTS = 100  # With the 850 that clear a test which never fails, that stays under 1,000.
# A part is searched at these odds that it fails more than the ends, which chance seldom reaches in
# so many tries. It is tested again while it has the lesser odds.
_ODDS_TO_SEARCH, _ODDS_TO_REPEAT = 1000, 3
_FEWEST_FAILURES = 2  # One may be a rare failure of the test's own.


def items_of(part: str, size: int) -> Ints:
    """A part is a packed set of the whole list, and then perhaps the seed of another order."""
    packed, _, seed = part.partition(":")
    items = np.flatnonzero(unpack(packed, size))
    # Journals keep the seed, and this generator is the one whose numbers NumPy never changes.
    return np.random.RandomState(int(seed)).permutation(items) if seed else items


class Explorer:
    """Parts are drawn from the items in `pool`, in the form that `items_of` reads."""

    def __init__(self, size: int, pool: Ints, shuffles: bool) -> None:
        self._size, self._pool, self._shuffles = size, pool, shuffles
        self._counts: defaultdict[str, Ints] = defaultdict(_no_answers)
        self._tests = self._turns = 0
        self._promising: str | None = None

    def next(self, waiting: int, rng: np.random.Generator) -> str | None:
        """A part for every other question. `waiting` parts have been asked and not answered."""
        self._turns += 1
        if self._turns % 2 or len(self._pool) < 2 or self._tests + waiting >= _MOST_TESTS:
            return None
        if self._promising:
            return self._promising
        shares, size = _KEPT_IF_SHUFFLED if self._shuffles else _KEPT, len(self._pool)
        kept = np.clip(
            round(shares[self._turns // 2 % len(shares)] * size), 1, size - (not self._shuffles)
        )
        members = np.zeros(self._size, dtype=bool)
        members[rng.choice(self._pool, kept, replace=False)] = True
        return pack(members) + (f":{rng.integers(_SEEDS)}" if self._shuffles else "")

    def add(self, part: str, answer: bool | None, ends: Ints) -> bool:
        """Whether the part now clearly fails more than the `ends`, given as [failures, passes]."""
        self._tests += 1
        counts = self._counts[part]
        if answer is not None:
            counts[int(not answer)] += 1
        own, others, shared = log_jeffreys(np.array([counts, ends, counts + ends]))
        worse = counts[0] * ends.sum() > ends[0] * counts.sum()
        log_odds = own + others - shared if worse else -math.inf
        if answer is not None and log_odds >= math.log(_ODDS_TO_REPEAT):
            self._promising = self._promising or part
        elif part == self._promising:
            self._promising = None
        return bool(log_odds >= math.log(_ODDS_TO_SEARCH) and counts[0] >= _FEWEST_FAILURES)

    def stop(self) -> None:
        self._tests = _MOST_TESTS


def _no_answers() -> Ints:
    return np.zeros(2, dtype=np.int64)
