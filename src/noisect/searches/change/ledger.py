"""The passes and failures of a history, less those that another fault has caused."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from noisect.searches.change.breakage import Breakage, Stretch
from noisect.searches.change.history import History
from noisect.searches.change.skips import TRIES_IF_ERRATIC
from noisect.searches.change.symptom import Failure, Symptom, Way
from noisect.searches.sets.outcomes import Outcomes
from noisect.stats.rates import Counts


class VersionLedger(Outcomes):
    """Versions that are `broken` count as untestable, and so does a run that fails another way.

    Only the ancestors of the `ceiling`, if there is one, steer. `revisions` counts the times that
    earlier answers were read anew, and `retractions` those of them that were due to the symptom.
    """

    def __init__(self, history: History) -> None:
        self._history = history
        self.symptom = Symptom()
        self.breakage: Breakage | None = None
        self.stretches: list[Stretch] = []
        self.broken: set[int] = set()
        self.ceiling: int | None = None
        self.revisions = self.retractions = 0
        super().__init__(history.size - 1, history.spans)

    def reading(self, question: int, answer: Any) -> bool | None:
        return None if question in self.broken or self._is_other(answer) else bool(answer)

    def steers(self, question: int) -> bool:
        return self.ceiling is None or self._history.includes(self.ceiling, question)

    def add(self, question: int, answer: Hashable) -> None:
        at_bad_end = question == self._history.size - 1
        if at_bad_end and isinstance(answer, Failure):
            earlier = self.symptom.keys
            if self.symptom.learn(answer):
                counted = filter(earlier.match, self._failures(self.given))
                self.retractions += not all(map(self.symptom.shows, counted))
                self._revise()
        before = self._is_broken(question)
        super().add(question, answer)
        at_witness = self.breakage and question == self.breakage.witness
        if (
            at_witness or self._is_broken(question) != before
        ) and self._stretches() != self.stretches:
            self._revise()

    def skips(self) -> Counter[int]:
        """The skips that the answers which do not count amount to."""
        return self._other_runs() + Counter(dict.fromkeys(self.broken, TRIES_IF_ERRATIC))

    def own(self, version: int) -> Counts:
        """Its runs and those with the symptom, even if it is broken."""
        counted = [(a, n) for a, n in self.given.get(version, {}).items() if not self._is_other(a)]
        return Counts(sum(n * bool(answer) for answer, n in counted), sum(n for _, n in counted))

    def other_runs(self, version: int) -> int:
        return sum(n for answer, n in self.given.get(version, {}).items() if self._is_other(answer))

    def other_ways(self, versions: Iterable[int]) -> Counter[Way]:
        """How the runs of these versions failed, where that was not the symptom."""
        ways: Counter[Way] = Counter()
        for version in versions:
            for answer, count in self.given.get(version, {}).items():
                if isinstance(answer, Failure) and not self.symptom.shows(answer):
                    ways.update(dict.fromkeys(answer.ways, count))
        return ways

    def ways_of(self, versions: Iterable[int]) -> set[Way]:
        return {way for failure in self._failures(versions) for way in failure.ways}

    def adopt(self, ways: Iterable[Way]) -> None:
        self.symptom.adopt(ways)
        self._revise()

    def look_past(self, breakage: Breakage | None) -> None:
        self.breakage, self.ceiling = breakage, None
        self._revise()

    def look_before(self, ceiling: int | None) -> None:
        self.ceiling = ceiling
        self._revise()

    def _failures(self, versions: Iterable[int]) -> Iterator[Failure]:
        answers = (answer for version in versions for answer in self.given.get(version, ()))
        return (answer for answer in answers if isinstance(answer, Failure))

    def _is_other(self, answer: Any) -> bool:
        return isinstance(answer, Failure) and not self.symptom.shows(answer)

    def _other_runs(self) -> Counter[int]:
        return +Counter({version: self.other_runs(version) for version in self.given})

    def _is_broken(self, version: int) -> bool | None:
        breakage = self.breakage
        return (
            breakage.is_broken(self.own(version), self.own(breakage.witness)) if breakage else None
        )

    def _stretches(self) -> list[Stretch]:
        if not self.breakage:
            return []
        witness, includes = self.breakage.witness, self._history.includes
        return self.breakage.stretches({v: self.own(v) for v in self.given if includes(witness, v)})

    def _revise(self) -> None:
        self.stretches = self._stretches()
        self.broken = {v for first, last, _ in self.stretches for v in range(first, last + 1)}
        self.revisions += 1
        self.recount()
