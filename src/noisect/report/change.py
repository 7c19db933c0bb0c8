"""A search for a change, in pictures and words."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from noisect.display.text import (
    LISTED,
    NOT_REPRODUCED,
    chance,
    counted,
    facts_table,
    failures,
    listed_lines,
    rate,
    spark,
    with_facts,
)
from noisect.report.base import Glimpse, Report
from noisect.running.records import Record
from noisect.searches.base import Verdict
from noisect.searches.change.open_ended import OpenEndedSearch
from noisect.searches.change.results import Change, ChangeResult
from noisect.searches.change.search import ChangeSearch
from noisect.searches.change.wording import IS_PART, IS_WHOLE
from noisect.stats.steps import StepSize

if TYPE_CHECKING:
    from noisect.probes.git.repository import Commit

_MOST_WAYS = 3  # of failing, in a verdict's words
_MOST_BINS = 72  # columns; in a wide terminal, more would be hard to take in
# Slices hold whole versions, so they must be finer than the columns to look even.
_SLICES_PER_BIN = 16


class Caption(NamedTuple):
    """How a version is shown."""

    line: str  # a version among others
    details: Sequence[str]  # the lines for a culprit

    @classmethod
    def of_commit(cls, about: "Commit") -> "Caption":
        details = [about.hash, about.subject, f"{about.author}, {about.date}"]
        return cls(f"{about.hash[:9]} {about.subject}", details)


class ChangeReport(Report[ChangeResult]):
    """`command` is the test as it was typed, and `noun` is what to call a version.

    `reading` is "failure", "time" or "metric".
    """

    def __init__(
        self,
        search: ChangeSearch[Any],
        describe: Callable[[Any], Caption],
        command: str,
        noun: str,
        reading: str = "failure",
    ) -> None:
        self._reading = reading
        self._measured = reading != "failure"
        self._search = search
        self._describe = cache(describe)
        self._command = command
        self._noun = noun

    def snapshot(self, width: int) -> Glimpse:
        bins = min(width, _MOST_BINS)
        state = self._search.progress(bins=_SLICES_PER_BIN * bins)
        suspects = [
            f"{chance(probability):>5}  {self._describe(version).line}"
            for version, probability in state.suspects
        ]
        rates = f"{self._level(state.rate_before)} before, {self._level(state.rate_after)} after"
        rows = [
            ("Belief", _bars(state.profile, bins)),
            ("", "good" + "bad".rjust(bins - 4)),
            *(("" if rank else "Suspects", text) for rank, text in enumerate(suspects)),
            ("", f"{chance(state.no_change):>5}  no change"),
            ("Readings" if self._measured else "Failures", rates),
        ]
        leader = "".join(
            f"{self._describe(v).line[:50]} at {chance(p)}; " for v, p in state.suspects[:1]
        )
        verb = "reads" if self._measured else "fails"
        summary = f"{leader}no change at {chance(state.no_change)}; {verb} {rates}"
        return Glimpse(summary, rows, state.tests_left)

    def example(self, result: ChangeResult, records: Sequence[Record]) -> Record | None:
        if self._measured:
            return None
        version = self._search.version_of
        failed = [r for r in reversed(records) if r.answer and self._search.shows(r.ways)]
        if result.direction is not None:
            # The other side's failures may have another cause.
            worse = result.direction == "worse"
            failed = [r for r in failed if self._search.changed(version(r.key)) == worse]
        return min(failed, key=lambda record: version(record.key) != result.culprit, default=None)

    def side_of(self, result: ChangeResult, key: Any) -> str | None:
        version = self._search.version_of(key)
        if result.verdict == Verdict.NONE:
            return {0.0: "good end", 1.0: "bad end"}.get(self._search.share_of(version))
        return "after" if self._search.changed(version) else "before"

    def words(self, result: ChangeResult, output: Path | None) -> str:
        found = result.verdict == Verdict.FOUND
        lines: list[str] = []
        facts: dict[str, Any] = {}
        if len(result.changes) > 1 or (result.changes and result.verdict == Verdict.UNDECIDED):
            for change in result.changes:
                lines += [*self._found(change), "", *facts_table(self._evidence(change)), ""]
            lines += (
                [f"{len(result.changes)} changes in all."] if found else self._not_found(result)
            )
        else:
            lines = self._found(result.changes[0]) if found else self._not_found(result)
            none = result.verdict == Verdict.NONE
            labels = ["Good end", "Bad end"] if none else []
            if isinstance(self._search, OpenEndedSearch) and not self._search.good_end:
                labels = ["Oldest", "Bad end"]
            facts = self._evidence(result, *labels)
        facts = {
            "Confidence": result.verdict != Verdict.UNDECIDED
            and result.confidence
            and chance(result.confidence),
            **facts,
            "Per trial": self.per_trial_words,
            "Symptom": _some(result.symptom),
            "Not counted": _some(result.other_failures),
            "First read": self.first,
            "Test": f"{self._command} ({counted(result.tests, 'run')})",
            "A failure": output,
        }
        words = with_facts(lines, facts)
        if len(result.changes) == 1 and result.step and result.step.whole is not None:
            whole = result.step.whole
            size = f"{whole:+.1%}" if math.isfinite(whole) else "another amount"
            words += (
                f"\n\nThe two ends differ by {size}, so this explains only part of the difference. "
                "--all finds each step."
            )
        elif found and len(result.changes) == 1 and result.is_part:
            words += f"\n\n{IS_PART} `noisect bisect --all` finds each step."
        elif self._noun == "commit" and result.verdict == Verdict.NONE and result.before.failures:
            words += (
                "\n\nBoth ends have the symptom, so it is older. `noisect bisect` with no --good "
                "walks back to where it began."
            )
        elif found and result.reason.endswith(IS_WHOLE):
            words += f"\n\n{IS_WHOLE}"
        return words

    def _found(self, change: Change) -> list[str]:
        worse = change.direction == "worse"
        lower_is_worse = self._search.worse == "lower"
        way = "higher" if worse != lower_is_worse else "lower"
        way += f", which is {change.direction}" if lower_is_worse else ""
        if (step := change.step) is None:
            what = "the test fail more often" if worse else "the test fail less often (a fix)"
        elif step.timeouts[worse] and not _is_sized(step):
            what = f"the test time out {'more' if worse else 'less'} often"
        elif any(step.spikes):
            what = f"some of the readings far {way}"
        else:
            size = f"{abs(step.effect):.1%} " if _is_sized(step) else ""
            what = f"the reading {size}{way}"
            if self._reading == "time":
                what = f"the test take {size}{'more' if worse else 'less'} time"
        details = self._describe(change.version).details
        return [f"Found: this {self._noun} made {what}.", "", *(f"    {line}" for line in details)]

    def _not_found(self, result: ChangeResult) -> list[str]:
        if result.verdict == Verdict.NONE:
            shown = self._measured or result.before.failures or result.after.failures
            return [f"{'No culprit' if shown else NOT_REPRODUCED}. {result.reason}"]
        if result.verdict == Verdict.AMBIGUOUS:
            listed = listed_lines(result.candidates, lambda v: self._describe(v).line, LISTED // 2)
            return [f"Ambiguous. {result.reason}", "", *listed]
        suspects = self._search.progress().suspects
        return [
            f"Undecided. {result.reason} The leading suspects:",
            "",
            *(f"    {chance(p):>5}  {self._describe(version).line}" for version, p in suspects),
        ]

    def _evidence(
        self, change: Change | ChangeResult, before: str = "Before", after: str = "After"
    ) -> dict[str, Any]:
        if not self._measured:
            return {before: failures(change.before), after: failures(change.after)}
        runs = [counted(side.tests, "run") for side in (change.before, change.after)]
        if (step := change.step) is None:
            return {before: runs[0], after: runs[1]}
        for side, (timeouts, spikes) in enumerate(zip(step.timeouts, step.spikes, strict=True)):
            if timeouts:
                runs[side] += f", of which {timeouts:,} timed out"
            elif any(step.spikes):
                runs[side] += f", of which {spikes:,} read far from the rest"
        low, high = step.interval
        return {
            before: f"{self._level(step.before)} ({runs[0]})",
            after: f"{self._level(step.after)} ({runs[1]})",
            "Change": _is_sized(step) and f"{step.effect:+.1%} ({low:+.1%} to {high:+.1%})",
        }

    def _level(self, level: float) -> str:
        if not self._measured:
            return rate(level)
        if math.isnan(level):
            return "unknown"
        if math.isinf(level):
            return "timeout"
        if self._reading == "time":
            return f"{level:.4g} s" if level >= 1 else f"{1000 * level:.4g} ms"
        return (f"{level:,.0f}" if abs(level) >= 10_000 else f"{level:.5g}") + self.unit.suffix


def _some(ways: Sequence[str]) -> str:
    return "; ".join(ways[:_MOST_WAYS]) + ("; and others" if len(ways) > _MOST_WAYS else "")


def _is_sized(step: StepSize) -> bool:
    """Whether a percentage would be true: none is from 0, nor where timeouts may be the change."""
    low, high = step.interval
    return math.isfinite(high - low) and not (any(step.timeouts) and low <= 0 <= high)


def _bars(profile: Sequence[float], width: int) -> str:
    below = np.concatenate([[0], np.cumsum(profile)])
    mass = np.diff(np.interp(np.linspace(0, len(profile), width + 1), range(len(below)), below))
    # The square root keeps a runner-up visible beside the peak.
    return "".join(map(spark, np.sqrt(mass.clip(0) / (mass.max() or 1))))
