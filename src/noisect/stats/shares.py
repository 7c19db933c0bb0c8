"""How the allowed error, 1 - confidence, is split between the claims that a search may make.

A claim is a *name* (this is the culprit) or a *clearing* (there is none). One with *share* s is
made only at a risk of s times the allowed error. By the union bound, a search is then wrong no
more often than allowed if the shares of its claims add up to at most 1.

A share may depend on the answers so far, if it is fixed before any evidence for its claim is taken.
So a search pays for the suspects that it tries, and not for the number of candidates.
"""

from typing import NamedTuple


class Split(NamedTuple):
    """The shares of all names together, and of clearing."""

    naming: float
    clearing: float


EVEN = Split(1 / 2, 1 / 2)
# Most searches end in a name. Giving it 3/4 would save under 1% there, and add 3% to `none`.
MEASUREMENTS = Split(2 / 3, 1 / 3)

# A posterior is right only on average over the prior's rates, and less so for a slight change. A
# clear one is all but never cleared, so naming it may take most of that share too. Both margins
# were set by simulation (benchmarks/calibration.py).
NAMING_SLIGHT, NAMING_CLEAR = 0.3, 0.8
# Naming an item that needs company leads to further inquiries, which get the rest.
NEEDING_COMPANY = 0.3
# In a fleet this much is spread evenly, so that no late suspect's share is next to nothing.
_FOR_ANY_ARM = 0.1


def by_rank(rank: int, decay: int) -> float:
    """The share of the rank-th claim, from 1. The first n add up to 1 - (n + 1)^-decay."""
    return float(rank**-decay - (rank + 1) ** -decay)


def of_suspect(rank: int) -> float:
    """The rank-th suspect's part of the naming share. A belief's first choice is mostly right."""
    return by_rank(rank, 2)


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


def of_group_inquiry(members: int) -> float:
    """For the inquiry that follows so many members of a group. Each takes half of what is left."""
    return (1 - NEEDING_COMPANY) / (1 << members) if members else 1.0
