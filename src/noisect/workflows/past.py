"""`noisect bisect --history`: starting a search from results that the user already has."""

import hashlib
import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import Any

from noisect.display.text import counted
from noisect.inputs import cells
from noisect.inputs.headings import Wanted, composed
from noisect.inputs.numerals import numbers
from noisect.inputs.tables import read_table
from noisect.inputs.words import EXIT_HEADINGS, FAILURE_HEADINGS, PASS_HEADINGS
from noisect.report.progress import say
from noisect.running.records import Record
from noisect.searches.change.search import ChangeSearch
from noisect.workflows.lineage import Lineage

MOST_OUTCOMES = 100_000
MOST_MEASUREMENTS = 500  # More steer no better.
MOST_VERSIONS = 1_000  # Each one with an answer slows the choice of every test.

_SHORTEST_HASH = 7  # A shorter one from outside the range would too often match one inside.
_COMMITS = ["commit", "sha", "hash", "commit sha", "commit hash", "commit id", "head sha"]
_COMMITS += ["revision", "rev"]
_OUTCOMES = Wanted(
    ["result", "outcome", "conclusion", *PASS_HEADINGS, *FAILURE_HEADINGS, *EXIT_HEADINGS],
    "--history-result",
    ["status"],  # Beside a conclusion, GitHub's only says whether the run has ended.
)
_MEASURES = ["value", "result", "seconds", "time", "duration", "metric", "reading"]


class PastResults:
    """The rows of a table of earlier results. `commits` says that versions are git hashes."""

    def __init__(
        self,
        source: str,
        *,
        commits: bool,
        measured: bool,
        version_column: str | None = None,
        result_column: str | None = None,
        where: Sequence[str] = (),
    ) -> None:
        versions = Wanted(_COMMITS if commits else ["version", *_COMMITS], "--history-version")
        results = Wanted(_MEASURES, "--history-result") if measured else _OUTCOMES
        self._names, column, self._remarks = read_table(
            source,
            Wanted([version_column], versions.option) if version_column else versions,
            Wanted([result_column], results.option) if result_column else results,
            where,
        )
        self._answers = numbers(column).values if measured else cells.outcomes(column)
        self._commits, self._measured = commits, measured
        text = "\n".join([*self._names.cells, column.heading, *column.cells])
        self.identity = hashlib.sha256(text.encode(errors="replace")).hexdigest()

    def records(self, lineage: Lineage) -> list[Record]:
        """Past passes and failures, as the first answers of a journal."""
        rows = enumerate(self._rows(lineage.versions))
        return [Record(n, version, bool(failed), None, None) for n, (version, failed) in rows]

    def suspects(self, lineage: Lineage) -> set[str]:
        """Where past measurements put the step."""
        past = ChangeSearch(lineage.versions, parents=lineage.parents, metric=True)
        past.restore((number, *row) for number, row in enumerate(self._rows(lineage.versions)))
        return set(past.result.candidates)

    def _rows(self, versions: Sequence[str]) -> list[tuple[str, float]]:
        names = self._names.cells
        known = self._commits_named(versions) if self._commits else self._values_named(versions)
        inside = [row for row, name in enumerate(names) if name in known]
        usable = [row for row in inside if not math.isnan(self._answers[row])]
        kept = set(_thinned(sorted({known[names[row]] for row in usable}), MOST_VERSIONS))
        most = MOST_MEASUREMENTS if self._measured else MOST_OUTCOMES
        rows = _thinned([row for row in usable if known[names[row]] in kept], most)
        # A CI that retries until it is green records only passes, which would only mislead.
        all_green = rows and not self._measured and not any(self._answers[row] for row in rows)
        rows = [] if all_green else rows

        say(f"Using {len(rows):,} of {counted(len(names), 'row')} of {self._names.source}.")
        for remark in self._remarks:
            say(remark)
        if outside := len(names) - len(inside):
            example = next(name for name in names if name not in known)
            say(f"Left out {counted(outside, 'row')} outside the range, such as {example[:60]!r}.")
        if empty := len(inside) - len(usable):
            say(f"Left out {counted(empty, 'row')} with no result.")
        if all_green:
            say(f"Left out {counted(len(usable), 'row')} with no failure: retries may hide them.")
        elif spare := len(usable) - len(rows):
            say(f"Left out {counted(spare, 'row')} at random, to start sooner.")
        if rows:
            say("They only steer the search: the verdict rests on fresh runs.")
        return [(known[names[row]], float(self._answers[row])) for row in rows]

    def _values_named(self, versions: Sequence[str]) -> dict[str, str]:
        folds = {version: composed(version).casefold() for version in versions}
        spellings = Counter(folds.values())
        folded = {fold: version for version, fold in folds.items() if spellings[fold] == 1}
        names = {name: composed(name).casefold() for name in set(self._names.cells)}
        known = {name: folded[fold] for name, fold in names.items() if fold in folded}
        return known | {version: version for version in versions}

    def _commits_named(self, versions: Sequence[str]) -> dict[str, str]:
        ordered, known = sorted(versions), {}
        for name in dict.fromkeys(self._names.cells):
            at = bisect_left(ordered, start := name.lower())
            matches = [commit for commit in ordered[at : at + 2] if commit.startswith(start)]
            if len(matches) > 1 or (matches and len(name) < _SHORTEST_HASH):
                raise self._names.fault(name, "is too short to name one commit. Give more of it.")
            if matches:
                known[name] = matches[0]
        return known


def _thinned(items: list[Any], most: int) -> list[Any]:
    """Blind to the results, so that it biases nothing, and the same when a search is resumed."""
    return sorted(Random(0).sample(items, most)) if len(items) > most else items
