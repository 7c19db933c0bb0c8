"""Two unknown failure rates, without the culprit and with it, learned from counts."""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

TINY = 1e-300  # A floor that keeps a logarithm or a quotient finite.
LOG_NEGLIGIBLE = -100  # A floor on log weights, since subnormal numbers are slow.
_IMPOSSIBLE = 1e-30  # The chance given to an outcome that a rate of exactly 0 or 1 forbids.
_PROBIT = 0.85  # (1 + tanh(0.85 z)) / 2 is within 0.01 of the normal distribution function.
_GRID_REACH, _GRID_SCALE = 2, 3  # Log odds of 3 sinh(2) reach rates of 1 in 50,000.
_ANGLE_TESTS = 1.2  # As if there were this many more tests: about the prior's variance with none.

# The prior, relative to Jeffreys' on both rates. It only steers, and was tuned for the fewest tests
# in benchmarks/bisect_peers.py.
_FIX = 0.05  # the chance that the culprit lowers the rate
_NEVER = 0.25  # extra weight on a rate of exactly 0 without the culprit
_ALWAYS = 0.3  # the share of that on a rate of exactly 1 with it


@dataclass(frozen=True)
class Counts:
    failures: int = 0
    tests: int = 0

    @property
    def rate(self) -> float:
        return self.failures / self.tests if self.tests else 0.0

    @property
    def passes(self) -> int:
        return self.tests - self.failures

    def flipped(self) -> "Counts":
        """With passes for failures."""
        return Counts(self.passes, self.tests)

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.failures + other.failures, self.tests + other.tests)

    @classmethod
    def of(cls, failures_and_passes: Ints) -> "Counts":
        return cls(int(failures_and_passes[0]), int(failures_and_passes.sum()))


def entropy(chance: float) -> float:
    """h(p), in nats."""
    return -sum(p * math.log(p) for p in (chance, 1 - chance) if p > 0)


def best_input(low: float, high: float) -> tuple[float, float]:
    """For a test that fails at one of two rates: the best chance to give `high`, and the nats that
    it then teaches. These are eq. 10 of the twenty-questions paper.

    C = max over q of h(q) - chord(q), where q is the chance of a failure and the chord joins h(low)
    to h(high). The maximum is where h'(q) = log((1 - q) / q) equals the chord's slope.
    """
    slope = (entropy(high) - entropy(low)) / (high - low)
    best = 1 / (1 + math.exp(slope))
    return (best - low) / (high - low), entropy(best) - entropy(low) - slope * (best - low)


def normal_below(scores: Floats) -> Floats:
    """Nearly the normal distribution function, without the time that SciPy takes to load."""
    return 0.5 + 0.5 * np.tanh(_PROBIT * scores)


def rate_grid(size: int) -> Floats:
    """0, 1, and rates between whose log odds lie closest where answers resolve them best."""
    log_odds = _GRID_SCALE * np.sinh(np.linspace(-_GRID_REACH, _GRID_REACH, size - 2))
    return np.concatenate([[0.0], 1 / (1 + np.exp(-log_odds)), [1.0]])


def log_outcomes(rates: Floats | float) -> Floats:
    """Rows log p and log(1 - p), so that [failures, passes] @ this is the log likelihood."""
    return np.asarray(np.log(np.maximum(np.array([rates, 1 - rates]), _IMPOSSIBLE)))


@cache
def _log_rising(bits: int) -> tuple[Floats, Floats]:
    """log Gamma(k + 1/2) / Gamma(1/2) and log k!, for every k below 2^bits."""
    steps = np.log(np.arange(2**bits - 1) + np.array([[0.5], [1.0]]))
    halves, wholes = np.pad(steps.cumsum(axis=1), ((0, 0), (1, 0)))
    return halves, wholes


def log_jeffreys(counts: Ints) -> Floats:
    """For rows of [failures, passes], log B(f + 1/2, s + 1/2) / B(1/2, 1/2): their likelihood
    averaged over Jeffreys' prior.
    """
    failures, passes = counts.T
    tests = failures + passes
    halves, wholes = _log_rising(int(tests.max()).bit_length() + 1)
    return np.asarray(halves[failures] + halves[passes] - wholes[tests])


class RateFit:
    """What the counts say of the two rates, for each group of candidates taken as the culprit.

    Jeffreys' prior integrates in closed form. The rest of the prior is a smooth factor, which is
    taken at the estimate.
    """

    def __init__(self, inside: Ints, total: Ints) -> None:
        groups = len(inside)
        # Rows: each group's tests with it, each group's tests without it, and all tests.
        counts = np.concatenate([inside, total - inside, total[None]])
        failures, passes = counts.T
        self.tests = tests = failures + passes
        marginal = log_jeffreys(counts)
        means = (failures + 0.5) / (tests + 1)
        with_it, without = slice(groups), slice(groups, -1)

        # On the arcsine scale an estimate's variance is 1 / 4n whatever the rate.
        angles = np.arcsin(np.sqrt((failures + 0.25) / (tests + 0.5)))
        variances = 0.25 / (tests + _ANGLE_TESTS)
        effect, variance = (
            angles[with_it] - angles[without],
            variances[with_it] + variances[without],
        )
        rose = normal_below(effect / np.sqrt(variance))
        jeffreys = 2 * _FIX + 2 * (1 - 2 * _FIX) * rose
        # An exact rate of 0 or 1 gives the counts that agree with it likelihood 1.
        exact = np.exp(-marginal, where=failures * passes == 0, out=np.zeros(len(tests)))
        never = (failures[without] == 0) * exact[without] * np.sqrt(means[with_it])
        never *= _NEVER * (1 - _ALWAYS + _ALWAYS * (passes[with_it] == 0) * exact[with_it])
        # A weight of 1 / effect treats a rare flake like a common one that is tested less.
        scale = np.sqrt(effect**2 + variance / 2 + means[-1] * (1 - means[-1]))

        # The log Bayes factor of each group against no culprit.
        self.log_evidence: Floats = (
            marginal[with_it]
            + marginal[without]
            - marginal[-1]
            + np.log((jeffreys + never) / scale)
        )
        self._plain_means = means
        self._nonzero = jeffreys / (jeffreys + never)

    @cached_property
    def means(self) -> Floats:
        """Posterior mean rates: with each group, without each group, and if there is no culprit."""
        means: Floats = self._plain_means.copy()
        means[len(self._nonzero) : -1] *= self._nonzero
        return means
