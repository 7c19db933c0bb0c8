"""A search's test folders, and which of them tests which commit."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

from noisect.probes.git.access import reads_show
from noisect.probes.git.folders.blueprint import Blueprint
from noisect.probes.git.folders.containment import Containment
from noisect.probes.git.folders.folder import Folder
from noisect.probes.git.folders.scratch import scratch_for
from noisect.probes.git.repository import Repository
from noisect.probes.places import Builder, Place

# A build that had nothing to do shows nothing, so a few are watched.
_BUILDS_WATCHED = 3


class Folders:
    """Up to `most` test folders, made when needed, reused, and removed at the end.

    There is only one until builds are seen to stay in their folder, unless that is `promised`.
    `pinned` are the paths that --copy names, and `directory` is the journal's. A copy breaks off
    once `stopped` is set.
    """

    def __init__(
        self,
        repo: Repository,
        command: Sequence[str],
        directory: Path,
        most: int = 1,
        build: str | None = None,
        pinned: Sequence[Path] = (),
        *,
        promised: bool = False,
        say: Callable[[str], None] = lambda _: None,
        stopped: threading.Event | None = None,
    ) -> None:
        self._repo, self._command, self._build, self._pinned = repo, command, build, pinned
        self._directory, self._most, self._say = directory, most, say
        self._builds_to_watch = _BUILDS_WATCHED if build and most > 1 and not promised else 0
        self._allowed = 1 if self._builds_to_watch else most
        self._stopped = stopped or threading.Event()
        self._made = self._turns = 0
        self._idle: list[Folder] = []  # Least recently used first.
        self._evicted: set[str | None] = set()
        self._freed = threading.Condition()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._scratch = stack.enter_context(scratch_for(self._directory))
            self.blueprint = Blueprint(
                self._repo, self._command, self._build, self._pinned, self._scratch, self._stopped
            )
            for note in self.blueprint.notes():
                self._say(note)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def ready(self) -> set[str]:
        with self._freed:
            return {folder.commit for folder in self._idle if folder.commit}

    def trees(self) -> list[Path]:
        """The roots of the clones so far."""
        return [self.blueprint.tree(self._home(number + 1)) for number in range(self._made)]

    @contextmanager
    def at(self, commit: str, builder: Builder | None = None) -> Iterator[Place]:
        with self.borrowed(commit) as folder:
            if not (builder and self._builds_to_watch and folder.commit != commit):
                with folder.at(commit, builder):
                    yield folder.place
                return
            containment = Containment(folder.home, folder.place.argv, folder.place.cwd)

            def watched(place: Place) -> None:
                with containment.building():
                    builder(place)

            with folder.at(commit, watched):
                yield folder.place
            self._weigh(containment)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait until a folder is sure to be free, so as not to wait while holding a lock."""
        with self._freed:
            self._freed.wait_for(lambda: self._turns < self._allowed)
            self._turns += 1
        try:
            yield
        finally:
            with self._freed:
                self._turns -= 1
                self._freed.notify_all()

    @contextmanager
    def borrowed(self, commit: str) -> Iterator[Folder]:
        """The folder best placed to test a commit, for the caller alone."""
        with self._freed:
            self._freed.wait_for(lambda: self._idle or self._made < self._allowed)
            folder = self._take(commit)
        try:
            yield folder
        finally:
            with self._freed:
                self._idle.insert(len(self._idle) if folder.commit else 0, folder)
                self._freed.notify_all()

    def _take(self, commit: str) -> Folder:
        folder = next((folder for folder in self._idle if folder.commit == commit), None)
        if folder is None:
            # A new folder is copied and built from scratch: that pays only if the search returns.
            returned = commit in self._evicted and all(folder.commit for folder in self._idle)
            if self._made < self._allowed and (returned or not self._idle):
                self._made += 1
                return Folder(self.blueprint, self._home(self._made))
            folder = self._idle[0]
            self._evicted.add(folder.commit)
        self._idle.remove(folder)
        return folder

    def _home(self, number: int) -> Path:
        return self._scratch / str(number)

    def _weigh(self, containment: Containment) -> None:
        self._builds_to_watch -= 1
        if containment.shown and reads_show(self._scratch):
            self._builds_to_watch, self._allowed = 0, self._most
        elif containment.escaped:
            self._builds_to_watch = 0
            self._say(
                f"The build writes {containment.escaped}, outside its folder, so one commit is "
                "built and tested at a time."
            )
        elif not self._builds_to_watch:
            self._say(
                "The build may install outside its folder, so one commit is built and tested at a "
                f"time. If it does not, --keep {self._most} is faster."
            )
