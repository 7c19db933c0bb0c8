"""One call for each search: give a probe, get a result."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from noisect.errors import InputError
from noisect.running.loop import run
from noisect.searches.base import Question, Search
from noisect.searches.change import ChangeResult, ChangeSearch
from noisect.searches.item import ItemResult, ItemSearch
from noisect.searches.odd import OddResult, OddSearch
from noisect.searches.root import RootResult, RootSearch

if TYPE_CHECKING:
    from distributed import Client

_FIRST_BATCH = 8
# A batch is this share of the tests so far, so few questions are chosen on stale answers.
_BATCH_SHARE = 1 / 20


def find_change(
    probe: Callable[[Any], Any],
    versions: Sequence[Any],
    *,
    executor: "Executor | Client | None" = None,
    jobs: int | None = None,
    max_time: float | None = None,
    **settings: Any,
) -> ChangeResult:
    """Find the first of `versions`, oldest first, at which the failure rate changed.

    `probe(version)` returns True if the symptom showed, False if not, and None if the version
    cannot be tested. Up to `jobs` probes run at once on `executor`, which may be a Dask client, and
    by default as many as it has threads. The search takes at most `max_time` seconds.
    Other keywords, such as `confidence`, `budget` and `seed`, go to `ChangeSearch`.
    """
    _check_probe(probe, "find_change(probe, versions)")
    search = ChangeSearch(versions, **settings)
    return run(search, probe, executor=executor, jobs=jobs, max_time=max_time)


def find_item(
    probe: Callable[[list[Any]], Any],
    items: Iterable[Any],
    *,
    executor: "Executor | Client | None" = None,
    jobs: int | None = None,
    max_time: float | None = None,
    **settings: Any,
) -> ItemResult:
    """Find which of `items` causes a symptom, or show that none does.

    `probe(subset)` gets a list in the items' order, which may be empty. Its answers, `executor`,
    `jobs` and `max_time` are as in `find_change`. Other keywords, such as `find_all` and
    `min_effect`, go to `ItemSearch`.
    """
    _check_probe(probe, "find_item(probe, items)")
    search = ItemSearch(items, **settings)
    return run(search, probe, executor=executor, jobs=jobs, max_time=max_time)


def find_odd(
    probe: Callable[[Any], Any],
    arms: Iterable[Any],
    *,
    executor: "Executor | Client | None" = None,
    jobs: int | None = None,
    max_time: float | None = None,
    **settings: Any,
) -> OddResult:
    """Find the one of `arms` that is worse than the rest, or show that none is.

    `probe(arm)` returns a number, True or False (True for a failure), `math.inf` for a timeout, or
    None if the arm cannot be reached. `executor`, `jobs` and `max_time` are as in `find_change`.
    Other keywords, such as `tolerance`, `min_effect` and `switch_cost`, go to `OddSearch`.
    """
    _check_probe(probe, "find_odd(probe, arms)")
    search = OddSearch(arms, **settings)
    return run(search, probe, executor=executor, jobs=jobs, max_time=max_time)


def find_root(
    probe: Callable[[Any], Any],
    lo: float,
    hi: float,
    target: float = 0.0,
    *,
    vectorised: bool = False,
    executor: "Executor | Client | None" = None,
    jobs: int | None = None,
    max_time: float | None = None,
    **settings: Any,
) -> RootResult:
    """Find where between `lo` and `hi` the mean of `probe` crosses `target`.

    `probe(x)` returns a number, True or False (`target` is then the rate of True), `math.inf` for
    a timeout, or None or NaN if `x` cannot be tested. A `vectorised` probe takes an array of
    points and returns an answer for each. `executor` and `jobs` are as in `find_change`; after
    `max_time` seconds the result is the interval so far. Other keywords, such as `precision`,
    `quantile`, `integer` and `scale`, go to `RootSearch`.
    """
    _check_probe(probe, "find_root(probe, lo, hi)")
    search = RootSearch(lo, hi, target, **settings)
    driven: Search[Any, RootResult] = _Batches(search) if vectorised else search
    return run(driven, probe, executor=executor, jobs=jobs, max_time=max_time)


def _check_probe(probe: object, usage: str) -> None:
    if not callable(probe):
        raise InputError(f"The first argument must be the probe: {usage}.")


class _Batches(Search[NDArray[Any], RootResult]):
    """A search whose every question is an array of another's points."""

    def __init__(self, search: RootSearch) -> None:
        super().__init__()
        self._search = search

    @property
    def result(self) -> RootResult:
        return self._search.current

    def _choose(self) -> tuple[NDArray[Any], list[Question[Any]]] | None:
        batch = self._search.ask(max(_FIRST_BATCH, int(_BATCH_SHARE * self._search.tests)))
        return (np.array([question.subject for question in batch]), batch) if batch else None

    def _learn(self, key: list[Question[Any]], answer: Any) -> None:
        answers = np.asarray(answer)
        if answers.shape != (len(key),):
            raise InputError(
                f"The probe got {len(key)} points and returned an array of shape {answers.shape}. "
                "Return one answer for each point, or leave out vectorised=True."
            )
        for question, one in zip(key, answers.tolist(), strict=True):
            self._search.tell(question, one)

    def _decided(self) -> bool:
        return self._search.done
