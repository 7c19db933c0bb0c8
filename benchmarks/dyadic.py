"""The speed and memory of the dyadic policy: python -m benchmarks.dyadic"""

import sys
import time
import tracemalloc
from collections import deque
from itertools import islice

import numpy as np

from noisect import Check, Coordinatewise, Dyadic, TwoPhase
from noisect.channels import Normal, Z

NORMAL = Normal(-64.76, 64.76, 105.7**2)


def answered(channel, questions):
    search, rng = Dyadic(channel, questions=questions), np.random.default_rng(0)
    for question in search.ask(questions):
        search.tell(question, channel.sample(question.subject.contains(0.3), rng))
    return search


def check_every_pixel():
    search = TwoPhase(Coordinatewise([NORMAL] * 2, [(0, 256)] * 2, questions=[8, 8]))
    rng = np.random.default_rng(0)
    while not search.done:
        for question in search.ask():
            is_check = isinstance(question.subject, Check)
            search.tell(question, False if is_check else NORMAL.sample(True, rng))
    return search


def timed(name, work):
    start = time.process_time()
    outcome = work()
    seconds = time.process_time() - start
    print(f"{name}: {seconds:.2f} s of CPU")
    return outcome, seconds


def main():
    slowest = 0
    for name, channel in (("normal", NORMAL), ("Z 0.1", Z(0.1))):
        search, _ = timed(f"1,000 questions, {name}", lambda c=channel: answered(c, 1000))
        first = islice(search.cells(), 100_000)
        _, seconds = timed("  its 100,000 best cells", lambda cells=first: deque(cells, 0))
        slowest = max(slowest, seconds)
    image, _ = timed("256 x 256 checks by ask and tell", check_every_pixel)
    timed("256 x 256 positions()", lambda: deque(image.positions(), 0))
    for questions in (1000, 2000):
        tracemalloc.start()
        answered(NORMAL, questions)
        print(f"Peak memory, {questions:,} questions: {tracemalloc.get_traced_memory()[1]:,} bytes")
        tracemalloc.stop()
    return int(slowest >= 1)


if __name__ == "__main__":
    sys.exit(main())
