"""Moving the user's checkout as `git bisect` does: edits come along, and none is ever lost."""

import re
import time
from collections.abc import Callable, Iterable
from functools import cache

from noisect.errors import InputError
from noisect.probes.git.repository import Repository, git
from noisect.probes.git.staleness import outdate_products

_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


def whereabouts(repo: Repository) -> str:
    """The branch that is checked out, or else the commit."""
    return repo.git("branch", "--show-current") or repo.resolve("HEAD")


def has_edits(repo: Repository) -> bool:
    return bool(repo.git("--no-optional-locks", "status", "--porcelain", "--untracked-files=no"))


def visit(repo: Repository, target: str) -> None:
    """Check out a branch, or a commit by its full hash. Git refuses to overwrite any edit."""
    if any((repo.git_dir / name).exists() for name in _UNFINISHED):
        raise InputError("A merge, rebase, cherry-pick or revert is under way in this checkout.")
    started = time.time()
    repo.git("checkout", "--quiet", "--no-overwrite-ignore", target, "--")
    if (repo.root / ".gitmodules").exists():
        git(repo.root, "submodule", "update", "--recursive", "--checkout")
    outdate_products(repo.root, started)


def resolver(repo: Repository, words: Iterable[str]) -> Callable[[str], str]:
    """`repo.resolve`, having checked the full hashes among `words` in one process."""
    hashes = {word for word in words if re.fullmatch("[0-9a-f]{40,64}", word)}
    found = repo.git("cat-file", "--batch-check", feed="".join(f"{name}\n" for name in hashes))
    commits = {line.split()[0] for line in found.splitlines() if " commit " in line}
    return cache(lambda revision: revision if revision in commits else repo.resolve(revision))


def commits_in(repo: Repository, revision: str, resolve: Callable[[str], str]) -> list[str]:
    """One commit, or those of a range such as `a..b`, which leaves out `a`."""
    if ".." not in revision or revision.startswith(":/"):
        return [resolve(revision)]
    dots = "..." if "..." in revision else ".."
    ends = (resolve(end or "HEAD") for end in revision.split(dots, 1))
    if commits := repo.git("rev-list", dots.join(ends), "--").split():
        return commits
    raise InputError(f"The range {revision} holds no commit. Write the older end first.")
