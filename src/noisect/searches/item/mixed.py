"""Mixed subsets, which need no earlier answer and so suit many workers.

Their answers become the prior. They get rates of their own, since how often a mixed subset fails
depends on how many items are to blame.
"""

import base64
import zlib

import numpy as np
from numpy.typing import NDArray

from noisect.searches.item.subsets import item_chances
from noisect.searches.sets.confirming import Pair
from noisect.searches.sets.evidence import Assessment
from noisect.searches.sets.tally import Tally
from noisect.stats.rates import Floats, RateFit

Members = NDArray[np.bool_]

_DYADIC_UNTIL = 0.15  # These questions give way to chosen ones when an item is this likely.
_MOST_LOG_ODDS = 25  # against any item, so that later answers can still raise it
_FAILURES_TO_DOUBT = 6  # Half of these subsets lack a single cause, so this many seldom all fail.
# Only the ends can show that there is no culprit, so one question in six goes to them, and every
# other one once this many answers all agree.
_END_EVERY, _ALL_ALIKE = 6, 24
_UNLIKELY = 0.1  # An item with less than this part of an even chance needs no digits of its own.


class MixedSubsets:
    def __init__(self, size: int) -> None:
        self._tally = Tally(size)
        self._asked = 0
        self._skipped = False

    def any(self) -> bool:
        return bool(self._tally.total.any())

    def add(self, members: Members, answer: bool | None) -> None:
        if answer is None:
            self._skipped = True
        else:
            spans = np.flatnonzero(np.diff(members, prepend=False, append=False))
            self._tally.add(spans, answer, not answer)

    def odds(self) -> Floats:
        """For each item, its odds against the likeliest."""
        logs = RateFit(self._tally.inside, self._tally.total).log_evidence
        odds = np.exp(np.maximum(logs - logs.max(), -_MOST_LOG_ODDS))
        return np.repeat(odds, np.diff(self._tally.edges))

    def next(
        self, belief: Assessment, ends: Pair, passed_with_none: bool, rng: np.random.Generator
    ) -> Members | int | None:
        """A subset, an end, or None if it is time for chosen questions.

        The subsets are the binary digits of the belief's distribution function (section 4.2), and
        then parities of random sets of digits, which guard the digits better than repeats would.
        """
        failures, passes = total = self._tally.total
        if self._skipped:
            return None
        if failures >= _FAILURES_TO_DOUBT and not passes:
            return None if passed_with_none else ends[0]
        chances = item_chances(belief)
        chances /= chances.sum()
        if chances.max() > _DYADIC_UNTIL:
            return None
        self._asked += 1
        every = 2 if total.max() >= _ALL_ALIKE and not total.min() else _END_EVERY
        if self._asked % every == 0:
            return ends[self._asked // every % 2]
        least = chances.min(where=chances > _UNLIKELY / len(chances), initial=1)
        digits = int(np.ceil(-np.log2(least)))
        cells = ((chances.cumsum() - chances / 2) * 2**digits).astype(np.int64)
        digit = self._asked - self._asked // _END_EVERY
        mask = 1 << digits - digit if digit <= digits else rng.integers(1, 2**digits)
        return np.asarray(np.bitwise_count(cells & mask) % 2 == rng.integers(2))


def pack(members: Members) -> str:
    return base64.b64encode(zlib.compress(np.packbits(members).tobytes())).decode()


def unpack(text: str, size: int) -> Members:
    packed = np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype=np.uint8)
    return np.unpackbits(packed, count=size).astype(bool)
