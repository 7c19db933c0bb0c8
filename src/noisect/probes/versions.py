"""Probing a version: go to it, build it once, and test it, with an eye on what each costs."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from statistics import fmean, median
from time import monotonic
from typing import Any

from noisect.probes.places import Place, Places, Redo
from noisect.probes.process.command import CommandRunner
from noisect.probes.process.finished import Finished
from noisect.probes.readers.readings import Reading
from noisect.running.loop import Trial

_SWITCHES_KEPT, _TESTS_KEPT = 9, 64  # few enough to follow a change, many to be steady
# Spoiled code may hang where it would have failed. It gets this much longer than any real run.
_PATIENCE_FACTOR, _PATIENCE_SECONDS = 3, 10


class _BuildError(Exception):
    def __init__(self, build: Finished) -> None:
        self.build = build


class VersionProbe:
    """Several threads may call it at once. Measurements run alone, unless they may `overlap`.

    Where there may be fewer places than threads, `turn` waits until one is free.
    """

    def __init__(
        self,
        runner: CommandRunner,
        places: Places,
        reading: Reading,
        say: Callable[[str], None],
        *,
        overlap: bool = False,
        turn: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        self._runner, self._places, self._reading, self._say = runner, places, reading, say
        self._turn = turn
        self._measures = reading.kind != "failure"
        self._machine = _Machine()
        self._alone = self._machine.alone if self._measures and not overlap else nullcontext
        self._broken: dict[str, Trial] = {}
        self._has_built = False
        self._longest = 0.0
        self._lock = threading.Lock()
        self._switches: deque[float] = deque(maxlen=_SWITCHES_KEPT)
        self._tests: deque[float] = deque(maxlen=_TESTS_KEPT)

    @property
    def switch_cost(self) -> float:
        """What a switch has lately cost, in tests. The median passes over builds from scratch."""
        with self._lock:
            return median(self._switches) / fmean(self._tests) if self._switches else 0

    def __call__(self, version: str) -> Trial:
        with self._turn():
            while version not in self._broken:
                try:
                    return self._test(version)
                except Redo as reason:
                    self._say(str(reason))
                except _BuildError as error:
                    self._give_up(version, error.build)
        return self._broken[version]

    @contextmanager
    def aside(self) -> Iterator[None]:
        """For work in a place that is no test, and must not disturb a measurement."""
        with self._turn(), self._machine.shared():
            yield

    def builds(self, place: Place) -> bool:
        """Whether the build, if any, works. This is for experiments, and skips no version."""
        return not place.build or self._execute(place.build, place, timed=False).code == 0

    def can_pass(self, place: Place, tries: int) -> bool:
        """Whether one of so many runs passes. They are no answers."""
        limit = _PATIENCE_FACTOR * self._longest + _PATIENCE_SECONDS
        for _ in range(tries):
            # Through `env`, a spoiled program that cannot start is a failure and no error.
            if (code := self._execute(["env", *place.argv], place, limit=limit).code) in (0, None):
                return code == 0
        return False

    def _test(self, version: str) -> Trial:
        with ExitStack() as stack:
            with self._machine.shared():
                switched, started = version not in self._places.ready(), monotonic()
                place = stack.enter_context(self._places.at(version, self._build))
                preparing = monotonic() - started
            if missing := [name for name in place.scripts if not (place.cwd / name).exists()]:
                note = self._execute(["echo", f"There is no {missing[0]} here."], place)
                return Trial(None, note.seconds, note.output, "unrun")
            with self._alone():
                if switched and self._measures:
                    # A first run fills caches, and would make a new version look slow.
                    preparing += self._run(place)[1]
                test, testing = self._run(place)
        trial = self._reading.trial(test)
        if trial.answer is None:
            failed = trial.lapse is None and not trial.repeated and test.failed()
            return replace(trial, lapse="failed") if failed else trial
        with self._lock:
            self._tests.append(testing if switched else testing + preparing)
            if switched:
                self._switches.append(preparing)
        return trial

    def _run(self, place: Place) -> tuple[Finished, float]:
        started = monotonic()
        test = self._execute(place.argv, place, capture=self._reading.capture)
        self._longest = max(self._longest, test.seconds)
        return test, monotonic() - started

    def _execute(self, argv: Sequence[str], place: Place, **how: Any) -> Finished:
        how.setdefault("capture", self._reading.once)
        run = self._runner.execute(argv, cwd=place.cwd, env=place.env, **how)
        _require_folder(place, run)
        return run

    def _build(self, place: Place) -> None:
        build = self._execute(place.build, place, timed=False)
        if build.code != 0:
            raise _BuildError(build)
        self._has_built = True

    def _give_up(self, version: str, build: Finished) -> None:
        build.require_space()
        if not self._has_built:
            build.failed()  # Stops on "not found", which so early is most likely a typo.
        self._broken[version] = Trial(None, build.seconds, build.output, "unbuilt")
        self._say(f"Skipping {version}, whose build failed: {build.output}")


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
