"""Our own time and memory beside the targets: python -m benchmarks.overhead

Tests cost next to nothing here, so what is left is noisect. The library is timed in CPU seconds
and commands by the clock. A command's time for a question is the difference between a long run
and a run of one test, so it includes the journal and starting the test, but not starting noisect.
"""

import argparse
import json
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
from bisect import bisect_left
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter, process_time

import noisect
from benchmarks.common import print_header, print_row

SIZES = (16, 1024, 10_240)
NOISECT = Path(sys.executable).with_name("noisect")
NEVER = {"confidence": 1 - 1e-9}
FEATURES = {
    "bisect": (noisect.ChangeSearch, noisect.find_change),
    "bisect --metric": (
        partial(noisect.ChangeSearch, metric=True),
        partial(noisect.find_change, metric=True),
    ),
    "which": (noisect.ItemSearch, noisect.find_item),
    "odd": (noisect.OddSearch, noisect.find_odd),
    "root": (
        partial(noisect.RootSearch, precision=0.5),
        partial(noisect.find_root, precision=0.5),
    ),
}
# Settings under which a search without a culprit goes on and on.
ENDLESS = {
    "bisect": {"min_effect": 1.001},
    "bisect --metric": {"min_effect": 1e-6},
    "which": {"min_effect": 1.001},
    "odd": {"tolerance": 1e-4, "min_effect": 2e-4},
    "root": {"precision": 1e-9},
}


def problem(feature, size, seed, strength=1):
    """A search's arguments, and a noisy probe. With a strength of 0 there is only noise."""
    rng = random.Random(seed)
    culprit = rng.randrange(1, size)
    probes = {
        "bisect": lambda v: rng.random() < 0.1 + 0.3 * strength * (v >= culprit),
        "bisect --metric": lambda v: rng.gauss(100 + 5 * strength * (v >= culprit), 3),
        # Looking through the subset would cost more than choosing it.
        "which": lambda items: rng.random() < 0.1 + 0.3 * (strength and holds(items, culprit)),
        "odd": lambda arm: rng.gauss(100 + 30 * strength * (arm == culprit), 10),
        "root": lambda x: rng.gauss((x - size / 3) / size, 0.1),
    }
    return ((0, size) if feature == "root" else (range(size),)), probes[feature]


def holds(ordered, item):
    at = bisect_left(ordered, item)
    return ordered[at : at + 1] == [item]


def answer(search, probe, count):
    """Ask and tell up to `count` times, and return what a journal would keep."""
    records = []
    while len(records) < count and not search.done:
        (question,) = search.ask()
        search.tell(question, reply := probe(question.subject))
        records.append((question.id, question.key, reply))
    return records


def library_question(feature, size, one_call):
    """Milliseconds a question over whole searches, setting up and the result included."""
    make, find = FEATURES[feature]
    tests, seed, start = 0, 9000, process_time()
    while process_time() - start < 0.25:
        arguments, probe = problem(feature, size, seed := seed + 1)
        if one_call:
            tests += find(probe, *arguments, seed=seed, budget=2000).tests
        else:
            answer(search := make(*arguments, seed=seed), probe, 2000)
            tests += search.result.tests
    return 1000 * (process_time() - start) / tests


def timed(*command, cwd=None):
    start = perf_counter()
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    if not done.stdout and done.returncode:
        sys.exit(done.stderr)
    return perf_counter() - start, done.stdout


