import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from noisect import InputError, PiecewiseConstant, Posterior
from noisect.channels import BinarySymmetric, Normal, Z
from noisect.published.digits import Digits, joint_cells

PRIOR = PiecewiseConstant([0, 1, 2, 2.5, 4], [3, 0, 1, 2])


@given(st.sampled_from([BinarySymmetric(0.2), Z(0.5), Normal(-1, 1, 1)]), st.integers(0, 10**6))
def test_agrees_with_the_general_posterior(channel, seed):
    rng = np.random.default_rng(seed)
    digits, general, points = Digits(channel, PRIOR, 3), Posterior(PRIOR), rng.uniform(-1, 5, 20)
    for n in range(3):
        question = list(digits.intervals(n))
        assert general.mass(question) == pytest.approx(channel.optimal_mass)
        inside = [any(low <= x < high for low, high in question) for x in points.tolist()]
        assert (digits.digit(n, points) == 0).tolist() == inside
        answer = channel.sample(rng.random() < 0.5, rng)
        digits.update(n, answer)
        general.update(question, answer, channel)
    assert digits.entropy == pytest.approx(general.entropy)
    assert digits.density(points) == pytest.approx(general.density(points))
    cells, logs = zip(*digits.cells(), strict=True)
    assert len(set(cells)) == len(cells) == 24
    assert list(logs) == sorted(logs, reverse=True)
    assert np.exp(logs) == pytest.approx([general.mass(digits.bounds(cell)) for cell in cells])


def test_a_thousand_digits_are_exact():
    digits, point = Digits(Z(0.1), count=1000), Fraction(1, 3)
    cell = digits.cell_of(point)
    low, high = digits.bounds(cell)
    assert low <= point < high
    assert "".join(str(digits.digit(n, point)) for n in range(1000)) == f"{cell:01000b}"


def test_proposition_2():
    digits = Digits(BinarySymmetric(0.3))
    for n, answer in enumerate([1, 0, 0, 1, 1]):
        digits.update(n, answer)
    expected = [32 * 0.7**m * 0.3 ** (5 - m) for m in range(6) for _ in range(math.comb(5, m))]
    assert sorted(digits.density(np.arange(32) / 32)) == pytest.approx(expected)


def test_joint_cells_are_the_sorted_product():
    first, second = Digits(Z(0.5), PRIOR, 2), Digits(Normal(-1, 1, 1), PRIOR, 2)
    first.update(0, 1)
    second.update(1, 0.3)
    expected = {(a, b): p + q for a, p in first.cells() for b, q in second.cells()}
    listed = list(joint_cells([first, second]))
    assert dict(listed) == pytest.approx(expected)
    assert [p for _, p in listed] == pytest.approx(sorted(expected.values(), reverse=True))


def test_a_contradiction_changes_nothing():
    digits = Digits(BinarySymmetric(0))
    digits.update(0, 1)
    with pytest.raises(InputError, match="contradicts"):
        digits.update(0, 0)
    assert digits.entropy == pytest.approx(-1)
