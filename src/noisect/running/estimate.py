"""What a search will cost, from power laws fitted to simulated searches."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy as np

from noisect.running.scenario import Scenario
from noisect.stats.rates import Floats


@dataclass(frozen=True)
class Cost:
    """`time` is in units of one test's time."""

    tests: int
    time: float


@dataclass(frozen=True)
class Estimate:
    """`typical` is the median, and `slow` the 90th percentile. `none` is the median when there
    is no culprit.
    """

    floor: int
    bits_a_test: float
    typical: Cost
    slow: Cost
    none: Cost


def estimate(scenario: Scenario) -> Estimate:
    laws = json.loads(files("noisect.running").joinpath("cost_laws.json").read_text("utf-8"))
    fewest, bits = scenario.floor()
    floor = max(1, math.floor(fewest))
    found = features(scenario, culprit=True)
    typical = _cost(scenario, found, laws[scenario.kind]["found"], floor)
    spread = laws[scenario.kind]["spread"]
    more_tests, more_time = (float(slowdown(found, spread[part])) for part in ("tests", "time"))
    if not scenario.switch_cost:
        more_time = more_tests
    slow = Cost(round(typical.tests * more_tests), typical.time * more_time)
    none = _cost(scenario, features(scenario, culprit=False), laws[scenario.kind]["none"], 1)
    return Estimate(floor, bits, typical, slow, none)


def features(scenario: Scenario, *, culprit: bool) -> Floats:
    """What the laws are linear in. Each weight in cost_laws.json belongs to one of these."""
    before, size = scenario.before, scenario.candidates
    after = scenario.after if culprit else scenario.least_change
    odd, measured = scenario.kind == "odd", scenario.noise is not None
    surety = -math.log(1 - scenario.confidence)
    hardness = -math.log(scenario.capacity(before, after))
    nats = math.log(math.log(size) + surety)
    switching = math.log1p(scenario.switch_cost)
    workers = math.log(busy_workers(scenario))
    # How far a failure, and a pass, fall short of proving which side a test is on.
    false_alarms = 0 if measured else math.sqrt(before / after)
    misses = 0 if measured else math.sqrt(max(1 - after, 0) / (1 - before))
    shared = [1, hardness, nats, workers, switching, math.log(surety), false_alarms, misses]
    if odd:
        beyond = -math.log(scenario.capacity(min(scenario.tolerated, 0.99 * after), after))
        least = -math.log(scenario.capacity(before, scenario.least_change))
        readings = [measured, measured * least, measured * switching]
        # By pass and fail, even a cheap switch brings long stays.
        stays = 0 if measured else scenario.switch_cost / (1 + scenario.switch_cost)
        readings += [stays, stays * hardness, stays * workers, measured * workers]
        return np.array([*shared, math.log(size), beyond, least, *readings])
    # These fade, so that a rare flake or a long range stays on the law that theory gives.
    ease, few = math.exp(-hardness / 2), size**-0.5
    return np.array([*shared, few, ease, switching * ease, before, workers * ease])


def tests_by_law(x: Floats, weights: Any) -> Any:
    """A sum of power laws: one mostly for the evidence, and one for workers, stays or arms."""
    return np.exp(x @ np.reshape(weights, (-1, x.shape[-1])).T).sum(axis=-1)


def switching_share(x: Floats, weights: Any) -> Any:
    """The share of rounds that wait for a switch."""
    return 1 / (1 + np.exp(-x @ weights))


def slowdown(x: Floats, weights: Any) -> Any:
    """The 90th percentile over the median."""
    return 1 + 2 / (1 + np.exp(-x @ weights))


def busy_workers(scenario: Scenario) -> int:
    """A fleet search reads an arm with one worker at a time."""
    return min(scenario.jobs, scenario.candidates) if scenario.kind == "odd" else scenario.jobs


def _cost(scenario: Scenario, x: Floats, law: Mapping[str, Any], floor: int) -> Cost:
    tests = max(floor, round(float(tests_by_law(x, law["tests"]))))
    rounds = math.ceil(tests / busy_workers(scenario))
    switches = max(1, rounds * float(switching_share(x, law["switches"])))
    return Cost(tests, rounds + switches * scenario.switch_cost)
