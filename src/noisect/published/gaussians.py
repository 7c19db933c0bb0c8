"""The Gaussian exponential families.

T, eta and kappa describe z, the reading as standardised by the prior's mean and variance. That
changes no likelihood ratio, and keeps sums of squares accurate far from zero.
"""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from scipy.special import gammaln, multigammaln

from noisect.errors import InputError
from noisect.published.families import LARGEST, Family, Vector, checked, minus_log, positive

# A variance below this share of the second moment is the rounding error of equal readings.
_ROUNDING = 1e-12
MOST_DIMENSIONS = 100  # Each arm keeps the square of this in sums.


def Gaussian(
    *,
    mean: float | None = None,
    variance: float | None = None,
    prior: Any = None,
    prior_weight: float = 1.0,
) -> Family:
    """Normal readings. The parameter is (mean, variance), or whichever of them is not fixed.

    Args:
        mean: The mean, if it is known.
        variance: The variance, if that is known instead.
        prior: The expected parameter. By default, a search takes it from its first readings.
        prior_weight: How many readings the prior is worth.

    >>> Gaussian().guess([9, 10, 11])
    (10.0, 1.0)
    """
    if mean is not None and variance is not None:
        raise InputError("With mean and variance both fixed no arm can differ; leave one out.")
    if variance is not None:
        return _UnknownMean(variance, prior=prior, prior_weight=prior_weight)
    if mean is not None:
        return _UnknownVariance(mean, prior=prior, prior_weight=prior_weight)
    return _BothUnknown(prior=prior, prior_weight=prior_weight)


def _mean(value: Any) -> float:
    return checked(value, "A Gaussian mean must be a finite number")


def _variance(value: Any) -> float:
    return positive(value, "A Gaussian variance")


def _pair(parameter: Any, names: str) -> tuple[Any, Any]:
    try:
        first, second = parameter
    except (TypeError, ValueError):
        raise InputError(f"The parameter must be a pair {names}; got {parameter!r}.") from None
    return first, second


class _Univariate(Family):
    _origin = 0.0
    _unit = 1.0

    def _z(self, reading: Any) -> float:
        value = checked(reading, "A Gaussian reading must be a finite number")
        return (value - self._origin) / self._unit


class _UnknownMean(_Univariate):
    """T = z."""

    def __init__(self, variance: float, **prior: Any) -> None:
        self._unit = math.sqrt(_variance(variance))
        super().__init__(**prior)

    def statistic(self, reading: Any) -> Vector:
        return np.array([self._z(reading)])

    def expectation_of(self, parameter: Any) -> Vector:
        return self.statistic(_mean(parameter))

    def natural(self, kappa: Vector) -> Vector:
        return kappa

    def expectation(self, eta: Vector) -> Vector:
        return eta

    def log_partition(self, eta: Vector) -> Any:
        return eta[0] ** 2 / 2

    def conjugate(self, kappa: Vector) -> Any:
        return kappa[0] ** 2 / 2

    def log_normalizer(self, total: Vector, count: Any) -> Any:
        return (total[0] ** 2 / count - np.log(count)) / 2

    def guess(self, readings: Sequence[Any]) -> float:
        return float(np.median(readings))

    def _centre(self, parameter: Any) -> None:
        self._origin = _mean(parameter)
        super()._centre(parameter)


