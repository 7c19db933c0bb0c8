"""Keeping a HEAD that some search has moved from passing for the user's own."""

import re
from collections.abc import Sequence

from noisect.errors import InputError, NoisectError
from noisect.probes.git.checkout.changes import uncommitted
from noisect.probes.git.checkout.trees import Position, git_bisect_home, position
from noisect.probes.git.checkout.visiting import BISECTION_RECORD, IN_PLACE_RECORD, Trail, Visitor
from noisect.probes.git.repository import GitError, Repository

_FROM_HEAD = re.compile(r"(HEAD|@)($|[~^@{])")


def recover_head(repo: Repository, revisions: Sequence[str] = ()) -> list[str]:
    """Put HEAD back after an --in-place search that did not end, before `revisions` are read.

    Gives sentences for the user. If HEAD cannot go back and a revision depends on it, it raises.
    """
    matters = any(map(_FROM_HEAD.match, revisions))
    visitor = Visitor(repo, IN_PLACE_RECORD)
    notes = []
    if visitor.record.exists():
        with visitor:
            if trail := visitor.take_up():
                notes = _recover(repo, visitor, trail, matters)
    return notes + _bisection_notes(repo) if matters else notes


def _recover(repo: Repository, visitor: Visitor, trail: Trail, matters: bool) -> list[str]:
    here, left = position(repo), f"An unfinished --in-place search had left {trail.home}."
    if here.name == trail.home:
        visitor.forget()
        return []
    if here.branch and not _forked_on_the_way(repo, here, trail):
        visitor.forget()
        return [f"{left} HEAD now means {here}, which you have checked out since."] * matters
    try:
        if here.branch or here.commit not in trail.at:
            raise InputError(f"HEAD has since moved to {here}, and stays there.")
        require_clean(repo)
        visitor.go_home()
    except NoisectError as error:
        if not matters:
            return []
        raise InputError(
            f"{left} {error}\nSo HEAD is not what it was. Check out {trail.home} once your work "
            "is safe, or name both ends of the range without HEAD."
        ) from None
    return [f"{left} HEAD is back there."]


def _forked_on_the_way(repo: Repository, here: Position, trail: Trail) -> bool:
    """Whether a branch was made where the search stood, as one does to save work done there."""
    try:
        fork = repo.git("merge-base", here.commit, trail.home)
    except GitError:
        return False
    return fork == trail.at[-1] and fork != repo.resolve(trail.home)


def _bisection_notes(repo: Repository) -> list[str]:
    trail = Visitor(repo, BISECTION_RECORD).take_up()
    homes = {"git noisect": trail and trail.home, "git bisect": git_bisect_home(repo)}
    return [
        f"HEAD means {here} here, not {home}: `{program}` has moved it. "
        f"If you meant {home}, name it, or first run `{program} reset`."
        for program, home in homes.items()
        if home and (here := position(repo)).name != home
    ]


def require_clean(repo: Repository) -> None:
    if not (changes := uncommitted(repo)):
        return
    first = changes[0]
    if first.hidden:
        advice = (
            f"{first.how_to_reveal()} Then run `git stash`. To test with the edit in place, use "
            "`git noisect run`."
        )
    elif first.kind == "repinned":
        advice = "That submodule is not at its pinned commit. Commit the new pin, or check it out."
    else:
        where = "" if first.tree == repo else f" in the submodule {first.tree.root}"
        advice = f"Commit them, or run `git stash`{where}."
    raise InputError(
        f"The checkout has uncommitted changes (first: {first.path.relative_to(repo.root)}), and "
        f"--in-place must switch commits in it. {advice}"
    )
