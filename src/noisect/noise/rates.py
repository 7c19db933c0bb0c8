"""Two unknown failure rates, without the culprit and with it, held on a grid."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Counts:
    failures: int = 0
    tests: int = 0

    @property
    def rate(self) -> float:
        return self.failures / self.tests if self.tests else 0.0


def rate_grid(size: int) -> Floats:
    """0, 1, and rates between whose log odds lie closest where answers resolve them best."""
    log_odds = 3 * np.sinh(np.linspace(-2, 2, size - 2))
    return np.concatenate([[0.0], 1 / (1 + np.exp(-log_odds)), [1.0]])


def log_outcomes(rates: Floats) -> Floats:
    """Rows log p and log(1 - p), so that [failures, passes] @ this is the log likelihood."""
    return np.log(np.maximum([rates, 1 - rates], 1e-30))


RATES = rate_grid(64)
LOG_OUTCOMES = log_outcomes(RATES)


def _jeffreys() -> Floats:
    angles = np.arcsin(np.sqrt(RATES))
    return np.diff(np.concatenate([[0], (angles[1:] + angles[:-1]) / 2, [np.pi / 2]])) / (np.pi / 2)


@dataclass(frozen=True, eq=False)
class RatePrior:
    """Weights on `pairs[without, with]` the culprit, and on one `shared` rate if there is none."""

    pairs: Floats
    shared: Floats


def rate_prior(*, nobody: float, fix: float, never: float, always: float) -> RatePrior:
    """Jeffreys' prior on each rate, tilted.

    `nobody` is the chance of no culprit and `fix` that the culprit lowers the rate. `never` is
    the extra weight on a rate of exactly 0 without it, and `always` that on exactly 1 with it.
    """
    without, within = (1 - never) * _jeffreys(), (1 - always) * _jeffreys()
    without[0] += never
    within[-1] += always
    worse = np.triu(np.outer(without, within))
    worse[np.diag_indices_from(worse)] /= 2
    worse /= worse.sum()
    return RatePrior((1 - nobody) * ((1 - fix) * worse + fix * worse.T), nobody * _jeffreys())
