"""Noticing that the user works in the checkout during a search, and telling that from a test."""

import shlex
from collections.abc import Callable, Collection
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from noisect.display.text import listing
from noisect.errors import NoisectError
from noisect.probes.git.checkout.changes import FileChange, changes_in, fingerprint, index_entries
from noisect.probes.git.checkout.trees import (
    OPERATIONS,
    SHORT,
    Position,
    all_trees,
    operation_under_way,
    position,
)
from noisect.probes.git.checkout.undoing import WHERE_COPIES_ARE, can_undo, set_aside, unstage
from noisect.probes.git.repository import GitError, Repository, listed
from noisect.probes.git.staleness import Snapshot

_SETTING = "noisect.testWrites"
# Someone may well save a file again during one more run, but hardly during each of two.
_RERUNS = 2
_NAMES_SHOWN = 3  # enough to recognise the work
# In the git directory. One of these changes with any commit, switch, stash or staging.
_GIT_STATE = ("HEAD", "index", "logs/HEAD", "reftable/tables.list", *OPERATIONS)


class DisturbedError(NoisectError):
    """The checkout changed in a way that may be the user's work."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what}\nThe search has stopped, and left the checkout as it is. The test that was "
            "running does not count; earlier answers are kept."
        )


class _Sight:
    """The checkout and its submodules at one moment."""

    def __init__(self, repo: Repository) -> None:
        entries = {tree: index_entries(tree) for tree in all_trees(repo)}
        paths = [f"{tree.git_dir}/{name}" for tree in entries for name in _GIT_STATE]
        paths += [f"{tree.root}/{entry.name}" for tree in entries for entry in entries[tree]]
        # Taken before the rest, so that whatever the rest misses still breaks it.
        self.snapshot = Snapshot(paths)
        self.positions = {tree: position(tree) for tree in entries}
        self.stashes = {tree: _newest_stash(tree) for tree in entries}
        changes = [change for tree in entries for change in changes_in(tree, entries[tree])]
        self.added = {change.path: change for change in changes if change.kind == "added"}
        self.edits = {change.path: change for change in changes if change.is_edit}
        self.contents = {path: fingerprint(path) for path in [*self.edits, *self.added]}


class Watch:
    """Compares the checkout with how it was last seen, and raises if the user may be at work.

    A tracked file is taken for the test's only if the user says so in git's config, or if it
    changes in the first run at a commit and again in each of some further runs.
    """

    def __init__(self, repo: Repository, say: Callable[[str], None]) -> None:
        self._repo, self._say = repo, say
        self._seen = _Sight(repo)
        self._patterns: list[str] = []
        with suppress(GitError):  # Not set.
            self._patterns = listed(repo.git("config", "-z", "--get-all", _SETTING))
        self._learned: set[Path] = set()
        self._reviewed: set[tuple[str, Position]] = set()
        self._said_unstaged = False

    @property
    def edits_by_tests(self) -> list[FileChange]:
        """Those that were there at the last look."""
        return [edit for path, edit in self._seen.edits.items() if self._is_tests(path)]

    def moved_to(self, commit: str) -> None:
        """Take in a switch of our own."""
        now = _Sight(self._repo)
        _require_position(self._repo, Position(commit), now.positions[self._repo])
        self._refuse([path for path in self._strange(now) if path in now.edits])
        self._seen = now

    def review(self, step: str = "test", rerun: Callable[[], object] | None = None) -> bool:
        """Check what a test or a build has left. True if it changed tracked files.

        Without `rerun`, which repeats that step, no new file can be taken for the test's.
        """
        run = (step, self._seen.positions[self._repo])
        first = run not in self._reviewed
        if rerun:
            self._reviewed.add(run)
        if self._seen.snapshot.holds():
            return False
        now = self._look()
        if (strange := self._strange(now)) and rerun and first:
            self._learn(step, strange, now, rerun)
            now = self._look()
        self._refuse(self._strange(now))
        changed = bool(self._changed(now))
        if staged := [change for path, change in now.added.items() if path not in self._seen.added]:
            # Staged, an untracked file could be deleted by the next switch.
            unstage(staged)
            if not self._said_unstaged:
                names = self._names([change.path for change in staged])
                self._say(f"Unstaged {names}. Untracked files that a test stages stay on disk.")
                self._said_unstaged = True
            now = self._look()
            self._refuse(self._strange(now))
        self._seen = now
        return changed

    def _look(self) -> _Sight:
        now = _Sight(self._repo)
        for tree, here in now.positions.items():
            if operation := operation_under_way(tree):
                raise DisturbedError(operation)
            if tree in self._seen.positions:
                _require_position(tree, self._seen.positions[tree], here)
                _require_stash(tree, self._seen.stashes[tree], now.stashes[tree])
        return now

    def _changed(self, now: _Sight) -> list[Path]:
        before = self._seen.contents
        newly_edited = [path for path in now.edits if path not in before]
        return newly_edited + [path for path in before if fingerprint(path) != before[path]]

    def _strange(self, now: _Sight) -> list[Path]:
        return [path for path in self._changed(now) if not self._is_tests(path)]

    def _is_tests(self, path: Path) -> bool:
        name = str(path.relative_to(self._repo.root))
        return path in self._learned or any(fnmatchcase(name, glob) for glob in self._patterns)

    def _learn(
        self, step: str, paths: list[Path], now: _Sight, rerun: Callable[[], object]
    ) -> None:
        # A lock file is rewritten only while it is out of date, so new edits are first undone.
        fresh = [now.edits[path] for path in paths if path not in self._seen.contents]
        self._say(
            f"{self._names(paths)} changed during the {step}. Running it again to see whether it "
            f"does that itself; edit nothing meanwhile. {WHERE_COPIES_ARE if fresh else ''}".strip()
        )
        for _ in range(_RERUNS):
            self._refuse([edit.path for edit in fresh if not can_undo(edit)])
            with set_aside(fresh):
                before = {path: fingerprint(path) for path in paths}
                rerun()
                self._look()
                self._refuse([path for path in paths if fingerprint(path) == before[path]])
        self._learned.update(paths)
        self._say(f"It does. From now on, any change to {self._names(paths)} counts as its own.")

    def _refuse(self, paths: list[Path]) -> None:
        if paths:
            first = shlex.quote(str(paths[0].relative_to(self._repo.root)))
            raise DisturbedError(
                f"{self._names(paths)} changed during the search. If that is your edit, put it "
                "away with `git stash`, and run the same command to go on. If the test or the "
                f"build writes it, first say so: `git config --add {_SETTING} {first}`."
            )

    def _names(self, paths: Collection[Path]) -> str:
        names = sorted(str(path.relative_to(self._repo.root)) for path in paths)
        return listing(names, _NAMES_SHOWN)


def _newest_stash(tree: Repository) -> str:
    return tree.git("for-each-ref", "--format=%(objectname)", "refs/stash")[:SHORT]


def _require_position(tree: Repository, before: Position, now: Position) -> None:
    if now == before:
        return
    what = f"HEAD in {tree.root} moved from {before.commit[:SHORT]} to {now} during the search."
    if not now.branch:
        what += (
            f" If that commit is new work of yours, keep it with `git branch NAME {now}`. If the "
            f"test made it, `git reset {before.commit[:SHORT]}` takes it back and keeps the files."
        )
    raise DisturbedError(what)


def _require_stash(tree: Repository, before: str, now: str) -> None:
    """A stash may have taken untracked files away, and a test that pops one would pop them all."""
    if now != before:
        raise DisturbedError(
            f"The newest stash in {tree.root} changed from {before or 'none'} to {now or 'none'} "
            "during the search. If the test stashed your files, `git stash pop` brings them back; "
            "if it popped your stash, `git stash apply HASH` still works. Then take `git stash` "
            "out of the test."
        )
