"""Which question to ask next: the one that teaches most for its cost."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from noisect.searches.sets.evidence import Assessment, Belief
from noisect.searches.sets.information import Information
from noisect.searches.sets.suspects import Suspects
from noisect.searches.sets.tally import Spans
from noisect.stats.rates import Floats, Ints

LEVELS = np.concatenate([[0.002, 0.02], np.linspace(0.08, 0.92, 15), [0.98, 0.998]])
# A choice stands until its answers should have taught this many nats, or one is a surprise.
_STRIDE, _SURPRISE = 0.035, 0.1
_NEGLIGIBLE = 1e-6
# Looking one step ahead misses that a longer stay also saves later switches.
_THRIFT = 1.5
# However costly a switch, a test that may be unable to pass is soon tried at both ends.
_STAY_IN_DOUBT = 5


class Questions(Protocol):
    """The sets of candidates that can be asked about, each named by a number."""

    def spans(self, position: int, /) -> Spans: ...

    def cuts(self, positions: Ints, /) -> Ints:
        """Every edge of these questions' spans."""

    def holds(self, positions: Ints, candidates: Ints, /) -> NDArray[np.bool_]:
        """Whether each question (a row) holds each candidate (a column)."""

    def around(self, candidates: Ints, /) -> list[Ints]:
        """Questions that part these candidates from their neighbours."""


@dataclass(frozen=True)
class Workers:
    """Going to a question that is not `ready` costs `switch_cost` tests. `waiting` counts the
    open questions, and `held` lists the answers that came out of turn.
    """

    switch_cost: float
    ready: Collection[int]
    waiting: Counter[int]
    held: list[tuple[int, Any]]


@dataclass
class Plan:
    position: int
    repeats: int = 1
    fails: float = 0.5

    def surprised_by(self, failed: bool) -> bool:
        return (self.fails if failed else 1 - self.fails) < _SURPRISE


def stride(gain: float, now: Belief, workers: Workers) -> int:
    """How many tests may go by before it is worth choosing again."""
    return min(int(_STRIDE / max(gain, 1e-9)), 1 + (now.tests + workers.waiting.total()) // 20)


def clearing_plan(now: Assessment, ends: tuple[int, int], workers: Workers) -> Plan | None:
    """While no change looks likely, test the end that does most to show it."""
    if not now.clearing:
        return None
    first, last = now.clearing.gains
    repeats = max(stride(max(first, last), now, workers), int(2 * workers.switch_cost))
    if now.never_passed:
        repeats = min(repeats, _STAY_IN_DOUBT)
    return Plan(ends[last >= first], repeats, now.levels()[0])


def most_informative(
    now: Belief,
    belief: Suspects,
    questions: Questions,
    positions: Ints,
    workers: Workers,
    chance_testable: Callable[[Ints], Floats | float],
    rng: np.random.Generator,
) -> Plan:
    """Weigh each question at each number of repeats, by information / (switch + repeats)."""
    doubt = max(min(1, 3 * (1 - belief.leading_chance)), 1e-12)
    waiting = np.array(list(workers.waiting), dtype=np.int64)
    cuts = questions.cuts(np.concatenate([positions, waiting]))
    firsts, cells, mass = belief.pieces(cuts, _NEGLIGIBLE * doubt * belief.mass.sum())
    forecast = now.forecast(cells, 1 + 9 * workers.switch_cost)
    information = Information(np.append(mass, belief.nobody), forecast)
    if workers.waiting:
        information.allow_for(questions.holds(waiting, firsts), [*workers.waiting.values()], rng)
    gains, chances = information.about(questions.holds(positions, firsts))

    switches = np.array([[position not in workers.ready] for position in positions.tolist()])
    worth = (gains / (forecast.repeats + _THRIFT * workers.switch_cost * switches)).max(axis=1)
    best = int(np.argmax(worth * chance_testable(positions)))
    return Plan(
        int(positions[best]), stride(gains[best, 0] / doubt, now, workers), float(chances[best, 1])
    )
