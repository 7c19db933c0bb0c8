"""Running test commands: each with its log and its timeout, and none left behind."""

import math
import os
import selectors
import signal
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack
from pathlib import Path
from time import monotonic

from noisect.errors import NoisectError
from noisect.probes.process.capture import NOTHING, STDOUT_KEPT, Capture, ResultFile
from noisect.probes.process.finished import STOP_SIGNALS, Finished, quoted, signal_behind
from noisect.probes.process.full_disk import full_folder
from noisect.probes.process.logs import LogFolder
from noisect.probes.process.nanny import without_nanny_settings
from noisect.probes.process.output import BoundedOutput, open_log
from noisect.probes.process.processes import ProcessTrees
from noisect.probes.process.repeating import repeating
from noisect.probes.process.replays import without_replays

# A shutdown may signal the test a moment before it signals us.
_SHUTDOWN_SECONDS = 0.25
_CHUNK = 1 << 16  # what a pipe holds by default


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
        self._timeout = math.inf if timeout is None else timeout
        self._skip_timeouts = skip_timeouts
        self._trees = ProcessTrees(directory)
        self._trees.end_orphans()
        self.logs = LogFolder(outputs)
        self._lock = threading.Lock()
        self.stopped = threading.Event()
        self._running: set[int] = set()

    def execute(
        self,
        argv: Sequence[str],
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        capture: Capture = NOTHING,
        timed: bool = True,
        limit: float = math.inf,
    ) -> Finished:
        """Run a command. `timed` applies the timeout."""
        if self.stopped.is_set():
            raise CancelledError
        env = without_nanny_settings(os.environ if env is None else env)
        words, env = without_replays(argv, env)
        path = self.logs.next_path()
        result_file = ResultFile((cwd or Path()) / capture.file) if capture.file else None
        repeats, own_limit = capture.repeats, self._timeout if timed else math.inf
        each = own_limit if math.isfinite(own_limit) else None
        with (
            open_log(path) as file,
            repeating(repeats, words, env, each, self._skip_timeouts) as run,
        ):
            output, printed = BoundedOutput(file), bytearray()

            def keep(chunk: bytes) -> None:
                output.write(chunk)
                printed.extend(chunk)
                del printed[:-STDOUT_KEPT]

            timeout = min(repeats.limit(own_limit) if repeats else own_limit, limit)
            code, seconds = self._execute(
                run.argv, cwd, run.env, path.stem, output, keep if capture.stdout else None, timeout
            )
            output.finish()
            forked = run.forked()
            if code is None:
                output.remark(f"timed out after {timeout:g} s")
            elif number := signal_behind(code):
                output.remark(f"ended by signal {number}, {signal.strsignal(number)}")
                if number in STOP_SIGNALS or number == signal.SIGKILL:
                    self.stopped.wait(_SHUTDOWN_SECONDS)
        if self.stopped.is_set():
            raise CancelledError
        text = printed.decode(errors="replace")
        if code != 0 and not timed:  # A failed build is not run again, and its log speaks for it.
            self.logs.spare(path)
        full = None if code == 0 else full_folder(cwd, env)
        result = result_file.if_written() if result_file and code is not None else None
        asked = repeats.design if repeats else None
        return Finished(
            argv, code, seconds, path, text, self._skip_timeouts, full, result, asked, forked
        )

    def stop(self) -> None:
        """End the tests in flight and start no more. Their `execute` calls raise CancelledError."""
        with self._lock:
            self.stopped.set()
            for wake in self._running:
                os.write(wake, b"!")

    def _execute(
        self,
        argv: Sequence[str],
        cwd: Path | None,
        env: Mapping[str, str],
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
                if self.stopped.is_set():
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
                    f"Cannot run {quoted(argv)}: {error.strerror} ({error.filename}). Check "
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
