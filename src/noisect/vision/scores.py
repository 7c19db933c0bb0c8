"""A position's score is its sum of squared differences. Positions are numbered in reading order."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from noisect.errors import InputError
from noisect.vision.pixels import LUMA, Array, Pair

MAX_TIES = 1000  # A blank area ties everywhere, and listing it all would tell no more.
MAX_WITHIN = 20_000_000  # Each takes 16 bytes until overlaps are dropped.
GOLDEN = 0.6180339887  # Its multiples spread evenly over [0, 1), however many there are.
# Sums of floats that differ by less than this share differ by the order of adding alone.
_FLOAT_TIE = 1e-12
TIE_MARGIN = 1 + 1e-11  # A limit is raised by more than that, so that no tie is cut off.
_QUALITY_MARGIN = 1 + 1e-9  # likewise for a limit that is worked back from a quality
_VALUES_AT_ONCE = 2**17  # 1 MiB of differences, to stay in the processor's cache
# The contrast that every template is credited with, as a share of white: it absorbs noise.
_FLOOR = 1 / 8
# The same once noise is discounted: it absorbs rounding and JPEG's blocks.
_SHAPE_FLOOR = 1 / 64
# Larger blocks average away more noise, and more detail too. A template spans at least a few.
_LARGEST_BLOCK, _BLOCKS_ACROSS = 4, 4
_NOISE_DEVIATIONS = 3  # Noise seldom strays further above its mean.


class Within:
    """Gathers every position that scores `limit` or less."""

    shrinks = False

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.places: list[Array] = []
        self.scores: list[Array] = []

    def add(self, places: Array, scores: Array) -> None:
        kept = scores <= self.limit
        self.places.append(places[kept])
        self.scores.append(scores[kept])
        if sum(map(len, self.places)) > MAX_WITHIN:
            raise InputError(
                f"Over {MAX_WITHIN:,} positions match. Raise the threshold, "
                "or choose a template with more detail."
            )

    def closed_from(self, place: int) -> bool:
        """Whether no position from this one on can change the outcome."""
        return False


class Best:
    """Gathers the first MAX_TIES positions that tie for the least score."""

    shrinks = True

    def __init__(self, pair: Pair) -> None:
        self.limit = math.inf
        self.places: Array = np.empty(0, np.int64)
        self.scores: Array = np.empty(0)
        self._tie = 1 if pair.whole else 1 + _FLOAT_TIE

    def add(self, places: Array, scores: Array) -> None:
        if not len(places):
            return
        self.limit = min(self.limit, float(scores.min()) * self._tie)
        places = np.concatenate((self.places, places))
        scores = np.concatenate((self.scores, scores))
        kept = (scores <= self.limit).nonzero()[0]
        kept = kept[places[kept].argsort(kind="stable")[:MAX_TIES]]
        self.places, self.scores = places[kept], scores[kept]

    def closed_from(self, place: int) -> bool:
        return self.limit == 0 and len(self.places) == MAX_TIES and place > self.places[-1]


Gatherer = Best | Within


def direct_scores(pair: Pair, rows: Array, columns: Array) -> Array:
    windows = sliding_window_view(pair.image.pixels, pair.template.shape)[:, :, 0]
    scores = np.empty(len(rows))
    step = max(1, _VALUES_AT_ONCE // pair.template.size)
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        errors = windows[rows[part], columns[part]] - pair.template
        if pair.mask is not None:
            errors *= pair.mask[..., None]
        scores[part] = np.square(errors, out=errors).reshape(len(errors), -1).sum(axis=1)
    return scores


class Quality:
    """1 - error / contrast, on single pixels or on small blocks, whichever is worse.

    Noise shrinks when averaged over a block and a different picture does not, so the blocks tell
    a faint template under noise from one that is absent.
    """

    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        channels = pair.template.shape[2]
        values = pair.template.reshape(-1, channels)
        count = len(values) if pair.mask is None else int(pair.mask.sum())
        means = np.ones(len(values)) @ values / count
        self._count = count * channels
        self._variance = max(0, np.vdot(values, values) / self._count - means @ means / channels)
        self._floor = (_FLOOR * pair.span) ** 2
        self._side = max(1, min(_LARGEST_BLOCK, *pair.size, math.isqrt(count) // _BLOCKS_ACROSS))

    def highest_score(self, quality: float) -> float:
        """No position that scores more has this quality."""
        if quality == 0:
            return math.inf
        score = (1 - quality) ** 2 * self._count * (self._variance + self._floor)
        return float(score * _QUALITY_MARGIN)

    def at(self, row: int, column: int, score: float) -> float:
        loss = score / self._count / (self._variance + self._floor)
        if score and self._side > 1:
            floor = (_SHAPE_FLOOR * self._pair.span) ** 2
            loss = max(loss, self._shape_error(row, column) / (self._variance + floor))
        return max(0.0, 1 - math.sqrt(loss))

    def _shape_error(self, row: int, column: int) -> float:
        """The mean square of the error in brightness that neighbouring pixels share."""
        pair, side = self._pair, self._side
        height, width = pair.size
        window = pair.image.pixels[row : row + height, column : column + width]
        errors = window - pair.template
        errors = np.dot(errors.reshape(-1, 3), LUMA) if window.shape[2] == 3 else errors
        errors = errors.reshape(height, width)
        if pair.mask is not None:
            errors *= pair.mask
        errors = errors[: height - height % side, : width - width % side]
        sums = errors.reshape(height // side, side, -1).sum(axis=1).reshape(-1, side) @ np.ones(
            side
        )
        # Under independent noise, the squares of n block sums add up to the squares of the errors,
        # with a relative standard deviation of sqrt(2 / n).
        count = self._count / window.shape[2]
        noise = np.vdot(errors, errors) * (1 + _NOISE_DEVIATIONS * math.sqrt(2 * side**2 / count))
        return float((sums @ sums - noise) / (side**2 - 1) / count)
