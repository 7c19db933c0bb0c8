"""Probing an arm with a command, after a setup if the worker has come from another arm."""

import threading
from collections import deque
from statistics import median

from noisect.probes.process.command import CommandRunner
from noisect.probes.process.template import Template
from noisect.probes.readers.readings import Reading
from noisect.running.loop import Trial

_UNREACHABLE = {255}  # as ssh exits
_TIMES_KEPT = 64  # few enough to follow a change, many to be steady


class ArmProbe:
    """Up to `jobs` threads may call it at once, on different arms."""

    def __init__(
        self,
        runner: CommandRunner,
        command: Template,
        reading: Reading,
        setup: Template | None = None,
        jobs: int = 1,
    ) -> None:
        self._runner, self._command, self._reading, self._setup = runner, command, reading, setup
        self._lock = threading.Lock()
        # The arm that each idle worker is set up for. Any thread may act as any worker.
        self._idle: list[str | None] = [None] * jobs
        self._setups: deque[float] = deque(maxlen=_TIMES_KEPT)
        self._tests: deque[float] = deque(maxlen=_TIMES_KEPT)

    @property
    def switch_cost(self) -> float:
        """What a setup has lately cost, in tests."""
        with self._lock:
            return median(self._setups) / median(self._tests) if self._setups and self._tests else 0

    def __call__(self, arm: str) -> Trial:
        with self._lock:
            ready = self._idle.pop(self._idle.index(arm) if arm in self._idle else 0)
        try:
            if self._setup and ready != arm:
                ready = None
                setup = self._runner.execute(self._setup.fill(arm), timed=False)
                if setup.code in _UNREACHABLE or setup.failed() is not False:
                    return Trial(None, setup.seconds, setup.output)
                ready = arm
                with self._lock:
                    self._setups.append(setup.seconds)
            test = self._runner.execute(self._command.fill(arm), capture=self._reading.capture)
            with self._lock:
                self._tests.append(test.seconds)
            return self._reading.trial(test, unreachable=_UNREACHABLE)
        finally:
            with self._lock:
                self._idle.append(ready)
