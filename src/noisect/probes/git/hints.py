"""The commits that a hint points at."""

from contextlib import suppress

from noisect.probes.git.history import CommitRange
from noisect.probes.git.repository import GitError, Repository


def hinted(repo: Repository, span: CommitRange, hint: str) -> set[str]:
    """Those that touch it as a path, or else have it in their message, or add or remove it."""
    walk = ["log", "--format=%H", "--no-patch", "--no-show-signature", "--no-follow"]
    walk += ["--first-parent"] * span.identity["first_parent"]
    walk += [f"{span.commits[0]}..{span.commits[-1]}"]
    suspects = set(span.commits[1:])

    def matching(*limits: str) -> set[str]:
        return suspects.intersection(repo.git(*walk, *limits, cwd=repo.cwd).split())

    with suppress(GitError):  # Not every text can be a path.
        if touching := matching("--", hint):
            return touching
    return matching("-i", "-F", f"--grep={hint}", "--") | matching(f"-S{hint}", "--")
