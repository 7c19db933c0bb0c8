"""What a learned noise model expects to hear from a question that is asked once or many times."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from noisect.stats.rates import LOG_NEGLIGIBLE, TINY, Floats, Ints, log_outcomes, rate_grid

_GRID = rate_grid(64)[1:-1]  # Coarse, as a forecast only ranks questions.
_GRID_LOGS = log_outcomes(_GRID)
_GRID_LOG_WIDTHS = np.log(np.gradient(_GRID_LOGS[0] - _GRID_LOGS[1]))
_MOST_REPEATS = 3**7  # Beyond this, counts are sharper than the grid.


@dataclass(frozen=True)
class Forecast:
    """Each row of `chances` holds one distribution for each number of `repeats`, side by side.

    The distributions begin at the columns `starts`. The first is for a single answer.
    """

    repeats: Ints
    starts: Ints
    chances: Floats

    def entropies(self, chances: Floats) -> Floats:
        terms = chances * np.log(np.maximum(chances, TINY))
        return -np.add.reduceat(terms, self.starts, axis=-1)


@cache
def tripling(most: int) -> Ints:
    """1, 3, 9 ... up to `most`: the numbers of repeats that are worth telling apart."""
    return 3 ** np.arange(len(np.base_repr(most, 3)))


def forecast_failures(means: Floats, tests: Ints, most_repeats: float) -> Forecast:
    """The number of failures in 1, 3, 9 ... tests, for rates learned from so many tests."""
    binomials = _binomials(len(tripling(int(min(most_repeats, _MOST_REPEATS)))))
    once = np.array([1 - means, means]).T
    if len(binomials.repeats) == 1:
        return Forecast(binomials.repeats, binomials.starts, once)
    logs = (once[:, ::-1] * (tests[:, None] + 1)) @ _GRID_LOGS + _GRID_LOG_WIDTHS
    beta = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), LOG_NEGLIGIBLE))
    chances = (beta / beta.sum(axis=1, keepdims=True)) @ binomials.chances
    chances[:, :2] = once
    return Forecast(binomials.repeats, binomials.starts, chances)


@cache
def _binomials(sizes: int) -> Forecast:
    repeats, blocks = 3 ** np.arange(sizes), []
    for count in repeats:
        failures = np.arange(count + 1)
        log_factorials = np.concatenate([[0.0], np.cumsum(np.log(failures[1:]))])
        log_ways = log_factorials[-1] - log_factorials - log_factorials[::-1]
        logs = log_ways[:, None] + np.column_stack([failures, count - failures]) @ _GRID_LOGS
        # Bins one standard deviation wide lose next to nothing.
        bins = np.floor(2 * np.sqrt(count) * np.arcsin(np.sqrt(failures / count)))
        firsts = np.unique(bins, return_index=True)[1]
        blocks.append(np.add.reduceat(np.exp(np.maximum(logs, LOG_NEGLIGIBLE)), firsts).T)
    widths = [block.shape[1] for block in blocks]
    return Forecast(repeats, np.cumsum([0, *widths[:-1]]), np.hstack(blocks))
