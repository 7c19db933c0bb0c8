"""The stop rule for passes and failures, among versions or subsets.

A belief picks a suspect, or the two ends, and bets on a coin decide. docs/verdicts.md has the
proof.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from noisect.errors import InputError
from noisect.searches.base import Verdict
from noisect.searches.sets.confirming import EVEN_CHANCE, Confirmation, Note, Pair, Purpose
from noisect.searches.sets.evidence import LEAST_GAIN, SETTLING, Assessment
from noisect.searches.sets.inquiry import StopRule
from noisect.searches.sets.knowledge import Knowledge, Questions, Scope
from noisect.searches.sets.outcomes import Outcomes
from noisect.searches.sets.rate_bettor import RateBettor, estimate, sluggish_toss
from noisect.searches.sets.setbacks import KEPT_AFTER_LOSS, Setbacks
from noisect.searches.sets.steering import Course, Workers, most_informative, stride
from noisect.searches.sets.streaks import Streak
from noisect.stats import bets, shares
from noisect.stats.clearing import NEARLY_ALWAYS
from noisect.stats.rates import Counts

# From here on, the best question is the leader or its parent anyway, so the coin may as well pick.
CONFIRMING_CHANCE = 0.6
_CONFIRMING_DEARLY = 0.85  # where the coin must pay for switches
# Turn to the two ends once this many tests have left no culprit this likely.
_CLEARING_TESTS, _CLEARING_CHANCE = 40, 0.62
_DISTRACTION = 2  # That chance falls with this power of the money won for `none`.
# It also falls beyond this many failures, by which a real change has mostly shown, and beyond this
# many tests without one.
_FAILURES_TO_TELL, _STREAK_TO_TELL = 20, 300
_HOPELESS = _CLEARING_CHANCE / 1000  # It falls no further than this.
# Or once this many have all failed: only the good end can show that the test is able to pass.
_FAILURES_TO_DOUBT = 6
_STAY_AT_END = 2  # in switch costs, so that most of the time goes to tests
# However costly a switch, a test that may be unable to pass is soon tried at both ends.
_STAY_IN_DOUBT = 5
_STALE_RATE = 8  # A rate is out of date once it has foretold this many failures, and none came.
# A toss for `none` gains little more beyond a few tests, so it grows only as the root of the cost.
_CLEARING_LENGTH = 2


class RateRule(StopRule):
    """With `must_pass`, a test that has never passed gets a quick and weaker `none`."""

    known: Knowledge[Assessment, Any]

    def __init__(
        self,
        questions: Questions,
        outcomes: Outcomes,
        survey: Callable[[Counter[int]], Scope],
        *,
        min_effect: float,
        confidence: float,
        split: shares.Split,
        purse: shares.Purse | None = None,
        must_pass: bool = True,
    ) -> None:
        if not 1 < min_effect < math.inf:
            raise InputError(
                "min_effect is a factor on the failure odds and must be above 1 "
                f"(2 means doubled); got {min_effect}."
            )
        known = Knowledge(questions, outcomes, survey)
        super().__init__(known, Confirmation(split, purse), confidence)
        self.outcomes, self.min_effect = outcomes, min_effect
        self.streak = Streak()
        self._split, self._must_pass = split, must_pass
        self._setbacks = Setbacks()
        self._failed_at_ends: Counter[int] = Counter()  # in tests that were drawn for `none`
        self._passed = False

    def judge(self) -> Verdict:
        if self.named:
            return Verdict.FOUND
        return Verdict.NONE if self.clearing_risk() <= 1 - self.confidence else Verdict.UNDECIDED

    def course(self, belief: Assessment, workers: Workers, rng: np.random.Generator) -> Course:
        if (witness := self.streak.witness()) is not None:
            return Course.of(witness)
        if self.is_clearing(belief):
            return self._clear(belief, workers, rng)
        if (suspect := self._suspect(belief)) is not None:
            return self._confirm(suspect, belief, workers, rng)
        return self._steer(belief, workers, rng)

    def learn(self, position: int, answer: Any, note: Note | None) -> None:
        failed = None if answer is None else self.outcomes.reading(position, answer)
        if note and note.purpose == Purpose.CLEAR:
            self._failed_at_ends[position] += bool(failed)
            # The ends do look alike in an outage, so no bet is placed until it is over.
            value = None if self.streak.is_outage else failed
            self._bet(position, value, note, self._bettor)
        elif note and note.purpose == Purpose.NAME:
            self._bet(position, failed, note, self._bettor)
        if answer is not None:
            self.streak.add(position, bool(answer))
            self._passed |= not answer

    def review(self, position: int, answer: Any, note: Note | None) -> bool:
        counts = self.outcomes.weighed(position)
        if answer is not None and self._setbacks.is_drought(counts, bool(answer)):
            self._settled = None
            return self._fade(0)
        if not (bet := self._weigh_bet()):
            return False
        if self._setbacks.is_heavy_loss(*bet):
            suspect = self._suspect(self.known.belief)
            if suspect is not None and bet.pair in self.known.scope.pairs(suspect):
                return self._fade(KEPT_AFTER_LOSS)
        return self.named is not None

    def upheaval(self) -> str | None:
        change = self.streak.change()
        return change if change and self.judge() != Verdict.FOUND else None

    def resume(self) -> None:
        self.streak.excuse()

    def tests_left(self) -> int | None:
        belief, allowed = self.known.belief, 1 - self.confidence
        if self.never_passed:
            return None
        if self.is_clearing(belief):
            change, wanted = self._confirmation.hardest_change(self.known.scope.ends, allowed)
            _, gain = self._bettor_on_ends().for_clearing(change)
        elif belief.suspects.nobody < SETTLING:
            pairs = self.known.scope.pairs(belief.suspects.leader)
            risk = self._confirmation.naming_risk(pairs) if pairs else 1
            wanted = math.log(risk / allowed / belief.suspects.leading_chance)
            _, gain = RateBettor(*belief.levels(), self.min_effect).for_naming()
        else:
            return None
        return math.ceil(max(wanted, 0) / gain) if gain > LEAST_GAIN else None

    @property
    def never_passed(self) -> bool:
        return not self._passed and self._doubts_a_pass(self.known.belief)

    def is_clearing(self, belief: Assessment) -> bool:
        """Whether `none` is the verdict to work for."""
        if self._doubts_a_pass(belief):
            return True
        nobody, rarer = belief.suspects.nobody, int(belief.tally.total.min())
        if belief.tests < _CLEARING_TESTS or nobody < _HOPELESS:
            return False
        # The more alike the ends already look, the less a lucky run elsewhere may distract.
        won = max(self._confirmation.least_won(self.known.scope.ends), 0)
        overdue = (rarer / _FAILURES_TO_TELL) ** 2 + (self.streak.length / _STREAK_TO_TELL) ** 2
        enough = _CLEARING_CHANCE * math.exp(-_DISTRACTION * won) / (1 + overdue)
        return not rarer or nobody >= enough

    def is_nearly_won(self, pairs: Sequence[Pair], workers: Workers) -> bool:
        """Whether the tests under way should be enough to name a suspect."""
        if not pairs or not (waiting := sum(workers.waiting[at] for at in pairs[0])):
            return False
        _, gain = self._bettor(Note(Purpose.NAME, *pairs[0])).for_naming()
        lacking = math.log(self._confirmation.naming_risk(pairs) / (1 - self.confidence))
        return waiting * gain >= lacking

    def clearing_risk(self) -> float:
        if self.never_passed:
            return float(bets.risk(min(self._wealths_of_failing()), self._split.clearing))
        return self._confirmation.clearing_risk(self.known.scope.ends)

    def split(self, candidate: int) -> tuple[Counts, Counts]:
        return self.outcomes.split(candidate)

    def at_ends(self) -> tuple[Counts, Counts]:
        first, last = map(self.outcomes.counts, self.known.scope.ends)
        return first, last

    @property
    def ruled_out(self) -> str:
        """What `none` rules out, to follow "This rules out"."""
        grew = "doubled" if self.min_effect == 2 else f"grew {self.min_effect:g}-fold"
        return f"failure odds that {grew}, with a rate that rose by at least half a point"

    def _doubts_a_pass(self, belief: Assessment) -> bool:
        failures, passes = belief.tally.total.tolist()
        return self._must_pass and not (self._passed or passes) and failures >= _FAILURES_TO_DOUBT

    def _fade(self, kept: float) -> bool:
        self.outcomes.fade(kept)
        self.known.resurvey()
        return True

    def _suspect(self, belief: Assessment) -> int | None:
        suspects = belief.suspects
        return suspects.leader if suspects.leading_chance >= CONFIRMING_CHANCE else None

    def _steer(self, belief: Assessment, workers: Workers, rng: np.random.Generator) -> Course:
        return most_informative(belief, self.known.questions, self.known.scope, workers, rng)

    def _confirm(
        self, suspect: int, belief: Assessment, workers: Workers, rng: np.random.Generator
    ) -> Course:
        if not (pairs := self.known.scope.pairs(suspect)):
            return self._steer(belief, workers, rng)
        pair = self._least_shown(pairs)
        if (untried := self.known.scope.untried(pair)) is not None:
            return Course.of(untried)
        bettor = self._bettor(Note(Purpose.NAME, *pair))
        chance, gain = bettor.for_naming()
        size = 1
        if cost := workers.cost_between(pair):
            switching, size = sluggish_toss(gain, cost)
            at_tails, at_heads = (side in workers.ready for side in pair)
            chance = switching if at_tails else 1 - switching if at_heads else EVEN_CHANCE
            if size > 1 and belief.suspects.chance_of(suspect) < _CONFIRMING_DEARLY:
                return self._steer(belief, workers, rng)
        kind = Note(Purpose.NAME, *pair)._replace(chance=chance)
        return self._tosses(kind, size, stride(gain, belief, workers), bettor, workers, rng)

    def _clear(self, belief: Assessment, workers: Workers, rng: np.random.Generator) -> Course:
        ends, bettor = self.known.scope.ends, self._bettor_on_ends()
        if (untried := self.known.scope.untried(ends)) is not None:
            return Course.of(untried)
        stay = max(int(_STAY_AT_END * workers.switch_cost), 1)
        if self._doubts_a_pass(belief):
            uncounted = workers.waiting + Counter(position for position, _ in workers.held)
            first, last = self._wealths_of_failing(uncounted)
            chance, tests = float(last < first), min(stay, _STAY_IN_DOUBT)
        else:
            change, _ = self._confirmation.hardest_change(ends, 1 - self.confidence)
            chance, gain = bettor.for_clearing(change)
            tests = max(stride(gain, belief, workers), stay)
        kind = Note(Purpose.CLEAR, *ends)._replace(chance=chance)
        if chance in (0, 1):  # There is no coin for a switch to depend on.
            return self._tosses(kind, 1, tests, bettor, Workers(0, (), workers.waiting, []), rng)
        size = 1 + int(math.sqrt(_CLEARING_LENGTH * workers.cost_between(ends)))
        return self._tosses(kind, size, tests, bettor, workers, rng)

    def _tosses(
        self,
        kind: Note,
        size: int,
        tests: int,
        bettor: RateBettor,
        workers: Workers,
        rng: np.random.Generator,
    ) -> Course:
        """One toss that decides `size` tests; or if that is 1, as many tosses as `tests`."""
        if (size := workers.whole_rounds(size)) > 1:
            return Course(self._confirmation.toss(kind._replace(size=size), rng), binding=True)
        tosses = [self._confirmation.toss(kind, rng)[0] for _ in range(max(tests, 1))]
        failing = kind.chance * bettor.heads + (1 - kind.chance) * bettor.tails
        return Course(tosses[::-1], failing)

    def _bettor(self, note: Note) -> RateBettor:
        if note.purpose == Purpose.CLEAR:
            return self._bettor_on_ends(note.chance)
        sides = self.outcomes.tally.split(self.known.scope.suspect_of(note.pair))
        return RateBettor(estimate(sides[0]), estimate(sides[1]), self.min_effect, note.chance)

    def _bettor_on_ends(self, chance: float = EVEN_CHANCE) -> RateBettor:
        counts, streak = self.outcomes.weighed(), self.streak
        if not streak.failing and streak.length * counts.rate >= _STALE_RATE:
            counts = Counts(0, streak.length)
        return RateBettor.alike(counts, self.min_effect, chance)

    def _wealths_of_failing(self, more: Counter[int] | None = None) -> tuple[float, float]:
        """At each end, for a bet of everything on a failure, at a rate that is to be ruled out."""
        failures = self._failed_at_ends + (more or Counter())
        first, last = (
            -failures[end] * math.log(rate)
            for end, rate in zip(self.known.scope.ends, NEARLY_ALWAYS, strict=True)
        )
        return first, last
