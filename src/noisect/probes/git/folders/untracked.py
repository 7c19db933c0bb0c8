"""The files of the user's checkout that git does not give a clone: untracked and ignored ones."""

import shutil
import time
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from threading import Event

from noisect.display.text import listing
from noisect.errors import InputError, NoisectError
from noisect.probes.git.access import reads_show
from noisect.probes.git.folders.copying import Copier, walk
from noisect.probes.git.folders.import_hook import is_environment
from noisect.probes.git.folders.relocation import Relocation
from noisect.probes.git.folders.scratch import SCRATCH_PREFIX, delete
from noisect.probes.git.folders.stand_ins import StandIn
from noisect.probes.git.repository import Repository, git, listed
from noisect.probes.git.staleness import folders_of
from noisect.probes.places import Redo

# A weight is in bytes. To make a file takes about as long as to copy this many.
_FILE_WEIGHT = 32 << 10
# What is copied in a few tenths of a second is not worth a stand-in.
_LIGHT, _ALL_LIGHT = 16 << 20, 64 << 20
# Where stand-ins cannot work, this much is copied on the chance that it is needed.
_ON_THE_CHANCE = 4 << 30
_LARGEST_ENTRY = 50 << 30  # Minutes of copying, for each job.
_MOST_KEPT = 1000  # lines in an ignore file, beyond which git slows down
_BUILD_FOLDERS = {"build", "_build", "dist", "obj", "out", "target"}
_BUILD_FILES = ("CACHEDIR.TAG", "CMakeCache.txt", "build.ninja", "config.status")


class Untracked:
    """An entry is a file, or a folder with no tracked file in it, by its path from the root.

    Light entries are taken once, into `store`, so that later edits change no test. A heavy one is
    copied when a test first uses it, or at once if it holds one of the `expected` paths.
    `pinned` paths, from --copy, replace the commit's own.
    """

    def __init__(
        self,
        repo: Repository,
        store: Path,
        expected: Collection[Path],
        pinned: Sequence[Path],
        stopped: Event,
    ) -> None:
        self._stopped = stopped
        self._root, self._store = repo.root, store
        self.started = time.time()
        # No copy is dated later. A product of this search is, even one that a switch dates back.
        self.taken_at = int(self.started) - 3
        self.pinned = [path.relative_to(repo.root) for path in pinned]
        self.entries = [path.relative_to(repo.root) for path in _entries(repo)]
        self.heavy = self._heaviest(self.entries, _LIGHT, _ALL_LIGHT)
        wanted = {str(path) for path in expected} | folders_of(map(str, expected))
        self.deferred = {entry for entry in self.heavy if str(repo.root / entry) not in wanted}
        self.left_out: set[Path] = set()
        store.mkdir()
        if self.deferred and not reads_show(store):
            data = [entry for entry in self.deferred if not is_environment(str(repo.root / entry))]
            self.left_out = self._heaviest(data, _ON_THE_CHANCE, _ON_THE_CHANCE)
            self.entries = [entry for entry in self.entries if entry not in self.left_out]
            self.deferred = set()
        as_is = Copier(repo.root, Relocation({}), self.taken_at)
        for entry in (*self.pinned, *self.entries):
            if entry in self.pinned or entry not in self.heavy:
                (store / entry).parent.mkdir(parents=True, exist_ok=True)
                source = self.source(entry)
                as_is.fill(source.resolve() if entry in self.pinned else source, store / entry)

    def source(self, entry: Path) -> Path:
        """Where an entry is. A link to an environment or a build would let writes through."""
        path = self._root / entry
        return path.resolve() if path.is_symlink() and _is_written_to(path) else path

    def copy(self, entry: Path, tree: Path, relocation: Relocation) -> None:
        if entry in self.heavy and entry not in self.pinned:
            self._require_room(entry, tree)
            copier = Copier(self._root, relocation, self.taken_at, self._stopped)
            copier.fill(self.source(entry), tree / entry)
        else:
            Copier(self._store, relocation, self.taken_at).fill(self._store / entry, tree / entry)

    def kept(self) -> list[Path]:
        """The entries that git is told to leave alone. The rest are cheap to copy again."""
        # Git tries each of these on every file, so a crowd of them is left to .gitignore.
        if len(self.entries) <= _MOST_KEPT:
            return self.entries
        return [entry for entry in self.entries if self.source(entry).is_dir()]

    def pinned_files(self) -> list[Path]:
        found = (Path(path) for entry in self.pinned for path, _ in walk(self._store / entry))
        files = (path for path in found if path.is_symlink() or not path.is_dir())
        return [path.relative_to(self._store) for path in files if not _is_bytecode(path)]

    def _heaviest(self, entries: Iterable[Path], each: int, in_all: int) -> set[Path]:
        """The entries that weigh over `each`, or that come after the lightest `in_all`."""
        weights = {entry: _weight(self.source(entry), each) for entry in entries}
        heavy = set()
        for entry in sorted(weights, key=weights.__getitem__):
            in_all -= weights[entry]
            if weights[entry] > each or in_all < 0:
                heavy.add(entry)
        return heavy

    def _require_room(self, entry: Path, tree: Path) -> None:
        size = sum(status.st_size for _, status in walk(self.source(entry)))
        free = shutil.disk_usage(tree).free
        if size > min(free, _LARGEST_ENTRY):
            limit = f"{tree} has {free / 1e9:.1f} GB free" if size > free else "that is over 50 GiB"
            raise NoisectError(
                f"The test uses {entry}, so each test folder needs a copy. It takes "
                f"{size / 1e9:.1f} GB, and {limit}. Set TMPDIR to a larger disk, move it out of "
                "the checkout and leave a link, or use --in-place."
            )


