"""Signs that the answers so far have misled the belief, as after a burst or an outage."""

import math

from noisect.searches.sets.confirming import Pair
from noisect.stats.rates import Counts

# A sound belief turns to another suspect long before the bets on one have lost this much. One that
# does not keeps this share of its answers' weight.
_LOSS, KEPT_AFTER_LOSS = math.log(20), 0.4
# Bets neither win nor lose while nothing fails. A steady test gives so long a drought one chance
# in 3,000, so what failed before was something else, and the belief starts anew.
_DROUGHT = 8


class Setbacks:
    """Each method says whether this is a setback, and then counts from nothing again."""

    def __init__(self) -> None:
        self._gains: dict[Pair, float] = {}
        self._drought = 0.0  # -log of the chance of the latest run of passes

    def is_heavy_loss(self, pair: Pair, gain: float) -> bool:
        self._gains[pair] = self._gains.get(pair, 0) + gain
        if lost := self._gains[pair] <= -_LOSS:
            self._gains.clear()
        return lost

    def is_drought(self, counts: Counts, failed: bool) -> bool:
        """`counts` are those of the question that was answered."""
        rate = counts.failures / (counts.tests + 1)
        self._drought = 0 if failed else self._drought - math.log1p(-rate)
        if dry := self._drought >= _DROUGHT:
            self._drought = 0
        return dry
