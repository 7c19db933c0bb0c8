"""Stretches of a history, each with its own inquiry: for further changes, or to rule them out."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from noisect.searches.base import Verdict
from noisect.searches.change.history import History
from noisect.searches.change.metric_rule import MetricRule
from noisect.searches.change.wording import Conclusion, VersionInquiry, conclude
from noisect.stats.rates import Floats, Ints

Bounds = tuple[int, int]


class Sequel(Enum):
    """What follows a change that has been found."""

    FURTHER_CHANGES = auto()  # in the mainline before it, and after it
    COMPARISONS = auto()  # of its parents with the good end, and of itself with the bad end


@dataclass
class Segment:
    """`positions[v]` is where the inquiry's version v lies in the whole history."""

    bounds: Bounds
    positions: Ints
    inquiry: VersionInquiry

    def local(self, position: int) -> int | None:
        if position < len(self.positions) and self.positions[position] == position:
            return position
        at = np.flatnonzero(self.positions == position)
        return int(at[0]) if len(at) else None


class Segments:
    """`begin(history, hints, is_comparison)` makes an inquiry. Only the whole gets the hints."""

    def __init__(
        self,
        history: History,
        begin: Callable[[History, Floats | None, bool], VersionInquiry],
        hints: Floats | None,
        sequel: Sequel | None,
    ) -> None:
        self._history, self._begin, self.sequel = history, begin, sequel
        inquiry = begin(history, hints, False)
        self.whole = Segment((0, history.size - 1), np.arange(history.size), inquiry)
        self._known = {self.whole.bounds: self.whole}
        self._parts: dict[Bounds, list[Bounds]] = {}

    def __getitem__(self, bounds: Bounds) -> Segment:
        if bounds not in self._known:
            compares = self.sequel == Sequel.COMPARISONS
            part = History(bounds) if compares else self._history.between(*bounds)
            inquiry = self._begin(part, None, compares)
            self._known[bounds] = Segment(bounds, np.array(part.versions), inquiry)
        return self._known[bounds]

    def __iter__(self) -> Iterator[Segment]:
        """Each segment that the verdicts so far call for, each before its parts."""
        waiting = [self.whole]
        while waiting:
            yield (segment := waiting.pop())
            if segment.inquiry.verdict != Verdict.FOUND:
                self._parts.pop(segment.bounds, None)
            elif self.sequel == Sequel.FURTHER_CHANGES or self.looks_past:
                waiting += [self[bounds] for bounds in self._split(segment)]
            elif self.sequel == Sequel.COMPARISONS and segment is self.whole:
                waiting += [self[bounds] for bounds in self._comparisons()]
            elif self.sequel == Sequel.COMPARISONS:
                return  # One that differs is enough.

    @property
    def looks_past(self) -> bool:
        """Whether it goes on unasked, since the step in measurements that it found was undone."""
        rule, found = self.whole.inquiry.rule, self.whole.inquiry.verdict == Verdict.FOUND
        return self.sequel is None and found and isinstance(rule, MetricRule) and rule.is_undone

    def concluded(self) -> list[tuple[Segment, Conclusion]]:
        """What each has concluded. The first is the one that answers the user's question."""
        ends = [(segment, conclude(segment.inquiry)) for segment in self]
        whole = ends[0][1].step.whole if ends[0][1].step else None
        if self.looks_past and whole is not None and not self.current():
            ends.sort(
                key=lambda end: abs(step.effect - whole) if (step := end[1].step) else math.inf
            )
        return ends

    def current(self) -> Segment | None:
        if self.whole.inquiry.verdict == Verdict.UNDECIDED:  # It is asked several times a test.
            return self.whole
        return next((s for s in self if s.inquiry.verdict == Verdict.UNDECIDED), None)

    def _split(self, segment: Segment) -> list[Bounds]:
        """The mainline after the change came in, and that before."""
        if segment.bounds not in self._parts:
            low, high = segment.bounds
            found = segment.positions[conclude(segment.inquiry).candidates + 1]
            before, after = self._history.mainline_around(int(found.min()), int(found.max()))
            self._parts[segment.bounds] = [b for b in ((after, high), (low, before)) if b[0] < b[1]]
        return self._parts[segment.bounds]

    def _comparisons(self) -> list[Bounds]:
        rule = self.whole.inquiry.rule
        assert rule.named is not None
        first, last = rule.known.scope.outermost
        sides = (((version, last), (first, parent)) for parent, version in rule.named.pairs)
        return list(dict.fromkeys(b for both in sides for b in both if b[0] != b[1]))
