from collections import defaultdict

import pytest

from benchmarks.flaky import Flake, search
from tests.error_rates import FALSE_ALARM, MISS, assert_seldom, errs_too_often


def chance_of_failing(rate, claimed, caught):
    """Exact to 1e-9: the chance of each count of errors is carried forward, run by run."""
    going, failed, runs = {0: 1.0}, 0.0, 0
    while sum(going.values()) > 1e-9:
        runs += 1
        reached = defaultdict(float)
        for errors, chance in going.items():
            reached[errors] += chance * (1 - rate)
            reached[errors + 1] += chance * rate
        verdicts = {errors: errs_too_often(errors, runs, claimed, caught) for errors in reached}
        failed += sum(reached[errors] for errors in reached if verdicts[errors])
        going = {errors: reached[errors] for errors in reached if verdicts[errors] is None}
    return failed


@pytest.mark.parametrize(("claimed", "caught"), [(0.05, 0.1), (0.1, 0.2), (0.001, 0.01)])
def test_false_alarms_and_power_are_as_stated(claimed, caught):
    rates = [claimed / 2, claimed, caught, 1.4 * caught]
    better, kept, broken, worse = (chance_of_failing(rate, claimed, caught) for rate in rates)
    assert better < kept <= FALSE_ALARM == 0.001
    assert worse > broken >= 1 - MISS == 0.95


def test_a_search_that_never_errs_takes_56_runs():
    seeds = []
    assert_seldom(seeds.append)
    assert seeds == list(range(56))


def test_one_error_in_ten_fails():
    with pytest.raises(AssertionError, match=r"against 5\.0%"):
        assert_seldom(lambda seed: seed % 10 == 9)


def test_a_careless_search_fails():
    with pytest.raises(AssertionError, match="Wrong in"):
        assert_seldom(lambda seed: search(Flake(0.2, 0.8, 64), seed, confidence=0.5).wrong, 0.01)
