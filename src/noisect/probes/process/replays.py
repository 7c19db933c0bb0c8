"""Tools that replay an earlier result in place of running the test, and how to stop them.

A flaky test that passed once would pass for ever. Their caches of builds stay in use.
"""

import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from noisect.probes.process.finished import Finished

_GRADLE_SCRIPT = Path(__file__).with_name("rerun_tests.gradle")
# A task's name is all that tells a test from a build that it depends on.
_TEST_TASK = r"(?:test|e2e|spec|integration|bench)[\w:-]*"


class _Tool(NamedTuple):
    """`signs` show a replay in the output. Each starts with plain text, which is quick to find."""

    name: str
    signs: Sequence[str]
    advice: str
    variables: Callable[[Mapping[str, str]], dict[str, str]] = lambda _: {}
    programs: Sequence[str] = ()
    with_flag: Callable[[list[str]], list[str]] = list


def _go_variables(env: Mapping[str, str]) -> dict[str, str]:
    # GODEBUG is part of the key of a test's result, and of no build's. GOFLAGS=-count=1 would hide
    # the flags from `go env -w`, and break a Makefile's `go build $(GOFLAGS)`.
    settings = [env.get("GODEBUG"), f"noisect={secrets.token_hex(8)}"]
    return {"GODEBUG": ",".join(filter(None, settings))}


def _bazel_arguments(words: list[str]) -> list[str]:
    verb = next((word for word in words if not word.startswith("-")), None)
    if verb not in ("test", "coverage"):
        return words
    # Last among the options, so that it outweighs a --config.
    end = words.index("--") if "--" in words else len(words)
    return [*words[:end], "--nocache_test_results", *words[end:]]


_TOOLS = (
    _Tool(
        "Go",
        [r"ok  (?:\t|\\t)\S+\s?\(cached\)(?!.*no tests to run)"],
        "Add -count=1 to `go test`.",
        variables=_go_variables,
    ),
    _Tool(
        "Bazel",
        [r"\((?:\d+/\d+ )?cached\) +PASSED"],
        "Add --nocache_test_results to `bazel test`.",
        programs=["bazel", "bazelisk"],
        with_flag=_bazel_arguments,
    ),
    _Tool(
        "Gradle",
        # Not compileTestJava or testClasses, nor the tasks that prepare Android's tests.
        [
            r"> Task \S*:(?:test|test\w+UnitTest|(?!clean|compile|\w+UnitTest)\w+Test)"
            r" (?:UP-TO-DATE|FROM-CACHE)"
        ],
        "Add --rerun after the test task, as in `gradle test --rerun` (before Gradle 7.6, "
        "--rerun-tasks).",
        programs=["gradle", "gradlew"],
        with_flag=lambda words: ["--init-script", str(_GRADLE_SCRIPT), *words],
    ),
    _Tool(
        "Turborepo",
        [rf":{_TEST_TASK}:?\s+cache hit", r">>> FULL TURBO\s*\Z"],
        'Add --force to `turbo`, or set TURBO_FORCE=true. "cache": false on the test task keeps '
        "builds cached.",
    ),
    _Tool(
        "Nx",
        [
            rf"nx run \S*:{_TEST_TASK} +\[(?:local cache|remote cache|existing outputs match)",
            r"instead of running the command for (?P<all>\d+) out of (?P=all) tasks\."
            r"(?:\s*(?:Output of \d+ .*|  [A-Z][a-z ]+: .*))*\s*\Z",
        ],
        'Add --skip-nx-cache to `nx`, or set NX_SKIP_NX_CACHE=true. "cache": false on the test '
        "target keeps builds cached.",
    ),
)


def without_replays(
    argv: Sequence[str], env: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    """The command and its environment, with what makes these tools run their tests."""
    (program, *words), changed = argv, dict(env)
    for tool in _TOOLS:
        changed |= tool.variables(env)
        if Path(program).name in tool.programs:
            words = tool.with_flag(words)
    return [program, *words], changed


def refuse_replay(test: Finished) -> None:
    """Raise if the output shows a replay, as when a script hides the tool from us."""
    for tool in _TOOLS:
        for sign in tool.signs:
            if replay := re.search(sign, test.text):
                words = " ".join(replay[0].splitlines()[0].split())
                cause = f'gave no answer: {tool.name} replayed a result from its cache ("{words}")'
                raise test.error(cause, tool.advice)
