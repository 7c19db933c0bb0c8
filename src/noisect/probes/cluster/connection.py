"""Reaching a scheduler, and saying what is wrong if that fails."""

import gc
import json
import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from noisect.errors import NoisectError
from noisect.probes.cluster.greeting import protocol_at

_CONNECT_SECONDS = 10  # A scheduler answers at once; Dask would wait for 30.
_MUST_AGREE = {"python": "Python", "dask": "Dask", "distributed": "Dask", "noisect": "noisect"}
_GIVE_ADDRESS = "Give the address that `dask scheduler` printed, such as tcp://HOST:8786."
_GIVE_CERTIFICATES = (
    "Set DASK_DISTRIBUTED__COMM__TLS__CA_FILE, DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT and "
    "DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY to the paths of the cluster's certificates."
)


@contextmanager
def connect(scheduler: str) -> Iterator[Any]:
    """A Dask client of the scheduler with this address or scheduler file."""
    try:
        import distributed
    except ImportError:
        raise NoisectError(
            "--scheduler needs Dask. Install it with: pip install 'noisect[cluster]'"
        ) from None
    address = _address(scheduler)
    dask: Any = distributed
    # Dask logs a traceback for each loss that we either make good or explain.
    logging.disable()
    warnings.filterwarnings("ignore", category=dask.versions.VersionMismatchWarning)
    try:
        with _client(dask, address) as client:
            require_same_versions(client)
            yield client
    finally:
        logging.disable(logging.NOTSET)


def _client(dask: Any, address: str) -> Any:
    if address.rpartition("://")[0] in ("", "tcp"):
        _require_scheduler(address)
    try:
        return dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # Dask has no one exception for a wrong address.
        message = _why_unreachable(address, error)
    # A half-made client closes when it is collected. At exit that hangs, and prints a traceback.
    gc.collect()
    raise NoisectError(message)


def width(scheduler: str) -> int:
    """How many tests the cluster can run at once."""
    with connect(scheduler) as client:
        threads: int = sum(client.nthreads().values())
    if not threads:
        address = _address(scheduler)
        raise NoisectError(
            f"The scheduler at {address} has no workers. Start some with `dask worker {address}`, "
            "or give --jobs if they are on their way."
        )
    return threads


def require_same_versions(client: Any) -> set[str]:
    """Raise unless the cluster can load what we send it. Returns the workers that were asked."""
    found = client.get_versions(packages=["noisect"])
    ours = _versions(found["client"])
    machines = {"The scheduler": found["scheduler"]}
    machines |= {f"The worker {worker}": report for worker, report in found["workers"].items()}
    for machine, report in machines.items():
        theirs = _versions(report)
        for package, name in _MUST_AGREE.items():
            if ours[package] and theirs[package] != ours[package]:
                has = f"{name} {theirs[package]}" if theirs[package] else f"no {name}"
                raise NoisectError(
                    f"{machine} has {has}, and you have version {ours[package]}. Install the same "
                    "version on the scheduler and every worker, and start them again."
                )
    return set(found["workers"])


def _versions(report: Mapping[str, Any]) -> dict[str, str | None]:
    versions = {package: report["packages"].get(package) for package in _MUST_AGREE}
    # Python's patch releases understand each other.
    return versions | {"python": ".".join(report["packages"]["python"].split(".")[:2])}


def _address(scheduler: str) -> str:
    if scheduler.startswith(("http://", "https://")):
        raise NoisectError(f"{scheduler} is a web page, such as Dask's dashboard. {_GIVE_ADDRESS}")
    is_path = "/" in scheduler or scheduler.endswith(".json")
    if "://" in scheduler or not (is_path or Path(scheduler).is_file()):
        return scheduler
    # Dask would wait for ever for a file that is not there.
    try:
        return str(json.loads(Path(scheduler).read_bytes())["address"])
    except (OSError, ValueError, LookupError, TypeError) as error:
        reason = error.strerror if isinstance(error, OSError) else "it holds no address"
        raise NoisectError(
            f"Cannot read {scheduler} as a scheduler file ({reason}). Give the file that `dask "
            "scheduler --scheduler-file` wrote, or an address such as tcp://HOST:8786."
        ) from None


def _require_scheduler(address: str) -> None:
    """Dask would wait for ever on a server of another kind."""
    speaks = protocol_at(address)
    if speaks == "http":
        raise NoisectError(f"{address} serves web pages, as Dask's dashboard does. {_GIVE_ADDRESS}")
    if speaks == "tls":
        raise NoisectError(
            f"The server at {address} hung up, as a scheduler that uses TLS does. Begin the "
            f"address with tls://. {_GIVE_CERTIFICATES}"
        )
    if speaks == "other":
        raise NoisectError(f"{address} does not answer as a Dask scheduler does. {_GIVE_ADDRESS}")


def _why_unreachable(address: str, error: Exception) -> str:
    speaks, with_tls = protocol_at(address), address.startswith("tls://")
    if with_tls and speaks == "dask":
        return f"The scheduler at {address} does not use TLS. Give tcp:// in place of tls://."
    if with_tls and isinstance(error, TypeError):  # Dask's word for a missing TLS context
        return f"{address} needs TLS certificates, and Dask has none. {_GIVE_CERTIFICATES}"
    reason = " ".join(str(error).split()) or type(error).__name__
    if speaks == "dask":
        advice = "Check that it has the same versions of Python and Dask as you."
    else:
        advice = _GIVE_CERTIFICATES if speaks == "tls" else _GIVE_ADDRESS
    return f"Cannot reach a Dask scheduler at {address} ({reason}). {advice}"
