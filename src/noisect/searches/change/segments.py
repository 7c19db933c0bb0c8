"""Stretches of a history, each with its own inquiry, for finding one change after another."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from noisect.searches.base import Verdict
from noisect.searches.change.history import History
from noisect.searches.change.wording import VersionInquiry, conclude
from noisect.stats.rates import Floats, Ints

Bounds = tuple[int, int]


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
    """`begin(history, hints)` makes an inquiry. Only that of the whole history gets the hints."""

    def __init__(
        self,
        history: History,
        begin: Callable[[History, Floats | None], VersionInquiry],
        hints: Floats | None,
        find_all: bool,
    ) -> None:
        self._history, self._begin, self._find_all = history, begin, find_all
        self.whole = Segment((0, history.size - 1), np.arange(history.size), begin(history, hints))
        self._known = {self.whole.bounds: self.whole}
        self._parts: dict[Bounds, list[Bounds]] = {}

    def __getitem__(self, bounds: Bounds) -> Segment:
        if bounds not in self._known:
            part = self._history.between(*bounds)
            self._known[bounds] = Segment(bounds, np.array(part.versions), self._begin(part, None))
        return self._known[bounds]

    def __iter__(self) -> Iterator[Segment]:
        """Each segment that the verdicts so far call for, each before its parts."""
        waiting = [self.whole]
        while waiting:
            yield (segment := waiting.pop())
            if self._find_all and segment.inquiry.verdict == Verdict.FOUND:
                waiting += [self[bounds] for bounds in self._split(segment)]
            else:
                self._parts.pop(segment.bounds, None)

    def current(self) -> Segment | None:
        return next((s for s in self if s.inquiry.verdict == Verdict.UNDECIDED), None)

    def _split(self, segment: Segment) -> list[Bounds]:
        """The mainline after the change came in, and that before."""
        if segment.bounds not in self._parts:
            low, high = segment.bounds
            found = segment.positions[conclude(segment.inquiry).candidates + 1]
            before, after = self._history.mainline_around(int(found.min()), int(found.max()))
            self._parts[segment.bounds] = [b for b in ((after, high), (low, before)) if b[0] < b[1]]
        return self._parts[segment.bounds]
