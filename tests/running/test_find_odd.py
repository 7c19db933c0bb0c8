import numpy as np
import pytest

import noisect


def test_find_odd_names_the_slow_arm():
    rng = np.random.default_rng(0)
    result = noisect.find_odd(
        lambda arm: rng.lognormal(0, 0.05) * (2 if arm == 5 else 1), range(8), seed=0
    )
    assert isinstance(result, noisect.OddResult)
    assert (result.verdict, result.culprit) == ("found", 5)


def test_swapped_arguments_are_explained():
    with pytest.raises(noisect.InputError, match="probe, arms"):
        noisect.find_odd(range(8), print)
