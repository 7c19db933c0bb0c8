"""The dyadic posterior (section 4.2 of "Twenty questions with noise"), one log-odds a digit.

Each piece of the prior is cut at the share u*, then each part again, and so on. A point's digit n
is 0 on the left of cut n and 1 on the right. Digits are independent, before and after answers.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from heapq import heappop, heappush
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noisect.errors import InputError
from noisect.published.channels import Channel, as_floats, checked_channel
from noisect.published.density import relative_log_likelihoods
from noisect.published.priors import PiecewiseConstant, as_prior

MOST_DIGITS = 20_000  # Exact arithmetic on a cell takes the square of its digits in time.
# Deeper than this, rounding leaves most points in doubt.
_FLOAT_DIGITS = 40
_NEAR_A_CUT = 1e-13  # Rounding could put such a point on the wrong side, so it is placed exactly.


class Digits:
    """The posterior over the cells that `count` digits make.

    A cell's name is its piece's number followed by its digits in binary, so names rise from left
    to right. Points may be Fractions, since a float fixes only some 53 digits.
    """

    def __init__(self, channel: Channel, prior: Any = (0.0, 1.0), count: int = 0) -> None:
        self.channel, self.prior = checked_channel(channel), as_prior(prior)
        if not isinstance(self.prior, PiecewiseConstant):
            raise InputError("The dyadic policy needs (low, high) or a PiecewiseConstant prior.")
        self.share = u = channel.optimal_mass
        self._log_shares = math.log(u), math.log1p(-u)
        self._prior_odds = math.log(u / (1 - u))
        edges = self.prior.edges
        self._edges = [Fraction(edge) for edge in edges.tolist()]
        self._log_masses = self.prior.log_mass(edges[:-1], edges[1:])
        self._pieces: list[int] = np.flatnonzero(self._log_masses > -np.inf).tolist()
        heights = self.prior.log_density(edges[self._pieces])
        self.entropy = -float(np.exp(self._log_masses[self._pieces]) @ heights) / math.log(2)
        self.log_odds: list[float] = []
        self.grow(count)

    @property
    def count(self) -> int:
        return len(self.log_odds)

    def grow(self, count: int) -> None:
        """Have at least `count` digits. A new digit splits every cell, and so renames it."""
        self.log_odds += [self._prior_odds] * (checked_count(count, "questions") - self.count)

    def update(self, digit: int, answer: ArrayLike) -> None:
        """Take in an answer to "is this digit 0?". An impossible one changes nothing."""
        log_f0, log_f1 = relative_log_likelihoods(self.channel, answer)
        self.grow(checked_count(digit, "digit") + 1)
        before = self.log_odds[digit]
        after = before + log_f1 - log_f0
        if math.isnan(after):
            raise InputError(
                f"The answer {answer!r} contradicts an earlier one under this channel. "
                "Use a channel that allows for such an error."
            )
        self.log_odds[digit] = after
        self.entropy += self._divergence(before) - self._divergence(after)

    def cells(self) -> Iterator[tuple[int, float]]:
        """Each (cell, natural log of its probability), lazily and most probable first."""
        return ((cell, log_p) for (cell,), log_p in joint_cells([self]))

    def cell_of(self, x: float | Fraction) -> int:
        """The cell that holds a point."""
        cell = self._locate(_exact(x), self.count)
        if cell is None:
            raise InputError(f"{x} is outside the prior. Give a point that it allows.")
        return cell

    def bounds(self, cell: int, count: int | None = None) -> tuple[Fraction, Fraction]:
        """The exact [low, high) of a cell of `count` digits, by default all of them."""
        count = self.count if count is None else count
        if not (isinstance(cell, Integral) and 0 <= int(cell) >> count < len(self._log_masses)):
            raise InputError(f"{cell!r} names no cell. Take one from cells() or cell_of().")
        cell, (left, whole) = int(cell), self.share.as_integer_ratio()
        offset, width = 0, 1
        for place in reversed(range(count)):
            right = cell >> place & 1
            offset = offset * whole + right * left * width
            width *= whole - left if right else left
        low, high = self._edges[cell >> count : (cell >> count) + 2]
        unit = (high - low) / whole**count
        return low + offset * unit, low + (offset + width) * unit

    def intervals(self, digit: int) -> Iterator[tuple[Fraction, Fraction]]:
        """Where a digit is 0, lazily from left to right."""
        for piece in self._pieces:
            for cell in range(piece << digit + 1, piece + 1 << digit + 1, 2):
                yield self.bounds(cell, digit + 1)

    def digit(self, digit: int, x: Any) -> Any:
        """One digit of each point, exactly: 0 or 1, or -1 outside the prior."""
        points, edges = as_floats(x, "A point").ravel(), self.prior.edges
        values, doubtful = np.full(points.shape, -1), np.ones(points.shape, dtype=bool)
        given = np.asarray(x)
        if digit < _FLOAT_DIGITS and given.dtype != object:
            doubtful = self.prior.log_density(points) > -np.inf
            within = np.flatnonzero(doubtful)
            piece = edges.searchsorted(points[within], side="right") - 1
            offset, width = (points[within] - edges[piece]) / np.diff(edges)[piece], 1.0
            nearest = np.full(len(within), np.inf)
            for _ in range(digit + 1):
                nearest = np.minimum(nearest, np.abs(offset - self.share * width))
                right, offset, width = _descend(offset, width, self.share, 1)
            values[within], doubtful[within] = right, nearest < _NEAR_A_CUT
        # A rounded depth lets questions share the work on a point.
        depth = 1 << digit.bit_length()
        for index in np.flatnonzero(doubtful):
            cell = self._locate(_exact(given.item(index)), depth)
            values[index] = -1 if cell is None else cell >> depth - 1 - digit & 1
        return values.reshape(given.shape)[()]

    def log_density(self, x: Any) -> Any:
        """The natural log of the density, which stays finite where the density would not."""
        as_floats(x, "x")
        gains = np.array([_log_sides(odds) for odds in self.log_odds]).reshape(-1, 2)
        gains -= self._log_shares
        given, places = np.asarray(x), np.arange(self.count)
        logs = np.full(given.size, -np.inf)
        for index, point in enumerate(given.ravel().tolist()):
            if (cell := self._locate(_exact(point), self.count)) is not None:
                digits = [cell >> place & 1 for place in reversed(range(self.count))]
                height = self.prior.log_density(self.prior.edges[cell >> self.count])
                logs[index] = height + gains[places, digits].sum()
        return logs.reshape(given.shape)[()]

    def density(self, x: Any) -> Any:
        return np.exp(self.log_density(x))

    def _locate(self, x: Fraction | float, count: int) -> int | None:
        piece = bisect_right(self._edges, x) - 1
        if not 0 <= piece < len(self._log_masses) or self._log_masses[piece] == -np.inf:
            return None
        low, high = self._edges[piece : piece + 2]
        return piece << count | _expand((x - low) / (high - low), self.share, count)

    def _divergence(self, log_odds: float) -> float:
        """D(B(posterior), B(u*)) in bits: what a digit takes off the entropy (eq. 18)."""
        pairs = zip(_log_sides(log_odds), self._log_shares, strict=True)
        return sum(math.exp(p) * (p - u) for p, u in pairs if p > -math.inf) / math.log(2)

    def _fields(self) -> Iterator[tuple[int, list[tuple[float, int]]]]:
        """The independent parts of a name: (lowest bit, [(log probability, value), ...])."""
        yield self.count, [(float(self._log_masses[piece]), piece) for piece in self._pieces]
        for place, odds in enumerate(reversed(self.log_odds)):
            yield place, list(zip(_log_sides(odds), (0, 1), strict=True))


def joint_cells(coordinates: Sequence[Digits]) -> Iterator[tuple[tuple[int, ...], float]]:
    """Each (a cell for each coordinate, log probability), most probable first (Lemma 3).

    Cells that the answers rule out come last. Those that the prior rules out are left out.
    """
    fields, spans, start = [], [], 0
    for digits in coordinates:
        fields += [(start + place, values) for place, values in digits._fields()]
        bits = digits.count + len(digits.prior.edges).bit_length()
        spans.append((start, (1 << bits) - 1))
        start += bits
    return (
        (tuple([name >> place & mask for place, mask in spans]), log_p)
        for name, log_p in _best_first(fields)
    )


def checked_count(count: Any, name: str) -> int:
    if not (isinstance(count, Integral) and 0 <= int(count) <= MOST_DIGITS):
        raise InputError(f"{name} must be a whole number from 0 to {MOST_DIGITS:,}; got {count!r}.")
    return int(count)


def _best_first(fields: list[tuple[int, list[tuple[float, int]]]]) -> Iterator[tuple[int, float]]:
    """Names in order, as sets of changes to the best one, with fields sorted by cheapest change.

    Every set has one parent that costs no more, so the heap grows by at most two a name.
    """
    best, log_best, changes = 0, 0.0, []
    for place, values in fields:
        (log_top, top), *rest = sorted(values, key=lambda value: -value[0])
        best, log_best = best | top << place, log_best + log_top
        if rest:
            changes.append([(log_top - log_p, top ^ value, place) for log_p, value in rest])
    changes.sort(key=lambda options: options[0][0])
    heap: list[tuple[float, int, int, int, float, int]] = []

    def offer(field: int, option: int, cost: float, name: int) -> None:
        if field < len(changes) and option < len(changes[field]):
            extra, flip, place = changes[field][option]
            heappush(heap, (cost + extra, name ^ flip << place, field, option, cost, name))

    yield best, log_best
    offer(0, 0, 0.0, best)
    while heap:
        cost, name, field, option, cost_without, name_without = heappop(heap)
        yield name, log_best - cost
        offer(field + 1, 0, cost, name)
        offer(field, option + 1, cost_without, name_without)
        if option == 0:
            offer(field + 1, 0, cost_without, name_without)


def _descend(offset: Any, width: Any, left: float, whole: int) -> tuple[Any, Any, Any]:
    """Cut a cell at left / whole: the side of a point, and its offset in and width of that side."""
    offset, cut = offset * whole, left * width
    right = offset >= cut
    return right, offset - right * cut, width * (left + right * (whole - 2 * left))


@lru_cache(maxsize=256)
def _expand(position: Fraction, share: float, count: int) -> int:
    """The first digits of a position in [0, 1), in whole numbers so that nothing rounds."""
    (offset, width), ratio, name = position.as_integer_ratio(), share.as_integer_ratio(), 0
    for _ in range(count):
        right, offset, width = _descend(offset, width, *ratio)
        name = name << 1 | right
    return name


def _exact(x: Any) -> Fraction | float:
    if isinstance(x, int | Fraction):
        return Fraction(x)
    point = as_floats(x, "A point")
    if point.ndim:
        raise InputError(f"Give one point at a time; got {x!r}.")
    return Fraction(float(point)) if np.isfinite(point) else float(point)


def _log_sides(log_odds: float) -> tuple[float, float]:
    """The log probabilities of 0 and of 1."""
    shared = math.log1p(math.exp(-abs(log_odds)))
    return min(log_odds, 0.0) - shared, min(-log_odds, 0.0) - shared
