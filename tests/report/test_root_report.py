import numpy as np
import pytest

from noisect import RootSearch
from noisect.report.root import RootReport
from noisect.running.loop import run


@pytest.mark.parametrize("width", [10, 60])
def test_the_view_shows_readings_and_a_narrowing_interval(width):
    rng, search = np.random.default_rng(0), RootSearch(0, 1, 3, budget=300, seed=0)
    report = RootReport(search, "probe {}", "metric", lo=0, hi=1, target=3)
    assert dict(report.snapshot(width).rows)["Interval"] == "━" * width
    run(search, lambda x: rng.normal(10 * x))
    rows = report.snapshot(width).rows
    bar = dict(rows)["Interval"]
    assert bar.count("━") < width / 3
    assert bar.index("┃") / (width - 1) == pytest.approx(0.3, abs=0.1)
    assert any("•" in text for _, text in rows)
