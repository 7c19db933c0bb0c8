"""The dyadic policy in several dimensions (section 5 of "Twenty questions with noise")."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, get_args

import numpy as np

from noisect.errors import InputError
from noisect.published.channels import Channel
from noisect.published.digits import Digits, checked_count, joint_cells
from noisect.published.dyadic import DigitSearch

Schedule = Literal["entropy", "proportional", "random"]


class Coordinatewise(DigitSearch):
    """Asks about one coordinate at a time, each with its own channel and independent prior.

    Args:
        channels: One of `noisect.channels` for each coordinate.
        priors: A pair (low, high) or a `PiecewiseConstant` for each. By default, (0, 1).
        questions: A total for the schedule to share out, or a number for each coordinate.
        schedule: Which coordinate is next: the one with most "entropy", or each by its share of
            the questions, in turn ("proportional") or at "random".

    The other arguments are those of `Search`.

    >>> from noisect.channels import BinarySymmetric
    >>> search = Coordinatewise([BinarySymmetric(0)] * 2, [(0, 8), (0, 8)], questions=6)
    >>> for question in search.ask(6):
    ...     stripes = question.subject
    ...     search.tell(question, stripes.contains((2.5, 7.5)[stripes.coordinate]))
    >>> search.result.culprit
    (2, 7)
    """

    def __init__(
        self,
        channels: Sequence[Channel],
        priors: Sequence[Any] | None = None,
        *,
        questions: int | Sequence[int],
        schedule: Schedule = "entropy",
        confidence: float = 0.95,
        budget: int | None = None,
        seed: int | None = None,
    ) -> None:
        if not isinstance(channels, Sequence) or not channels:
            raise InputError(f"channels must list a channel for each coordinate; got {channels!r}.")
        if schedule not in get_args(Schedule):
            raise InputError(f"schedule must be one of {get_args(Schedule)}; got {schedule!r}.")
        priors = [(0.0, 1.0)] * len(channels) if priors is None else priors
        if not isinstance(priors, Sequence | np.ndarray) or len(priors) != len(channels):
            raise InputError(f"priors must list a prior for each channel; got {priors!r}.")
        posteriors = [Digits(*pair) for pair in zip(channels, priors, strict=True)]
        self._limits = per_coordinate(questions, len(channels), "questions")
        if np.ndim(questions):
            for posterior, limit in zip(posteriors, self._limits, strict=True):
                posterior.grow(limit)
            total = sum(self._limits)
        else:
            total = checked_count(questions, "questions")
        super().__init__(posteriors, total, confidence=confidence, budget=budget, seed=seed)
        self.schedule = schedule
        self._capacities = [channel.capacity for channel in channels]

    @property
    def entropies(self) -> list[float]:
        """Each coordinate's differential entropy, in bits. Their sum is the joint entropy."""
        return [posterior.entropy for posterior in self.posteriors]

    @property
    def rate(self) -> float:
        """The bits a question by which the largest entropy falls in the long run (Theorem 5)."""
        return 1 / sum(1 / capacity for capacity in self._capacities)

    def cells(self) -> Iterator[tuple[tuple[int, ...], float]]:
        return joint_cells(self.posteriors)

    def _next_coordinate(self) -> int:
        asked, capacities = [len(digits) for digits in self._asked], self._capacities
        free = [i for i, limit in enumerate(self._limits) if asked[i] < limit]
        if self.schedule == "random":
            # Shares in proportion to 1 / C make all the entropies fall at one rate.
            totals = np.cumsum([1 / capacities[i] for i in free])
            return free[int(totals.searchsorted(self._rng.random() * totals[-1]))]
        if self.schedule == "proportional":
            return min(free, key=lambda i: (asked[i] + 0.5) * capacities[i])
        # A question still open is expected to take C off its coordinate's entropy.
        entropies = self.entropies
        return max(free, key=lambda i: entropies[i] - (asked[i] - self._counted[i]) * capacities[i])


def per_coordinate(value: Any, coordinates: int, name: str) -> list[Any]:
    """A list as it is, or a single value repeated."""
    values = list(value) if np.ndim(value) else [value] * coordinates
    if len(values) != coordinates:
        raise InputError(f"{name} must be one number, or a list of {coordinates}; got {value!r}.")
    return values
