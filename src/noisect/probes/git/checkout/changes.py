"""Finding all uncommitted work in a tree, including what `git status` is told to hide."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from noisect.probes.git.checkout.trees import all_trees
from noisect.probes.git.repository import SUBMODULE_MODE, Repository, listed

Kind = Literal["edited", "added", "repinned", "assume-unchanged", "skip-worktree"]
_STATUS = ("--porcelain=v2", "-z", "--untracked-files=no", "--no-renames")
_SHA1_DIGITS = 40
_EMPTY_BLOBS = {hashlib.new(name, b"blob 0\0").hexdigest() for name in ("sha1", "sha256")}


@dataclass(frozen=True)
class FileChange:
    """One path that differs from HEAD. An "added" one is staged, and HEAD does not have it.

    `only_in_index` says that the staged text is no longer that of the file.
    """

    tree: Repository
    name: str
    kind: Kind
    only_in_index: bool = False

    @property
    def path(self) -> Path:
        return self.tree.root / self.name

    @property
    def hidden(self) -> bool:
        return self.kind in ("assume-unchanged", "skip-worktree")

    @property
    def is_edit(self) -> bool:
        return self.kind == "edited" or self.hidden

    def how_to_reveal(self) -> str:
        return (
            f"`git status` hides the edit to {self.path}, which is marked {self.kind}; "
            f"`git update-index --no-{self.kind} FILE` shows it."
        )


class Entry(NamedTuple):
    """A path in the index. `tag` is as in `git ls-files -v`."""

    tag: str
    mode: str
    blob: str
    name: str


def index_entries(tree: Repository) -> list[Entry]:
    lines = (line.split("\t", 1) for line in listed(tree.git("ls-files", "-z", "--stage", "-v")))
    return [Entry._make([*facts.split()[:3], name]) for facts, name in lines]


def uncommitted(repo: Repository) -> list[FileChange]:
    """The changes in the checkout and in all of its submodules."""
    return [change for tree in all_trees(repo) for change in changes_in(tree, index_entries(tree))]


def changes_in(tree: Repository, entries: Sequence[Entry]) -> list[FileChange]:
    return [*_shown_changes(tree), *hidden_edits(tree, entries)]


def _shown_changes(tree: Repository) -> Iterator[FileChange]:
    # "dirty" overrides the user's settings: it shows a moved submodule, and does not look inside.
    status = tree.git("--no-optional-locks", "status", *_STATUS, "--ignore-submodules=dirty")
    for line in listed(status):
        if line.startswith("u "):  # A conflict.
            yield FileChange(tree, line.split(" ", 10)[-1], "edited")
        elif line.startswith("1 "):
            _, states, submodule, mode, _, mode_now, blob, _, name = line.split(" ", 8)
            if "A" in states or (states == ".D" and _was_only_announced(tree, name, blob)):
                yield FileChange(tree, name, "added", only_in_index=states in ("AM", "AD", "AT"))
            elif submodule.startswith("S"):
                yield FileChange(tree, name, "repinned")
            # A file that was committed with the wrong line endings is "modified" from the start.
            elif not (states == ".M" and mode == mode_now and _holds(tree.root / name, blob)):
                yield FileChange(tree, name, "edited")


def _was_only_announced(tree: Repository, name: str, blob: str) -> bool:
    """A file that is deleted after `git add -N` is listed as if HEAD had it, empty."""
    return blob in _EMPTY_BLOBS and not tree.git("ls-tree", "HEAD", "--", f":(literal){name}")


def hidden_edits(tree: Repository, entries: Sequence[Entry]) -> Iterator[FileChange]:
    for tag, mode, blob, name in entries:
        skipped = tag in "Ss"
        if mode == SUBMODULE_MODE or not (skipped or tag.islower()):
            continue
        path = tree.root / name
        if (skipped and not os.path.lexists(path)) or _holds(path, blob):
            continue  # A sparse checkout leaves its files out.
        # Filters and line endings can make the bytes differ where git sees no edit.
        if not path.is_file() or tree.git("hash-object", "--", name) != blob:
            yield FileChange(tree, name, "skip-worktree" if skipped else "assume-unchanged")


def _holds(path: Path, blob: str) -> bool:
    return _hash(path, "sha1" if len(blob) == _SHA1_DIGITS else "sha256") == blob


def fingerprint(path: Path) -> tuple[str, int] | None:
    """Equal for two versions of a file only if they have the same bytes and mode."""
    digest = _hash(path, "sha256")
    return (digest, path.lstat().st_mode) if digest else None


def _hash(path: Path, algorithm: str) -> str | None:
    """The name that git would give these very bytes. None if there is no file."""
    if path.is_symlink():
        data = os.readlink(bytes(path))  # noqa: PTH115 (Path would tidy the text)
    elif path.is_file():
        data = path.read_bytes()
    else:
        return None
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data)).hexdigest()
