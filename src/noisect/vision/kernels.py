"""The compiled loops. Only `block_sums` and `verify` are compiled again for each type of image.

Inner loops run from zero over slices, which lets the compiler use vector instructions.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import numpy as np

from noisect.vision.extra import require
from noisect.vision.pixels import Array
from noisect.vision.scores import TIE_MARGIN

Function = TypeVar("Function", bound=Callable[..., object])

_CELLS_AT_ONCE = 64  # Runs of cells are passed over together if all are ruled out.
# What starting a loop over a block, or over a row, is charged to the budget, in steps.
_BLOCK_OVERHEAD, _ROW_OVERHEAD = 32, 64


def _compiled(function: Function) -> Function:
    fastmath = {"reassoc", "contract", "nsz", "nnan"}
    return cast(
        Function, require("numba").njit(cache=True, nogil=True, fastmath=fastmath)(function)
    )


@_compiled
def block_sums(lines: Array, side: int, channels: int, a: Array, b: Array, sums: Array) -> None:
    """Sums aligned squares over all channels. `side` is a power of 2; `a` and `b` are scratch."""
    for row in range(sums.shape[0]):
        count = sums.shape[1] * side * channels
        for x in range(count):
            a[x] = 0
        for y in range(row * side, (row + 1) * side):
            line = lines[y]
            for x in range(count):
                a[x] += line[x]
        while count > sums.shape[1] * channels:
            count //= 2
            for x in range(count):
                b[x] = a[2 * x] + a[2 * x + 1]
            a, b = b, a
        out = sums[row]
        if channels == 1:
            for x in range(len(out)):
                out[x] = a[x]
        else:
            for x in range(len(out)):
                out[x] = a[3 * x] + a[3 * x + 1] + a[3 * x + 2]


@_compiled
def cell_bounds(sums: Array, blocks: Array, low: Array, high: Array, bounds: Array) -> None:
    """Adds up how far each block's sum lies outside what any position in the cell expects."""
    for row in range(bounds.shape[0]):
        out = bounds[row]
        for k in range(len(blocks)):
            line = sums[row + blocks[k, 0], blocks[k, 1] :]
            least, most = low[k], high[k]
            for x in range(len(out)):
                gap = line[x] - min(max(line[x], least), most)
                out[x] += gap * gap


@_compiled
def scan(
    sums: Array,
    blocks: Array,
    expected: Array,
    bounds: Array,
    side: int,
    tile: tuple[int, int, int, int],
    columns: int,
    limit: float,
    records: bool,
    budget: int,
    gaps: Array,
    places: Array,
) -> int:
    """Lists the tile's positions whose bound is under `limit`; -1 if that is too much work.

    With `records`, each position listed lowers the limit to its own bound, and the list so far
    is returned when the work runs out.
    """
    top, bottom, left, right = tile
    first, end = (left + side - 1) // side, (right + 2 * side - 2) // side
    count = 0
    cut = np.float32(limit)
    for row in range((top + side - 1) // side, (bottom + 2 * side - 2) // side):
        for start in range(first, end, _CELLS_AT_ONCE):
            cells = bounds[row, start : min(start + _CELLS_AT_ONCE, end)]
            alive = 0
            for cell in range(len(cells)):
                alive += cells[cell] < cut
            if alive == 0:
                continue
            for cell in range(len(cells)):
                if cells[cell] >= cut:
                    continue
                column = start + cell
                for o in range(len(gaps)):
                    gaps[o] = 0
                for k in range(len(blocks)):
                    seen = sums[row + blocks[k, 0], column + blocks[k, 1]]
                    for o in range(len(gaps)):
                        gap = seen - expected[k, o]
                        gaps[o] += gap * gap
                    budget -= len(gaps) + _BLOCK_OVERHEAD
                    if k & 3 == 1 or k == len(blocks) - 1:
                        alive = 0
                        for o in range(len(gaps)):
                            alive += gaps[o] < cut
                        if alive == 0:
                            break
                if budget < 0 or count + alive > len(places):
                    return count if records else -1
                for o in range(len(gaps) if alive else 0):
                    if gaps[o] < cut:
                        y, x = row * side - o // side, column * side - o % side
                        if top <= y < bottom and left <= x < right:
                            places[count] = y * columns + x
                            count += 1
                            if records:
                                cut = gaps[o]
    return count


@_compiled
def verify(
    lines: Array,
    template: Array,
    weights: Array,
    channels: int,
    columns: int,
    places: Array,
    limit: float,
    shrinks: bool,
    budget: int,
    scores: Array,
) -> bool:
    """Scores each place, giving up on one once it is past the limit. False if over budget."""
    height, width = template.shape
    for index in range(len(places)):
        row, column = divmod(places[index], columns)
        score = 0.0
        for y in range(height):
            line, wanted = lines[row + y, column * channels :], template[y]
            weight = weights[y if len(weights) > 1 else 0]
            for x in range(width):
                error = (line[x] - wanted[x]) * weight[x]
                score += error * error
            budget -= 2 * width + _ROW_OVERHEAD
            if score > limit:
                break
        scores[index] = score
        if shrinks:
            limit = min(limit, score * TIE_MARGIN)
        if budget < 0:
            return False
    return True
