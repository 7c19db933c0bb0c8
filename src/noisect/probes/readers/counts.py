"""How many of a run's trials failed, where its runner says."""

import re
from collections import Counter
from dataclasses import replace
from xml.etree import ElementTree

from noisect.inputs.junit import cases_in
from noisect.probes.process.finished import Finished
from noisect.probes.process.repeating import Forked, takes_count
from noisect.running.loop import Trial
from noisect.running.pacing import Timed
from noisect.stats.repeats import Batch

_GO_FAILURE = re.compile(r'(?:^|"Output":")--- FAIL: ([^\s/]+) \(', re.MULTILINE)
_GO_CUT_SHORT = re.compile(r'(?:^|"Output":")(?:panic|fatal error): ', re.MULTILINE)
_GOOGLE_TRIAL = re.compile(r"^Repeating all tests \(iteration \d+\)", re.MULTILINE)
_PYTEST_SUMMARY = re.compile(r"^[= ]*(\d+) failed(?:, (\d+) passed)?.* in [\d.]+ ?s", re.MULTILINE)
_STOPS_AT_FIRST = re.compile(r"fail-?fast|break_on_failure|throw_on_failure|--exitfirst|--maxfail")


def scored(trial: Trial, test: Finished) -> Trial:
    """The trial of a run of many, which has failed only if enough of those did."""
    assert test.asked is not None
    trials, enough = test.asked
    if trial.answer is None:
        return trial
    if trials > 1 and not (test.forked or takes_count(test.argv) or test.code is None):
        return Trial(None, trial.seconds, trial.output, "unrepeated")
    batch, forked = _batch(test, trials, trial.answer), test.forked or Forked()
    repeated = Timed(batch, test.seconds, forked.seconds or None)
    trial = replace(trial, repeated=repeated, remark=forked.declined)
    if batch.is_spoiled or (forked.declined and trials > 1):
        return replace(trial, answer=None, ways=())
    is_few = batch.failures is not None and batch.failures < min(enough, batch.trials)
    return replace(trial, answer=False, ways=()) if is_few else trial


def _batch(test: Finished, trials: int, failed: bool) -> Batch:
    """For a run that was asked for so many trials. Its exit code has the last word on `failed`."""
    if test.forked:
        ran = test.forked.trials
        if ran is None:
            return Batch(int(failed), 1)
        return Batch((test.forked.failures or None) if failed else 0, ran)
    if not failed or trials == 1:
        return Batch(int(failed), trials)
    if test.code is None or _STOPS_AT_FIRST.search(" ".join(test.argv)):
        return Batch(None, trials)
    counters = (_junit, _go, _google_test, _pytest)
    counted = next(filter(None, (counter(test, trials) for counter in counters)), None)
    return counted if counted and counted.failures else Batch(None, trials)


def _junit(test: Finished, trials: int) -> Batch | None:
    try:
        cases = cases_in(test.result) if test.result else []
    except ElementTree.ParseError:
        return None
    return Batch(min(sum(case.failed for case in cases), trials), trials) if cases else None


def _go(test: Finished, trials: int) -> Batch | None:
    """It does not say in which trial a test failed, so the test that failed most stands for all."""
    failures = Counter(_GO_FAILURE.findall(test.text))
    if not failures or _GO_CUT_SHORT.search(test.text):
        return None
    return Batch(min(max(failures.values()), trials), trials)


def _google_test(test: Finished, trials: int) -> Batch | None:
    _, *each = _GOOGLE_TRIAL.split(test.text)
    if not each or not re.search(r"^\[  PASSED  \]", each[-1], re.MULTILINE):  # It crashed.
        return None
    return Batch(sum("\n[  FAILED  ] " in trial for trial in each), len(each))


def _pytest(test: Finished, trials: int) -> Batch | None:
    """As with pytest-repeat's --count={n}. With -x, it has run fewer."""
    for failures, passes in _PYTEST_SUMMARY.findall(test.text)[-1:]:
        if int(failures) + int(passes or 0) >= trials:
            return Batch(min(int(failures), trials), trials)
    return None
