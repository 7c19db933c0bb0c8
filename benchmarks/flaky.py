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
        """The versions that it is right to name, and a probe of a version on a worker."""
        rng = random.Random(f"{self} {seed}")
        at = {"first": 1, "last": self.size, "any": rng.randint(1, self.size)}[self.where]

        def probe(version, worker=0):
            return rng.random() < (self.after if version >= at else self.before)

        return ({at} if self.before != self.after else set()), probe


@dataclass(frozen=True)
class Run:
    wrong: bool
    tests: int
    switches: int = 0
    rounds: int = 0
    open: bool = False


def is_wrong(result, guilty):
    if result.verdict == "none":
        return bool(guilty)
    return result.verdict != "undecided" and guilty.isdisjoint(result.candidates)


def search(scene, seed, workers=1, kept=None, may_stay_open=False, **settings):
    """Each round runs one test on each worker, and a worker keeps to its version if it can.

    With `kept`, one worker keeps that many builds, and drops the one that has waited longest.
    """
    guilty, probe = scene.plant(seed)
    running = noisect.ChangeSearch(range(scene.size + 1), seed=seed, **settings)
    places, builds, rounds, rebuilds = [None] * workers, [None] * (kept or 0), 0, -1
    if kept:
        running.ready = lambda: [version for version in builds if version is not None]
    while not running.done:
        rounds += 1
        questions = running.ask(workers)
        versions = [question.subject for question in questions]
        on = _sent(versions, places) if settings.get("switch_cost") else range(workers)
        for question, worker in zip(questions, on, strict=False):
            version = places[worker] = question.subject
            if kept:
                rebuilds += version not in builds
                builds.remove(version if version in builds else builds[0])
                builds.append(version)
            running.tell(question, probe(version, worker))
    result = running.result
    if result.verdict == "undecided" and not may_stay_open:
        raise AssertionError(f"The search did not finish: {result.reason}")
    switches = rebuilds if kept else result.switches
    return Run(is_wrong(result, guilty), result.tests, switches, rounds, not running.settled)


def _sent(versions, places):
    """The worker for each version: first those that are there already, and then the rest."""
    idle, workers = dict(enumerate(places)), []
    for version in versions:
        workers.append(next((w for w, place in idle.items() if place == version), None))
        idle.pop(workers[-1], None)
    return [idle.popitem()[0] if worker is None else worker for worker in workers]
