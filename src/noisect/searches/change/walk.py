"""With no good end: walking back along the mainline until the symptom is rarer.

It only picks where a search starts, and takes none of the allowed error.
"""

import math
from collections import Counter
from enum import Enum, auto
from typing import Any, NamedTuple

from noisect.searches.change.history import History
from noisect.searches.change.ledger import VersionLedger
from noisect.stats.rates import Counts

_GROWTH = 4  # Going too far costs the search two bits at most, and each step costs a failure.
_FAILURES_AT_BAD_END = 3  # They give the rate to a factor of 2.
_RARER, _HIGHEST_RATE = 1 / 4, 0.9  # Wald's test is between the rate so far, and this share of it.
# Its odds. To go on by mistake costs little. To stop does, and to give up is the walk's verdict.
_TO_GO_ON, _TO_STOP, _TO_GIVE_UP = math.log(3), math.log(12), math.log(100)
_SKIPS = 3  # with no answer, before a version is passed over


class Finding(Enum):
    UNKNOWN = auto()  # It takes more tests.
    ALIKE = auto()  # It has the symptom.
    RARER = auto()
    UNTESTABLE = auto()


class Stand(NamedTuple):
    """The version that the walk has come to, so many steps of the mainline `back`."""

    finding: Finding
    position: int
    back: int


class Walk:
    def __init__(self, history: History) -> None:
        self.ledger = VersionLedger(history)
        self._mainline = history.mainline[::-1]
        self._skips: Counter[int] = Counter()
        self._refuted: set[int] = set()

    def add(self, position: int, answer: Any) -> None:
        if answer is None:
            self._skips[position] += 1
        else:
            self.ledger.add(position, answer)

    def refute(self, stand: Stand) -> None:
        """Hear that a version which seemed rarer is not."""
        self._refuted.add(stand.back)

    def stand(self) -> Stand:
        """What to test next, or a good end; or else the oldest version that has the symptom."""
        seen, oldest = self._counts(0), len(self._mainline) - 1
        if self._is_untestable(0):
            return self._at(0, Finding.UNTESTABLE)
        if seen.failures < _FAILURES_AT_BAD_END:
            return self._at(0, Finding.UNKNOWN)
        alike, back, barriers = 0, 0, list[int]()
        while not barriers or barriers[0] > alike + 1:
            # One that cannot be tested may lie in a broken stretch, so look a step beyond it.
            if back < oldest and len(barriers) < 2:
                step = back = min(_GROWTH * (back or 1), oldest)
            elif barriers:
                step = (alike + barriers[0]) // 2
            else:
                break
            finding = self._judge(step, seen, _TO_GO_ON)
            if finding == Finding.ALIKE:
                alike, seen = step, seen + self._counts(step)
                barriers = [barrier for barrier in barriers if barrier > step]
            elif finding == Finding.UNTESTABLE:
                barriers = sorted([*barriers, step])
            else:
                return self._at(step, finding)
            back = oldest if len(barriers) >= 2 else back
        return self._at(alike, self._judge(alike, seen, _TO_GIVE_UP) if alike else Finding.ALIKE)

    def _judge(self, back: int, seen: Counts, enough: float) -> Finding:
        if back in self._refuted:
            return Finding.ALIKE
        if self._is_untestable(back):
            return Finding.UNTESTABLE
        counts, rate = self._counts(back), min(seen.rate, _HIGHEST_RATE)
        log_odds = counts.passes * math.log((1 - rate) / (1 - _RARER * rate))
        log_odds -= counts.failures * math.log(_RARER)
        if log_odds >= enough:
            return Finding.ALIKE
        return Finding.RARER if log_odds <= -_TO_STOP else Finding.UNKNOWN

    def _is_untestable(self, back: int) -> bool:
        position = int(self._mainline[back])
        skips = self._skips[position] + self.ledger.other_runs(position)
        return skips >= _SKIPS * (1 + 2 * self._counts(back).tests)

    def _counts(self, back: int) -> Counts:
        return self.ledger.own(int(self._mainline[back]))

    def _at(self, back: int, finding: Finding) -> Stand:
        return Stand(finding, int(self._mainline[back]), back)
