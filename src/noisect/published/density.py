"""The exact posterior of a target on a line (Lemma 1 of "Twenty questions with noise")."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noisect.errors import InputError
from noisect.published.cells import NEGLIGIBLE, Block, locate, normalise, running_total
from noisect.published.channels import Channel, Floats, as_floats
from noisect.published.priors import as_prior

# An answer rewrites only the blocks that its question cuts, and rescales the others whole.
_BLOCK_CELLS = 512


class Posterior:
    """The prior times the likelihood of every answer so far.

    A question is one interval (low, high), which holds low but not high, or a list of them.

    Args:
        prior: A pair (low, high), a `PiecewiseConstant`, or a frozen SciPy distribution.

    >>> from noisect.channels import BinarySymmetric
    >>> posterior = Posterior((0, 1))
    >>> posterior.update((0, 0.5), True, BinarySymmetric(0.2))
    >>> round(posterior.cdf(0.5), 3)
    0.8
    """

    def __init__(self, prior: Any = (0.0, 1.0)) -> None:
        self.prior = as_prior(prior)
        edges = self.prior.edges
        whole = Block(self.prior, edges, self.prior.log_mass(edges[:-1], edges[1:]))
        self._blocks = whole.pieces(_BLOCK_CELLS)
        self._edges = np.array([*(block.edges[0] for block in self._blocks), edges[-1]])
        self._log_masses = np.array([block.log_scale for block in self._blocks])
        self._totals = running_total(self._log_masses)

    def update(self, question: ArrayLike, answer: ArrayLike, channel: Channel) -> None:
        """Take in one answer. One that is impossible raises InputError and changes nothing."""
        log_f0, log_f1 = relative_log_likelihoods(channel, answer)
        bounds = _union(question)
        if log_f0 == log_f1:
            return
        inside = bounds.searchsorted(self._edges[:-1], side="right") % 2
        log_masses = self._log_masses + np.where(inside, log_f1, log_f0)
        cuts = bounds[(bounds > self._edges[0]) & (bounds < self._edges[-1])]
        owners = self._edges.searchsorted(cuts, side="right") - 1
        changed = {}
        for index in dict.fromkeys(owners.tolist()):
            own = cuts[owners.searchsorted(index) : owners.searchsorted(index + 1)]
            changed[index] = block = self._blocks[index].reweighted(own, bounds, log_f0, log_f1)
            log_masses[index] = self._log_masses[index] + block.log_scale
        log_masses, log_evidence = normalise(log_masses)
        if log_evidence == -math.inf:
            raise InputError(
                f"The answer {answer!r} contradicts the prior or earlier answers under this "
                "channel. Use a channel that allows for such an error."
            )
        self._log_masses = log_masses
        for index, block in reversed(changed.items()):
            self._store(index, block)
        self._totals = running_total(self._log_masses)

    @property
    def entropy(self) -> float:
        """The differential entropy, in bits."""
        blocks = np.flatnonzero(self._log_masses > NEGLIGIBLE)
        within = np.array([self._blocks[index].entropy for index in blocks])
        log_masses = self._log_masses[blocks]
        return float(np.exp(log_masses) @ (within - log_masses)) / math.log(2)

    def log_density(self, x: ArrayLike) -> Any:
        """The natural log of the density, which stays finite where the density would not."""
        return _each(self._log_density, as_floats(x, "x"))

    def density(self, x: ArrayLike) -> Any:
        return np.exp(self.log_density(x))

    def cdf(self, x: ArrayLike) -> Any:
        """The probability that the target is below `x`."""
        return _each(self._cdf, as_floats(x, "x"))

    def mass(self, question: ArrayLike) -> float:
        """The probability that the target is in a union of intervals."""
        levels = self.cdf(_union(question))
        return float((levels[1::2] - levels[::2]).sum())

    def quantile(self, level: ArrayLike) -> Any:
        """The point with mass `level` below it, to the nearest float."""
        levels = as_floats(level, "level")
        if not ((levels >= 0) & (levels <= 1)).all():
            raise InputError(f"A quantile's level must be from 0 to 1; got {level!r}.")
        return _each(self._quantile, levels)

    def credible_interval(self, level: float = 0.95) -> tuple[float, float]:
        """The interval of mass `level` with equal tails, rounded outwards."""
        tail = (1 - _credibility(level)) / 2
        low, high = self._quantile(tail), self._quantile(1 - tail)
        if self._cdf(low) > tail:
            low = math.nextafter(low, -math.inf)
        if self._cdf(high) < 1 - tail:
            high = math.nextafter(high, math.inf)
        return low, high

    def credible_set(self, level: float = 0.95) -> list[tuple[float, float]]:
        """Sorted intervals of mass `level` in all, taken from the densest cells."""
        edges = np.concatenate([*(block.edges[:-1] for block in self._blocks), self._edges[-1:]])
        pairs = zip(self._blocks, self._log_masses, strict=True)
        log_masses = np.concatenate([block.log_masses + scale for block, scale in pairs])
        order = np.argsort(np.log(np.diff(edges)) - log_masses, kind="stable")
        last, share = locate(running_total(log_masses[order]), _credibility(level))
        cells = np.column_stack([edges[:-1], edges[1:]])[order[: last + 1]]
        low, high = cells[-1]
        # The last cell is needed only in part: keep the part that touches the rest, if any does.
        if high in cells[:, 0] and low not in cells[:, 1]:
            cells[-1, 0] = max(low, np.nextafter(self.prior.cut(low, high, 1 - share), low))
        else:
            cells[-1, 1] = min(high, np.nextafter(self.prior.cut(low, high, share), high))
        return [(start, end) for start, end in _union(cells).reshape(-1, 2).tolist()]

    def _store(self, index: int, block: Block) -> None:
        if len(block.log_masses) <= _BLOCK_CELLS:
            self._blocks[index] = block
            return
        pieces = block.pieces(_BLOCK_CELLS)
        self._blocks[index : index + 1] = pieces
        self._edges = np.insert(self._edges, index + 1, [piece.edges[0] for piece in pieces[1:]])
        before, (own, *_), after = np.split(self._log_masses, [index, index + 1])
        self._log_masses = np.concatenate([before, [own + p.log_scale for p in pieces], after])

    def _owner(self, x: float) -> int:
        return int(self._edges.searchsorted(x, side="right")) - 1

    def _log_density(self, x: float) -> float:
        index = self._owner(x)
        if not 0 <= index < len(self._blocks):
            return -math.inf
        return float(self._log_masses[index] + self._blocks[index].log_density(x))

    def _cdf(self, x: float) -> float:
        index = self._owner(x)
        if not 0 <= index < len(self._blocks):
            return float(index >= 0)
        before, after = self._totals[index : index + 2]
        return float(before + (after - before) * self._blocks[index].cdf(x))

    def _quantile(self, level: float) -> float:
        index, share = locate(self._totals, level)
        return self._blocks[index].quantile(share)


def relative_log_likelihoods(channel: Channel, answer: ArrayLike) -> tuple[float, float]:
    """log f0 and log f1 of a single answer, less the larger of the two."""
    logs = channel.log_likelihoods(answer)
    if np.ndim(logs[0]):
        raise InputError(f"Give one answer at a time; got {answer!r}.")
    log_f0, log_f1 = float(logs[0]), float(logs[1])
    if math.isnan(log_f0 - log_f1):
        raise InputError(
            f"The channel cannot give the answer {answer!r}, wherever the target is. "
            "Check the answer, or use a channel that allows it."
        )
    return min(0.0, log_f0 - log_f1), min(0.0, log_f1 - log_f0)


def _union(question: ArrayLike) -> Floats:
    """The sorted ends of the separate intervals that make up a question."""
    ends = as_floats(question, "A question")
    if ends.size and (ends.ndim > 2 or ends.shape[-1:] != (2,)):
        raise InputError(f"A question is a pair (low, high) or a list of pairs; got {question!r}.")
    pairs = ends.reshape(-1, 2)
    if (pairs[:, 0] > pairs[:, 1]).any():
        raise InputError(f"Give each interval as (low, high), low first; got {question!r}.")
    pairs = pairs[pairs[:, 0] < pairs[:, 1]]
    if len(pairs) < 2:
        return pairs.ravel()
    starts, stops = np.sort(pairs, axis=0).T
    gaps = starts[1:] > stops[:-1]
    return np.column_stack([starts[np.r_[True, gaps]], stops[np.r_[gaps, True]]]).ravel()


def _credibility(level: float) -> float:
    if not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, such as 0.95; got {level}.")
    return level


def _each(function: Callable[[float], float], values: Floats) -> Any:
    if values.ndim == 0:
        return function(float(values))
    return np.array([function(value) for value in values.ravel().tolist()]).reshape(values.shape)
