"""A bisection in one checkout: its range, its answers, and the search that they rebuild."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from noisect.errors import InputError
from noisect.probes.git.checkout.trees import git_bisect_home, position
from noisect.probes.git.checkout.visiting import BISECTION_RECORD, Visitor
from noisect.probes.git.history import CommitRange, load_range
from noisect.probes.git.repository import Repository
from noisect.running.descriptions import ChangeDescription, Json
from noisect.running.journal import Journal, Record
from noisect.searches.change.search import ChangeSearch
from noisect.searches.change.skips import TRIES_IF_ERRATIC
from noisect.workflows.git.state import UNTESTABLE, Answer, State, Undoable
from noisect.workflows.lineage import Lineage


def range_of(repo: Repository, state: State) -> CommitRange:
    assert state.bad is not None
    if state.bad in state.good or not repo.git("rev-list", "-1", state.bad, "--not", *state.good):
        old, new = state.term(False), state.term(True)
        raise InputError(
            f"The {new} commit {state.bad[:9]} is no newer than the {old} one. The order is "
            f"`git noisect start {new.upper()} {old.upper()}`, newer first, even to find a fix."
        )
    top = replace(repo, cwd=repo.root)
    return load_range(top, state.good, state.bad, state.paths, state.first_parent)


def mark_ends(state: State, new: bool, commits: Sequence[str]) -> None:
    """These are not answers: an end is picked for how it fared, which would skew its rate."""
    if not new:
        state.good = list(dict.fromkeys([*state.good, *commits]))
    elif len(set(commits)) == 1:
        state.bad = commits[0]
    else:
        raise InputError(f"The range has only one {state.term(True)} end. Name the newest commit.")


class SavedBisection:
    """A bisection that can only be read. `notes` are its journal's."""

    def __init__(
        self, repo: Repository, state: State, seed: int, records: list[Record], notes: Json
    ) -> None:
        self.repo, self.state, self.records, self.notes = repo, state, records, notes
        self._seed = seed

    @property
    def lineage(self) -> Lineage:
        return Lineage.of_commits(self.repo, self.span)

    @cached_property
    def span(self) -> CommitRange:
        return range_of(self.repo, self.state)

    def require_range(self) -> None:
        if not self.state.has_range:
            raise InputError(self.what_is_missing())

    def what_is_missing(self) -> str:
        ends = ((False, self.state.good), (True, self.state.bad))
        verbs = [f"`git noisect {self.state.term(new)} REV`" for new, known in ends if not known]
        return f"The range is not set yet. Go on with {' and '.join(verbs)}."

    def untestable(self) -> set[str]:
        last = {record.key: record.answer for record in self.records}
        return {commit for commit, answer in last.items() if answer == UNTESTABLE}

    def evidence(self) -> list[Record]:
        """The runs that count: those in the range, on commits that have not been given up."""
        usable = set(self.span.commits) - self.untestable()
        return [r for r in self.records if r.key in usable and r.answer != UNTESTABLE]

    def outstanding(self) -> list[str]:
        """The runs that `next` handed out and that have no answer yet."""
        since = self.records[self.state.handed_out_at :]
        left = Counter(self.state.handed_out) - Counter(record.key for record in since)
        untestable = self.untestable()
        return [commit for commit in left.elements() if commit not in untestable]

    def search(self, runs: Sequence[Record]) -> ChangeSearch[str]:
        """A search that knows which commits were given up, and has had these runs."""
        search = ChangeDescription(
            versions=self.span.commits,
            parents=self.span.parents,
            min_effect=self.state.min_effect,
            confidence=self.state.confidence,
        ).search(self._seed)
        given_up = sorted(self.untestable().intersection(self.span.commits))
        skips = [commit for commit in given_up for _ in range(TRIES_IF_ERRATIC)]
        search.restore(((n, commit, None) for n, commit in enumerate(skips)), tested=False)
        search.restore((n, run.key, run.answer) for n, run in enumerate(runs, len(skips)))
        return search


class Bisection(SavedBisection):
    """One that holds its journal, and so can take answers and move the checkout."""

    def __init__(self, repo: Repository, state: State, journal: Journal) -> None:
        super().__init__(repo, state, journal.seed, journal.records(), journal.notes())
        self.journal = journal

    @cached_property
    def visitor(self) -> Visitor:
        visitor = Visitor(self.repo, BISECTION_RECORD)
        visitor.set_out(self.state.home, [self.state.bad] if self.state.bad else [])
        visitor.take_up()
        return visitor

    @property
    def git_bisect_runs(self) -> bool:
        """If so, HEAD and BISECT_HEAD are its own."""
        return git_bisect_home(self.repo) is not None

    def step(self, verb: str) -> Undoable:
        state = self.state
        return Undoable(verb, len(self.records), state.bad, state.good, state.terms, state.command)

    def take(self, step: Undoable, answers: Iterable[tuple[str, Answer]] = ()) -> None:
        self.state.steps.append(step)
        self.state.save(self.repo)
        self.add(answers)

    def add(
        self,
        answers: Iterable[tuple[str, Answer]],
        seconds: float | None = None,
        output: Path | None = None,
    ) -> None:
        log = str(output.relative_to(self.journal.directory)) if output else None
        numbered = enumerate(answers, len(self.records))
        records = [Record(n, commit, answer, seconds, log) for n, (commit, answer) in numbered]
        self.journal.extend(records)
        self.records += records

    def undo(self) -> tuple[str, int]:
        """Take back the last step. Gives its verb, and how many answers went with it."""
        state = self.state
        if not state.steps:
            raise InputError("There is nothing to undo. `git noisect reset` ends the bisection.")
        verb, kept, state.bad, state.good, state.terms, state.command = state.steps.pop()
        if kept < state.handed_out_at:
            state.handed_out = []
        self.journal.retract(kept)
        state.save(self.repo)
        lost = len(self.records) - kept
        del self.records[kept:]
        return verb, lost


def _journal(repo: Repository, seed: int | None = None, restart: bool = False) -> Journal:
    # A relative path tells worktrees apart, and still holds when the repository is moved.
    identity = {"checkout": str(repo.git_dir.relative_to(repo.common_dir))}
    return Journal(repo.state_dir, "git", identity, seed=seed, restart=restart)


@contextmanager
def under_way(repo: Repository) -> Iterator[Bisection]:
    State.load(repo)  # Leaves no journal behind if there is no bisection.
    with _journal(repo) as journal:
        yield Bisection(repo, State.load(repo), journal)


@contextmanager
def begin(repo: Repository, state: State, seed: int | None) -> Iterator[Bisection]:
    """Replace the bisection under way, if any. Bad ends are refused before it is touched."""
    span = range_of(repo, state) if state.has_range else None
    if State.file(repo).exists():
        state.home = State.load(repo).home
    else:
        state.home = git_bisect_home(repo) or position(repo).name
        Visitor(repo, BISECTION_RECORD).forget()
    with _journal(repo, seed, restart=True) as journal:
        state.save(repo)
        bisection = Bisection(repo, state, journal)
        if span:
            bisection.span = span
        yield bisection
