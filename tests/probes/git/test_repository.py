"""noisect's git commands set off nothing of the user's."""

import subprocess

import pytest

from noisect.probes.git.checkout.in_place import InPlace
from noisect.probes.git.repository import Repository, git, neutral_environment
from tests.probes.git.projects import around, numbered
from tests.repos import SETTINGS, Repo

EVENTS = ["post-checkout", "post-index-change", "reference-transaction"]


@pytest.fixture(autouse=True)
def _settings(monkeypatch):
    for name, value in SETTINGS.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize("scope", ["global", "checkout", "submodule"])
@pytest.mark.parametrize("kind", ["file", "config", "fsmonitor"])
def test_no_hook_fires(tmp_path, monkeypatch, kind, scope):
    outer = around(numbered(tmp_path / "inner"), tmp_path / "outer")
    fired, script = tmp_path / "fired", f"#!/bin/sh\ntouch '{tmp_path}/fired'"
    outer.write({f"../hooks/{event}": script for event in EVENTS})
    hook = str(tmp_path / "hooks" / EVENTS[0])
    settings = {
        "file": [("core.hooksPath", str(tmp_path / "hooks"))],
        "config": [("hook.a=b.command", hook), *(("hook.a=b.event", name) for name in EVENTS)],
        "fsmonitor": [("core.fsmonitor", hook)],
    }
    file = {
        "global": tmp_path / "config",
        "checkout": outer.path / ".git/config",
        "submodule": outer.path / ".git/modules/lib/config",
    }[scope]
    for name, value in settings[kind]:
        outer.git("config", "--file", str(file), "--add", name, value)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    subprocess.run(["git", "checkout", "-q"], cwd=outer.lib.path if "sub" in scope else outer.path)
    if kind == "config" and not fired.exists():
        pytest.skip("Git reads hooks from its config from 2.54 on.")
    fired.unlink()

    outer.git("config", "noisect.testWrites", "*")
    with InPlace(Repository.discover(outer.path), ["true"]) as places:
        for commit in outer.commits:
            with places.at(commit):
                outer.write({"top": "to be undone", "lib/n": "to be undone"})
    assert not fired.exists()


def test_no_maintenance_starts(tmp_path, monkeypatch):
    clone = numbered(tmp_path / "origin").clone(tmp_path / "clone")
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))
    git(clone.path, "fetch")
    assert "maintenance run" not in (tmp_path / "trace").read_text()
    clone.git("fetch")
    assert "maintenance run" in (tmp_path / "trace").read_text()


def test_variables_do_not_lead_back_to_the_users_repository(tmp_path, monkeypatch):
    users, other = Repo(tmp_path / "users"), Repo(tmp_path / "other")
    before = sorted(users.path.rglob("*")), (users.path / ".git/config").read_text()
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(users.path / ".git/objects"))
    monkeypatch.setenv("GIT_CONFIG", str(users.path / ".git/config"))
    for words in (["hash-object", "-w", ".git/HEAD"], ["config", "user.name", "A test"]):
        subprocess.run(["git", *words], cwd=other.path, env=neutral_environment(), check=True)
    assert (sorted(users.path.rglob("*")), (users.path / ".git/config").read_text()) == before
