"""The stop rule for measurements: a model finds a suspect, and coin tosses confirm it."""

import math
from collections import defaultdict
from dataclasses import replace
from functools import partial
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np

from noisect.errors import InputError
from noisect.searches.base import Verdict, checked_reading
from noisect.searches.change.history import History
from noisect.searches.change.measurements import LevelBelief, LevelBettor, Measurements
from noisect.searches.change.scope import VersionScope
from noisect.searches.change.skips import skips_too_often
from noisect.searches.change.spikes import Band, SpikeBelief, SpikeBettor
from noisect.searches.sets.confirming import Bettor, Confirmation, Note, Pair, Purpose, Request
from noisect.searches.sets.evidence import Belief
from noisect.searches.sets.inquiry import StopRule
from noisect.searches.sets.knowledge import Knowledge
from noisect.searches.sets.rate_bettor import estimate
from noisect.searches.sets.steering import Course, Workers, most_informative
from noisect.stats import shares
from noisect.stats.baseline import Scatter
from noisect.stats.rates import Counts, Floats
from noisect.stats.remainder import Remainder, Sides, remainder
from noisect.stats.steps import INTERVAL_REACH, StepSize, has_no_logarithm, observed_step

# Turn to the ends once this many tests have left no culprit the likelier side.
_CLEARING_TESTS, _CLEARING_CHANCE = 10, 0.5
# A belief may also hold on to a step that is not there. Beyond so many tests, the ends get a share.
_PATIENCE, _OVERDUE_SHARE = 150, 1 / 5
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
    known: Knowledge[LevelBelief | SpikeBelief, VersionScope]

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
        self._clearing_tests, self._scatter = 0, Scatter([0])
        self.fit = Fit(0, 0, 0, 0)
        self.spike_band: Band | None = None  # if it was spikes that showed the named suspect
        self._end_values: defaultdict[int, list[float]] = defaultdict(list)

    def judge(self) -> Verdict:
        if self.named:
            return Verdict.FOUND if self._remainder().settled else Verdict.UNDECIDED
        cleared = self.clearing_risk() <= 1 - self.confidence and not self._readings.spikes.outcomes
        return Verdict.NONE if cleared else Verdict.UNDECIDED

    def course(self, belief: Belief, workers: Workers, rng: np.random.Generator) -> Course:
        """One reading or one toss at a time, since under drift the best question keeps changing."""
        scope, suspects = self.known.scope, belief.suspects
        clearing = self._is_clearing(belief, workers)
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
        if note is None:
            return
        value = None if answer is None else self._readings.value(answer)
        if note.purpose == Purpose.ENDS:
            self._end_values[position] += [] if value is None else [value]
            return
        self._bet(position, value, note, self._bettor)
        self._clearing_tests += note.purpose == Purpose.CLEAR
        if note.purpose == Purpose.CLEAR and value is not None:
            self._readings.spikes.add_drawn(position, value, note.toss, note.pair)
            nobody = self._readings.of(None)
            self._scatter.add(value - nobody.mean(nobody.level).item())

    def review(self, position: int, answer: Any, note: Note | None) -> bool:
        if self._weigh_bet() and self.named:
            if isinstance(self.known.belief, SpikeBelief):
                self.spike_band = self._readings.spikes.band
            model = self._readings.of(self.named.candidate)
            level, step = model.mean(model.level), model.mean(model.step)
            self.fit = Fit(*(p.item() for p in (level, step, model.step_spread(), model.spread())))
        return False

    def tests_left(self) -> int | None:
        belief = self.known.belief
        return belief.tests_left(self.confidence) if isinstance(belief, LevelBelief) else None

    def split(self, candidate: int) -> tuple[Counts, Counts]:
        """The readings without a candidate and with it, counted as tests that never fail."""
        return self._readings.tally.split(candidate)

    def step_size(self) -> StepSize:
        assert self.named is not None
        before, after = self._readings.split(self.named.candidate)
        if self.spike_band:
            spikes = [self._spikes_among(side, self.spike_band) for side in (before, after)]
            return replace(observed_step(before, after), spikes=(spikes[0], spikes[1]))
        scale, (level, step, spread, _) = self._readings.scale, self.fit
        if (rise := self.whole) is not None:  # The model took the two steps for one.
            sides = self._sides()
            level, step, spread = median(sides.before), sides.step, math.sqrt(sides.variance)
        reach = INTERVAL_REACH * spread
        whole = None if rise is None else scale.share(level, rise)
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
    def rose(self) -> bool:
        """Whether the named suspect reads higher than its parent."""
        assert self.named is not None
        if not self.spike_band:
            return self.fit.step > 0
        sides = self._readings.split(self.named.candidate)
        before, after = (fmean(map(self._readings.value, side)) for side in sides)
        return after > before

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

    def _is_clearing(self, belief: Belief, workers: Workers) -> bool:
        if isinstance(belief, SpikeBelief):
            return False
        under_way = sum(workers.waiting[end] for end in self.known.scope.ends)
        overdue = self._clearing_tests + under_way < _OVERDUE_SHARE * (belief.tests - _PATIENCE)
        likely = belief.tests >= _CLEARING_TESTS and belief.suspects.nobody > _CLEARING_CHANCE
        return overdue or likely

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

    def _bettor(self, note: Note) -> Bettor:
        candidate = note.heads - 1 if note.purpose == Purpose.NAME else None
        spikes = self._readings.spikes
        if candidate is not None and spikes.outcomes and isinstance(self.known.belief, SpikeBelief):
            without, with_it = map(estimate, spikes.outcomes.tally.split(candidate))
            return SpikeBettor(without, with_it, self.min_effect, band=spikes.band)
        return LevelBettor(self._readings.of(candidate), self._least_step, self._scatter.spread)

    def _spikes_among(self, readings: list[float], band: Band) -> int:
        return band.counts(list(map(self._readings.value, readings))).failures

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
        if list(self.named.pairs) == [ends] or self.spike_band:
            return Remainder(settled=True)
        pairs = zip(*(self._end_values[end] for end in ends), strict=False)
        rises, readings = [last - first for first, last in pairs], self.known.belief.tests
        # A version that skips may never give enough readings.
        skips = max(self.known.skipped[version] for version in (*ends, *self.named.pairs[0]))
        if skips_too_often(skips, len(rises)):
            return Remainder(settled=True)
        return remainder(rises, self._sides(), self._least_step, readings)
