"""Ending all that a test started, even if it left the test's process group or outlived us."""

import hashlib
import os
import signal
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT, Popen

import psutil

_GONE = (psutil.Error, OSError)
_NOTES = "running"
_KERNEL_SESSION = 0
_EXEC_MILLISECONDS = 100  # far longer than an exec takes


class ProcessTrees:
    """Starts the tests of one search, which must have `directory` to itself.

    A test's processes are known by its session, by descent, and by a mark in the environment.
    Only the mark finds a daemon, which has a session of its own and no parent.
    """

    def __init__(self, directory: Path) -> None:
        self._mark = "NOISECT_TEST_" + hashlib.sha256(bytes(directory.resolve())).hexdigest()[:12]
        self._leaders = directory / _NOTES
        self._leaders.mkdir(mode=0o700, parents=True, exist_ok=True)

    def end_orphans(self) -> None:
        """End the tests that an earlier, killed run left behind."""
        sessions = set()
        for note in self._leaders.iterdir():
            with suppress(*_GONE):
                pid, _, started = note.name.partition("-")
                # Process ids are reused; start times tell them apart.
                if str(psutil.Process(int(pid)).create_time()) == started:
                    sessions.add(int(pid))
            note.unlink()
        _end_all(lambda p: os.getsid(p.pid) in sessions or self._mark in p.environ(), {os.getpid()})

    @contextmanager
    def start(
        self,
        name: str,
        argv: Sequence[str],
        cwd: Path | None,
        env: Mapping[str, str],
        *,
        split: bool = False,
    ) -> Iterator[Popen[bytes]]:
        """Run a test with its output on one pipe, or two if `split`. Leaving the block ends it."""
        older = set(psutil.pids())
        # Its own session also keeps the terminal's Ctrl-C from looking like a failure.
        with Popen(
            argv,
            cwd=cwd,
            env={**env, self._mark: name},
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=PIPE if split else STDOUT,
            start_new_session=True,
        ) as leader:
            note = None
            try:
                with suppress(psutil.Error):
                    started = psutil.Process(leader.pid).create_time()
                    note = self._leaders / f"{leader.pid}-{started}"
                    note.touch()
                yield leader
            finally:
                _end_all(lambda process: self._is_part_of(process, leader.pid, name), older)
                with suppress(OSError):
                    os.killpg(leader.pid, signal.SIGKILL)
                if note is not None:
                    note.unlink(missing_ok=True)

    def _is_part_of(self, process: psutil.Process, leader: int, name: str) -> bool:
        session = os.getsid(process.pid)
        if session in (leader, _KERNEL_SESSION):
            return session == leader
        # In the middle of exec, a process shows no environment for a moment.
        for _ in range(_EXEC_MILLISECONDS):
            if (environment := process.environ()) or process.status() == psutil.STATUS_ZOMBIE:
                return environment.get(self._mark) == name
            time.sleep(0.001)
        return False


def has_tests(directory: Path) -> bool:
    """Whether a search has tests noted as running, be it live or killed."""
    return any(directory.glob(f"{_NOTES}/*"))


def _end_all(belongs: Callable[[psutil.Process], bool], spared: Iterable[int]) -> None:
    """Kill the processes that belong, and their descendants, until no new one turns up."""
    seen = set(spared)
    while True:
        doomed = []
        for pid in set(psutil.pids()) - seen:
            seen.add(pid)
            with suppress(*_GONE):
                process = psutil.Process(pid)
                if belongs(process):
                    doomed.append(process)
                    doomed += process.children(recursive=True)
        if not doomed:
            return
        for process in doomed:
            with suppress(*_GONE):
                process.kill()
