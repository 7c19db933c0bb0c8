"""Keeping the numbers that one search reads comparable: one source, one unit, one way to be bad."""

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

from noisect.display.text import offered
from noisect.errors import SetupError
from noisect.probes.process.finished import run_error
from noisect.probes.readers.numbers import varied_lines
from noisect.report.base import Report
from noisect.report.masking import Mask
from noisect.report.progress import say
from noisect.running.descriptions import Json
from noisect.running.figure import Figure
from noisect.running.journal import Journal
from noisect.running.loop import Trial
from noisect.searches.base import Search, Verdict, Worse
from noisect.searches.change.search import ChangeSearch
from noisect.searches.odd.search import OddSearch

_NOTE = "reading"
_LINES_SHOWN = 8  # of those that varied


class Standard(NamedTuple):
    """A search's first figure, in the unit of all its answers. A journal keeps it as a note."""

    figure: Figure
    worse: Worse
    varied: Sequence[str] = ()  # Lines whose numbers have changed while the figure has not.

    @classmethod
    def saved(cls, notes: Json) -> Self | None:
        if _NOTE not in notes:
            return None
        figure, worse, varied = notes[_NOTE]
        return cls(Figure.of_json(figure), worse, varied)

    def orient(self, search: Search[Any, Any]) -> None:
        if isinstance(search, ChangeSearch | OddSearch):
            search.worse = self.worse


class Gauge:
    """Stands between a probe of printed numbers and its search. Any thread may call `read`.

    Args:
        worse: As the user gave it. Without it, a rate is worse when lower.
        target: The value that the readings are compared with. Its unit, or lack of one, binds them.
        landmarks: Subjects to try if a run times out before any has shown which way is worse.
    """

    def __init__(
        self,
        journal: Journal,
        search: Search[Any, Any],
        report: Report[Any],
        worse: Worse | None,
        target: Figure | None,
        landmarks: Sequence[Any],
    ) -> None:
        self._journal, self._search, self._report = journal, search, report
        self._worse, self._target, self._landmarks = worse, target, landmarks
        self._lock = threading.Lock()
        self._answers = {r.answer for r in journal.records() if r.answer is not None}
        self._standard = self._noted = Standard.saved(journal.notes())
        self._has_unexplained_answers = not self._standard and any(
            map(math.isfinite, self._answers)
        )
        self._first_printed: str | None = None
        self._announced = False
        if self._standard:
            self._adopt(self._standard)

    def read(self, probe: Callable[[Any], Trial], subject: Any) -> Trial:
        """The probe's trial, with its answer in the search's unit. A timeout is the worst one."""
        trial = probe(subject)
        if trial.answer == math.inf and not self._worse:
            for other in self._landmarks:
                if not self._standard and other != subject:
                    self._converted(probe(other))
        return self._converted(trial)

    def note(self) -> None:
        """Call it from the journal's thread, before an answer is kept."""
        if (standard := self._standard) is None:
            return
        if standard != self._noted:
            self._journal.note(**{_NOTE: standard})
            self._noted = standard
        if not self._announced:
            self._announced = True
            way = "Either way" if standard.worse == "either" else standard.worse.capitalize()
            say(
                Mask(self._journal.directory).text(
                    f"First reading: {standard.figure}. {way} is worse."
                )
            )

    def conclude(self, verdict: Verdict) -> None:
        standard = self._standard
        if verdict == Verdict.NONE and standard and standard.varied and len(self._answers) == 1:
            raise SetupError(
                Mask(self._journal.directory).text(
                    f"Every run read {standard.figure}. That may be the wrong number"
                    f"{offered('These varied', standard.varied)}\n"
                    "Choose one with --pattern or --json-path. If it is the right one, nothing "
                    "changed it: for a verdict, make the command print no other."
                )
            )

    def _converted(self, trial: Trial) -> Trial:
        with self._lock:
            if trial.figure:
                trial = replace(trial, answer=self._value(trial.figure, trial))
            elif trial.answer == math.inf:
                worse = self._standard.worse if self._standard else self._worse
                trial = replace(trial, answer=-math.inf if worse == "lower" else math.inf)
            if trial.answer is not None:
                self._answers.add(trial.answer)
        return replace(trial, printed="")

    def _value(self, figure: Figure, trial: Trial) -> float:
        standard = self._standard or self._begin(figure, trial)
        first = standard.figure
        bare_target = self._target and not self._target.unit.name
        if figure.tool != first.tool or (figure.value and not figure.unit.is_like(first.unit)):
            advice = "Make every run print the same measure, or exit 125 where it cannot."
        elif bare_target and figure.value and figure.unit.factor != first.unit.factor:
            advice = "So give --target a unit, as in 250ms."
        else:
            self._look_for_variation(standard, trial.printed)
            return figure.unit.convert(figure.value, first.unit)
        assert trial.output is not None
        cause = f"read {figure}, and an earlier one read {first}"
        raise run_error("One run", cause, advice, trial.output)

    def _begin(self, figure: Figure, trial: Trial) -> Standard:
        unit = self._target.unit if self._target and self._target.unit.name else figure.unit
        if not figure.unit.is_like(unit):
            assert trial.output is not None
            raise run_error(
                "The test",
                f"read {figure}, which cannot be compared with a --target in {unit.name}",
                "Give the target as that number is printed, or choose another with --pattern.",
                trial.output,
            )
        worse = self._worse or figure.unit.worse
        if self._has_unexplained_answers and (figure.tool or worse != (self._worse or "higher")):
            raise SetupError(
                f"The test now reads {figure}, and its earlier answers were read in another way. "
                "Run the same command to start anew."
            )
        if worse == "lower" and not self._worse and self._landmarks and math.inf in self._answers:
            raise SetupError("Runs timed out before one showed a rate. Add --worse lower.")
        unit = unit._replace(of_mishaps=figure.unit.of_mishaps)
        converted = figure._replace(value=figure.unit.convert(figure.value, unit), unit=unit)
        return self._adopt(Standard(converted, worse))

    def _adopt(self, standard: Standard) -> Standard:
        worse = self._worse or standard.figure.unit.worse
        self._standard = standard = standard._replace(worse=worse)
        standard.orient(self._search)
        self._report.first = standard.figure
        return standard

    def _look_for_variation(self, standard: Standard, printed: str) -> None:
        if standard.varied or len(self._answers) > 1:
            return
        if self._first_printed is None:
            self._first_printed = printed
        elif varied := varied_lines(self._first_printed, printed):
            self._standard = standard._replace(varied=varied[-_LINES_SHOWN:])
