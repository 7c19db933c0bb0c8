import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from noisect.stats import shares


@pytest.mark.parametrize("split", [shares.EVEN, shares.VERSIONS])
def test_all_suspects_and_none_take_the_whole_error_and_no_more(split):
    purse = shares.Purse(split.naming)
    for _ in range(1000):
        purse.admit_suspect()
    assert 0.999 < purse.stake + split.clearing <= 1


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(-4, 1)), max_size=30))
def test_no_suspect_holds_what_a_guilty_one_has_won(bets):
    """Suspect 0 is guilty. The bound on the right is a fair game, whatever its bets do."""
    purse, balances = shares.Purse(0.5), {}
    for suspect, gain in bets:
        if suspect not in balances:
            purse.admit_suspect()
        before, money = balances.get(suspect, 0), purse.money(balances.get(suspect, 0))
        balances[suspect] = purse.settle(before, gain)
        assert balances[suspect] - before == pytest.approx(money * math.expm1(gain), abs=1e-9)
        innocent = [balance for other, balance in balances.items() if other]
        assert all(0 <= purse.money(b) <= 0.5 + sum(innocent) + 1e-9 for b in innocent)


@pytest.mark.parametrize("arms", [3, 10, 2000])
def test_so_do_the_arms_of_a_fleet(arms):
    suspects = sum(shares.of_suspected_arm(rank, arms) for rank in range(1, arms + 1))
    assert 1 - 0.5 / arms < suspects + shares.of_cleared_arm(0) <= 1


@pytest.mark.parametrize("odd", [2, 3, 10])
def test_missing_any_one_of_several_odd_arms_fits_the_share_of_clearing(odd):
    assert odd * shares.of_cleared_arm(odd - 1) <= shares.EVEN.clearing


def test_so_does_a_strict_search_with_its_comparisons():
    naming, clearing = shares.VERSIONS
    assert shares.STRICT * (naming + 2 * clearing) == pytest.approx(1)
