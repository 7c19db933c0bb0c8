"""Versions as a graph: which candidates a test of each version asks about."""

import heapq
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from noisect.errors import InputError
from noisect.searches.base import checked_list
from noisect.searches.sets.tally import Spans, covers
from noisect.stats.rates import Ints

MAX_VERSIONS = 10_000_000


class History:
    """Versions by position: 0 is the good end, and position v > 0 is candidate v - 1.

    A graph is put in depth-first post-order from the bad end, first parents first. The ancestors
    of a mainline version are then all that precede it, and those of any other a few ranges.
    """

    def __init__(
        self, versions: Iterable[Any], parents: Mapping[Any, Iterable[Any]] | None = None
    ) -> None:
        if isinstance(versions, set | frozenset):
            raise InputError("A set has no order. Give the versions as a list, the good end first.")
        # A range that fits stays a range, which takes no memory.
        fits = isinstance(versions, range) and versions[1:] and not versions[MAX_VERSIONS:]
        self.versions: Sequence[Any] = (
            cast(range, versions) if fits else checked_list(versions, "version", 2, MAX_VERSIONS)
        )
        self.size = len(self.versions)
        # Where each position stood in the caller's list.
        self.given: Ints = np.arange(self.size)
        self._parents: list[Sequence[int]] | None = None
        # Positions _first[v] to v were first reached through v.
        self._first: Ints = np.ones(self.size, dtype=np.int64)
        self._spans: dict[int, Spans] = {}
        if parents is not None:
            self._arrange(parents)
        elif isinstance(self.versions[0], str):
            self.position(self.versions[0])  # Refuse a repeated name before any test is run.
        self.mainline = np.flatnonzero(self._first == 1)

    def position(self, version: Hashable) -> int:
        if version not in self._positions:
            raise InputError(f"{version!r} is not one of the versions being searched.")
        return self._positions[version]

    def parents(self, position: int) -> Sequence[int]:
        if self._parents is None:
            return (position - 1,) if position else ()
        return self._parents[position]

    def children(self, position: int) -> Sequence[int]:
        if self._parents is None:
            return (position + 1,) if position + 1 < self.size else ()
        sources, targets = self._edges_by_parent
        low, high = sources.searchsorted([position, position + 1])
        return list(targets[low:high].tolist())

    def spans(self, position: int) -> Spans:
        """The candidates that are the version or its ancestors."""
        if self._first[position] == 1:
            return np.array([0, position])
        if position not in self._spans:
            self._spans[position] = self._trace(position)
        return self._spans[position]

    def cuts(self, positions: Ints) -> Ints:
        """Every edge of these versions' spans."""
        if self._parents is None:
            return positions
        return np.concatenate([self.spans(position) for position in positions.tolist()])

    def holds(self, positions: Ints, candidates: Ints) -> NDArray[np.bool_]:
        """Whether each version (a row) holds each candidate (a column)."""
        holds = candidates < positions[:, None]
        for row in np.flatnonzero(self._first[positions] > 1):
            holds[row] = covers(self.spans(int(positions[row])), candidates)
        return holds

    def includes(self, position: int, ancestor: int) -> bool:
        return ancestor == 0 or bool(covers(self.spans(position), ancestor - 1))

    def around(self, candidates: Ints) -> list[Ints]:
        """The candidates themselves, their parents, and the merges that brought them in."""
        positions = candidates + 1
        if self._parents is None:
            return [positions, positions - 1]
        merges = self.mainline[self.mainline.searchsorted(positions)]
        parents = [parent for v in set(positions.tolist()) for parent in self._parents[v]]
        return [positions, merges, np.array(parents)]

    def mainline_around(self, first: int, last: int) -> tuple[int, int]:
        """The last mainline version before one position, and the first that holds another."""
        before, after = self.mainline.searchsorted([first, last])
        return int(self.mainline[before - 1]), int(self.mainline[after])

    def between(self, low: int, high: int) -> "History":
        """The positions from one mainline version to another that descend from the first."""
        if self._parents is None:
            return History(range(low, high + 1))
        kept = {low: self._parents[0]}
        for position in range(low + 1, high + 1):
            if any(parent in kept for parent in self._parents[position]):
                kept[position] = self._parents[position]
        return History(kept, kept)

    @cached_property
    def leads_to_next(self) -> NDArray[np.bool_]:
        """Whether each version's only child is the one at the next position."""
        leads = np.arange(self.size) < self.size - 1
        if self._parents is not None:
            parents, children = self._edges_by_parent
            leads[parents[children != parents + 1]] = False
        return leads

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return _index(self.versions)

    @cached_property
    def _edges_by_parent(self) -> tuple[Ints, Ints]:
        edges = np.array([(p, v) for v in range(self.size) for p in self.parents(v)])
        parents, children = edges[np.argsort(edges[:, 0])].T
        return np.ascontiguousarray(parents), children

    def _arrange(self, parents: Mapping[Any, Iterable[Any]]) -> None:
        given = _index(self.versions)
        above: list[Sequence[int]] = [
            tuple([given[p] for p in parents.get(version, ()) if p in given]) or (0,)
            for version in self.versions
        ]
        del given  # As large as the graph, and of no more use.
        unseen, entered = -1, -2
        place = [0] + [unseen] * (self.size - 1)
        order, first, stack = [0], [1] * self.size, [self.size - 1]
        while stack:
            index = stack.pop()
            if index < 0:
                place[~index] = len(order)
                order.append(~index)
            elif place[index] == unseen:
                place[index], first[index] = entered, len(order)
                stack.append(~index)
                stack.extend(reversed(above[index]))
            elif place[index] == entered:
                raise InputError(
                    f"{self.versions[index]!r} is its own ancestor. Check `parents` for a cycle."
                )
        if len(order) < self.size:
            stray = self.versions[place.index(unseen)]
            raise InputError(
                f"{stray!r} is not an ancestor of the last version, so it cannot be the culprit. "
                "List the bad end last, and only its ancestors before it."
            )
        self.versions = [self.versions[index] for index in order]
        self.given = np.array(order)
        self._first = np.array(first)[self.given]
        self._parents = [(), *[tuple([place[p] for p in above[index]]) for index in order[1:]]]
        starts = self._first.tolist()
        outward = [(v, p) for v, ps in enumerate(self._parents) for p in ps if 0 < p < starts[v]]
        self._outward_from, self._outward_to = np.array(outward, np.int64).reshape(-1, 2).T.copy()

    def _trace(self, position: int) -> Spans:
        edges: list[int] = []
        waiting, reached = [-position], position + 1
        while waiting and reached > 1:
            top = -heapq.heappop(waiting)
            if top >= reached:
                continue
            reached = int(self._first[top])
            if edges and edges[-1] == top:
                edges[-1] = reached - 1
            else:
                edges += [top, reached - 1]
            if reached > 1:
                low, high = self._outward_from.searchsorted([reached, top + 1])
                targets = self._outward_to[low:high]
                for target in targets[targets < reached].tolist():
                    heapq.heappush(waiting, -target)
        return np.array(edges[::-1])


def _index(versions: Sequence[Hashable]) -> dict[Hashable, int]:
    index = {version: position for position, version in enumerate(versions)}
    if len(index) < len(versions):
        twice = next(v for position, v in enumerate(versions) if index[v] != position)
        raise InputError(f"The version {twice!r} is listed twice. List each version once.")
    return index
