# mypy: ignore-errors
# ruff: noqa: PTH102, PTH118, PTH120, PTH123, PTH208, SLF001, SIM105, UP031
"""A pytest plugin that collects once, and runs each trial in a fork of that process.

It runs in the environment under test, so it imports nothing of noisect's and keeps to what
Python 2.7 and pytest 4 understand. Its folder goes on PYTHONPATH, and must hold nothing else.
"""

import gc
import json
import os
import random
import select
import shutil
import signal
import sys
import threading
import time
import traceback
import warnings
import weakref

import pytest

# How a trial's process exits. Anything else is a crash, and so a failure.
_PASSED, _FAILED, _SKIPPED = 80, 81, 82
_FAILURES_SHOWN = 3  # Describing a failure takes longer than many trials.
_POLL, _MOST_FILES = 0.2, 1024  # seconds; and the usual limit on open files
_FOLDER = os.environ.pop("NOISECT_REPEAT", None)  # A worker of xdist has none.
_state = {"in_trial": False, "ran": False}


def _hide_from_children():
    """A pytest that one of the tests starts must not load this plugin."""
    ours = {"PYTHONPATH": os.path.dirname(__file__), "PYTEST_ADDOPTS": "-p " + __name__}
    for name, addition in ours.items():
        rest = os.environ.pop(name, "").replace(addition, "").rstrip(" " + os.pathsep)
        if rest:
            os.environ[name] = rest


class _Generators:
    """A fork repeats its parent's draws. It must do so only where a new process would too: for a
    generator that was given a seed.
    """

    def __init__(self):
        self._unseeded = weakref.WeakKeyDictionary({random._inst: True})
        self._entropies, self._of_numpy, self._shared_state = set(), [], None
        seed = self._seed = random.Random.seed

        def noting_seed(generator, a=None, *arguments, **options):
            if type(generator).__hash__:
                self._unseeded[generator] = a is None
            return seed(generator, a, *arguments, **options)

        random.Random.seed = noting_seed
        random.seed = random._inst.seed
        if sys.version_info >= (3, 6):  # noqa: UP036
            import secrets

            randbits = secrets.randbits  # NumPy takes it for a generator that is given no seed.

            def noting_bits(bits):
                drawn = randbits(bits)
                if not _state["in_trial"]:
                    self._entropies.add(drawn)
                return drawn

            secrets.randbits = noting_bits

    def before_forks(self):
        self._shared_state = None if self._unseeded[random._inst] else random.getstate()
        base = getattr(sys.modules.get("numpy.random"), "BitGenerator", None)
        for thing in gc.get_objects() if base else ():
            if issubclass(type(thing), base):
                entropy = getattr(getattr(thing, "_seed_seq", None), "entropy", None)
                if isinstance(entropy, int) and entropy in self._entropies:
                    self._of_numpy.append(thing)

    def renew(self):
        unseeded = [generator for generator, fresh in self._unseeded.items() if fresh]
        for generator in unseeded:
            self._seed(generator, os.urandom(16))
        if self._shared_state:  # Python itself seeds this one anew in a fork.
            random.setstate(self._shared_state)
        for bits in self._of_numpy:
            bits.state = type(bits)().state


if _FOLDER:
    with open(os.path.join(_FOLDER, "plan.json")) as _file:
        _PLAN = json.load(_file)
    _hide_from_children()
    _GENERATORS = _Generators()


def pytest_runtest_logreport(report):
    _state["ran"] |= report.when == "call" and not report.skipped


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session):
    if _state["in_trial"] or not _FOLDER:
        return None
    option = session.config.option
    # A fork has only the thread that made it.
    if threading.active_count() > 1 or getattr(option, "dist", "no") != "no":
        _report(declined="it has other threads or processes")
        return None
    broken = session.testsfailed and not option.continue_on_collection_errors
    if broken or option.collectonly or not session.items:
        _report()
        return None
    started = time.time()
    outcomes = _run_trials(session)
    failures, trials = outcomes.count(_FAILED), len(outcomes) - outcomes.count(_SKIPPED)
    _report(failures=failures, trials=trials, seconds=time.time() - started)
    session.testsfailed = failures
    terminal = session.config.pluginmanager.getplugin("terminalreporter")
    if terminal:
        summary = "%d failed, %d passed, in trials of one process" % (failures, trials - failures)
        terminal.summary_stats = lambda: terminal.write_line("\n" + summary)
    return True


