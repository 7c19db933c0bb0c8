"""Scores every position of a tile at once, by Fourier transforms in double precision."""

import math
from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np

from noisect.vision.extra import require
from noisect.vision.pixels import Array, Pair
from noisect.vision.scores import TIE_MARGIN, Gatherer, direct_scores

cv2 = require("cv2")

Tile = tuple[int, int, int, int]  # Positions: top, bottom, left, right, each end exclusive.

_EPSILON = 2.0**-53  # the rounding of a double
_ERROR_FACTOR = 16  # room for the constant in the bound on a transform's error
_FEW_WINDOWS = 64  # Fewer are scored sooner than their duplicates are found.
# Transform lengths are tried in steps, up to some templates, or a floor for small ones. Longer
# tiles waste less on their overlap, and fit the processor's cache less well.
_STEP, _MOST_TEMPLATES, _LONGEST_FOR_SMALL = 16, 4, 300
_TILE_OVERHEAD = 8  # the fixed cost of a tile, as a length
# Rows whose length is a multiple of this collide in the cache, and take that much longer.
_COLLIDING, _COLLISION_COST = 256, 1.6


class Spectral:
    """score = sum(mask * image^2) - 2 sum(image * template) + sum(template^2)."""

    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        height, width, channels = pair.image.pixels.shape
        self._shape = _length(pair.size[0], height), _length(pair.size[1], width)
        self.values_per_tile = math.prod(self._shape) * channels
        # A transform's error is of order eps * log2(n) * |a|_2 * |b|_1 over all its outputs
        # (Higham, Accuracy and Stability of Numerical Algorithms, theorem 24.2).
        norms = math.sqrt(math.prod(self._shape)) * pair.template.size * pair.peak**2
        self._error = _ERROR_FACTOR * math.log2(2 * self.values_per_tile) * _EPSILON * norms

    def tiles(self) -> Iterator[Tile]:
        rows, columns = self._pair.positions
        down, across = (n - m + 1 for n, m in zip(self._shape, self._pair.size, strict=True))
        for top in range(0, rows, down):
            for left in range(0, columns, across):
                yield top, min(top + down, rows), left, min(left + across, columns)

    def search(self, tile: Tile, found: Gatherer) -> None:
        pair = self._pair
        top, bottom, left, right = tile
        height, width = pair.size
        pixels = pair.image.pixels[top : bottom + height - 1, left : right + width - 1]
        partial = self._partial_scores(pixels)[: bottom - top, : right - left]
        constant = self._template_energy
        least = partial.min() + constant
        limit = min(found.limit, least + self._error) if found.shrinks else found.limit
        limit = limit * TIE_MARGIN + self._error
        if least > limit:
            return
        near = partial <= limit - constant
        rows, columns = np.divmod(np.flatnonzero(near), right - left)
        if pair.whole and self._error < 0.5:
            scores = np.abs(np.rint(partial[near] + constant))
        else:
            first, copies = self._distinct(pixels, rows, columns)
            scores = direct_scores(pair, rows[first] + top, columns[first] + left)[copies]
        found.add((rows + top) * pair.positions[1] + columns + left, scores)

    def _partial_scores(self, pixels: Array) -> Array:
        """The scores less sum(template^2), which is the same everywhere."""
        total, squares, spare = self._scratch
        height, width, channels = pixels.shape
        for channel, values in enumerate(cv2.split(pixels) if channels > 1 else [pixels[..., 0]]):
            plane = spare if channel else total
            plane[:height, :width] = values
            plane[height:] = plane[:, width:] = 0
            if channel:
                cv2.accumulateSquare(plane, squares)
                total += self._correlate(plane, channel, height)
            else:
                np.square(plane, out=squares)
                self._correlate(plane, channel, height)
        if self._pair.mask is not None:
            total += self._correlate(squares, channels, height)
        rows = height - self._pair.size[0] + 1
        cv2.dft(total, total, cv2.DFT_INVERSE | cv2.DFT_REAL_OUTPUT, rows)
        scores: Array = total[:rows]
        if self._pair.mask is None:
            size = self._pair.size[::-1]
            cv2.boxFilter(squares, -1, size, squares, (0, 0), False, cv2.BORDER_CONSTANT)
            scores += squares[:rows]
        return scores

    def _correlate(self, plane: Array, index: int, height: int) -> Array:
        """Turns the plane into the spectrum of its correlation with one of the template's."""
        cv2.dft(plane, plane, nonzeroRows=height)
        cv2.mulSpectrums(plane, self._spectra[index], 0, plane, conjB=True)
        return plane

    def _distinct(self, pixels: Array, rows: Array, columns: Array) -> tuple[Array, Array]:
        """Which windows to score, and whose score each one takes: blank areas tie in bulk."""
        labels = np.arange(len(rows))
        if len(rows) < _FEW_WINDOWS:
            return labels, labels
        height, width = self._pair.size
        known = np.full(pixels.shape[:2], -1)
        known[rows, columns] = labels
        # A window equals its neighbour if nothing in it changes on a step that way.
        for down, across in (1, 0), (0, 1):
            before = pixels[: len(pixels) - down, : pixels.shape[1] - across]
            changes = (pixels[down:, across:] != before).any(axis=2)
            inner = np.flatnonzero((rows >= down) & (columns >= across))
            if not len(inner):
                continue
            sums = cv2.integral(changes.view(np.uint8))
            y, x = rows[inner] - down, columns[inner] - across
            same = sums[y + height, x + width] + sums[y, x] == (
                sums[y + height, x] + sums[y, x + width]
            )
            same &= known[y, x] >= 0
            labels[inner[same]] = known[y, x][same]
        while not np.array_equal(labels, further := labels[labels]):
            labels = further
        first = labels == np.arange(len(rows))
        return np.flatnonzero(first), (first.cumsum() - 1)[labels]

    @cached_property
    def _scratch(self) -> list[Array]:
        return [np.empty(self._shape) for _ in range(3)]

    @cached_property
    def _template_energy(self) -> float:
        return float(np.square(self._pair.template).sum())

    @cached_property
    def _spectra(self) -> list[Array]:
        pair = self._pair
        planes = list(np.moveaxis(-2 * pair.template, 2, 0))
        if pair.mask is not None:
            planes.append(pair.mask)
        spectra = []
        for plane in planes:
            padded = np.zeros(self._shape)
            padded[: pair.size[0], : pair.size[1]] = plane / padded.size
            spectra.append(cv2.dft(padded, padded, nonzeroRows=pair.size[0]))
        return spectra


@lru_cache
def _length(template: int, image: int) -> int:
    """The transform length whose tiles cover one side of the image at the least cost."""
    positions = image - template + 1
    longest = min(max(_MOST_TEMPLATES * template, _LONGEST_FOR_SMALL), image)
    steps = range(template // _STEP + 1, longest // _STEP + 3)
    lengths = sorted({_STEP * int(cv2.getOptimalDFTSize(count)) for count in steps})

    def cost(length: int) -> float:
        penalty = _COLLISION_COST if length % _COLLIDING == 0 else 1
        return math.ceil(positions / (length - template + 1)) * (length + _TILE_OVERHEAD) * penalty

    return min(lengths, key=cost)
