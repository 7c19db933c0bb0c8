"""A simulated flaky test on a line of versions."""

import random
from dataclasses import dataclass

import noisect


@dataclass(frozen=True)
class Flake:
    """Versions 0 to `size`. The culprit is "first", "last", or "any" for a random one."""

    before: float
    after: float
    size: int = 1024
    where: str = "any"

    def plant(self, seed):
        """The culprit, or None if the rates are equal, and a probe."""
        rng = random.Random(f"{self} {seed}")
        at = {"first": 1, "last": self.size, "any": rng.randint(1, self.size)}[self.where]

        def probe(version):
            return rng.random() < (self.after if version >= at else self.before)

        return (at if self.before != self.after else None), probe


@dataclass(frozen=True)
class Run:
    wrong: bool
    tests: int
    switches: int = 0
    rounds: int = 0


def is_wrong(result, culprit):
    if result.verdict == "undecided":
        raise AssertionError(f"The search did not finish: {result.reason}")
    return result.culprit != culprit


def search(flake, seed, workers=1, **settings):
    """Each round runs one test on each worker."""
    culprit, probe = flake.plant(seed)
    running, rounds = noisect.ChangeSearch(range(flake.size + 1), seed=seed, **settings), 0
    while not running.done:
        rounds += 1
        for question in running.ask(workers):
            running.tell(question, probe(question.subject))
    result = running.result
    return Run(is_wrong(result, culprit), result.tests, result.switches, rounds)
