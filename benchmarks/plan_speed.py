"""The CPU time of the whole `noisect plan` command, at the corners of what it accepts."""

import argparse
import json
import random
import resource
import subprocess
import sys
from itertools import product
from pathlib import Path

from benchmarks.common import print_header, print_row

ALLOWED_SECONDS = 3
RATES = [
    f"--before {before} --after {after}"
    for before, after in [(0, 0.001), (0, 1), (0.004, 0.3), (0.5, 0.501), (0.999, 1)]
]
FLEET_RATES = ["--after 0.05", "--after 1", "--before 0.5 --after 0.65"]
READINGS = [f"--effect {e} --noise {n}" for e, n in product(["20%", "10000%"], ["0.1%", "10000%"])]
JOBS = ["-j 1", "-j 64", "-j 1024"]
BUILDS = ["", "--test-time 1s --build-time 20s", "--test-time 1s --build-time 270h"]
CONFIDENCES = ["", "--confidence 0.5", "--confidence 0.999999999"]
CORNERS = {
    "bisect": [["-n 2", "-n 9999999"], RATES + READINGS, JOBS, BUILDS, CONFIDENCES],
    "which": [["-n 2", "-n 1000000"], RATES, JOBS, CONFIDENCES],
    "odd": [["-n 3", "-n 1000000"], FLEET_RATES + READINGS, JOBS, BUILDS, CONFIDENCES],
    "root": [["--precision 50%", "--precision 0.0000001%"], RATES + READINGS, JOBS, CONFIDENCES],
}


def timed(words):
    """The CPU seconds of one command, and whether its plan was cut short."""
    command = [Path(sys.executable).with_name("noisect"), "plan", *words.split(), "--json"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, stdout=subprocess.PIPE, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, json.loads(done.stdout)["cut_short"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corners", type=int, default=25, help="how many of each kind to draw")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print_header("Search", "Median", "Slowest", "Cut short", "The slowest plan")
    worst = 0
    for kind, choices in CORNERS.items():
        corners = [" ".join(filter(None, [kind, *corner])) for corner in product(*choices)]
        drawn = random.Random(options.seed).sample(corners, min(options.corners, len(corners)))
        runs = sorted((*timed(words), words) for words in drawn)
        (median, _, _), (slowest, _, words) = runs[len(runs) // 2], runs[-1]
        cut_short = sum(cut for _, cut, _ in runs)
        print_row(kind, f"{median:.1f} s", f"{slowest:.1f} s", cut_short, f"`{words}`")
        worst = max(worst, slowest)
    sys.exit(worst > ALLOWED_SECONDS)


if __name__ == "__main__":
    main()
