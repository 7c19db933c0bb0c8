"""A probe that is copied to a process pool must not repeat its draws."""

import random
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest

from noisect.running.executors import adapt

SHARED = random.Random(0)


def draw(rng, subject):
    return rng.random()


def call(method, subject):
    return method()


def draw_shared(subject):
    return SHARED.random()


def draw_through_a_helper(subject):
    return next(draw_shared(subject) for _ in "1")


def draw_from_numpy(subject):
    return np.random.random()  # noqa: NPY002


@dataclass(slots=True)
class Bench:
    tools: dict

    def __call__(self, subject):
        return self.tools["rng"].random()


def draws(executor, probe):
    submit, _ = adapt(executor)
    return [submit(probe, subject).result() for subject in range(4)]


@pytest.mark.parametrize(
    "probe",
    [
        partial(draw, random.Random(0)),
        partial(draw, np.random.default_rng(0)),
        partial(draw, np.random.RandomState(0)),
        partial(call, random.Random(0).random),
        Bench({"rng": random.Random(0)}),
        Bench({"rng": np.random.default_rng(0)}).__call__,
        draw_shared,
        draw_through_a_helper,
        draw_from_numpy,
    ],
)
def test_no_draw_repeats_within_a_worker_or_between_workers(probe):
    seen = []
    for _ in range(2):
        with ProcessPoolExecutor(1) as pool:
            seen += draws(pool, probe)
    assert len(set(seen)) == len(seen)


def test_threads_share_the_generator_as_it_was_seeded():
    reference = random.Random(0)
    with ThreadPoolExecutor(1) as pool:
        assert draws(pool, partial(draw, random.Random(0))) == [reference.random() for _ in "1234"]
