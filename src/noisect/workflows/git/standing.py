"""Where a bisection stands: the verdict if it may be given, or else what to test."""

import json
import shlex
from collections import Counter
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from noisect.display.text import counted, printable
from noisect.errors import InputError, NoisectError
from noisect.probes.git.checkout.changes import uncommitted
from noisect.report.base import as_json
from noisect.report.change import ChangeReport
from noisect.report.masking import Mask
from noisect.report.progress import say
from noisect.searches.base import Verdict
from noisect.workflows.git.bisection import Bisection, SavedBisection
from noisect.workflows.pruning import with_logs

POINTER = "BISECT_HEAD"
GIT_BISECT_RUNS = (
    "`git bisect` is under way here, so HEAD and BISECT_HEAD are left to it. "
    "End it with `git bisect reset`, then go on with `git noisect next`."
)
_FAILURES_TO_WONDER = 5  # With no pass among this many, the user may be leaving passes out.
_WIDTH = 60  # With its label, a row then fits any terminal.
_VERDICT_FIELDS = ("verdict", "culprit", "confidence", "candidates", "reason", "direction")


class Standing:
    """A verdict that was printed stands for the same answers, even under a later rule."""

    def __init__(self, bisection: SavedBisection) -> None:
        self._bisection = bisection
        self.search = bisection.search(bisection.evidence())
        self.outstanding = bisection.outstanding()
        drawn = [draw.commit for draw in bisection.undone_draws()]
        self.owed = [*self.outstanding, *(Counter(drawn) - Counter(self.outstanding)).elements()]
        command = shlex.join(bisection.state.command) or "by hand"
        self.report = ChangeReport(self.search, bisection.lineage.caption, command, "commit")
        self.result = self.search.result
        self.doubt = self._reason_to_wait()
        if self.doubt:
            undecided: Any = {"verdict": Verdict.UNDECIDED, "culprit": None, "direction": None}
            self.result = replace(self.result, **undecided, reason=self.doubt)
        self._printed_words: str | None = None
        printed = bisection.notes.get("printed")
        if printed and printed["grounds"] == self._grounds() and not self.outstanding:
            fields = printed["result"] | {"verdict": Verdict(printed["result"]["verdict"])}
            if any(getattr(self.result, name) != value for name, value in fields.items()):
                self.result, self._printed_words = replace(self.result, **fields), printed["words"]
        self.decided = self.result.verdict != Verdict.UNDECIDED

    def words(self, output: Path | None = None) -> str:
        return self._printed_words or self.report.words(self.result, output)

    def as_note(self) -> dict[str, Any]:
        """What the journal keeps of a verdict that has been printed."""
        result = {name: getattr(self.result, name) for name in _VERDICT_FIELDS}
        return {"grounds": self._grounds(), "result": result, "words": self.words()}

    def _grounds(self) -> str:
        state, answers = self._bisection.state, [r[1:3] for r in self._bisection.records]
        return sha256(json.dumps([state.bad, state.good, answers]).encode()).hexdigest()

    def _reason_to_wait(self) -> str | None:
        # Failures tend to come back first, so a part of a batch is no fair sample of it.
        if self.outstanding and self.search.done:
            return (
                f"The verdict waits for {counted(len(self.outstanding), 'run')} that `next` "
                "handed out. Answer them, or drop them with `git noisect next --forget`."
            )
        runs = [record for record in self._bisection.evidence() if record.answer is not None]
        if len(runs) >= _FAILURES_TO_WONDER and all(r.answer and not r.output for r in runs):
            old, new = map(self._bisection.state.term, (False, True))
            return (
                f"Every answer so far is {new}. Rates can be compared only if every run is "
                f"reported, so give the {old} ones too: `git noisect {old} REV...`."
            )
        return None


def to_try(bisection: Bisection, standing: Standing, count: int) -> list[str]:
    """Runs still owed come first. A commit that is listed twice is to be tested twice."""
    if standing.decided:
        return []
    owed = standing.owed[:count]
    questions = standing.search.ask(count)[len(owed) :]
    bisection.hand_out(standing.search, questions)
    # With only failures on record, the old end is where a pass is likeliest.
    return owed + [question.subject for question in questions] or bisection.span.commits[:1]


def tell(bisection: Bisection, standing: Standing) -> None:
    """Print the verdict, or a line on how far off it is."""
    if standing.decided:
        words = standing.words(telling_log(bisection, standing))
        print(printable(Mask(bisection.journal.directory).text(words)), flush=True)
        bisection.journal.note(printed=standing.as_note())
        say("\n`git noisect reset` ends the bisection.")
        return
    if standing.search.tests:
        now = standing.report.snapshot(width=_WIDTH)
        left = f"; about {now.tests_left:,} more" if now.tests_left else ""
        say(f"{counted(standing.search.tests, 'answer')}; {now.summary}{left}")
    if standing.doubt:
        say(standing.doubt)


def print_status(bisection: Bisection, standing: Standing) -> None:
    if standing.decided:
        tell(bisection, standing)
        return
    rows = [
        ("Range", counted(len(bisection.span.commits) - 1, "commit")),
        ("Answers", f"{standing.search.tests:,}"),
        ("Skipped", counted(len(bisection.untestable()), "commit")),
        ("Awaited", counted(len(standing.outstanding), "run")),
        *standing.report.snapshot(width=_WIDTH).rows,
    ]
    print(printable("\n".join(f"{label:<10}{text}" for label, text in rows)), flush=True)
    if standing.doubt:
        say(standing.doubt)


def print_json(bisection: Bisection, standing: Standing, **more: Any) -> None:
    journal, output = bisection.journal, telling_log(bisection, standing)
    where = {"output": output, "journal": journal.path, "seed": journal.seed}
    print(as_json(standing.result, **where, **more), flush=True)
    if standing.decided:
        journal.note(printed=standing.as_note())


def telling_log(bisection: Bisection, standing: Standing) -> Path | None:
    directory = bisection.journal.directory
    logged = [record for record in with_logs(directory, bisection.evidence()) if record.output]
    example = standing.report.example(standing.result, logged)
    return directory / str(example.output) if example else None


def mention_edits(bisection: Bisection) -> None:
    if not bisection.state.no_checkout and uncommitted(bisection.repo):
        say("Your uncommitted changes come along to every commit, and are part of each test.")


def require_no_git_bisect(bisection: Bisection) -> None:
    if bisection.git_bisect_runs:
        raise InputError(GIT_BISECT_RUNS)


def go_to(bisection: Bisection, commit: str) -> None:
    require_no_git_bisect(bisection)
    if bisection.state.no_checkout:
        bisection.repo.git("update-ref", "--no-deref", POINTER, commit)
        return
    try:
        bisection.visitor.visit(commit)
    except NoisectError as error:
        raise NoisectError(
            f"Cannot check out {commit[:9]}. {error}\nEvery answer is recorded, so do not repeat "
            "any. Put that right, then run `git noisect next`."
        ) from None


def advance(bisection: Bisection) -> str | None:
    """Say where things stand, and go to the commit to test, if there is one."""
    if not bisection.state.has_range:
        say(bisection.what_is_missing())
        return None
    standing = Standing(bisection)
    tell(bisection, standing)
    if standing.decided:
        return None
    if bisection.git_bisect_runs:
        say(GIT_BISECT_RUNS)
        return None
    (commit,) = to_try(bisection, standing, 1)
    go_to(bisection, commit)
    again = " again" if bisection.records and bisection.records[-1].key == commit else ""
    say(f"Test{again}: {commit[:9]} {bisection.repo.describe(commit).subject}")
    return commit
