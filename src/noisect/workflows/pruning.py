"""Keeping a running search's logs within a bound, without losing one that a verdict may name."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from noisect.probes.process.logs import LogFolder, delete_logs, logs_in
from noisect.running.loop import Trial
from noisect.running.records import Record

Subject = TypeVar("Subject")

# Room for 2,000 small logs, and for 8 of the largest.
RECENT_BYTES = 8 << 20
_BLOCK = 4096  # the least that a file takes
# A failure of a subset may have another cause, so the verdict of `which` needs a choice.
_FAILURES_OF_SUBSETS = 8


class TellingLogs:
    """The logs that a report may pick: the latest failure, skip and reading of each subject."""

    def __init__(self, kind: str, directory: Path, records: Iterable[Record] = ()) -> None:
        self._kind = kind
        depth = _FAILURES_OF_SUBSETS if kind == "which" else 1
        self._latest: dict[Any, deque[Path]] = defaultdict(lambda: deque(maxlen=depth))
        for record in records:
            if record.output:
                self.add(record.key, record.answer, directory / record.output)

    def paths(self) -> set[Path]:
        return {log for logs in self._latest.values() for log in logs}

    def add(self, key: Any, answer: Any, log: Path) -> list[Path]:
        """Returns the logs that are not telling, or no longer."""
        # The verdict of `root` points only to a skip, and no verdict to a pass.
        if answer is False or (self._kind == "root" and answer is not None):
            return [log]
        latest = self._latest[self.subject(key), answer is None]
        displaced = [latest[0]] if len(latest) == latest.maxlen else []
        latest.append(log)
        return [old for old in displaced if old != log]

    def subject(self, key: Any) -> Any:
        """The version or the arm; for `which`, the number of causes found before."""
        if self._kind == "root":
            return None
        first = key[0] if isinstance(key, list | tuple) else key
        return len(first) if self._kind == "which" else first


class LogPruner:
    """Deletes the oldest logs that are not telling, once those take more than `RECENT_BYTES`.

    It touches a log only when its test has been recorded, so one that an error names is safe.
    """

    def __init__(self, kind: str, folder: LogFolder, records: Sequence[Record]) -> None:
        self._folder = folder
        self._telling = TellingLogs(kind, folder.path.parent, records)
        self._lock = threading.Lock()
        self._recent: dict[Path, int] = {}  # sizes, oldest first
        self._bytes = 0
        self._first_skips: dict[Any, Path] = {}
        telling = self._telling.paths()
        self._release(log for log in logs_in(folder.path) if log not in telling)

    def watching(self, probe: Callable[[Subject], Trial]) -> Callable[[Subject], Trial]:
        """The probe, with the logs of its builds and warm-ups pruned too."""

        def watched(subject: Subject) -> Trial:
            with self._folder.noting() as written:
                trial = probe(subject)
            self._release(log for log in written if log != trial.output)
            return trial

        return watched

    def recorded(self, key: Any, trial: Trial) -> None:
        if trial.output is None:
            return
        subject = self._telling.subject(key)
        if trial.answer is None:  # A failed build's path is printed only the first time.
            self._first_skips.setdefault(subject, trial.output)
        spent = self._telling.add(key, trial.answer, trial.output)
        self._release(log for log in spent if log != self._first_skips.get(subject))

    def _release(self, logs: Iterable[Path]) -> None:
        with self._lock:
            for log in logs:
                with suppress(OSError):
                    size = max(log.stat().st_size, _BLOCK)
                    self._bytes += size - self._recent.get(log, 0)
                    self._recent[log] = size
            while self._bytes > RECENT_BYTES:
                oldest = next(iter(self._recent))
                self._bytes -= self._recent.pop(oldest)
                delete_logs([oldest])


def with_logs(directory: Path, records: Iterable[Record]) -> list[Record]:
    """The records from which to pick an example: those whose log is kept, and every skip."""
    kept = {f"{log.parent.name}/{log.name}" for log in directory.glob("output-*/*.log")}
    return [
        record if record.output in kept else record._replace(output=None)
        for record in records
        if record.output in kept or record.answer is None
    ]
