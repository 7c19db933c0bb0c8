"""A verdict counts the runs without a reading, whether or not an example was picked first."""

from itertools import count

from noisect import OddSearch
from noisect.report.odd import OddReport
from noisect.running.loop import run


def missing_first(probe):
    calls = count()
    return lambda subject: probe(subject) if next(calls) else None


def test_a_fleet():
    search = OddSearch("abcd", seed=0)
    result = run(search, missing_first(lambda arm: 10.0))
    [(arm, _)] = search.misses()
    assert f"No reading: {arm} (1 run)" in OddReport(search, "x", timed=False).words(result, None)
