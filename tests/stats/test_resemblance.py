import numpy as np
import pytest

from noisect.stats.rates import Counts
from noisect.stats.resemblance import fails_as_within


@pytest.mark.parametrize(("rate", "truth"), [(0.05, False), (0.3, True)])
def test_it_errs_no_more_than_walds_bound(rate, truth):
    rng, runs = np.random.default_rng(0), 1000
    sides = Counts(50, 1000), Counts(300, 1000)
    errors = sum(
        fails_as_within(lambda: rng.random() < rate, *sides, 0.95) != truth for _ in range(runs)
    )
    assert errors <= 0.05 * runs + 3 * (0.05 * 0.95 * runs) ** 0.5
