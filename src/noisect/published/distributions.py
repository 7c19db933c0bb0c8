"""A channel from any two SciPy distributions, and the quadrature that it needs."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from noisect.errors import InputError
from noisect.published.channels import Channel, Floats, LogRatios, as_floats

_LEGENDRE = np.polynomial.legendre.leggauss(8)
NODES, NODE_WEIGHTS = (_LEGENDRE[0] + 1) / 2, _LEGENDRE[1] / 2  # Gauss-Legendre on [0, 1]

# Masses of a tail: evenly spaced in log-odds far out, and in mass towards the median.
_TAILS = np.concatenate([expit(np.arange(-32, -4, 0.5)), np.linspace(0.015, 0.5, 98)[:-1]])
_LOST_MASS = 1e-4  # A sum that misses more of a distribution cannot be trusted for its capacity.
_PANEL_ERROR = 1e-10  # A panel that misses its exact mass by more holds a jump, a kink or a pole.
_MOST_HALVINGS, _MOST_PANELS = 30, 100_000  # A pole is never smooth, so halving must end.
# Every whole step near an end or a mean, then strides of 0.05% up to e^43, near the largest int64.
_LOG_REACH, _LOG_STRIDE = 43, 5e-4
_LEAST_WEIGHT = 1e-20  # A point with less adds nothing to a sum in floating point.


class FromDistributions(Channel):
    """Answers from two frozen SciPy distributions of one variable, both discrete or neither.

    Args:
        f0: The answer's distribution when the target is outside the question.
        f1: The same when it is inside.

    >>> from scipy.stats import poisson
    >>> round(FromDistributions(poisson(1), poisson(4)).capacity, 2)
    0.49
    """

    def __init__(self, f0: Any, f1: Any) -> None:
        self.f0, self.f1 = check_distribution(f0, "f0"), check_distribution(f1, "f1")
        self._discrete = is_discrete(f0)
        if is_discrete(f1) != self._discrete:
            raise InputError("f0 and f1 must be both discrete or both continuous.")

    def log_likelihoods(self, answer: ArrayLike) -> tuple[Floats, Floats]:
        points = as_floats(answer, "An answer")
        with np.errstate(all="ignore"):
            if self._discrete:
                return self.f0.logpmf(points), self.f1.logpmf(points)
            return self.f0.logpdf(points), self.f1.logpdf(points)

    def sample(self, inside: ArrayLike, rng: np.random.Generator) -> Any:
        truth = np.asarray(inside, dtype=bool)
        no, yes = (f.rvs(size=truth.shape, random_state=rng) for f in (self.f0, self.f1))
        return np.where(truth, yes, no)[()]

    def _tabulate(self) -> tuple[LogRatios, LogRatios]:
        tables = []
        for side, (own, other) in enumerate([(self.f0, self.f1), (self.f1, self.f0)]):
            with warnings.catch_warnings(action="ignore"):
                points, weight = (_lattice if self._discrete else _panels)(own, other)
            logs = self.log_likelihoods(points)
            weight = np.where(np.isfinite(logs[side]), weight, 0)
            if not abs(weight.sum() - 1) < _LOST_MASS:
                raise InputError(
                    f"f{side} is too spread out or too sharp to sum in floating point. "
                    "Bin the answers and use Discrete."
                )
            tables.append(LogRatios.of(*logs, weight))
        return tables[0], tables[1]


def check_distribution(distribution: Any, name: str) -> Any:
    """`distribution` itself, if it is a SciPy distribution of one variable with its parameters."""
    try:
        with np.errstate(invalid="ignore"):
            low, high = distribution.support()
        usable = np.ndim(low) == 0 and low <= high and hasattr(distribution, "rvs")
    except (AttributeError, TypeError):
        usable = False
    if not usable:
        raise InputError(
            f"{name} must be a frozen SciPy distribution of one variable with valid parameters, "
            f"such as scipy.stats.norm(0, 1); got {distribution!r}."
        )
    return distribution


def is_discrete(distribution: Any) -> bool:
    return hasattr(getattr(distribution, "dist", distribution), "pmf")


def landmarks(distribution: Any, tails: Floats = _TAILS) -> Floats:
    """Sorted finite points that follow a continuous distribution's mass far into both tails."""
    with warnings.catch_warnings(action="ignore"):
        ends_and_middle = [*distribution.support(), distribution.median()]
        points = np.concatenate([ends_and_middle, distribution.ppf(tails), distribution.isf(tails)])
    return np.unique(points[np.isfinite(points)])


def _panels(own: Any, other: Any) -> tuple[Floats, Floats]:
    """Points and weights for a mean under the continuous `own`."""
    edges = np.union1d(landmarks(own), landmarks(other))
    for _ in range(_MOST_HALVINGS):
        low, width = edges[:-1, None], np.diff(edges)[:, None]
        points = low + width * NODES
        weights = [
            np.nan_to_num(f.pdf(points), posinf=0) * width * NODE_WEIGHTS for f in (own, other)
        ]
        masses = [np.diff(f.cdf(edges)) for f in (own, other)]
        rough = np.abs(np.sum(weights, axis=2) - masses).max(axis=0) > _PANEL_ERROR
        if not rough.any() or len(edges) > _MOST_PANELS:
            break
        edges = np.union1d(edges, (low + width / 2)[rough])
    scale = np.nan_to_num(masses[0] / weights[0].sum(axis=1), posinf=0, neginf=0)
    return points.ravel(), (weights[0] * scale[:, None]).ravel()


def _lattice(own: Any, other: Any) -> tuple[Floats, Floats]:
    """Points and weights for a mean under the discrete `own`."""
    low, high = own.support()
    listed = getattr(getattr(own, "dist", own), "xk", None)
    if listed is not None:
        points = listed + (low - listed[0])
        return points, own.pmf(points)
    anchors = np.array([low, high, own.mean(), *other.support(), other.mean()], dtype=float)
    origin = low if np.isfinite(low) else own.median()
    reach = np.unique(np.floor(np.exp(np.arange(-1, _LOG_REACH, _LOG_STRIDE))))
    starts = np.round(anchors[np.isfinite(anchors)] - origin)
    points = origin + np.unique(starts[:, None] + np.concatenate([-reach, reach]))
    points = points[(points >= low) & (points <= high)]
    strides = np.gradient(np.concatenate([[points[0] - 1], points, [points[-1] + 1]]))[1:-1]
    weight = np.nan_to_num(own.pmf(points)) * strides
    return points[weight > _LEAST_WEIGHT], weight[weight > _LEAST_WEIGHT]
