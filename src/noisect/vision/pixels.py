"""Checks an image and a template, and brings them to the same channels and units."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noisect.errors import InputError
from noisect.vision.extra import require

Array = NDArray[Any]

MAX_PIXELS = 500_000_000  # The image is held in memory whole, at up to 8 bytes a value.
# Keeps the squares of block sums within single precision.
MAX_VALUE = 1e12
# A pixel that lets more of the background through says little about the template.
_OPAQUE = 0.9
LUMA = np.array([0.299, 0.587, 0.114])  # the brightness of red, green and blue, as OpenCV has it
_FLOAT32_ROUNDING = 2e-7  # as a share of white
# Noise may carry a value past white, so up to this many whites is still the same scale.
_OVERSHOOT = 2


class PreparedImage:
    """An image checked and summarised once, to be searched for many templates.

    It may share the array's memory, so leave the array unchanged while this is in use.

    Args:
        image: An array, as for `locate`.

    >>> from noisect import locate
    >>> prepared = PreparedImage([[0, 5, 9, 0]])
    >>> [locate(prepared, template).culprit for template in ([[5, 9]], [[9, 0]])]
    [(0, 1), (0, 2)]
    """

    def __init__(self, image: ArrayLike) -> None:
        self.pixels, _ = _colour_and_alpha(image, "image")
        self.floating = np.asarray(image).dtype.kind == "f"
        self.block_sums: dict[int, Array] = {}
        self.extremes = _extremes(self.pixels, "image")

    @cached_property
    def grey(self) -> "PreparedImage":
        if self.pixels.dtype == np.float64:
            return PreparedImage(self.pixels @ LUMA)
        cv2 = require("cv2")
        return PreparedImage(cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY))


@dataclass(frozen=True)
class Pair:
    """An image, and a template in the image's units that is zero outside its mask."""

    image: PreparedImage
    template: Array
    mask: Array | None
    whole: bool  # Every value is a whole number, and so is every score.
    peak: float  # No value is further from zero.
    span: float  # From black to white.

    @property
    def size(self) -> tuple[int, int]:
        return self.template.shape[0], self.template.shape[1]

    @property
    def positions(self) -> tuple[int, int]:
        height, width, _ = self.image.pixels.shape
        return height - self.size[0] + 1, width - self.size[1] + 1


def pair_up(image: ArrayLike | PreparedImage, template: ArrayLike, mask: ArrayLike | None) -> Pair:
    prepared = image if isinstance(image, PreparedImage) else PreparedImage(image)
    patch, alpha = _colour_and_alpha(template, "template")
    (height, width, channels), room = patch.shape, prepared.pixels.shape
    if height > room[0] or width > room[1]:
        raise InputError(
            f"The template ({width} x {height} pixels) is larger than the image "
            f"({room[1]} x {room[0]}). Give the image first, then the template."
        )
    counted = _counted(mask, alpha, (height, width))
    if counted is not None:
        patch = np.where(counted[..., None], patch, 0)
    extremes = _extremes(patch, "template")
    old, new = _whites(
        (patch.dtype, np.asarray(template).dtype.kind == "f", extremes[1]),
        (prepared.pixels.dtype, prepared.floating, prepared.extremes[1]),
    )
    if channels < room[2]:
        prepared = prepared.grey
    elif channels > room[2]:
        patch = PreparedImage(patch).grey.pixels

    pixels = prepared.pixels
    values = patch.astype(np.float64)
    if old != new:
        values = values * new / old
        # Undo the rounding that whole numbers met on their way to fractions of white.
        if (
            pixels.dtype.kind == "u"
            and np.abs(values - np.rint(values)).max() < _FLOAT32_ROUNDING * new
        ):
            values = np.rint(values)
    whole = pixels.dtype.kind == "u" and (
        patch.dtype == pixels.dtype or np.array_equal(values, np.rint(values))
    )
    low, high = prepared.extremes
    if not patch.dtype == pixels.dtype == np.uint8:
        low, high = min(low, values.min()), max(high, values.max())
    elif patch[0].max() <= 1 and patch.max() <= 1 and pixels.max() <= 1:
        high = 1
    return Pair(prepared, values, counted, whole, max(-low, high), (high - low) or 1)


