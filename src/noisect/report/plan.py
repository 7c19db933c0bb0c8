"""A plan, in words and as JSON."""

import json
from dataclasses import asdict

from noisect.display.text import counted, duration
from noisect.running.estimate import Cost, Estimate
from noisect.running.scenario import Scenario
from noisect.stats.repeats import Design

_NOUNS = {"bisect": "commit", "which": "item", "odd": "arm"}
_ONE_TRIAL = Design()
_DAY = 86400


def plan_words(
    scenario: Scenario, plan: Estimate, test_time: float | None, design: Design = _ONE_TRIAL
) -> str:
    def row(label: str, cost: Cost) -> str:
        time = f"  {_about(cost.time * test_time)}" if test_time else ""
        return f"  {label:<20}{_rounded(cost.tests):>11,} tests{time}"

    limit = "D* is" if scenario.kind == "odd" else "a test gives at most"
    lines = [
        f"{_guess(scenario)}; {counted(scenario.jobs, 'job')}, "
        f"{_percent(scenario.confidence)} confidence.",
        "",
        row("Typical", plan.typical),
        row("9 in 10 end within", plan.slow),
        row("With no crossing" if scenario.kind == "root" else "With no culprit", plan.none),
        "",
        f"No method can average under {counted(plan.floor, 'test')}: "
        f"{limit} {plan.bits_a_test:.2g} bits.",
    ]
    if design.trials > 1:
        lines.append(
            f"A test here is a run of {design.trials:,} trials, of which {design.enough} must fail."
        )
    if scenario.kind == "odd":
        lines.append("That is the cost of being sure; coming upon the arm costs more.")
    if scenario.kind == "root":
        lines.append("Give the search this --precision, or its default limit on tests may stop it.")
    if plan.cut_short:
        lines.append("A simulated search was stopped before its verdict, so these may be too low.")
    if scenario.is_slight:
        lines.append('So slight a change may end as "no culprit", unless you lower --min-effect.')
    if not test_time:
        lines.append("Give --test-time to see how long it takes.")
    return "\n".join(lines)


def plan_json(
    scenario: Scenario, plan: Estimate, test_time: float | None, design: Design = _ONE_TRIAL
) -> str:
    costs = {"typical": plan.typical, "p90": plan.slow, "none": plan.none}
    return json.dumps(
        {
            **asdict(scenario),
            **(design._asdict() if design.trials > 1 else {}),
            "floor": plan.floor,
            "bits_a_test": plan.bits_a_test,
            "slight": scenario.is_slight,
            "cut_short": plan.cut_short,
            **{
                name: {"tests": cost.tests, "seconds": test_time and cost.time * test_time}
                for name, cost in costs.items()
            },
        }
    )


def _guess(scenario: Scenario) -> str:
    if scenario.kind == "root":
        subjects = f"A root to {_percent(1 / scenario.candidates)} of the range"
        changed = "at the other end"
    else:
        subjects, changed = counted(scenario.candidates, _NOUNS[scenario.kind]), "with the culprit"
    if scenario.noise is None:
        rates = f"{_percent(scenario.before)} of runs, or {_percent(scenario.after)}"
        return f"{subjects}, failing {rates} {changed}"
    effect = _percent(scenario.after / scenario.before - 1)
    levels = f"one of them {effect} worse"
    if scenario.kind != "odd":
        levels = f"reading {effect} higher {changed}"
    return f"{subjects}, {levels}, with noise of {_percent(scenario.noise)}"


def _percent(share: float) -> str:
    return f"{100 * share:g}%"


def _rounded(number: float) -> int:
    """Two significant digits, which is all that the estimate has."""
    return round(float(f"{number:.2g}"))


def _about(seconds: float) -> str:
    if seconds >= 2 * _DAY:
        return f"{_rounded(seconds / _DAY):,} days"
    if seconds >= 600:
        return duration(60 * round(seconds / 60)).removesuffix(" 0 s")
    return duration(max(seconds, 1))