class _UnknownVariance(_Univariate):
    """T = z^2."""

    def __init__(self, mean: float, **prior: Any) -> None:
        self._origin = _mean(mean)
        super().__init__(**prior)

    def statistic(self, reading: Any) -> Vector:
        return np.array([self._z(reading) ** 2])

    def expectation_of(self, parameter: Any) -> Vector:
        return np.array([_variance(parameter) / self._unit**2])

    def natural(self, kappa: Vector) -> Vector:
        return -0.5 / kappa

    def expectation(self, eta: Vector) -> Vector:
        return -0.5 / eta

    def log_partition(self, eta: Vector) -> Any:
        return -np.log(-2 * eta[0]) / 2

    def conjugate(self, kappa: Vector) -> Any:
        return (minus_log(kappa[0]) - 1) / 2

    def log_normalizer(self, total: Vector, count: Any) -> Any:
        shape = count / 2 + 1
        return gammaln(shape) - shape * np.log(total[0] / 2)

    def guess(self, readings: Sequence[Any]) -> float | None:
        return float(np.mean((np.array(readings) - self._origin) ** 2)) or None

    def _centre(self, parameter: Any) -> None:
        self._unit = math.sqrt(_variance(parameter))
        super()._centre(parameter)


class _BothUnknown(_Univariate):
    """T = (z, z^2)."""

    def statistic(self, reading: Any) -> Vector:
        z = self._z(reading)
        return np.array([z, z * z])

    def expectation_of(self, parameter: Any) -> Vector:
        mean, variance = _pair(parameter, "(mean, variance)")
        z = self._z(_mean(mean))
        return np.array([z, z * z + _variance(variance) / self._unit**2])

    def natural(self, kappa: Vector) -> Vector:
        precision = 1 / (kappa[1] - kappa[0] ** 2)
        return np.array([kappa[0] * precision, -precision / 2])

    def expectation(self, eta: Vector) -> Vector:
        variance = -0.5 / eta[1]
        mean = eta[0] * variance
        return np.array([mean, mean**2 + variance])

    def log_partition(self, eta: Vector) -> Any:
        return -(eta[0] ** 2) / (4 * eta[1]) - np.log(-2 * eta[1]) / 2

    def conjugate(self, kappa: Vector) -> Any:
        return (minus_log(kappa[1] - kappa[0] ** 2, _ROUNDING * kappa[1]) - 1) / 2

    def log_normalizer(self, total: Vector, count: Any) -> Any:
        # The normal-gamma integral.
        shape = (count + 3) / 2
        scatter = total[1] - total[0] ** 2 / count
        return gammaln(shape) - shape * np.log(scatter / 2) - np.log(count) / 2

    def guess(self, readings: Sequence[Any]) -> tuple[float, float] | None:
        if min(readings) == max(readings):
            return None
        return float(np.median(readings)), float(np.var(readings, ddof=1))

    def _centre(self, parameter: Any) -> None:
        mean, variance = _pair(parameter, "(mean, variance)")
        self._origin, self._unit = _mean(mean), math.sqrt(_variance(variance))
        super()._centre(parameter)


