"""How the allowed error, 1 - confidence, is split between the claims that a search may make.

A claim is a *name* (this is the culprit) or a *clearing* (there is none). One with *share* s is
made only at a risk of s times the allowed error. By the union bound, a search is then wrong no
more often than allowed if the shares of its claims add up to at most 1.

A share may depend on the answers so far, if it is fixed before any evidence for its claim is taken.
So a search pays for the suspects that it tries, and not for the number of candidates.
"""

import math
from typing import NamedTuple


class Split(NamedTuple):
    """The shares of all names together, and of clearing."""

    naming: float
    clearing: float


EVEN = Split(1 / 2, 1 / 2)
# Most searches end in a name. Giving it 3/4 would save 1% there, and add 7% to `none`.
VERSIONS = Split(2 / 3, 1 / 3)

# With `strict`, a name may also be wrong by the clearing of a comparison: 4/3 of the error in all.
STRICT = 1 / (1 + VERSIONS.clearing)
_DECAY = 3  # A belief's first choice is mostly right, and so starts with 7/8 of the money.
_MOST_MONEY = 1e100  # Many workers may go on winning after a verdict, and must not overflow.
# In a fleet this much is spread evenly, so that no late suspect's share is next to nothing.
_FOR_ANY_ARM = 0.1


def by_rank(rank: int, decay: int) -> float:
    """The share of the rank-th claim, from 1. The first n add up to 1 - (n + 1)^-decay."""
    return float(rank**-decay - (rank + 1) ** -decay)


class Purse:
    """The money for naming, all of which is staked on whichever suspect is being bet on.

    A suspect's *balance* is what its bets have won in all, or lost. Losses come out of the common
    `stake`, and winnings beyond those stay with the suspect, so no innocent one gains by a guilty
    one's bets. An innocent one thus never holds more than `share` plus the balances of all the
    innocent, which is a fair game. By Ville's inequality it reaches 1 / a with chance at most
    a x `share`, however many suspects there are.
    """

    def __init__(self, share: float) -> None:
        self._share, self._suspects = share, 0
        self.stake = 0.0

    @property
    def opening(self) -> float:
        """The stake for a new suspect. Each adds a part, so that no run of losses is ruinous."""
        return self.stake + self._share * by_rank(self._suspects + 1, _DECAY)

    def admit_suspect(self) -> None:
        self.stake = self.opening
        self._suspects += 1

    def money(self, balance: float) -> float:
        return self.stake + max(balance, 0)

    def settle(self, balance: float, gain: float) -> float:
        """A suspect's balance after a bet that multiplied its money by exp(`gain`)."""
        money = min(self.money(balance) * math.exp(gain), _MOST_MONEY)
        whole = self.stake - min(balance, 0)  # as it would be without this suspect's losses
        self.stake = min(money, whole)
        return money - whole


def of_suspected_arm(rank: int, most: int) -> float:
    """For the rank-th of at most `most` to be bet on. Screening raises more false alarms."""
    return EVEN.naming * ((1 - _FOR_ANY_ARM) * by_rank(rank, 1) + _FOR_ANY_ARM / most)


def of_cleared_arm(named: int) -> float:
    """For each arm, once so many are named.

    `none` is wrong only if an odd arm is cleared too, so the arms need not divide the share. With
    some named, any of `named + 1` odd ones may be the one missed, and they were among the arms
    that stood for the typical one.
    """
    return EVEN.clearing / (1 + named) ** 3
