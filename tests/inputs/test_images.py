"""Image files as people save them, read back against the pixels that went in."""

import struct
import zlib

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

from noisect import InputError, read_image

RNG = np.random.default_rng(0)
RGB = RNG.integers(0, 256, (24, 40, 3), dtype=np.uint8)
DEEP = RNG.integers(0, 65536, (24, 40, 4), dtype=np.uint16)


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(width, height, depth, colour_type, data, *chunks):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0))
    body = chunk(b"IDAT", zlib.compress(data)) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + header + b"".join(chunks) + body


def deep_png(pixels, colour_type, *chunks):
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)
    return png(*pixels.shape[1::-1], 16, colour_type, rows, *chunks)


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


@pytest.mark.parametrize("name", ["a.png", "A.TIF", "ä b.bmp"])
@pytest.mark.parametrize("pixels", [RGB, RGB[..., 0]], ids=["colour", "grey"])
def test_8_bit(tmp_path, name, pixels):
    Image.fromarray(pixels).save(tmp_path / name)
    assert_array_equal(read_image(tmp_path / name), pixels, strict=True)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_1_bit(tmp_path, name):
    Image.fromarray(RGB[..., 0] > 127).save(tmp_path / name)
    assert_array_equal(read_image(tmp_path / name), 255 * (RGB[..., 0] > 127))


def test_palette_with_transparency(tmp_path):
    indices, palette = RGB[..., 0] % 40, RGB[0]
    picture = Image.fromarray(indices)
    picture.putpalette(palette.tobytes())
    picture.save(tmp_path / "a.png", transparency=3)
    expected = np.dstack([palette[indices], 255 * (indices != 3)])
    assert_array_equal(read_image(tmp_path / "a.png"), expected)


def test_an_opaque_alpha_channel_is_dropped(tmp_path):
    Image.fromarray(RGB).convert("RGBA").save(tmp_path / "a.png")
    assert_array_equal(read_image(tmp_path / "a.png"), RGB)


@pytest.mark.parametrize(("channels", "colour_type"), [(0, 0), (slice(3), 2), (slice(4), 6)])
def test_16_bit_png_keeps_every_bit(tmp_path, channels, colour_type):
    (tmp_path / "a.png").write_bytes(deep_png(DEEP[..., channels], colour_type))
    assert_array_equal(read_image(tmp_path / "a.png"), DEEP[..., channels], strict=True)


@pytest.mark.parametrize("kind", [np.uint16, np.float32, np.float64])
@pytest.mark.parametrize("colour", [False, True])
def test_deep_tiff_keeps_every_bit(tmp_path, kind, colour):
    pixels = (DEEP[..., :3] / 1.1 if colour else DEEP[..., 0] / 1.1).astype(kind)
    stored = pixels[..., ::-1] if colour else pixels
    cv2.imwrite(str(tmp_path / "a.tif"), stored, [cv2.IMWRITE_TIFF_COMPRESSION, 1])
    assert_array_equal(read_image(tmp_path / "a.tif"), pixels, strict=True)


@pytest.mark.parametrize("mode", ["RGB", "CMYK"])
def test_jpeg_is_rgb(tmp_path, mode):
    Image.new("RGB", (16, 16), (200, 90, 20)).convert(mode).save(tmp_path / "a.jpg", quality=95)
    assert read_image(tmp_path / "a.jpg")[8, 8].tolist() == pytest.approx([200, 90, 20], abs=2)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif"])
def test_exif_rotation(tmp_path, name, orientation):
    Image.fromarray(RGB).save(tmp_path / name, exif=turned(orientation))
    with Image.open(tmp_path / name) as picture:
        expected = np.asarray(ImageOps.exif_transpose(picture))
    assert expected.shape[0] == (40 if orientation > 4 else 24)
    assert_array_equal(read_image(tmp_path / name), expected)


def test_exif_rotation_of_deep_colour(tmp_path):
    exif = chunk(b"eXIf", turned(6).tobytes()[6:])
    (tmp_path / "a.png").write_bytes(deep_png(DEEP, 6, exif))
    assert_array_equal(read_image(tmp_path / "a.png"), np.rot90(DEEP, -1))


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif"])
@pytest.mark.parametrize("share", [0, 0.002, 0.01, 0.5, 0.9])
def test_a_truncated_file_is_refused(tmp_path, name, share):
    path = tmp_path / name
    Image.fromarray(RGB).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match="damaged"):
        read_image(path)


@pytest.mark.parametrize("side", [13_000, 100_000])
def test_size_is_refused_from_the_header_alone(tmp_path, side):
    (tmp_path / "a.png").write_bytes(png(side, side, 8, 2, b""))
    with pytest.raises(InputError, match="more than 160 million pixels"):
        read_image(tmp_path / "a.png")


def test_no_image(tmp_path):
    (tmp_path / "a.png").write_text("<html>Not found</html>")
    with pytest.raises(InputError, match="is not a PNG"):
        read_image(tmp_path / "a.png")
    with pytest.raises(InputError, match="No such file"):
        read_image(tmp_path / "b.png")


@pytest.mark.parametrize(
    ("tags", "cause"), [({262: 0}, "white as zero"), ({262: 2, 284: 2}, "plane")]
)
def test_deep_tiff_layouts_that_would_be_misread(tmp_path, tags, cause):
    entries = [struct.pack("<HHII", tag, 3, 1, value) for tag, value in ({258: 16} | tags).items()]
    directory = struct.pack("<IH", 8, len(entries)) + b"".join(entries) + bytes(4)
    (tmp_path / "a.tif").write_bytes(b"II*\0" + directory)
    with pytest.raises(InputError, match=cause):
        read_image(tmp_path / "a.tif")
