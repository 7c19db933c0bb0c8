"""Wall time to find a flake with --repeat, beside git-bayesect on the same repository."""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from time import monotonic

from benchmarks.bisect_peers import peer
from benchmarks.common import over_seeds, print_header, print_row
from benchmarks.flaky import Flake

COMMITS, SIMULATIONS = 256, 60
BIN = Path(sys.executable).parent
PYTEST = [sys.executable, "-m", "pytest", "-q"]
BARE = "import random\nfrom rate import RATE\ndef test_it(): assert random.random() >= RATE\n"
BY_HASH = "from rate import RATE\ndef test_it(): assert hash('key') % 1000 >= 1000 * RATE\n"
GO_TEST = """package p
import ("math/rand"; "testing")
func TestIt(t *testing.T) { if rand.Float64() < Rate { t.Fatal("flake") } }
"""
C_TEST = """#include <stdlib.h>
#include <sys/random.h>
#include "rate.h"
int main(int count, char **words) {
    for (int left = atoi(words[1]); left--;) {
        unsigned draw;
        getrandom(&draw, sizeof draw, 0);
        if (draw % 10000 < 10000 * RATE) return 1;
    }
}
"""
# Each commit changes a header that every file includes, so that a build takes a second or two.
C_PARTS = {
    f"part{n}.c": '#include "rate.h"\n'
    + "".join(
        f"int f{n}_{k}(int x) {{ for (int i = 0; i < x; i++) x ^= i * {k} + STEP; return x; }}\n"
        for k in range(60)
    )
    for n in range(8)
}
MAKEFILE = """CFLAGS = -O2 -w
check: check.o $(patsubst %.c,%.o,$(wildcard part*.c))
$(patsubst %.c,%.o,$(wildcard *.c)): rate.h
"""


@dataclass(frozen=True)
class Project:
    """`varying` is the file that each commit rewrites, and its text from a rate and a step."""

    files: dict
    varying: tuple
    command: list
    build: str | None = None

    def run(self, trials):
        return [word.replace("{n}", trials) for word in self.command]


def with_pytest(test):
    return Project({"test_it.py": test}, ("rate.py", "RATE = {rate}  # {step}\n"), PYTEST)


GO = Project(
    {"go.mod": "module p\ngo 1.20\n", "it_test.go": GO_TEST},
    ("rate.go", "package p\nconst Rate, Step = {rate}, {step}\n"),
    ["go", "test", "-count={n}", "."],
)
C = Project(
    {"check.c": C_TEST, "Makefile": MAKEFILE, **C_PARTS},
    ("rate.h", "#define RATE {rate}\n#define STEP {step}\n"),
    ["./check", "{n}"],
    "make -s",
)
ROWS = {
    "bare": ("pytest, a bare test", with_pytest(BARE), (0, 0.01), 15),
    "pandas": ("pytest, importing pandas", with_pytest(f"import pandas\n{BARE}"), (0, 0.01), 30),
    "go": ("go test", GO, (0, 0.01), 20),
    "flaky": ("pytest, already flaky", with_pytest(BARE), (0.05, 0.3), 5),
    "c": ("C, with a build", C, (0, 0.1), 5),
}


def plant(folder, project, rates, seed):
    """Make the repository, and give the culprit's hash."""
    culprit, (name, text) = random.Random(seed).randint(1, COMMITS), project.varying
    ignored = {".gitignore": "*.o\ncheck\n__pycache__\n.pytest_cache\n"}
    stream = []
    for step in range(COMMITS + 1):
        # The seed is in each step's text, or a cache of builds would know them from another run.
        varying = text.format(rate=rates[step >= culprit], step=step + os.getpid() * 1000 + seed)
        stream.append(f"commit refs/heads/main\ncommitter t <t@example.com> {step} +0000\ndata 0\n")
        for path, data in ({name: varying} | ({} if step else project.files | ignored)).items():
            stream.append(f"M 100644 inline {path}\ndata {len(data)}\n{data}\n")
    git = partial(subprocess.run, cwd=folder, check=True, text=True, capture_output=True)
    git(["git", "init", "-qb", "main"])
    git(["git", "fast-import"], input="".join(stream))
    git(["git", "reset", "-q", "--hard"])
    return git(["git", "rev-parse", f"HEAD~{COMMITS - culprit}"]).stdout.strip()


def ours(project, rates, seed, repeat=True):
    """The seconds, the runs, and whether it was right."""
    with TemporaryDirectory() as folder:
        culprit = plant(folder, project, rates, seed)
        options = ["--repeat", "auto"] * repeat + ["--build", project.build] * bool(project.build)
        command = [BIN / "noisect", "bisect", "--json", "--good", f"HEAD~{COMMITS}", *options, "--"]
        started = monotonic()
        done = subprocess.run([*command, *project.command], cwd=folder, capture_output=True)
        assert done.stdout, done.stderr.decode()
        result = json.loads(done.stdout)
        return monotonic() - started, result["tests"], result["culprit"] == culprit


def theirs(project, rates, seed, seconds):
    """The seconds for its mean search: the pace of its real runs, times its simulated count.

    Its first runs, which all go to new commits, are not timed. Nor is its growing log.
    """
    simulated = over_seeds(partial(peer, Flake(*rates, COMMITS)), SIMULATIONS, seed)
    runs = mean(run.tests for run in simulated)
    with TemporaryDirectory() as folder:
        plant(folder, project, rates, seed)
        tally = Path(folder, ".git", "runs")
        script = f'{project.build or ":"} && "$@"; code=$?; date +%s.%N >> {tally}; exit $code'
        bayesect = partial(subprocess.run, cwd=folder, capture_output=True, timeout=seconds)
        bayesect([BIN / "git-bayesect", "start", "--old", f"HEAD~{COMMITS}"], check=True)
        with suppress(subprocess.TimeoutExpired):
            bayesect([BIN / "git-bayesect", "run", "sh", "-c", script, "sh", *project.run("1")])
        times = list(map(float, tally.read_text().split()))
    times = times[len(times) // 4 :]
    return runs * (times[-1] - times[0]) / (len(times) - 1), runs


def summary(attempts):
    seconds, runs, right = zip(*attempts, strict=True)
    return mean(seconds), f"{mean(seconds):.1f} s ({mean(runs):.0f} runs, {sum(right)} right)"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*ROWS, "hash"], default=[*ROWS, "hash"])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--peer-seconds", type=float, default=30)
    parser.add_argument("--seed", type=int, default=4_000_000)
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.runs)
    print_header("Project", "Rates", "`--repeat auto`", "Beside", "Times as fast", "Target")
    for key, (name, project, rates, target) in ROWS.items():
        if key in options.only and (key != "go" or shutil.which("go")):
            seconds, words = summary(ours(project, rates, seed) for seed in seeds)
            their_seconds, runs = theirs(project, rates, options.seed, options.peer_seconds)
            beside = f"git-bayesect: {their_seconds:,.0f} s ({runs:,.0f} runs)"
            ratio = f"{their_seconds / seconds:.1f}"
            print_row(name, f"{rates[0]:.0%} to {rates[1]:.0%}", words, beside, ratio, target)
    if "hash" in options.only:
        (seconds, words), (plain, beside) = (
            summary(ours(with_pytest(BY_HASH), (0, 0.3), seed, repeat) for seed in seeds)
            for repeat in (True, False)
        )
        cells = words, f"no `--repeat`: {beside}", f"{plain / seconds:.2f}", f"{1 / 1.3:.2f}"
        print_row("pytest, fixed by the hash seed", "0% to 30%", *cells)


if __name__ == "__main__":
    main()
