"""Which number of a test's output is its reading?"""

import re
from collections import defaultdict
from dataclasses import dataclass

from noisect.display.text import offered
from noisect.errors import InputError
from noisect.probes.process.capture import STDOUT_KEPT, Capture
from noisect.probes.process.finished import Finished
from noisect.probes.process.output import ESCAPES
from noisect.probes.readers.documents import compiled_path, documents, json_number, only_number
from noisect.probes.readers.numbers import last_number, last_numeral, lone_number, matched_number
from noisect.probes.readers.tools.known import benchmarks_in, figure_of
from noisect.running.figure import Figure


class _AdvisedError(InputError):
    """One whose next step is not the usual one for the option that was given."""

    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(cause)
        self.advice = advice


@dataclass(frozen=True)
class Metric:
    """The options that choose it. With none, it is a known tool's figure, or the last number."""

    pattern: re.Pattern[str] | None = None
    json_path: str | None = None
    pick: str | None = None
    result_file: str | None = None

    def __post_init__(self) -> None:
        if self.json_path:
            compiled_path(self.json_path)  # A bad path is refused before any test runs.

    @property
    def capture(self) -> Capture:
        return Capture(not (self.pattern or self.result_file), self.result_file)

    @property
    def identity(self) -> dict[str, str | None]:
        return vars(self) | {"pattern": self.pattern and self.pattern.pattern}

    def read(self, test: Finished) -> Figure:
        try:
            text = self._text(test)
            if self.pattern:
                return matched_number(self.pattern, text)
            if self.json_path:
                return json_number(self.json_path, text)
            if self.result_file or last_numeral(text):
                return self._headline(text)
            if figure := self._of_tool(test.text):  # dd, for one, reports on stderr.
                return figure
            raise InputError("printed no number on stdout")
        except InputError as error:
            advice = error.advice if isinstance(error, _AdvisedError) else self._advice()
            raise test.error(str(error), advice) from None

    def _text(self, test: Finished) -> str:
        if self.result_file and test.result is None:
            raise _AdvisedError(
                f"did not write {self.result_file}",
                "Name a file that every run writes, by its path from the test's folder.",
            )
        if test.result is not None:
            return ESCAPES.sub("", test.result)
        if self.pattern:
            return test.text
        stdout = ESCAPES.sub("", test.stdout)
        if len(test.stdout.encode()) < STDOUT_KEPT:
            return stdout
        # Only the log has the start of so long an output. Any stderr after its end is left out.
        last_line = stdout.rstrip().rpartition("\n")[2]
        start, found, _ = test.text.rpartition(last_line)
        return start + found or stdout

    def _headline(self, text: str) -> Figure:
        """A number on a last line of its own is a script's answer, whatever it ran before."""
        if not self.pick and (figure := lone_number(text.rstrip().rpartition("\n")[2])):
            return figure
        if figure := self._of_tool(text):
            return figure
        numeral = last_numeral(text)
        for document in documents(text)[-1:]:
            if numeral and document.ends_line and document.start <= numeral.start() < document.end:
                try:
                    return only_number(document.value)
                except InputError as error:
                    raise _AdvisedError(str(error), "Choose one with --json-path.") from None
        return last_number(text)

    def _of_tool(self, text: str) -> Figure | None:
        """A benchmark that was repeated gives its median."""
        runs = defaultdict(list)
        for tool, benchmark in benchmarks_in(text):
            runs[benchmark.name].append((tool, benchmark))
        names = _picked(list(runs), self.pick) if self.pick else list(runs)
        if len(names) == 1:
            figures = [figure_of(*run) for run in runs[names[0]]]
            ordered = sorted(figures, key=lambda figure: figure.value * figure.unit.factor)
            return ordered[len(ordered) // 2]
        if names:
            cause = f"printed several benchmarks{offered('They are', names)}"
            raise _AdvisedError(cause, "Choose one with --pick NAME.")
        if self.pick:
            raise _AdvisedError(
                f"printed no benchmark {self.pick}{offered('It has', list(filter(None, runs)))}",
                "--pick takes a name from a known tool's usual text or JSON. Where a "
                "version lacks it, make the test exit 125.",
            )
        return None

    def _advice(self) -> str:
        if self.pattern:
            return r"Make the pattern's first group hold the whole number, as ([\d,.]+) does."
        if self.json_path:
            return "Give a path such as results[0].mean, to a number."
        return "Make it print the reading last, as in 1234.5, or choose one with --pattern."


def _picked(names: list[str], pick: str) -> list[str]:
    """Those that fit best: as a whole, by their last words, or by any of their words."""
    words = rf"(?<!\w){re.escape(pick)}"
    fits = (f"^{words}$", f"{words}$", rf"{words}-\d+$", rf"{words}(?!\w)")
    return next(filter(None, ([n for n in names if re.search(fit, n)] for fit in fits)), [])
