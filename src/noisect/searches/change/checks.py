"""Is a suspect the change that the user came for, or another one in the same history?

It is compared with the bad end, and what came before it with the good end. A *check* is a pair of
versions to test further. Checks only turn a search elsewhere, and take none of the allowed error.
"""

from collections.abc import Sequence

from noisect.searches.change.breakage import Breakage
from noisect.searches.change.ledger import VersionLedger
from noisect.searches.change.scope import VersionScope
from noisect.searches.change.symptom import Way
from noisect.searches.sets.confirming import Pair
from noisect.stats.rates import Counts
from noisect.stats.resemblance import clearly_differ, fails_less, seem_to_differ

# An earlier change is sought if it fails at least this share as often as the suspect does.
# A smaller one would take many times the tests, and is not what the user has noticed.
_WORTH_SEEKING = 1 / 8
# One of this share may go unseen with this chance, in the tests of the last part of the way there.
_WORTH_SEEING, _MISSED, _NEAR = 1 / 3, 0.06, 1 / 4
_BAD_LUCK = 0.7  # failures, which are added for those that chance may have kept away
_FAILURES_TO_LEARN = 3  # at the bad end, where runs have failed in more than one way
_REWORDED_RUNS, _REWORDED_SHARE = 2, 1 / 4  # of the suspect's rate: less is a flake of its own


class Checks:
    """For the suspect that sets these `pairs` apart, by the answers so far."""

    def __init__(self, ledger: VersionLedger, scope: VersionScope, pairs: Sequence[Pair]) -> None:
        self._ledger, self._scope, self._pairs = ledger, scope, pairs
        self._parent, self._version = pairs[0]
        self._first, self._last = scope.outermost
        if not scope.history.includes(self._last, self._version):  # The bad end is untestable.
            self._last = max(self._descendants(), default=self._version)
        self._is_fix = ledger.weighed(self._version).rate < ledger.weighed(self._parent).rate

    def earlier(self, failures: int = 1) -> list[Pair]:
        """The good end, and an earlier version with so many failures that may fail more."""
        counts, version, includes = (
            self._ledger.weighed,
            self._version,
            self._scope.history.includes,
        )
        least = _WORTH_SEEKING * min(counts(version).rate, self._after_it().rate or 1)
        failing = [
            other
            for other in self._ledger.answered
            if self._first < other < version
            and counts(other).failures >= failures
            and counts(other).failures + _BAD_LUCK >= least * counts(other).tests
            and includes(version, other)
        ]
        witness = max(failing, key=lambda v: (counts(v).failures, counts(v).tests), default=None)
        if witness is None or fails_less(counts(self._first), counts(witness)) is False:
            return []
        return [(self._first, witness)]

    def glimpsed(self) -> list[Pair]:
        """The parent with itself, if the versions up to it have had too few tests to show much."""
        counts, parent, includes = self._ledger.weighed, self._parent, self._scope.history.includes
        if self._is_fix or parent == self._first:
            return []
        start = parent - _NEAR * (parent - self._first)
        near = [v for v in self._ledger.answered if start <= v <= parent and includes(parent, v)]
        tests = sum(counts(v).tests for v in near)
        missed = (1 - _WORTH_SEEING * counts(self._version).rate) ** tests
        return [(parent, parent)] if missed > _MISSED and counts(self._version).failures else []

    def later(self) -> list[Pair]:
        """The suspect, and a later version that may have undone its change, or fail another way."""
        ledger, version, witness = self._ledger, self._version, self._last
        if version == witness:
            return []
        if (own := self._changed(version)).rate == 1:  # Then any other answer later is a sign.
            witness = max([witness, *self._descendants()], key=lambda v: self._changed(v).passes)
        if fails_less(self._changed(witness), own) is not False:
            return [(version, witness)]
        several_ways = not self._is_fix and len(ledger.ways_of([version, self._last])) > 1
        unlearned = several_ways and ledger.counts(self._last).failures < _FAILURES_TO_LEARN
        return [(version, self._last)] if unlearned else []

    def undone_by(self, witness: int) -> Breakage | None:
        """The suspect's change as a breakage, if this later version is shown not to have it."""
        own, later = self._changed(self._version), self._changed(witness)
        return Breakage.seen(own, later, witness, self._is_fix) if fails_less(later, own) else None

    def set_aside(self) -> list[int]:
        """The candidates that have been run, and whose answers do not count."""
        ledger = self._ledger
        if not (aside := ledger.given.keys() - ledger.answered.keys()):
            return []
        return sorted(aside.intersection((self._scope.brought_by(self._pairs) + 1).tolist()))

    def rewordings(self) -> list[Way]:
        """The other ways to fail that end just where the symptom begins, and stand in its place."""
        ledger, aside = self._ledger, self.set_aside()[-1:]
        before = [*aside, *(parent for parent, _ in self._pairs)]
        if not (others := ledger.other_ways(before)):
            return []
        going_on = ledger.ways_of([self._version, *self._descendants()])
        ended = [way for way in others if way not in going_on]
        if aside and not ledger.own(aside[0]).tests:
            # It has never passed, as a breakage would not. So it must be much like the symptom.
            return list(filter(ledger.symptom.is_akin, ended))
        runs = sum(ledger.given[version].total() for version in before)
        least = max(_REWORDED_RUNS, _REWORDED_SHARE * ledger.own(self._version).rate * runs)
        return ended if sum(others[way] for way in ended) >= least else []

    def show_another_change(self) -> bool:
        counts = self._ledger.weighed
        compared = [
            (counts(self._first), counts(self._parent)),
            (counts(self._version), counts(self._last)),
            (counts(self._version), self._after_it()),
        ]
        if any(clearly_differ(*sides) for sides in compared):
            return True
        if self._ledger.ceiling is None:
            return False
        # The search came here from a later suspect, so less evidence of that one will do.
        later, steers = [self._version, *self._descendants()], self._ledger.steers
        below, above = (
            sum((counts(v) for v in later if steers(v) == side), Counts()) for side in (True, False)
        )
        return seem_to_differ(below, above)

    def _changed(self, version: int) -> Counts:
        """Its counts, where a failure is an answer that the suspect's change makes more likely."""
        counts = self._ledger.weighed(version)
        return counts.flipped() if self._is_fix else counts

    def _descendants(self) -> list[int]:
        version, includes = self._version, self._scope.history.includes
        return [v for v in self._ledger.answered if v > version and includes(v, version)]

    def _after_it(self) -> Counts:
        return sum(map(self._ledger.weighed, self._descendants()), Counts())
