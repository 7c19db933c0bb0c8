"""Which question to ask next: the one that teaches most for its cost."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from noisect.searches.sets.confirming import Note, Pair, Request
from noisect.searches.sets.evidence import Belief
from noisect.searches.sets.information import Information
from noisect.searches.sets.knowledge import Questions, Scope

# The quantiles of the belief around which questions are weighed. Weighing all would be slow.
_QUANTILES = np.concatenate([[0.002, 0.02], np.linspace(0.08, 0.92, 15), [0.98, 0.998]])
_QUARTILES = np.array([0.25, 0.5, 0.75])
_LAST_RESORT = 0.2  # A question beside a skip is worth this share of what it would teach.
# A choice stands until its answers should have taught this many nats, or one is this unlikely.
_STRIDE, _SURPRISE = 0.035, 0.1
_STRIDES = 20  # Nor does it last beyond one part in this many of the tests so far.
_NEGLIGIBLE = 1e-6  # Candidates with less of the doubt than this are left out, for speed.
_DOUBT_SCALE = 3  # Doubt is whole until the leader has two thirds, and then falls to nothing.
# Looking one step ahead misses that a longer stay also saves later switches.
_THRIFT = 1.5
_LONGEST_STAY = 9  # in switch costs: by then the switch is a tenth of the whole


@dataclass(frozen=True)
class Workers:
    switch_cost: float  # in tests, for going to a question that is not `ready`
    ready: Collection[int]
    waiting: Counter[int]  # the open questions
    held: list[tuple[int, Any]]  # the (position, answer) of those that came out of turn
    # Where workers keep to their places: how many are being served at once, and are still to be.
    round: tuple[int, int] = (1, 1)

    def cost_between(self, pair: Pair) -> float:
        return 0 if all(side in self.ready for side in pair) else self.switch_cost

    def whole_rounds(self, tests: int) -> int:
        """At least so many tests for one toss, such that it decides for all the workers of a round.

        If each kept to one side of the coin, a faulty worker would look like a culprit.
        """
        workers, unserved = self.round
        return unserved + workers * math.ceil(max(tests - unserved, 0) / workers)


@dataclass
class Course:
    """Tests to ask for, the last first. A `binding` course is one toss, and is never cut short."""

    requests: list[Request]
    chance_of_failure: float = 0.5
    binding: bool = False

    @classmethod
    def of(cls, position: int, note: Note | None = None) -> "Course":
        return cls([Request(position, note)])

    def surprised_by(self, failed: bool) -> bool:
        return (self.chance_of_failure if failed else 1 - self.chance_of_failure) < _SURPRISE

    def suits(self, workers: Workers) -> bool:
        """Whether it can go on with no switch. For a toss, that must not depend on the coin."""
        if not self.requests:
            return False
        position, note = self.requests[-1]
        if note and 0 < note.chance < 1 and note.toss:
            return not workers.cost_between(note.pair) and workers.round == (1, 1)
        return not workers.switch_cost or position in workers.ready


def stride(gain: float, belief: Belief, workers: Workers) -> int:
    """How many tests, each worth `gain` nats, may go by before it is worth choosing again."""
    most = 1 + (belief.tests + workers.waiting.total()) // _STRIDES
    return int(min(_STRIDE / gain, most)) if gain > 0 else most


def most_informative(
    belief: Belief, questions: Questions, scope: Scope, workers: Workers, rng: np.random.Generator
) -> Course:
    """Weigh each question at each number of repeats, by information / (switch + repeats)."""
    suspects = belief.under(scope.hints) if scope.hints else belief.suspects
    near = questions.around(suspects.quantiles(_QUANTILES))
    positions = np.concatenate([[*scope.ends, *workers.ready], *near])
    positions = np.unique(scope.alternatives(positions))
    usual = len(positions)
    if (
        scope.has_skips
    ):  # In a graph, the versions that tell candidates apart may lie far from them.
        likely = set(suspects.quantiles(_QUARTILES).tolist())
        sides = [side for candidate in likely for pair in scope.pairs(candidate) for side in pair]
        positions = np.append(positions, np.setdiff1d(sides, positions)).astype(np.int64)

    doubt = max(min(1, _DOUBT_SCALE * (1 - suspects.leading_chance)), _NEGLIGIBLE**2)
    waiting = np.array(list(workers.waiting), dtype=np.int64)
    cuts = questions.cuts(np.concatenate([positions, waiting]))
    firsts, cells, mass = suspects.pieces(cuts, _NEGLIGIBLE * doubt * suspects.mass.sum())
    forecast = belief.forecast(cells, 1 + _LONGEST_STAY * workers.switch_cost)
    information = Information(np.append(mass, suspects.nobody), forecast)
    if workers.waiting:
        information.allow_for(questions.holds(waiting, firsts), [*workers.waiting.values()], rng)
    gains, chances = information.about(questions.holds(positions, firsts))

    switches = np.array([[position not in workers.ready] for position in positions.tolist()])
    worth = (gains / (forecast.repeats + _THRIFT * workers.switch_cost * switches)).max(axis=1)
    worth[usual:] *= _LAST_RESORT
    best = int(np.argmax(worth * scope.chance_testable(positions)))
    repeats = stride(float(gains[best, 0]) / doubt, belief, workers)
    return Course([Request(int(positions[best]))] * max(repeats, 1), float(chances[best, 1]))
