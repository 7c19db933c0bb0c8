"""A bisection in one checkout: its range, its answers, and the search that they rebuild."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any

from noisect.errors import InputError
from noisect.probes.git.checkout.trees import git_bisect_home, position
from noisect.probes.git.checkout.visiting import BISECTION_RECORD, Visitor
from noisect.probes.git.history import CommitRange, load_range
from noisect.probes.git.repository import Repository
from noisect.running.descriptions import ChangeDescription, Json
from noisect.running.journal import Journal
from noisect.running.records import Record
from noisect.searches.base import Question
from noisect.searches.change.search import ChangeSearch
from noisect.searches.change.skips import TRIES_IF_ERRATIC
from noisect.searches.sets.confirming import Note
from noisect.workflows.git.draws import Draw
from noisect.workflows.git.state import UNTESTABLE, Run, State, Undoable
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
    """A bisection that can only be read. `notes` are its journal's.

    The keys of `records` are commits, and `draws` has those that noisect drew, by question.
    """

    def __init__(
        self, repo: Repository, state: State, seed: int, records: list[Record], notes: Json
    ) -> None:
        self.repo, self.state, self.notes = repo, state, notes
        self.draws = {r.question: draw for r in records if (draw := Draw.of_key(r.key))}
        self.records = [
            r._replace(key=self.draws[r.question].commit) if r.question in self.draws else r
            for r in records
        ]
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

    def undone_draws(self) -> list[Draw]:
        """Each stays until it is answered: to pass one over would be to pick the coin's side."""
        if not self.state.drawn:
            return []
        answered, untestable = set(self.draws.values()), self.untestable()
        return [d for d in self.state.drawn if d not in answered and d.commit not in untestable]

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
        positions = {search.version_of(at): at for at in range(len(self.span.commits))}
        # Failures often come back first, so drawn runs count in the order of their drawing.
        drawn = [run for run in runs if run.question in self.draws]
        in_order = iter(sorted(drawn, key=lambda run: self.draws[run.question].number))
        ordered = (next(in_order) if run.question in self.draws else run for run in runs)
        search.restore(
            run._replace(question=n, key=self._key(run, positions)).told
            for n, run in enumerate(ordered, len(skips))
        )
        return search

    def _key(self, run: Record, positions: Mapping[str, int]) -> Any:
        draw = self.draws.get(run.question)
        if draw is None or not {draw.tails, draw.heads} <= positions.keys():
            return run.key
        pair = positions[draw.tails], positions[draw.heads]
        return [
            run.key,
            [draw.purpose, *pair, draw.number, 1, draw.chance],
            [0, len(positions) - 1],
        ]


class Bisection(SavedBisection):
    """One that holds its journal, and so can take answers and move the checkout."""

    def __init__(self, repo: Repository, state: State, journal: Journal) -> None:
        super().__init__(repo, state, journal.seed, journal.records(), journal.notes())
        self.journal = journal
        self._drawn = max((d.number for d in (*self.draws.values(), *state.drawn)), default=0)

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

    def take(self, step: Undoable, runs: Iterable[Run] = ()) -> None:
        self.state.steps.append(step)
        self.state.save(self.repo)
        self.add(self.matched(runs))

    def draw_of(self, search: ChangeSearch[str], question: Question[str]) -> Draw | None:
        """The draw behind a new question, if it has one."""
        if not isinstance(question.key, list):
            return None
        note = Note(*question.key[1])
        tails, heads = map(search.version_of, note.pair)
        self._drawn += 1
        return Draw(question.subject, note.purpose, tails, heads, self._drawn, note.chance)

    def hand_out(self, search: ChangeSearch[str], questions: Iterable[Question[str]]) -> None:
        """Keep these questions' draws until their answers come."""
        if new := [draw for question in questions if (draw := self.draw_of(search, question))]:
            self.state.drawn = self.undone_draws() + new
            self.state.save(self.repo)

    def matched(self, runs: Iterable[Run]) -> list[Run]:
        """The runs, each with a draw that waits for its commit. Which one is left to chance, since
        the order in which answers come back may depend on what they say.
        """
        undone, waiting = self.undone_draws(), defaultdict(list)
        for draw in Random(self._seed + len(self.records)).sample(undone, len(undone)):
            waiting[draw.commit].append(draw)
        return [
            run._replace(draw=waiting[run.commit].pop())
            if waiting[run.commit] and not run.draw and run.answer != UNTESTABLE
            else run
            for run in runs
        ]

    def add(
        self, runs: Iterable[Run], seconds: float | None = None, output: Path | None = None
    ) -> None:
        log = str(output.relative_to(self.journal.directory)) if output else None
        numbered = dict(enumerate(runs, len(self.records)))
        records = [Record(n, r.commit, r.answer, seconds, log, r.ways) for n, r in numbered.items()]
        draws = {number: run.draw for number, run in numbered.items() if run.draw}
        self.journal.extend([r._replace(key=draws.get(r.question, r.key)) for r in records])
        self.records += records
        self.draws |= draws
        self._drawn = max([self._drawn, *(draw.number for draw in draws.values())])

    def undo(self) -> tuple[str, int]:
        """Take back the last step. Gives its verb, and how many answers went with it."""
        state = self.state
        if not state.steps:
            raise InputError("There is nothing to undo. `git noisect reset` ends the bisection.")
        verb, kept, state.bad, state.good, state.terms, state.command = state.steps.pop()
        if kept < state.handed_out_at:
            state.handed_out = []
        if not state.handed_out:
            state.drawn = []
        self.journal.retract(kept)
        state.save(self.repo)
        lost = len(self.records) - kept
        del self.records[kept:]
        self.draws = {question: draw for question, draw in self.draws.items() if question < kept}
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
