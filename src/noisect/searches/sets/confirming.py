"""Confirming by a coin: it picks which of two questions is asked, and a bet is placed on it.

Any kind of question and of answer will do. stats/bets.py says why the verdicts hold.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, Protocol

import numpy as np

from noisect.stats import bets, shares
from noisect.stats.rates import TINY, Floats

Pair = tuple[int, int]  # (tails, heads)

EVEN_CHANCE = 0.5


class Purpose(StrEnum):
    """Why a test was drawn. Journals store these values."""

    NAME = "name"  # to show that a suspect differs from its parent
    CLEAR = "clear"  # to show that the ends do not differ
    ENDS = "ends"  # to compare two questions, with no bet


class Note(NamedTuple):
    """What must come back with an answer. Journals store it as a list, in this order."""

    purpose: str
    tails: int  # the question with fewer candidates
    heads: int
    toss: int = 0  # the number of the toss, from 1
    size: int = 1  # how many tests it decided
    chance: float = EVEN_CHANCE  # of heads

    @property
    def pair(self) -> Pair:
        return self.tails, self.heads

    def stored(self) -> list[Any]:
        return list(self[:-1] if self.chance == EVEN_CHANCE else self)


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
    """The tosses under way, and the wealth won so far for each claim.

    Several may draw on one `purse`, and then keep within one allowed error together.
    """

    def __init__(self, split: shares.Split, purse: shares.Purse | None = None) -> None:
        self._split, self._purse = split, purse or shares.Purse(split.naming)
        self._tossed = 0
        self._open: dict[int, _Toss] = {}
        self._balances: dict[Pair, float] = {}
        # A change stays ruled out once its bet has peaked high enough.
        self._falls_short: dict[Pair, Floats] = {}
        self._peaks: dict[Pair, Floats] = {}

    def toss(self, kind: Note, rng: np.random.Generator) -> list[Request]:
        """The tests of a new toss of this kind, all of one of its pair."""
        self._tossed += 1
        side = kind.heads if rng.random() < kind.chance else kind.tails
        return [Request(side, kind._replace(toss=self._tossed))] * kind.size

    def add(
        self, position: int, value: float | None, note: Note, bettor: Callable[[Note], Bettor]
    ) -> float | None:
        """Take in one value or a skip. If that settles a bet for naming, give its gain."""
        self._tossed = max(self._tossed, note.toss)
        if note.toss not in self._open:
            self._open[note.toss] = _Toss(bettor(note), position == note.heads)
        toss, pair = self._open[note.toss], note.pair
        toss.tests += 1
        if value is not None:
            toss.values.append(value)
        if toss.tests < note.size:
            return None
        del self._open[note.toss]
        if not toss.values:
            return None
        if note.purpose == Purpose.NAME:
            if pair not in self._balances:
                self._purse.admit_suspect()
            gain = toss.bettor.differs(toss.values, toss.heads)
            self._balances[pair] = self._purse.settle(self._balances.get(pair, 0), gain)
            return gain
        gains = toss.bettor.falls_short(toss.values, toss.heads)
        self._falls_short[pair] = wealths = self._falls_short.get(pair, 0) + gains
        self._peaks[pair] = np.maximum(self._peaks.get(pair, 0), wealths)
        return None

    def forfeit(self) -> None:
        """Give up what the bets for naming have won, and keep their losses."""
        self._balances = {pair: min(balance, 0) for pair, balance in self._balances.items()}

    def naming_risk(self, pairs: Sequence[Pair]) -> float:
        """For a suspect that is named only if each of these pairs differs."""
        purse, balances = self._purse, self._balances
        money = (purse.money(balances[p]) if p in balances else purse.opening for p in pairs)
        return 1 / max(min(money, default=0), TINY)

    def clearing_risk(self, ends: Pair) -> float:
        wealth = self._peaks[ends].min() if ends in self._peaks else 0
        return float(bets.risk(wealth, self._split.clearing))

    def least_won(self, ends: Pair) -> float:
        """The wealth just now against the change that is furthest from being ruled out."""
        return float(self._falls_short[ends].min()) if ends in self._falls_short else 0

    def hardest_change(self, ends: Pair, allowed: float) -> tuple[int, float]:
        """Of the changes not yet ruled out, the one with the least wealth, and what it lacks."""
        needed = bets.wealth_needed(allowed * self._split.clearing)
        if ends not in self._peaks:
            return 0, needed
        lacking = (needed - self._falls_short[ends]) * (self._peaks[ends] < needed)
        change = int(lacking.argmax())
        return change, float(lacking[change])
