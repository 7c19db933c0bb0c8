"""`noisect plan`: what will a search cost?"""

from typing import Any

import click

from noisect.cli.options import MOST_JOBS, confidence_option, seconds, share
from noisect.workflows.options import SearchOptions

_MOST_SWITCH_COST = 1e6
_LEAST_NOISE, _MOST_SHARE = 0.001, 100


def _rate(text: str) -> float:
    rate = 1.0 if text.strip() in ("1", "1.0") else share(text)
    if rate > 1:
        raise click.BadParameter(f"A test cannot fail {text} of the time. Give 0 to 100%.")
    return rate


def _spread(text: str) -> float:
    if not _LEAST_NOISE <= (value := share(text)) <= _MOST_SHARE:
        raise click.BadParameter(f"Give {_LEAST_NOISE:.1%} to {_MOST_SHARE:.0%}; got {text}.")
    return value


@click.command(short_help="Say what a search will cost, before it starts.")
@click.argument("kind", type=click.Choice(["bisect", "which", "odd"]), default="bisect")
@click.option(
    "-n", "--candidates", type=int, required=True, metavar="N", help="The commits, items or arms."
)
@click.option(
    "--before",
    type=_rate,
    metavar="RATE",
    help="How often the test fails without the culprit.  [default: 0]",
)
@click.option("--after", type=_rate, metavar="RATE", help="How often it fails with the culprit.")
@click.option(
    "--effect", type=_spread, metavar="SHARE", help="For odd: how much worse the odd arm reads."
)
@click.option(
    "--noise", type=_spread, metavar="SHARE", help="For odd: the deviation of one arm's readings."
)
@click.option("--test-time", type=seconds, metavar="TIME", help="One test takes 90s, 10m, 2h...")
@click.option(
    "--build-time",
    "--setup-time",
    type=seconds,
    metavar="TIME",
    help="The time to move to another commit or arm.",
)
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1, MOST_JOBS),
    default=SearchOptions.jobs,
    show_default=True,
    metavar="N",
    help="The tests that run at once.",
)
@confidence_option
@click.option("--json", is_flag=True, help="Print the plan as one JSON object.")
def plan(
    before: float | None,
    after: float | None,
    effect: float | None,
    noise: float | None,
    test_time: float | None,
    build_time: float | None,
    json: bool,
    **given: Any,
) -> None:
    """Estimate the tests and the time that a search will take. It runs nothing.

    \b
    Example:
      noisect plan -n 500 --after 10% --test-time 30s --build-time 4m -j 4
      noisect plan odd -n 64 --effect 30% --noise 10% --test-time 2s
    """
    if effect or noise:
        if given["kind"] != "odd":
            raise click.UsageError("--effect and --noise are for `plan odd`. Give --after.")
        if not (effect and noise) or before is not None or after is not None:
            raise click.UsageError("Give --effect and --noise together, and no failure rates.")
        before, after = 1, 1 + effect
    elif after is None:
        raise click.UsageError("Guess how often the test fails with the culprit: --after 10%.")
    if not given["confidence"] < 1:
        raise click.UsageError("--confidence must be a number, such as 0.95.")
    switch_cost = _switch_cost(given["kind"], test_time, build_time)

    from noisect.report.plan import plan_json, plan_words
    from noisect.running.estimate import estimate
    from noisect.running.scenario import Scenario

    guess = Scenario(before=before or 0, after=after, noise=noise, switch_cost=switch_cost, **given)
    click.echo((plan_json if json else plan_words)(guess, estimate(guess), test_time))


def _switch_cost(kind: str, test_time: float | None, build_time: float | None) -> float:
    if build_time is None:
        return 0
    if kind == "which":
        raise click.UsageError("`which` has no build of its own. Add that time to --test-time.")
    if test_time is None:
        raise click.UsageError("--build-time needs --test-time, to weigh a build against a test.")
    if not build_time / test_time <= _MOST_SWITCH_COST:
        raise click.UsageError("That build takes over a million tests' time. Check the units.")
    return build_time / test_time
