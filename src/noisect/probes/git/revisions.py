"""Reading many revisions, and ranges of them, from a command line or a log."""

import re
from collections.abc import Callable, Iterable
from functools import cache

from noisect.errors import InputError
from noisect.probes.git.repository import Repository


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
