import numpy as np
import pytest

from noisect import InputError, find_root


def test_vectorised_batches_grow_and_keep_to_the_budget():
    rng, sizes = np.random.default_rng(0), []

    def probe(points):
        sizes.append(len(points))
        return rng.normal(10 * (points - 0.3))

    result = find_root(probe, 0, 1, vectorised=True, budget=2000, seed=0)
    assert sum(sizes) == result.tests == 2000
    assert sizes[0] <= 8
    assert 80 <= max(sizes) <= 100
    assert result.culprit == pytest.approx(0.3, abs=5 / (10 * np.sqrt(2000)))


def test_a_vectorised_probe_must_answer_each_point():
    with pytest.raises(InputError, match="one answer for each point"):
        find_root(lambda points: 1.0, 0, 1, vectorised=True)


def test_the_time_limit_gives_the_interval_so_far(monkeypatch):
    rng, ticks = np.random.default_rng(0), iter(range(10**6))
    monkeypatch.setattr("noisect.running.loop.monotonic", lambda: next(ticks))
    result = find_root(lambda x: rng.normal(10 * x, 1), -1, 2, precision=1e-6, max_time=500, seed=0)
    assert (result.verdict, result.tests) == ("found", 499)
    assert -1 < result.interval[0] < result.interval[1] < 2
