"""What the loop must know of an executor: how wide it is, and how to have every call run."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from noisect.running.reseeding import call_afresh

Submit = Callable[[Callable[[Any], Any], Any], Future[Any]]


def adapt(executor: Any) -> tuple[Submit, int]:
    """How to submit a probe with its subject, and how many run at once (1 if that is unknown)."""
    # Whoever holds a Dask client has imported Dask, which is slow and optional for the rest.
    dask = sys.modules.get("distributed")
    if dask and isinstance(executor, dask.Client):
        client, executor = executor, executor.get_executor()
    elif dask and isinstance(executor, dask.cfexecutor.ClientExecutor):
        client = _unpublished(executor, "_client", None)
    else:
        shared = isinstance(executor, ThreadPoolExecutor)
        plain = executor.submit if shared else partial(_submit_copy, executor)
        return plain, _unpublished(executor, "_max_workers", 1)

    def submit(probe: Callable[[Any], Any], subject: Any) -> Future[Any]:
        # Dask merges equal calls unless told not to, and looks for tasks inside arguments.
        call = partial(call_afresh, probe, os.getpid(), subject)
        future: Future[Any] = executor.submit(call, pure=False)
        return future

    return submit, 1 if client is None else max(sum(client.nthreads().values()), 1)


def _submit_copy(executor: Any, probe: Callable[[Any], Any], subject: Any) -> Future[Any]:
    future: Future[Any] = executor.submit(partial(call_afresh, probe, os.getpid()), subject)
    return future


def _unpublished(executor: Any, field: str, otherwise: Any) -> Any:
    """`Executor` has no public width. If such a field goes, tests run one at a time, or `jobs`."""
    return getattr(executor, field, otherwise)
