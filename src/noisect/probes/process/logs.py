"""A folder of numbered logs, for the user's eyes only."""

import itertools
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


class LogFolder:
    """Any number of threads may take paths from it."""

    def __init__(self, path: Path) -> None:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.chmod(0o700)  # An earlier run may have made it.
        self.path = path
        self._numbers = itertools.count(max(map(_number, logs_in(path)), default=0) + 1)
        self._lock = threading.Lock()
        self._thread = threading.local()

    def next_path(self) -> Path:
        with self._lock:
            path = self.path / f"{next(self._numbers):05}.log"
        self._noted().append(path)
        return path

    @contextmanager
    def noting(self) -> Iterator[list[Path]]:
        """A list that gains the logs that this thread writes within the block."""
        self._thread.noted = []
        try:
            yield self._thread.noted
        finally:
            del self._thread.noted

    def spare(self, log: Path) -> None:
        """Leave a log of this thread out of that list, and so out of reach of pruning."""
        with suppress(ValueError):
            self._noted().remove(log)

    def _noted(self) -> list[Path]:
        return getattr(self._thread, "noted", [])


def logs_in(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted((log for log in folder.glob("*.log") if log.stem.isdecimal()), key=_number)


def delete_logs(logs: Iterable[Path]) -> None:
    for log in logs:
        with suppress(OSError):
            log.unlink()


def _number(log: Path) -> int:
    return int(log.stem)
