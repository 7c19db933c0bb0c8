"""Image files as arrays: upright, in RGB order, at their full depth."""

import os
import warnings
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from noisect.errors import InputError
from noisect.vision.extra import require

if TYPE_CHECKING:
    import cv2
    from PIL import ExifTags, Image, UnidentifiedImageError
else:
    cv2, ExifTags, Image = require("cv2"), require("PIL.ExifTags"), require("PIL.Image")
    UnidentifiedImageError = require("PIL").UnidentifiedImageError

Tag = ExifTags.Base
Pixels = NDArray[Any]

MOST_PIXELS = 160_000_000  # just under the size at which Pillow refuses a file
_FORMATS = ["PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP"]
_TOO_LARGE = (
    f"has more than {MOST_PIXELS // 10**6} million pixels, which is the limit. "
    "Crop it, or cut it into overlapping tiles."
)
_TIFF_STARTS = [b"II*\0", b"MM\0*", b"II+\0"]
_TIFF_INVERTED, _TIFF_GREY, _TIFF_RGB = 0, 1, 2
_TIFF_PLANES = 2
_PNG_DEPTH_AT = 24  # the byte of the header that gives the bits of a sample


def read_image(path: str | os.PathLike[str]) -> Pixels:
    """A PNG, JPEG, TIFF, BMP, GIF or WebP file as an array, with its EXIF rotation applied.

    Grey is (height, width) and colour (height, width, 3), in RGB order. If any pixel is
    transparent, the array is RGBA. Samples keep their depth; 1-bit ones become 0 and 255.

    Args:
        path: The file. Its content tells its format, not its name.

    >>> from tempfile import NamedTemporaryFile
    >>> with NamedTemporaryFile(suffix=".png") as file:
    ...     Image.new("RGB", (3, 2)).save(file.name)
    ...     read_image(file.name).shape
    (2, 3, 3)
    """
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    # Pillow warns of odd metadata, and of sizes that MOST_PIXELS allows.
    with file, warnings.catch_warnings(action="ignore"):
        try:
            pixels = _decode(file if file.seekable() else BytesIO(file.read()))
        except InputError as error:
            raise InputError(f"{path} {error}") from None
        except Image.DecompressionBombError as error:
            raise InputError(f"{path} {_TOO_LARGE}") from error
        except UnidentifiedImageError as error:
            raise InputError(
                f"{path} is not a PNG, JPEG, TIFF, BMP, GIF or WebP image, or its header is "
                "damaged. Save it as a PNG."
            ) from error
        except (OSError, SyntaxError, ValueError, EOFError, cv2.error) as error:
            raise InputError(
                f"{path} is cut short or damaged ({error}). Copy or save it again."
            ) from error
    if pixels.shape[2:] == (4,) and pixels[..., 3].min() == _white(pixels):
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
    return np.require(pixels, pixels.dtype.newbyteorder("="), ["C", "W"])


def _white(pixels: Pixels) -> float:
    """The sample that stands for white, or opaque."""
    return 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max


def _check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise InputError(_TOO_LARGE)


def _decode(file: BinaryIO) -> Pixels:
    """Pillow reads most files. It drops the low bits of deep colour, so OpenCV reads that."""
    header = file.read(32)
    if header[:4] in _TIFF_STARTS and _is_deep_tiff(file, header):
        return _decode_deep(file)  # which turns a TIFF upright by itself
    with Image.open(file, formats=_FORMATS) as picture:
        _check_size(*picture.size)
        picture.load()  # likewise, and it takes the tag away
        orientation = picture.getexif().get(Tag.Orientation)
        deep = picture.format == "PNG" and header[_PNG_DEPTH_AT] == 16 and picture.mode != "I;16"
        return _upright(_decode_deep(file) if deep else _samples(picture), orientation)


def _is_deep_tiff(file: BinaryIO, header: bytes) -> bool:
    """Read from the tags, because Pillow does not even open float colour or 64-bit samples."""
    from PIL import TiffImagePlugin

    big = header[2:3] == b"+"
    tags = TiffImagePlugin.ImageFileDirectory_v2(header.ljust(16, b"\0")[: 16 if big else 8])
    file.seek(tags.next)
    tags.load(file)
    _check_size(tags.get(Tag.ImageWidth, 0), tags.get(Tag.ImageLength, 0))
    bits, colours = tags.get(Tag.BitsPerSample, (1,))[0], tags.get(Tag.PhotometricInterpretation)
    planes = colours == _TIFF_RGB and tags.get(Tag.PlanarConfiguration) == _TIFF_PLANES
    if bits > 8 and (planes or colours == _TIFF_INVERTED):  # both libraries misread these
        layout = "a plane for each colour" if planes else "white as zero"
        raise InputError(f"is a {bits}-bit TIFF with {layout}, which is not read. Save it as PNG.")
    return bool((colours == _TIFF_RGB and bits > 8) or (colours == _TIFF_GREY and bits > 16))


def _decode_deep(file: BinaryIO) -> Pixels:
    file.seek(0)
    pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("its pixels cannot be decoded")
    if pixels.ndim == 3:
        pixels[..., [0, 2]] = pixels[..., [2, 0]]
    return pixels


def _samples(picture: Image.Image) -> Pixels:
    if picture.mode.startswith(("I", "F")):
        grey = np.asarray(picture)
        if "transparency" not in picture.info:
            return grey
        alpha = np.where(grey == picture.info["transparency"], 0, _white(grey)).astype(grey.dtype)
        return np.dstack([grey, grey, grey, alpha])
    mode = "RGBA" if picture.has_transparency_data else "L" if picture.mode in ("1", "L") else "RGB"
    return np.asarray(picture if picture.mode == mode else picture.convert(mode))


def _upright(pixels: Pixels, orientation: Any) -> Pixels:
    """EXIF's eight orientations are the ways to combine a transposition and two flips."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels[::-1] if orientation in (3, 4, 7, 8) else pixels
