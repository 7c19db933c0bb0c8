"""The posterior over one culprit, or none, when the noise is unknown."""

from functools import cached_property

import numpy as np

from noisect.stats.rates import Floats, Ints

_NOBODY_ODDS = 1.5  # the prior odds of no culprit
_LOG_FLOOR = -200  # It keeps later products clear of subnormal numbers, which are slow.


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


class Suspects:
    """Lemma 1 with the channel averaged out: P(c | answers) ~ prior(c) x evidence(c).

    `log_evidence[i]` is the log Bayes factor, against no culprit, of each candidate from
    `edges[i]` up to `edges[i + 1]`. Such a run of candidates is a cell.
    """

    def __init__(self, edges: Ints, log_evidence: Floats, weights: Weights) -> None:
        self.edges, self._weights = edges, weights
        self._below = weights.below[edges]
        prior = self._below[1:] - self._below[:-1]
        log_evidence = np.where(prior > 0, log_evidence, -np.inf)
        peak = max(log_evidence.max(), 0.0)
        density = np.exp(np.maximum(log_evidence - peak, _LOG_FLOOR))
        nobody = _NOBODY_ODDS * np.exp(max(-peak, _LOG_FLOOR))
        total = density @ prior + nobody
        self._density: Floats = density / total
        self.mass: Floats = self._density * prior
        self.nobody = float(nobody / total)

    @cached_property
    def leading_cell(self) -> int:
        return int(np.argmax(self._density * self._weights.heaviest(self.edges)))

    @cached_property
    def leading_chance(self) -> float:
        cell = self.leading_cell
        return float(self._density[cell] * self._weights.heaviest(self.edges)[cell])

    @property
    def leader(self) -> int:
        """The likeliest candidate."""
        low, high = self.edges[self.leading_cell : self.leading_cell + 2]
        return int(low + np.argmax(self._weights.each[low:high]))

    def chance_of(self, candidate: int) -> float:
        cell = self.edges.searchsorted(candidate, side="right") - 1
        return float(self._density[cell] * self._weights.each[candidate])

    def probabilities(self) -> Floats:
        """One probability a candidate. Unlike the rest, this takes time in their number."""
        return np.asarray(np.repeat(self._density, np.diff(self.edges)) * self._weights.each)

    def credible(self, share: float) -> Ints:
        """The fewest candidates, likeliest first, that hold the culprit with this chance."""
        chances = self.probabilities()
        order = np.argsort(-chances, kind="stable")
        passed = chances[order].cumsum()
        return order[: passed.searchsorted(share * passed[-1]) + 1]

    def quantiles(self, levels: Floats) -> Ints:
        """The candidates at which these shares of the culprit's posterior have passed."""
        passed = np.concatenate([[0.0], self.mass.cumsum()])
        prior_passed = np.interp(levels * passed[-1], passed, self._below)
        return np.asarray(self._weights.below[1:-1].searchsorted(prior_passed))

    def pieces(self, cuts: Ints, least: float) -> tuple[Ints, Ints, Floats]:
        """The cells cut further: the first candidate, cell and mass of each piece that matters."""
        edges = np.concatenate([self.edges, cuts])
        edges.sort()
        cells = self.edges[1:-1].searchsorted(edges[:-1], side="right")
        below = self._weights.below[edges]
        mass = (below[1:] - below[:-1]) * self._density[cells]
        kept = mass > least
        return edges[:-1][kept], cells[kept], mass[kept]
