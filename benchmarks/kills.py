"""Kill each searching command at random moments, and check its journal after every kill.

The test command keeps its own count of starts. With one job, a test starts only once the answer
before it is recorded, so a run that started n tests must have added at least n - 1 answers.

    python -m benchmarks.kills [--kills 200] [--seconds LIMIT]
"""

import argparse
import math
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import psutil

from benchmarks.common import print_header, print_row
from tests.repos import SETTINGS, Repo

# In every search, 12 is to blame.
SCRIPT = """#!/bin/sh
echo >> "$STARTS"
sleep 0.01
case $1 in
    commit) [ $(cat version) -lt 12 ] ;;
    measure) echo $((100 + $2 / 12 * 30 + $$ % 5)) ;;
    subset) ! grep -qx 12 "$2" ;;
    arm) [ $2 -ne 12 ] ;;
    value) [ $2 -lt 12 ] ;;
esac
"""
COMMANDS = {
    "bisect": "noisect bisect --good HEAD~19 -- {check} commit",
    "bisect --metric": "noisect bisect --values list --metric -- {check} measure {{}}",
    "which": "noisect which --items list -- {check} subset {{file}}",
    "odd": "noisect odd --arms list -- {check} arm {{}}",
    "root": "noisect root --between 1 20 -- {check} value {{}}",
    "git noisect run": "git-noisect run {check} commit",
}
COLUMNS = ["kills", "while testing", "answers", "lost", "unreadable", "errors", "left behind"]
FAULTS = COLUMNS[3:]


class Victim:
    """One command in a project of its own."""

    def __init__(self, folder, command):
        self.folder, self.counts, self.answers = folder, Counter(), set()
        self.is_new = True  # No run has been killed since the last one ended.
        self.repo = Repo(folder / "project")
        self.repo.write({"list": "\n".join(map(str, range(1, 21)))})
        for version in range(1, 21):
            self.repo.commit(f"Version {version}", {"version": str(version)})
        self.repo.write({"../check": SCRIPT})
        (folder / "tmp").mkdir()
        self.starts = folder / "starts"
        self.env = os.environ | SETTINGS | {"STARTS": str(self.starts)}
        self.env |= {"XDG_STATE_HOME": str(folder / "state"), "TMPDIR": str(folder / "tmp")}
        program, *words = (word.format(check=folder / "check") for word in command.split())
        self.argv = [Path(sys.executable).with_name(program), *words]

    def start(self):
        if self.argv[0].name == "git-noisect" and self.is_new:
            self.set_up("start", "main", "main~19")
        self.starts.write_text("")
        return subprocess.Popen(
            self.argv,
            cwd=self.repo.path,
            env=self.env,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )

    def set_up(self, *words):
        run = [self.argv[0], *words]
        subprocess.run(run, cwd=self.repo.path, env=self.env, capture_output=True, check=True)

    def run(self, seconds=None):
        """Run until the end, or kill after `seconds`. Returns how long the run took."""
        with self.start() as process:
            began = time.monotonic()
            with suppress(subprocess.TimeoutExpired):
                process.wait(seconds)
            process.kill()
            took = time.monotonic() - began
            said = process.stderr.read()
        started = len(self.starts.read_text())
        self.is_new = process.returncode >= 0
        if not self.is_new:
            self.counts.update({"kills": 1, "while testing": int(started > 0)})
        elif process.returncode not in (0, 1, 3) or "Traceback" in said:
            self.counts["errors"] += 1
            print(said, file=sys.stderr)
        self.check_journal(started)
        return took

    def check_journal(self, started):
        try:
            answers = self.recorded()
        except sqlite3.Error:
            self.counts["unreadable"] += 1
            return
        missing = max(started - 1 - len(answers - self.answers), 0)
        self.counts["lost"] += len(self.answers - answers) + missing
        self.answers, self.counts["answers"] = answers, len(answers)

    def recorded(self):
        """Read from a copy, so that the next run meets just what the kill left."""
        answers = set()
        homes = [self.repo.path / ".git", self.folder / "state"]
        for path in (path for home in homes for path in home.glob("noisect/*/journal.sqlite")):
            with tempfile.TemporaryDirectory() as copy:
                for file in path.parent.glob("journal.sqlite*"):
                    shutil.copy(file, copy)
                with closing(sqlite3.connect(Path(copy, path.name))) as db:
                    if db.execute("PRAGMA integrity_check").fetchone() != ("ok",):
                        raise sqlite3.DatabaseError
                    if db.execute("PRAGMA user_version").fetchone() != (0,):
                        answers.update((path, *row) for row in db.execute("SELECT * FROM answers"))
        return answers

    def finish(self):
        """One whole run must clear away what the kills left."""
        self.run()
        left = [*(self.folder / "tmp").iterdir()]
        for process in psutil.process_iter(["environ"]):
            if (process.info["environ"] or {}).get("STARTS") == str(self.starts):
                left.append(process)
        self.counts["left behind"] = len(left)
        for thing in left:
            print(f"Left behind: {thing}", file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=200, help="for each command")
    parser.add_argument("--seconds", type=float, default=math.inf, help="limit for each command")
    parser.add_argument("--only", choices=COMMANDS, action="append")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, faults = random.Random(options.seed), 0
    print_header("command", *COLUMNS)
    for name in options.only or COMMANDS:
        with tempfile.TemporaryDirectory() as folder:
            deadline = time.monotonic() + options.seconds
            victim = Victim(Path(folder), COMMANDS[name])
            whole = victim.run()
            while victim.counts["kills"] < options.kills and time.monotonic() < deadline:
                victim.run(rng.uniform(0, whole))
            victim.finish()
        print_row(name, *(victim.counts[column] for column in COLUMNS))
        faults += sum(victim.counts[column] for column in FAULTS)
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
