"""Telling from a runner's output that it ran no test, whatever program started the runner."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from noisect.probes.process.finished import Finished, signal_behind

# A runner's summary comes last, but for what make, npm or tox adds. Searching more costs time.
_SUMMARY_CHARACTERS = 16_000
_SOME = r"\b[1-9]\d*"
_PYTEST_NONE = r"^[= ]*no tests ran in \d"
_PYTEST_ONLY_LEFT_OUT = r"^[= ]*(?:\d+ (?:skipped|deselected|warnings?),? )+in \d"


class _Runner(NamedTuple):
    """How it says that no test ran, as it passes and as it fails, and that some did."""

    passing: Sequence[str]
    failing: Sequence[str]
    ran: Sequence[str]


_RUNNERS = {
    "pytest": _Runner(
        passing=[_PYTEST_NONE, _PYTEST_ONLY_LEFT_OUT],
        failing=[
            _PYTEST_NONE,
            r"^[= ]*(?:\d+ skipped, )?\d+ deselected(?:, \d+ warnings?)? in \d",
            r"\bERROR: (?:file or directory not found:|not found:(?= .*::)|found no collectors)",
            r"\bERROR: (?:module or package not found:|usage: .*\[file_or_dir\])",
            r"^ImportError while loading conftest(?:.*\n)+?E .*",
        ],
        ran=[rf"{_SOME} (?:passed|failed|xfailed|xpassed)\b", r"\[100%\]", r"^FAILED \S+::"],
    ),
    "unittest": _Runner(
        passing=[r"^Ran 0 tests in "],
        failing=[
            r"^Ran 0 tests in .*\s+NO TESTS RAN",
            # It reports a name that it cannot find as one test with an error.
            r"^ERROR: (\w+) \(unittest\.loader\._FailedTest(?:.*\n)+?"
            r".*(?:has no attribute|No module named) '(?:[\w.]+\.)?\1'\s+-+\nRan 1 test in ",
        ],
        ran=[rf"Ran {_SOME} tests? in "],
    ),
    "Go": _Runner(
        passing=[
            r"^testing: warning: no tests to run\n(?:PASS\n)?(?:coverage.*\n)?(?:ok  \t.*)?",
            r"^.*\[no tests to run\]",
            r"\[no test files\]",
            r"^DONE 0 tests",  # gotestsum
        ],
        failing=[r"^stat .*: directory not found\nFAIL\t.*\[setup failed\]\nFAIL\n"],
        ran=[r"ok  (?:\t|\\t)", r"^(?:PASS|FAIL)\b", r"\bns/op\b", rf"^DONE {_SOME} tests"],
    ),
    "cargo": _Runner(
        passing=[r"^test result: ok\. 0 passed; 0 failed; \d+ ignored; 0 measured"],
        failing=[r"^error: no test target named"],
        # A target with a harness of its own, such as a benchmark, prints no count.
        ran=[rf"{_SOME} measured", r"^ +Running .*\)\n(?!\s*running \d+ tests?$)"],
    ),
    "Jest and Vitest": _Runner(
        passing=[
            r"No test(?:s| files) found, exiting with code 0",
            r"\bTests:? +(?:\d+ (?:skipped|todo)[ ,|]+)+(?:\d+ total|\(\d+\))",
        ],
        failing=[r"No test(?:s| files) found, exiting with code 1"],
        ran=[],  # They count as pytest does.
    ),
    "Mocha": _Runner(
        passing=[r"^ +0 passing \("],
        failing=[r"^Error: No test files found"],
        ran=[rf"{_SOME} (?:passing|failing)\b"],
    ),
    "node --test": _Runner(
        passing=[r"^[#\u2139] tests 0$"], failing=[], ran=[rf"[#\u2139] tests {_SOME}"]
    ),
    "CTest": _Runner(
        passing=[r"^No tests were found!!!"],
        failing=[r"^No tests were found!!!\nErrors while running CTest"],
        ran=[r"% tests passed"],
    ),
    "GoogleTest": _Runner(
        passing=[r"^\[=+\] 0 tests from 0 test \w+ ran"],
        failing=[],
        ran=[rf"\] {_SOME} tests? from \d+ test \w+ ran"],
    ),
    "Bazel": _Runner(
        passing=[],
        failing=[r"No test targets were found, yet testing was requested"],
        ran=[rf"Executed {_SOME} out of"],
    ),
    "Gradle": _Runner(passing=[], failing=[r"> No tests found for given includes"], ran=[]),
    "a script's own check": _Runner(passing=[], failing=[], ran=["AssertionError", "^not ok "]),
}
_NAMES_PYTEST = r"(?:^|[\s/;&|(])py\.?test(?:\s|$)"
_MAKE_STATUS = r"\*\*\* \[.*\] Error (\d+)"
_PYTEST_USAGE_ERROR, _PYTEST_NO_TESTS = 4, 5


def ran_no_test(test: Finished, symptom: re.Pattern[str] | None = None) -> bool:
    """Whether a runner says so. If it fails with words that `symptom` matches, that is a result."""
    if test.code is None or signal_behind(test.code):
        return False
    text, passed = test.text, test.code == 0
    start = max(len(text) - _SUMMARY_CHARACTERS, 0)
    signs = [sign for r in _RUNNERS.values() for sign in (r.passing if passed else r.failing)]
    said = [found for sign in signs for found in re.compile(sign, re.M).finditer(text, start)]
    if passed:
        # One package, or one step of a script, with a test is enough.
        return bool(said) and not _some_ran(_without(signs, text))
    if said:
        # A script fails with its last step.
        after = text[max(found.end() for found in said) :]
        return not (_some_ran(after) or test.is_symptom(said, symptom))
    return _is_quiet_pytest(test, text[start:])


def _is_quiet_pytest(test: Finished, text: str) -> bool:
    """Under -qq only the exit code tells, which make prints in place of passing it on."""
    code = int(codes[0]) if (codes := re.findall(_MAKE_STATUS, text)) else test.code
    return (
        (code == _PYTEST_NO_TESTS or (code == _PYTEST_USAGE_ERROR and "ERROR: " in text))
        and bool(re.search(_NAMES_PYTEST, " ".join([*test.argv, text])))
        and not _some_ran(text)
    )


def _without(signs: Iterable[str], text: str) -> str:
    for sign in signs:
        text = re.sub(sign, "", text, flags=re.M)
    return text


def _some_ran(text: str) -> bool:
    return any(re.search(sign, text, re.M) for runner in _RUNNERS.values() for sign in runner.ran)
