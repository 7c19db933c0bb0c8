"""Where a version is tested."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from noisect.probes.process.template import Template


@dataclass(frozen=True)
class Place:
    """How to run the command, and the build if there is one, for one version.

    `scripts` are the words of the command that some versions may lack, being older.
    """

    argv: list[str]
    cwd: Path
    env: dict[str, str]
    build: Sequence[str] = ()
    scripts: Sequence[str] = ()


def in_shell(script: str | None = None) -> list[str]:
    """The arguments that run a script, or none if there is no script."""
    return ["sh", "-c", script] if script else []


class Redo(Exception):
    """A place lacked something that a run used, and will have it next time. The run is void."""


# Runs a place's build, and raises if that fails.
Builder = Callable[[Place], None]


class Places(Protocol):
    def at(self, version: str, builder: Builder, /) -> AbstractContextManager[Place]:
        """A place that holds the version, built, for the caller alone."""

    def ready(self) -> Collection[str]:
        """The versions that can be tested now with no switch."""


class Values:
    """Versions that go in place of `{}`. Builds share one folder, so they allow only one job."""

    def __init__(
        self, values: Sequence[str], command: Template, build: Template | None, cwd: Path
    ) -> None:
        self._command, self._build, self._cwd = command, build, cwd
        self._ready = set() if build else set(values)

    def ready(self) -> set[str]:
        return self._ready

    @contextmanager
    def at(self, value: str, builder: Builder) -> Iterator[Place]:
        build = self._build.fill(value) if self._build else ()
        place = Place(self._command.fill(value), self._cwd, dict(os.environ), build)
        if value not in self._ready:
            self._ready = set()
            builder(place)
            self._ready = {value}
        yield place
