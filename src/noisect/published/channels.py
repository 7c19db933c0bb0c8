"""Channels with known noise: an answer has law f1 if the target is in the question, else f0.

Equations are those of Jedynak, Frazier and Sznitman, "Twenty questions with noise".
"""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import solve_triangular
from scipy.optimize import brentq

from noisect.errors import InputError

Floats = NDArray[np.float64]

LEAST_CAPACITY = 1e-12  # Fewer bits than this are the rounding error of none.
# phi is concave, and with two inputs it peaks between 1/e and 1 - 1/e.
_PEAK_BETWEEN = 0.3, 0.7
# Slopes of phi this small are rounding error: it is flat throughout, or it peaks at a half.
_FLAT, _LEVEL_AT_HALF = 1e-14, 1e-15
_MASS_PRECISION = 1e-14  # near that of a float, since cells are cut at u* again and again
_MOST_SYMBOLS = 10**7  # A fit keeps a count for each possible answer.
# Tables that were typed in, or computed, may be off by this share.
_SUM_SLACK, _SYMMETRY_SLACK = 1e-6, 1e-8
# A normal's mass beyond 9 deviations is lost in a float. The steps are a fortieth of one.
_DEVIATIONS = np.linspace(-9, 9, 721)


class LogRatios(NamedTuple):
    """The law of log(f1(Y) / f0(Y)) as weighted points. It fixes a channel's information."""

    log_ratio: Floats
    weight: Floats

    @classmethod
    def of(cls, log_f0: Floats, log_f1: Floats, weight: Floats) -> Self:
        possible = weight > 0
        return cls(log_f1[possible] - log_f0[possible], weight[possible] / weight.sum())


class Channel(ABC):
    """How answers depend on the truth. Information is in bits, log-likelihoods are natural.

    f0 is the law of an answer when the target is outside the question, and f1 when it is inside.

    >>> channel = BinarySymmetric(0.2)
    >>> channel.optimal_mass, round(channel.capacity, 3)
    (0.5, 0.278)
    """

    answer_shape: tuple[int, ...] = ()

    @abstractmethod
    def log_likelihoods(self, answer: ArrayLike) -> tuple[Floats, Floats]:
        """log f0 and log f1 at one answer, or at each of an array of them."""

    @abstractmethod
    def sample(self, inside: ArrayLike, rng: np.random.Generator) -> Any:
        """One answer for each truth in `inside`: from f1 where it is true, else from f0."""

    @abstractmethod
    def _tabulate(self) -> tuple[LogRatios, LogRatios]:
        """The log ratios under f0 and under f1."""

    def likelihoods(self, answer: ArrayLike) -> tuple[Floats, Floats]:
        """f0 and f1 at one answer, or at each of an array of them."""
        log_f0, log_f1 = self.log_likelihoods(answer)
        return np.exp(log_f0), np.exp(log_f1)

    def phi(self, mass: ArrayLike) -> Any:
        """Bits expected from a question of mass u: H(u f1 + (1-u) f0) - u H(f1) - (1-u) H(f0)."""
        masses = as_floats(mass, "A question's mass")
        if not np.all((masses >= 0) & (masses <= 1)):
            raise InputError(f"A question's mass must be from 0 to 1; got {mass!r}.")
        bits = np.zeros(masses.shape)
        for index, u in np.ndenumerate(masses):
            if 0 < u < 1:
                outside, inside = self._divergences(u)
                bits[index] = max(0.0, (1 - u) * outside + u * inside)
        return bits[()]

    @cached_property
    def optimal_mass(self) -> float:
        """u*, the mass inside the question that teaches most."""

        def slope(u: float) -> float:
            outside, inside = self._divergences(u)
            return inside - outside

        low, high = _PEAK_BETWEEN
        if not (slope(low) > _FLAT and slope(high) < -_FLAT) or abs(slope(0.5)) < _LEVEL_AT_HALF:
            return 0.5
        return float(brentq(slope, low, high, xtol=_MASS_PRECISION))

    @cached_property
    def capacity(self) -> float:
        """C = phi(u*), the most bits that an answer can be expected to give (Theorem 1)."""
        return float(self.phi(self.optimal_mass))

    @cached_property
    def step_variance(self) -> float:
        """The variance of the dyadic policy's entropy step (eq. 18), in bits squared."""
        u = self.optimal_mass
        variance = 0.0
        for share, (log_ratio, weight) in zip((1 - u, u), self._log_ratios, strict=True):
            step = np.zeros(len(weight))
            for side, gain in zip((1 - u, u), _log_gains(log_ratio, u), strict=True):
                step += side * np.exp(gain) * np.where(np.isfinite(gain), gain, 0)
            variance += share * float(weight @ (step / math.log(2) - self.capacity) ** 2)
        return variance

    @cached_property
    def _log_ratios(self) -> tuple[LogRatios, LogRatios]:
        return self._tabulate()

    def _divergences(self, u: float) -> tuple[float, float]:
        """D(f0 || mixture) and D(f1 || mixture), in bits."""
        outside, inside = (
            float(weight @ _log_gains(log_ratio, u)[side]) / math.log(2)
            for side, (log_ratio, weight) in enumerate(self._log_ratios)
        )
        return outside, inside


