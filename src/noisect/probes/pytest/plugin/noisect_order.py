# mypy: ignore-errors
# ruff: noqa: PTH109, PTH113, PTH118, PTH123
"""A pytest plugin that lists a suite, or runs the planned tests in order and logs what happens.

It runs in the environment under test, so it imports nothing of noisect's and keeps to what
Python 2.7 and pytest 4 understand. Its folder goes on PYTHONPATH, and must hold nothing else.
"""

import json
import os

import pytest

_HOME = os.getcwd()
_FOLDER = os.environ.pop("NOISECT_PYTEST")
with open(os.path.join(_FOLDER, "plan.json")) as _file:
    _PLAN = json.load(_file)
# Opened now, since a test may change directory or replace open(), json or os.write.
_LOG = os.open(os.path.join(_FOLDER, "events"), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
_write, _encode = os.write, json.JSONEncoder().encode
# A pytest that one of the tests starts must not load this plugin.
for _name, _value in _PLAN["environment"].items():
    if _value is None:
        os.environ.pop(_name, None)
    else:
        os.environ[_name] = _value

# Options that would spread, reorder, repeat or cut short the run, or wait for a person.
_FORCED = {
    "cacheclear": False,
    "continue_on_collection_errors": True,
    "dist": "no",
    "distload": False,
    "failedfirst": False,
    "lf": False,
    "looponfail": False,
    "maxfail": 0,
    "numprocesses": 0,
    "stepwise": False,
    "trace": False,
    "tx": [],
    "usepdb": False,
}
_SHUFFLERS, _SEED_OPTIONS = ("randomly", "random_order"), ("randomly_seed", "random_order_seed")
_collected, _files, _seeds = [], [], []
_running, _outcomes = {}, set()


def _log(*event):
    _write(_LOG, (_encode(event) + "\n").encode("ascii"))


def _file_of(node):
    return os.path.relpath(str(getattr(node, "path", None) or node.fspath), _HOME)


def _described():
    """Each item, with its id from here and its place among the cases of its function."""
    cases = {}
    for item in _collected:
        _, colons, name = item.nodeid.partition("::")
        function = _file_of(item) + colons + name.partition("[")[0]
        cases[function] = cases.get(function, 0) + 1
        yield item, _file_of(item) + colons + name, function + "#" + str(cases[function])


def _has_seed(config):
    """Whether a plugin shuffles the tests into an order that the user chose."""
    return _seeds and any(config.pluginmanager.has_plugin(name) for name in _SHUFFLERS)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config):
    for name in _SEED_OPTIONS:  # Later, the plugins put a seed of their own there.
        if not str(getattr(config.option, name, "default")).startswith("default"):
            _seeds.append(name)
    for name, value in _FORCED.items():
        if hasattr(config.option, name):
            setattr(config.option, name, value)
    if getattr(config.option, "basetemp", None):  # pytest empties it, under other jobs' feet
        config.option.basetemp = os.path.join(_FOLDER, "temp")
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection(session):
    config = session.config
    for name in ("lfplugin", "nfplugin"):  # they would overwrite what --last-failed remembers
        if config.pluginmanager.has_plugin(name):
            config.pluginmanager.unregister(name=name)
    if "files" in _PLAN:
        config.args[:] = [os.path.join(os.curdir, file) for file in _PLAN["files"]]
        config.option.pyargs = False
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector):
    report = (yield).get_result()
    if isinstance(collector, pytest.File) and os.path.isfile(_file_of(collector)):
        _files.append(_file_of(collector))
        if not report.passed:
            _log("uncollected", _file_of(collector), report.outcome)


def pytest_itemcollected(item):
    _collected.append(item)  # before any plugin shuffles them


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session):
    if "tests" not in _PLAN:
        chosen = {id(item): number for number, item in enumerate(session.items)}
        described = list(_described())
        if _has_seed(session.config):
            described.sort(key=lambda each: chosen.get(id(each[0]), 0))
            _log("seeded")
        for item, name, place in described:
            if id(item) in chosen:
                _log("test", name, _file_of(item), place, item.nodeid)
        _log("files", *_files)
        return True
    known = {}
    for item, name, place in _described():
        known[name] = known[place] = item
    # An id that holds a time or an address differs on each run, but keeps its place.
    items = [known.get(name) or known.get(place) for name, place in _PLAN["tests"]]
    if None in items:
        _log("missing", _PLAN["tests"][items.index(None)][0])
        return True
    session.items[:] = items
    for number, item in enumerate(items):
        following = items[number + 1] if number + 1 < len(items) else None
        _running["victim"] = following is None and item.nodeid
        _log("start", _PLAN["tests"][number][0])
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
    _log("end")
    # A trial of many is judged by these.
    session.testsfailed = int(bool(_outcomes & {"failed", "rerun"}))
    if "skipped" in _outcomes:
        session.noisect_skipped = True
    return True


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    """The `flaky` plugin logs no failure that it will try again."""
    report = (yield).get_result()
    if report.failed and item.nodeid == _running.get("victim"):
        _note(report)


def pytest_runtest_logreport(report):
    if report.nodeid == _running.get("victim"):
        _note(report)


def _note(report):
    _outcomes.add(report.outcome)
    _log("outcome", report.outcome, report.when)
