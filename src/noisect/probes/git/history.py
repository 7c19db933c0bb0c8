"""The commits between a good end and a bad one."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from noisect.errors import InputError
from noisect.probes.git.repository import GitError, Repository

_UNSHALLOW = "Run `git fetch --unshallow` and try again."


@dataclass(frozen=True)
class CommitRange:
    """Parents come before children. The first commit is the good end, and the last the bad end."""

    commits: list[str]
    parents: Mapping[str, tuple[str, ...]]
    identity: dict[str, Any]
    notes: list[str]


def load_range(
    repo: Repository,
    good: Sequence[str],
    bad: str,
    paths: Sequence[str] = (),
    first_parent: bool = False,
) -> CommitRange:
    if not good:
        raise InputError("Name a commit from before the change with --good.")
    tip = repo.resolve(bad)
    names = {repo.resolve(name): name for name in good}
    bases = {commit: _merge_bases(repo, commit, name, tip, bad) for commit, name in names.items()}
    ancestors = sorted(commit for commit in names if bases[commit] == [commit])
    start = _nearest(repo, {base for found in bases.values() for base in found}, tip)
    notes = [
        f"{names[commit]} is no ancestor of {bad}, so the search starts at their merge base, "
        f"{start[:12]}. If the symptom shows there too, then the branch of {names[commit]} "
        f"fixed it: find the fix with `noisect bisect --good {start[:12]} "
        f"--bad {shlex.quote(names[commit])} -- ...`."
        for commit in names
        if start in bases[commit] and start not in ancestors
    ]

    # Nobody vouched for the other merge bases, so they stay among the suspects.
    walk = [tip, *(f"^{commit}" for commit in {start, *ancestors})]
    if first_parent:
        walk.append("--first-parent")
    shallow = repo.shallow_commits
    if shallow and not shallow.isdisjoint(repo.git("rev-list", *walk, "--").split()):
        raise InputError(f"This shallow clone lacks part of the range to search. {_UNSHALLOW}")

    graph = _graph(repo, walk, paths, first_parent)
    if paths:
        notes.append(_pathspec_note(paths, graph, tip, bad))
    identity = {
        "good": sorted(names),
        "bad": tip,
        "paths": list(paths),
        "paths_from": str(repo.cwd.relative_to(repo.root)) if paths else ".",
        "first_parent": first_parent,
    }
    parents = {start: (), **graph}
    return CommitRange(list(parents), parents, identity, notes)


def whole_history(
    repo: Repository, bad: str, paths: Sequence[str] = (), first_parent: bool = False
) -> CommitRange:
    """From the oldest commit of the mainline, which nobody has vouched for."""
    tip = repo.resolve(bad)
    root = repo.git("rev-list", "--first-parent", "--max-parents=0", tip, "--")
    if root == tip:
        advice = _UNSHALLOW if repo.shallow_commits else "Give a later commit as --bad."
        raise InputError(f"{bad} has no history to search. {advice}")
    span = load_range(repo, [root], bad, paths, first_parent)
    return replace(span, identity=span.identity | {"good": []})


def _merge_bases(repo: Repository, commit: str, good: str, tip: str, bad: str) -> list[str]:
    if commit == tip:
        raise InputError(
            f"--good {good} and --bad {bad} are the same commit. Give an older one as --good."
        )
    try:
        bases = repo.git("merge-base", "--all", commit, tip).split()
    except GitError:
        if repo.shallow_commits:
            raise InputError(
                f"This shallow clone lacks the history between {good} and {bad}. {_UNSHALLOW}"
            ) from None
        raise InputError(
            f"{good} and {bad} share no history. Give an ancestor of {bad} as --good."
        ) from None
    if bases == [tip]:
        raise InputError(
            f"--bad {bad} is older than --good {good}. Swap them: --good is the older end, "
            "even when you are looking for a fix."
        )
    return bases


def _nearest(repo: Repository, commits: set[str], tip: str) -> str:
    """The commit that leaves the fewest others between itself and the tip."""
    if len(commits) == 1:
        return next(iter(commits))
    return min(
        sorted(commits), key=lambda commit: int(repo.git("rev-list", "--count", tip, f"^{commit}"))
    )


def _graph(
    repo: Repository, walk: Sequence[str], paths: Sequence[str], first_parent: bool
) -> dict[str, tuple[str, ...]]:
    """Each commit's parents. Under a pathspec git rewrites them to skip the commits left out."""
    order = ("--topo-order", "--reverse", "--parents")
    graph = {}
    for line in repo.git("rev-list", *order, *walk, "--", *paths, cwd=repo.cwd).splitlines():
        commit, *parents = map(sys.intern, line.split())
        graph[commit] = tuple(parents[:1] if first_parent else parents)
    return graph


def _pathspec_note(paths: Sequence[str], graph: Mapping[str, object], tip: str, bad: str) -> str:
    shown = shlex.join(paths)
    if not graph:
        raise InputError(
            f"No commit in the range touches {shown}. Paths are relative to the current "
            "directory: check them, or leave them out."
        )
    note = f"Only commits that touch {shown} are searched, and the cause is taken to be among them."
    # Were the tip added, it would take the blame for every commit left out before it.
    if tip not in graph:
        note += f" The last of them, {list(graph)[-1][:12]}, stands in for {bad}."
    return note
