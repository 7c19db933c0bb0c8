"""Redraw both sources' figures and print their numbers: python -m benchmarks.reproduce"""

import argparse
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.reproduce import glyph, glyph_figures, odd_arm, policy_figures, tables

MOST_CHECKS = 100


def save(figure, path):
    """Write a PNG with a palette, which is a third of the size."""
    figure.savefig(path, dpi=80)
    with Image.open(path) as picture:
        small = picture.convert("RGB").quantize(256, dither=Image.Dither.NONE)
    small.save(path, optimize=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("docs/figures"), help="for the pictures")
    parser.add_argument("--seed", type=int, default=10_000)
    options = parser.parse_args()
    try:
        options.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"{error}. Give --out a folder that you can write to.")

    tables.channels()
    training, testing = glyph.scenes(1000, options.seed)
    paper = glyph.experiment(glyph.ink_difference, training, testing)
    better = glyph.experiment(glyph.profile_log_odds, training, testing)
    tables.section_6(paper, better)
    figures = {
        "figure-1": policy_figures.entropy_paths(options.seed),
        "figure-2": policy_figures.dyadic_sets(),
        "figure-3": policy_figures.checks_after_questions(),
        "figure-4": glyph_figures.questions(testing[0]),
        "figure-5": glyph_figures.posteriors(testing, paper, better),
        "figure-6": glyph_figures.checks_and_entropy(paper, better),
        "figure-7": glyph_figures.central_limit(paper),
        "odd-arm-cost": odd_arm.cost_against_bound(options.seed),
    }
    for name, figure in figures.items():
        save(figure, options.out / f"{name}.png")
    print(f"Drew {len(figures)} pictures in {options.out}.")
    if np.mean(better.checks) > MOST_CHECKS:
        sys.exit(f"Missed: at most {MOST_CHECKS} checks on average with the better answers.")


if __name__ == "__main__":
    main()