class Discrete(Channel):
    """Answers 0, 1, 2 ... with listed probabilities.

    Args:
        f0: The probability of each answer when the target is outside the question.
        f1: The same when it is inside.

    >>> round(Discrete([0.9, 0.1], [0.3, 0.7]).capacity, 2)
    0.3
    """

    def __init__(self, f0: ArrayLike, f1: ArrayLike) -> None:
        self.f0, self.f1 = _probabilities(f0, "f0"), _probabilities(f1, "f1")
        if len(self.f0) != len(self.f1):
            raise InputError(
                f"f0 has {len(self.f0)} answers and f1 has {len(self.f1)}. Pad with zeros."
            )
        with np.errstate(divide="ignore"):
            self._log_f0, self._log_f1 = np.log(self.f0), np.log(self.f1)

    @staticmethod
    def fit(answers: ArrayLike, inside: ArrayLike, *, symbols: int | None = None) -> "Discrete":
        """Estimate f0 and f1 from labelled answers, among `symbols` possible ones.

        Each count gains a half, so that an answer never seen cannot rule the target out.
        """
        groups = _by_label(answers, inside)
        if symbols is None:
            symbols = max(2, int(max(group.max() for group in groups)) + 1)
        if symbols > _MOST_SYMBOLS or groups[0].ndim != 1:
            raise InputError("Number the answers 0, 1, 2 ... up to 10 million, or use Normal.fit.")
        f0, f1 = (np.bincount(_symbols(g, symbols), minlength=symbols) + 0.5 for g in groups)
        return Discrete(f0 / f0.sum(), f1 / f1.sum())

    def log_likelihoods(self, answer: ArrayLike) -> tuple[Floats, Floats]:
        index = _symbols(answer, len(self.f0))
        return self._log_f0[index], self._log_f1[index]

    def sample(self, inside: ArrayLike, rng: np.random.Generator) -> Any:
        draws = rng.random(np.shape(inside))
        no, yes = (
            np.searchsorted(total, draws * total[-1], side="right")
            for total in (self.f0.cumsum(), self.f1.cumsum())
        )
        return np.where(inside, yes, no)[()]

    def _tabulate(self) -> tuple[LogRatios, LogRatios]:
        logs = self._log_f0, self._log_f1
        return LogRatios.of(*logs, self.f0), LogRatios.of(*logs, self.f1)


class BinarySymmetric(Discrete):
    """Answers 0 (no) or 1 (yes), flipped with probability eps.

    Args:
        eps: The chance that an answer is flipped.

    >>> round(BinarySymmetric(0.1).capacity, 2)
    0.53
    """

    def __init__(self, eps: float) -> None:
        self.eps = _rate(eps)
        super().__init__([1 - eps, eps], [eps, 1 - eps])


class BinaryErasure(Discrete):
    """Answers 0 (no) or 1 (yes) truly, or with probability eps answers `ERASED`.

    Args:
        eps: The chance that an answer is erased.

    >>> round(BinaryErasure(0.25).capacity, 2)
    0.75
    """

    ERASED = 2

    def __init__(self, eps: float) -> None:
        self.eps = _rate(eps)
        super().__init__([1 - eps, 0, eps], [0, 1 - eps, eps])


class Z(Discrete):
    """A true yes (1) turns to no (0) with probability eps. A true no is never changed.

    Args:
        eps: The chance that a yes turns to no.

    >>> round(Z(0.5).capacity, 2)
    0.32
    """

    def __init__(self, eps: float) -> None:
        self.eps = _rate(eps)
        super().__init__([1, 0], [eps, 1 - eps])


