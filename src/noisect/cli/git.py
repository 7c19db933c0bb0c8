"""The command line of `git noisect`. Each verb imports the heavy parts when it is run."""

import re
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from noisect.cli.main import GuardedGroup, launch
from noisect.cli.options import seconds
from noisect.errors import InputError
from noisect.probes.git.repository import Repository
from noisect.workflows.git.state import MOST_RUNS, State
from noisect.workflows.options import EXIT_CODES

if TYPE_CHECKING:
    from noisect.workflows.git.bisection import Bisection

_MOST_LOG = 100_000_000  # characters
_USUAL = {"old": ("good", "old"), "new": ("bad", "new")}
_JSON = click.option("--json", is_flag=True, help="Print one JSON object.")
_REVISIONS = click.argument("revisions", nargs=-1, metavar="[REV]...")


class _Verbs(GuardedGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        return self.commands.get(cmd_name, mark)  # Any other word may be a custom term.


class _WithPaths(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else None
        left = super().parse_args(ctx, args[:cut])
        ctx.params["paths"] = None if cut is None else args[cut + 1 :]
        return left


@click.group(cls=_Verbs, context_settings={"help_option_names": ["-h", "--help"]})
def program() -> None:
    """`git bisect` for a test that fails only now and then.

    The first good and bad commits set the range. After that, each `good` or `bad` reports one
    run, on any commit in the range. Test the commits that it asks for, and report every run.
    """


def _repo() -> Repository:
    return Repository.discover(Path.cwd())


def _under_way() -> "AbstractContextManager[Bisection]":
    from noisect.workflows.git.bisection import under_way

    return under_way(_repo())


def _checked_term(ctx: click.Context, option: click.Parameter, term: str | None) -> str | None:
    if term is None or term in _USUAL[str(option.name).removeprefix("term_")]:
        return term
    if term in program.commands or not re.fullmatch(r"\w[\w.+-]*", term):
        raise click.BadParameter(f"{term!r} is a verb already, or is not one word. Pick another.")
    return term


@program.command(cls=_WithPaths)
@click.option("--term-old", "--term-good", callback=_checked_term, help="Your word for good.")
@click.option("--term-new", "--term-bad", callback=_checked_term, help="Your word for bad.")
@click.option("--first-parent", is_flag=True, help="Treat each merged branch as one commit.")
@click.option("--no-checkout", is_flag=True, help="Leave the checkout alone; move BISECT_HEAD.")
@click.option(
    "--confidence",
    type=click.FloatRange(0.5, 1, max_open=True),
    default=State.confidence,
    help="How often the verdict must be right.",
)
@click.option(
    "--min-effect",
    type=click.FloatRange(1, min_open=True),
    default=State.min_effect,
    help='The rise in the odds of failure that "no culprit" rules out.',
)
@click.option("--seed", type=click.IntRange(min=0), help="Make the choice of commits repeat.")
@click.argument("revisions", nargs=-1, metavar="[BAD [GOOD...]] [-- PATHSPEC...]")
def start(**arguments: Any) -> None:
    """Begin a bisection."""
    from noisect.workflows.git import verbs

    verbs.start(_repo(), **arguments)


@click.command()
@click.option(
    "--times", type=click.IntRange(1, MOST_RUNS), default=1, help="Count each REV this often."
)
@click.option("--drawn", hidden=True)  # These two are for `log` to write, and `replay` to read.
@click.option("--ways", hidden=True)
@_REVISIONS
@click.pass_context
def mark(ctx: click.Context, /, revisions: tuple[str, ...], **how: Any) -> None:
    """Report a run of each REV, or of HEAD."""
    from noisect.workflows.git import verbs

    with _under_way() as bisection:
        verbs.mark(bisection, str(ctx.info_name), revisions, **how)


for _term in ("good", "bad", "old", "new"):
    program.add_command(mark, _term)


@program.command()
@click.option("--once", is_flag=True, help="Only this run told nothing; the commit may be retried.")
@click.argument("revisions", nargs=-1, metavar="[REV | A..B]...")
def skip(revisions: tuple[str, ...], once: bool) -> None:
    """Give up on commits that cannot be tested."""
    from noisect.workflows.git import verbs

    with _under_way() as bisection:
        verbs.skip(bisection, revisions, once)


@program.command("next")
@click.option("-n", "count", type=click.IntRange(1, MOST_RUNS), help="List this many runs.")
@_JSON
@click.option("--forget", is_flag=True, help="Stop waiting for the runs listed earlier.")
def next_(count: int | None, json: bool, forget: bool) -> None:
    """Print the commit to test, and check it out.

    With -n or --json it checks nothing out, and the verdict waits for the runs that it lists.
    """
    from noisect.workflows.git import verbs

    with _under_way() as bisection:
        verbs.next_runs(bisection, count, json, forget)


@program.command(context_settings={"allow_interspersed_args": False})
@click.option("--timeout", type=seconds, metavar="TIME", help="Fail a test that takes longer.")
@click.option("--max-time", type=seconds, metavar="TIME", help="Stop after 90s, 10m, 2h...")
@_JSON
@click.argument("command", nargs=-1, required=True, metavar="COMMAND...")
def run(json: bool, **arguments: Any) -> None:
    """Test with COMMAND until there is a verdict.

    COMMAND exits 0 for good, 125 if it cannot test the commit, and 1 to 124 for bad.
    """
    from noisect.workflows.git.running import run_command
    from noisect.workflows.git.standing import print_json, print_status

    with _under_way() as bisection:
        standing = run_command(bisection, **arguments)
        (print_json if json else print_status)(bisection, standing)
    sys.exit(EXIT_CODES[standing.result.verdict])


@program.command()
@_JSON
def status(json: bool) -> None:
    """Show the suspects, or the verdict."""
    from noisect.workflows.git.standing import Standing, print_json, print_status

    with _under_way() as bisection:
        bisection.require_range()
        standing = Standing(bisection)
        if json:
            print_json(bisection, standing, awaited=standing.outstanding)
        else:
            print_status(bisection, standing)


@program.command()
def undo() -> None:
    """Take back the last good, bad, skip or run."""
    from noisect.display.text import counted
    from noisect.report.progress import say
    from noisect.workflows.git.standing import advance

    with _under_way() as bisection:
        verb, answers = bisection.undo()
        say(f"Took back `{verb}` ({counted(answers, 'answer')}).")
        advance(bisection)


@program.command()
@click.option("--term-old", "--term-good", "old", is_flag=True, help="Print the old term alone.")
@click.option("--term-new", "--term-bad", "new", is_flag=True, help="Print the new term alone.")
def terms(old: bool, new: bool) -> None:
    """Show the words for the two sides."""
    term = State.load(_repo()).term
    both = f"Before the change: {term(False)}. After it: {term(True)}."
    click.echo(both if old == new else term(new))


@program.command()
def log() -> None:
    """Print the bisection as commands for `replay`."""
    from noisect.workflows.git.transcript import written

    with _under_way() as bisection:
        click.echo("\n".join(written(bisection)))


@program.command()
@click.argument("file", type=click.File(encoding="utf-8-sig", errors="surrogateescape"))
def replay(file: TextIO) -> None:
    """Start anew from our log, or from `git bisect log`."""
    from noisect.workflows.git import transcript, verbs

    def parse(verb: str, arguments: list[str]) -> dict[str, Any]:
        command = {"start": start, "skip": skip}.get(verb, mark)
        try:
            return command.make_context(verb, arguments, help_option_names=[]).params
        except click.UsageError as error:
            raise InputError(error.format_message()) from None

    if len(text := file.read(_MOST_LOG + 1)) > _MOST_LOG:
        raise InputError(f"A log may hold {_MOST_LOG:,} characters. Check that this is the log.")
    verbs.replay(_repo(), transcript.read(text), parse)


@program.command()
@click.argument("revision", required=False, metavar="[REV]")
def reset(revision: str | None) -> None:
    """End the bisection, and go back, or to REV."""
    from noisect.workflows.git import verbs

    if not State.file(_repo()).exists():
        click.echo("No bisection is under way.", err=True)
        return
    with _under_way() as bisection:
        verbs.reset(bisection, revision)


def main() -> None:
    launch(program, "git noisect")
