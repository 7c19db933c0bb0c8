"""A test's output on disk, within a bound."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedWriter
from pathlib import Path

from noisect.errors import NoisectError

KEPT_AT_EACH_END = 512 * 1024
ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


@contextmanager
def open_log(path: Path) -> Iterator[BufferedWriter]:
    """The file for one test's output. A failed write names no file, so this does."""
    try:
        with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
    except OSError as error:
        raise NoisectError(
            f"Cannot write the test's output to {path} ({error.strerror}). Put that right, then "
            "run the same command: earlier answers are kept."
        ) from error


def plain_text(log: Path) -> str:
    return ESCAPES.sub("", log.read_text(errors="replace"))


def last_lines(log: Path, count: int = 3) -> str:
    """The end of a log, set off for a message."""
    return "".join(f"  | {line[-300:]}\n" for line in plain_text(log).strip().splitlines()[-count:])


class BoundedOutput:
    """Writes the start of the output as it comes, and its end on `finish`."""

    def __init__(self, file: BufferedWriter) -> None:
        self._file = file
        self._size = 0
        self._tail = bytearray()

    def write(self, chunk: bytes) -> None:
        room = max(KEPT_AT_EACH_END - self._size, 0)
        self._size += len(chunk)
        self._file.write(chunk[:room])
        self._file.flush()
        self._tail += chunk[room:]
        del self._tail[:-KEPT_AT_EACH_END]

    def finish(self) -> None:
        if (left_out := self._size - 2 * KEPT_AT_EACH_END) > 0:
            self.remark(f"{left_out:,} bytes left out")
        self._file.write(self._tail)

    def remark(self, text: str) -> None:
        self._file.write(f"\n[noisect: {text}]\n".encode())
