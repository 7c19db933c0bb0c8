"""Probing a version: go to it, build it once, and test it, with an eye on what each costs."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from statistics import fmean, median
from time import monotonic

from noisect.probes.command import CommandRunner, Finished
from noisect.probes.places import Place, Places
from noisect.probes.readings import Reading
from noisect.running.loop import Trial

_SWITCHES_KEPT, _TESTS_KEPT = 9, 64


class _BuildError(Exception):
    pass


class VersionProbe:
    """Several threads may call it at once. Measurements run alone, unless they may `overlap`."""

    def __init__(
        self,
        runner: CommandRunner,
        places: Places,
        reading: Reading,
        say: Callable[[str], None],
        *,
        overlap: bool = False,
    ) -> None:
        self._runner, self._places, self._reading, self._say = runner, places, reading, say
        self._measures = reading.kind != "failure"
        self._machine = _Machine()
        self._alone = self._machine.alone if self._measures and not overlap else nullcontext
        self._broken: dict[str, Trial] = {}
        self._has_built = False
        self._lock = threading.Lock()
        self._switches: deque[float] = deque(maxlen=_SWITCHES_KEPT)
        self._tests: deque[float] = deque(maxlen=_TESTS_KEPT)

    @property
    def switch_cost(self) -> float:
        """What a switch has lately cost, in tests. The median passes over builds from scratch."""
        with self._lock:
            return median(self._switches) / fmean(self._tests) if self._switches else 0

    def __call__(self, version: str) -> Trial:
        if version in self._broken:
            return self._broken[version]
        with ExitStack() as stack:
            with self._machine.shared():
                switched, started = version not in self._places.ready(), monotonic()
                try:
                    place = stack.enter_context(
                        self._places.at(version, lambda place: self._build(version, place))
                    )
                except _BuildError:
                    return self._broken[version]
                preparing = monotonic() - started
            with self._alone():
                if switched and self._measures:
                    # A first run fills caches, and would make a new version look slow.
                    preparing += self._run(place)[1]
                trial, testing = self._run(place)
        if trial.answer is not None:
            with self._lock:
                self._tests.append(testing if switched else testing + preparing)
                if switched:
                    self._switches.append(preparing)
        return trial

    def _run(self, place: Place) -> tuple[Trial, float]:
        started = monotonic()
        test = self._runner.execute(
            place.argv, cwd=place.cwd, env=place.env, stdout=self._reading.needs_stdout
        )
        _require_folder(place, test)
        return self._reading.trial(test), monotonic() - started

    def _build(self, version: str, place: Place) -> None:
        build = self._runner.execute(place.build, cwd=place.cwd, env=place.env, timed=False)
        _require_folder(place, build)
        if build.code == 0:
            self._has_built = True
            return
        if not self._has_built:
            build.failed()  # Stops on "not found", which so early is most likely a typo.
        self._broken[version] = Trial(None, build.seconds, build.output)
        self._say(f"Skipping {version}, whose build failed: {build.output}")
        raise _BuildError


def _require_folder(place: Place, run: Finished) -> None:
    """A run that lost its files says nothing about the version."""
    if not place.cwd.is_dir():
        raise run.error(
            f"gave no answer: its folder {place.cwd} was deleted while it ran",
            "Run the same command to go on.",
        )


class _Machine:
    """Builds may share the machine. A measurement has it to itself."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._sharing = 0

    @contextmanager
    def shared(self) -> Iterator[None]:
        with self._changed:
            self._sharing += 1
        try:
            yield
        finally:
            with self._changed:
                self._sharing -= 1
                self._changed.notify_all()

    @contextmanager
    def alone(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._sharing)
            yield
