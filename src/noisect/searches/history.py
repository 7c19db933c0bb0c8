"""Versions as a graph: which candidates a test of each version asks about."""

import heapq
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from noisect.beliefs.tally import Ints, Spans, covers
from noisect.errors import InputError

MAX_VERSIONS = 10_000_000


class History:
    """Versions by position: 0 is the good end, and position v > 0 is candidate v - 1.

    A graph is put in depth-first post-order from the bad end, first parents first. The ancestors
    of a mainline version are then all that precede it, and those of any other a few ranges.
    """

    def __init__(
        self, versions: Sequence[Any], parents: Mapping[Any, Iterable[Any]] | None = None
    ) -> None:
        self.size = len(versions)
        if self.size < 2:
            raise InputError(
                f"A search needs at least 2 versions, the good end first and the bad end last; "
                f"got {self.size}."
            )
        if self.size > MAX_VERSIONS:
            raise InputError(f"{self.size:,} versions is past the limit of {MAX_VERSIONS:,}.")
        self.versions = versions
        # Where each position stood in the caller's list.
        self.given: Ints = np.arange(self.size)
        self._parents: list[Sequence[int]] | None = None
        # Positions _first[v] to v were first reached through v.
        self._first: Ints = np.ones(self.size, dtype=np.int64)
        self._spans: dict[int, Spans] = {}
        if parents is not None:
            self._arrange(parents)
        self._mainline = np.flatnonzero(self._first == 1)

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

    def all_spans(self, positions: Ints) -> tuple[Ints, Ints]:
        """Several versions' spans end to end, and where each version's begin."""
        if (self._first[positions] == 1).all():
            edges = np.zeros(2 * len(positions), dtype=np.int64)
            edges[1::2] = positions
            return edges, np.arange(0, len(edges), 2)
        each = [self.spans(position) for position in positions.tolist()]
        return np.concatenate(each), np.cumsum([0, *map(len, each[:-1])])

    def includes(self, position: int, ancestor: int) -> bool:
        return ancestor == 0 or bool(covers(self.spans(position), ancestor - 1))

    def around(self, positions: Ints) -> list[Ints]:
        """The versions themselves and their nearest alternatives as questions."""
        if self._parents is None:
            return [positions, positions - 1]
        merges = self._mainline[self._mainline.searchsorted(positions)]
        parents = [parent for v in set(positions.tolist()) for parent in self._parents[v]]
        return [positions, merges, np.array(parents)]

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return {version: position for position, version in enumerate(self.versions)}

    @cached_property
    def _edges_by_parent(self) -> tuple[Ints, Ints]:
        edges = np.array([(p, v) for v in range(self.size) for p in self.parents(v)])
        parents, children = edges[np.argsort(edges[:, 0])].T
        return np.ascontiguousarray(parents), children

    def _arrange(self, parents: Mapping[Any, Iterable[Any]]) -> None:
        given = {version: index for index, version in enumerate(self.versions)}
        if len(given) < self.size:
            raise InputError("A version is listed twice. List each version of a graph once.")
        above: list[Sequence[int]] = [
            tuple(given[p] for p in parents.get(version, ()) if p in given) or (0,)
            for version in self.versions
        ]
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
        self._parents = [(), *(tuple(place[p] for p in above[index]) for index in order[1:])]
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
