import numpy as np
import pytest
from scipy import stats

from benchmarks.reproduce import glyph
from benchmarks.reproduce.tables import closed_forms


@pytest.fixture(scope="module")
def halves():
    training, testing = glyph.scenes(600, seed=0)
    return training, testing[:120]


@pytest.fixture(scope="module")
def paper(halves):
    return glyph.experiment(glyph.ink_difference, *halves)


@pytest.mark.parametrize("eps", [0.1, 0.5, 0.9])
def test_table_1(eps):
    for channel, capacity, mass in closed_forms(eps):
        assert (channel.capacity, channel.optimal_mass) == pytest.approx((capacity, mass))


def test_section_6_gives_the_published_numbers(halves, paper):
    # Four standard errors of a difference, as the published numbers come from 500 images.
    fitted, searched = (4 * (1 / len(half) + 1 / 500) ** 0.5 for half in halves)
    per_answer = 105.7 / 16**0.5
    assert paper.channel.m1 == pytest.approx(64.76, abs=fitted * per_answer)
    assert paper.channel.cov**0.5 == pytest.approx(105.7, abs=fitted * per_answer / 2**0.5)
    # Here C gains 0.64 bits for each unit of mu / sigma.
    capacity_error = 0.64 * fitted / 16**0.5
    assert paper.channel.capacity == pytest.approx(0.23, abs=capacity_error)
    # The entropy is 16 - 16 C, so it has the error of the fit as well as its own.
    error = np.hypot(searched * 0.716, 16 * capacity_error)
    assert paper.entropies[:, -1].mean() == pytest.approx(12.3, abs=error)
    assert paper.checks.mean() == pytest.approx(2021.5, abs=searched * 4066.9)
    assert np.mean(paper.checks <= 647) == pytest.approx(0.5, abs=searched / 2)


def test_checks_follow_the_order_of_the_papers_l_image(halves, paper):
    centres = np.array(glyph.CENTRES)
    bits = np.arange(256) >> np.arange(8)[:, None] & 1
    for scene, checks in zip(halves[1], paper.checks, strict=True):
        rows, columns = ((2 * bits - 1) @ scene.image.sum(axis) @ bits for axis in (1, 0))
        scores = np.add.outer(rows[centres], columns[centres])
        true = rows[scene.centre[0]] + columns[scene.centre[1]]
        assert (scores > true).sum() < checks <= (scores >= true).sum()


def test_better_answers_need_at_most_100_checks(halves):
    checks = glyph.experiment(glyph.profile_log_odds, *halves).checks
    assert checks.mean() + 4 * stats.sem(checks) <= 100