def command_question(feature, size, folder):
    """Milliseconds a question. The test's noise comes from its process id."""
    (folder / "list").write_text("".join(f"v{n}\n" for n in range(size)))
    flaky, noisy = "exit $(($$ * $$ % 101 < 30))", "echo $(($$ * $$ % 101 + 50))"
    options, script = {
        "bisect": ("bisect --values list --min-effect 1.01", flaky),
        "bisect --metric": ("bisect --values list --metric --min-effect 0.01%", noisy),
        "which": ("which --items list --min-effect 1.01", flaky),
        "odd": ("odd --arms list --metric --tolerance 0.1% --min-effect 0.2%", noisy),
        "root": (f"root --between 0 {size} --real --metric --target 100", noisy),
    }[feature]
    command = [NOISECT, *options.split(), "--restart", "--json", "--confidence", "0.999999"]
    test = ["--", "sh", "-c", script, "{file}" if feature == "which" else "{}"]
    short, _ = timed(*command, "--budget", "1", *test, cwd=folder)
    long, output = timed(*command, "--budget", "200", *test, cwd=folder)
    return 1000 * (long - short) / (json.loads(output)["tests"] - 1)


def against_git(folder, commits):
    """Seconds for `noisect bisect` and `git bisect run`, and our number of tests."""
    culprit, stream = commits * 5 // 8, []
    for n in range(commits):
        stream.append(f"commit refs/heads/main\ncommitter T <t@example.com> {10**9 + n} +0000\n")
        stream.append(f"data 2\nc\nM 644 inline n\ndata {len(str(n))}\n{n}\n")
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    git = ["git", "-C", folder]
    subprocess.run([*git, "fast-import", "--quiet"], input="".join(stream), text=True, check=True)
    timed(*git, "reset", "--hard")
    good, wanted = (timed(*git, "rev-parse", f"main~{commits - 1 - n}")[1] for n in (0, culprit))
    test = ["sh", "-c", f"test $(cat n) -lt {culprit}"]
    command = [NOISECT, "bisect", "--good", good.strip(), "--json", "--seed", "9000"]
    ours, output = timed(*command, "--", *test, cwd=folder)
    starting, _ = timed(*git, "bisect", "start", "main", good.strip())
    running, said = timed(*git, "bisect", "run", *test)
    if wanted.strip() not in output or f"{wanted.strip()} is the first" not in said:
        sys.exit(f"A bisection missed its culprit:\n{output}\n{said}")
    return ours, starting + running, json.loads(output)["tests"]


