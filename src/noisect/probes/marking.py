"""A copy of an image with boxes drawn on it, for people to look at."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from noisect.errors import InputError
from noisect.probes.images import Pixels

_SUFFIXES = [".png", ".jpg", ".jpeg", ".tif", ".tiff"]
# Magenta, between a white and a black line so that it shows on anything. Widths count outwards.
_BANDS = [((0, 0, 0), 4), ((255, 0, 255), 3), ((255, 255, 255), 1)]


def check_destination(out: Path, inputs: Iterable[Path]) -> None:
    if out.suffix.lower() not in _SUFFIXES:
        raise InputError(f"Cannot tell what format {out} should be. End it in .png, .jpg or .tif.")
    if not out.parent.is_dir():
        raise InputError(f"Cannot write {out}: there is no folder {out.parent}. Make it first.")
    for source in inputs:
        if out.exists() and source.exists() and out.samefile(source):
            raise InputError(f"Writing {out} would overwrite an input. Choose another name.")


def write_marked(
    out: Path, image: Pixels, corners: Iterable[tuple[int, int]], size: tuple[int, int]
) -> None:
    """Write `image` in 8-bit colour, with a frame just outside each box of this size."""
    canvas = _for_display(image)
    unit = 1 + max(canvas.shape) // 1500
    for row, column in corners:
        top, left, bottom, right = row, column, row + size[0] - 1, column + size[1] - 1
        for colour, reach in _BANDS:
            for gap in range(1, reach * unit + 1):
                cv2.rectangle(canvas, (left - gap, top - gap), (right + gap, bottom + gap), colour)
    encoded, data = cv2.imencode(out.suffix, canvas)
    if not encoded:
        raise InputError(f"The image is too large for the format of {out}. End it in .png.")
    out.write_bytes(data.tobytes())


def _for_display(image: Pixels) -> Pixels:
    """Deep samples seldom fill their range, so they are stretched to run from black to white."""
    shown = image if image.ndim == 2 else image[..., :3]
    if shown.dtype != np.uint8:
        shown = np.nan_to_num(shown.astype(np.float32), copy=False, posinf=0, neginf=0)
        shown -= shown.min()
        shown *= 255 / (shown.max() or 1)
        shown = shown.round().astype(np.uint8)
    return cv2.cvtColor(shown, cv2.COLOR_GRAY2BGR if shown.ndim == 2 else cv2.COLOR_RGB2BGR)
