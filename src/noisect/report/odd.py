"""A search for the odd arm, in pictures and words."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from noisect.display.text import (
    SUSPECTS,
    chance,
    counted,
    listed_lines,
    listing,
    rate,
    spark,
    with_facts,
)
from noisect.report.base import Glimpse, Report
from noisect.running.records import Record
from noisect.searches.base import Result, Search, Verdict
from noisect.searches.odd.search import ArmState, FarOff, OddArm, OddResult, OddSearch

_ROWS = 12  # With the other rows, the view fits in a terminal of 24 lines.
# All rows share one scale. It ends at this quantile, so that a rare spike does not flatten it.
_TOP_OF_SCALE = 0.95
_TOO_FAR = "reads too far from the typical arm to put a figure on it"
_HEADINGS = f"{'median':>9} {'tests':>6} {'suspicion':>11}"


class OddReport(Report[OddResult]):
    """`command` is the probe as it was typed. `timed` says that readings are seconds."""

    def __init__(self, search: OddSearch[str], command: str, *, timed: bool) -> None:
        self._search = search
        self._command = command
        self._timed = timed

    def snapshot(self, width: int) -> Glimpse:
        fleet = self._search.progress(most=_ROWS)
        readings = [reading for state in fleet.arms for reading in state.readings]
        pass_fail = any(isinstance(reading, bool) for reading in readings)
        finite = sorted(filter(math.isfinite, readings)) or [0]
        low, high = (
            (0, 1) if pass_fail else (finite[0], finite[int(_TOP_OF_SCALE * (len(finite) - 1))])
        )
        room = width - len(_HEADINGS) - 2
        names = max(min(max(len(state.arm) for state in fleet.arms), room - 10), 4)
        bars = max(min(room - names, 20), 1)
        headings = _HEADINGS.replace("median", "failed") if pass_fail else _HEADINGS
        rows = [("Arms", f"{'':{names}} {'readings'[:bars]:{bars}} {headings}")]
        for state in fleet.arms:
            sparks = "".join(spark((r - low) / (high - low or 1)) for r in state.readings[-bars:])
            facts = self._figures(state, pass_fail)
            rows.append(("", f"{_shortened(state.arm, names):{names}} {sparks:{bars}} {facts}"))
        typical = self._typical(fleet.typical, pass_fail)
        cleared = f"{fleet.cleared:,} of {fleet.total:,}"
        rows += [("Typical", typical), ("Cleared", cleared)]
        leader = fleet.arms[0]
        summary = f"{leader.arm[:50]} at {chance(leader.suspicion)}; {cleared} cleared"
        return Glimpse(f"{summary}; typical {typical}", rows)

    def example(self, result: OddResult, records: Sequence[Record]) -> Record | None:
        arms = self._search.arms
        if not result.culprits:
            missed = [record for record in reversed(records) if record.answer is None]
            lost = set(result.unreachable)
            return min(missed, key=lambda record: arms[record.key[0]] not in lost, default=None)
        own = [r for r in records if arms[r.key[0]] == result.culprits[0].arm]
        own = sorted((r for r in own if r.answer is not None), key=lambda record: record.answer)
        return own[-1 if result.pass_fail else len(own) // 2] if own else None

    def side_of(self, result: OddResult, key: Any) -> str | None:
        arm = self._search.arms[key[0]]
        if any(odd.arm == arm for odd in result.culprits):
            return str(arm)
        return "the rest" if result.culprits else "overall"

    def words(self, result: OddResult, output: Path | None) -> str:
        named = [self._effect(odd, result) for odd in result.culprits]
        lines = verdict_lines(result, named)
        if result.verdict == Verdict.FOUND and len(result.candidates) > len(named):
            lines[-1] += " --all goes on until each is named or cleared."
        elif result.verdict == Verdict.UNDECIDED:
            states = self._search.progress(most=len(named) + SUSPECTS).arms
            suspects = [s for s in states if s.status in ("suspect", "open") and s.samples]
            lines += ["", "Named so far:", *named] if named else []
            lines += ["", "The leading suspects:"] if suspects else []
            lines += [f"    {chance(state.suspicion):>5}  {state.arm}" for state in suspects]
        lost = set(result.unreachable)
        missed = [
            f"{arm} ({counted(times, 'run')})"
            for arm, times in self._search.misses()
            if arm not in lost
        ]
        decided = result.verdict != Verdict.UNDECIDED and (result.culprits or result.cleared)
        typical = self._typical(result.typical, result.pass_fail)
        typical += " of runs fail" if result.pass_fail else ""
        facts = {
            "Confidence": decided and chance(result.confidence),
            "Typical": not math.isnan(result.typical) and typical,
            "Per trial": self.per_trial_words,
            "Cleared": f"{len(result.cleared):,} of {counted(len(self._search.arms), 'arm')}",
            "Unreachable": listing(result.unreachable),
            "No reading": listing(missed),
            "First read": self.first,
            "Test": f"{self._command} ({counted(result.tests, 'run')})",
            "Its output" if result.culprits else "A miss": output,
        }
        return with_facts(lines, facts)

    def _effect(self, odd: OddArm, result: OddResult) -> str:
        if math.isinf(odd.effect):
            return f"    {odd.arm}: times out, or {_TOO_FAR}"
        return effect_line(odd, result, self._search.confidence, _figure, timed=self._timed)

    def _figures(self, state: ArmState, pass_fail: bool) -> str:
        middle = math.nan
        if readings := state.readings:
            middle = sum(readings) / len(readings) if pass_fail else median(readings)
        standing = chance(state.suspicion) if state.status in ("suspect", "open") else state.status
        return f"{self._reading(middle, pass_fail):>9} {state.samples:>6,} {standing:>11}"

    def _typical(self, value: float, pass_fail: bool) -> str:
        has_unit = math.isfinite(value) and not pass_fail
        return self._reading(value, pass_fail) + self.unit.suffix * has_unit

    def _reading(self, value: float, pass_fail: bool) -> str:
        if not math.isfinite(value):
            return "-" if math.isnan(value) else "timeout"
        if pass_fail:
            return rate(value)
        if self._timed:
            return f"{_figure(1000 * value)} ms" if value < 1 else f"{value:,.2f} s"
        return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:.4g}"


class FamilyReport(Report[Result]):
    """For the published policy, whose verdict is only as good as its assumptions."""

    def __init__(self, search: Search[str, Any], family: str, command: str) -> None:
        self._search = search
        self._family = family.capitalize()
        self._command = command

    def snapshot(self, width: int) -> Glimpse:
        switches = f"{self._search.switches:,}"
        return Glimpse(f"switches: {switches}", [("Family", self._family), ("Switches", switches)])

    def example(self, result: Result, records: Sequence[Record]) -> Record | None:
        return None

    def words(self, result: Result, output: Path | None) -> str:
        found = result.verdict == Verdict.FOUND
        lines = [f"{result.verdict.capitalize()}. {result.reason}"]
        if found:
            lines = ["Found: this arm differs from the rest.", "", f"    {result.culprit}"]
        lines += [
            "",
            f"This assumes independent {self._family} readings, with exactly one odd arm and all",
            "others identical. If that is not so, a healthy arm is often named. Leave out --family",
            "for a verdict that does not rest on it.",
        ]
        facts = {
            "Confidence": found and f"{chance(result.confidence)}, if the assumptions hold",
            "First read": self.first,
            "Test": f"{self._command} ({counted(result.tests, 'run')})",
            "Switches": f"{result.switches:,}",
        }
        return with_facts(lines, facts)


def verdict_lines(result: OddResult, named: Sequence[str]) -> list[str]:
    """How a verdict on a fleet opens. `named` has a line for each culprit."""
    if result.verdict != Verdict.FOUND:
        opening = "No odd one" if result.verdict == Verdict.NONE else result.verdict.capitalize()
        return [f"{opening}. {result.reason}", *_far_off_lines(result)]
    which = "this arm is" if len(named) == 1 else f"these {len(named):,} arms are"
    return [f"Found: {which} out of line with the rest.", "", *named, "", result.reason]


def _far_off_lines(result: OddResult) -> list[str]:
    if not result.far_off:
        return []
    way = "higher" if result.far_off[0].effect > 0 else "lower"

    def line(far: FarOff) -> str:
        return f"{far.arm}: {_figure(100 * abs(far.effect))}% {way} than the typical arm"

    advice = f"If {way} readings are the bad ones, give --worse {way}."
    return [
        "",
        "Far off in the other direction:",
        "",
        *listed_lines(result.far_off, line),
        "",
        advice,
    ]


def effect_line(
    odd: OddArm,
    result: OddResult,
    confidence: float,
    figure: Callable[[float], str],
    *,
    timed: bool = False,
) -> str:
    """How far an arm is from the typical one. `figure` spells a number of per cent or points."""
    if math.isinf(odd.effect):
        return f"    {odd.arm}: {_TOO_FAR}"
    sign = math.copysign(100, odd.effect)
    low, high = sorted(sign * end for end in odd.interval)
    if result.pass_fail:
        unit, ways = " points", ("more failures", "fewer failures")
    else:
        unit, ways = "%", ("slower", "faster") if timed else ("higher", "lower")
    bounds = (
        f"{figure(low)} to {figure(high)}" if math.isfinite(high) else f"at least {figure(low)}"
    )
    size = f"{figure(sign * odd.effect)}{unit} {ways[sign < 0]} than the typical arm"
    return f"    {odd.arm}: {size} ({100 * confidence:g}% interval: {bounds}{unit})"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 10 else f"{value:.1f}"


def _shortened(name: str, width: int) -> str:
    """Names in a fleet often differ only at one end, so the middle goes."""
    tail = width // 2
    return name if len(name) <= width else f"{name[: width - tail - 1]}…{name[-tail:]}"
