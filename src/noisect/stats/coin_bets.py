"""Verdicts on measurements that no drift can fake: a coin picks which of two versions is run.

If the two read alike, the reading says nothing about the coin, whatever the noise is doing. So a
bet on the coin from the reading is fair, and by Ville's inequality the stake ever grows to
1 / alpha with chance at most alpha. The model only chooses the bets.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property

from noisect.stats.levels import LevelFilters

_STAKE = 0.96


def _log_gain(log_odds: float, heads: bool) -> float:
    return math.log1p(_STAKE * math.tanh(log_odds / 2) * (1 if heads else -1))


@dataclass
class Toss:
    """The values from one toss, and the model as it stood before any of them."""

    model: LevelFilters
    heads: bool
    values: list[float] = field(default_factory=list)

    def log_gain_differs(self) -> float:
        """The bet that heads, the later version, reads as the model's step says."""
        density = self.model.density
        odds = sum(math.log(density(v, True)[0] / density(v, False)[0]) for v in self.values)
        return _log_gain(odds, self.heads)

    def log_gain_below(self, step: float) -> float:
        """The bet that the later version is short of this step, up or down.

        With the step taken off, the two would read alike if it were real. The bet is monotone in
        the reading, so it only loses more if the real step is larger still.
        """
        level, spread = self._expected
        spread = max(spread, abs(step) / 5)
        middle, reach = level - step / 2, max(1.5 * spread, abs(step) / 2)
        misses = (value - step * self.heads - middle for value in self.values)
        total = sum(min(max(miss, -reach), reach) for miss in misses)
        return _log_gain(-step * total / spread**2, self.heads)

    @cached_property
    def _expected(self) -> tuple[float, float]:
        """The level of the next reading, and its deviation."""
        model = self.model
        return model.mean(model.level).item(), model.spread(model.level_variance).item()
