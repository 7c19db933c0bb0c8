"""How much a question, asked once or many times, would teach about the culprit."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from noisect.beliefs.suspects import Suspects
from noisect.beliefs.tally import Ints
from noisect.noise.rates import LOG_OUTCOMES, Floats

JOINT = 0.0


@dataclass(frozen=True)
class _Outcomes:
    """P(binned number of failures | grid rate) for each number of repeats, side by side."""

    repeats: Floats
    chances: Floats
    starts: Ints

    def entropies(self, chances: Floats) -> Floats:
        terms = chances * np.log(np.maximum(chances, 1e-300))
        return -np.add.reduceat(terms, self.starts, axis=1)


@cache
def _outcomes(sizes: int) -> _Outcomes:
    repeats, blocks = 3 ** np.arange(sizes), []
    for count in repeats:
        failures = np.arange(count + 1)
        log_factorials = np.concatenate([[0.0], np.cumsum(np.log(failures[1:]))])
        log_ways = log_factorials[-1] - log_factorials - log_factorials[::-1]
        logs = log_ways[:, None] + np.column_stack([failures, count - failures]) @ LOG_OUTCOMES
        # Bins one standard deviation wide lose next to nothing.
        bins = np.floor(2 * np.sqrt(count) * np.arcsin(np.sqrt(failures / count)))
        starts = np.unique(bins, return_index=True)[1]
        blocks.append(np.add.reduceat(np.exp(np.maximum(logs, -100)), starts).T)
    widths = [block.shape[1] for block in blocks]
    return _Outcomes(repeats.astype(float), np.hstack(blocks), np.cumsum([0, *widths[:-1]]))


class Information:
    """I(culprit; answers) = H(answers) - H(answers | culprit), in nats: eq. 7, with the rates
    averaged out. With known rates and one answer this is phi(mass of the question), eq. 10.
    """

    def __init__(self, suspects: Suspects, most_repeats: float = 1) -> None:
        self._suspects = suspects
        self._outcomes = outcomes = _outcomes(1 + int(np.log(min(most_repeats, 3**7)) / np.log(3)))
        self.repeats = outcomes.repeats
        cells = len(suspects.mass)
        rates = np.concatenate(
            [suspects.rate_within, suspects.rate_without, suspects.rate_shared[None]]
        )
        chances = rates @ outcomes.chances
        entropies = outcomes.entropies(chances)
        if JOINT:
            entropies = (1 - JOINT) * entropies + JOINT * rates @ outcomes.entropies(outcomes.chances)
        terms = np.concatenate([chances, entropies], axis=1)
        without = terms[cells:-1]
        self._if_empty = suspects.mass @ without + suspects.nobody * terms[-1]
        self._if_asked = terms[:cells] - without

    def about(self, edges: Ints, starts: Ints) -> tuple[Floats, Floats]:
        """For questions given as spans end to end: the information in each number of repeats,
        and the chance that one test fails.
        """
        below = self._suspects.sum_below(self._if_asked, edges)
        terms = self._if_empty + np.add.reduceat(below[1::2] - below[::2], starts // 2)
        sizes = len(self.repeats)
        chances, conditional = terms[:, :-sizes], terms[:, -sizes:]
        return self._outcomes.entropies(chances) - conditional, chances[:, 1]
