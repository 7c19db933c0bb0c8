"""Telling the user, once, that --repeat would shorten a long search."""

import re
import shlex
import sys
from collections.abc import Sequence

from noisect.probes.process.output import plain_text
from noisect.report.progress import say
from noisect.running.loop import Trial

# By then a test that fails every time has been traced, and the user has begun to wait.
_RUNS, _SECONDS = 40, 15
_COMMON = 0.35  # A search for a failure that comes more often is short anyway.
_QUICK_RUN = 5  # seconds. pytest counts imports in its own time, so a quick run may be all start.
_PYTEST_TIME = re.compile(r"^[= ]*\d+ passed.* in ([\d.]+) ?s", re.MULTILINE)
_GO_TIME = re.compile(r"^ok\s+\S+\s+([\d.]+)s", re.MULTILINE)
_GOOGLE_TIME = re.compile(r"^\[=+\] .* ran\. \((\d+) ms total\)", re.MULTILINE)


class RepeatAdvice:
    """`command` is the test, which ends the command line."""

    def __init__(self, command: Sequence[str]) -> None:
        self._command = list(command)
        self._runs = self._failures = 0
        self._seconds = 0.0
        self._looked = False

    def see(self, trial: Trial) -> None:
        if self._looked or trial.answer is None:
            return
        self._runs, self._failures = self._runs + 1, self._failures + bool(trial.answer)
        self._seconds += trial.seconds or 0
        is_long = self._runs >= _RUNS and self._seconds >= _SECONDS
        if is_long and not trial.answer and trial.output and self._failures < _COMMON * self._runs:
            self._looked = True
            if command := repeating(self._command, plain_text(trial.output), trial.seconds or 0):
                say(
                    "Starting the test takes much of each run. With many trials from one process, "
                    f"this should be several times as fast:\n    {self._line(command)}"
                )

    def _line(self, command: list[str]) -> str:
        words = sys.argv[1:]
        if words[-len(self._command) :] == self._command:
            words[-len(self._command) :] = command
        return shlex.join(["noisect", *words[:1], "--repeat", "auto", *words[1:]])


def repeating(command: list[str], output: str, seconds: float) -> list[str] | None:
    """The command for --repeat, if this passing run of it was mostly its start."""
    if inside := _PYTEST_TIME.findall(output):
        return command if seconds < _QUICK_RUN or 2 * float(inside[-1]) < seconds else None
    inside = _GO_TIME.findall(output)
    if inside and command[1:2] == ["test"] and 2 * sum(map(float, inside)) < seconds:
        rest = re.sub(r"\0--?count[=\0]\d+", "", "\0".join(["", *command[2:]])).split("\0")[1:]
        return [*command[:2], "-count={n}", *rest]
    inside = _GOOGLE_TIME.findall(output)
    if inside and "-c" not in command and 2 * float(inside[-1]) / 1000 < seconds:
        return [*command, "--gtest_repeat={n}"]
    return None
