"""`noisect demo`: a real search, in a repository made for the purpose."""

import io
import random
import sys
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from noisect.workflows.options import SearchOptions

_CONFIDENCE = 0.999  # A first impression should not be the one search in twenty that is wrong.
_MISSED = 3  # The exit code of a search with no clear verdict.


@click.command(short_help="Watch a search in a small sample repository.")
def demo() -> None:
    """Plant a flaky commit in a temporary repository, and find it with `noisect bisect`."""
    from noisect.probes.git.sample import GOOD, TEST, build_sample
    from noisect.workflows.bisect import Method
    from noisect.workflows.commits import Commits, bisect_commits
    from noisect.workflows.opening import UserTest

    # -E, because a PYTHONHASHSEED in the environment would make the test steady.
    command = [sys.executable, "-ES", TEST]
    with TemporaryDirectory(prefix="noisect-demo-") as folder:
        planted = build_sample(Path(folder), random.Random())
        click.echo(
            "In this sample repository, a commit on a merged branch made a test depend on the\n"
            "order of a set. Since then the test fails about half of the time.\n\n"
            f"$ noisect bisect --good {GOOD} --confidence {_CONFIDENCE} -- python -ES {TEST}\n",
            err=True,
        )
        test = UserTest(command, folder=Path(folder))
        method = Method(test=test, options=SearchOptions(confidence=_CONFIDENCE))
        try:
            with redirect_stdout(io.StringIO()) as verdict:
                code = bisect_commits(method, Commits(good=[GOOD]))
        except KeyboardInterrupt:
            raise KeyboardInterrupt from None  # Without the advice on resuming: nothing is kept.

    click.echo(verdict.getvalue())
    found = code == 0 and planted in verdict.getvalue()
    outcome = "That is" if found else "The search missed"
    click.echo(f"{outcome} the planted commit, {planted[:9]}. The sample and its logs are removed.")
    sys.exit(0 if found else _MISSED)
