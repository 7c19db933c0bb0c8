"""The stop rule for measurements: a model finds a suspect, and coin tosses confirm it."""

import math
from collections import defaultdict
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from noisect.errors import InputError
from noisect.searches.base import Verdict, checked_reading
from noisect.searches.change.history import History
from noisect.searches.change.measurements import LevelBelief, LevelBettor, Measurements
from noisect.searches.change.scope import VersionScope
from noisect.searches.sets.confirming import Confirmation, Note, Pair, Purpose, Request
from noisect.searches.sets.inquiry import StopRule
from noisect.searches.sets.knowledge import Knowledge
from noisect.searches.sets.steering import Course, Workers, most_informative
from noisect.stats import shares
from noisect.stats.rates import Counts, Floats
from noisect.stats.remainder import Remainder, Sides, remainder
from noisect.stats.steps import INTERVAL_REACH, StepSize, has_no_logarithm, observed_step

# Turn to the ends once this many tests have left no culprit the likelier side.
_CLEARING_TESTS, _CLEARING_CHANCE = 10, 0.5
_SKIPS_TO_GIVE_UP = 5  # for each pair of readings at the ends
_UNDONE = 1 / 2  # A step was mended later if the ends differ by less than this share of it.
# From here on, the best question is the leader or its parent anyway, so the coin may as well pick.
_CONFIRMING_CHANCE = 0.45
_LONGEST_TOSS = 10  # in roots of the switch cost, for a step that is lost in the noise


class Fit(NamedTuple):
    """The model of a named suspect as it stood then. Levels are on the log scale."""

    level: float  # before the step
    step: float
    step_spread: float  # the deviation of that estimate
    noise: float  # the deviation of one reading


def check_reading(answer: Any) -> float | None:
    if isinstance(reading := checked_reading(answer), bool):
        raise InputError(f"With metric=True an answer is a number or None; got {answer!r}.")
    return reading


