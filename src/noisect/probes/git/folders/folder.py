"""One test folder: a clone, the user's untracked files, and layers over their environments."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path

from noisect.probes.git.folders.blueprint import Blueprint
from noisect.probes.git.folders.clone import Clone
from noisect.probes.git.folders.products import Contents
from noisect.probes.git.folders.scratch import delete
from noisect.probes.git.folders.untracked import Furnishing
from noisect.probes.places import Builder, Redo


class Folder:
    """`commit` is the one that it holds, built, if any."""

    def __init__(self, blueprint: Blueprint, home: Path) -> None:
        self.home, self.tree = home, blueprint.tree(home)
        self.commit: str | None = None
        self.tracked: list[str] = []  # The files that the last switch put there.
        self._blueprint = blueprint
        self._relocation = blueprint.relocation(home)
        self.place = blueprint.place(home, self._relocation)
        self._contents: Contents | None = None

    @contextmanager
    def at(self, commit: str, builder: Builder | None) -> Iterator[None]:
        """Raises Redo, on entry or at the end, if a build or a test has used a stand-in."""
        try:
            if not (self.commit == commit and self._contents and self._contents.restore()):
                self._prepare(commit, builder)
            with self._watched():
                yield
        except Redo:
            # Anything in it may have been built from a stand-in.
            self.commit = None
            delete(self.home)
            raise

    @contextmanager
    def unbuilt(self, commit: str) -> Iterator[None]:
        """The commit's files, freshly checked out. No later test takes them as they are left."""
        self.commit = None
        with self.at(commit, None):
            self.commit = None
            yield

    def _prepare(self, commit: str, builder: Builder | None) -> None:
        self.commit = None
        if not self.tree.is_dir():
            self._create()
        files = self._clone.check_out(commit)
        files += self._furnishing.supply(files)
        self.tracked = files
        self.place.cwd.mkdir(parents=True, exist_ok=True)
        if builder and self.place.build:
            with self._watched():
                builder(self.place)
        self._contents = Contents(self._clone, files, built=bool(self.place.build))
        self.commit = commit

    def _create(self) -> None:
        blueprint, untracked = self._blueprint, self._blueprint.untracked
        delete(self.home)
        self.home.mkdir(parents=True, mode=0o700)
        Path(self.place.env["GIT_CONFIG_GLOBAL"]).write_bytes(
            blueprint.origin.settings.global_text()
        )
        blueprint.environments.make(self.home, self._relocation, untracked.taken_at)
        kept = [self.tree / entry for entry in untracked.kept()]
        self._clone = Clone(blueprint.origin, blueprint.repo.root, self.tree, kept)
        self._furnishing = Furnishing(untracked, self.tree, self._relocation)

    @contextmanager
    def _watched(self) -> Iterator[None]:
        self._furnishing.watch()
        try:
            yield
        except CancelledError:
            raise
        except Exception:
            self._furnishing.require_real_files()  # The lack of them may be what went wrong.
            raise
        self._furnishing.require_real_files()
