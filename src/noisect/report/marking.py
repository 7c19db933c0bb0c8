"""A copy of an image with boxes drawn on it, for people to look at."""

from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags, Image

from noisect.errors import InputError
from noisect.inputs.images import Pixels

_TIFF = {"format": "TIFF", "compression": "tiff_lzw"}
_JPEG = {"format": "JPEG", "quality": 95}  # high enough for a frame one pixel wide
_PNG = {"format": "PNG", "compress_level": 1}  # higher levels take seconds on a large image
_FORMATS: dict[str, dict[str, Any]] = {
    ".png": _PNG,
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".tif": _TIFF,
    ".tiff": _TIFF,
}
# In the Software tag, this tells our images from the user's.
_SIGNATURE = "Marked by noisect locate"
# Magenta, between a white and a black line so that it shows on anything. Widths count outwards.
_BANDS = [((0, 0, 0), 4), ((255, 0, 255), 3), ((255, 255, 255), 1)]


def check_destination(out: Path, inputs: Iterable[Path]) -> None:
    if out.suffix.lower() not in _FORMATS:
        raise InputError(f"Cannot tell what format {out} should be. End it in .png, .jpg or .tif.")
    if not out.parent.is_dir():
        raise InputError(f"Cannot write {out}: there is no folder {out.parent}. Make it first.")
    for source in inputs:
        if out.exists() and source.exists() and out.samefile(source):
            raise InputError(f"Writing {out} would overwrite an input. Choose another name.")
    if out.is_file() and (content := out.read_bytes()) and _SIGNATURE.encode() not in content:
        raise InputError(
            f"{out} exists and is not an image that noisect marked, so it is left alone. "
            "Name another file, or delete it."
        )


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
    tags, encoded = Image.Exif(), BytesIO()
    tags[ExifTags.Base.Software] = _SIGNATURE
    try:
        Image.fromarray(canvas).save(encoded, exif=tags, **_FORMATS[out.suffix.lower()])
    except (OSError, ValueError) as error:
        raise InputError(
            f"The image is too large for the format of {out}. End it in .png."
        ) from error
    check_destination(out, [])
    out.write_bytes(encoded.getvalue())


def _for_display(image: Pixels) -> Pixels:
    """Deep samples seldom fill their range, so they are stretched to run from black to white."""
    shown = image if image.ndim == 2 else image[..., :3]
    if shown.dtype != np.uint8:
        shown = np.nan_to_num(shown.astype(np.float32), copy=False, posinf=0, neginf=0)
        shown -= shown.min()
        shown *= 255 / (shown.max() or 1)
        shown = shown.round().astype(np.uint8)
    return cv2.cvtColor(shown, cv2.COLOR_GRAY2RGB) if shown.ndim == 2 else shown.copy()
