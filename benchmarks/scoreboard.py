"""Run every comparison and write docs/benchmarks.md. Sections not run keep their figures."""

import argparse
import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
OPENING = """# Benchmarks

`make bench` runs every command below and writes this page, which takes over an hour on two cores.
`make bench ONLY=roots` runs one benchmark. `DATA=FOLDER` gives the real series, without which the
sections that need them are left as they are: `rebench.csv` from ReBenchDB (MIT) and
`azure_long.csv` from the Azure Public Dataset (CC BY 4.0), each with the columns series, time and
value; and `busy_machine.csv`, our own timings of a loaded machine, one a line.

These figures are from two shared cores of an AMD EPYC, with Python 3.11. Searches run at 95%
confidence. The seeds are not those used for tuning, but most of the settings are, except where a
section says otherwise.
"""


@dataclass(frozen=True)
class Section:
    title: str
    command: str
    method: str

    def text(self, figures):
        command, method = (
            f"`python -m benchmarks.{self.command}`",
            textwrap.fill(self.method, 100, break_on_hyphens=False),
        )
        return "\n\n".join([f"## {self.title}", command, method, figures]) + "\n"


HARD_CELLS = "The same, on cells that are near the bound."
SECTIONS = [
    Section(
        "A flaky commit, beside git-bayesect",
        "bisect_peers --runs 500",
        "Mean tests (wrong verdicts). The floor is log2(commits) / capacity. With free switching "
        "we lose: git-bayesect stops on its model's word, and we go on to prove the verdict and to "
        "check both ends. From the seventh column on, each switch of commit counts as 20 tests, "
        "and noisect has 200 runs. git-bayesect has one checkout. Only the first four rows were "
        "tuned on.",
    ),
    Section(
        "Many trials from one process, beside git-bayesect",
        "repeats --runs 3",
        "Mean wall time of the whole command, on generated repositories of 256 commits. A whole "
        "search by git-bayesect would take up to hours, so its time is the pace of 30 s of its "
        "real runs, times the mean count of 60 simulated searches. The C project gives only an "
        "exit code. Under pytest, the next fork is made on the second core. All rows but C "
        "were tuned on, in simulation.",
    ),
    Section(
        "Real machines and histories",
        "real_histories --data FOLDER",
        "Wrong verdicts, searches still open after 3,800 tests, and (mean tests), in 200 runs a "
        "cell. Unless a row says otherwise, there are 256 commits and the culprit takes the rate "
        "from 0 to 0.2. A dear switch costs 20 tests, and each worker then keeps to its commit if "
        "it can. A search with no culprit is cut off at 1,500 tests. Bursts fail 50% of about 20 "
        "tests, between about 200 that fail 2%. Own rates are 0.2 times a lognormal of 0.8, and "
        "only the first of those commits is right to name. The last four rows were not tuned on.",
    ),
    Section(
        "A flaky commit: errors",
        "calibration --runs 200",
        "Wrong verdicts (mean tests), by the rates before and after, the number of commits and "
        "the culprit's place. In 200 runs, a true 4% reads as 1% to 7%.",
    ),
    Section(
        "Errors with a switch cost", "calibration --quick --runs 200 --switch-cost 20", HARD_CELLS
    ),
    Section("Errors with 8 workers", "calibration --quick --runs 200 --workers 8", HARD_CELLS),
    Section(
        "Many workers",
        "many_workers --runs 40",
        "Rounds to find a flake of 0.7% among 1,024 commits, with one test a worker in each round.",
    ),
    Section(
        "A slow commit, beside git-bayesect",
        "timings --runs 100 --data FOLDER",
        "Mean runs on real timings, replayed in time order; git-bayesect is handed the ideal "
        "threshold. A search is cut off at 2,000 runs, and then counts as neither right nor "
        "wrong. We lose where the step dwarfs the noise, since we learn the levels and confirm "
        "by coin tosses.",
    ),
    Section(
        "An item",
        "items --runs 150",
        "Wrong verdicts (mean rounds of tests), by the rates without and with the cause.",
    ),
    Section(
        "A polluting test, beside detect-test-pollution",
        "pollution_peers",
        "Through both commands, on a generated suite. We lose when the pollution always fires.",
    ),
    Section(
        "An odd arm, beside the slides' policy",
        "odd_peers",
        "Samples plus the cost of switches, for an arm that is 1 sd worse. `SluggishGLR` has "
        "unknown variance and its best gamma. Equal runs are sized knowing the shift.",
    ),
    Section(
        "An odd arm: errors",
        "odd_calibration --data FOLDER",
        "Wrong verdicts (mean samples) among 12 arms, in 200 runs a cell. Odd arms are exactly "
        "`min_effect` worse, and a borderline one exactly `tolerance`.",
    ),
    Section(
        "A root, beside noisyopt and Robbins-Monro",
        "roots",
        "200 runs a row. Both peers are told the direction, and Robbins-Monro gets its best "
        "gain in hindsight; a ratio under 1 is a loss. It beats us at 100 tests and is level on "
        "most smooth curves, so the lead in its geometric mean comes from the step. On that, we "
        "stop at a width of 1e-9. The last five curves were written after the method was fixed.",
    ),
    Section(
        "A patch, beside OpenCV",
        "locate_peers",
        "Times as fast as `cv2.matchTemplate` with `minMaxLoc`, on one thread.",
    ),
    Section("Our own time", "overhead", "What noisect itself takes, apart from the tests."),
]


def figures_on_page():
    page = PAGE.read_text(encoding="utf-8")
    found = re.findall(r"^## ([^\n]+)\n.*?^(\|.*?)(?=^## |\Z)", page, re.DOTALL | re.MULTILINE)
    return {title: figures.strip() for title, figures in found}


def write_page(figures):
    parts = [
        section.text(figures[section.title]) for section in SECTIONS if section.title in figures
    ]
    PAGE.write_text("\n".join([OPENING, *parts]), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="the benchmarks to run, such as roots")
    parser.add_argument("--data", help="the folder of the real series")
    options = parser.parse_args()
    figures, failed = figures_on_page(), []
    for section in SECTIONS:
        name, *arguments = [options.data if w == "FOLDER" else w for w in section.command.split()]
        if None in arguments or (options.only and name not in options.only):
            continue
        print(section.title, flush=True)
        command = [sys.executable, "-m", f"benchmarks.{name}", *arguments]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        failed += [section.title] * bool(done.returncode)
        figures[section.title] = done.stdout.strip() or figures.get(section.title, "")
        write_page(figures)
    sys.exit(f"These failed or missed their bound: {'; '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
