"""One call for each search: give a probe, get a result."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from noisect.errors import InputError
from noisect.running.loop import run
from noisect.searches.base import Question, Search, Stop, Subject
from noisect.searches.change.results import ChangeResult
from noisect.searches.change.search import ChangeSearch
from noisect.searches.item.results import ItemResult
from noisect.searches.item.search import ItemSearch
from noisect.searches.odd.search import OddResult, OddSearch
from noisect.searches.root.search import RootResult, RootSearch

if TYPE_CHECKING:
    from distributed import Client

_FIRST_BATCH = 8  # points, so that the first calls are worth their overhead
# A batch is this share of the tests so far, so few questions are chosen on stale answers.
_BATCH_SHARE = 1 / 20


def find_change(
    probe: Callable[[Subject], object],
    versions: Iterable[Subject],
    *,
    parents: Mapping[Subject, Iterable[Subject]] | None = None,
    weights: Sequence[float] | None = None,
    metric: bool = False,
    worse: Literal["higher", "lower"] = "higher",
    strict: bool = False,
    find_all: bool = False,
    min_effect: float | None = None,
    switch_cost: float = 0,
    confidence: float = 0.95,
    budget: int | None = None,
    seed: int | None = None,
    executor: "Executor | Client | None" = None,
    jobs: int | None = None,
    max_time: float | None = None,
) -> ChangeResult[Subject]:
    """Find the first of `versions`, oldest first, at which a failure rate or a measurement changed.

    Args:
        probe: Tests a version. It returns True if the symptom showed and False if not, or with
            `metric` a number; and None if the version cannot be tested.
        executor: Where probes run, such as a thread pool or a Dask client. By default, here.
        jobs: How many run at once. By default, as many as the executor has threads.
        max_time: The most seconds to take.

    The other arguments are those of `ChangeSearch`.

    >>> find_change(lambda build: build >= 71, range(100), seed=0).culprit
    71
    """
    _check_probe(probe, "find_change(probe, versions)")
    search = ChangeSearch(
        versions,
        parents=parents,
        weights=weights,
        metric=metric,
        worse=worse,
        strict=strict,
        find_all=find_all,
        min_effect=min_effect,
        switch_cost=switch_cost,
        confidence=confidence,
        budget=budget,
        seed=seed,
    )
    return run(search, probe, executor=executor, jobs=jobs, max_time=max_time)


def find_item(
    probe: Callable[[list[Subject]], object],
    items: Iterable[Subject],
    *,
    find_all: bool = False,
    reorder: bool = False,
    min_effect: float = 2.0,
    confidence: float = 0.95,
    budget: int | None = None,
    seed: int | None = None,
    executor: "Executor | Client | None" = None,
    jobs: int | None = None,
    max_time: float | None = None,
) -> ItemResult[Subject]:
    """Find which of `items` causes a symptom, or show that none does.

    `probe(subset)` gets a list of items, which may be empty. Its answers, `executor`,
    `jobs` and `max_time` are as in `find_change`. The other arguments are those of `ItemSearch`.

    >>> find_item(lambda plugins: "cache" in plugins, ["auth", "cache", "log"], seed=0).culprit
    'cache'
    """
    _check_probe(probe, "find_item(probe, items)")
    search = ItemSearch(
        items,
        find_all=find_all,
        reorder=reorder,
        min_effect=min_effect,
        confidence=confidence,
        budget=budget,
        seed=seed,
    )
    return run(search, probe, executor=executor, jobs=jobs, max_time=max_time)


def find_odd(
    probe: Callable[[Subject], object],
    arms: Iterable[Subject],
    *,
    tolerance: float = 0.10,
    min_effect: float = 0.20,
    worse: Literal["higher", "lower", "either"] = "higher",
    find_all: bool = False,
    switch_cost: float = 0,
    confidence: float = 0.95,
    budget: int | None = None,
    seed: int | None = None,
    executor: "Executor | Client | None" = None,
    jobs: int | None = None,
    max_time: float | None = None,
) -> OddResult[Subject]:
    """Find the one of `arms` that is worse than the rest, or show that none is.

    `probe(arm)` returns a number, True or False (True for a failure), `math.inf` for a timeout, or
    None if the arm cannot be reached. `executor`, `jobs` and `max_time` are as in `find_change`.
    The other arguments are those of `OddSearch`.

    >>> find_odd({"a": 10, "b": 10, "c": 15, "d": 10}.get, "abcd", seed=0).culprit
    'c'
    """
    _check_probe(probe, "find_odd(probe, arms)")
    search = OddSearch(
        arms,
        tolerance=tolerance,
        min_effect=min_effect,
        worse=worse,
        find_all=find_all,
        switch_cost=switch_cost,
        confidence=confidence,
        budget=budget,
        seed=seed,
    )
    return run(search, probe, executor=executor, jobs=jobs, max_time=max_time)


def find_root(
    probe: Callable[[Any], object],
    lo: float,
    hi: float,
    target: float = 0.0,
    *,
    quantile: float | None = None,
    scale: Literal["linear", "log"] = "linear",
    integer: bool = False,
    precision: float | None = None,
    vectorised: bool = False,
    confidence: float = 0.95,
    budget: int | None = None,
    seed: int | None = None,
    executor: "Executor | Client | None" = None,
    jobs: int | None = None,
    max_time: float | None = None,
) -> RootResult:
    """Find where between `lo` and `hi` the mean of `probe` crosses `target`.

    `probe(x)` returns a number, True or False (`target` is then the rate of True), `math.inf` for
    a timeout, or None or NaN if `x` cannot be tested. A `vectorised` probe takes an array of
    points and returns an answer for each. `executor` and `jobs` are as in `find_change`; after
    `max_time` seconds the result is the interval so far. The other arguments are those of
    `RootSearch`.

    >>> find_root(lambda size: size * size, 1, 100, target=1000, integer=True, seed=0).culprit
    32
    """
    _check_probe(probe, "find_root(probe, lo, hi)")
    search = RootSearch(
        lo,
        hi,
        target,
        quantile=quantile,
        scale=scale,
        integer=integer,
        precision=precision,
        confidence=confidence,
        budget=budget,
        seed=seed,
    )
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

    @property
    def stopped(self) -> Stop | None:
        return self._search.stopped
