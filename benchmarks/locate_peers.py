"""`locate` beside cv2.matchTemplate with minMaxLoc, on one thread: time, memory and verdicts.

Run: OPENBLAS_NUM_THREADS=1 python -m benchmarks.locate_peers
"""

import argparse
import subprocess
import sys
import time
from collections import defaultdict
from functools import partial
from itertools import product
from statistics import median

import cv2
import numpy as np
from skimage import data

from benchmarks.common import print_header, print_row
from noisect import locate

SIZES = [(16, 16), (24, 80), (48, 48), (100, 64), (200, 200)]
CASES = {"clean": 0, "noise sd 5": 5, "noise sd 40": 40, "absent": 0}

# Linux resets the peak when 5 is written to clear_refs.
MEMORY = """
import re, sys, cv2, numpy as np, noisect
from pathlib import Path
from benchmarks.locate_peers import TOOLS
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) / 1024
cv2.setNumThreads(1)
side, size = map(int, sys.argv[2:])
image = np.random.default_rng(0).integers(0, 256, (side, side), np.uint8)
template, tool = image[:size, :size].T.copy(), TOOLS[sys.argv[1]]
tool(image[:99, :99], template[:16, :16])
Path("/proc/self/clear_refs").write_text("5")
before = peak()
tool(image, template)
print(round(peak() - before))
"""


def opencv(image, template):
    return cv2.minMaxLoc(cv2.matchTemplate(image, template, cv2.TM_SQDIFF))[2][::-1]


TOOLS = {
    "OpenCV": opencv,
    "compiled": partial(locate, compiled=True),
    "not compiled": partial(locate, compiled=False),
}


def photograph(side, rng, sources):
    """A mosaic of photographs, each turned and scaled anew so that nothing repeats."""
    image = np.empty((side, side, 3), np.uint8)
    for y, x in product(range(0, side, 500), repeat=2):
        source = sources[rng.integers(len(sources))]
        centre = source.shape[1] / 2, source.shape[0] / 2
        turn = cv2.getRotationMatrix2D(centre, rng.uniform(0, 360), rng.uniform(1, 1.5))
        tile = cv2.warpAffine(source, turn, (500, 500), borderMode=cv2.BORDER_REFLECT)
        image[y : y + 500, x : x + 500] = tile
    return image


def screenshot(side, rng):
    """Labels and buttons on a plain ground."""
    image = np.full((side, side, 3), 245, np.uint8)
    for y, x in product(range(0, side, 40), range(0, side, 200)):
        if rng.random() < 0.3:
            colour = rng.integers(120, 256, 3).tolist()
            cv2.rectangle(image, (x + 4, y + 4), (x + 180, y + 36), colour, -1)
        if rng.random() < 0.7:
            label = bytes(rng.integers(97, 123, rng.integers(4, 15)).tolist()).decode()
            cv2.putText(image, label, (x + 10, y + 26), 0, 0.6, (30, 30, 30), 1, cv2.LINE_AA)
    return image


def crop(image, size, rng):
    """A random crop that is not blank."""
    while True:
        y, x = rng.integers(np.subtract(image.shape[:2], size) + 1)
        patch = image[y : y + size[0], x : x + size[1]]
        if patch.std(axis=(0, 1)).max() > 3:
            return patch.copy()


def best_times(image, template, repeats):
    times = defaultdict(list)
    for _, (name, tool) in product(range(repeats), TOOLS.items()):
        start = time.thread_time()
        result = tool(image, template)
        times[name].append(time.thread_time() - start)
    return {name: min(each) for name, each in times.items()}, result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megapixels", type=int, nargs="+", default=[1, 4, 16], choices=[1, 4, 16])
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    rng = np.random.default_rng(0)
    draw = partial(photograph, sources=[data.astronaut(), data.coffee(), data.chelsea()])
    draw_other = partial(photograph, sources=[data.rocket(), data.immunohistochemistry()])
    kinds = [(draw, draw_other), (screenshot, screenshot)]
    locate(np.eye(9, dtype=np.uint8), np.eye(3, dtype=np.uint8), compiled=True)
    runs = defaultdict(list)
    for megapixels in options.megapixels:
        for turn, ((make, make_other), grey) in enumerate(product(kinds, [True, False])):
            image, other = make(1000 * int(megapixels**0.5), rng), make_other(1000, rng)
            if grey:
                image, other = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (image, other))
            # Larger images take turns at the template sizes, to keep the run short.
            sizes = {1: SIZES, 4: SIZES[turn % 2 :: 2], 16: [SIZES[(turn + 2) % 5]]}[megapixels]
            for size, (case, noise) in product(sizes, CASES.items()):
                patch = crop(other if case == "absent" else image, size, rng)
                patch = (patch + rng.normal(0, noise, patch.shape)).round().clip(0, 255)
                times, result = best_times(image, patch.astype(np.uint8), options.repeats)
                runs[case].append((megapixels, times, result.verdict != "none"))

    by_size = [f"At {megapixels} MP" for megapixels in options.megapixels]
    print_header("Case", "Median", "Worst", *by_size, "Not compiled (worst)", "Matched")
    for case, rows in runs.items():
        sizes, times, matched = zip(*rows, strict=True)
        fast, plain = (
            np.array([each["OpenCV"] / each[name] for each in times])
            for name in ("compiled", "not compiled")
        )
        medians = [median(fast[np.equal(sizes, size)]) for size in options.megapixels]
        print_row(
            case,
            f"{median(fast):.1f}x",
            f"{min(fast):.2f}x",
            *(f"{ratio:.1f}x" for ratio in medians),
            f"{median(plain):.1f}x ({min(plain):.2f}x)",
            f"{sum(matched)} of {len(rows)}",
        )
    print()
    print_header("Extra peak memory (grey noise, template absent)", *TOOLS)
    for side, size in (4000, 64), (1000, 200):
        commands = ([sys.executable, "-c", MEMORY, name, str(side), str(size)] for name in TOOLS)
        peaks = (f"{int(subprocess.check_output(command))} MB" for command in commands)
        print_row(f"{side**2 // 10**6} MP, template of {size} x {size}", *peaks)


if __name__ == "__main__":
    main()
