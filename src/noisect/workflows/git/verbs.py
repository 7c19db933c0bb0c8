"""What the verbs that change a bisection do."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from noisect.display.text import counted
from noisect.errors import InputError, NoisectError
from noisect.probes.git.checkout.head import recover_head
from noisect.probes.git.checkout.trees import git_bisect_home, position
from noisect.probes.git.repository import Repository
from noisect.probes.git.revisions import commits_in, resolver
from noisect.report.progress import say
from noisect.workflows.git.bisection import Bisection, begin, mark_ends
from noisect.workflows.git.standing import (
    POINTER,
    Standing,
    advance,
    mention_edits,
    print_json,
    require_no_git_bisect,
    to_try,
)
from noisect.workflows.git.state import UNTESTABLE, Run, State
from noisect.workflows.git.transcript import Line, runs_marked


def new_state(
    repo: Repository,
    revisions: Sequence[str],
    paths: Sequence[str] | None,
    term_old: str | None,
    term_new: str | None,
    **settings: Any,
) -> State:
    """`paths` is None if no `--` was given."""
    commits: list[str] = []
    for index, revision in enumerate(revisions):
        try:
            commits.append(repo.resolve(revision))
        except InputError:
            if paths is not None or not (repo.cwd / revision).exists():
                raise
            paths = revisions[index:]
            break
    from_top = [
        path if path.startswith(":") else os.path.relpath(repo.cwd / path, repo.root)
        for path in paths or ()
    ]
    terms = [term_old or "good", term_new or "bad"] if term_old or term_new else []
    if len(set(terms)) == 1:
        raise InputError("The two terms are the same. Give two different words.")
    bad = commits[0] if commits else None
    return State(bad=bad, good=commits[1:], terms=terms, paths=from_top, **settings)


def _before_reading_ends(repo: Repository, revisions: Sequence[str]) -> None:
    for note in recover_head(repo, revisions):
        say(note)


def start(repo: Repository, seed: int | None, **arguments: Any) -> None:
    if git_bisect_home(repo) is not None and not arguments["no_checkout"]:
        raise InputError(
            "`git bisect` is under way here. End it with `git bisect reset`. To keep its answers, "
            "first run `git bisect log | git noisect replay -`."
        )
    _before_reading_ends(repo, arguments["revisions"])
    with begin(repo, new_state(repo, **arguments), seed) as bisection:
        _announce(bisection)
        advance(bisection)


def _announce(bisection: Bisection) -> None:
    if bisection.state.has_range:
        for note in bisection.span.notes:
            say(note)
        say(f"Searching {counted(len(bisection.span.commits) - 1, 'commit')}.")
        mention_edits(bisection)


def _current(bisection: Bisection) -> str:
    if bisection.git_bisect_runs:
        raise InputError(
            "`git bisect` is under way here, so it is not clear which commit you tested, and "
            "nothing was recorded. Name the commit, or run `git bisect reset`."
        )
    return POINTER if bisection.state.no_checkout and bisection.state.has_range else "HEAD"


def mark(bisection: Bisection, term: str, revisions: Sequence[str], **how: Any) -> None:
    step = bisection.step(term)
    new = bisection.state.is_new(term)
    revisions = revisions or [_current(bisection)]
    if not bisection.state.has_range:
        _before_reading_ends(bisection.repo, revisions)
    commits = list(map(resolver(bisection.repo, revisions), revisions))
    if bisection.state.has_range:
        inside = set(bisection.span.commits)
        if stray := next((commit for commit in commits if commit not in inside), None):
            raise InputError(
                f"{stray[:9]} is not among the commits being searched, so nothing was recorded. "
                "`git noisect next` names one that is. To widen the range and keep the answers, "
                "save `git noisect log`, edit its first line, and replay it."
            )
        undone = bisection.undone_draws()
        bisection.take(step, runs_marked(commits, new, **how))
        if undone and undone == bisection.undone_draws():
            say("That only steers the search. A verdict rests on the runs that noisect asks for.")
    else:
        mark_ends(bisection.state, new, commits)
        _announce(bisection)
        bisection.take(step)
    advance(bisection)


def _skips(
    repo: Repository, resolve: Callable[[str], str], revisions: Sequence[str], once: bool
) -> list[Run]:
    commits = (commit for revision in revisions for commit in commits_in(repo, revision, resolve))
    return [Run(commit, None if once else UNTESTABLE) for commit in commits]


def skip(bisection: Bisection, revisions: Sequence[str], once: bool) -> None:
    skips = _skips(
        bisection.repo,
        resolver(bisection.repo, revisions),
        revisions or [_current(bisection)],
        once,
    )
    bisection.take(bisection.step("skip"), skips)
    untestable = bisection.untestable().intersection(run.commit for run in skips)
    if aside := sum(r.key in untestable and isinstance(r.answer, bool) for r in bisection.records):
        say(f"This sets aside {counted(aside, 'answer')}. For one broken run, use `skip --once`.")
    advance(bisection)


def replay(
    repo: Repository, lines: Sequence[Line], parse: Callable[[str, list[str]], dict[str, Any]]
) -> None:
    """The whole log is read before the bisection under way is touched."""
    state, seed = State(), None
    answers: list[Run] = []
    resolve = resolver(repo, (word for line in lines for word in line.arguments))
    for line in lines:
        try:
            given = parse(line.verb, line.arguments)
            if line.verb == "start":
                seed, answers = given.pop("seed"), []
                given["revisions"] = [*line.ends, *given["revisions"][len(line.ends) :]]
                _before_reading_ends(repo, given["revisions"])
                top = replace(repo, cwd=repo.root)
                state = new_state(top, **given)
            elif not given["revisions"]:
                raise InputError("It names no commit. Add one.")
            elif line.verb == "skip":
                answers += _skips(repo, resolve, **given)
            else:
                new, commits = state.is_new(line.verb), list(map(resolve, given["revisions"]))
                if state.has_range:
                    del given["revisions"]
                    answers += runs_marked(commits, new, **given)
                else:
                    mark_ends(state, new, commits)
        except NoisectError as error:
            raise InputError(f"Line {line.number} of the log: {error}") from None
    with begin(repo, state, seed) as bisection:
        bisection.take(bisection.step("replay"), answers)
        _announce(bisection)
        if state.has_range:
            inside = set(bisection.span.commits)
            if strays := sum(
                r.commit not in inside and isinstance(r.answer, bool) for r in answers
            ):
                say(f"Not counted: {counted(strays, 'answer')} from outside the range.")
        advance(bisection)


def reset(bisection: Bisection, revision: str | None) -> None:
    repo, state = bisection.repo, bisection.state
    if bisection.git_bisect_runs and not revision:
        back = "" if state.no_checkout else f" You began on {state.home}."
        say(f"`git bisect` is under way here, so the checkout stays as it is.{back}")
    elif revision or not state.no_checkout:
        _leave_for(bisection, revision)
    if state.no_checkout and not bisection.git_bisect_runs:
        repo.git("update-ref", "--no-deref", "-d", POINTER)
    bisection.visitor.forget()
    State.file(repo).unlink()
    bisection.journal.finish("reset")


def _leave_for(bisection: Bisection, revision: str | None) -> None:
    repo = bisection.repo
    target = revision or bisection.state.home
    try:
        if revision == "HEAD":
            target = position(repo).name
        elif revision:
            if not repo.git("for-each-ref", f"refs/heads/{revision}"):
                target = repo.resolve(revision)
            bisection.visitor.visit(target)
        else:
            bisection.visitor.go_home()
    except NoisectError as error:
        raise NoisectError(
            f"{error}\nPut that right, or stay here with `git noisect reset HEAD`."
        ) from None
    say(f"Now at {target}.")


def next_runs(bisection: Bisection, count: int | None, json: bool, forget: bool) -> None:
    """Go to the commit to test; or with `count` or `json`, hand out runs and wait for them."""
    bisection.require_range()
    state = bisection.state
    if forget:
        state.handed_out, state.drawn = [], []
        state.save(bisection.repo)
    if count is None and not json:
        require_no_git_bisect(bisection)
        if commit := advance(bisection):
            print(commit, flush=True)
        return
    standing = Standing(bisection)
    commits = to_try(bisection, standing, count or 1)
    state.handed_out = max(commits, standing.outstanding, key=len)
    state.handed_out_at = len(bisection.records)
    state.save(bisection.repo)
    if json:
        print_json(bisection, standing, next=commits)
    elif commits:
        print("\n".join(commits), flush=True)
    else:
        say("There is a verdict: `git noisect status` prints it.")
