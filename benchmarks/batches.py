"""A simulated search whose runs have many trials, on a simulated clock."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from noisect import ChangeSearch
from noisect.running.pacing import Pacing, Timed
from noisect.stats.repeats import Batch, Design


@dataclass(frozen=True)
class Runner:
    """A process is prone with chance `prone`, by side, and then its trials fail at `rates`.

    `kind` is "forks" for one that counts, times its trials and stops early; "counts"; or "exits".
    """

    rates: tuple
    prone: tuple = (1, 1)
    start: float = 0.35
    trial: float = 0.005
    kind: str = "forks"

    def run(self, side, design, rng):
        rate = self.rates[side] * (rng.random() < self.prone[side])
        failing = np.flatnonzero(rng.random(design.trials) < rate)
        enough = {"forks": design.enough, "counts": design.trials + 1, "exits": 1}[self.kind]
        ran = int(failing[enough - 1]) + 1 if len(failing) >= enough else design.trials
        batch = Batch(min(len(failing), enough), ran)
        if self.kind == "exits" and batch.failures:
            batch = Batch(None if design.trials > 1 else 1, design.trials)
        seconds = self.start * rng.lognormal(0, 0.1) + self.trial * ran
        return Timed(batch, seconds, self.trial * ran if self.kind == "forks" else None)


class Searched(NamedTuple):
    wrong: bool
    seconds: float
    runs: int
    design: Design


def search(runner, seed, size=256, repeat=True, budget=3000):
    rng, pacing, clock = np.random.default_rng(seed), Pacing(None, 1 / 2), []
    culprit, sides = int(rng.integers(1, size + 1)), {0: "low", size: "high"}

    def run(version, design):
        timed = runner.run(version >= culprit, design, rng)
        pacing.add(version, timed, sides.get(version))
        clock.append(timed.seconds)
        return timed

    if repeat:
        pacing.begin(lambda side, design: run(size * (side == "high"), design))
    running = ChangeSearch(range(size + 1), seed=seed, budget=budget)
    while not running.done:
        (question,) = running.ask()
        failures = run(question.subject, pacing.design).batch.failures
        running.tell(question, failures is None or failures >= pacing.design.enough)
        if repeat:
            pacing.reconsider()
    differ = len({rate * prone for rate, prone in zip(runner.rates, runner.prone, strict=True)}) > 1
    result = running.result
    wrong = result.culprit != culprit if differ else result.verdict != "none"
    return Searched(wrong, sum(clock), len(clock), pacing.design)
