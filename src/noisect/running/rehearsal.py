"""One real search, with made-up answers and a simulated clock."""

import heapq
import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from noisect.running.descriptions import (
    SPARE_BUILDS,
    ChangeDescription,
    Description,
    ItemDescription,
    OddDescription,
    RootDescription,
)
from noisect.running.scenario import Scenario
from noisect.searches.base import Question
from noisect.searches.change.search import ChangeSearch

# As shares of the range: where a root may lie, and where it lies when the range misses it.
_ROOT_INSIDE, _ROOT_OUTSIDE = (0.25, 0.75), 1.25


@dataclass(frozen=True)
class Rehearsal:
    """What one search took.

    Attributes:
        tests: The tests that were answered.
        time: In units of one test's time, switches included.
        switches: The tests that waited for a build or a set-up.
        with_culprit: The tests that had the culprit in them.
        finished: False if it was given up before a verdict.
    """

    tests: int
    time: float
    switches: int
    with_culprit: int
    finished: bool


def rehearse(
    scenario: Scenario,
    seed: int,
    *,
    culprit: bool = True,
    give_up: Callable[[int], bool] = lambda tests: False,
) -> Rehearsal:
    """Run the scenario's search on a culprit that is drawn at random, or on none.

    `give_up` is told the tests so far, after each round of answers.
    """
    search = _described(scenario).search(seed)
    rng = random.Random(seed)
    exposure = _planted(scenario, rng, culprit)
    idle: list[Any] = [None] * scenario.jobs  # What each free place has built, oldest first.
    if isinstance(search, ChangeSearch) and scenario.switch_cost:
        idle += [None] * SPARE_BUILDS
        search.ready = lambda: [version for version in idle if version is not None]
    running: list[tuple[float, int, Question[Any]]] = []
    now, switches, with_culprit = 0.0, 0, 0
    while not search.done:
        for question in search.ask(scenario.jobs - len(running)):
            moved = bool(scenario.switch_cost) and question.subject not in idle
            if scenario.switch_cost:
                idle.remove(idle[0] if moved else question.subject)
            end = now + 1 + scenario.switch_cost * moved
            heapq.heappush(running, (end, question.id, question))
            switches += moved
        if not running:  # The search came to its verdict as it chose.
            break
        now = running[0][0]
        while running and running[0][0] == now and not search.done:
            _, _, question = heapq.heappop(running)
            if scenario.switch_cost:
                idle.append(question.subject)
            share = exposure(question.subject)
            with_culprit += share == 1
            search.tell(question, _answer(scenario, share, rng))
        if give_up(search.tests):
            break
    return Rehearsal(search.tests, now, switches, with_culprit, search.done)


def _described(scenario: Scenario) -> Description:
    size, confidence, switch_cost = scenario.candidates, scenario.confidence, scenario.switch_cost
    match scenario.kind:
        case "bisect":
            return ChangeDescription(
                versions=range(size + 1),
                metric=scenario.noise is not None,
                switch_cost=switch_cost,
                confidence=confidence,
            )
        case "which":
            return ItemDescription(items=range(size), confidence=confidence)
        case "odd":
            return OddDescription(arms=range(size), switch_cost=switch_cost, confidence=confidence)
        case "root":
            target = _level(scenario, 1 / 2)
            if scenario.noise:  # A root search follows the mean, and a lognormal's is higher.
                target *= math.exp(scenario.noise**2 / 2)
            return RootDescription(
                lo=0, hi=1, target=target, precision=1 / size, confidence=confidence
            )


def _planted(scenario: Scenario, rng: random.Random, culprit: bool) -> Callable[[Any], float]:
    """How far each subject's level is on the way from `before` (0) to `after` (1)."""
    if scenario.kind == "root":
        root = rng.uniform(*_ROOT_INSIDE) if culprit else _ROOT_OUTSIDE
        return lambda point: min(max(1 / 2 + point - root, 0), 1)
    if not culprit:
        return lambda subject: 0
    guilty = rng.randrange(scenario.candidates)
    if scenario.kind == "bisect":
        return lambda version: version > guilty
    if scenario.kind == "which":
        return lambda items: guilty in items
    return lambda arm: arm == guilty


def _level(scenario: Scenario, share: float) -> float:
    if scenario.noise is None:
        return scenario.before + share * (scenario.after - scenario.before)
    return scenario.before * math.pow(scenario.after / scenario.before, share)


def _answer(scenario: Scenario, share: float, rng: random.Random) -> float:
    level = _level(scenario, share)
    if scenario.noise is None:
        return rng.random() < level
    return level * rng.lognormvariate(0, scenario.noise)
