"""Finds exact copies of the template by comparing a few of its values. Nothing scores better."""

import numpy as np
from numpy.typing import DTypeLike

from noisect.vision.pixels import Array, Pair
from noisect.vision.scores import GOLDEN, Best, direct_scores

_BAND = 2**18  # values compared at once, to stay in the processor's cache
_PROBES = 32  # More would leave fewer near copies to score, and take longer on true ones.
_SWEEPS = 3  # The first probes go over the whole band, and the rest over what those leave.
_BATCH = 64  # places scored between two looks at the budget


def exact_copies(pair: Pair) -> Best | None:
    """The copies, or None if there are none or near copies are too many to check."""
    pixels, (rows, columns) = pair.image.pixels, pair.positions
    _, width, channels = pixels.shape
    stride, values = width * channels, pixels.ravel()
    offsets, wanted = _probes(pair)
    if not np.array_equal(wanted, typed := _as_type(wanted, pixels.dtype)):
        return None
    found, budget = Best(pair), pixels.size
    found.limit = 0
    end = (rows - 1) * stride + (columns - 1) * channels + 1
    for start in range(0, end, _BAND):
        stop = min(start + _BAND, end)
        fits = values[start + offsets[0] : stop + offsets[0]] == typed[0]
        for offset, value in zip(offsets[1:_SWEEPS], typed[1:_SWEEPS], strict=True):
            fits &= values[start + offset : stop + offset] == value
        starts = np.flatnonzero(fits) + start
        for offset, value in zip(offsets[_SWEEPS:], typed[_SWEEPS:], strict=True):
            if not len(starts):
                break
            budget -= len(starts) // 4
            starts = starts[values[starts + offset] == value]
        row, column = np.divmod(starts[starts % channels == 0] // channels, width)
        places = (row * columns + column)[column < columns]
        for first in range(0, len(places), _BATCH):
            batch = places[first : first + _BATCH]
            if found.closed_from(batch[0]):
                return found
            scores = direct_scores(pair, *np.divmod(batch, columns))
            found.add(batch, scores)
            budget -= int(np.count_nonzero(scores)) * pair.template.size
            if budget < 0:
                return None
        if budget < 0:
            return None
    return found if len(found.places) else None


def _probes(pair: Pair) -> tuple[Array, Array]:
    """The extremes, then values spread over the template's detail, and their image offsets."""
    template = pair.template.ravel()
    channels = pair.template.shape[2]
    counted = np.arange(template.size)
    if pair.mask is not None:
        counted = np.flatnonzero(pair.mask.repeat(channels))
    values = template if pair.mask is None else template[counted]
    edges = np.flatnonzero(values[channels:] != values[:-channels]) + channels
    spread = np.arange(_PROBES) * GOLDEN % 1
    chosen = (spread * len(values)).astype(int)
    if len(edges):
        chosen[::2] = edges[(spread[::2] * len(edges)).astype(int)]
    chosen[:2] = values.argmin(), values.argmax()
    row, across = np.divmod(counted[chosen], pair.size[1] * channels)
    return row * pair.image.pixels.shape[1] * channels + across, values[chosen]


def _as_type(values: Array, dtype: DTypeLike) -> Array:
    with np.errstate(invalid="ignore"):  # A value that the type cannot hold comes out changed.
        return values.astype(dtype)
