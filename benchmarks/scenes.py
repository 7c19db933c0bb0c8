"""Flaky tests on machines and histories that break the model: bursts, outages, several changes.

A scene's `plant(seed)` gives the versions that it is right to name, and a probe.
"""

import random
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path

_WHILE_BUSY = 4500  # After so many timings the load was gone, and no version would fail.


@dataclass(frozen=True)
class Scene:
    """The culprit adds `rise` to the failure rate. With a rise of 0 there is no culprit."""

    rise: float = 0.2
    size: int = 256

    def plant(self, seed):
        rng = random.Random(f"{self} {seed}")
        culprit = rng.randint(1, self.size)
        background = self.background(rng)

        def probe(version, worker=0):
            return rng.random() < background(version, worker) + self.rise * (version >= culprit)

        return {culprit} if self.rise else set(), probe

    def background(self, rng):
        """A function that gives the next test's failure rate without the culprit."""
        return lambda version, worker: 0


@dataclass(frozen=True)
class Bursts(Scene):
    """Each is a (failure rate, mean number of tests) of a spell."""

    calm: tuple = (0.02, 200)
    burst: tuple = (0.5, 20)

    def background(self, rng):
        def rates():
            spells = [self.calm, self.burst]
            now = rng.random() < self.burst[1] / (self.calm[1] + self.burst[1])
            while True:
                yield spells[now][0]
                now ^= rng.random() < 1 / spells[now][1]

        stream = rates()
        return lambda version, worker: next(stream)


@dataclass(frozen=True)
class Outage(Scene):
    """So many tests in a row fail, once, while a usual search would be under way."""

    length: int = 15

    def background(self, rng):
        start, clock = rng.randrange(120), count()
        return lambda version, worker: start <= next(clock) < start + self.length


@dataclass(frozen=True)
class FaultyWorker(Scene):
    rate: float = 0.6

    def background(self, rng):
        return lambda version, worker: self.rate * (worker == 0)


@dataclass(frozen=True)
class Mended(Scene):
    """This share of the history, in one stretch, fails at `rate` for another reason."""

    share: float = 1 / 6
    rate: float = 1

    def background(self, rng):
        length = round(self.share * self.size)
        start = rng.randint(1, self.size - length)
        return lambda version, worker: self.rate * (start <= version < start + length)


@dataclass(frozen=True)
class BrokenCommits(Scene):
    share: float = 0.02

    def background(self, rng):
        broken = set(rng.sample(range(1, self.size), round(self.share * self.size)))
        return lambda version, worker: version in broken


@dataclass(frozen=True)
class OwnRates(Scene):
    """From the culprit on, each version's rate is `rise` times a lognormal of this spread."""

    spread: float = 0.8

    def plant(self, seed):
        rng = random.Random(f"{self} {seed}")
        culprit = rng.randint(1, self.size)
        rates = [self.rise * rng.lognormvariate(0, self.spread) for _ in range(self.size + 1)]
        return {culprit}, lambda v, worker=0: v >= culprit and rng.random() < rates[v]


@dataclass(frozen=True)
class SmallSteps(Scene):
    """Each of so many versions makes another test of a suite fail at the rate `rise`."""

    steps: int = 30

    def plant(self, seed):
        rng = random.Random(f"{self} {seed}")
        guilty = set(rng.sample(range(1, self.size + 1), self.steps))
        passing = [(1 - self.rise) ** sum(g <= v for g in guilty) for v in range(self.size + 1)]
        return guilty, lambda version, worker=0: rng.random() >= passing[version]


@dataclass(frozen=True)
class Deadline(Scene):
    """Real timings in time order, against a limit. The culprit makes them `1 + rise` as long."""

    file: Path = Path()
    limit: float = 23

    def plant(self, seed):
        rng, timings = random.Random(seed), _timings(self.file)
        culprit, clock = rng.randint(1, self.size), count(rng.randrange(len(timings)))

        def probe(version, worker=0):
            timing = timings[next(clock) % len(timings)]
            return timing * (1 + self.rise * (version >= culprit)) > self.limit

        return {culprit} if self.rise else set(), probe


@cache
def _timings(file):
    return [float(line) for line in file.read_text().split()[1:]][:_WHILE_BUSY]
