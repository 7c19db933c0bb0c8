"""Where a bisection stands: the verdict if it may be given, or else what to test."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from noisect.display.text import counted, printable
from noisect.errors import InputError, NoisectError
from noisect.probes.git.checkout.changes import uncommitted
from noisect.probes.process.pruning import with_logs
from noisect.report.base import as_json
from noisect.report.change import ChangeReport, Description
from noisect.report.masking import Mask
from noisect.report.progress import say
from noisect.searches.base import Verdict
from noisect.workflows.git.bisection import Bisection

POINTER = "BISECT_HEAD"
GIT_BISECT_RUNS = (
    "`git bisect` is under way here, so HEAD and BISECT_HEAD are left to it. "
    "End it with `git bisect reset`, then go on with `git noisect next`."
)
_FAILURES_TO_WONDER = 5


class Standing:
    def __init__(self, bisection: Bisection) -> None:
        self._bisection = bisection
        self.search = bisection.search()
        self.outstanding = bisection.outstanding()
        command = shlex.join(bisection.state.command) or "by hand"
        self.report = ChangeReport(self.search, self._describe, command, "commit")
        self.result = self.search.result
        self._doubt = self._reason_to_wait()
        if self._doubt:
            self.result = replace(
                self.result,
                verdict=Verdict.UNDECIDED,
                culprit=None,
                direction=None,
                reason=self._doubt,
            )
        self.decided = self.result.verdict != Verdict.UNDECIDED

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

    def to_try(self, count: int) -> list[str]:
        """Runs still owed come first. A commit that is listed twice is to be tested twice."""
        if self.decided:
            return []
        owed = self.outstanding[:count]
        commits = owed + [question.subject for question in self.search.ask(count)][len(owed) :]
        # With only failures on record, the old end is where a pass is likeliest.
        return commits or self._bisection.span.commits[:1]

    def tell(self) -> None:
        """Print the verdict, or a line on how far off it is."""
        if self.decided:
            words = self.report.words(self.result, self.example())
            click.echo(printable(Mask(self._bisection.journal.directory).text(words)))
            say("\n`git noisect reset` ends the bisection.")
            return
        if self.search.tests:
            now = self.report.snapshot(width=60)
            left = f"; about {now.tests_left:,} more" if now.tests_left else ""
            say(f"{counted(self.search.tests, 'answer')}; {now.summary}{left}")
        if self._doubt:
            say(self._doubt)

    def print_status(self) -> None:
        if self.decided:
            self.tell()
            return
        rows = [
            ("Range", counted(len(self._bisection.span.commits) - 1, "commit")),
            ("Answers", f"{self.search.tests:,}"),
            ("Skipped", counted(len(self._bisection.untestable()), "commit")),
            ("Awaited", counted(len(self.outstanding), "run")),
            *self.report.snapshot(width=60).rows,
        ]
        click.echo(printable("\n".join(f"{label:<10}{text}" for label, text in rows)))
        if self._doubt:
            say(self._doubt)

    def print_json(self, **more: Any) -> None:
        journal = self._bisection.journal
        where = {"output": self.example(), "journal": journal.path, "seed": journal.seed}
        click.echo(as_json(self.result, **where, **more))

    def example(self) -> Path | None:
        kept = with_logs(self._bisection.journal.directory, self._bisection.evidence())
        logged = [record for record in kept if record.output]
        example = self.report.example(self.result, logged)
        return self._bisection.journal.directory / str(example.output) if example else None

    def _describe(self, commit: str) -> Description:
        return Description.of_commit(self._bisection.repo.describe(commit))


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
    standing.tell()
    if standing.decided:
        return None
    if bisection.git_bisect_runs:
        say(GIT_BISECT_RUNS)
        return None
    (commit,) = standing.to_try(1)
    go_to(bisection, commit)
    again = " again" if bisection.records and bisection.records[-1].key == commit else ""
    say(f"Test{again}: {commit[:9]} {bisection.repo.describe(commit).subject}")
    return commit
