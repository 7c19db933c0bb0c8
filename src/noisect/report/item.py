"""A search among items, in words."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from noisect.display.text import (
    NOT_REPRODUCED,
    SUSPECTS,
    chance,
    counted,
    facts_table,
    failures,
    listed_lines,
    rate,
)
from noisect.report.base import Glimpse, Report
from noisect.running.records import Record
from noisect.searches.base import Verdict
from noisect.searches.item.results import Cause, ItemResult
from noisect.searches.item.search import ItemSearch


class ItemReport(Report[ItemResult]):
    """`command` is the test as it was typed. With a `victim`, the items are pytest's tests.

    `lines` are the items, so that one which could be taken for another can be given its number.
    """

    def __init__(
        self, search: ItemSearch, command: str, victim: str | None = None, lines: Sequence[str] = ()
    ) -> None:
        self._lines = lines
        self._search = search
        self._command = command
        self._victim = victim

    def snapshot(self, width: int) -> Glimpse:
        state = self._search.progress()
        suspects = [f"{chance(p):>5}  {item}" for item, p in state.suspects]
        rates = f"{rate(state.rate_without)} without, {rate(state.rate_within)} with"
        rows = [
            *(("Found", " + ".join(cause.items)) for cause in state.causes[-SUSPECTS:]),
            *(("" if rank else "Suspects", text) for rank, text in enumerate(suspects)),
            ("", f"{chance(state.no_culprit):>5}  no culprit"),
            ("Failures", rates),
        ]
        leader = "".join(f"{item[-70:]} at {chance(p)}; " for item, p in state.suspects[:1])
        summary = f"{leader}no culprit at {chance(state.no_culprit)}; fails {rates}"
        return Glimpse(summary, rows, state.tests_left)

    def example(self, result: ItemResult, records: Sequence[Record]) -> Record | None:
        failed = (record for record in reversed(records) if record.answer)
        # A failure without the cause has another one.
        return next(
            (r for r in failed if not result.causes or self._search.holds_cause(r.key)), None
        )

    def side_of(self, result: ItemResult, key: Any) -> str | None:
        if not result.causes:
            return "overall"
        return "with" if self._search.holds_cause(key) else "without"

    def words(self, result: ItemResult, output: Path | None) -> str:
        lines = [line for cause in result.causes for line in self._cause(cause)]
        facts: dict[str, object] = {}
        if result.verdict == Verdict.FOUND:
            lines += [result.reason, ""]
        elif result.verdict == Verdict.NONE:
            shown = result.without.failures or result.within.failures
            lines += [f"{'No culprit' if shown else NOT_REPRODUCED}. {self._why_none(result)}", ""]
            facts["Alone" if self._victim else "No items"] = failures(result.without)
            facts["After all" if self._victim else "All items"] = failures(result.within)
        elif result.verdict == Verdict.AMBIGUOUS:
            lines += [f"Ambiguous. {result.reason}", "", *listed_lines(result.candidates), ""]
        elif result.verdict == Verdict.UNDECIDED:
            suspects = self._search.progress().suspects
            lines += [f"Undecided. {result.reason} The leading suspects:", ""]
            lines += [*(f"    {chance(p):>5}  {item}" for item, p in suspects), ""]
        facts |= {
            "Confidence": result.verdict != Verdict.UNDECIDED and chance(result.confidence),
            "Per trial": self.per_trial_words,
            "Victim": self._victim,
            "Test": f"{self._command} ({counted(result.tests, 'run')})",
            "A failure": output,
        }
        return "\n".join([*lines, *facts_table(facts), *self._how_to_see(result)])

    def _how_to_see(self, result: ItemResult) -> list[str]:
        if not (self._victim and result.causes):
            return []
        cause, lines = result.causes[0], [""]
        if (alone := self._search.at_ends()[0]).failures:
            lines += [f"The victim also fails alone: {failures(alone)}."]
        # Of a file, only the import is wanted.
        files = [item for item in cause.items if self._is_file(item)]
        left_out = [word for file in files for word in ("--deselect", f"{file}::")]
        words = ["pytest", "-p", "no:randomly", *cause.items, self._victim, *left_out]
        return [*lines, "To see it:", "", f"    {shlex.join(words)}"]

    def _cause(self, cause: Cause) -> list[str]:
        noun, target = ("test", "the victim") if self._victim else ("item", "the test")
        if len(cause.items) > 1:
            who = f"these {len(cause.items)} {noun}s together make"
        else:
            who = f"this {noun} makes"
        names = [f"    {name}" for name in map(self._name, cause.items, cause.indices)]
        if len(names) == 1 and self._is_file(cause.items[0]):
            who = "this file makes"
        how = " less often" if cause.within.rate < cause.without.rate else ""
        return [
            f"Found: {who} {target} fail{how}.",
            "",
            *names,
            "",
            *facts_table({"With": failures(cause.within), "Without": failures(cause.without)}),
            "",
        ]

    def _is_file(self, item: str) -> bool:
        return bool(self._victim) and "::" not in item

    def _name(self, item: str, index: int) -> str:
        if self._victim:
            return f"{item} (on import)" if self._is_file(item) else item
        plain = item and item == item.strip() and item.isprintable()
        return item if plain and self._lines.count(item) <= 1 else f"line {index + 1:,}: {item!r}"

    def _why_none(self, result: ItemResult) -> str:
        if not self._victim:
            return result.reason
        if result.without.failures:
            return f"The victim fails about as often alone. {result.reason}"
        if not result.within.failures:
            return f"The victim passed alone and after the other tests. {result.reason}"
        return result.reason