def _run_trials(session):
    scratch = os.environ["PYTEST_DEBUG_TEMPROOT"] = os.path.join(_FOLDER, "t")
    _GENERATORS.before_forks()
    for item in session.items:
        item.location  # noqa: B018  It is slow to find, and kept.
    if hasattr(gc, "freeze"):
        gc.freeze()  # or each fork would copy the pages that the collector touches
    outcomes, failures, ending, waiting = [], 0, None, _Fork(session)
    while True:
        if not os.path.isdir(scratch):  # noqa: PTH112
            os.mkdir(scratch)
        running = waiting
        running.start(shown=failures < _FAILURES_SHOWN)
        # Making a fork and ending one take as long as a small test, so they go on beside it.
        waiting = _Fork(session)
        if ending:
            ending.reap()
        outcomes.append(running.outcome())
        failures, ending = failures + (outcomes[-1] == _FAILED), running
        if os.listdir(scratch):
            shutil.rmtree(scratch, ignore_errors=True)
        if _is_enough(outcomes, failures):
            os.kill(waiting.pid, signal.SIGKILL)
            waiting.reap()
            ending.reap()
            return outcomes


def _is_enough(outcomes, failures):
    # If only the first passes, the first may have spoiled the rest. That takes more to see.
    may_be_spoiled = outcomes[0] == _PASSED and failures == len(outcomes) - 1
    enough = max(_PLAN["enough"], _PLAN["spoiled"] - 1 if may_be_spoiled else 0)
    return failures >= enough or len(outcomes) >= _PLAN["trials"] or outcomes[:2] == [_SKIPPED] * 2


class _Fork:
    """A copy of this process, which runs one trial once it is started."""

    def __init__(self, session):
        (go, self._go), (self._done, done) = os.pipe(), os.pipe()
        self._status = None
        _flush()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about the threads of a library such as OpenBLAS
            self.pid = os.fork()
        if not self.pid:
            os.close(self._go)
            _live(session, go, done)
        os.close(go)
        os.close(done)

    def start(self, shown):
        os.write(self._go, b"1" if shown else b"0")

    def outcome(self):
        # A process that the test left behind may hold the pipe open.
        while not select.select([self._done], [], [], _POLL)[0]:
            if self._wait(os.WNOHANG):
                break
        else:
            said = bytearray(os.read(self._done, 1))
            if said:
                return said[0]
            self._wait(0)
        return _outcome_of(self._status)

    def reap(self):
        self._wait(0)
        os.close(self._go)
        os.close(self._done)

    def _wait(self, options):
        if self._status is None:
            pid, status = os.waitpid(self.pid, options)
            self._status = status if pid else None
        return self._status is not None


def _live(session, go, done):
    code, leave, write = _FAILED, os._exit, os.write  # A test may replace those.
    try:
        _state["in_trial"] = True
        _GENERATORS.renew()
        shown = os.read(go, 1)
        code = _trial(session, shown == b"1") if shown else _SKIPPED
    except BaseException:
        traceback.print_exc()
    try:
        _flush()
        # The next trial starts at once, and must find no port or lock still held.
        os.closerange(3, done)
        os.closerange(done + 1, _MOST_FILES)
        write(done, bytearray([code]))
    finally:
        leave(code)  # What was set up to run at exit belongs to the parent.


def _outcome_of(status):
    if os.WIFEXITED(status) and os.WEXITSTATUS(status) in (_PASSED, _FAILED, _SKIPPED):
        return os.WEXITSTATUS(status)
    timed_out = os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGALRM
    if timed_out and _PLAN["skip_timeouts"]:
        return _SKIPPED
    sys.stderr.write("\nA trial failed: it %s\n" % ("timed out" if timed_out else "crashed"))
    return _FAILED


def _trial(session, shown):
    if _PLAN["timeout"]:
        signal.setitimer(signal.ITIMER_REAL, _PLAN["timeout"])
    if not shown:
        session.config.option.tbstyle = "no"
    try:
        session.config.hook.pytest_runtestloop(session=session)
    except (session.Failed, session.Interrupted):
        pass  # as after -x
    if not session.testsfailed:
        return _PASSED if _state["ran"] and not hasattr(session, "noisect_skipped") else _SKIPPED
    terminal = session.config.pluginmanager.getplugin("terminalreporter")
    if shown and terminal:
        terminal.write_line("")
        terminal.summary_errors()
        terminal.summary_failures()
        for step in ("short_test_summary", "flush"):  # Old releases lack these.
            if hasattr(terminal, step):
                getattr(terminal, step)()
    return _FAILED


def _flush():
    for stream in (sys.stdout, sys.stderr, sys.__stdout__):
        try:
            stream.flush()
        except (OSError, ValueError):
            pass


def _report(**facts):
    with open(os.path.join(_FOLDER, "reports"), "a") as file:
        file.write(json.dumps(facts) + "\n")
