import pytest

from noisect.stats import shares


@pytest.mark.parametrize("split", [shares.EVEN, shares.MEASUREMENTS])
def test_all_suspects_and_none_take_the_whole_error_and_no_more(split):
    suspects = sum(shares.of_suspect(rank) for rank in range(1, 10_000))
    assert 0.999 < split.naming * suspects + split.clearing <= 1


@pytest.mark.parametrize("arms", [3, 10, 2000])
def test_so_do_the_arms_of_a_fleet(arms):
    suspects = sum(shares.of_suspected_arm(rank, arms) for rank in range(1, arms + 1))
    assert 1 - 0.5 / arms < suspects + shares.of_cleared_arm(0) <= 1


@pytest.mark.parametrize("odd", [2, 3, 10])
def test_missing_any_one_of_several_odd_arms_fits_the_share_of_clearing(odd):
    assert odd * shares.of_cleared_arm(odd - 1) <= shares.EVEN.clearing


def test_so_do_the_inquiries_of_a_group():
    later = sum(shares.of_group_inquiry(members) for members in range(1, 30))
    assert 0.999 < shares.NEEDING_COMPANY + later <= 1
