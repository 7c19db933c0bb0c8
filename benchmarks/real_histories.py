"""Wrong verdicts where tests are not independent, or the history has more than one change.

Exits 1 if any cell has more errors, or more open searches, than sampling explains.
"""

import argparse
import sys
from functools import partial
from pathlib import Path
from statistics import mean

from benchmarks import scenes
from benchmarks.bisect_peers import SWITCH_COST, bayesect
from benchmarks.common import most_errors, over_seeds, print_header, print_row
from benchmarks.flaky import Run, search

# Twenty times the usual cost, which is about 190 tests for a rise from 0 to 0.2 among 256 commits.
GIVE_UP = 3800
GIVE_UP_WITH_NO_CULPRIT = 1500  # Innocent commits are named early, if at all.
SETTINGS = {
    "1 worker": {},
    "1 worker, dear switches": {"switch_cost": SWITCH_COST},
    "8 workers": {"workers": 8},
    "8 workers, dear switches": {"workers": 8, "switch_cost": SWITCH_COST},
}
SCENES = {
    "Bursts; the culprit adds 25 points": scenes.Bursts(0.25),
    "Bursts; no culprit": scenes.Bursts(0),
    "15 tests in a row fail, once": scenes.Outage(),
    "The same; no culprit": scenes.Outage(0),
    "A sixth always fails, and is mended": scenes.Mended(),
    "2% of the commits always fail": scenes.BrokenCommits(),
    "Each later commit has its own rate": scenes.OwnRates(),
    "30 steps of 10%": scenes.SmallSteps(0.1),
    "A worker fails 60% of its tests": scenes.FaultyWorker(),
    "The same; no culprit ": scenes.FaultyWorker(0),
}
# These were added once the method was fixed, and were not tuned on.
UNTUNED = {
    "Long, mild bursts; 0 to 0.4": scenes.Bursts(0.4, 700, (0, 100), (0.3, 50)),
    "40 tests in a row fail; 0 to 0.35": scenes.Outage(0.35, 90, 40),
    "A third is mended; 0 to 0.4": scenes.Mended(0.4, 1000, 1 / 3),
    "8 steps of 20%": scenes.SmallSteps(0.2, 600, 8),
}
ALLOWED = {scenes.OwnRates: 0.15}


def peer(scene, seed):
    """It has one worker, which for a faulty one stands for each of eight in turn."""
    guilty, probe = scene.plant(seed)
    workers = (turn % 8 for turn in range(GIVE_UP))
    give_up = GIVE_UP if guilty else GIVE_UP_WITH_NO_CULPRIT
    named, tests, _ = bayesect(scene.size, lambda version: probe(version, next(workers)), give_up)
    return Run(tests < give_up and named not in guilty, tests, open=tests == give_up)


def cell(runs, has_culprit):
    wrong = f"{mean(run.wrong for run in runs):.1%}"
    if not has_culprit:
        return wrong
    return f"{wrong}, {mean(run.open for run in runs):.1%} ({mean(r.tests for r in runs):,.0f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of busy_machine.csv")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=9_000_000)
    options = parser.parse_args()
    real = {}
    if options.data:
        busy = scenes.Deadline(0.8, file=options.data / "busy_machine.csv")
        real["A busy machine's timings against 23 ms; 1.8 times as slow"] = busy
    print_header("Scene", *SETTINGS, "git-bayesect")
    failed = False
    for name, scene in (SCENES | real | UNTUNED).items():
        cells, allowed = [], ALLOWED.get(type(scene), 0.05)
        budget = GIVE_UP if scene.rise else GIVE_UP_WITH_NO_CULPRIT
        for settings in SETTINGS.values():
            if isinstance(scene, scenes.FaultyWorker) and "workers" not in settings:
                cells.append("")
                continue
            one = partial(search, scene, may_stay_open=True, budget=budget, **settings)
            runs = over_seeds(one, options.runs, options.seed)
            cells.append(cell(runs, scene.rise))
            failed |= sum(run.wrong for run in runs) > most_errors(options.runs, allowed)
            failed |= bool(scene.rise) and sum(r.open for r in runs) > most_errors(options.runs)
        theirs = over_seeds(partial(peer, scene), options.runs, options.seed)
        print_row(name.strip(), *cells, cell(theirs, scene.rise))
    sys.exit(failed)


if __name__ == "__main__":
    main()
