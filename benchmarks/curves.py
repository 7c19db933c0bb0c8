"""Noisy curves on [0, 1] that rise through their target where d = x - root is 0."""

import math
import random
from dataclasses import dataclass


def gaussian(mean):
    return lambda d, rng: mean(d) + rng.gauss(0, 1)


def logistic(target):
    shift = math.log(target / (1 - target))
    return lambda d, rng: rng.random() < 1 / (1 + math.exp(-10 * d - shift))


def student(rng):
    return rng.gauss(0, 1) / math.sqrt(rng.expovariate(1))


@dataclass(frozen=True)
class Curve:
    """`information` is Fisher's, about the root, in one reading taken at it."""

    read: object
    target: float = 0.0
    information: float | None = None
    smooth: bool = True
    held_out: bool = False


CURVES = {
    "step, flips 0.3": Curve(lambda d, rng: (d > 0) != (rng.random() < 0.3), 0.5, smooth=False),
    "d": Curve(gaussian(lambda d: d), information=1),
    "10d": Curve(gaussian(lambda d: 10 * d), information=100),
    "logistic at 0.5": Curve(logistic(0.5), 0.5, information=25),
    "logistic at 0.8": Curve(logistic(0.8), 0.8, information=16),
    "40d^3": Curve(gaussian(lambda d: 40 * d**3)),
    "exp(3d) - 1": Curve(
        lambda d, rng: math.expm1(3 * d) + math.exp(3 * d) * rng.gauss(0, 1), information=9
    ),
    "10d + t(2)": Curve(lambda d, rng: 10 * d + student(rng), information=60),
    "10d + exponential": Curve(lambda d, rng: 10 * d + rng.expovariate(1) - 1),
    "kink": Curve(gaussian(lambda d: d * (10 if d > 0 else 2)), smooth=False),
}
# These were written after the method was fixed.
HELD_OUT = {
    "square root": gaussian(lambda d: 3 * math.copysign(math.sqrt(abs(d)), d)),
    "tanh + lognormal": lambda d, rng: 2 * math.tanh(8 * d) + rng.lognormvariate(-0.5, 1) - 1,
    "wavy": gaussian(lambda d: 4 * d + 0.18 * math.sin(20 * d)),
    "cliff": gaussian(lambda d: 3 if d > 0 else d),
    "queue": lambda d, rng: rng.expovariate(1) / max(1 - 4 * d, 0.02) - 1,
}
CURVES |= {name: Curve(read, held_out=True) for name, read in HELD_OUT.items()}


def plant(curve, seed):
    rng = random.Random(seed)
    root = rng.uniform(0.15, 0.85)
    return root, lambda x: curve.read(x - root, rng)
