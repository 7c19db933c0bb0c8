"""Running a test command, and reading its exit code as `git bisect run` does."""

import itertools
import math
import os
import selectors
import shlex
import signal
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack
from pathlib import Path
from subprocess import Popen
from time import monotonic

from noisect.errors import NoisectError
from noisect.probes.output import BoundedOutput
from noisect.probes.processes import ProcessTrees
from noisect.running.loop import Trial

SKIP = 125
_CANNOT_START = {126: "could not be executed", 127: "was not found"}
# Someone sent these to stop the test, so they say nothing about the code.
_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}
_STANDARD_SIGNALS = range(1, 32)
# A shutdown may signal the test a moment before it signals us.
_SHUTDOWN_SECONDS = 0.25
_CHUNK = 1 << 16


class CommandRunner:
    """Runs the tests of one search, from any number of threads.

    It must have `directory` to itself: on creation it ends the tests that a killed run left there.
    """

    def __init__(
        self,
        directory: Path,
        outputs: Path,
        *,
        timeout: float | None = None,
        skip_timeouts: bool = False,
    ) -> None:
        self._outputs = outputs
        self._timeout = math.inf if timeout is None else timeout
        self._skip_timeouts = skip_timeouts
        self._trees = ProcessTrees(directory)
        self._trees.end_orphans()
        outputs.mkdir(parents=True, exist_ok=True)
        earlier = (int(log.stem) for log in outputs.glob("*.log") if log.stem.isdecimal())
        self._numbers = itertools.count(max(earlier, default=0) + 1)
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._running: set[int] = set()

    def run(
        self, argv: Sequence[str], *, cwd: Path | None = None, env: Mapping[str, str] | None = None
    ) -> Trial:
        """Run one test. Its answer is True for a failure, False for a pass and None for a skip."""
        if self._stopped.is_set():
            raise CancelledError
        with self._lock:
            path = self._outputs / f"{next(self._numbers):05}.log"
        with path.open("wb") as file:
            output = BoundedOutput(file)
            code, seconds = self._execute(argv, cwd, env, path.stem, output)
            output.finish()
            if code is None:
                output.remark(f"timed out after {self._timeout:g} s")
            elif number := _signal_behind(code):
                output.remark(f"ended by signal {number}, {signal.strsignal(number)}")
                if number in _STOP_SIGNALS or number == signal.SIGKILL:
                    self._stopped.wait(_SHUTDOWN_SECONDS)
        if self._stopped.is_set():
            raise CancelledError
        if code is None:
            return Trial(None if self._skip_timeouts else True, seconds, path)
        return Trial(_failed(code, argv, path), seconds, path)

    def stop(self) -> None:
        """End the tests in flight and start no more. Their `run` calls raise CancelledError."""
        with self._lock:
            self._stopped.set()
            for wake in self._running:
                os.write(wake, b"!")

    def _execute(
        self,
        argv: Sequence[str],
        cwd: Path | None,
        env: Mapping[str, str] | None,
        name: str,
        output: BoundedOutput,
    ) -> tuple[int | None, float]:
        """The exit code, or None if the test was cut short, and the seconds that it took."""
        with ExitStack() as stack:
            woken, wake = os.pipe()
            stack.callback(os.close, woken)
            stack.callback(os.close, wake)
            with self._lock:
                if self._stopped.is_set():
                    raise CancelledError
                self._running.add(wake)
            stack.callback(self._forget, wake)
            # Joined after the tree is ended, and before the pipe that it writes to is closed.
            joining = stack.enter_context(ExitStack())
            started = monotonic()
            try:
                process = stack.enter_context(self._trees.start(name, argv, cwd, env))
            except OSError as error:
                raise NoisectError(
                    f"Cannot run {shlex.join(argv)}: {error.strerror} ({error.filename}). Check "
                    "that the command exists, is executable and, if a script, starts with #!."
                ) from error
            waiter = threading.Thread(target=lambda: (process.wait(), os.write(wake, b"!")))
            waiter.start()
            joining.callback(waiter.join)
            ended = _copy_output(process, output, woken, started + self._timeout)
            # After Ctrl-Z and `fg`, the deadline may be noticed before an exit that preceded it.
            waiter.join(0.05)
            return process.returncode, ended - started

    def _forget(self, wake: int) -> None:
        with self._lock:
            self._running.remove(wake)


def _copy_output(
    process: Popen[bytes], output: BoundedOutput, woken: int, deadline: float
) -> float:
    """Copy until woken or the deadline, and say when that was. A child may hold the pipe open."""
    assert process.stdout is not None
    pipe = process.stdout.fileno()
    with selectors.DefaultSelector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        selector.register(woken, selectors.EVENT_READ)
        while (left := deadline - monotonic()) > 0:
            ready = [key.fd for key, _ in selector.select(min(left, 3600))]
            if woken in ready:
                break
            if pipe in ready:
                if chunk := os.read(pipe, _CHUNK):
                    output.write(chunk)
                else:
                    selector.unregister(pipe)
        ended = monotonic()
        if any(key.fd == pipe for key, _ in selector.select(0)):
            output.write(os.read(pipe, 16 * _CHUNK))  # all that a pipe can hold
    return ended


def _signal_behind(code: int) -> int | None:
    """The signal that ended a process; a shell passes it on as 128 + n."""
    if code < 0:
        return -code
    return code - 128 if code - 128 in _STANDARD_SIGNALS else None


def _failed(code: int, argv: Sequence[str], output: Path) -> bool | None:
    number = _signal_behind(code)
    if code == SKIP:
        return None
    if code in _CANNOT_START:
        cause = f"exited with {code}: a command {_CANNOT_START[code]}"
        advice = f"Fix the command, or make it exit {SKIP} where it cannot test."
    elif number in _STOP_SIGNALS:
        cause = f"was stopped by {signal.Signals(number).name}"
        advice = "Run the same command to go on. If that is the symptom, make the test exit 1."
    elif number is None and code >= 128:
        cause = f"exited with {code}, which stops a search"
        advice = f"Make it exit 0 for a pass, 1 to 124 for a failure and {SKIP} to skip."
    else:
        return code != 0
    last_lines = output.read_text(errors="replace").strip().splitlines()[-3:]
    quoted = "".join(f"  | {line[-300:]}\n" for line in last_lines)
    raise NoisectError(f"{shlex.join(argv)} {cause}.\n{quoted}{advice} Its output is in {output}")
