"""What a model of the noise believes about the culprit. It steers, and decides nothing."""

from abc import ABC, abstractmethod

import numpy as np

from noisect.searches.sets.suspects import Suspects, Weights
from noisect.searches.sets.tally import Tally
from noisect.stats.predictive import Forecast, forecast_failures
from noisect.stats.rates import Floats, Ints, RateFit

# The tests left are not guessed while no culprit is this likely, or a test gains next to nothing.
SETTLING, LEAST_GAIN = 0.1, 1e-9


class Belief(ABC):
    """The belief at one moment."""

    def __init__(self, tally: Tally, log_evidence: Floats, weights: Weights) -> None:
        self.tally, self.weights = tally, weights
        self.tests = int(tally.total.sum())
        self._log_evidence = log_evidence
        self.suspects = self.under(weights)

    def under(self, weights: Weights) -> Suspects:
        return Suspects(self.tally.edges, self._log_evidence, weights)

    @abstractmethod
    def forecast(self, cells: Ints, most_repeats: float = 1) -> Forecast:
        """Rows for a question with each of these cells, without each, and for no culprit."""

    @abstractmethod
    def levels(self) -> tuple[float, float]:
        """The rate or reading to expect without the culprit, and with it."""


class Assessment(Belief):
    """The belief under two unknown failure rates."""

    def __init__(self, tally: Tally, weights: Weights) -> None:
        self.fit = RateFit(tally.inside, tally.total)
        super().__init__(tally, self.fit.log_evidence, weights)

    def forecast(self, cells: Ints, most_repeats: float = 1) -> Forecast:
        rows = np.concatenate([cells, cells + len(self.tally.inside), [-1]])
        return forecast_failures(self.fit.means[rows], self.fit.tests[rows], most_repeats)

    def levels(self) -> tuple[float, float]:
        with_it, without = self.fit.means[:-1].reshape(2, -1) @ self.suspects.mass
        shared = self.suspects.nobody * self.fit.means[-1]
        return float(without + shared), float(with_it + shared)
