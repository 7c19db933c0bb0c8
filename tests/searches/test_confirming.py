from itertools import product

import numpy as np
import pytest

from noisect.searches.sets.confirming import Confirmation, Note, Purpose
from noisect.stats import shares


class AllOnHeads:
    """The boldest fair bet: it doubles the money, or loses it."""

    def differs(self, values, heads):
        return np.log(2) if heads else -np.inf

    def falls_short(self, values, heads):
        return np.array([self.differs(values, heads)] * 2)


def test_the_boldest_bettor_is_wrong_as_often_as_allowed_and_no_more():
    """Over every run of the coin, for `none` and for each of four innocent suspects in turn."""
    allowed, tosses, wrong = 0.25, 9, 0.0
    for claim, coins in product(range(5), product([0, 1], repeat=tosses)):
        confirmation, purpose = Confirmation(shares.MEASUREMENTS), Purpose.NAME
        for earlier in range(1, claim):
            confirmation.add(0, 0.0, Note(purpose, 0, earlier), lambda note: AllOnHeads())
        purpose, heads, risks = purpose if claim else Purpose.CLEAR, claim or 9, []
        for coin in coins:
            confirmation.add(heads * coin, 0.0, Note(purpose, 0, heads), lambda note: AllOnHeads())
            naming = claim and confirmation.naming_risk(heads, [0])
            risks.append(naming or confirmation.clearing_risk((0, heads)))
        wrong += (min(risks) <= allowed) / 2**tosses
    assert allowed / 2 < wrong <= allowed


def test_a_toss_is_bet_on_once_and_a_merge_must_differ_from_each_parent():
    confirmation, rng = Confirmation(shares.EVEN), np.random.default_rng(0)

    def win_against(parent):
        _, note = confirmation.toss(Purpose.NAME, (parent, 5), 2, rng)[0]
        return [confirmation.add(5, 0.0, note, lambda note: AllOnHeads()) for _ in range(2)]

    assert win_against(3) == [False, True]
    before = confirmation.naming_risk(5, [3, 4])
    assert confirmation.closest(5, [3, 4]) == 4
    win_against(4)
    assert confirmation.naming_risk(5, [3, 4]) == pytest.approx(before / 2)


@pytest.mark.parametrize(("values", "wins"), [([1.0, None, 1.0], 1), ([None] * 3, 0)])
def test_a_toss_is_bet_on_with_the_tests_that_were_not_skipped(values, wins):
    confirmation = Confirmation(shares.EVEN)
    confirmation.add(1, 1.0, Note(Purpose.NAME, 0, 1, toss=1), lambda note: AllOnHeads())
    before, note = confirmation.naming_risk(1, [0]), Note(Purpose.NAME, 0, 1, toss=2, size=3)
    settled = [confirmation.add(1, value, note, lambda note: AllOnHeads()) for value in values]
    assert settled == [False, False, wins]
    assert confirmation.naming_risk(1, [0]) == pytest.approx(before / 2**wins)
