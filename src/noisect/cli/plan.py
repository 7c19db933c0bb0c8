"""`noisect plan`: what will a search cost?"""

from typing import Any

import click

from noisect.cli.options import MOST_JOBS, confidence_option, repeat_option, seconds, share
from noisect.workflows.options import SearchOptions

# Values beyond these are more likely a slip in the units than a guess.
_MOST_SWITCH_COST = 1e6
_LEAST_NOISE, _MOST_SHARE = 0.001, 100
# A root search can cut its range into 2 to a billion steps. A percentage must round as if typed.
_FINEST, _COARSEST = 0.0000001 / 100, 0.5
_ROOT_STEPS = 100  # `noisect root` narrows to 1% of the range unless told otherwise.


def _rate(text: str) -> float:
    rate = 1.0 if text.strip() in ("1", "1.0") else share(text)
    if rate > 1:
        raise click.BadParameter(f"A test cannot fail {text} of the time. Give 0 to 100%.")
    return rate


def _spread(text: str) -> float:
    if not _LEAST_NOISE <= (value := share(text)) <= _MOST_SHARE:
        raise click.BadParameter(f"Give {_LEAST_NOISE:.1%} to {_MOST_SHARE:.0%}; got {text}.")
    return value


def _precision(text: str) -> float:
    if not _FINEST <= (value := share(text)) <= _COARSEST:
        raise click.BadParameter(f"Give a share of the range, {_FINEST:.7%} to 50%; got {text}.")
    return value


@click.command(short_help="Say what a search will cost, before it starts.")
@click.argument("kind", type=click.Choice(["bisect", "which", "odd", "root"]), default="bisect")
@click.option("-n", "--candidates", type=int, metavar="N", help="The commits, items or arms.")
@click.option(
    "--precision",
    type=_precision,
    metavar="SHARE",
    help="For root: the interval's width, as a share of the range.  [default: 1%]",
)
@click.option(
    "--before",
    type=_rate,
    metavar="RATE",
    help="How often the test fails without the culprit.  [default: 0]",
)
@click.option("--after", type=_rate, metavar="RATE", help="How often it fails with the culprit.")
@click.option(
    "--effect", type=_spread, metavar="SHARE", help="How much the culprit adds to a measurement."
)
@click.option(
    "--noise", type=_spread, metavar="SHARE", help="The deviation of repeated measurements."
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
@repeat_option
@click.option(
    "--trial-time",
    type=seconds,
    metavar="TIME",
    help="With --repeat, what each further trial takes.",
)
@confidence_option
@click.option("--json", is_flag=True, help="Print the plan as one JSON object.")
def plan(
    candidates: int | None,
    precision: float | None,
    before: float | None,
    after: float | None,
    effect: float | None,
    noise: float | None,
    test_time: float | None,
    build_time: float | None,
    repeat: int | None,
    trial_time: float | None,
    json: bool,
    **given: Any,
) -> None:
    """Estimate the tests and the time that a search will take. It runs no test.

    For root, the rates or the effect compare the two ends of the range.

    \b
    Example:
      noisect plan -n 500 --after 10% --test-time 30s --build-time 4m -j 4
      noisect plan odd -n 64 --effect 30% --noise 10% --test-time 2s
      noisect plan root --effect 200% --noise 5% --precision 2%
    """
    given["candidates"] = _candidates(given["kind"], candidates, precision)
    if effect or noise:
        if given["kind"] == "which":
            raise click.UsageError("`which` takes passes and failures only. Give --after.")
        if not (effect and noise) or before is not None or after is not None:
            raise click.UsageError("Give --effect and --noise together, and no failure rates.")
        before, after = 1, 1 + effect
    elif after is None:
        raise click.UsageError("Guess how often the test fails with the culprit: --after 10%.")
    if not given["confidence"] < 1:
        raise click.UsageError("--confidence must be a number, such as 0.95.")
    paced = None
    if repeat is not None or trial_time:
        if repeat is None or not (trial_time and test_time) or noise or given["kind"] == "root":
            raise click.UsageError(
                "A plan with --repeat needs --trial-time and --test-time, and failure rates of "
                "bisect, which or odd."
            )
        from noisect.running.pacing import planned

        paced = planned(before or 0, after, repeat, test_time, trial_time, build_time or 0)
        _, before, after, test_time = paced
    switch_cost = _switch_cost(given["kind"], test_time, build_time)

    from noisect.report.plan import plan_json, plan_words
    from noisect.running.estimate import estimate
    from noisect.running.scenario import Scenario
    from noisect.stats.repeats import Design

    guess = Scenario(before=before or 0, after=after, noise=noise, switch_cost=switch_cost, **given)
    design = paced.design if paced else Design()
    click.echo((plan_json if json else plan_words)(guess, estimate(guess), test_time, design))


def _candidates(kind: str, candidates: int | None, precision: float | None) -> int:
    if kind == "root":
        if candidates is not None:
            raise click.UsageError("`root` has a range and no candidates. Give --precision.")
        return _ROOT_STEPS if precision is None else round(1 / precision)
    if precision is not None:
        raise click.UsageError("--precision is for `plan root`. Give only -n.")
    if candidates is None:
        raise click.UsageError("Give the number of commits, items or arms: --candidates 500.")
    return candidates


def _switch_cost(kind: str, test_time: float | None, build_time: float | None) -> float:
    if build_time is None:
        return 0
    if kind in ("which", "root"):
        raise click.UsageError(f"`{kind}` has no build of its own. Add that time to --test-time.")
    if test_time is None:
        raise click.UsageError("--build-time needs --test-time, to weigh a build against a test.")
    if not build_time / test_time <= _MOST_SWITCH_COST:
        raise click.UsageError("That build takes over a million tests' time. Check the units.")
    return build_time / test_time
