"""Real searches on a simulated clock, for fitting and checking `noisect plan`."""

import heapq
import math
import random

from benchmarks.flaky import Flake
from benchmarks.items import Pollution
from noisect.searches.change.search import ChangeSearch
from noisect.searches.item.search import ItemSearch
from noisect.searches.odd.search import OddSearch

SPARE_WORKTREES = 3


def simulate(setting, seed, culprit=True):
    """The tests that one search takes, and its time in tests. `setting` is a `Scenario`."""
    search, probe = _planted(setting, seed, culprit)
    places = setting.jobs + SPARE_WORKTREES * (setting.kind == "bisect")
    idle, running, now = [None] * places, [], 0.0
    if setting.kind == "bisect" and setting.switch_cost:
        search.ready = lambda: [version for version in idle if version is not None]
    while not search.done:
        for question in search.ask(setting.jobs - len(running)):
            built = question.subject in idle
            idle.remove(question.subject if built else idle[0])
            end = now + 1 + setting.switch_cost * (not built)
            heapq.heappush(running, (end, question.id, question))
        now = running[0][0]
        while running and running[0][0] == now and not search.done:
            question = heapq.heappop(running)[2]
            idle.append(question.subject)
            search.tell(question, probe(question.subject))
    return search.result.tests, now


def _planted(setting, seed, culprit):
    size, before = setting.candidates, setting.before
    after = setting.after if culprit else before
    shared = {"confidence": setting.confidence, "seed": seed}
    if setting.kind == "which":
        return ItemSearch(range(size), **shared), Pollution(before, after, size).plant(seed)[1]
    shared["switch_cost"] = setting.switch_cost
    if setting.kind == "bisect":
        return ChangeSearch(range(size + 1), **shared), Flake(before, after, size).plant(seed)[1]
    rng = random.Random(f"{setting} {seed}")
    odd = rng.randrange(size)

    def probe(arm):
        level = after if arm == odd else before
        if setting.noise is None:
            return rng.random() < level
        return level * math.exp(rng.gauss(0, setting.noise))

    return OddSearch(range(size), **shared), probe


def draw(kind, rng, culprit):
    """The fields of a random scenario, over the range that the fit covers."""

    def spread(low, high):
        return math.exp(rng.uniform(math.log(low), math.log(high)))

    fields = {
        "kind": kind,
        "noise": None,
        "confidence": rng.choice([0.95] * 4 + [0.8, 0.99, 0.999]),
    }
    fields["jobs"] = rng.choice([1, round(spread(2, 64))])
    fields["switch_cost"] = 0 if kind == "which" else rng.choice([0, spread(0.3, 100)])
    fields["candidates"] = round(spread(3, 500) if kind == "odd" else spread(2, 30_000))
    if kind == "odd" and rng.random() < 0.6:
        return fields | {"before": 1, "after": 1 + spread(0.2, 1.5), "noise": spread(0.02, 0.4)}
    if kind == "odd" and not culprit:  # Clearing an arm by pass and fail takes hundreds of tests.
        fields["candidates"] = round(spread(3, 16))
    before = rng.choice([0, spread(0.005, 0.5)])
    least = max(0.1 if kind == "odd" else 0.02, before * (1 - before) / (1 + before))
    return fields | {"before": before, "after": min(1, before + spread(least, 1.2))}
