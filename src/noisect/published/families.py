"""Exponential families, f(x | eta) = h(x) exp(eta . T(x) - A(eta)): the interface and three."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln, expit, gammaln, logit, xlogy

from noisect.errors import InputError

Vector = NDArray[np.float64]

# Sums of squared readings must stay finite.
LARGEST = 1e100


def checked(value: Any, what: str, allowed: Callable[[float], bool] | None = None) -> float:
    """`value` as a float, or an InputError that says `what` it must be."""
    if isinstance(value, float | Real | np.bool_):
        number = float(value)
        if LARGEST < abs(number) < math.inf:
            raise InputError(f"Numbers above {LARGEST:g} are too large; use a larger unit.")
        if math.isfinite(number) and (allowed is None or allowed(number)):
            return number
    raise InputError(f"{what}; got {value!r}.")


def positive(value: Any, name: str) -> float:
    return checked(value, f"{name} must be a number above 0", lambda x: x > 0)


def minus_log(value: Any, floor: Any = 0.0) -> Any:
    """-log(value), and infinity from `floor` down, where a likelihood has no maximum."""
    if (value > floor).all():
        return -np.log(value)
    return -np.log(value, out=np.full(np.shape(value), -np.inf), where=value > floor)


class Family(ABC):
    """A model of readings with unknown parameters.

    A *parameter* is what users think of, such as a mean. `eta` is the natural parameter and
    `kappa` = E[T(X)] the expectation parameter. Both have the components of T on axis 0, and the
    methods that take them broadcast over any further axes.

    The conjugate prior is exp(w (eta . kappa_0 - A(eta))).

    Args:
        prior: The parameter that gives kappa_0. By default, a search takes it from its first
            readings.
        prior_weight: w, the number of imagined readings from `prior`.

    >>> Poisson().with_prior(3).prior
    3
    """

    readings_to_centre = 4  # More would centre the prior better, but these are never evidence.

    def __init__(self, *, prior: Any = None, prior_weight: float = 1.0) -> None:
        self.prior_weight = positive(prior_weight, "prior_weight")
        self.prior = prior
        if prior is not None:
            self._centre(prior)

    @abstractmethod
    def statistic(self, reading: Any) -> Vector:
        """T(x), or an InputError if the family cannot give this reading."""

    @abstractmethod
    def expectation_of(self, parameter: Any) -> Vector:
        """kappa for a parameter, or an InputError if it lies outside the family."""

    @abstractmethod
    def natural(self, kappa: Vector) -> Vector:
        """eta = grad F(kappa)."""

    @abstractmethod
    def expectation(self, eta: Vector) -> Vector:
        """kappa = grad A(eta)."""

    @abstractmethod
    def log_partition(self, eta: Vector) -> Any:
        """A(eta)."""

    @abstractmethod
    def conjugate(self, kappa: Vector) -> Any:
        """F(kappa) = sup (eta . kappa - A(eta)), on the boundary too, where it may be infinite."""

    @abstractmethod
    def log_normalizer(self, total: Vector, count: Any) -> Any:
        """The log of the integral of exp(eta . total - count A(eta)) d eta, up to a constant."""

    def guess(self, readings: Sequence[Any]) -> Any:
        """A parameter on which to centre the prior, or None if these readings suggest none."""
        raise InputError(f"{type(self).__name__} needs a prior: pass prior=, or define guess().")

    def with_prior(self, parameter: Any) -> Self:
        """A copy whose prior is centred on `parameter`."""
        family = copy(self)
        family.prior = parameter
        family._centre(parameter)  # noqa: SLF001 (a copy of self)
        return family

    def divergence(self, first: Vector, second: Vector) -> Any:
        """D(first || second) in nats, between expectation parameters; `second` is interior."""
        tangent = (self.natural(second) * (first - second)).sum(axis=0)
        return self.conjugate(first) - self.conjugate(second) - tangent

    def log_maximum(self, total: Vector, count: Any) -> Any:
        """The log maximum likelihood, without h, of `count` readings whose T sum to `total`."""
        return count * self.conjugate(total / count)

    def log_marginal(self, total: Vector, count: Any) -> Any:
        """The log of the same likelihood, averaged over the prior."""
        if self.prior is None:
            raise InputError("A marginal likelihood needs a prior: give the family prior=.")
        updated = (total.T + self._prior_total).T
        return self.log_normalizer(updated, count + self.prior_weight) - self._prior_normalizer

    def _centre(self, parameter: Any) -> None:
        self._prior_total = self.prior_weight * self.expectation_of(parameter)
        self._prior_normalizer = self.log_normalizer(self._prior_total, self.prior_weight)
        if not np.isfinite(self._prior_normalizer):
            raise InputError(f"The prior cannot be {parameter!r}, on the edge; move it inside.")


class Bernoulli(Family):
    """Readings are True or False, and the parameter is P(True). The default prior is Jeffreys'.

    Args:
        prior: The P(True) that is expected.
        prior_weight: How many readings the prior is worth.

    >>> Bernoulli().statistic(True)
    array([1.])
    """

    def __init__(self, *, prior: float = 0.5, prior_weight: float = 1.0) -> None:
        super().__init__(prior=prior, prior_weight=prior_weight)

    def statistic(self, reading: Any) -> Vector:
        what = "A Bernoulli reading must be True, False, 1 or 0"
        return np.array([checked(reading, what, lambda x: x in (0, 1))])

    def expectation_of(self, parameter: Any) -> Vector:
        what = "A Bernoulli parameter must be a probability from 0 to 1"
        return np.array([checked(parameter, what, lambda p: 0 <= p <= 1)])

    def natural(self, kappa: Vector) -> Vector:
        return logit(kappa)

    def expectation(self, eta: Vector) -> Vector:
        return expit(eta)

    def log_partition(self, eta: Vector) -> Any:
        return np.logaddexp(0, eta[0])

    def conjugate(self, kappa: Vector) -> Any:
        return xlogy(kappa[0], kappa[0]) + xlogy(1 - kappa[0], 1 - kappa[0])

    def log_normalizer(self, total: Vector, count: Any) -> Any:
        return betaln(total[0], count - total[0])


class Poisson(Family):
    """Readings are counts, and the parameter is their mean.

    Args:
        prior: The mean that is expected. By default, a search takes it from its first readings.
        prior_weight: How many readings the prior is worth.

    >>> Poisson().guess([2, 3, 2, 4])
    2.875
    """

    def statistic(self, reading: Any) -> Vector:
        what = "A Poisson reading must be a whole number from 0 up"
        return np.array([checked(reading, what, lambda x: x >= 0 and x.is_integer())])

    def expectation_of(self, parameter: Any) -> Vector:
        what = "A Poisson mean must be a number from 0 up"
        return np.array([checked(parameter, what, lambda mean: mean >= 0)])

    def natural(self, kappa: Vector) -> Vector:
        return np.log(kappa)

    def expectation(self, eta: Vector) -> Vector:
        return np.exp(eta)

    def log_partition(self, eta: Vector) -> Any:
        return np.exp(eta[0])

    def conjugate(self, kappa: Vector) -> Any:
        return xlogy(kappa[0], kappa[0]) - kappa[0]

    def log_normalizer(self, total: Vector, count: Any) -> Any:
        return gammaln(total[0]) - total[0] * np.log(count)

    def guess(self, readings: Sequence[Any]) -> float:
        # The half keeps the prior proper after nothing but zeros.
        return float(sum(readings) + 0.5) / len(readings)


class Exponential(Family):
    """Readings are waiting times, and the parameter is their mean.

    Args:
        prior: The mean that is expected. By default, a search takes it from its first readings.
        prior_weight: How many readings the prior is worth.

    >>> Exponential().guess([0.5, 1.5])
    1.0
    """

    def statistic(self, reading: Any) -> Vector:
        what = "An exponential reading must be a number from 0 up"
        return np.array([checked(reading, what, lambda x: x >= 0)])

    def expectation_of(self, parameter: Any) -> Vector:
        return np.array([positive(parameter, "An exponential mean")])

    def natural(self, kappa: Vector) -> Vector:
        return -1 / kappa

    def expectation(self, eta: Vector) -> Vector:
        return -1 / eta

    def log_partition(self, eta: Vector) -> Any:
        return -np.log(-eta[0])

    def conjugate(self, kappa: Vector) -> Any:
        return minus_log(kappa[0]) - 1

    def log_normalizer(self, total: Vector, count: Any) -> Any:
        return gammaln(count + 1) - (count + 1) * np.log(total[0])

    def guess(self, readings: Sequence[Any]) -> float | None:
        return float(np.mean(readings)) or None
