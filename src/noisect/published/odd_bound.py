"""How fast any policy can find the odd arm: the slides' lower bound."""

import math
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from noisect.errors import InputError
from noisect.published.families import Family, Vector, checked

# The slides show that lambda* stays away from 0 and 1, where a divergence may be infinite.
_LEAST_SHARE = 1e-3


@dataclass(frozen=True)
class OddArmBound:
    """`rate` is D*, in nats a sample. The shares are lambda*, of the odd arm and of each other."""

    rate: float
    odd_share: float
    other_share: float

    def least_delay(self, alpha: float = 0.05) -> float:
        """The fewest samples, on average, of any policy that errs at most `alpha` of the time.

        This is d(alpha, 1 - alpha) / D*, which tends to the slides' log(1 / alpha) / D*.
        """
        alpha = checked_alpha(alpha)
        return (1 - 2 * alpha) * (math.log1p(-alpha) - math.log(alpha)) / self.rate


def checked_alpha(alpha: float) -> float:
    what = "alpha must be above 0 and at most 0.5, such as 0.05"
    return checked(alpha, what, lambda x: 0 < x <= 0.5)


def check_model(family: Family, arms: int) -> None:
    if not isinstance(family, Family):
        raise InputError(
            f"family must be a Family, such as noisect.families.Poisson(); got {family!r}."
        )
    if not isinstance(arms, Integral):
        raise InputError(f"The number of arms must be a whole number; got {arms!r}.")
    if arms < 3:
        raise InputError(
            f"It takes at least 3 arms to tell which is the odd one; got {arms}. Add more arms."
        )


def odd_arm_bound(family: Family, *, odd: Any, rest: Any, arms: int) -> OddArmBound:
    """How fast any policy can find the one arm whose parameter differs.

    Args:
        family: The model of the readings: one of `noisect.families`.
        odd: The odd arm's parameter.
        rest: That of every other arm.
        arms: How many there are in all: at least three.

    >>> from noisect.families import Poisson
    >>> round(odd_arm_bound(Poisson(), odd=3, rest=2, arms=8).least_delay(0.05))
    57
    """
    from scipy.optimize import brentq

    check_model(family, arms)
    # Centring keeps a Gaussian accurate far from zero. A parameter on the edge cannot be a centre.
    with suppress(InputError):
        family = family.with_prior(rest)
    pair = family.expectation_of(odd), family.expectation_of(rest)
    if np.array_equal(*pair):
        raise InputError("odd and rest are the same, so no arm is odd. Give different parameters.")
    low, high = _LEAST_SHARE, 1 - _LEAST_SHARE
    if not drift_slope(family, *pair, arms, low) > 0 > drift_slope(family, *pair, arms, high):
        raise InputError("odd and rest are too close or too far apart for floating point.")
    share = brentq(lambda share: drift_slope(family, *pair, arms, share), low, high)
    from_odd, from_rest = _divergences(family, *pair, arms, share)
    rate = share * from_odd + (1 - share) * from_rest
    return OddArmBound(rate, share, (1 - share) / (arms - 1))


def drift_slope(family: Family, odd: Vector, rest: Vector, arms: int, share: float) -> float:
    """The slope at `share` of the concave drift that lambda* maximises: positive below lambda*.

    The drift is share D(odd || blend) + (1 - share) (K - 2) / (K - 1) D(rest || blend). The blend
    minimises it, so the blend's own movement adds nothing to the slope.
    """
    from_odd, from_rest = _divergences(family, odd, rest, arms, share)
    return from_odd - from_rest


def _divergences(
    family: Family, odd: Vector, rest: Vector, arms: int, share: float
) -> tuple[float, float]:
    pooled = (arms - 2) / (arms - 1)
    blend = rest + (odd - rest) * (share / (share + (1 - share) * pooled))
    return float(family.divergence(odd, blend)), pooled * float(family.divergence(rest, blend))
