"""Testing commits in the user's own checkout."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from noisect.probes.git.head import BorrowedHead, recover_head
from noisect.probes.git.repository import Repository, listed, neutral_environment
from noisect.probes.git.staleness import Snapshot
from noisect.probes.places import Builder, Place, in_shell


class InPlace:
    """The user's own checkout, for one test at a time. HEAD is put back at the end."""

    def __init__(
        self, repo: Repository, command: Sequence[str], directory: Path, build: str | None = None
    ) -> None:
        self._repo = repo
        self._head = BorrowedHead(repo)
        self.notes: list[str] = []
        env = neutral_environment()
        env.pop("PYTHONPYCACHEPREFIX", None)  # Bytecode must lie where a switch can remove it.
        self._place = Place(list(command), repo.cwd, env, in_shell(build))
        self._turn = threading.Lock()
        self._commit: str | None = None
        self._snapshot = Snapshot([])

    def __enter__(self) -> Self:
        self.notes = recover_head(self._repo)
        self._head.borrow()
        return self

    def __exit__(self, *_: object) -> None:
        self._head.give_back()

    def ready(self) -> set[str]:
        return {self._commit} if self._commit else set()

    @contextmanager
    def at(self, commit: str, builder: Builder | None = None) -> Iterator[Place]:
        with self._turn:
            if commit != self._commit or not self._snapshot.holds():
                self._commit = None
                self._head.move(commit)
                self._place.cwd.mkdir(parents=True, exist_ok=True)
                if builder and self._place.build:
                    builder(self._place)
                names = listed(self._repo.git("ls-files", "-z", "--recurse-submodules"))
                files = [f"{self._repo.root}/{name}" for name in names]
                self._commit = commit
                self._snapshot = Snapshot([*files, str(self._repo.git_dir / "HEAD")])
            yield self._place
