"""A search for a root, in pictures and words."""

import math
from collections.abc import Sequence
from pathlib import Path

from noisect.display.text import chance, counted, with_facts
from noisect.report.base import Glimpse, Report
from noisect.running.records import Record
from noisect.searches.base import Verdict
from noisect.searches.root.search import RootResult, RootSearch

_HEIGHT = 7  # odd, so that the target has the middle row
_WIDEST = 72  # columns; in a wide terminal, more would be hard to take in
_MOST_PLACES = 300  # 10 to this power is still a float.


class RootReport(Report[RootResult]):
    """`command` is the probe as it was typed, `kind` how it is read. The rest is the search's."""

    def __init__(
        self,
        search: RootSearch,
        command: str,
        kind: str,
        *,
        lo: float,
        hi: float,
        target: float,
        quantile: float | None = None,
        scale: str = "linear",
        integer: bool = False,
    ) -> None:
        self._search, self._command, self._kind = search, command, kind
        self._lo, self._hi, self._target = lo, hi, target
        self._log, self._integer = scale == "log", integer
        self._bracket = f"between {lo:.15g} and {hi:.15g}"
        self._level = f"{100 * search.confidence:g}% interval"
        noun = "time" if kind == "time" else "reading"
        self._followed = "the failure rate" if kind == "failure" else f"the mean {noun}"
        if quantile is not None:
            self._followed = f"the {100 * quantile:g}% quantile of the {noun}"

    def opening(self, unit: str = "") -> str:
        """`unit` is the target's, since no reading has shown one yet."""
        whole = ", in whole numbers (--real allows fractions)" if self._integer else ""
        crossing = f"{self._followed} crosses {self._reading(self._target, 15)}{unit}"
        return f"Looking for where {crossing}, {self._bracket}{whole}."

    def snapshot(self, width: int) -> Glimpse:
        state, width = self._search.progress(), min(width, _WIDEST)
        low, high = state.interval or (self._lo, self._hi)
        bar = ["·"] * width
        for column in range(self._column(low, width), self._column(high, width) + 1):
            bar[column] = "━"
        summary = "no interval yet"
        if "·" in bar:
            bar[self._column(state.estimate, width)] = "┃"
            summary = self._with_interval(state.estimate, (low, high))
        left, right = f"{self._lo:.15g}", f"{self._hi:.15g}"
        rows = [
            *self._plot(state.points, width),
            ("Interval", "".join(bar)),
            ("", f"{left} {right:>{max(width - len(left) - 1, 1)}}"),
            ("Root", summary),
        ]
        return Glimpse(summary, rows)

    def example(self, result: RootResult, records: Sequence[Record]) -> Record | None:
        return next((record for record in reversed(records) if record.answer is None), None)

    def words(self, result: RootResult, output: Path | None) -> str:
        target = self._reading(self._target, 15)
        if result.culprit is not None and result.interval:
            way = {True: "rises past", False: "falls past", None: "crosses"}[result.rising]
            where = self._with_interval(result.culprit, result.interval)
            lines = [f"Found: {self._followed} {way} {target} at", "", f"    {where}", ""]
            lines.append(result.reason)
        elif result.verdict == Verdict.NONE:
            lines = [f"No crossing of {target} {self._bracket}. {result.reason}"]
            if result.side:
                end = "a lower LO" if result.side == "below" else "a higher HI"
                lines.append(f"Give --between {end}.")
        else:
            lines = [f"{result.verdict.capitalize()}. {result.reason}"]
        decided = result.verdict in (Verdict.FOUND, Verdict.NONE)
        facts = {
            "Confidence": decided and chance(result.confidence),
            "First read": self.first,
            "Test": f"{self._command} ({counted(result.tests, 'run')})",
            "No reading": self._search.skips and counted(self._search.skips, "run"),
            "A miss": output,
        }
        return with_facts(lines, facts)

    def _plot(
        self, points: Sequence[tuple[float, float, int]], width: int
    ) -> list[tuple[str, str]]:
        """Each column's mean reading, above or below a line for the target."""
        totals, counts = [0.0] * width, [0] * width
        for point, mean, count in points:
            if not math.isnan(mean):
                column = self._column(point, width)
                totals[column] += (mean - self._target) * count
                counts[column] += count
        gaps = {column: totals[column] / count for column, count in enumerate(counts) if count}
        reach = max((abs(gap) for gap in gaps.values() if math.isfinite(gap)), default=0) or 1
        middle = _HEIGHT // 2
        grid = [["─" if row == middle else " "] * width for row in range(_HEIGHT)]
        for column, gap in gaps.items():
            if not math.isnan(gap):
                grid[middle - round(middle * min(max(gap / reach, -1), 1))][column] = "•"
        labels = {0: "Readings", middle: self._reading(self._target, 3)}
        return [(labels.get(row, ""), "".join(cells)) for row, cells in enumerate(grid)]

    def _column(self, point: float, width: int) -> int:
        ends = (self._lo, point, self._hi)
        lo, at, hi = map(math.log, ends) if self._log else ends
        return round((width - 1) * min(max((at - lo) / (hi - lo), 0), 1))

    def _with_interval(self, estimate: float, interval: tuple[float, float]) -> str:
        """With two digits of the interval's width, and its ends rounded outwards."""
        low, high = interval
        if self._integer:
            return f"{estimate:.0f} ({self._level}: {low:.0f} to {high:.0f})"
        finest = min(high - low, low) if self._log else high - low
        places = min(max(1 - math.floor(math.log10(finest or math.ulp(high))), 0), _MOST_PLACES)
        low, high = (
            outwards(end * 10.0**places) / 10.0**places
            for outwards, end in [(math.floor, low), (math.ceil, high)]
        )
        return f"{estimate:.{places}f} ({self._level}: {low:.{places}f} to {high:.{places}f})"

    def _reading(self, value: float, digits: int) -> str:
        if self._kind == "failure":
            return f"{100 * value:.{digits}g}%"
        return f"{value:.{digits}g}{' s' if self._kind == 'time' else self.unit.suffix}"
