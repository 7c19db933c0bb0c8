"""Asking one process for many trials: through `{n}` in its command, or else of any pytest in it."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from noisect.stats.repeats import SPOILED_FROM, Design

_COUNT = re.compile(r"(?<!\$)\{n\}")  # ${n} is the shell's
_PLUGIN = Path(__file__).with_name("plugin")
_SLACK = 3  # A process may take this many times as long as its trials usually do.


class Repeats(NamedTuple):
    """`trial_seconds` is how long a trial usually takes, once that is known."""

    design: Design
    trial_seconds: float | None = None

    def limit(self, timeout: float) -> float:
        """The time for the whole process, if a run of one trial has `timeout`."""
        each = timeout if self.trial_seconds is None else _SLACK * self.trial_seconds
        more = self.design.trials - 1
        # The plugin ends a trial that hangs, and must have time for those that decide the run.
        return timeout + (more * each + self.design.enough * timeout if more else 0)


class Forked(NamedTuple):
    """What the plugin did. With no `trials`, pytest ran as usual, perhaps since it `declined`."""

    failures: int = 0
    trials: int | None = None
    seconds: float = 0
    declined: str = ""


class Invocation(NamedTuple):
    argv: Sequence[str]
    env: Mapping[str, str]
    reports: Path | None = None

    def forked(self) -> Forked | None:
        """None if no pytest took part. A script may run several, each for every trial."""
        lines = self.reports.read_text().split("\n")[:-1] if self.reports else []
        reports = [Forked(**json.loads(line)) for line in lines]
        return max(
            reports, key=lambda each: (each.declined, each.failures, each.trials or 0), default=None
        )


def takes_count(argv: Sequence[str]) -> bool:
    return any(map(_COUNT.search, argv))


@contextmanager
def repeating(
    repeats: Repeats | None,
    argv: Sequence[str],
    env: Mapping[str, str],
    timeout: float | None,
    skip_timeouts: bool,
) -> Iterator[Invocation]:
    if repeats and takes_count(argv):
        yield Invocation([_COUNT.sub(str(repeats.design.trials), word) for word in argv], env)
    elif not repeats or repeats.design.trials == 1:
        yield Invocation(argv, env)
    else:
        with TemporaryDirectory(prefix="noisect-", ignore_cleanup_errors=True) as folder:
            plan = {"spoiled": SPOILED_FROM, "timeout": timeout, "skip_timeouts": skip_timeouts}
            Path(folder, "plan.json").write_text(json.dumps(plan | repeats.design._asdict()))
            (reports := Path(folder, "reports")).touch()
            added = {
                "NOISECT_REPEAT": folder,
                "PYTHONPATH": os.pathsep.join(filter(None, [env.get("PYTHONPATH"), str(_PLUGIN)])),
                "PYTEST_ADDOPTS": f"{env.get('PYTEST_ADDOPTS', '')} -p noisect_repeat",
            }
            yield Invocation(argv, {**env, **added}, reports)
