"""Replays a search's answers, and charts what it believed, what it read and how it grew sure."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean, median
from typing import Any

import numpy as np

from noisect.display.charts import Bar, Bars, Chart, Plot, Point
from noisect.display.text import chance, counted, rate
from noisect.running.records import Record
from noisect.searches.base import Search, Verdict
from noisect.searches.change.open_ended import OpenEndedSearch
from noisect.searches.change.search import ChangeSearch
from noisect.searches.item.search import ItemSearch
from noisect.searches.odd.search import OddSearch
from noisect.searches.root.search import RootSearch

_LOOKS = 50
_SLICES = 100
_ARMS = 12


def replay(
    search: Search[Any, Any], records: Sequence[Record], doubt: Callable[[], float], caption: str
) -> Plot:
    """Give a fresh search its answers, and follow `doubt` on the way."""
    stops = sorted({look * len(records) // _LOOKS for look in range(_LOOKS + 1)})
    points = [Point(0, doubt())]
    for start, stop in pairwise(stops):
        search.restore(record.told for record in records[start:stop])
        points.append(Point(stop / len(records), doubt()))
    ends = ("start", counted(len(records), "answer"))
    return Plot("How the uncertainty fell", "line", points, ends, caption)


def change_charts(
    search: ChangeSearch[str],
    records: Sequence[Record],
    past: int,
    versions: Sequence[str],
    name: Callable[[str], str],
    unit: str,
) -> list[Chart]:
    """The search has had the first `past` records, which were not run, and is given the rest."""

    def entropy() -> float:
        now = search.progress(bins=len(versions))
        chances = np.array([*now.profile, now.no_change])
        chances = chances[chances > 0]
        return max(float(-chances @ np.log2(chances)), 0)

    fall = replay(search, records[past:], entropy, "Bits left to learn. Each halves the suspects.")
    now, result = search.progress(bins=_SLICES), search.current
    good = (isinstance(search, OpenEndedSearch) and search.good_end) or versions[0]
    ends = (f"good: {name(good)[:24]}", f"bad: {name(versions[-1])[:24]}")
    belief = [Point(n / len(now.profile), 100 * mass, True) for n, mass in enumerate(now.profile)]
    suspects = [Bar(name(version), p, chance(p), True) for version, p in now.suspects]
    suspects.append(Bar("No change", now.no_change, chance(now.no_change)))

    readings = defaultdict(list)
    for record in records:
        if record.answer is not None:
            readings[search.version_of(record.key)].append(record.answer)
    dots: list[Point] = []
    for version, answers in readings.items():
        x = search.share_of(version)
        after = result.verdict != Verdict.NONE and search.changed(version)
        if search.metric:
            dots += [Point(x, answer, after) for answer in answers]
        else:
            dots.append(Point(x, 100 * fmean(answers), after, len(answers)))
    caption = "Each run." if search.metric else "The share of runs that failed; more runs, larger."
    if result.verdict != Verdict.NONE:
        caption += " Orange ones hold the leading suspect."
    return [
        Plot("Belief", "columns", belief, ends, "The chance that the change lies here.", "%"),
        Bars("Suspects", suspects, full=1),
        Plot("Readings", "dots", dots, ends, caption, unit if search.metric else "%"),
        fall,
    ]


def item_charts(search: ItemSearch, records: Sequence[Record]) -> list[Chart]:
    def doubt() -> float:
        now = search.progress()
        return 100 * (1 - max(now.suspects[0][1], now.no_culprit))

    caption = "The chance that the leading answer is wrong. It starts anew for each further item."
    fall = replace(replay(search, records, doubt, caption), unit="%")
    result, now = search.current, search.progress()
    suspects = [Bar(str(item), p, chance(p), True) for item, p in now.suspects]
    suspects.append(Bar("No culprit", now.no_culprit, chance(now.no_culprit)))
    several = len(result.candidates) > 1 and result.causes
    caption = "For the last item that was sought." if several else ""
    return [Bars("Suspects", suspects, caption, full=1), result.contrast(), fall]


def odd_charts(search: OddSearch[str], records: Sequence[Record], unit: str) -> list[Chart]:
    def doubt() -> float:
        now, result = search.progress(most=1), search.current
        return now.total - now.cleared - len(result.culprits) - len(result.unreachable)

    fall = replay(search, records, doubt, "Arms that are neither named nor cleared.")
    states, pass_fail = search.progress(most=_ARMS).arms, search.current.pass_fail
    readings = defaultdict(list)
    for record in records:
        if record.answer is not None:
            readings[search.arms[record.key[0]]].append(record.answer)
    suspicion, levels = [], []
    for state in states:
        named = state.status == "named"
        standing = chance(state.suspicion) if state.status in ("suspect", "open") else state.status
        suspicion.append(Bar(state.arm, state.suspicion, standing, named))
        if answers := readings[state.arm]:
            level = fmean(answers) if pass_fail else median(answers)
            figure = rate(level) if pass_fail else f"{level:.5g}{unit}"
            figure = figure if math.isfinite(level) else "timeout"
            levels.append(
                Bar(state.arm, level, f"{figure} ({counted(len(answers), 'run')})", named)
            )
    which = f"The {len(states)} most suspect of {counted(len(search.arms), 'arm')}."
    return [
        Bars("Suspicion", suspicion, which, full=1),
        Bars("Readings", levels, "Each arm's failure rate." if pass_fail else "Each arm's median."),
        fall,
    ]


def root_charts(
    search: RootSearch, records: Sequence[Record], question: dict[str, Any], unit: str
) -> list[Chart]:
    """`unit` is "%" for passes and failures."""
    lo, hi, log = question["lo"], question["hi"], question["scale"] == "log"

    def across(x: float) -> float:
        return float(math.log(x / lo) / math.log(hi / lo) if log else (x - lo) / (hi - lo))

    def width() -> float:
        low, high = search.progress().interval or (lo, hi)
        return 100 * (across(high) - across(low))

    fall = replay(search, records, width, "The interval's width, as a share of the range.")
    now, interval = search.progress(), search.current.interval
    times = 100 if unit == "%" else 1
    if question["quantile"] is None:
        dots = [Point(across(x), times * mean, False, runs) for x, mean, runs in now.points]
    else:
        dots = [Point(across(r.key), r.answer) for r in records if r.answer is not None]
    readings = Plot(
        "Readings",
        "dots",
        dots,
        (f"{lo:.15g}", f"{hi:.15g}" + " (log scale)" * log),
        "The dashed line is the target, and the band is the root's interval.",
        unit,
        times * question["target"],
        interval and (across(interval[0]), across(interval[1])),
    )
    return [readings, replace(fall, unit="%")]
