"""Checks on a search's first runs, so that a test which cannot work stops with its cause."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from noisect.errors import NoisectError, SetupError
from noisect.probes.process.output import last_lines
from noisect.running.loop import Trial

# By this run, a test that tells the ends apart has usually begun to.
_RUNS_TO_DOUBT = 30
_LINES_SHOWN = 12  # enough for the end of a traceback


class CodeChecks(Protocol):
    def refuse_old_products(self, failure_rate: float) -> None: ...

    def doubt(self, failure_rate: float) -> str | None: ...

    def hint(self) -> str | None: ...


class CheckedProbe:
    """A probe of versions that raises if builds or tests cannot run at the `ends`, or
    if `code` finds that they do not run the version's code.
    """

    def __init__(
        self,
        probe: Callable[[str], Trial],
        ends: tuple[str, str],
        code: CodeChecks | None,
        say: Callable[[str], None],
    ) -> None:
        self._probe, self._code, self._say = probe, code, say
        self._good, self._bad = ends
        self._lock = threading.Lock()
        self._answered: set[str] = set()
        self._lapses: set[str] = set()
        self._asked = self._runs = self._failures = 0
        self._unrun_at_good: Trial | None = None
        self._next_news = _RUNS_TO_DOUBT
        self._doubted = False
        self._doubt: str | None = None

    def __call__(self, version: str) -> Trial:
        trial = self._probe(version)
        with self._lock:
            self._asked += 1
            if trial.lapse in ("unbuilt", "unrun") and trial.lapse not in self._lapses:
                self._check_ends(version, trial)
                self._lapses.add(trial.lapse)
            if trial.answer is not None:
                self._answered.add(version)
                self._runs += 1
                self._failures += trial.answer is True
                # An experiment shows something only if the test is able to pass.
                if trial.answer is not True and self._runs == self._failures + 1 and self._code:
                    self._code.refuse_old_products(self._failure_rate())
        return trial

    @property
    def wants_news(self) -> bool:
        return self._asked >= self._next_news

    def hear(self, sees_change: bool) -> None:
        """Learn whether the answers so far point to a change. If not, look for the reason."""
        self._next_news = 2 * self._asked
        if not sees_change:
            with self._lock:
                self._look_for_cause()

    def before_clearing(self) -> None:
        """Raise if the search found no culprit only because it could not have."""
        self.hear(sees_change=False)
        if self._doubt:
            raise SetupError(self._doubt)

    def hint(self) -> str | None:
        return self._code.hint() if self._code else None

    def _failure_rate(self) -> float:
        return (self._failures + 1) / (self._runs + 2)  # Laplace's rule, which is never 0 or 1.

    def _check_ends(self, version: str, trial: Trial) -> None:
        def at(end: str) -> Trial:
            return trial if end == version else self._probe(end)

        # Neither is a SetupError: the cause may pass, and any answers so far still hold.
        if trial.lapse == "unbuilt":
            if (bad := at(self._bad)).lapse == "unbuilt" == at(self._good).lapse:
                advice = "Make --build work from a copy of the checkout, with nothing beside it."
                cause = "The build fails at both ends of the range."
                raise NoisectError(quoting(cause, bad.output, advice))
            return
        if self._bad not in self._answered and (bad := at(self._bad)).lapse == "unrun":
            advice = "Check the test's name and path."
            raise NoisectError(quoting("No test ran at the bad end.", bad.output, advice))
        if self._good not in self._answered and (good := at(self._good)).lapse == "unrun":
            self._unrun_at_good = good
            self._say("No test runs at the good end. Looking among the versions where one does.")

    def _look_for_cause(self) -> None:
        if self._unrun_at_good and self._good not in self._answered:
            cause = "No test runs at the good end, and no change shows where one does."
            advice = (
                "If the test is newer than the bug, give every commit its file with --copy PATH. "
                "Otherwise start from a later good end."
            )
            raise SetupError(quoting(cause, self._unrun_at_good.output, advice))
        if self._code and not self._doubted:
            self._doubted = True
            self._code.refuse_old_products(self._failure_rate())
            if doubt := self._code.doubt(self._failure_rate()):
                self._doubt = doubt
                self._say(f"{doubt} Going on, since changes to the tests themselves do show.")


def quoting(cause: str, log: Path | None, advice: str) -> str:
    """A message with the end of a run's output."""
    if log is None:
        return f"{cause} {advice}"
    return f"{cause}\n{last_lines(log, _LINES_SHOWN)}{advice}\nThe whole output is in {log}"
