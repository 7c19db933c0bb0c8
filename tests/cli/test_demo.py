import os
import random
import re
import subprocess
import sys

from noisect.probes.git.sample import GOOD, TEST, build_sample
from tests.repos import Repo


def test_the_planted_commit_is_on_a_side_branch_and_starts_the_flake(tmp_path):
    planted = build_sample(tmp_path, random.Random(0))
    repo = Repo(tmp_path)
    assert planted in repo.git("rev-list", f"{GOOD}..main")
    assert planted not in repo.git("rev-list", "--first-parent", "main")

    def exit_codes(commit):
        repo.git("checkout", "-q", commit)
        salts = (os.environ | {"PYTHONHASHSEED": str(salt)} for salt in range(12))
        command = [sys.executable, "-BS", TEST]
        return {
            subprocess.run(command, cwd=tmp_path, env=env, capture_output=True).returncode
            for env in salts
        }

    assert [exit_codes(commit) for commit in (f"{planted}^", planted, "main")] == [
        {0},
        {0, 1},
        {0, 1},
    ]


def test_demo_reports_its_outcome_truly_and_cleans_up(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", "from noisect.cli.main import main; main()", "demo"],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path), "PYTHONHASHSEED": "0"},
        capture_output=True,
        text=True,
    )
    # The flake is real and unseeded, so a rare wrong name must not fail this test.
    named = re.search(r"Found.*\n\n +(\w{9})", done.stdout)
    assert named, done.stdout + done.stderr
    right = f"planted commit, {named[1]}" in done.stdout
    assert ("That is the planted" in done.stdout, done.returncode == 0) == (right, right)
    assert list(tmp_path.iterdir()) == []
