"""The test behind the verdict `none`: has every change worth finding been ruled out?"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noisect.beliefs.tally import Tally
from noisect.errors import InputError
from noisect.noise.rates import Floats, log_outcomes, rate_grid

LEAST_RISE = 0.005
# A fall is not what the user came for, so only a clear one holds up `none`.
LEAST_FALL = 0.04


@dataclass(frozen=True)
class Rival:
    """The change that explains the answers best, against no change at all."""

    candidate: int
    log_ratio: float
    # The evidence against it to expect from one test without the candidate, and one with it.
    gain_without: float
    gain_within: float


class NoCulpritTest:
    """A generalised likelihood ratio: one shared rate against the best-fitting real change.

    It takes the maximum over culprits and rates, so it leans on no prior. The log likelihood is
    concave, so only the least changes, on the border of those to be ruled out, need checking.
    """

    def __init__(self, min_effect: float) -> None:
        if not 1 < min_effect < math.inf:
            raise InputError(
                "min_effect is a factor on the failure odds and must be above 1 "
                f"(2 means doubled); got {min_effect}."
            )
        self._min_effect = min_effect
        rise = _border(min_effect, LEAST_RISE)
        fall = _border(min_effect**2, LEAST_FALL)[::-1]
        self._without, self._within = map(log_outcomes, np.hstack([rise, fall]))
        self._shift = self._within - self._without

    def ruled_out(self) -> str:
        grew = "doubled" if self._min_effect == 2 else f"grew {self._min_effect:g}-fold"
        return f"failure odds that {grew} and a rate that rose by at least half a point"

    def strongest_rival(self, tally: Tally, cells: NDArray[np.bool_]) -> Rival:
        fits = tally.inside[cells] @ self._shift + tally.total @ self._without
        cell, pair = np.unravel_index(np.argmax(fits), fits.shape)
        shares = tally.total / tally.total.sum() if tally.total.any() else np.full(2, 0.5)
        log_shares = log_outcomes(shares[0])
        return Rival(
            candidate=int(tally.edges[:-1][cells][cell]),
            log_ratio=float(fits[cell, pair] - tally.total @ log_shares),
            gain_without=float(shares @ (log_shares - self._without[:, pair])),
            gain_within=float(shares @ (log_shares - self._within[:, pair])),
        )


def _border(factor: float, step: float) -> Floats:
    """Rows of low and high rates, apart by `factor` in odds and by `step` in rate."""
    low = rate_grid(1024) * (1 - step)
    return np.array([low, np.maximum(factor * low / (1 + (factor - 1) * low), low + step)])
