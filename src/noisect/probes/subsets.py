"""Handing a subset of items to a command: as arguments for `{}`, or in a file for `{file}`."""

import os
import re
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile

from noisect.errors import InputError
from noisect.probes.process.finished import Finished
from noisect.probes.process.template import Template
from noisect.probes.readers.readings import Reading
from noisect.running.loop import Trial

_FILE = re.compile(r"(?<!\$)\{file\}")  # ${file} is the shell's
_LONGEST_ARGUMENT = 128 * 1024 - 1  # Linux's MAX_ARG_STRLEN
_MOST_BYTES = 6 * 1024 * 1024  # Linux's cap, whatever the stack limit
_POINTER = 8  # bytes in argv for each word
_HEADROOM = 8192  # for what a #! line or a wrapper adds

Execute = Callable[..., Finished]


def takes_file(argv: Sequence[str]) -> bool:
    return any(map(_FILE.search, argv))


class SubsetCommand:
    """A command that can take every subset of `items` in one and the same form."""

    def __init__(self, argv: Sequence[str], items: Sequence[str], reading: Reading) -> None:
        self._reading = reading
        self.by_file = takes_file(argv)
        if self.by_file == Template(argv).has_hole:
            raise InputError(
                "Put {} in COMMAND for the items as arguments, or {file} for a file that lists "
                f"them. It has {'both' if self.by_file else 'neither'}."
            )
        self._template = Template([_FILE.sub("{}", word) for word in argv])
        self._baselines = deque([[], *([item] for item in reversed(items[1:][-2:]))])
        if not self.by_file and not _fits(self._template.fill(items)):
            raise InputError(
                f"The {len(items):,} items are too long for this command line. Put {{file}} in "
                "place of {}: it becomes the path of a file with one item a line."
            )

    def run(self, execute: Execute, directory: Path, subset: Sequence[str]) -> Trial:
        if not self.by_file:
            return (
                self._trial(execute, self._template.fill(subset))
                if subset
                else self._baseline(execute)
            )
        with NamedTemporaryFile("w", encoding="utf-8", dir=directory, suffix=".txt") as file:
            file.writelines(f"{item}\n" for item in subset)
            file.flush()
            return self._trial(execute, self._template.fill(file.name, trusted=True))

    def _baseline(self, execute: Execute) -> Trial:
        """A run that stands for no items.

        With no arguments, many commands fail or run everything. So after a failure a single item
        takes over, until it fails in turn. Where these all fail equally often, nothing changes.
        """
        stand_in = self._baselines[0]
        trial = self._trial(execute, self._template.fill(stand_in))
        if trial.answer is not False and stand_in is self._baselines[0]:
            self._baselines.rotate(-1)
        return trial

    def _trial(self, execute: Execute, argv: Sequence[str]) -> Trial:
        return self._reading.trial(execute(argv, capture=self._reading.capture))


def _fits(argv: Sequence[str]) -> bool:
    words = [*argv, *map("=".join, os.environ.items())]
    sizes = [len(os.fsencode(word)) for word in words]
    total = sum(sizes) + (1 + _POINTER) * len(sizes) + _HEADROOM
    return max(sizes) <= _LONGEST_ARGUMENT and total <= min(os.sysconf("SC_ARG_MAX"), _MOST_BYTES)
