"""Simulated fleets, whose readings are about 100 with a deviation of about 10."""

import csv
import math
import random
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import count
from statistics import median

from noisect.running.loop import run
from noisect.searches.odd.search import OddSearch

SD = 0.1
SETTINGS = {"tolerance": 0.3 * SD, "min_effect": SD}


def normal(rng):
    return (1 + rng.gauss(0, SD) for _ in count())


def lognormal(rng):
    return (rng.lognormvariate(0, 3 * SD) for _ in count())


def heavy_tails(rng):
    student = (rng.gauss(0, 1) / math.sqrt(rng.expovariate(1)) for _ in count())
    return (math.exp(min(SD * t, 50)) for t in student)


def spikes(rng):
    share = rng.uniform(0.01, 0.05)
    return (x * (rng.uniform(2, 20) if rng.random() < share else 1) for x in normal(rng))


def drift(rng):
    """A random walk, a slow wave and sudden moves, all shared by every arm."""
    level, phase = 0.0, rng.uniform(0, math.tau)
    for step, reading in enumerate(normal(rng)):
        level = 0.999 * level + rng.gauss(0, SD / 8) + (rng.random() < 0.003) * rng.gauss(0, 4 * SD)
        yield reading * math.exp(level + 2 * SD * math.sin(phase + step / 60))


@cache
def real_series(path):
    """Each series of a file with the columns series, time, value; in time order."""
    series = defaultdict(list)
    with path.open(newline="") as file:
        for name, _, value in list(csv.reader(file))[1:]:
            series[name].append(float(value))
    return [[value / median(values) for value in values] for values in series.values()]


@dataclass(frozen=True)
class Replay:
    """One real series, warm-up and all, in time order and then back again."""

    path: object

    def __call__(self, rng):
        values = rng.choice(real_series(self.path))
        while True:
            yield from values
            yield from reversed(values)


@dataclass(frozen=True)
class Fleet:
    """`odd` arms are `effect` worse. Healthy ones lie anywhere within `spread` of typical."""

    size: int
    noise: object = normal
    odd: int = 1
    effect: float = SD
    spread: float = 0.0

    def plant(self, seed):
        rng = random.Random(seed)
        odd = rng.sample(range(self.size), self.odd)
        steps = [2 * arm / (self.size - 1) - 1 for arm in range(self.size)]
        levels = [self.effect if a in odd else self.spread * s for a, s in enumerate(steps)]
        noise = self.noise(rng)
        return odd, lambda arm: 100 * (1 + levels[arm]) * next(noise)


def search(fleet, seed, **settings):
    """Whether the verdict was wrong, and the result."""
    odd, probe = fleet.plant(seed)
    settings = SETTINGS | {"budget": 2_000_000} | settings
    result = run(OddSearch(range(fleet.size), seed=seed, **settings), probe)
    if result.verdict == "undecided":
        raise AssertionError(f"The search did not finish: {result.reason}")
    named = [culprit.arm for culprit in result.culprits]
    missed = len(named) < (len(odd) if settings.get("find_all") else min(len(odd), 1))
    if fleet.effect <= settings["tolerance"]:
        return bool(named), result
    return missed or not set(named) <= set(odd), result
