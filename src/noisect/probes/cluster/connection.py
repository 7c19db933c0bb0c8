"""Reaching a scheduler."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from noisect.errors import NoisectError

_CONNECT_SECONDS = 10


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A Dask client of the scheduler at `address`."""
    try:
        import distributed
    except ImportError:
        raise NoisectError(
            "--scheduler needs Dask. Install it with: pip install 'noisect[cluster]'"
        ) from None
    # Dask logs a traceback for each loss that we either make good or explain.
    logging.disable()
    try:
        try:
            dask: Any = distributed
            client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise NoisectError(
                f"Cannot reach a Dask scheduler at {address} ({error}). Give the address that "
                "`dask scheduler` printed, such as tcp://HOST:8786."
            ) from None
        with client:
            yield client
    finally:
        logging.disable(logging.NOTSET)


def width(address: str) -> int:
    """How many tests the cluster can run at once."""
    with connect(address) as client:
        threads: int = sum(client.nthreads().values())
    if not threads:
        raise NoisectError(
            f"The scheduler at {address} has no workers. Start some with `dask worker {address}`, "
            "or give --jobs if they are on their way."
        )
    return threads