def _colour_and_alpha(source: ArrayLike, name: str) -> tuple[Array, Array | None]:
    try:
        array = np.asarray(source)
    except ValueError as error:
        raise InputError(f"The {name}'s rows differ in length. Give a NumPy array.") from error
    if array.dtype.kind not in "buif":
        raise InputError(
            f"The {name} must be an array of numbers; got {type(source).__name__} "
            f"({array.dtype}). Read a file into an array first."
        )
    if array.ndim not in (2, 3) or not array.size or (array.ndim == 3 and array.shape[2] > 4):
        raise InputError(
            f"The {name} must have the shape (height, width) or (height, width, 1 to 4 channels), "
            f"with at least one pixel; got {array.shape}."
        )
    if array.shape[0] * array.shape[1] > MAX_PIXELS:
        raise InputError(f"The {name} has over {MAX_PIXELS:,} pixels. Search it in parts.")
    if array.ndim == 2:
        array = array[..., None]
    alpha = None
    if array.shape[2] == 4 and array.dtype == np.uint8:
        # Screenshots come this way, and NumPy is slow to copy three bytes at a time.
        cv2 = require("cv2")
        array, alpha = cv2.cvtColor(array, cv2.COLOR_RGBA2RGB), array[..., -1]
    elif array.shape[2] in (2, 4):
        array, alpha = array[..., :-1], array[..., -1]
    if array.dtype.kind == "b":
        array = array * np.uint8(255)
    return np.ascontiguousarray(array, dtype=_storage(array)), alpha


def _storage(array: Array) -> type:
    """The one of four types that holds the array's values."""
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind == "f":
        return np.float32 if size <= 4 else np.float64
    if kind == "u" and size <= 2:
        return np.uint8 if size == 1 else np.uint16
    # Other integers say nothing of their white, so they must not be rescaled as 8 or 16 bits are.
    return np.float64


def _extremes(pixels: Array, name: str) -> tuple[float, float]:
    if pixels.dtype == np.uint8:
        return 0, 255
    low, high = float(pixels.min()), float(pixels.max())
    if not -MAX_VALUE <= low <= high <= MAX_VALUE:
        raise InputError(
            f"The {name} holds NaN, infinity or values beyond {MAX_VALUE:g}. "
            "Replace or rescale them first."
        )
    return low, high


def _whites(*pictures: tuple[np.dtype[Any], bool, float]) -> list[int]:
    """Each one's white, from its type, whether it came as floats, and its highest value.

    Equal whites mean that the values are compared as they are.
    """
    if all(dtype.kind == "u" for dtype, _, _ in pictures):
        return [256**dtype.itemsize - 1 for dtype, _, _ in pictures]
    deep = any(dtype == np.uint16 or high > _OVERSHOOT * 255 for dtype, _, high in pictures)
    mixed = not all(floating for _, floating, _ in pictures)
    # Beside integers, small floats are fractions of white.
    return [
        1 if mixed and floating and high <= _OVERSHOOT else 65535 if deep else 255
        for _, floating, high in pictures
    ]


def _counted(mask: ArrayLike | None, alpha: Array | None, size: tuple[int, int]) -> Array | None:
    """Which of the template's pixels count, or None for all."""
    counted: Array | None = None
    if alpha is not None:
        _extremes(alpha, "template's alpha channel")
        counted = (alpha > 0) & (alpha >= _OPAQUE * alpha.max())
    if mask is not None:
        given, _ = _colour_and_alpha(mask, "mask")
        _extremes(given, "mask")
        if given.shape[:2] != size:
            raise InputError(f"The mask must have the template's shape, {size}; got {given.shape}.")
        counted = np.logical_and(given.any(axis=2), True if counted is None else counted)
    if counted is None or counted.all():
        return None
    if not counted.any():
        raise InputError("The template is wholly transparent or masked. Leave some of it visible.")
    return counted
