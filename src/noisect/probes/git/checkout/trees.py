"""The working trees of the user's checkout, its own and its submodules', and where each stands."""

import os
from pathlib import Path
from typing import NamedTuple

from noisect.probes.git.repository import (
    SUBMODULE_MODE,
    GitError,
    Repository,
    listed,
    named_submodules,
)

SHORT = 12  # digits of a hash in a message, enough to be unique in the largest repositories
_BISECT_START = "BISECT_START"
# What git keeps in its directory during an operation, and how the user ends that operation.
OPERATIONS = {
    _BISECT_START: ("`git bisect`", "End it with `git bisect reset`."),
    "rebase-merge": ("A rebase", "Finish or abort it."),
    "rebase-apply": ("A rebase or `git am`", "Finish or abort it."),
    "MERGE_HEAD": ("A merge", "Finish or abort it."),
    "CHERRY_PICK_HEAD": ("A cherry-pick", "Finish or abort it."),
    "REVERT_HEAD": ("A revert", "Finish or abort it."),
    "sequencer": ("A cherry-pick or revert", "Finish or abort it."),
}


class Position(NamedTuple):
    """`branch` is empty on a detached HEAD, and `commit` on a branch that has none yet."""

    commit: str
    branch: str = ""

    @property
    def name(self) -> str:
        """What to check out to come back here."""
        return self.branch or self.commit

    def __str__(self) -> str:
        return self.branch or self.commit[:SHORT]


def position(tree: Repository) -> Position:
    try:
        found = tree.git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--")
    except GitError:
        return Position("", tree.git("branch", "--show-current"))
    commit, ref = found.split("\n")[:2]
    return Position(commit, "" if ref == "HEAD" else ref.removeprefix("refs/heads/"))


def operation_under_way(tree: Repository) -> str | None:
    """Sentences on the git operation that has a claim on this tree's HEAD, if one has."""
    for marker, (operation, advice) in OPERATIONS.items():
        if (tree.git_dir / marker).exists():
            return f"{operation} is under way in {tree.root}. {advice}"
    return None


def git_bisect_home(repo: Repository) -> str | None:
    """The branch or commit that a running `git bisect` will go back to. None if none runs."""
    file = repo.git_dir / _BISECT_START
    return os.fsdecode(file.read_bytes()).strip() if file.exists() else None


def pins(tree: Repository) -> dict[Path, str]:
    """The folder of each direct submodule, and the commit that the index holds for it."""
    if not (tree.root / ".gitmodules").exists():
        return {}
    entries = listed(tree.git("ls-files", "-z", "--stage"))
    links = (entry.split("\t", 1) for entry in entries if entry.startswith(SUBMODULE_MODE))
    return {tree.root / name: facts.split()[1] for facts, name in links}


def submodule_git_dirs(tree: Repository) -> dict[Path, Path]:
    """Where git keeps, or would keep, the repository for each folder that .gitmodules names."""
    named = named_submodules(tree.git)
    return {tree.root / path: tree.git_dir / "modules" / name for name, path in named}


def submodule_in(folder: Path) -> Repository | None:
    """None if the submodule is not checked out."""
    git_dir = folder / ".git"
    if git_dir.is_file():
        target = os.fsdecode(git_dir.read_bytes()).removeprefix("gitdir:").strip()
        git_dir = (folder / target).resolve()
    return Repository(folder, folder, git_dir, git_dir) if git_dir.is_dir() else None


def submodules(tree: Repository) -> dict[Repository, str]:
    """Those that are checked out, at any depth, with their pinned commits.

    They are found in the index, since git's own commands pass over those set to be ignored.
    """
    found: dict[Repository, str] = {}
    for folder, pin in pins(tree).items():
        if submodule := submodule_in(folder):
            found |= {submodule: pin, **submodules(submodule)}
    return found


def all_trees(repo: Repository) -> list[Repository]:
    return [repo, *submodules(repo)]
