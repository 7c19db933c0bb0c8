"""The stop rule for passes and failures in a history, which may hold more than one change.

The coin shows that a suspect differs from its parent. Where a check then shows that the symptom
began earlier, or that the suspect's failures were mended later, the search goes on.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from noisect.searches.base import Verdict
from noisect.searches.change.checks import Checks
from noisect.searches.change.history import History
from noisect.searches.change.ledger import VersionLedger
from noisect.searches.change.scope import VersionScope
from noisect.searches.change.skips import skips_too_often
from noisect.searches.sets.confirming import Note, Pair, Purpose
from noisect.searches.sets.evidence import Assessment
from noisect.searches.sets.knowledge import Knowledge
from noisect.searches.sets.rate_rule import RateRule
from noisect.searches.sets.steering import Course, Workers
from noisect.stats import shares
from noisect.stats.rates import Floats
from noisect.stats.resemblance import fails_less, has_shown, surely_differ

# The first tests go to the bad end until it fails, but no more than these, nor more at once.
_OPENING_TESTS, _OPENING_AT_ONCE = 12, 3
# With so many failures before the suspect, the good end is checked before the coin has decided.
_EARLY_FAILURES = 6
_FAILURES_AT_ONCE = 3  # Spare workers run a check, up to the tests in which so many are due.
# Where the symptom goes on, a breakage that fails less often would take too long to tell from it.
_WORTH_TRACING = 0.25
_SHARE_OF_CHECKS = 1 / 4  # of all tests: the most that go to an end, to make sure of a turn


class OutcomeRule(RateRule):
    known: Knowledge[Assessment, VersionScope]

    def __init__(
        self,
        history: History,
        hints: Floats | None,
        min_effect: float,
        confidence: float,
        must_pass: bool = True,
    ) -> None:
        self._history, self._hints = history, hints
        self.ledger = VersionLedger(history)
        super().__init__(
            history,
            self.ledger,
            self._survey,
            min_effect=min_effect,
            confidence=confidence,
            split=shares.VERSIONS,
            must_pass=must_pass,
        )
        self._revisions = self._retractions = 0  # the ledger's, when they were last looked at
        self._answers = 0
        self._looked_again: set[int] = set()
        self._mended_in_part = False

    def judge(self) -> Verdict:
        if self.named and (self._open_checks(self.named.pairs) or self._in_breakage() is not None):
            return Verdict.UNDECIDED
        return super().judge()

    def course(self, belief: Assessment, workers: Workers, rng: np.random.Generator) -> Course:
        if self.streak.witness() is None:
            if not self.named and (turn := self._doubtful_turn(workers)):
                return self._compare([turn], workers)
            if (version := self._in_breakage()) is not None:
                return Course.of(version)
            if self.named and (checks := self._open_checks(self.named.pairs)):
                return self._compare(checks, workers)
            if self.ledger.ceiling is not None and self.is_clearing(belief):
                return self._compare([self.known.scope.ends], workers)
        return super().course(belief, workers, rng)

    def learn(self, position: int, answer: Any, note: Note | None) -> None:
        super().learn(position, answer, note)
        self._answers += 1
        if note and note.tails == note.heads:
            self._looked_again.add(position)

    def review(self, position: int, answer: Any, note: Note | None) -> bool:
        ledger, checked = self.ledger, note is not None and note.purpose == Purpose.ENDS
        skipped = answer is not None and ledger.reading(position, answer) is None
        # Each of the three steps may revise the ledger, and the next one needs the new scope.
        changed = self._take_in_revisions(skipped) | super().review(position, answer, note)
        if note and checked:
            self._act_on(note.pair)
        if ledger.ceiling is not None:
            counts = map(ledger.weighed, (self.known.scope.ends[0], ledger.ceiling))
            if fails_less(*counts) is False:  # It only seemed to have the symptom.
                ledger.look_before(None)
        if ledger.breakage and ledger.breakage.is_refuted(ledger.own(ledger.breakage.witness)):
            ledger.look_past(None)
        changed |= self._take_in_revisions()
        if self.named and self.judge() == Verdict.FOUND:
            self._look_behind(self._checks(self.named.pairs))
        return self._take_in_revisions() or changed or checked

    @property
    def is_part(self) -> bool:
        """Whether the answers at hand show another change beside the one that was named."""
        assert self.named is not None
        return self._mended_in_part or self._checks(self.named.pairs).show_another_change()

    def _survey(self, skipped: Counter[int]) -> VersionScope:
        ledger = self.ledger
        skips = skipped + ledger.skips()
        return VersionScope(self._history, self._hints, ledger.answered, skips, ledger.ceiling)

    def _steer(self, belief: Assessment, workers: Workers, rng: np.random.Generator) -> Course:
        """Begin at the bad end, which shows the symptom and its rate, and must be seen anyway."""
        scope, waiting = self.known.scope, workers.waiting
        last = scope.outermost[1]
        early = belief.tests + waiting.total() < _OPENING_TESTS and not scope.has_skips
        if early and waiting[last] < _OPENING_AT_ONCE and not has_shown(self.ledger.counts(last)):
            return Course.of(last)
        return super()._steer(belief, workers, rng)

    def _confirm(
        self, suspect: int, belief: Assessment, workers: Workers, rng: np.random.Generator
    ) -> Course:
        if pairs := self.known.scope.pairs(suspect):
            if self.is_nearly_won(pairs, workers):
                checks = self._open_checks(pairs)
            else:
                checks = self._testable(self._checks(pairs).earlier(_EARLY_FAILURES))
            if checks := [pair for pair in checks if self._has_room(pair, workers)]:
                return self._compare(checks, workers)
        return super()._confirm(suspect, belief, workers, rng)

    def _checks(self, pairs: Sequence[Pair]) -> Checks:
        return Checks(self.ledger, self.known.scope, pairs)

    def _open_checks(self, pairs: Sequence[Pair]) -> list[Pair]:
        """A version that was set aside may only have met an outage, so it is paired with itself."""
        checks = self._checks(pairs)
        aside = checks.set_aside()
        again = [(v, v) for v in sorted({*aside[:1], *aside[-1:]} - self._looked_again)]
        later = [] if self._mended_in_part else checks.later()
        return self._testable(later + checks.earlier() + checks.glimpsed()) + again

    def _doubtful_turn(self, workers: Workers) -> Pair | None:
        """The check that turned the search, if it is due again: a wrong turn leads nowhere."""
        ledger, first = self.ledger, self.known.scope.ends[0]
        if ledger.ceiling is not None:
            end, other, check = first, ledger.weighed(ledger.ceiling), (first, ledger.ceiling)
        elif ledger.breakage and ledger.stretches:
            end, other = ledger.breakage.witness, ledger.own(ledger.stretches[0].first)
            check = end, end
        else:
            return None
        counts = ledger.weighed(end)
        due = counts.tests + workers.waiting[end] < _SHARE_OF_CHECKS * self._answers
        return (
            check if due and not surely_differ(counts, other) and self._testable([check]) else None
        )

    def _in_breakage(self) -> int | None:
        """The version to test next, while the end of a broken stretch is not known."""
        for stretch in self.ledger.stretches:
            if (version := stretch.to_test()) is not None and self._testable([(version, version)]):
                assert self.ledger.breakage is not None
                if self._history.includes(self.ledger.breakage.witness, version):
                    return version
        return None

    def _testable(self, checks: Sequence[Pair]) -> list[Pair]:
        def gives_answers(version: int) -> bool:
            skips = self.known.skipped[version] + self.ledger.other_runs(version)
            return not skips_too_often(skips, self.ledger.own(version).tests)

        return [pair for pair in checks if all(map(gives_answers, pair))]

    def _has_room(self, check: Pair, workers: Workers) -> bool:
        rate = max(self.ledger.weighed(version).rate for version in check)
        end = check[check[0] != self.known.scope.ends[0]]
        return workers.waiting[end] * (rate or 1) < _FAILURES_AT_ONCE

    def _compare(self, checks: Sequence[Pair], workers: Workers) -> Course:
        """Test the side that has had fewer tests, and stay on one for as long as a switch takes."""

        def effort(choice: tuple[int, Pair]) -> float:
            version, _ = choice
            tests = self.ledger.weighed(version).tests + workers.waiting[version]
            return tests + workers.switch_cost * (version not in workers.ready)

        version, pair = min(((version, pair) for pair in checks for version in pair), key=effort)
        if pair[0] != pair[1] and (untried := self.known.scope.untried(pair)) is not None:
            return Course.of(untried)
        return Course.of(version, Note(Purpose.ENDS, *pair))

    def _act_on(self, check: Pair) -> None:
        ledger, (earlier, later) = self.ledger, check
        if earlier == self.known.scope.ends[0]:
            if later != ledger.ceiling and fails_less(*map(ledger.weighed, check)):
                ledger.look_before(later)
                self.named = None
        elif (pairs := self.known.scope.pairs(earlier - 1)) and pairs[0][1] == earlier != later:
            breakage = self._checks(pairs).undone_by(later)
            if breakage and breakage.rate < _WORTH_TRACING and ledger.own(later).failures:
                self._mended_in_part = True
            elif breakage:
                ledger.look_past(breakage)
                self._looked_again.clear()

    def _look_behind(self, checks: Checks) -> None:
        """What was set aside just before the named version may be the symptom after all."""
        ledger, breakage = self.ledger, self.ledger.breakage
        if breakage and breakage.rate < 1 and ledger.broken.intersection(checks.set_aside()):
            self._mended_in_part = True  # No version after the breakage is free of the symptom.
            ledger.look_past(None)
        elif rewordings := checks.rewordings():
            ledger.adopt(rewordings)
            self.named = None

    def _take_in_revisions(self, skipped: bool = False) -> bool:
        """Look at the history anew, if the ledger now counts other answers. Say whether it does."""
        ledger = self.ledger
        if ledger.revisions == self._revisions and not skipped:
            return False
        self.known.resurvey()
        if ledger.retractions != self._retractions:  # The bets may have won on another failure.
            self._confirmation.forfeit()
            self.named = None
        self._revisions, self._retractions = ledger.revisions, ledger.retractions
        if self.named and self.known.scope.pairs(self.named.candidate) != self.named.pairs:
            self.named = None
        return True
