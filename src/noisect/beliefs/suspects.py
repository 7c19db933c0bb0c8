"""The posterior over one culprit, or none, when neither failure rate is known."""

from functools import cached_property

import numpy as np

from noisect.beliefs.tally import Ints, Tally
from noisect.noise.rates import LOG_OUTCOMES, Floats, RatePrior

# Keeps products of likelihoods clear of subnormal numbers, which are slow.
_LOG_FLOOR = -200.0


class Weights:
    """A prior over the candidates."""

    def __init__(self, weights: Floats) -> None:
        self.each = weights / weights.sum()
        self.below = np.concatenate([[0.0], np.cumsum(self.each)])
        self._known: tuple[Ints, Floats] | None = None

    def heaviest(self, edges: Ints) -> Floats:
        """The largest weight between each pair of edges."""
        if self._known is None or self._known[0] is not edges:
            self._known = edges, np.maximum.reduceat(self.each, edges[:-1])
        return self._known[1]


class Likelihood:
    """The likelihood of each grid rate with and without a cell, each scaled to peak at 1."""

    def __init__(self, tally: Tally) -> None:
        self.edges = tally.edges
        counts = np.concatenate([tally.inside, tally.total - tally.inside, tally.total[None]])
        logs = counts @ LOG_OUTCOMES
        peaks = logs.max(axis=1)
        scaled = np.exp(np.maximum(logs - peaks[:, None], _LOG_FLOOR))
        cells = len(tally.inside)
        self.within, self.without, self.shared = scaled[:cells], scaled[cells:-1], scaled[-1]
        # How much better the cell's two rates fit than one shared rate, at best.
        self.log_scale = peaks[:cells] + peaks[cells:-1] - peaks[-1]


class Suspects:
    """P(culprit c, rates | answers), by Lemma 1 with the channel's two rates unknown:

    prior(c) prior(p0, p1) p1^f (1 - p1)^s p0^(F - f) (1 - p0)^(S - s),

    where f of all F failures, and s of all S passes, came from questions that held c.
    """

    def __init__(self, likelihood: Likelihood, weights: Weights, prior: RatePrior) -> None:
        self.edges = likelihood.edges
        self._likelihood, self._weights, self._prior = likelihood, weights, prior
        self._below = weights.below[self.edges]
        self._cell_prior = self._below[1:] - self._below[:-1]
        self._within = likelihood.within * (likelihood.without @ prior.pairs)
        self._shared = likelihood.shared * prior.shared
        self._marginal = self._within.sum(axis=1)

        log_scale = np.where(self._cell_prior > 0, likelihood.log_scale, -np.inf)
        peak = max(log_scale.max(), 0.0)
        density = self._marginal * np.exp(np.maximum(log_scale - peak, 2 * _LOG_FLOOR))
        nobody = self._shared.sum() * np.exp(max(-peak, 2 * _LOG_FLOOR))
        evidence = density @ self._cell_prior + nobody
        self._density: Floats = density / evidence
        self.mass: Floats = self._density * self._cell_prior
        self.nobody = float(nobody / evidence)

    @cached_property
    def rate_within(self) -> Floats:
        """For each cell, the posterior of the rate with the culprit, if the cell holds it."""
        return np.asarray(self._within / self._marginal[:, None])

    @cached_property
    def rate_without(self) -> Floats:
        joint = self._likelihood.without * (self._likelihood.within @ self._prior.pairs.T)
        return np.asarray(joint / self._marginal[:, None])

    @cached_property
    def rate_shared(self) -> Floats:
        return np.asarray(self._shared / self._shared.sum())

    @cached_property
    def leader(self) -> tuple[int, float]:
        """The likeliest candidate and its probability."""
        cell = int(np.argmax(self._density * self._weights.heaviest(self.edges)))
        low, high = self.edges[cell : cell + 2]
        candidate = int(low + np.argmax(self._weights.each[low:high]))
        return candidate, float(self._density[cell] * self._weights.each[candidate])

    def probabilities(self) -> Floats:
        """One probability a candidate. Unlike the rest, this takes time in their number."""
        return np.repeat(self._density, np.diff(self.edges)) * self._weights.each

    def quantiles(self, levels: Floats) -> Ints:
        """The candidates at which these shares of the culprit's posterior have passed."""
        passed = np.concatenate([[0.0], np.cumsum(self.mass)])
        prior_passed = np.interp(levels * passed[-1], passed, self._below)
        return self._weights.below[1:-1].searchsorted(prior_passed)

    def sum_below(self, values: Floats, edges: Ints) -> Floats:
        """For each edge, the sum over the candidates below it of P(candidate) values[cell]."""
        weighted = values * self.mass[:, None]
        cells = self.edges[1:-1].searchsorted(edges)
        unpassed = (self._below[cells + 1] - self._weights.below[edges]) * self._density[cells]
        return np.asarray(weighted.cumsum(axis=0)[cells] - unpassed[:, None] * values[cells])