class Furnishing:
    """The untracked files of one clone. Like the user's own, they keep what tests do to them."""

    def __init__(self, untracked: Untracked, tree: Path, relocation: Relocation) -> None:
        self._untracked, self._tree, self._relocation = untracked, tree, relocation
        self._stand_ins: dict[Path, StandIn] = {}
        self._overlaid: set[Path] = set()

    def supply(self, tracked: Sequence[str]) -> list[str]:
        """Add what is missing beside a commit's files. Returns those that --copy put in."""
        untracked, tree = self._untracked, self._tree
        taken = {*tracked, *folders_of(tracked)}
        overlaid = {entry for entry in untracked.entries if f"{tree}/{entry}" in taken}
        self._bring(overlaid & self._stand_ins.keys())
        untracked.deferred -= overlaid
        for entry in untracked.entries:
            target = tree / entry
            # Git removes the files that the last commit had here.
            whole = entry not in overlaid and entry not in self._overlaid
            if (whole and (target.is_symlink() or target.exists())) or not self._make_way(target):
                continue
            if entry in untracked.deferred:
                self._stand_ins[entry] = StandIn(untracked.source(entry), target)
            else:
                untracked.copy(entry, tree, self._relocation)
        self._overlaid = overlaid
        return self._pin()

    def watch(self) -> None:
        for stand_in in self._stand_ins.values():
            stand_in.watch()

    def require_real_files(self) -> None:
        """Raise Redo if a stand-in has been used since `watch`."""
        self._bring({entry for entry, stand_in in self._stand_ins.items() if stand_in.used()})

    def _bring(self, entries: set[Path]) -> None:
        if entries:
            self._untracked.deferred -= entries
            raise Redo(f"Copying {listing(sorted(entries))} to the test folder.")

    def _pin(self) -> list[str]:
        targets = []
        for name in self._untracked.pinned_files():
            if self._make_way(target := self._tree / name):
                delete(target)
                self._untracked.copy(name, self._tree, self._relocation)
                if not target.is_symlink():
                    target.touch()  # What was built from the commit's own must be built again.
                targets.append(str(target))
        return targets

    def _make_way(self, target: Path) -> bool:
        """Make the folders above, unless the commit has a file there, or a link to elsewhere."""
        if not target.parent.resolve().is_relative_to(self._tree):
            return False
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError):
            return False
        return True


def paths_to_copy(repo: Repository, names: Iterable[str]) -> list[Path]:
    """The paths that --copy names."""
    paths = [(repo.cwd / name).parent.resolve() / Path(name).name for name in names]
    for path in paths:
        inside = path.parts[len(repo.root.parts) :]
        if repo.root not in path.parents or {".git", ".."}.intersection(inside):
            raise InputError(f"--copy takes a file or a folder inside {repo.root}; got {path}.")
        if not path.exists():
            raise InputError(f"--copy: there is no {path}. Give a path from the current folder.")
    return paths


def _entries(repo: Repository) -> list[Path]:
    others = ("ls-files", "-z", "--others", "--directory")
    # A file that is staged, and not yet committed, is in no commit either.
    staged = ("diff-index", "-z", "--cached", "--name-only", "--diff-filter=A", "HEAD", "--")
    paths = [repo.root / name for name in listed(repo.git(*others) + repo.git(*staged))]
    if (repo.root / ".gitmodules").exists():
        for tree in repo.git("submodule", "foreach", "--quiet", "--recursive", "pwd").splitlines():
            paths += (Path(tree, name) for name in listed(git(Path(tree), *others)))
    return [path for path in paths if not _is_bytecode(path) and SCRATCH_PREFIX not in path.name]


def _is_written_to(folder: Path) -> bool:
    builds = folder.name in _BUILD_FOLDERS or any((folder / n).exists() for n in _BUILD_FILES)
    return folder.is_dir() and (builds or is_environment(str(folder)))


def _is_bytecode(path: Path) -> bool:
    return "__pycache__" in path.parts


def _weight(path: Path, enough: int) -> int:
    """The work of copying it, counted only until it is over `enough`."""
    weight = 0
    for _, status in walk(path):
        weight += _FILE_WEIGHT + status.st_size
        if weight > enough:
            break
    return weight
