from itertools import product

import numpy as np
import pytest

from noisect.searches.sets.confirming import Confirmation, Note, Purpose
from noisect.stats import shares


class BoldOnHeads:
    """A fair bet that all but doubles the money, or all but loses it."""

    def __init__(self, note=None):
        pass

    def differs(self, values, heads):
        return np.log(1.9 if heads else 0.1)

    def falls_short(self, values, heads):
        return np.array([self.differs(values, heads)] * 2)


@pytest.mark.parametrize("patience", [1, 2, 99])
def test_a_bold_bettor_is_wrong_nearly_as_often_as_allowed_and_no_more(patience):
    """Over every run of the coin: for `none`, and for innocent suspects, dropped in turn."""
    allowed, tosses, wrong = 0.25, 11, 0.0
    for purpose, coins in product([Purpose.NAME, Purpose.CLEAR], product([0, 1], repeat=tosses)):
        confirmation, losses, risks = Confirmation(shares.VERSIONS), 0, []
        for coin in coins:
            pair = 0, 1 + (losses // patience if purpose == Purpose.NAME else 0)
            confirmation.add(pair[coin], 0.0, Note(purpose, *pair), BoldOnHeads)
            risks.append(min(confirmation.naming_risk([pair]), confirmation.clearing_risk(pair)))
            losses += not coin
        wrong += (min(risks) <= allowed) / 2**tosses
    assert allowed / 2 < wrong <= allowed


def test_a_toss_is_bet_on_once_and_a_merge_must_differ_from_each_parent():
    confirmation, rng = Confirmation(shares.EVEN), np.random.default_rng(0)

    def win_against(parent):
        _, note = confirmation.toss(Note(Purpose.NAME, parent, 5, size=2), rng)[0]
        return [confirmation.add(5, 0.0, note, BoldOnHeads) for _ in range(2)]

    for _ in range(9):
        assert win_against(3) == [None, np.log(1.9)]
    assert confirmation.naming_risk([(3, 5)]) < 0.01
    assert confirmation.naming_risk([(3, 5), (4, 5)]) > 1
    confirmation.forfeit()
    assert confirmation.naming_risk([(3, 5)]) > 1


@pytest.mark.parametrize(("values", "gain"), [([1.0, None, 1.0], np.log(1.9)), ([None] * 3, None)])
def test_a_toss_is_bet_on_with_the_tests_that_were_not_skipped(values, gain):
    confirmation, note = Confirmation(shares.EVEN), Note(Purpose.NAME, 0, 1, toss=2, size=3)
    assert [confirmation.add(1, value, note, BoldOnHeads) for value in values] == [None, None, gain]