class Normal(Channel):
    """Normal answers: numbers, or vectors.

    Args:
        m0: The mean when the target is outside the question.
        m1: The mean when it is inside.
        cov: The variance, or covariance matrix, of both.

    >>> round(Normal(0, 2, 1).capacity, 2)
    0.49
    """

    def __init__(self, m0: ArrayLike, m1: ArrayLike, cov: ArrayLike) -> None:
        self.m0, self.m1 = as_floats(m0, "m0"), as_floats(m1, "m1")
        self.cov = as_floats(cov, "cov")
        self.answer_shape, size = self.m0.shape, self.m0.size
        matrix = self.cov * np.eye(size) if self.cov.ndim == 0 else self.cov
        if self.m0.ndim > 1 or self.m1.shape != self.m0.shape or matrix.shape != (size, size):
            raise InputError(
                "m0 and m1 must be two numbers or two vectors of length d, and cov a number or a "
                f"d x d matrix; got shapes {self.m0.shape}, {self.m1.shape} and {self.cov.shape}."
            )
        if not all(np.isfinite(part).all() for part in (self.m0, self.m1, matrix)):
            raise InputError("m0, m1 and cov must be finite.")
        try:
            self._root = np.linalg.cholesky(matrix)
        except np.linalg.LinAlgError:
            raise InputError("cov must be a positive variance, or positive definite.") from None
        scale = np.sqrt(matrix.diagonal())
        if np.any(np.abs(matrix - matrix.T) > _SYMMETRY_SLACK * np.outer(scale, scale)):
            raise InputError("cov must be a symmetric matrix.")
        self._whiten = solve_triangular(self._root, np.eye(size), lower=True)
        self._log_peak = -np.log(self._root.diagonal()).sum() - size * math.log(math.tau) / 2

    @staticmethod
    def fit(answers: ArrayLike, inside: ArrayLike) -> "Normal":
        """Estimate the two means and the pooled covariance from labelled answers, one a row."""
        no, yes = _by_label(answers, inside)
        m0, m1 = no.mean(axis=0), yes.mean(axis=0)
        residuals = np.concatenate([no - m0, yes - m1])
        if residuals.ndim > 2 or len(residuals) < m0.size + 2 or not residuals.any():
            raise InputError(
                f"A normal fit needs at least {m0.size + 2} answers, one a row, that vary within "
                "a label. Give more, or use Discrete.fit."
            )
        return Normal(m0, m1, residuals.T @ residuals / (len(residuals) - 2))

    def log_likelihoods(self, answer: ArrayLike) -> tuple[Floats, Floats]:
        points = as_floats(answer, "An answer")
        if not self.answer_shape:
            points = points[..., None]
        if points.shape[-1:] != (self.m0.size,):
            raise InputError(f"An answer must have {self.m0.size} numbers; got {answer!r}.")
        with np.errstate(over="ignore", invalid="ignore"):
            log_f0, log_f1 = (
                self._log_peak - (((points - mean) @ self._whiten.T) ** 2).sum(axis=-1) / 2
                for mean in (self.m0, self.m1)
            )
        return log_f0, log_f1

    def sample(self, inside: ArrayLike, rng: np.random.Generator) -> Any:
        truth = np.asarray(inside, dtype=bool)
        noise = rng.standard_normal((*truth.shape, self.m0.size)) @ self._root.T
        answers = np.where(truth[..., None], self.m1, self.m0) + noise
        return answers.reshape(truth.shape + self.answer_shape)[()]

    def _tabulate(self) -> tuple[LogRatios, LogRatios]:
        # In any dimension the log ratio is N(-+d^2/2, d^2), d being the Mahalanobis distance.
        distance = np.linalg.norm(self._whiten @ np.atleast_1d(self.m1 - self.m0))
        weight = np.exp(-(_DEVIATIONS**2) / 2)
        weight /= weight.sum()
        log_ratio = distance * _DEVIATIONS + distance**2 / 2
        return LogRatios(-log_ratio, weight), LogRatios(log_ratio, weight)


def checked_channel(channel: Channel) -> Channel:
    """`channel`, if a search can learn from it."""
    if not isinstance(channel, Channel):
        raise InputError(f"channel must be one of noisect.channels; got {channel!r}.")
    if channel.capacity < LEAST_CAPACITY:
        raise InputError("This channel's answers say nothing. Give one whose f0 and f1 differ.")
    return channel


def as_floats(values: ArrayLike, name: str) -> Floats:
    """`values` as a new array, or an InputError that starts with `name`."""
    try:
        floats = np.array(values, dtype=float)
    except (TypeError, ValueError):
        floats = np.array(np.nan)
    if np.isnan(floats).any():
        raise InputError(f"{name} must be a number or an array of numbers; got {values!r}.")
    return floats


def _log_gains(log_ratio: Floats, u: float) -> tuple[Floats, Floats]:
    """log(f0 / mixture) and log(f1 / mixture), where the mixture is u f1 + (1 - u) f0."""
    log_in, log_out = math.log(u), math.log1p(-u)
    return -np.logaddexp(log_out, log_in + log_ratio), -np.logaddexp(log_in, log_out - log_ratio)


def _rate(eps: float) -> float:
    if not (isinstance(eps, Real) and 0 <= float(eps) <= 1):
        raise InputError(f"eps must be a probability from 0 to 1, such as 0.2; got {eps!r}.")
    return float(eps)


def _probabilities(values: ArrayLike, name: str) -> Floats:
    masses = as_floats(values, name)
    if masses.ndim != 1 or (masses < 0).any() or abs(masses.sum() - 1) > _SUM_SLACK:
        raise InputError(f"{name} must list probabilities that add up to 1; got {values!r}.")
    masses /= masses.sum()
    return masses


def _symbols(answer: ArrayLike, count: int) -> NDArray[np.intp]:
    values = as_floats(answer, "An answer")
    if not ((values >= 0) & (values < count) & (values == np.floor(values))).all():
        raise InputError(f"An answer must be a whole number from 0 to {count - 1}; got {answer!r}.")
    return values.astype(np.intp)


def _by_label(answers: ArrayLike, inside: ArrayLike) -> tuple[Floats, Floats]:
    values, labels = as_floats(answers, "answers"), as_floats(inside, "inside")
    if labels.ndim != 1 or values.shape[:1] != labels.shape or not np.isfinite(values).all():
        raise InputError("Give finite answers, and one label in `inside` for each.")
    if set(np.unique(labels)) != {0, 1}:
        raise InputError("`inside` must hold true and false labels only, and some of each.")
    return values[labels == 0], values[labels == 1]
