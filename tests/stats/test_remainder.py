import pytest

from noisect.stats.remainder import Sides, remainder


@pytest.mark.parametrize(
    ("rises", "noise", "expected"),
    [
        ([0.1], 0.025, (False, None)),  # The error is 0.036, so the rest may be 30% of the step.
        ([0.1] * 2, 0.025, (True, None)),
        ([0.1] * 7, 0.2, (False, None)),  # In heavy noise, a share of the readings must do.
        ([0.1] * 8, 0.2, (True, None)),
        ([0.11], 0.001, (True, None)),
        ([0.3] * 4, 0.001, (False, None)),
        ([0.3] * 5, 0.001, (True, 0.3)),
        ([0.1, 0.1, 9, 0.1, 9], 0.001, (True, None)),
        # The rest of 0.1 is two standard errors of the medians, 1.25 x 0.13 x sqrt(4 / 40).
        ([0.2] * 39, 0.13, (False, None)),
        ([0.2] * 40, 0.13, (True, None)),
    ],
)
def test_what_the_ends_say_of_a_step_of_a_tenth(rises, noise, expected):
    sides = Sides([0] * 40, [0.1] * 40, noise, fitted_step=0.1)
    assert remainder(rises, sides, least=0.02, readings=400) == expected
