"""What the readings so far say of a root, and where to look next. All places are in [0, 1]."""

import math
from functools import cached_property
from statistics import NormalDist
from typing import Literal

import numpy as np

from noisect.searches.root.crossing import Crossing, Readings

# The runs of readings that could mislead act like about this many separate tests.
# Near the root they are many, and at the ends of the bracket few.
_LOOKS, _END_LOOKS = 500, 40
# Past this many tests the curve is likely flat at its root, where most runs can mislead.
_LONG_SEARCH = 10_000
_LOOKS_POWER = 1.5  # how fast they then grow: higher is safer, and gives wider intervals
# Scores for steering: a crossing worth following, and the bounds that frame the estimate.
_FOLLOW, _FRAME = 2.0, 4.2
_SURE_END = 6  # With this score at one end, only the other is worth reading.
# Probes go this share of the way from the estimate to each bound. Nearer ones could bound the root
# more tightly, but need more readings to show their sign.
_REACH = 0.32
# Factors drawn for the score and the reach, so that the same few points are not read for ever.
_SCORE_JITTER, _REACH_JITTER = (0.8, 1.2), (0.6, 1.4)
_MARGIN_PARTS = 100  # The estimate stays one such part inside its interval.
_ROUNDING = 1e-12  # Ends without noise that differ by less are level.


class Survey:
    def __init__(self, readings: Readings, noisy: bool, confidence: float) -> None:
        self._readings, self._confidence = readings, confidence
        looks = _LOOKS * max(1, readings.counts.sum() / _LONG_SEARCH) ** _LOOKS_POWER
        self.score = NormalDist().inv_cdf(1 - (1 - confidence) / looks)
        self._end_score = NormalDist().inv_cdf(1 - (1 - confidence) / _END_LOOKS)
        self._ends = readings.scores(readings.counts, readings.sums, readings.squares)[[0, -1]]
        signs = np.sign(readings.sums)
        self.exact = not noisy and np.count_nonzero(np.diff(signs)) <= 1
        middle = readings.counts @ readings.points / readings.counts.sum()
        self.rising = bool(np.sign(readings.points - middle) @ readings.tame_sums >= 0)
        self._crossing = Crossing(readings if self.rising else readings.flipped())
        if self._crossing.strength < _FRAME:
            other = Crossing(readings.flipped() if self.rising else readings)
            if other.strength > self._crossing.strength:
                self.rising, self._crossing = not self.rising, other
        self.interval = self._crossing.bounds(self.score, 0, 1)

    @property
    def crosses(self) -> bool:
        """Whether the root is surely inside the bracket, however often we have looked."""
        return self._crossing.strength >= self._end_score

    @property
    def seems_to_cross(self) -> bool:
        """The same, for a single look at the end of a budget."""
        return self._crossing.strength >= NormalDist().inv_cdf((1 + self._confidence) / 2)

    @property
    def misses(self) -> bool:
        """Whether both ends are surely on one side of the target."""
        apart = len(self._readings.points) > 1 and self._ends[0] * self._ends[1] > 0
        return bool(apart and np.abs(self._ends).min() >= self._end_score and not self.crosses)

    @property
    def side(self) -> Literal["below", "above"] | None:
        """Where a root outside would be: beyond the end that is clearly nearer the target."""
        data = self._readings
        counts, means = data.counts[[0, -1]], (data.sums / data.counts)[[0, -1]]
        variances = np.maximum(data.squares[[0, -1]] / counts - means**2, 0)
        nearer = abs(means[0]) - abs(means[1])
        if abs(nearer) <= self.score * math.sqrt((variances / counts).sum()) + _ROUNDING:
            return None
        return "above" if nearer > 0 else "below"

    @cached_property
    def estimate(self) -> float:
        low, high = self.interval
        margin = (high - low) / _MARGIN_PARTS
        return min(max(self._centre, low + margin), high - margin)

    @cached_property
    def bracket(self) -> tuple[float, float]:
        """With no noise, the neighbours between which the sign changes."""
        change = int(np.argmax(np.diff(np.sign(self._readings.sums)) != 0))
        low, high = self._readings.points[change : change + 2].tolist()
        return low, high

    def doubtful_ends(self) -> list[int] | None:
        """The ends to read, 0 or 1, until there is a crossing to follow."""
        if self._crossing.strength >= _FOLLOW or (self.exact and self._ends[0] * self._ends[1] < 0):
            return None
        weaker = int(abs(self._ends[1]) < abs(self._ends[0]))
        if self.misses or abs(self._ends).max() < _SURE_END:
            return [weaker, 1 - weaker, weaker]
        return [weaker]

    def probes(self, rng: np.random.Generator) -> list[float]:
        """The estimate, and a point on each side: only readings off the root can bound it."""
        low, high = self._crossing.bounds(self.score * rng.uniform(*_SCORE_JITTER), 0, 1)
        if not low < self._centre < high:  # The fit doubts a bound, so test that again.
            return [self._centre, low, high]
        left, right = (_REACH * rng.uniform(*_REACH_JITTER, 2)).tolist()
        centre = self._centre
        # Until the crossing is sure, it is the ends that can make it so.
        ends = [] if self.crosses else [float(abs(self._ends[1]) < abs(self._ends[0]))]
        return [centre, centre - left * (centre - low), centre + right * (high - centre), *ends]

    @cached_property
    def _centre(self) -> float:
        low, high = self._crossing.bounds(_FRAME, 0, 1)
        return self._crossing.estimate(max(2 * low - high, 0), min(2 * high - low, 1))
