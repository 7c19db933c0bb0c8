"""How much a question, asked once or many times, would teach about the culprit."""

import numpy as np
from numpy.typing import NDArray

from noisect.stats.predictive import Forecast
from noisect.stats.rates import LOG_NEGLIGIBLE, TINY, Floats

_SCENARIOS = 40  # of imagined answers: enough to rank questions, and quick


class Information:
    """I(culprit; answers) = H(answers) - H(answers | culprit), in nats: eq. 7 with the channel
    averaged out. For a known channel and one answer it is phi(mass of the question), eq. 10.

    There are n hypotheses with the given `mass`, the last being no culprit. The forecast has
    2n - 1 rows: with each culprit in the question, without each, and with no culprit.
    """

    def __init__(self, mass: Floats, forecast: Forecast) -> None:
        self._forecast = forecast
        self._culprits = culprits = len(mass) - 1
        terms = np.concatenate([forecast.chances, forecast.entropies(forecast.chances)], axis=1)
        self._without = terms[culprits:]
        self._shift = terms[:culprits] - self._without[:-1]
        self._mass = mass[None] / mass.sum()

    def allow_for(
        self, holds: NDArray[np.bool_], counts: list[int], rng: np.random.Generator
    ) -> None:
        """Average from now on over imagined answers to questions that are still open.

        `holds[q, h]` says whether open question q, asked `counts[q]` times, holds culprit h.
        """
        outcomes = (*self._forecast.starts[1:], self._forecast.chances.shape[1])[0]
        chances = np.repeat(self._without[None, :, :outcomes], len(holds), axis=0)
        chances[:, :-1] += holds[:, :, None] * self._shift[:, :outcomes]
        levels = (np.arange(_SCENARIOS) + rng.random()) / _SCENARIOS
        truths = self._mass[0].cumsum()[:-1].searchsorted(levels)
        heard = rng.multinomial(np.array(counts), chances[:, truths].swapaxes(0, 1))
        logs = np.tensordot(heard, np.log(np.maximum(chances, TINY)), axes=([1, 2], [0, 2]))
        mass = self._mass * np.exp(
            np.maximum(logs - logs.max(axis=1, keepdims=True), LOG_NEGLIGIBLE)
        )
        self._mass = mass / mass.sum(axis=1, keepdims=True)

    def about(self, holds: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """For each question, the information in each number of repeats, and its forecast."""
        asked = (self._mass[:, None, :-1] * holds) @ self._shift
        terms = (self._mass @ self._without)[:, None] + asked
        sizes = len(self._forecast.repeats)
        chances, conditional = terms[..., :-sizes], terms[..., -sizes:]
        gains = self._forecast.entropies(chances) - conditional
        return gains.sum(axis=0) / len(gains), chances.sum(axis=0) / len(gains)