def graph_search(size):
    """Seconds to set up and for the slowest question, and the peak megabytes of this process."""
    rng, names = random.Random(9000), [f"{n:040x}" for n in range(size)]
    parents, mainline, at = {}, [0], 1
    while at < size:
        # Eight commits on the mainline, one on a branch from a little way back, and its merge.
        if at % 10 == 9 and at + 2 < size:
            parents[names[at]] = (names[rng.choice(mainline[-100:])],)
            parents[names[at + 1]] = (names[mainline[-1]], names[at])
            at += 1
        else:
            parents[names[at]] = (names[mainline[-1]],)
        mainline.append(at)
        at += 1
    culprit, start = names[mainline[len(mainline) * 5 // 8]], process_time()
    search = noisect.ChangeSearch(names, parents=parents, seed=9000)
    setup, slowest = process_time() - start, 0
    while not search.done:
        start = process_time()
        (question,) = search.ask()
        version = question.subject
        bad = (version if int(version, 16) % 10 != 9 else parents[version][0]) >= culprit
        search.tell(question, rng.random() < (0.6 if bad else 0.05))
        slowest = max(slowest, process_time() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return setup, slowest, peak / (2**20 if sys.platform == "darwin" else 2**10)


def long_search(feature, answers):
    """Milliseconds a question in the first and last tenth, seconds to resume, and the answers."""
    arguments, probe = problem(feature, 1024, 9000, strength=0)
    make = partial(FEATURES[feature][0], *arguments, seed=9000, **NEVER, **ENDLESS[feature])
    search, records, tenths = make(), [], []
    while len(records) < answers and not search.done:
        start = process_time()
        records += (part := answer(search, probe, answers // 10))
        tenths.append(1000 * (process_time() - start) / len(part))
    start = process_time()
    resumed = make()
    resumed.restore(records)
    resumed.ask()
    return tenths[0], tenths[-1], process_time() - start, len(records)


def start_rows(_):
    for name, target, command in (
        ("noisect --help", 0.3, [NOISECT, "--help"]),
        ("import noisect", 0.2, [sys.executable, "-c", "import noisect"]),
    ):
        best = min(timed(*command)[0] for _ in range(3))
        print_row(f"`{name}`, best of 3", f"under {target} s", f"{best:.2f} s")


def question_rows(ways, target):
    sizes = " / ".join(f"{size:,}" for size in SIZES)
    for feature in FEATURES:
        for way, measure in ways.items():
            times = " / ".join(f"{measure(feature, size):.2f}" for size in SIZES)
            name = f"A question of `{feature}`, {way}, {sizes} candidates"
            print_row(name, f"under {target} ms at 1,024", f"{times} ms")


def library_rows(_):
    ways = {"ask and tell": False, "one call": True}
    question_rows({way: partial(library_question, one_call=on) for way, on in ways.items()}, 0.5)


def command_rows(folder):
    os.environ["XDG_STATE_HOME"] = str(folder)  # Keep these journals out of the user's own.
    question_rows({"command": partial(command_question, folder=folder)}, 15)


def git_rows(folder):
    ours, git, tests = against_git(folder, 100_000)
    figures = f"{ours / git:.1f}x: {ours:.1f} s for {tests} tests, against {git:.1f} s"
    print_row("A whole bisection of 100,000 commits", "within 3x of `git bisect run`", figures)


def ignored_rows(folder):
    """What 2 GB of ignored files add to a bisection of 16 commits."""
    against_git(folder, 16)
    timed("git", "bisect", "reset", cwd=folder)
    (folder / ".git/info/exclude").write_text("data\n")

    def seconds(reads):
        test = ["sh", "-c", f"{reads}; test $(cat n) -lt 10"]
        return timed(NOISECT, "bisect", "--good=main~15", "--seed=9000", "--", *test, cwd=folder)[0]

    bare = seconds(":")
    for files in (8, 100_000):
        content = os.urandom(2 * 10**9 // files)
        for n in range(files):
            (folder / f"data/{n // 100}").mkdir(parents=True, exist_ok=True)
            (folder / f"data/{n // 100}/{n}").write_bytes(content)
        os.sync()
        unread, read = seconds(":"), seconds("head -c 1 data/0/0")
        print_row(
            f"A whole bisection beside 2 GB in {files:,} ignored files",
            f"stays near the {bare:.1f} s without them",
            f"{unread:.1f} s; {read:.1f} s if the test reads them",
        )
        shutil.rmtree(folder / "data")


def graph_rows(_):
    for size, target in ((100_000, "under 0.3 s a question and 300 MB"), (1_000_000, "works")):
        # A spawned process would start with this one's peak of memory as its own.
        with ProcessPoolExecutor(1, get_context("forkserver")) as fresh:
            setup, slowest, peak = fresh.submit(graph_search, size).result()
        figures = f"slowest question {slowest:.3f} s, {peak:.0f} MB, {setup:.2f} s to set up"
        print_row(f"A graph of {size:,} commits, 10% merges", target, figures)


def long_rows(_, features):
    for feature in features:
        first, last, resuming, count = long_search(feature, 100_000)
        print_row(
            f"`{feature}` over {count:,} answers, 1,024 candidates",
            "no slower at the end; resumes in under 2 s",
            f"{first:.3f} ms a question at first, {last:.3f} at last; resumes in {resuming:.1f} s",
        )


PARTS = {
    "start": start_rows,
    "library": library_rows,
    "command": command_rows,
    "git": git_rows,
    "ignored": ignored_rows,
    "graph": graph_rows,
    "long": partial(long_rows, features=["bisect", "which", "odd", "root"]),
    "long-metric": partial(long_rows, features=["bisect --metric"]),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parts = parser.parse_args().only
    print_header("measure", "target", "ours")
    for part in parts:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](Path(folder))


if __name__ == "__main__":
    main()
