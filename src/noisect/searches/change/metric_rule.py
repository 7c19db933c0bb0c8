"""The stop rule for measurements: a model finds a suspect, and coin tosses confirm it."""

import math
from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from noisect.errors import InputError
from noisect.searches.base import Verdict, checked_reading
from noisect.searches.change.history import History
from noisect.searches.change.measurements import LevelBelief, LevelBettor, Measurements
from noisect.searches.change.scope import VersionScope
from noisect.searches.sets.confirming import Confirmation, Note, Purpose, Request
from noisect.searches.sets.inquiry import Finding, StopRule
from noisect.searches.sets.knowledge import Knowledge
from noisect.searches.sets.steering import Course, Workers, most_informative
from noisect.stats import shares
from noisect.stats.rates import Counts, Floats
from noisect.stats.remainder import Remainder, remainder
from noisect.stats.steps import INTERVAL_REACH, StepSize, has_no_logarithm, observed_step

# Turn to the ends once this many tests have left no culprit the likelier side.
_CLEARING_TESTS, _CLEARING_CHANCE = 10, 0.5
# From here on, the best question is the leader or its parent anyway, so the coin may as well pick.
_CONFIRMING_CHANCE = 0.4
_LONGEST_TOSS = 10  # in roots of the switch cost, for a step that is lost in the noise


class Named(NamedTuple):
    """A confirmed suspect, and the model as it stood then. Levels are on the log scale."""

    version: int
    parents: list[int]  # the versions that it was shown to differ from
    risk: float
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
        self.min_effect, self.confidence = min_effect, confidence
        self._least_step = math.log1p(min_effect)
        self._readings = Measurements(history.size - 1, history.spans)
        survey = partial(VersionScope, history, hints, self._readings.answered)
        self.known = Knowledge(history, self._readings, survey)
        self._confirmation = Confirmation(shares.MEASUREMENTS)
        self._drawn: list[Request] = []
        self._named: Named | None = None
        self._end_values: defaultdict[int, list[float]] = defaultdict(list)

    def judge(self) -> Verdict:
        if self._named:
            return Verdict.FOUND if self._remainder().settled else Verdict.UNDECIDED
        return Verdict.NONE if self.clearing_risk() <= 1 - self.confidence else Verdict.UNDECIDED

    def course(self, belief: LevelBelief, workers: Workers, rng: np.random.Generator) -> Course:
        """One reading at a time, since under drift the best question keeps changing."""
        best = most_informative(belief, self.known.questions, self.known.scope, workers, rng)
        return Course(best.position)

    def draw(self, workers: Workers, rng: np.random.Generator) -> Request | None:
        self._drawn = self._drawn or self._requests(workers, rng)
        return self._drawn.pop() if self._drawn else None

    def learn(self, position: int, answer: float | None, note: Note | None) -> None:
        if note is None:
            return
        value = None if answer is None else self._readings.value(answer)
        if note.purpose == Purpose.ENDS:
            self._end_values[position] += [] if value is None else [value]
            return
        complete = self._confirmation.add(position, value, note, self._bettor)
        if complete and note.purpose == Purpose.NAME and not self._named:
            self._try_naming(note.heads)

    @property
    def named(self) -> Named:
        assert self._named is not None
        return self._named

    def finding(self) -> Finding:
        candidate = self.named.version - 1
        return Finding(candidate, self.named.risk, *self._readings.tally.split(candidate))

    def step_size(self) -> StepSize:
        scale, level, step = self._readings.scale, self.named.level, self.named.step
        reach, rise = INTERVAL_REACH * self.named.step_spread, self._remainder().whole
        whole = None if rise is None else scale.share(level, rise)
        before, after = self._readings.split(self.named.version - 1)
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

    def clearing_risk(self) -> float:
        return self._confirmation.clearing_risk(self.known.scope.ends)

    def at_ends(self) -> tuple[Counts, Counts]:
        """The readings at each end, counted as tests that never fail."""
        tally, (first, last) = self._readings.tally, self.known.scope.ends
        return tally.split(first)[0], tally.split(last - 1)[1]

    def _requests(self, workers: Workers, rng: np.random.Generator) -> list[Request]:
        belief, scope, answered = self.known.belief, self.known.scope, self._readings.answered
        suspects, (first, last) = belief.suspects, scope.ends
        untried = scope.skips and not {first, last} <= answered.keys()
        clearing = belief.tests >= _CLEARING_TESTS and suspects.nobody > _CLEARING_CHANCE
        if untried and (self._named or clearing):
            return [Request(scope.toward(last if first in answered else first))]
        if (self._named or not (belief.tests or workers.waiting)) and not untried:
            note = Note(Purpose.ENDS, first, last)
            return [Request(end, note) for end in rng.permutation(scope.ends).tolist()]
        if clearing:
            return self._toss(Purpose.CLEAR, scope.ends, workers, rng)
        if suspects.leading_chance > _CONFIRMING_CHANCE:
            version, parents = scope.sides(suspects.leader)
            if parents and {version, parents[0]} <= answered.keys():
                pair = self._confirmation.closest(version, parents), version
                return self._toss(Purpose.NAME, pair, workers, rng)
        return []

    def _toss(
        self, purpose: Purpose, pair: tuple[int, int], workers: Workers, rng: np.random.Generator
    ) -> list[Request]:
        """Where a switch is dear, one toss decides several readings: more, the noisier they are."""
        cost = 0 if all(side in workers.ready for side in pair) else workers.switch_cost
        model = self._readings.of(self.known.belief.suspects.leader)
        step = abs(model.mean(model.step)[0]) if purpose == Purpose.NAME else self._least_step
        length = min(2 * model.spread()[0] / step, _LONGEST_TOSS) if step else _LONGEST_TOSS
        return self._confirmation.toss(purpose, pair, 1 + int(math.sqrt(cost) * length), rng)

    def _bettor(self, note: Note) -> LevelBettor:
        candidate = note.heads - 1 if note.purpose == Purpose.NAME else None
        return LevelBettor(self._readings.of(candidate), self._least_step)

    def _try_naming(self, version: int) -> None:
        _, parents = self.known.scope.sides(version - 1)
        if (risk := self._confirmation.naming_risk(version, parents)) > 1 - self.confidence:
            return
        model = self._readings.of(version - 1)
        parts = model.mean(model.level), model.mean(model.step), model.step_spread(), model.spread()
        self._named = Named(version, parents, risk, *(part.item() for part in parts))
        # A first pair that disagrees is more likely a warm-up than another step.
        if not self._remainder().settled:
            self._end_values.clear()

    def _remainder(self) -> Remainder:
        named, ends = self.named, self.known.scope.ends
        if (*named.parents, named.version) == ends:
            return Remainder(settled=True)
        pairs = zip(*(self._end_values[end] for end in ends), strict=False)
        rises = [last - first for first, last in pairs]
        found = remainder(rises, named.step, named.step_spread, named.noise, self._least_step)
        # An end that skips may never give enough readings.
        return found or Remainder(settled=any(end in self.known.skipped for end in ends))
