"""Prior densities on a line, measured cell by cell so that narrow cells keep their precision."""

import warnings
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noisect.errors import InputError
from noisect.published.channels import Floats, as_floats
from noisect.published.distributions import check_distribution, is_discrete, landmarks

# Masses at which a tail is cut into cells, from where it is dropped to where `landmarks` go on.
_FAR_TAILS = np.geomspace(1e-100, 1e-15, 35)
# A cell with less than this share of its tail is taken as flat, since subtraction would lose it.
_NARROW = 1e-6


class Prior(ABC):
    """A density between `edges[0]` and `edges[-1]`. A cell [low, high) never crosses an edge.

    Every method takes numbers or arrays.
    """

    edges: Floats

    @abstractmethod
    def log_density(self, x: Any) -> Any:
        """The natural log of the density."""

    @abstractmethod
    def log_mass(self, low: Any, high: Any) -> Any:
        """The natural log of a cell's mass."""

    @abstractmethod
    def cut(self, low: Any, high: Any, share: Any) -> Any:
        """The point with `share` of a cell's mass on its left."""


class PiecewiseConstant(Prior):
    """A prior whose density is flat between edges.

    Args:
        edges: Rising numbers. The first and the last bound the target.
        heights: One fewer. The density from `edges[i]` to `edges[i + 1]` is in proportion to
            `heights[i]`.

    >>> prior = PiecewiseConstant([0, 1, 2], [3, 1])
    >>> print(np.exp(prior.log_density([0.5, 1.5])))
    [0.75 0.25]
    """

    def __init__(self, edges: ArrayLike, heights: ArrayLike) -> None:
        self.edges, levels = as_floats(edges, "edges"), as_floats(heights, "heights")
        if self.edges.ndim != 1 or levels.shape != (len(self.edges) - 1,):
            raise InputError("A prior needs a list of edges, and one height between each two.")
        with np.errstate(all="ignore"):
            widths = np.diff(self.edges)
            if not (np.isfinite(widths.sum()) and (widths > 0).all()):
                raise InputError(f"A prior's edges must be finite and increase; got {edges!r}.")
            if not (np.isfinite(levels).all() and (levels >= 0).all() and levels.any()):
                raise InputError(f"Heights must be finite, from 0 up, not all 0; got {heights!r}.")
            logs = np.log(levels) - np.logaddexp.reduce(np.log(levels) + np.log(widths))
        self._log_heights = np.concatenate([[-np.inf], logs, [-np.inf]])

    def log_density(self, x: Any) -> Any:
        return self._log_heights[self.edges.searchsorted(x, side="right")]

    def log_mass(self, low: Any, high: Any) -> Any:
        return self.log_density(low) + np.log(high - low)

    def cut(self, low: Any, high: Any, share: Any) -> Any:
        return np.minimum(low + share * (high - low), high)


class Uniform(PiecewiseConstant):
    """The same density from `low` to `high`."""

    def __init__(self, low: float = 0.0, high: float = 1.0) -> None:
        super().__init__([low, high], [1.0])


class Continuous(Prior):
    """A frozen SciPy distribution. An endless tail is cut where 1e-100 of the mass is left."""

    def __init__(self, distribution: Any) -> None:
        self.distribution = check_distribution(distribution, "A prior other than (low, high)")
        if is_discrete(distribution):
            raise InputError("A prior must be continuous. For weights, use PiecewiseConstant.")
        far = landmarks(distribution, _FAR_TAILS)
        self.edges = np.union1d(landmarks(distribution), far)
        self._median = distribution.median()

    def log_density(self, x: Any) -> Any:
        with np.errstate(all="ignore"):
            return self.distribution.logpdf(x)

    def log_mass(self, low: Any, high: Any) -> Any:
        start, end, narrow = self._tails(low, high)
        with np.errstate(all="ignore"):
            flat = self.log_density(low + (high - low) / 2) + np.log(high - low)
            return np.where(narrow & (flat < np.inf), flat, np.log(np.abs(end - start)))

    def cut(self, low: Any, high: Any, share: Any) -> Any:
        start, end, narrow = self._tails(low, high)
        tail = start + share * (end - start)
        curved = self._by_side(low, "ppf", "isf", tail)
        flat = low + share * (high - low)
        return np.clip(np.where(narrow | ~np.isfinite(curved), flat, curved), low, high)

    def _tails(self, low: Any, high: Any) -> tuple[Any, Any, Any]:
        """The nearer tail's mass at each end, and whether their difference would cancel."""
        start, end = self._by_side(low, "cdf", "sf", np.array(np.broadcast_arrays(low, high)))
        return start, end, np.abs(end - start) <= _NARROW * start

    def _by_side(self, low: Any, left: str, right: str, values: Any) -> Any:
        upper = np.asarray(low >= self._median)
        below, above = getattr(self.distribution, left), getattr(self.distribution, right)
        # SciPy warns of underflow in far tails, where `cut` does without its answer.
        with warnings.catch_warnings(action="ignore"):
            if upper.ndim == 0:
                return above(values) if upper else below(values)
            return np.where(upper, above(values), below(values))


def as_prior(prior: Any) -> Prior:
    """A Prior from itself, a pair (low, high) or a frozen SciPy distribution."""
    if isinstance(prior, Prior):
        return prior
    if isinstance(prior, tuple | list | np.ndarray) and len(prior) == 2:
        return Uniform(*prior)
    return Continuous(prior)
