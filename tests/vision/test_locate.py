import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noisect import InputError, PreparedImage, locate

both_paths = pytest.mark.parametrize("compiled", [False, True])


def brute_force(image, template, mask=None):
    image, template = np.atleast_3d(image).astype(float), np.atleast_3d(template).astype(float)
    rows, columns = np.subtract(image.shape[:2], template.shape[:2]) + 1
    scores = np.zeros((rows, columns))
    for y, x in np.ndindex(template.shape[:2]):
        if mask is None or mask[y, x]:
            scores += ((image[y : y + rows, x : x + columns] - template[y, x]) ** 2).sum(axis=2)
    return scores


def assert_exhaustive(image, template, mask, compiled):
    scores = brute_force(image, template, mask)
    tie = 1 + 1e-12 * (image.dtype.kind == "f")
    ties = [tuple(place) for place in np.argwhere(scores <= scores.min() * tie)[:1000].tolist()]
    result = locate(image, template, mask=mask, threshold=0, compiled=compiled)
    assert result.best == ties[0]
    assert (result.candidates or [result.culprit]) == ties


def scene(seed, shape=(200, 300), grain=6):
    rng = np.random.default_rng(seed)
    coarse = rng.integers(0, 256, (shape[0] // grain + 1, shape[1] // grain + 1, *shape[2:]))
    return cv2.resize(coarse.astype(np.uint8), shape[1::-1]).reshape(shape)


@both_paths
@settings(max_examples=150)
@given(
    seed=st.integers(0, 2**32),
    dtype=st.sampled_from(["uint8", "uint8", "uint16", "float32", "float64"]),
    channels=st.sampled_from([1, 3]),
    kind=st.sampled_from(["smooth", "binary", "blank", "repeating"]),
    noise=st.sampled_from([0, 1, 5, 100]),
    masked=st.booleans(),
)
def test_agrees_with_brute_force(compiled, seed, dtype, channels, kind, noise, masked):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(1, rng.choice([4, 20, 42]), 2)
    down, across = rng.permutation([rng.choice([1, 9, 30]), rng.choice([1, 30, 300])])
    shape = (height + down - 1, width + across - 1, channels)
    image = scene(seed, shape)
    if kind == "binary":
        image = (image > 128) * 255
    elif kind == "blank":
        image = 255 - (rng.random(shape) < 0.001)
    elif kind == "repeating":
        image = image[np.arange(shape[0]) % 7][:, np.arange(shape[1]) % 5]
    y, x = rng.integers(down), rng.integers(across)
    template = image[y : y + height, x : x + width]
    template = (template + rng.normal(0, noise, template.shape)).clip(0, 255)
    scale = {"uint8": 1, "uint16": 257.0}.get(dtype, 1 / 255)
    mask = None
    if masked:
        mask = scene(seed + 1, (height, width), grain=15) > 60
        mask[0, 0] = True
    image = (image * scale).astype(dtype, order=rng.choice(["C", "F"]))
    assert_exhaustive(image, (template * scale).astype(dtype), mask, compiled)


@both_paths
@pytest.mark.parametrize("noise", [0, 5, 60])
def test_large_templates_agree_with_brute_force(compiled, noise):
    image = scene(1, (130, 420), grain=20)
    template = image[31:121, 203:300] + np.random.default_rng(2).normal(0, noise, (90, 97))
    assert_exhaustive(image, template.clip(0, 255).astype(np.uint8), None, compiled)


@both_paths
def test_one_level_in_one_pixel_decides(compiled):
    image = np.tile(scene(0, (150, 150, 3)) | 128, (2, 3, 1))
    template = image[:150, :150].copy()
    template[70, 70, 1] -= 1
    image[220, 370, 1] -= 1
    assert locate(image, template, compiled=compiled).culprit == (150, 300)


@both_paths
def test_find_all_lists_each_copy_once_best_first(compiled):
    image, template = scene(0, (300, 600)), scene(1, (30, 40)) // 2
    for error, (y, x) in enumerate([(270, 560), (0, 0), (0, 40), (100, 230)]):
        image[y : y + 30, x : x + 40] = template + error
    matches = locate(image, template, find_all=True, compiled=compiled).matches
    assert [match[:2] for match in matches] == [(270, 560), (0, 0), (0, 40), (100, 230)]
    assert matches[0].quality == 1 > matches[1].quality


@pytest.mark.parametrize("contrast", [1, 0.1])
def test_default_threshold_tells_damaged_from_absent(contrast):
    image, other = ((100 + contrast * scene(seed) / 2).astype(np.uint8) for seed in (0, 1))
    noisy = (image + np.random.default_rng(0).normal(0, 5, image.shape)).round().astype(np.uint8)
    jpeg = cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 75])[1], 0)
    for damaged in noisy, jpeg:
        assert locate(damaged, image[50:90, 70:110]).culprit == (50, 70)
        absent = locate(damaged, other[50:90, 70:110])
        assert (absent.verdict, absent.culprit, absent.matches) == ("none", None, [])


def test_alpha_is_the_mask():
    image = scene(0, (200, 300, 3))
    template = np.dstack([image[20:50, 30:70], np.full((30, 40), 255, np.uint8)])
    template[:15, :20] = 0
    result = locate(image, template)
    assert (result.culprit, result.quality, result.size) == ((20, 30), 1, (30, 40))


def test_mixed_types_and_channels():
    colour = scene(0, (200, 300, 3))
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    forms = [colour, grey, colour / 255, grey.astype(np.uint16) * 257]
    for image in map(PreparedImage, forms):
        for form in forms:
            assert locate(image, form[20:50, 30:70]).culprit == (20, 30)
    for form in forms[:3]:
        assert locate(colour.astype(int), form[20:50, 30:70]).culprit == (20, 30)
        assert locate(form, colour[20:50, 30:70].tolist()).culprit == (20, 30)
    dark = grey.astype(np.uint16)
    assert locate(dark, dark[20:50, 30:70].astype(float)).quality == 1
    for binary in grey > 128, (grey > 128).astype(np.uint8):
        assert locate(binary, binary[20:50, 30:70]).culprit == (20, 30)
        assert locate(binary, binary[20:50, 30:70].T).verdict == "none"


@pytest.mark.parametrize(
    ("template", "options", "message"),
    [
        (np.ones((9, 2)), {}, "larger than the image"),
        (np.full((2, 2), np.nan), {}, "NaN"),
        ("button.png", {}, "array of numbers"),
        (np.ones((0, 2)), {}, "at least one pixel"),
        (np.zeros((2, 2, 4)), {}, "transparent"),
        (np.ones((2, 2)), {"mask": np.ones((3, 3))}, "template's shape"),
        (np.ones((2, 2)), {"threshold": 80}, "from 0 to 1"),
    ],
)
def test_bad_input_names_its_cause(template, options, message):
    with pytest.raises(InputError, match=message):
        locate(np.ones((8, 8)), template, **options)


@pytest.mark.parametrize(
    ("missing", "compiled", "output"),
    [("numba", False, "(0, 0)"), ("numba", True, "[vision]"), ("cv2", False, "[vision]")],
)
def test_without_a_library(missing, compiled, output):
    script = f"""
import sys, noisect
sys.modules[{missing!r}] = None
try:
    print(noisect.locate([[1, 2]], [[1]], compiled={compiled}).culprit)
except noisect.NoisectError as error:
    print(error)
"""
    assert output in subprocess.check_output([sys.executable, "-c", script], text=True)
