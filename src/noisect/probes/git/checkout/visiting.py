"""Moving the user's checkout as `git bisect` does: edits come along, and no work is ever lost."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from noisect.errors import InputError, NoisectError
from noisect.probes.git.checkout.changes import Entry, hidden_edits, index_entries
from noisect.probes.git.checkout.trees import (
    SHORT,
    Position,
    operation_under_way,
    pins,
    position,
    submodule_git_dirs,
    submodule_in,
    submodules,
)
from noisect.probes.git.repository import (
    SUBMODULE_MODE,
    GitError,
    Repository,
    git,
    listed,
    neutral_environment,
)
from noisect.probes.git.staleness import outdate_products

# Each mode has its own record, since a search may run in the middle of a bisection by hand.
IN_PLACE_RECORD = "noisect-head.json"
BISECTION_RECORD = "noisect-bisection-head.json"
_TOP = "."


@dataclass
class Trail:
    """The branch or commit on which a tree was found, and the commits at which it may be now.

    A submodule that was found detached at its pin has no `home` of its own.
    """

    home: str
    at: list[str] = field(default_factory=list)


class Visitor:
    """Moves the checkout with its submodules, and keeps the way home on disk to outlast a kill.

    Only one at a time may do so. A `with` block keeps the others out between moves as well.
    """

    def __init__(self, repo: Repository, record: str) -> None:
        self._repo = repo
        self.record = repo.git_dir / record
        self._lock = FileLock(repo.git_dir / "noisect-head.lock", thread_local=False)
        self._trails: dict[str, Trail] = {}
        self._tips: Sequence[str] = ()

    def __enter__(self) -> Self:
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise InputError(
                "Another noisect is already running tests in this checkout, with --in-place or "
                "`git noisect run`. Wait for it, or stop it."
            ) from None
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def set_out(self, home: str, tips: Sequence[str] = ()) -> None:
        """Begin a new trail. `tips` and their ancestors are no new work, even if on no branch."""
        self._trails, self._tips = {_TOP: Trail(home)}, tips

    def take_up(self) -> Trail | None:
        """Go on from the record, if there is one, and give the trail of the checkout itself."""
        try:
            saved = dict(json.loads(self.record.read_bytes()))
            inner = {name: Trail(**trail) for name, trail in saved.pop("submodules", {}).items()}
            self._trails = {_TOP: Trail(**saved), **inner}
        except FileNotFoundError:
            return None
        except (ValueError, TypeError, AttributeError) as error:
            raise NoisectError(
                f"Cannot read {self.record} ({error}). Delete it, and check out your branch."
            ) from None
        return self._trails[_TOP]

    def forget(self) -> None:
        self.record.unlink(missing_ok=True)

    def visit(self, target: str) -> None:
        """Check out a branch, or a commit by its full hash, and the submodules that it pins."""
        self._travel(target, homeward=False)

    def go_home(self) -> None:
        """Put the checkout and its submodules back on the branches or commits that they were on."""
        self._travel(self._trails[_TOP].home, homeward=True)
        self.forget()

    def _travel(self, target: str, homeward: bool) -> None:
        with self:
            # All are checked before any moves, so that a refusal seldom leaves half a switch.
            trees = {self._repo: "", **submodules(self._repo)}
            cleared = {tree: self._clear_to_leave(tree, pin) for tree, pin in trees.items()}
            self._move(self._repo, target, homeward, cleared)

    def _name(self, tree: Repository) -> str:
        return str(tree.root.relative_to(self._repo.root))

    def _clear_to_leave(self, tree: Repository, pin: str = "") -> Position:
        if operation := operation_under_way(tree):
            raise InputError(operation)
        here = position(tree)
        trail = self._trails.get(self._name(tree))
        known = [*filter(None, [pin, *self._tips, *([trail.home, *trail.at] if trail else [])])]
        if not here.branch and here.commit not in known:
            held = ("--branches", "--tags", "--remotes", *known)
            if tree.git("rev-list", "--ignore-missing", "-1", here.commit, "--not", *held, "--"):
                subject = tree.describe(here.commit).subject
                raise InputError(
                    f"The commit {here} ({subject}) is on no branch, and leaving it would lose "
                    f"it. Keep it with `git branch NAME {here}` in {tree.root}."
                )
        home = "" if here == Position(pin) else here.name
        self._trails.setdefault(self._name(tree), Trail(home)).at = [here.commit]
        return here

    def _move(
        self, tree: Repository, target: str, homeward: bool, cleared: dict[Repository, Position]
    ) -> None:
        here = cleared.get(tree) or self._clear_to_leave(tree)
        trail = self._trails[self._name(tree)]
        if homeward:
            target = trail.home or target
        # A submodule that is at its pin already stays on its branch.
        if target != (here.name if homeward or tree == self._repo else here.commit):
            # Written first, and naming both ends, since a kill may fall on either side of the move.
            trail.at = [here.commit, target]
            self._save()
            if tree != self._repo:
                _fetch_if_missing(tree, target)
            _check_out(tree, target, [inner for inner in cleared if inner != tree])
        empty = []
        for folder, pin in pins(tree).items():
            if submodule := submodule_in(folder):
                self._move(submodule, pin, homeward, cleared)
            elif folder.is_dir() and not any(folder.iterdir()):
                empty.append(folder)
        if empty:
            self._fill(tree, empty)

    def _fill(self, tree: Repository, folders: Sequence[Path]) -> None:
        """Check out the submodules that the user has set up. Git forces this, so only if empty."""
        seen = filter(None, (submodule_in(self._repo.root / name) for name in self._trails))
        in_use = {submodule.git_dir: submodule.root for submodule in seen}
        for folder, git_dir in submodule_git_dirs(tree).items():
            if folder in folders and git_dir in in_use:
                raise InputError(
                    f"This commit has the submodule {in_use[git_dir]} at {folder}, and git would "
                    "take its repository away to there. Search a range on one side of that move."
                )
        update = ("submodule", "update", "--recursive", "--checkout")
        git(tree.root, "--literal-pathspecs", *update, "--", *folders)

    def _save(self) -> None:
        inner = {name: asdict(trail) for name, trail in self._trails.items()}
        draft = self.record.with_suffix(".new")
        draft.write_text(json.dumps({**inner.pop(_TOP), "submodules": inner}))
        draft.replace(self.record)


def _check_out(tree: Repository, target: str, others: Sequence[Repository]) -> None:
    """Git refuses to overwrite edits and untracked files. The rest is checked here."""
    entries = index_entries(tree)
    _spare_hidden_edits(tree, target, entries)
    _spare_submodules(tree, target, [other.root for other in others])
    started = time.time()
    tree.git("checkout", "--quiet", "--no-overwrite-ignore", "--no-guess", target, "--")
    outdate_products(tree.root, started)
    # Git drops this mark from each file that it rewrites.
    if marked := {entry.name for entry in entries if entry.tag.islower()}:
        names = "".join(f"{e.name}\0" for e in index_entries(tree) if e.name in marked)
        tree.git("update-index", "--assume-unchanged", "-z", "--stdin", feed=names)


def _spare_hidden_edits(tree: Repository, target: str, entries: Sequence[Entry]) -> None:
    if hidden := list(hidden_edits(tree, entries)):
        compare = ("diff-tree", "-r", "-z", "--name-only", "HEAD", target, "--")
        differing = set(listed(tree.git(*compare)))
        for edit in hidden:
            if edit.name in differing:
                raise InputError(
                    f"An edit would be overwritten. {edit.how_to_reveal()} Then run `git stash`."
                )


def _spare_submodules(tree: Repository, target: str, folders: Sequence[Path]) -> None:
    """Git would write a commit's ordinary files over a submodule, with all that is in it."""
    inside = [path.relative_to(tree.root) for path in folders if tree.root in path.parents]
    if not inside:
        return
    paths = {str(path) for folder in inside for path in (folder, *folder.parents[:-1])}
    for entry in listed(tree.git("--literal-pathspecs", "ls-tree", "-zt", target, "--", *paths)):
        facts, name = entry.split("\t", 1)
        mode, kind, _ = facts.split()
        if name in paths and mode != SUBMODULE_MODE and (kind == "blob" or Path(name) in inside):
            raise InputError(
                f"{target[:SHORT]} has ordinary files at {tree.root / name}, which would "
                "overwrite a submodule. Search a range that lies on one side of that change."
            )


def _fetch_if_missing(submodule: Repository, commit: str) -> None:
    try:
        submodule.git("cat-file", "-e", commit)
    except GitError:
        remote = next(iter(submodule.git("remote").split()), "origin")
        env = neutral_environment() | {"GIT_TERMINAL_PROMPT": "0"}
        fetch = ("fetch", "--quiet", "--no-recurse-submodules")
        git(submodule.root, *fetch, remote, commit, env=env)
