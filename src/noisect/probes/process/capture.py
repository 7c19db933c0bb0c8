"""What is asked of a run beside its log: its stdout, a file that it writes, or many trials."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from noisect.errors import InputError
from noisect.probes.process.repeating import Repeats

STDOUT_KEPT = 1 << 16  # bytes, from its end
_MOST_BYTES = 256 << 20  # of a result file, which is parsed in memory after every run
_CLOCK_TICK = 0.02  # seconds. A file's times move in steps of up to half of this.


class Capture(NamedTuple):
    stdout: bool = False
    file: str | None = None  # from the test's folder
    repeats: Repeats | None = None


NOTHING = Capture()


class ResultFile:
    """Made before a run. It never deletes the file, and so must tell a new one from an old."""

    def __init__(self, path: Path) -> None:
        self._path, self._before = path, _state(path)
        if self._before and abs(time.time() - self._before.changed / 1e9) < _CLOCK_TICK:
            time.sleep(_CLOCK_TICK)

    def if_written(self) -> str | None:
        now = _state(self._path)
        if not now or now == self._before:
            return None
        if now.size > _MOST_BYTES:
            raise InputError(f"{self._path} is over {_MOST_BYTES >> 20} MiB. Have it hold less.")
        return self._path.read_text(encoding="utf-8-sig", errors="replace")


class _FileState(NamedTuple):
    inode: int
    size: int
    changed: int  # in nanoseconds


def _state(path: Path) -> _FileState | None:
    with suppress(OSError):
        if path.is_file():
            status = path.stat()
            return _FileState(status.st_ino, status.st_size, status.st_ctime_ns)
    return None
