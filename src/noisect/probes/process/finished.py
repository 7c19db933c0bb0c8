"""A command that ended, and what its exit code means, read as `git bisect run` does."""

import re
import shlex
import signal
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from noisect.errors import NoisectError
from noisect.probes.process.full_disk import complaints
from noisect.probes.process.output import last_lines, plain_text
from noisect.probes.process.repeating import Forked
from noisect.stats.repeats import Design

SKIP = 125
_CANNOT_START = {126: "could not be executed", 127: "was not found"}
# Someone sent these to stop the test, so they say nothing about the code.
STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}
_STANDARD_SIGNALS = range(1, 32)
_MAKE_ROOM = "Free some space, then run the same command: earlier answers are kept."


@dataclass(frozen=True)
class Finished:
    """A test that ran. `code` is None if it timed out. `stdout` is its end, if it was asked for.

    `full_folder` is a folder of its own that had no space left when it failed. `result` is the
    text of its result file, if that was asked for and it wrote one. `asked` is for a run of many
    trials, and `forked` is what the plugin for pytest made of that.
    """

    argv: Sequence[str]
    code: int | None
    seconds: float
    output: Path
    stdout: str = ""
    skip_timeout: bool = False
    full_folder: Path | None = None
    result: str | None = None
    asked: Design | None = None
    forked: Forked | None = None

    @cached_property
    def text(self) -> str:
        """The log, without colours."""
        return plain_text(self.output)

    def failed(self) -> bool | None:
        """True for a failure, False for a pass and None for a skip."""
        if (code := self.code) is None:
            return None if self.skip_timeout else True
        number = signal_behind(code)
        if code in _CANNOT_START:
            raise self.error(
                f"exited with {code}: a command {_CANNOT_START[code]}",
                f"Fix the command, or make it exit {SKIP} where it cannot test.",
            )
        if number in STOP_SIGNALS:
            raise self.error(
                f"was stopped by {signal.Signals(number).name}",
                "Run the same command to go on. If that is the symptom, make the test exit 1.",
            )
        if number is None and code >= 128:
            raise self.error(
                f"exited with {code}, which stops a search",
                f"Make it exit 0 for a pass, 1 to 124 for a failure and {SKIP} to skip.",
            )
        return None if code == SKIP else code != 0

    def require_space(self, symptom: re.Pattern[str] | None = None) -> None:
        """For a failure: raise if it met a full disk or quota, unless `symptom` matches that."""
        said = complaints(self.text)
        if self.is_symptom(said, symptom):
            return
        if said:
            words = said[-1][0]
            raise self.error(
                f'gave no answer: it met a full disk or quota ("{words}")',
                f"{_MAKE_ROOM} If that is the symptom, give `noisect bisect` "
                f"--match {shlex.quote(words)}; in another search, keep it out of the output.",
            )
        if self.full_folder:
            raise self.error(
                f"gave no answer: it failed, and the disk that holds {self.full_folder} is full",
                _MAKE_ROOM,
            )

    def is_symptom(
        self, passages: Sequence[re.Match[str]], symptom: re.Pattern[str] | None
    ) -> bool:
        """Whether `symptom` matches part of one of these passages of the text."""
        return bool(passages) and any(
            found.start() < passage.end() and passage.start() < found.end()
            for found in (symptom.finditer(self.text) if symptom else ())
            for passage in passages
        )

    def error(self, cause: str, advice: str) -> NoisectError:
        return run_error(quoted(self.argv), cause, advice, self.output)


def run_error(who: str, cause: str, advice: str, output: Path) -> NoisectError:
    """A cause that ends in a list takes the place of the output's last lines."""
    body = f"{cause}\n" if "\n" in cause else f"{cause}.\n{last_lines(output)}"
    return NoisectError(f"{who} {body}{advice} Its output is in {output}")


def quoted(argv: Sequence[str]) -> str:
    """The command for a message. It may hold thousands of items."""
    text = shlex.join(argv)
    return text if len(text) <= 500 else f"{text[:500]} ..."


def signal_behind(code: int) -> int | None:
    """The signal that ended a process; a shell passes it on as 128 + n."""
    if code < 0:
        return -code
    return code - 128 if code - 128 in _STANDARD_SIGNALS else None
