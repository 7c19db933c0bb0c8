import pytest

from noisect.stats.remainder import remainder


@pytest.mark.parametrize(
    ("rises", "noise", "expected"),
    [
        ([0.1] * 3, 0.1, None),  # The step is one deviation, which takes four pairs to see.
        ([0.11], 0.001, (True, None)),
        ([0.3] * 4, 0.001, (False, None)),
        ([0.3] * 5, 0.001, (True, 0.3)),
        ([0.1, 0.1, 9, 0.1, 9], 0.001, (True, None)),
        # The rest of 0.1 is two standard errors of the median, 1.25 x sqrt(2) x 0.18 / sqrt(40).
        ([0.2] * 39, 0.18, (False, None)),
        ([0.2] * 40, 0.18, (True, None)),
    ],
)
def test_what_the_ends_say_of_a_step_of_a_tenth(rises, noise, expected):
    assert remainder(rises, step=0.1, step_spread=0, noise=noise, least=0.02) == expected
