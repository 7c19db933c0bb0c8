"""Runs of neighbouring cells with log masses: the storage behind a posterior."""

import math
from functools import cached_property

import numpy as np

from noisect.published.channels import Floats
from noisect.published.distributions import NODE_WEIGHTS, NODES
from noisect.published.priors import Prior

NEGLIGIBLE = -50  # A log mass below this adds nothing to a sum in floating point.
# This floor keeps a cell's mass where the prior has underflowed in all its parts.
_LEAST_LOG_MASS = -1e4


def normalise(log_masses: Floats) -> tuple[Floats, float]:
    """Log masses that add up to 1, and the log of their old sum. No mass at all stays none."""
    peak = log_masses.max()
    if peak == -np.inf:
        return log_masses, -math.inf
    shifted = log_masses - peak
    rest = math.log(np.exp(shifted).sum())
    return shifted - rest, peak + rest


def running_total(log_masses: Floats) -> Floats:
    """The mass before each part, then the total: exactly 1, or 0 if there is none."""
    totals = np.concatenate([[0.0], np.exp(log_masses).cumsum()])
    totals /= totals[-1] or 1
    return totals


def locate(totals: Floats, level: float) -> tuple[int, float]:
    """The part with mass in which a running total reaches `level`, and the share of it needed."""
    index = int(totals.searchsorted(level, side="left" if level > 0 else "right")) - 1
    return index, (level - totals[index]) / (totals[index + 1] - totals[index])


class Block:
    """An unchanging distribution over cells [edges[i], edges[i + 1]), each shaped as the prior."""

    def __init__(self, prior: Prior, edges: Floats, log_masses: Floats) -> None:
        self.prior, self.edges = prior, edges
        self.log_masses, self.log_scale = normalise(log_masses)

    def reweighted(self, cuts: Floats, bounds: Floats, log_f0: float, log_f1: float) -> "Block":
        """Split at `cuts`; weigh by f1 where an odd number of `bounds` lie left, else by f0."""
        edges = np.union1d(self.edges, cuts)
        parent = self.edges.searchsorted(edges[:-1], side="right") - 1
        log_masses = self.log_masses[parent]
        sizes = np.bincount(parent)
        split = np.flatnonzero((sizes[parent] > 1) & (log_masses > -np.inf))
        if len(split):
            parts = np.maximum(self.prior.log_mass(edges[split], edges[split + 1]), _LEAST_LOG_MASS)
            _, first, group = np.unique(parent[split], return_index=True, return_inverse=True)
            log_masses[split] += parts - np.logaddexp.reduceat(parts, first)[group]
        inside = bounds.searchsorted(edges[:-1], side="right") % 2
        return Block(self.prior, edges, log_masses + np.where(inside, log_f1, log_f0))

    def pieces(self, size: int) -> list["Block"]:
        """This block as blocks of at most `size` cells, whose `log_scale` is their mass in it."""
        count = len(self.log_masses)
        step = math.ceil(count / math.ceil(count / size))
        return [
            Block(self.prior, self.edges[i : i + step + 1].copy(), self.log_masses[i : i + step])
            for i in range(0, count, step)
        ]

    def cdf(self, x: float) -> float:
        cell = self._cell(x)
        before, after = self._totals[cell : cell + 2]
        if x == self.edges[cell] or before == after:
            return float(before)
        return float(before + (after - before) * min(1, self._share(cell, x)))

    def quantile(self, level: float) -> float:
        cell, share = locate(self._totals, level)
        return float(self.prior.cut(self.edges[cell], self.edges[cell + 1], share))

    def log_density(self, x: float) -> float:
        cell = self._cell(x)
        if self.log_masses[cell] == -np.inf:
            return -math.inf
        whole = self.prior.log_mass(self.edges[cell], self.edges[cell + 1])
        return float(self.log_masses[cell] + self.prior.log_density(x) - whole)

    @cached_property
    def entropy(self) -> float:
        """In nats."""
        cells = np.flatnonzero(self.log_masses > NEGLIGIBLE)
        low, high = self.edges[cells, None], self.edges[cells + 1, None]
        points = np.minimum(self.prior.cut(low, high, NODES), np.nextafter(high, low))
        with np.errstate(invalid="ignore"):
            shape = self.prior.log_density(points) - self.prior.log_mass(low, high)
        # Rounding can put a point on a pole or a zero of the prior; count it as flat.
        shape = np.where(np.isfinite(shape), shape, -np.log(high - low))
        log_masses = self.log_masses[cells]
        return float(-np.exp(log_masses) @ (log_masses + shape @ NODE_WEIGHTS))

    @cached_property
    def _totals(self) -> Floats:
        return running_total(self.log_masses)

    def _cell(self, x: float) -> int:
        return int(self.edges.searchsorted(x, side="right")) - 1

    def _share(self, cell: int, x: float) -> float:
        part, whole = self.prior.log_mass(self.edges[cell], np.array([x, self.edges[cell + 1]]))
        return math.exp(part - whole) if whole > -np.inf else 0.0
