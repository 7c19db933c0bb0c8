"""Building, keeping and timing versions, in real test folders."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from noisect.errors import NoisectError
from noisect.probes.git.checkout.in_place import InPlace
from noisect.probes.git.folders.pool import Folders
from noisect.probes.git.repository import Repository
from noisect.probes.process.command import CommandRunner
from noisect.probes.readers.readings import Reading
from noisect.probes.versions import VersionProbe
from tests.repos import Repo


class Bench:
    def __init__(self, folder, stack):
        self.folder, self.stack, self.said = folder, stack, []
        self.repo = Repo(folder / "repo")
        self.commits = [
            self.repo.commit(f"c{n}", {"n": f"{n}\n", ".gitignore": "*.o"}) for n in range(4)
        ]

    def probe(self, test, build, keep=1, kind="failure", in_place=False):
        repo, command = Repository.discover(self.repo.path), ["sh", "-c", test]
        places = (
            InPlace(repo, command, build)
            if in_place
            else Folders(repo, command, self.folder / "state", keep, build, promised=True)
        )
        self.places = self.stack.enter_context(places)
        runner = CommandRunner(self.folder, self.folder / "logs", timeout=5)
        return VersionProbe(runner, places, Reading(kind), self.said.append)

    @property
    def events(self):
        return (self.folder / "events").read_text().split()


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setenv("EVENTS", str(tmp_path / "events"))
    with ExitStack() as stack:
        yield Bench(tmp_path, stack)


def test_products_survive_and_leftovers_do_not(bench):
    build = 'cat n >>"$EVENTS"; mkdir -p out/bin empty; cp n out/bin/app; cp n a.o; echo x >>n'
    test = "test -f out/bin/app -a -f a.o -a -d empty && mkdir junk junk/deep && set -C && :>out/f"
    probe = bench.probe(test, build)
    assert [probe(bench.commits[n]).answer for n in (0, 0, 0, 1, 1)] == [False] * 5
    assert bench.events == ["0", "1"]


@pytest.mark.parametrize("damage", ["rm app", "echo 9 >n"])
def test_a_damaged_build_is_made_again(bench, damage):
    probe = bench.probe(f"grep -q 1 app && grep -q 1 n && {damage}", "cp n app")
    assert [probe(bench.commits[1]).answer for _ in range(2)] == [False, False]


@pytest.mark.parametrize("in_place", [False, True])
def test_a_failed_build_skips_once_and_keeps_its_log(bench, in_place):
    build = 'cat n >>"$EVENTS"; echo oops; ! grep -q 2 n'
    probe = bench.probe("false", build, in_place=in_place)
    trials = [probe(bench.commits[n]) for n in (2, 1, 2)]
    assert [trial.answer for trial in trials] == [None, True, None]
    assert bench.events == ["2", "1"]
    assert trials[0].output.read_text() == "oops\n"
    assert bench.places.ready() == {bench.commits[1]}


def test_a_mistyped_build_is_an_error(bench):
    with pytest.raises(NoisectError, match="not found"):
        bench.probe("true", "no-such-make")(bench.commits[0])


def test_the_pool_grows_only_on_a_return_and_stays_bounded(bench):
    probe = bench.probe("true", 'test -e a.o || echo cold >>"$EVENTS"; touch a.o', keep=2)
    for n in (0, 1, 2):
        probe(bench.commits[n])
    assert bench.events == ["cold"]
    for n in (0, 1, 2, 3):
        probe(bench.commits[n])
    assert bench.events == ["cold", "cold"]
    assert bench.places.ready() == set(bench.commits[2:])


def test_a_slow_build_costs_more_than_a_test(bench):
    probe = bench.probe("true", "sleep 0.5")
    assert probe.switch_cost == 0
    probe(bench.commits[0])
    assert probe.switch_cost > 1


def test_measurements_run_alone_after_a_warm_up(bench):
    marked = 'echo {0} >>"$EVENTS"; sleep 0.03; echo /{0} >>"$EVENTS"'.format
    probe = bench.probe(marked("test"), marked("build"), keep=3, kind="time")
    with ThreadPoolExecutor(3) as executor:
        list(executor.map(probe, bench.commits))
    events = bench.events
    assert events.count("test") == 8
    for place in (place for place, event in enumerate(events) if event == "test"):
        assert events[place + 1] == "/test"
        assert events[:place].count("build") == events[:place].count("/build")
