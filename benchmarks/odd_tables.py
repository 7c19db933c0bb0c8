"""How often `noisect odd --table` is wrong: python -m benchmarks.odd_tables [--data FOLDER]."""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from noisect.searches.odd.table import judge_table

ARMS = 8
# Just healthy, just odd, and plainly odd.
LEVELS = [1.0999, 1.2001, 1.5]


def noises(data):
    """Each gives one row of readings an arm, with a median of 1."""

    def lognormal(rng, n):
        return rng.lognormal(0, 0.1, (ARMS, n))

    def spikes(rng, n):
        readings = lognormal(rng, n) * np.where(rng.random((ARMS, n)) < 0.1, 10, 1)
        return readings / np.exp(0.1 * 0.13971)  # the normal's 5/9 quantile

    def uneven(rng, n):
        return lognormal(rng, n) * np.array([[1, 0.92, 0.95, 0.98, 1, 1, 1.05, 1.09]]).T

    found = {"lognormal": lognormal, "spikes": spikes, "uneven": uneven}
    if data:
        table = np.loadtxt(data / "azure_long.csv", delimiter=",", skiprows=1)
        series = table[:, 2].reshape(-1, 500)
        series /= np.median(series, axis=1, keepdims=True)

        def azure(rng, n):
            starts = rng.integers(501 - n, size=(ARMS, 1))
            return series[rng.choice(len(series), (ARMS, 1), False), starts + np.arange(n)]

        found["azure"] = azure
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--runs", type=int, default=500)
    options = parser.parse_args()
    print("noise, readings: named wrongly, cleared wrongly, found at +50%")
    for name, noise in noises(options.data).items():
        for n in (20, 100, 300):
            rng, tally = np.random.default_rng(0), Counter()
            arms = np.repeat(np.arange(ARMS), n).tolist()
            for _ in range(options.runs):
                readings = noise(rng, n)
                for level in LEVELS:
                    scaled = np.concatenate([level * readings[0], *readings[1:]])
                    result = judge_table(arms, scaled)
                    named = [odd.arm for odd in result.culprits]
                    hits = [bool(named), 0 in result.cleared, named == [0]]
                    tally[level] += hits[LEVELS.index(level)]
            print(f"{name}, {n}:", *(f"{tally[level] / options.runs:.1%}" for level in LEVELS))


if __name__ == "__main__":
    main()
