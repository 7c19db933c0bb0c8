"""A search for a change, in pictures and words."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from noisect.report.base import Report, Snapshot
from noisect.report.text import chance, counted, failures, rate
from noisect.running.journal import Record
from noisect.searches.base import Verdict
from noisect.searches.change import ChangeResult, ChangeSearch

_BARS = "▁▂▃▄▅▆▇█"
_MOST_BINS = 72
_SUSPECTS = 3
_LISTED = 10


class Description(NamedTuple):
    line: str  # a version among others
    details: Sequence[str]  # the lines for a culprit


class ChangeReport(Report[ChangeResult]):
    """`command` is the test as it was typed, and `noun` is what to call a version."""

    def __init__(
        self,
        search: ChangeSearch[Any],
        describe: Callable[[Any], Description],
        command: str,
        noun: str,
    ) -> None:
        self._search = search
        self._describe = cache(describe)
        self._command = command
        self._noun = noun

    def snapshot(self, width: int) -> Snapshot:
        bins = min(width, _MOST_BINS)
        # Slices hold whole versions, so they must be finer than the columns to look even.
        now = self._search.progress(bins=16 * bins)
        suspects = [
            f"{chance(probability):>5}  {self._describe(version).line}"
            for version, probability in now.suspects[:_SUSPECTS]
        ]
        rates = f"{rate(now.rate_before)} before, {rate(now.rate_after)} after"
        rows = [
            ("Belief", _bars(now.profile, bins)),
            ("", "good" + "bad".rjust(bins - 4)),
            *(("" if rank else "Suspects", text) for rank, text in enumerate(suspects)),
            ("", f"{chance(now.no_change):>5}  no change"),
            ("Failures", rates),
        ]
        leader = "".join(
            f"{self._describe(v).line[:50]} at {chance(p)}; " for v, p in now.suspects[:1]
        )
        summary = f"{leader}no change at {chance(now.no_change)}; fails {rates}"
        return Snapshot(summary, rows, now.tests_left)

    def example(self, result: ChangeResult, records: Sequence[Record]) -> Record | None:
        failed = [record for record in reversed(records) if record.answer]
        if result.direction is not None:
            # The other side's failures may have another cause.
            worse = result.direction == "worse"
            failed = [r for r in failed if self._search.changed(r.key) == worse]
        return min(failed, key=lambda record: record.key != result.culprit, default=None)

    def words(self, result: ChangeResult, output: Path | None) -> str:
        how = "less" if result.direction == "better" else "more"
        sides = ("Before", "After")
        if result.verdict == Verdict.FOUND:
            fix = " (a fix)" if result.direction == "better" else ""
            lines = [f"Found: this {self._noun} made the test fail {how} often{fix}.", ""]
            lines += [f"    {line}" for line in self._describe(result.culprit).details]
        elif result.verdict == Verdict.NONE:
            lines = [f"No culprit. {result.reason}"]
            sides = ("Good end", "Bad end")
        elif result.verdict == Verdict.AMBIGUOUS:
            lines = [f"Ambiguous. {result.reason}", "", *self._listed(result.candidates)]
        else:
            suspects = self._search.progress().suspects[:_SUSPECTS]
            lines = [f"Undecided. {result.reason} The leading suspects:", ""]
            lines += [
                f"    {chance(p):>5}  {self._describe(version).line}" for version, p in suspects
            ]
        facts = {
            "Confidence": result.verdict != Verdict.UNDECIDED and chance(result.confidence),
            sides[0]: failures(result.before),
            sides[1]: failures(result.after),
            "Test": f"{self._command} ({counted(result.tests, 'run')})",
            "A failure": output,
        }
        lines += ["", *(f"{label + ':':<12}{fact}" for label, fact in facts.items() if fact)]
        return "\n".join(lines)

    def _listed(self, versions: Sequence[Any]) -> list[str]:
        if len(versions) <= _LISTED:
            return [f"    {self._describe(version).line}" for version in versions]
        half = _LISTED // 2
        gap = f"    ... {len(versions) - _LISTED:,} more, all listed by --json"
        return [*self._listed(versions[:half]), gap, *self._listed(versions[-half:])]


def _bars(profile: Sequence[float], width: int) -> str:
    below = np.concatenate([[0], np.cumsum(profile)])
    mass = np.diff(np.interp(np.linspace(0, len(profile), width + 1), range(len(below)), below))
    # The square root keeps a runner-up visible beside the peak.
    heights = np.sqrt(mass.clip(0) / (mass.max() or 1)) * (len(_BARS) - 1)
    return "".join(_BARS[round(height)] for height in heights)
