"""Confirming by a coin: it picks which of two questions is asked, and a bet is placed on it.

Any kind of question and of answer will do. stats/bets.py says why the verdicts hold.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Protocol

import numpy as np

from noisect.stats import bets, shares
from noisect.stats.rates import Floats


class Purpose(StrEnum):
    """Why a test was drawn. Journals store these values."""

    NAME = "name"  # to show that a suspect differs from its parent
    CLEAR = "clear"  # to show that the ends do not differ
    ENDS = "ends"  # to compare the ends, with no bet


class Note(NamedTuple):
    """What must come back with an answer. Journals store it as a list, in this order."""

    purpose: str
    tails: int  # the question with fewer candidates
    heads: int
    toss: int = 0  # the number of the toss, from 1
    size: int = 1  # how many tests it decided


class Request(NamedTuple):
    position: int
    note: Note | None = None


class Bettor(Protocol):
    """Turns the values from one toss into gains, by a model that has seen none of them."""

    def differs(self, values: Sequence[float], heads: bool) -> float:
        """The gain of a bet that is fair if the two questions are alike."""

    def falls_short(self, values: Sequence[float], heads: bool) -> Floats:
        """A gain for each change that `none` rules out, of a bet that is fair if it is real."""


@dataclass
class _Toss:
    bettor: Bettor
    heads: bool
    values: list[float] = field(default_factory=list)
    tests: int = 0  # with those that were skipped


class Confirmation:
    """The tosses under way, and the wealth won so far for each claim."""

    def __init__(self, split: shares.Split) -> None:
        self._split = split
        self._tossed = 0
        self._open: dict[int, _Toss] = {}
        self._ranks: dict[int, int] = {}  # of the suspects, in the order of their first bets
        # Wealth by (tails, heads). A change stays ruled out once its bet has peaked high enough.
        self._differs: dict[tuple[int, int], float] = {}
        self._falls_short: dict[tuple[int, int], Floats] = {}
        self._peaks: dict[tuple[int, int], Floats] = {}

    def toss(
        self, purpose: Purpose, pair: tuple[int, int], size: int, rng: np.random.Generator
    ) -> list[Request]:
        """`size` tests of one of the pair (tails, heads)."""
        self._tossed += 1
        return [Request(pair[rng.integers(2)], Note(purpose, *pair, self._tossed, size))] * size

    def add(
        self, position: int, value: float | None, note: Note, bettor: Callable[[Note], Bettor]
    ) -> bool:
        """Take in one value or a skip, and say whether that settled a bet on its toss."""
        self._tossed = max(self._tossed, note.toss)
        if note.toss not in self._open:
            self._open[note.toss] = _Toss(bettor(note), position == note.heads)
        toss, pair = self._open[note.toss], (note.tails, note.heads)
        toss.tests += 1
        if value is not None:
            toss.values.append(value)
        if toss.tests < note.size:
            return False
        del self._open[note.toss]
        if not toss.values:
            return False
        if note.purpose == Purpose.NAME:
            self._ranks.setdefault(note.heads, len(self._ranks) + 1)
            gain = toss.bettor.differs(toss.values, toss.heads)
            self._differs[pair] = self._differs.get(pair, 0) + gain
        else:
            gains = toss.bettor.falls_short(toss.values, toss.heads)
            self._falls_short[pair] = wealths = self._falls_short.get(pair, 0) + gains
            self._peaks[pair] = np.maximum(self._peaks.get(pair, 0), wealths)
        return True

    def closest(self, suspect: int, parents: Iterable[int]) -> int:
        """The parent that the suspect is least shown to differ from."""
        return min(parents, key=lambda parent: self._differs.get((parent, suspect), 0))

    def naming_risk(self, suspect: int, parents: Iterable[int]) -> float:
        """For a suspect that has been bet on. It must differ from each parent."""
        wealth = min((self._differs.get((parent, suspect), 0) for parent in parents), default=0)
        share = self._split.naming * shares.of_suspect(self._ranks[suspect])
        return float(bets.risk(wealth, share))

    def clearing_risk(self, ends: tuple[int, int]) -> float:
        wealth = self._peaks[ends].min() if ends in self._peaks else 0
        return float(bets.risk(wealth, self._split.clearing))
