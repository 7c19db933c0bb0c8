"""Answers about sets of candidates, counted for each run of candidates that they treat alike."""

import numpy as np
from numpy.typing import NDArray

from noisect.stats.rates import Counts, Ints

# A set of candidates as rising edges a0, b0, a1, b1 ...: the union of the ranges [a, b).
Spans = Ints


def covers(spans: Spans, candidates: Ints | int) -> NDArray[np.bool_]:
    return np.asarray(spans.searchsorted(candidates, side="right") & 1, dtype=bool)


class Tally:
    """Cell i holds candidates edges[i] to edges[i + 1], which no question so far has split.

    `inside[i]` is the [failures, passes] of the questions that held the cell. The work of an
    answer so depends on how many cells there are, not on how many candidates or answers.
    """

    def __init__(self, size: int) -> None:
        self.edges: Ints = np.array([0, size])
        self.inside: Ints = np.zeros((1, 2), dtype=np.int64)
        self.total: Ints = np.zeros(2, dtype=np.int64)

    def add(self, spans: Spans, failures: int, passes: int) -> None:
        # Arrays are replaced, never changed, so a shallow copy of a tally is a snapshot.
        if (self.edges[self.edges.searchsorted(spans)] != spans).any():
            edges = np.union1d(self.edges, spans)
            self.inside = self.inside[self.cell_of(edges[:-1])]
            self.edges = edges
        counts = np.array([failures, passes])
        self.inside = self.inside + covers(spans, self.edges[:-1])[:, None] * counts
        self.total = self.total + counts

    def cell_of(self, candidates: Ints | int) -> Ints:
        return np.asarray(self.edges.searchsorted(candidates, side="right") - 1)

    def split(self, candidate: int) -> tuple[Counts, Counts]:
        """The counts of the questions without the candidate, and of those with it."""
        inside = self.inside[self.cell_of(candidate)]
        return Counts.of(self.total - inside), Counts.of(inside)