class MetricRule(StopRule):
    known: Knowledge[LevelBelief, VersionScope]

    def __init__(
        self, history: History, hints: Floats | None, min_effect: float, confidence: float
    ) -> None:
        if not 0 < min_effect < math.inf:
            raise InputError(f"min_effect must be a share such as 0.02 for 2%; got {min_effect}.")
        self.min_effect, self._least_step = min_effect, math.log1p(min_effect)
        self._readings = Measurements(history.size - 1, history.spans)
        survey = partial(VersionScope, history, hints, self._readings.answered)
        known = Knowledge(history, self._readings, survey)
        super().__init__(known, Confirmation(shares.VERSIONS), confidence)
        self._settled: Pair | None = None  # the pair whose bet the latest answer settled
        self.fit = Fit(0, 0, 0, 0)
        self._end_values: defaultdict[int, list[float]] = defaultdict(list)

    def judge(self) -> Verdict:
        if self.named:
            return Verdict.FOUND if self._remainder().settled else Verdict.UNDECIDED
        return Verdict.NONE if self.clearing_risk() <= 1 - self.confidence else Verdict.UNDECIDED

    def course(self, belief: LevelBelief, workers: Workers, rng: np.random.Generator) -> Course:
        """One reading or one toss at a time, since under drift the best question keeps changing."""
        scope, suspects = self.known.scope, belief.suspects
        clearing = belief.tests >= _CLEARING_TESTS and suspects.nobody > _CLEARING_CHANCE
        untried = scope.untried(scope.ends)
        if untried is not None and (self.named or clearing):
            return Course.of(untried)
        if (self.named or not (belief.tests or workers.waiting)) and untried is None:
            return self._read_ends(rng)
        if clearing:
            return self._toss(Purpose.CLEAR, scope.ends, workers, rng)
        pairs = scope.pairs(suspects.leader) if suspects.leading_chance > _CONFIRMING_CHANCE else []
        if pairs and set(pairs[0]) <= self._readings.answered.keys():
            return self._toss(Purpose.NAME, self._least_shown(pairs), workers, rng)
        best = most_informative(belief, self.known.questions, scope, workers, rng)
        return Course(best.requests[:1])

    def learn(self, position: int, answer: float | None, note: Note | None) -> None:
        self._settled = None
        if note is None:
            return
        value = None if answer is None else self._readings.value(answer)
        if note.purpose == Purpose.ENDS:
            self._end_values[position] += [] if value is None else [value]
        elif self._confirmation.add(position, value, note, self._bettor) is not None:
            self._settled = note.pair

    def review(self, position: int, answer: Any, note: Note | None) -> bool:
        if self._settled and not self.named and (named := self._proved_by(self._settled)):
            self.named, model = named, self._readings.of(named.candidate)
            level, step = model.mean(model.level), model.mean(model.step)
            self.fit = Fit(*(p.item() for p in (level, step, model.step_spread(), model.spread())))
        return False

    def tests_left(self) -> int | None:
        return self.known.belief.tests_left(self.confidence)

    def split(self, candidate: int) -> tuple[Counts, Counts]:
        """The readings without a candidate and with it, counted as tests that never fail."""
        return self._readings.tally.split(candidate)

    def step_size(self) -> StepSize:
        assert self.named is not None
        scale, (level, step, spread, _) = self._readings.scale, self.fit
        if (rise := self.whole) is not None:  # The model took the two steps for one.
            sides = self._sides()
            level, step, spread = median(sides.before), sides.step, math.sqrt(sides.variance)
        reach = INTERVAL_REACH * spread
        whole = None if rise is None else scale.share(level, rise)
        before, after = self._readings.split(self.named.candidate)
        if before and after and any(map(has_no_logarithm, before + after)):
            # That the ends differ by more may be known, but not by how much.
            unsized = None if whole is None else math.copysign(math.inf, whole)
            return replace(observed_step(before, after), whole=unsized)
        return StepSize(
            before=scale.reading(level),
            after=scale.reading(level + step),
            effect=scale.share(level, step),
            interval=(scale.share(level, step - reach), scale.share(level, step + reach)),
            whole=whole,
        )

    @property
    def whole(self) -> float | None:
        """The rise between the ends on the log scale, if it is clearly not the named step's."""
        return self._remainder().whole

    @property
    def is_undone(self) -> bool:
        return (whole := self.whole) is not None and whole / self.fit.step < _UNDONE

    def clearing_risk(self) -> float:
        return self._confirmation.clearing_risk(self.known.scope.ends)

    def at_ends(self) -> tuple[Counts, Counts]:
        """The readings at each end, counted as tests that never fail."""
        tally, (first, last) = self._readings.tally, self.known.scope.ends
        return tally.split(first)[0], tally.split(last - 1)[1]

    def _read_ends(self, rng: np.random.Generator) -> Course:
        """Both, in a random order, with any side of the step that has had fewer readings."""
        ends, answered = self.known.scope.ends, self._readings.answered
        requests = [Request(end, Note(Purpose.ENDS, *ends)) for end in ends]
        for side in self.named.pairs[0] if self.named else ():
            if len(answered.get(side, ())) <= len(self._end_values[ends[0]]):
                requests.append(Request(side))
        return Course([requests[at] for at in rng.permutation(len(requests))], binding=True)

    def _toss(
        self, purpose: Purpose, pair: Pair, workers: Workers, rng: np.random.Generator
    ) -> Course:
        """Where a switch is dear, one toss decides several readings: more, the noisier they are."""
        model = self._readings.of(self.known.belief.suspects.leader)
        step = abs(model.mean(model.step)[0]) if purpose == Purpose.NAME else self._least_step
        length = min(2 * model.spread()[0] / step, _LONGEST_TOSS) if step else _LONGEST_TOSS
        size = workers.whole_rounds(1 + int(math.sqrt(workers.cost_between(pair)) * length))
        return Course(self._confirmation.toss(Note(purpose, *pair, size=size), rng), binding=True)

    def _bettor(self, note: Note) -> LevelBettor:
        candidate = note.heads - 1 if note.purpose == Purpose.NAME else None
        return LevelBettor(self._readings.of(candidate), self._least_step)

    def _sides(self) -> Sides:
        assert self.named is not None
        readings = (self._readings.answered.get(side, ()) for side in self.named.pairs[0])
        before, after = ([self._readings.value(reading) for reading in side] for side in readings)
        level = self.fit.level  # It stands in for a side that the coin never picked.
        return Sides(
            before or [level], after or [level + self.fit.step], self.fit.noise, self.fit.step
        )

    def _remainder(self) -> Remainder:
        assert self.named is not None
        ends = self.known.scope.ends
        if list(self.named.pairs) == [ends]:
            return Remainder(settled=True)
        pairs = zip(*(self._end_values[end] for end in ends), strict=False)
        rises, readings = [last - first for first, last in pairs], self.known.belief.tests
        # A version that skips may never give enough readings.
        skips = max(self.known.skipped[version] for version in (*ends, *self.named.pairs[0]))
        if skips > _SKIPS_TO_GIVE_UP * (len(rises) + 1):
            return Remainder(settled=True)
        return remainder(rises, self._sides(), self._least_step, readings)
