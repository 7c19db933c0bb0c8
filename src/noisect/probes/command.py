"""Running a test command, and reading its exit code as `git bisect run` does."""

import itertools
import math
import os
import selectors
import shlex
import signal
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from noisect.errors import NoisectError
from noisect.probes.output import BoundedOutput, open_log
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


@dataclass(frozen=True)
class Finished:
    """A test that ran. `code` is None if it timed out. `stdout` is its end, if it was asked for."""

    argv: Sequence[str]
    code: int | None
    seconds: float
    output: Path
    stdout: str = ""
    skip_timeout: bool = False

    def failed(self) -> bool | None:
        """True for a failure, False for a pass and None for a skip."""
        if (code := self.code) is None:
            return None if self.skip_timeout else True
        number = _signal_behind(code)
        if code in _CANNOT_START:
            raise self.error(
                f"exited with {code}: a command {_CANNOT_START[code]}",
                f"Fix the command, or make it exit {SKIP} where it cannot test.",
            )
        if number in _STOP_SIGNALS:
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

    def error(self, cause: str, advice: str) -> NoisectError:
        last_lines = self.output.read_text(errors="replace").strip().splitlines()[-3:]
        quoted = "".join(f"  | {line[-300:]}\n" for line in last_lines)
        return NoisectError(
            f"{_quoted(self.argv)} {cause}.\n{quoted}{advice} Its output is in {self.output}"
        )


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
        test = self.execute(argv, cwd=cwd, env=env)
        return Trial(test.failed(), test.seconds, test.output)

    def execute(
        self,
        argv: Sequence[str],
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        stdout: bool = False,
        timed: bool = True,
        limit: float = math.inf,
    ) -> Finished:
        """Run a command. `stdout` keeps the end of that stream; `timed` applies the timeout."""
        if self._stopped.is_set():
            raise CancelledError
        with self._lock:
            path = self._outputs / f"{next(self._numbers):05}.log"
        with open_log(path) as file:
            output, printed = BoundedOutput(file), bytearray()

            def keep(chunk: bytes) -> None:
                output.write(chunk)
                printed.extend(chunk)
                del printed[:-_CHUNK]

            timeout = min(self._timeout if timed else math.inf, limit)
            code, seconds = self._execute(
                argv, cwd, env, path.stem, output, keep if stdout else None, timeout
            )
            output.finish()
            if code is None:
                output.remark(f"timed out after {timeout:g} s")
            elif number := _signal_behind(code):
                output.remark(f"ended by signal {number}, {signal.strsignal(number)}")
                if number in _STOP_SIGNALS or number == signal.SIGKILL:
                    self._stopped.wait(_SHUTDOWN_SECONDS)
        if self._stopped.is_set():
            raise CancelledError
        text = printed.decode(errors="replace")
        return Finished(argv, code, seconds, path, text, self._skip_timeouts)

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
        on_stdout: Callable[[bytes], None] | None,
        timeout: float,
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
                process = stack.enter_context(
                    self._trees.start(name, argv, cwd, env, split=on_stdout is not None)
                )
            except OSError as error:
                raise NoisectError(
                    f"Cannot run {_quoted(argv)}: {error.strerror} ({error.filename}). Check "
                    "that the command exists, is executable and, if a script, starts with #!."
                ) from error
            waiter = threading.Thread(target=lambda: (process.wait(), os.write(wake, b"!")))
            waiter.start()
            joining.callback(waiter.join)
            assert process.stdout is not None
            pipes = {process.stdout.fileno(): on_stdout or output.write}
            if process.stderr is not None:
                pipes[process.stderr.fileno()] = output.write
            ended = _copy_output(pipes, woken, started + timeout)
            # After Ctrl-Z and `fg`, the deadline may be noticed before an exit that preceded it.
            waiter.join(0.05)
            return process.returncode, ended - started

    def _forget(self, wake: int) -> None:
        with self._lock:
            self._running.remove(wake)


def _copy_output(
    pipes: Mapping[int, Callable[[bytes], None]], woken: int, deadline: float
) -> float:
    """Copy until woken or the deadline, and say when that was. A child may hold the pipe open."""
    with selectors.DefaultSelector() as selector:
        for pipe in [*pipes, woken]:
            selector.register(pipe, selectors.EVENT_READ)
        while (left := deadline - monotonic()) > 0:
            ready = [key.fd for key, _ in selector.select(min(left, 3600))]
            if woken in ready:
                break
            for pipe in ready:
                if chunk := os.read(pipe, _CHUNK):
                    pipes[pipe](chunk)
                else:
                    selector.unregister(pipe)
        ended = monotonic()
        for pipe in pipes.keys() & {key.fd for key, _ in selector.select(0)}:
            pipes[pipe](os.read(pipe, 16 * _CHUNK))  # all that a pipe can hold
    return ended


def _quoted(argv: Sequence[str]) -> str:
    """The command for a message. It may hold thousands of items."""
    text = shlex.join(argv)
    return text if len(text) <= 500 else f"{text[:500]} ..."


def _signal_behind(code: int) -> int | None:
    """The signal that ended a process; a shell passes it on as 128 + n."""
    if code < 0:
        return -code
    return code - 128 if code - 128 in _STANDARD_SIGNALS else None
