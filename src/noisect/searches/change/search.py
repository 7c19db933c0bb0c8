"""Which version changed how often a test fails, or what it measures?"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from noisect.display.text import SUSPECTS
from noisect.errors import InputError
from noisect.searches.base import Search, Subject, Verdict, Worse, checked_switch_cost
from noisect.searches.change.history import History
from noisect.searches.change.metric_rule import MetricRule, check_reading
from noisect.searches.change.outcome_rule import OutcomeRule
from noisect.searches.change.results import Change, ChangeProgress, ChangeResult, Direction
from noisect.searches.change.scope import checked_hints
from noisect.searches.change.segments import Segment, Segments, Sequel
from noisect.searches.change.symptom import Failure, Way
from noisect.searches.change.wording import IS_PART, Conclusion, VersionInquiry, after_comparing
from noisect.searches.sets.confirming import Note
from noisect.searches.sets.inquiry import Inquiry
from noisect.searches.sets.outcomes import check_outcome
from noisect.searches.sets.steering import Workers
from noisect.stats import shares
from noisect.stats.rates import Counts, Floats, Ints

# The least changes worth a search, unless `min_effect` is given: doubled odds, or 2% of a reading.
LEAST_ODDS, LEAST_SHARE = 2.0, 0.02


class ChangeSearch(Search[Subject, ChangeResult[Subject]]):
    """Finds the first version whose failure rate differs. Neither rate need be known.

    An answer is True for a failure, False for a pass, and None for a skip. docs/verdicts.md has
    the method. `ready` may be set to a function that lists the versions which cost no switch.

    Args:
        versions: From the good end, which is never the culprit, to the bad end.
        parents: For a graph, each version's parents. One with none listed follows the good end.
        weights: Hints, one a version. They steer, and play no part in the verdict.
        metric: Answers are measurements, and the culprit is a step in them.
        worse: With `metric`, which readings are the bad ones. It sets a result's `direction`.
        strict: Also prove that the culprit accounts for the whole difference between the ends.
        find_all: Go on to each further change.
        min_effect: What `none` rules out: a factor on the failure odds (2), or with `metric` a
            share of the reading (0.02).
        switch_cost: The cost of going to another version, in tests.
        confidence: How often the verdict must be right.
        budget: The most tests to ask for, or None for no limit.
        seed: Makes the search's own choices repeat.

    Example:
        >>> search = ChangeSearch(range(100), seed=0)
        >>> while not search.done:
        ...     for question in search.ask():
        ...         search.tell(question, question.subject >= 71)
        >>> search.result.culprit
        71
    """

    def __init__(
        self,
        versions: Iterable[Subject],
        *,
        parents: Mapping[Subject, Iterable[Subject]] | None = None,
        weights: Sequence[float] | None = None,
        metric: bool = False,
        worse: Literal["higher", "lower"] = "higher",
        strict: bool = False,
        find_all: bool = False,
        min_effect: float | None = None,
        switch_cost: float = 0,
        confidence: float = 0.95,
        budget: int | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(confidence=confidence, budget=budget, seed=seed)
        self.switch_cost = checked_switch_cost(switch_cost)
        if worse not in (("higher", "lower") if metric else ("higher",)):
            raise InputError(f'worse must be "higher", or with metric "lower"; got {worse!r}.')
        self.metric = metric
        self.worse: Worse = worse
        self.ready: Callable[[], Iterable[Subject]] | None = None
        least = (LEAST_SHARE if metric else LEAST_ODDS) if min_effect is None else min_effect
        self._least_effect = least
        # Going on to each change clears what lies between them, and so proves as much as `strict`.
        self._sequel = (
            Sequel.FURTHER_CHANGES if find_all else Sequel.COMPARISONS if strict else None
        )
        self._begin(History(versions, parents), weights)
        # The versions that a coin chose between, for the tests under way. Which worker runs such a
        # test must not depend on the choice.
        self.tossed: frozenset[Subject] = frozenset()

    def check_answer(self, answer: Any) -> bool | float | Failure | None:
        if isinstance(answer, Failure) and not self.metric:
            return answer
        return check_reading(answer) if self.metric else check_outcome(answer)

    def version_of(self, key: Any) -> Subject:
        """The version that a question's key, as a journal keeps it, asked about."""
        version: Subject = self._history.versions[self._place(key)]
        return version

    def share_of(self, version: Subject) -> float:
        """How far along the range a version lies: 0 at the good end, and 1 at the bad."""
        return self._history.position(version) / (self._history.size - 1)

    def changed(self, version: Subject) -> bool:
        """Whether a version holds the culprit, or until then the leading suspect."""
        rule = self._segments.whole.inquiry.rule
        leader = rule.named.candidate if rule.named else rule.known.belief.suspects.leader
        return self._history.includes(self._history.position(version), leader + 1)

    def shows(self, ways: tuple[Way, ...]) -> bool:
        """Whether a run that failed in these ways has the symptom."""
        rule = self._segments.whole.inquiry.rule
        return not ways or isinstance(rule, MetricRule) or rule.ledger.symptom.shows(Failure(ways))

    def at_ends(self) -> tuple[Counts, Counts]:
        """The passes and failures so far at the outermost versions that can be tested."""
        return (Counts(), Counts()) if self.metric else self._segments.whole.inquiry.rule.at_ends()

    def restore(self, records: Iterable[tuple[int, Any, Any]], *, tested: bool = True) -> None:
        super().restore(records, tested=tested)
        for segment in self._segments:
            segment.inquiry.rule.resume()

    def progress(self, bins: int = 60) -> ChangeProgress:
        segment = self._segments.current() or self._segments.whole
        belief = segment.inquiry.known.belief
        chances = np.zeros(self._history.size - 1)
        chances[segment.positions[1:] - 1] = belief.suspects.probabilities()
        slices = np.unique(np.arange(bins) * len(chances) // bins)
        top = np.argpartition(-chances, min(SUSPECTS, len(chances)) - 1)[:SUSPECTS]
        top = top[np.argsort(-chances[top])]
        before, after = belief.levels()
        return ChangeProgress(
            np.add.reduceat(chances, slices).tolist(),
            list(zip(self._versions(top + 1), chances[top].tolist(), strict=True)),
            belief.suspects.nobody,
            before,
            after,
            segment.inquiry.rule.tests_left(),
        )

    @property
    def result(self) -> ChangeResult[Subject]:
        """The whole range decides the verdict. `find_all` adds to `changes` from its parts."""
        ends = self._segments.concluded()
        first, strict = ends[0][1], self._segments.sequel == Sequel.COMPARISONS
        changes, candidates = self._changes(ends[:1] if strict else ends)
        verdict, reason = self._segments.whole.inquiry.verdict, first.reason
        is_part = first.is_part or len(changes) > 1
        if self._segments.current() or self._upheaval():
            verdict, reason = Verdict.UNDECIDED, self._undecided_reason()
        elif len(first.candidates) != (verdict == Verdict.FOUND):
            verdict = Verdict.AMBIGUOUS
        elif len(candidates) > len(changes):
            reason += " Another change may lie among `candidates` that can't be tested."
        elif strict and verdict == Verdict.FOUND:
            verdict, remark = after_comparing(segment.inquiry.verdict for segment, _ in ends[1:])
            reason, is_part = f"{reason} {remark}", remark == IS_PART
        elif is_part and len(changes) == 1:
            reason += f" {IS_PART}"
        risk = max(1 - end.confidence for _, end in ends)
        return ChangeResult(
            verdict=verdict,
            culprit=changes[0].version if verdict == Verdict.FOUND else None,
            confidence=1 - risk / (self._error_share if verdict != Verdict.UNDECIDED else 1),
            candidates=candidates,
            tests=self.tests,
            switches=self.switches,
            reason=reason,
            stopped=self.stopped,
            direction=None if first.rose is None else self._direction(first),
            before=first.before,
            after=first.after,
            step=first.step,
            changes=changes,
            is_part=is_part,
            symptom=first.symptom,
            other_failures=first.other_failures,
        )

    def _begin(self, history: History, weights: Sequence[float] | None, share: float = 1) -> None:
        """Search this history from nothing, with this `share` of the allowed error."""
        self._history, hints = history, None if weights is None else checked_hints(weights, history)
        self._error_share = share * (shares.STRICT if self._sequel == Sequel.COMPARISONS else 1)
        confidence = 1 - self._error_share * (1 - self.confidence)
        begin = partial(_inquiry, self.metric, self._least_effect, confidence)
        self._segments = Segments(history, begin, hints, self._sequel)

    def _changes(
        self, ends: list[tuple[Segment, Conclusion]]
    ) -> tuple[list[Change[Subject]], list[Subject]]:
        """The changes that have been traced to one version, and all the candidates."""
        changes: list[Change[Subject]] = []
        candidates: list[Subject] = []
        for segment, end in ends:
            versions = self._versions(segment.positions[end.candidates + 1])
            candidates += versions
            if end.rose is not None and len(versions) == 1:
                step = end.step and replace(end.step, whole=None if changes else end.step.whole)
                direction = self._direction(end)
                changes.append(Change(versions[0], direction, end.before, end.after, step))
        return changes, candidates

    def _direction(self, conclusion: Conclusion) -> Direction:
        return "worse" if conclusion.rose != (self.worse == "lower") else "better"

    def _choose(self) -> tuple[Subject, Any]:
        segment = self._segments.current()
        assert segment is not None
        planned = None if self.switch_cost else segment.inquiry.planned()
        at, note = planned or segment.inquiry.next(self._workers(segment), self._rng)
        version = self._history.versions[position := int(segment.positions[at])]
        # A name means the same in any journal; anything else may not be JSON.
        key = version if isinstance(version, str) else position
        if note and note.toss and self.ready:
            self._note_toss(segment.positions[list(note.pair)])
        plain = note is None and segment is self._segments.whole
        return version, key if plain else [key, note and note.stored(), list(segment.bounds)]

    def _note_toss(self, positions: Ints) -> None:
        earlier = self.tossed if any(isinstance(key, list) for key in self._waiting()) else ()
        self.tossed = frozenset((*earlier, *self._versions(positions)))

    def _workers(self, segment: Segment) -> Workers:
        def local(positions: Iterable[int]) -> list[int]:
            return [at for position in positions if (at := segment.local(position)) is not None]

        ready = map(self._position, self.ready()) if self.ready else self._idle_places()
        held = [(local([self._place(key)]), answer) for key, answer in self._early()]
        return Workers(
            self.switch_cost,
            set(local(ready)) if self.switch_cost else (),
            Counter(local(map(self._place, self._waiting()))),
            [(at[0], answer) for at, answer in held if at and answer is not None],
            (self._batch, self._unserved) if self.switch_cost and not self.ready else (1, 1),
        )

    def _place(self, key: Any) -> int:
        name = key[0] if isinstance(key, list) else key
        return self._position(name) if isinstance(name, str) else int(name)

    def _position(self, version: Any) -> int:
        return self._history.position(version)

    def _learn(self, key: Any, answer: Any) -> None:
        segment, note = self._segments.whole, None
        if isinstance(key, list):
            _, noted, (low, high) = key
            segment, note = self._segments[low, high], Note(*noted) if noted else None
        at = segment.local(self._place(key))
        assert at is not None
        segment.inquiry.add(at, answer, note)

    def _hear_of(self, key: Any, answer: Any) -> None:
        """It only steers, even if another search's coin drew it."""
        rule = self._segments.whole.inquiry.rule
        if answer is None or isinstance(rule, MetricRule):
            self._learn(self._place(key), answer)
        else:
            rule.outcomes.add_past(self._place(key), bool(answer))
            rule.known.resurvey()

    def _upheaval(self) -> str | None:
        segment = self._segments.current() or self._segments.whole
        return segment.inquiry.rule.upheaval()

    def _decided(self) -> bool:
        return self._segments.current() is None

    def _versions(self, positions: Ints) -> list[Subject]:
        return [self._history.versions[position] for position in positions.tolist()]


def _inquiry(
    metric: bool,
    min_effect: float,
    confidence: float,
    history: History,
    hints: Floats | None,
    is_comparison: bool,
) -> VersionInquiry:
    if metric:
        return Inquiry(MetricRule(history, hints, min_effect, confidence))
    return Inquiry(OutcomeRule(history, hints, min_effect, confidence, must_pass=not is_comparison))
