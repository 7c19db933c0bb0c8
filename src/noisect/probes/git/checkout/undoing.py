"""Undoing changes in the user's checkout, never without a copy, and no file but those named."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from noisect.probes.git.checkout.changes import FileChange, fingerprint
from noisect.probes.git.repository import Repository, git, neutral_environment
from noisect.probes.git.staleness import outdate_products

DISCARDED = "refs/noisect/discarded"
WHERE_COPIES_ARE = f"`git reflog {DISCARDED}` lists the copies, for `git stash apply HASH`."
_IDENTITY = ("-c", "user.name=noisect", "-c", "user.email=noisect@localhost")
_FED_PATHS = ("--ignore-skip-worktree-bits", "--pathspec-from-file=-", "--pathspec-file-nul")


def can_undo(edit: FileChange) -> bool:
    """False if writing the file again would take the place of a folder, or of another file."""
    in_the_way = any(
        folder.is_symlink() or folder.is_file()
        for folder in (edit.tree.root / above for above in Path(edit.name).parents)
    )
    return not in_the_way and (edit.path.is_symlink() or not edit.path.is_dir())


def unstage(added: Sequence[FileChange]) -> None:
    """Make these files untracked again. They stay on disk."""
    for tree in {change.tree for change in added if change.only_in_index}:
        _keep_copy(tree, "")
    for tree, names in _names_by_tree(added).items():
        tree.git("update-index", "--force-remove", "-z", "--stdin", feed=names)


def discard(edits: Sequence[FileChange]) -> None:
    """Give these files their text from HEAD, in the index too."""
    _overwrite(edits, "checkout", "--quiet", *_FED_PATHS, "HEAD")


@contextmanager
def set_aside(edits: Sequence[FileChange]) -> Iterator[None]:
    """Undo edits for a while. Each comes back, byte for byte, unless its file changes meanwhile."""
    with tempfile.TemporaryDirectory(prefix="noisect-aside-") as folder:
        copies = {edit.path: Path(folder, str(number)) for number, edit in enumerate(edits)}
        for path, copy in copies.items():
            if os.path.lexists(path):
                shutil.copy(path, copy, follow_symlinks=False)
        _overwrite(edits, "restore", "--source=HEAD", "--worktree", *_FED_PATHS)
        undone = {path: fingerprint(path) for path in copies}
        try:
            yield
        finally:
            for path, copy in copies.items():
                if fingerprint(path) == undone[path]:
                    path.unlink(missing_ok=True)
                    if os.path.lexists(copy):
                        shutil.copy(copy, path, follow_symlinks=False)


def _overwrite(edits: Sequence[FileChange], *command: str) -> None:
    for tree, names in _names_by_tree(edits).items():
        _keep_copy(tree, names)
        started = time.time()
        tree.git("--literal-pathspecs", *command, feed=names)
        outdate_products(tree.root, started)


def _names_by_tree(changes: Iterable[FileChange]) -> dict[Repository, str]:
    """The names as git reads them under -z."""
    names: dict[Repository, list[str]] = {}
    for change in changes:
        names.setdefault(change.tree, []).append(f"{change.name}\0")
    return {tree: "".join(found) for tree, found in names.items()}


def _keep_copy(tree: Repository, names: str) -> None:
    """Save the index and these files as a stash would. `git stash` itself misses hidden edits."""
    with tempfile.TemporaryDirectory(prefix="noisect-index-") as folder:
        env = neutral_environment() | {
            "GIT_DIR": str(tree.git_dir),
            "GIT_WORK_TREE": str(tree.root),
            "GIT_INDEX_FILE": f"{folder}/index",
        }
        whole = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false")
        git(tree.root, *whole, "read-tree", "HEAD", env=env)
        git(tree.root, *whole, "update-index", "--remove", "-z", "--stdin", env=env, feed=names)
        files = git(tree.root, *whole, "write-tree", env=env)
    commit = (*_IDENTITY, "commit-tree", "--no-gpg-sign", "-m", "Undone by noisect", "-p", "HEAD")
    index = tree.git(*commit, tree.git("write-tree"))
    copy = tree.git(*commit, "-p", index, files)
    first = names.partition("\0")[0] or "staged files"
    tree.git(*_IDENTITY, "update-ref", "--create-reflog", "-m", first, DISCARDED, copy)
