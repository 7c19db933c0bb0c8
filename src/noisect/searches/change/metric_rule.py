"""The hunt for a step in a measurement: a model finds a suspect, and coin tosses confirm it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import median
from typing import Any

import numpy as np

from noisect.errors import InputError
from noisect.searches.base import Verdict, checked_reading
from noisect.searches.change.history import History
from noisect.searches.change.inquiry import Conclusion, Step, VersionInquiry
from noisect.searches.change.measurements import LevelBelief, Measurements
from noisect.searches.sets.planning import Plan, Workers
from noisect.stats.coin_bets import Toss
from noisect.stats.levels import LevelFilters
from noisect.stats.rates import Counts

# Why a reading was taken: [purpose, earlier position, later position, toss number, readings].
_NAME, _CLEAR, _ENDS = "name", "clear", "ends"
_CLEARING_TESTS, _CLEARING_CHANCE, _CONFIRMING_CHANCE = 10, 0.5, 0.4
_NONE_SHARE = 0.5
_FEWEST_PAIRS, _MOST_PAIRS = 5, 40


def check_reading(answer: Any) -> float | None:
    if isinstance(reading := checked_reading(answer), bool):
        raise InputError(f"With metric=True an answer is a number or None; got {answer!r}.")
    return reading


class MetricInquiry(VersionInquiry[LevelBelief]):
    def __init__(
        self,
        history: History,
        weights: Sequence[float] | None,
        min_effect: float,
        confidence: float,
    ) -> None:
        if not 0 < min_effect < math.inf:
            raise InputError(f"min_effect must be a share such as 0.02 for 2%; got {min_effect}.")
        self._readings = Measurements(history.size - 1, history.spans)
        super().__init__(history, self._readings, weights, confidence)
        self._min_effect, self._least = min_effect, math.log1p(min_effect)
        self._queue: list[tuple[int, list[Any] | None]] = []
        self._tosses: dict[int, Toss] = {}
        self._tossed = 0
        # Log stakes: that a version differs from an earlier one, and that the ends do not.
        self._differs: dict[int, defaultdict[int, float]] = {}
        self._alike: defaultdict[tuple[int, int], Any] = defaultdict(lambda: np.zeros((2, 2)))
        # The version, those that it was confirmed against, the risk, and the model of its step.
        self._named: tuple[int, list[int], float, LevelFilters] | None = None
        self._at_ends: defaultdict[int, list[float]] = defaultdict(list)

    def _next_noted(self, workers: Workers, rng: np.random.Generator) -> tuple[int, Any]:
        if not self._queue:
            self._queue = self._tests(workers, rng)
        return self._queue.pop()

    def add_noted(self, position: int, answer: Any, note: Any) -> None:
        if note is not None and answer is not None:
            self._bet(position, self._readings.scale.value(answer), *note)
        self.add(position, answer)
        self.reconsider()

    def _tests(self, workers: Workers, rng: np.random.Generator) -> list[tuple[int, Any]]:
        now, (first, last) = self.now, self.ends
        untried = self._skips and not {first, last} <= self._readings.answered
        if (self._named or not (now.tests or workers.waiting)) and not untried:
            order = rng.permutation([first, last]).tolist()
            return [(end, [_ENDS, first, last, 0, 1]) for end in order]
        if now.tests >= _CLEARING_TESTS and now.suspects.nobody > _CLEARING_CHANCE:
            if not untried:
                return self._toss(_CLEAR, first, last, self._least, workers, rng)
            end = last if first in self._readings.answered else first
            return [(self._toward(end), None)]
        if now.suspects.leading_chance > _CONFIRMING_CHANCE:
            top, below = self._history_around(now.suspects.leader)
            if below and {top, *below} <= self._readings.answered | {*below[1:]}:
                stakes = self._differs.get(top) or defaultdict(float)
                weakest = min(below, key=stakes.__getitem__)
                model = self._readings.of(now.suspects.leader)
                return self._toss(_NAME, weakest, top, model.mean(model.step)[0], workers, rng)
        return [(self.next(workers, rng), None)]

    def _toss(
        self, purpose: str, low: int, high: int, step: float, workers: Workers, rng: Any
    ) -> list[tuple[int, Any]]:
        """Where a switch is dear, one toss decides several readings."""
        cost = 0 if low in workers.ready and high in workers.ready else workers.switch_cost
        noise = self._readings.of(self.now.suspects.leader).spread()[0] / max(abs(step), 1e-9)
        size = 1 + int(math.sqrt(cost) * min(2 * noise, 10))
        self._tossed += 1
        return [((low, high)[rng.integers(2)], [purpose, low, high, self._tossed, size])] * size

    def _bet(
        self, at: int, value: float, purpose: str, low: int, high: int, number: int, size: int
    ) -> None:
        if purpose == _ENDS:
            self._at_ends[at].append(value)
            return
        self._tossed = max(self._tossed, number)
        if number not in self._tosses:
            model = self._readings.of(high - 1 if purpose == _NAME else None)
            self._tosses[number] = Toss(model, at == high)
        self._tosses[number].values.append(value)
        if len(self._tosses[number].values) < size:
            return
        toss = self._tosses.pop(number)
        if purpose == _NAME:
            self._differs.setdefault(high, defaultdict(float))[low] += toss.log_gain_differs()
            self._try_naming(high)
        else:
            stakes, peaks = self._alike[low, high]
            stakes += [toss.log_gain_below(step) for step in (self._least, -self._least)]
            np.maximum(peaks, stakes, out=peaks)

    def _try_naming(self, top: int) -> None:
        """Suspects share the error, most of it going to the first; the shares sum to under 1."""
        share = 0.74 / (1 + list(self._differs).index(top)) ** 2.6
        _, below = self._history_around(top - 1)
        stake = min((self._differs[top].get(at, 0) for at in below), default=0)
        if (
            self._named is None
            and (risk := math.exp(-max(stake, 0)) / share) <= 1 - self.confidence
        ):
            self._named = top, below, risk, self._readings.of(top - 1)
            # A first pair that disagrees is more likely a warm-up than another step.
            if self._other_steps()[0]:
                self._at_ends.clear()

    def _clearing_risk(self) -> float:
        return math.exp(-min(self._alike[self.ends][1].min(), 700)) / _NONE_SHARE

    def _other_steps(self) -> tuple[bool, float | None]:
        """Whether the ends need more readings, and their difference if the step is only part."""
        assert self._named is not None
        top, below, _, model = self._named
        step, noise = float(model.mean(model.step)[0]), float(model.spread()[0])
        rises = [
            high - low for low, high in zip(*(self._at_ends[e] for e in self.ends), strict=False)
        ]
        if (*below, top) == self.ends:
            return False, None
        if len(rises) < min(max(4 * (noise / step) ** 2, 1), _MOST_PAIRS):
            return not {*self.ends} & self.skipped.keys(), None
        whole = median(rises)
        noise = max(math.sqrt(2) * noise, 1.5 * median(abs(rise - whole) for rise in rises))
        rest = abs(whole - step)
        error = math.hypot(1.25 * noise / math.sqrt(len(rises)), model.step_spread()[0])
        if rest <= max(abs(step) / 4, self._least, 1.2 * error):
            return False, None
        if len(rises) >= _FEWEST_PAIRS and rest > 3 * error:
            return False, whole
        return len(rises) < _MOST_PAIRS, None

    def _decide(self, now: LevelBelief) -> Verdict:
        if self._named:
            return Verdict.UNDECIDED if self._other_steps()[0] else Verdict.FOUND
        return Verdict.NONE if self._clearing_risk() <= 1 - self.confidence else Verdict.UNDECIDED

    def _make_plan(self, now: LevelBelief, workers: Workers, rng: np.random.Generator) -> Plan:
        return Plan(super()._make_plan(now, workers, rng).position)

    def _found(self) -> Conclusion:
        assert self._named is not None
        (top, below, risk, model), scale = self._named, self._readings.scale
        level, step = (float(model.mean(part)[0]) for part in (model.level, model.step))
        reach, whole = 2.5 * float(model.step_spread()[0]), self._other_steps()[1]
        size = Step(
            before=scale.reading(level),
            after=scale.reading(level + step),
            effect=scale.effect(level, step),
            interval=(scale.effect(level, step - reach), scale.effect(level, step + reach)),
            whole=None if whole is None else scale.effect(level, whole),
        )
        holds = self._history.holds(np.array([top, *below]), np.arange(self._history.size - 1))
        candidates = np.flatnonzero(holds[0] & ~holds[1:].any(axis=0))
        change = f"The reading {'rises' if step > 0 else 'falls'}"
        counts = self._readings.tally.split(top - 1)
        return Conclusion(1 - risk, candidates, change, *counts, step > 0, size)

    def _cleared(self) -> Conclusion:
        tally, size = self._readings.tally, self._history.size - 1
        counts: tuple[Counts, Counts] = (
            tally.split(min(self.ends[0], size - 1))[0],
            tally.split(self.ends[1] - 1)[1],
        )
        ruled_out = f"This rules out a change of {100 * self._min_effect:g}% between the ends."
        return Conclusion(1 - self._clearing_risk(), self._beyond_ends(), ruled_out, *counts)

    def _history_around(self, candidate: int) -> tuple[int, list[int]]:
        """The candidate's nearest testable version, and that one's nearest testable ancestors."""
        history, skips = self._history, self._current_skips()
        top = candidate + 1
        if skips is None:
            return top, list(history.parents(top))
        while skips.blocked[top] and history.children(top):
            top = min(history.children(top))
        below: list[int] = []
        seen, waiting = set(), list(history.parents(top))
        while waiting:
            if (at := waiting.pop()) not in seen:
                seen.add(at)
                if skips.blocked[at]:
                    waiting.extend(history.parents(at))
                else:
                    below.append(at)
        return top, [] if skips.blocked[top] else below
