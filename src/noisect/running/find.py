"""One call for each search: give a probe, get a result."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from typing import Any

from noisect.errors import InputError
from noisect.running.loop import run
from noisect.searches.change import ChangeResult, ChangeSearch
from noisect.searches.item import ItemResult, ItemSearch
from noisect.searches.odd import OddResult, OddSearch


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


def find_item(
    probe: Callable[[list[Any]], Any],
    items: Iterable[Any],
    *,
    executor: Executor | None = None,
    jobs: int = 1,
    max_time: float | None = None,
    **settings: Any,
) -> ItemResult:
    """Find which of `items` causes a symptom, or show that none does.

    `probe(subset)` gets a list in the items' order, which may be empty. Its answers, `executor`,
    `jobs` and `max_time` are as in `find_change`. Other keywords, such as `find_all` and
    `min_effect`, go to `ItemSearch`.
    """
    if not callable(probe):
        raise InputError("The first argument must be the probe: find_item(probe, items).")
    search = ItemSearch(items, **settings)
    return run(search, probe, executor=executor, jobs=jobs, max_time=max_time)


def find_odd(
    probe: Callable[[Any], Any],
    arms: Iterable[Any],
    *,
    executor: Executor | None = None,
    jobs: int = 1,
    max_time: float | None = None,
    **settings: Any,
) -> OddResult:
    """Find the one of `arms` that is worse than the rest, or show that none is.

    `probe(arm)` returns a number, True or False (True for a failure), `math.inf` for a timeout, or
    None if the arm cannot be reached. `executor`, `jobs` and `max_time` are as in `find_change`.
    Other keywords, such as `tolerance`, `min_effect` and `switch_cost`, go to `OddSearch`.
    """
    if not callable(probe):
        raise InputError("The first argument must be the probe: find_odd(probe, arms).")
    search = OddSearch(arms, **settings)
    return run(search, probe, executor=executor, jobs=jobs, max_time=max_time)
