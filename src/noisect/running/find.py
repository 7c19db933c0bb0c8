"""One call for each search: give a probe, get a result."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Any

from noisect.errors import InputError
from noisect.running.loop import run
from noisect.searches.change import ChangeResult, ChangeSearch


def find_change(
    probe: Callable[[Any], Any],
    versions: Sequence[Any],
    *,
    executor: Executor | None = None,
    jobs: int = 1,
    max_time: float | None = None,
    **settings: Any,
) -> ChangeResult:
    """Find the first of `versions`, oldest first, at which the failure rate changed.

    `probe(version)` returns True if the symptom showed, False if not, and None if the version
    cannot be tested. Up to `jobs` probes run at once on `executor`, for at most `max_time`
    seconds. Other keywords, such as `confidence`, `budget` and `seed`, go to `ChangeSearch`.
    """
    if not callable(probe):
        raise InputError("The first argument must be the probe: find_change(probe, versions).")
    search = ChangeSearch(versions, **settings)
    return run(search, probe, executor=executor, jobs=jobs, max_time=max_time)
