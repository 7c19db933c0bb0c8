"""Rules out cells of positions by block sums, and scores the few positions that are left.

For a block of n values, (sum of differences)^2 <= n * (sum of squared differences), by
Cauchy-Schwarz. Adding that over disjoint blocks bounds a position's score from below.
"""

import math

import numpy as np

from noisect.vision import kernels
from noisect.vision.pixels import Array, Pair, PreparedImage
from noisect.vision.scores import GOLDEN, TIE_MARGIN, Gatherer
from noisect.vision.spectral import Tile, cv2

_MAX_BLOCKS = 256  # More tighten a bound, and make each cell dearer.
_MAX_PLACES = 2**16  # A tile in which more survive is left to the transforms.
_UNLIMITED = 2**62  # a budget that still fits the kernels' integers
_GUESSES = 8  # How many of the best-fitting positions are scored for a first limit.
# For each side, the fewest blocks. Large ones make few cells, but a handful bound too loosely.
_FEWEST_BLOCKS = {16: 16, 8: 9, 4: 4, 2: 1, 1: 1}
# Room for single precision: in each block's sum, in their total, and in a bound of zero.
_SUM_ROUNDING, _TOTAL_ROUNDING, _ABOVE_ZERO = 2.0**-22, 1.001, 1e-15


class Pruner:
    """Cell (r, c) holds the positions (r * side - i, c * side - j), for i and j below `side`."""

    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        pixels = pair.image.pixels
        height, width, self._channels = pair.template.shape
        self._lines = pixels.reshape(len(pixels), -1)
        self._lines.flags.writeable = False  # Else read-only arrays would be compiled for anew.
        self._template = pair.template.reshape(height, -1)
        self._weights = (
            np.ones((1, width * self._channels))
            if pair.mask is None
            else pair.mask.repeat(self._channels, axis=1).astype(np.float64)
        )
        self._side, self._blocks = side, blocks = _layout(pair)
        self._sums = _block_sums(pair.image, side)
        self._expected = expected = self._expected_sums()
        rows, columns = ((count + 2 * side - 2) // side for count in pair.positions)
        self._bounds = np.zeros((rows, columns), np.float32)
        low, high = expected.min(axis=1), expected.max(axis=1)
        kernels.cell_bounds(self._sums, blocks, low, high, self._bounds)
        self._gaps = np.empty(side * side, np.float32)
        self._places = np.empty(_MAX_PLACES, np.int64)
        self._guess = math.inf

    def guess(self, budget: int) -> None:
        """Scores the positions whose block sums fit best, so that the search starts near done."""
        rows, columns = self._pair.positions
        side = self._side
        row, column = divmod(int(self._bounds.argmin()), self._bounds.shape[1])
        top, left = max(0, (row - 1) * side), max(0, (column - 1) * side)
        likeliest = top, min(rows, row * side + 1), left, min(columns, column * side + 1)
        limit = math.inf
        for tile in likeliest, (0, rows, 0, columns):
            count = self._scan(tile, limit, True, budget)
            if count:
                places = self._places[:count][::-1][:_GUESSES].copy()
                scores = np.empty(len(places))
                self._verify(places, self._guess, True, _UNLIMITED, scores)
                self._guess = min(self._guess, float(scores.min()) * TIE_MARGIN)
                limit = self._bound_limit(self._guess)
            if self._guess == 0:
                return

    def search(self, tile: Tile, found: Gatherer, budget: int) -> bool:
        """Searches the tile, unless that takes more than `budget` steps of arithmetic."""
        limit = min(found.limit, self._guess) if found.shrinks else found.limit
        count = self._scan(tile, self._bound_limit(limit), False, budget)
        if count <= 0:
            return count == 0
        places, scores = self._places[:count], np.empty(count)
        if not self._verify(places, limit, found.shrinks, budget, scores):
            return False
        kept = scores <= limit
        found.add(places[kept], scores[kept])
        return True

    def _bound_limit(self, score: float) -> float:
        """Above the bound of any position with this score, whatever single precision rounds."""
        values = self._side * self._side * self._channels
        rounding = math.sqrt(len(self._blocks)) * values * self._pair.peak * _SUM_ROUNDING
        return math.pow(math.sqrt(score * values) * _TOTAL_ROUNDING + (rounding + _ABOVE_ZERO), 2)

    def _scan(self, tile: Tile, limit: float, records: bool, budget: int) -> int:
        tables = self._sums, self._blocks, self._expected, self._bounds, self._side
        columns = self._pair.positions[1]
        return kernels.scan(
            *tables, tile, columns, limit, records, budget, self._gaps, self._places
        )

    def _verify(self, places: Array, limit: float, shrinks: bool, budget: int, out: Array) -> bool:
        tables = self._lines, self._template, self._weights, self._channels
        return kernels.verify(*tables, self._pair.positions[1], places, limit, shrinks, budget, out)

    def _expected_sums(self) -> Array:
        """For each block, the template's sum under it from each position in a cell."""
        side, template = self._side, self._pair.template
        plane = cv2.transform(template, np.ones((1, 3))) if self._channels > 1 else template
        boxes = cv2.boxFilter(plane, -1, (side, side), anchor=(0, 0), normalize=False)
        rows, columns = (length // side for length in self._pair.size)
        grid = boxes[: rows * side, : columns * side].reshape(rows, side, columns, side)
        chosen: Array = grid[self._blocks[:, 0], :, self._blocks[:, 1]]
        return np.ascontiguousarray(chosen.reshape(-1, side * side), dtype=np.float32)


def _layout(pair: Pair) -> tuple[int, Array]:
    """The blocks' side, and the blocks that lie inside the template from anywhere in a cell."""
    for side, needed in _FEWEST_BLOCKS.items():
        rows, columns = (max(0, (length - side + 1) // side) for length in pair.size)
        if rows * columns < needed:
            continue
        usable = np.ones((rows, columns), np.uint8)
        if pair.mask is not None:
            reach = np.ones((2 * side - 1,) * 2, np.uint8)
            inside = cv2.erode(pair.mask.astype(np.uint8), reach, anchor=(0, 0))
            usable = inside[::side, ::side][:rows, :columns]
        blocks = np.array(usable.nonzero()).T
        if len(blocks) >= needed:
            break
    # Blocks far apart tell more than neighbours do, so step through them by the golden ratio.
    order = (np.arange(len(blocks)) * GOLDEN % 1).argsort()[:_MAX_BLOCKS]
    return side, np.ascontiguousarray(blocks[order])


def _block_sums(image: PreparedImage, side: int) -> Array:
    if side not in image.block_sums:
        height, width, channels = image.pixels.shape
        lines = image.pixels.reshape(height, -1)
        lines.flags.writeable = False
        a, b = np.empty((2, width * channels), np.uint16 if lines.dtype == np.uint8 else np.float64)
        sums = np.empty((height // side, width // side), np.float32)
        kernels.block_sums(lines, side, channels, a, b, sums)
        image.block_sums[side] = sums
    return image.block_sums[side]
