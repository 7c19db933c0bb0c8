"""A search for a change that is given no good end, and walks back to find one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from noisect.display.text import counted, failures
from noisect.searches.base import Verdict
from noisect.searches.change.history import History
from noisect.searches.change.results import ChangeResult
from noisect.searches.change.search import ChangeSearch
from noisect.searches.change.walk import Finding, Stand, Walk
from noisect.stats.clearing import LEAST_RISE, passes_to_clear
from noisect.stats.rates import Counts

# A good end is given up once it has failed so often, and at this share of the bad end's rate.
_FAILURES_TO_REFUTE, _ALIKE = 6, 0.7
_OUTSIDE = -1  # the position of a version before the good end


class OpenEndedSearch(ChangeSearch[str]):
    """For passes and failures. `versions` are the whole history, and the rest is as for its parent.

    Every answer of the walk also steers the search that follows. If that finds the two ends alike,
    the walk goes on. Naming takes 2/3 of the allowed error the first time, and 2^-k of that the
    k-th time, which makes 1 in all; no other verdict is drawn from the coin.
    """

    def __init__(
        self,
        versions: Sequence[str],
        *,
        parents: Mapping[str, Iterable[str]] | None = None,
        weights: Sequence[float] | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(versions, parents=parents, weights=weights, **settings)
        self._all, self._parents = self._history, parents
        self._weights = weights and dict(zip(versions, weights, strict=True))
        self._walk, self._tries = Walk(self._all), 0
        self._stand = self._walk.stand()
        self._answers: list[tuple[str, Any, bool]] = []  # with whether this search asked for it
        self._members = set(versions)

    @property
    def good_end(self) -> str | None:
        """None while it walks."""
        return self._version(self._stand) if self._stand.finding == Finding.RARER else None

    @property
    def oldest_with_symptom(self) -> str | None:
        """If the walk has ended there, since no older version can be tested."""
        return self._version(self._stand) if self._stand.finding == Finding.ALIKE else None

    def version_of(self, key: Any) -> str:
        return str(key[0] if isinstance(key, list) else key)

    def share_of(self, version: str) -> float:
        return super().share_of(version) if version in self._members else 0

    def changed(self, version: str) -> bool:
        return version in self._members and super().changed(version)

    def at_ends(self) -> tuple[Counts, Counts]:
        if self.good_end:
            return super().at_ends()
        own = self._walk.ledger.own
        oldest = own(self._stand.position) if self.oldest_with_symptom else Counts()
        return oldest, own(self._all.size - 1)

    @property
    def result(self) -> ChangeResult[str]:
        result = super().result
        if self.good_end or self._upheaval():
            return result
        (oldest, newest), stand = self.at_ends(), self._stand
        result = replace(result, before=oldest, after=newest)
        if self._never_showed():
            risk = (1 - LEAST_RISE) ** newest.tests
            reason = "This rules out a failure rate of half a point at the bad end."
            return replace(
                result, verdict=Verdict.NONE, confidence=1 - risk, candidates=[], reason=reason
            )
        if stand.finding == Finding.UNKNOWN:
            return replace(result, verdict=Verdict.UNDECIDED, reason=self._undecided_reason())
        reason = "The bad end cannot be tested."
        if stand.finding == Finding.ALIKE:
            limit = "Older ones cannot be tested" if stand.position else "There is none older"
            reason = (
                f"The symptom goes back at least {counted(stand.back, 'version')}, to this one, "
                f"where {failures(oldest)}. {limit}."
            )
        return replace(
            result,
            verdict=Verdict.AMBIGUOUS,
            confidence=0.0,
            candidates=[self._version(stand)],
            reason=reason,
        )

    def _choose(self) -> tuple[str, Any]:
        if self.good_end:
            return super()._choose()
        return self._version(self._stand), self._version(self._stand)

    def _learn(self, key: Any, answer: Any) -> None:
        version, whole = self.version_of(key), self._segments.whole
        self._answers.append((version, answer, True))
        self._walk.add(self._all.position(version), answer)
        # A toss of a search that was given up is only an answer now.
        is_late = isinstance(key, list) and whole.inquiry.verdict == Verdict.UNDECIDED
        is_late = is_late and tuple(key[2]) != whole.bounds
        if version in self._members:
            super()._learn(version if is_late else key, answer)
        if self.good_end and not self._ends_are_alike():
            return
        if self.good_end:
            self._walk.refute(self._stand)
        earlier, self._stand = self.good_end, self._walk.stand()
        if self.good_end or earlier:
            self._search_from(self._stand.position if self.good_end else 0)

    def _hear_of(self, key: Any, answer: Any) -> None:
        self._answers.append((self.version_of(key), answer, False))
        if self.version_of(key) in self._members:
            super()._hear_of(key, answer)

    def _decided(self) -> bool:
        if self.good_end:
            return super()._decided()
        return self._stand.finding != Finding.UNKNOWN or self._never_showed()

    def _position(self, version: Any) -> int:
        return super()._position(version) if version in self._members else _OUTSIDE

    def _search_from(self, position: int) -> None:
        """All that is no ancestor of that version is suspected, on whichever branch."""
        versions = self._all.versions[position:]
        weights = [self._weights[version] for version in versions] if self._weights else []
        self._tries += bool(self.good_end)
        self._members = set(versions)
        share = 1 if self._tries <= 1 else 2**-self._tries
        self._begin(History(versions, self._parents), weights if any(weights[1:]) else None, share)
        for version, answer, was_asked in self._answers:
            if version in self._members:
                (super()._learn if was_asked else super()._hear_of)(version, answer)

    def _ends_are_alike(self) -> bool:
        inquiry = self._segments.whole.inquiry
        if inquiry.rule.named:
            return False
        good, bad = map(self._walk.ledger.own, (self._stand.position, self._all.size - 1))
        fails_too = good.failures >= _FAILURES_TO_REFUTE and good.rate >= _ALIKE * bad.rate
        return fails_too or inquiry.verdict == Verdict.NONE

    def _never_showed(self) -> bool:
        counts = self._walk.ledger.own(self._all.size - 1)
        return not counts.failures and counts.tests >= passes_to_clear(1 - self.confidence)

    def _version(self, stand: Stand) -> str:
        return str(self._all.versions[stand.position])
