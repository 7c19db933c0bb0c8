"""Finding a polluter in a generated suite, beside detect-test-pollution."""

import argparse
import json
import os
import random
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from time import monotonic

from benchmarks.common import over_seeds, print_header, print_row

VICTIM = "test_victim.py::test_victim"
SUITE = """
import os, random, pytest

@pytest.mark.parametrize("number", range({size}))
def test_case(number):
    if number == {polluter} and random.random() < {rate}:
        os.environ["POLLUTED"] = "1"
"""


def ours(run):
    command = ["--json", "--pytest", VICTIM, "--", sys.executable, "-m", "pytest"]
    return json.loads(run("noisect", "which", *command))["culprit"]


def peer(run):
    said = run("detect-test-pollution", "--failing-test", VICTIM, "--tests", ".")
    assert "-> discovered" in said, "detect-test-pollution did not get as far as searching"
    return said.partition("the polluting test is: ")[2].strip() or None


def attempt(tool, size, rate, seed):
    """Whether the tool named the polluter (None if it named no test), its runs and its seconds."""
    polluter = random.Random(seed).randrange(size)
    with TemporaryDirectory() as name:
        folder = Path(name)
        files = {
            "test_cases.py": SUITE.format(size=size, polluter=polluter, rate=rate),
            "test_victim.py": "import os\ndef test_victim(): assert 'POLLUTED' not in os.environ",
            "conftest.py": "with open('runs', 'a') as tally: tally.write('.')",
        }
        for file, text in files.items():
            (folder / file).write_text(text)
        state = {"XDG_STATE_HOME": str(folder / ".state"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

        def run(program, *arguments):
            argv = [Path(sys.executable).with_name(program), *arguments]
            options = {"cwd": folder, "env": os.environ | state, "text": True}
            return subprocess.run(argv, capture_output=True, **options).stdout

        started = monotonic()
        named = tool(run)
        right = named and named == f"test_cases.py::test_case[{polluter}]"
        return right, (folder / "runs").stat().st_size, monotonic() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4)
    parser.add_argument("--size", type=int, default=64)
    parser.add_argument("--seed", type=int, default=2_000_000)
    options = parser.parse_args()
    print_header("Fires", "Tool", "Right", "Wrong", "No name", "Runs of pytest", "Seconds")
    for rate in (1, 0.3):
        for label, tool in (("noisect", ours), ("detect-test-pollution", peer)):
            one = partial(attempt, tool, options.size, rate)
            right, runs, seconds = zip(*over_seeds(one, options.runs, options.seed), strict=True)
            counts = (right.count(outcome) for outcome in (True, False, None))
            print_row(f"{rate:.0%}", label, *counts, f"{mean(runs):.1f}", f"{mean(seconds):.1f}")


if __name__ == "__main__":
    main()
