"""Runs that say nothing about the code: none ran, the result was replayed, or the disk was full."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from noisect import NoisectError
from noisect.probes.process.command import CommandRunner
from noisect.probes.process.finished import Finished
from noisect.probes.readers.readings import Reading
from tests.trials import trial_of

# What the real tools printed, with their paths shortened.
OUTPUTS = Path(__file__).with_name("runner_outputs.jsonl")
SAMPLES = [json.loads(line) for line in OUTPUTS.read_text().splitlines()]
FULL = "OSError: [Errno 28] No space left on device"


@pytest.fixture
def runner(tmp_path):
    return CommandRunner(tmp_path, tmp_path / "output")


@pytest.fixture
def read(tmp_path):
    def read(output, code, command="./check", match=None):
        (log := tmp_path / "log").write_text(output)
        reading = Reading(match=match and re.compile(match))
        trial = reading.trial(Finished(["sh", "-c", command], code, 1.0, log))
        return trial.answer, trial.lapse

    return read


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample["command"])
def test_what_real_runners_print(read, sample):
    given = sample["output"], sample["code"], sample["command"]
    if sample["means"] == "replayed":
        with pytest.raises(NoisectError, match=r"(?s)replayed a result.*Add -"):
            read(*given)
    else:
        meanings = {"unrun": (None, "unrun"), "passed": (False, None), "failed": (True, None)}
        assert read(*given) == meanings[sample["means"]]


@pytest.mark.parametrize("code", [4, 5])
def test_pytests_codes_are_failures_of_another_program(read, code):
    assert read("ERROR: wrong sum\n", code, "/tmp/pytest-3/check") == (True, None)


def test_a_conftest_that_does_not_import_can_be_the_symptom(read):
    output = "ImportError while loading conftest 'conftest.py'.\nE   KeyError: 'HOME'\n"
    assert read(output, 4) == (None, "unrun")
    assert read(output, 4, match="KeyError") == (True, None)


def test_the_runner_reads_a_missing_test_too(runner, tmp_path):
    trial = trial_of(runner, [sys.executable, "-m", "pytest", "-q", "missing.py"], cwd=tmp_path)
    assert (trial.answer, trial.lapse) == (None, "unrun")


@pytest.mark.skipif(not shutil.which("go"), reason="needs Go")
def test_go_tests_run_each_time_with_the_users_flags(runner, tmp_path):
    (tmp_path / "go.mod").write_text("module m\ngo 1.21\n")
    (tmp_path / "m_test.go").write_text(
        '//go:build mine\npackage m\nimport "testing"\nfunc TestX(t *testing.T) {}\n'
    )
    (tmp_path / "goenv").write_text("GOFLAGS=-tags=mine -vet=off\n")
    env = os.environ | {"GOENV": str(tmp_path / "goenv"), "GOFLAGS": "", "GOPROXY": "off"}
    for _ in range(2):
        assert (
            trial_of(runner, ["sh", "-c", "go test ./..."], cwd=tmp_path, env=env).answer is False
        )


def test_go_is_given_a_new_key_and_the_users_settings(runner):
    env = os.environ | {"GODEBUG": "panicnil=1"}
    first, second = (runner.execute(["printenv", "GODEBUG"], env=env).text for _ in range(2))
    assert first != second
    assert first.startswith("panicnil=1,")


@pytest.mark.parametrize(
    ("command", "given"),
    [
        ("bazel --batch test //a", "--batch test //a --nocache_test_results"),
        ("bazelisk test -- //... -//a", "test --nocache_test_results -- //... -//a"),
        ("bazel run //a -- test", "run //a -- test"),
        ("gradlew test", r"--init-script \S+/rerun_tests.gradle test"),
        ("check gradle test", "gradle test"),
    ],
)
def test_flags_against_replays(runner, tmp_path, command, given):
    name, *words = command.split()
    (program := tmp_path / name).write_text('#!/bin/sh\nprintf %s "$*"')
    program.chmod(0o700)
    assert re.fullmatch(given, runner.execute([str(program), *words]).text)


@pytest.mark.parametrize("code", [1, 125, None])
@pytest.mark.parametrize("output", [FULL, "write a: disk quota exceeded", "Error: write ENOSPC"])
def test_a_full_disk_stops_the_search(read, output, code):
    with pytest.raises(NoisectError, match=r"(?s)full disk.*Free some space"):
        read(output, code)


def test_a_full_disk_is_the_symptom_only_if_match_names_it(read):
    assert read(FULL, 1, match="No space") == (True, None)
    with pytest.raises(NoisectError, match="full disk"):
        read(f"FAILED test_a - {FULL}", 1, match="test_a")


def test_talk_of_a_full_disk_is_not_one(read):
    assert read(FULL, 0) == (False, None)
    assert read("    if error.errno == errno.ENOSPC:\nKeyError", 1) == (True, None)


@pytest.mark.parametrize(
    ("blocks", "free", "files", "free_files", "flags", "full"),
    [
        (1000, 10, 100, 50, 0, True),
        (1000, 900, 100, 0, 0, True),
        (1000, 900, 0, 0, 0, False),
        (1000, 0, 100, 0, os.ST_RDONLY, False),
    ],
)
def test_a_silent_failure_on_a_full_disk(
    runner, monkeypatch, blocks, free, files, free_files, flags, full
):
    disk = (4096, 4096, blocks, free, free, files, free_files, free_files, flags, 255)
    monkeypatch.setattr(os, "statvfs", lambda _: os.statvfs_result(disk))
    assert trial_of(runner, ["true"]).answer is False
    if full:
        with pytest.raises(NoisectError, match="is full"):
            trial_of(runner, ["false"])
    else:
        assert trial_of(runner, ["false"]).answer is True