class MultivariateGaussian(Family):
    """Readings are `dimension` numbers, and the parameter is (mean, covariance).

    T is z followed by the flattened z z'.

    Args:
        dimension: How many numbers a reading has.
        prior: The expected parameter. By default, a search takes it from its first readings.
        prior_weight: How many readings the prior is worth.

    >>> MultivariateGaussian(2).statistic([1, 2])
    array([1., 2., 1., 2., 2., 4.])
    """

    def __init__(self, dimension: int, *, prior: Any = None, prior_weight: float = 1.0) -> None:
        if not (isinstance(dimension, Integral) and 1 <= dimension <= MOST_DIMENSIONS):
            raise InputError(
                f"dimension must be a whole number from 1 to {MOST_DIMENSIONS}; got {dimension!r}."
            )
        self.dimension: int = dimension
        self.readings_to_centre = 2 * dimension + 2
        self._origin: Vector = np.zeros(dimension)
        self._whiten: Any = np.eye(dimension)
        super().__init__(prior=prior, prior_weight=prior_weight)

    def statistic(self, reading: Any) -> Vector:
        z = self._whiten @ (self._array(reading, "A reading", 1) - self._origin)
        return self._join(z, _outer(z))

    def expectation_of(self, parameter: Any) -> Vector:
        mean, root = self._mean_and_root(parameter)
        z, root = self._whiten @ (mean - self._origin), self._whiten @ root
        return self._join(z, _outer(z) + root @ root.T)

    def natural(self, kappa: Vector) -> Vector:
        mean, second = self._split(kappa)
        precision = np.linalg.inv(second - _outer(mean))
        return self._join(_times(precision, mean), -precision / 2)

    def expectation(self, eta: Vector) -> Vector:
        linear, quadratic = self._split(eta)
        covariance = np.linalg.inv(-2 * quadratic)
        mean = _times(covariance, linear)
        return self._join(mean, covariance + _outer(mean))

    def log_partition(self, eta: Vector) -> Any:
        linear, quadratic = self._split(eta)
        mean = _times(np.linalg.inv(-2 * quadratic), linear)
        return ((linear * mean).sum(axis=-1) - np.linalg.slogdet(-2 * quadratic)[1]) / 2

    def conjugate(self, kappa: Vector) -> Any:
        mean, second = self._split(kappa)
        variances = np.linalg.eigvalsh(second - _outer(mean))
        floor = _ROUNDING * second.max(axis=(-2, -1))[..., None]
        return (minus_log(variances, floor) - 1).sum(axis=-1) / 2

    def log_normalizer(self, total: Vector, count: Any) -> Any:
        # The normal-Wishart integral.
        first, second = self._split(total)
        scatter = second - _outer(self._split(total / count)[0], first)
        shape = (count + self.dimension + 2) / 2
        return (
            multigammaln(shape, self.dimension)
            - shape * np.linalg.slogdet(scatter / 2)[1]
            - self.dimension * np.log(count) / 2
        )

    def guess(self, readings: Sequence[Any]) -> tuple[Any, Any] | None:
        if not np.ptp(readings, axis=0).all():
            return None
        correlation = np.atleast_2d(np.corrcoef(readings, rowvar=False))
        if np.linalg.eigvalsh(correlation)[0] <= _ROUNDING:
            return None
        return np.median(readings, axis=0), np.atleast_2d(np.cov(readings, rowvar=False))

    def _centre(self, parameter: Any) -> None:
        self._origin, root = self._mean_and_root(parameter)
        self._whiten = np.linalg.inv(root)
        super()._centre(parameter)

    def _mean_and_root(self, parameter: Any) -> tuple[Vector, Any]:
        mean, covariance = _pair(parameter, "(mean, covariance)")
        covariance = self._array(covariance, "The covariance", 2)
        problem = InputError("The covariance must be symmetric and positive definite.")
        if not np.allclose(covariance, covariance.T, atol=0):
            raise problem
        try:
            return self._array(mean, "The mean", 1), np.linalg.cholesky(covariance)
        except np.linalg.LinAlgError:
            raise problem from None

    def _array(self, value: Any, name: str, axes: int) -> Vector:
        shape = (self.dimension,) * axes
        try:
            array = np.asarray(value).astype(float, casting="same_kind")
            if array.shape == shape and (abs(array) <= LARGEST).all():
                return array
        except (TypeError, ValueError):
            pass
        size = " by ".join(map(str, shape))
        raise InputError(f"{name} must be {size} numbers, none above {LARGEST:g}; got {value!r}.")

    def _split(self, packed: Vector) -> tuple[Vector, Vector]:
        """The vector and the matrix, on the last axes as NumPy's linear algebra wants them."""
        rows, d = np.moveaxis(packed, 0, -1), self.dimension
        return rows[..., :d], rows[..., d:].reshape(*rows.shape[:-1], d, d)

    def _join(self, vector: Any, matrix: Any) -> Vector:
        flat = matrix.reshape(*vector.shape[:-1], -1)
        return np.moveaxis(np.concatenate([vector, flat], axis=-1), -1, 0)


def _outer(left: Any, right: Any = None) -> Any:
    return left[..., :, None] * (left if right is None else right)[..., None, :]


def _times(matrix: Any, vector: Any) -> Any:
    return (matrix @ vector[..., None])[..., 0]
