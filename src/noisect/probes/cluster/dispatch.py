"""Choosing a worker for each job, and another if that one is lost."""

import socket
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from concurrent.futures import CancelledError, wait
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any, Self
from uuid import uuid4

from noisect.errors import NoisectError
from noisect.probes.cluster.connection import require_same_versions
from noisect.probes.cluster.sites import (
    Reply,
    Site,
    SitePlan,
    close_site,
    open_site,
    perform,
    renew_site,
    site_names,
)

_POLL_SECONDS = 0.25  # how soon a lost worker is noticed
_RENEW_SECONDS = 30  # a tenth of a site's lease
_PATIENCE_SECONDS = 60  # time for a worker to be restarted
_MOST_TRIES = 5  # More lost workers than this is the test's doing.
_GO_ON = "then run the same command to go on: the answers so far are kept."


class Dispatcher:
    """Runs jobs for any number of threads.

    Each try is tied to one worker and has one reader, so no answer can come twice. If
    `machine_file` is given, one worker runs everything, on the machine that the file records.
    """

    def __init__(self, client: Any, plan: SitePlan, machine_file: Path | None = None) -> None:
        self.plan = plan
        self.held: dict[str, Collection[str]] = {}  # the versions that each worker has built
        self._client, self._machine_file = client, machine_file
        self._executor = client.get_executor(pure=False)
        self._name = f"{client.id}/{uuid4().hex}"
        self._lock = threading.Lock()
        self._threads: dict[str, int] = {}
        self._machines: dict[str, str] = {}
        self._busy: Counter[str] = Counter()
        self._opened: set[str] = set()
        self._alike: set[str] = set()  # the workers whose versions have been checked
        self._comparing = threading.Lock()
        self._opening: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._stopped = threading.Event()
        self._lost = False

    def __enter__(self) -> Self:
        self._look()
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        if self._client.status == "running":
            with suppress(OSError):  # Each site closes by itself in the end.
                self._client.run(close_site, self._name, on_error="ignore")

    def stop(self) -> None:
        self._stopped.set()

    def ready(self) -> set[str]:
        """The versions that a worker with a free thread has built."""
        with self._lock:
            free = (worker for worker, most in self._threads.items() if self._busy[worker] < most)
            return {version for worker in free for version in self.held.get(worker, ())}

    def perform(
        self, job: Callable[[Site], Any], versions: Collection[str] = ()
    ) -> tuple[Reply, str]:
        """The job's reply, and the worker that gave it, which at best has built the `versions`."""
        for _ in range(_MOST_TRIES):
            worker = self._take(versions)
            try:
                if reply := self._try(job, worker):
                    return reply, worker
                self._opened.discard(worker)
            finally:
                with self._lock:
                    self._busy[worker] -= 1
            self._stopped.wait(2 * _POLL_SECONDS)  # until the loss has been noticed
        self._check()
        raise NoisectError(
            f"One test lost its worker {_MOST_TRIES} times. See in the workers' logs whether it "
            f"takes all their memory, put that right, {_GO_ON}"
        )

    def _try(self, job: Callable[[Site], Any], worker: str) -> Reply | None:
        from distributed import KilledWorker

        try:
            with self._opening[worker]:
                if worker not in self._opened:
                    self._open(worker)
            future = self._executor.submit(perform, self._name, job, workers=[worker])
            while not wait([future], _POLL_SECONDS).done:
                self._check()
                if worker not in self._threads:
                    future.cancel()
                    return None
            reply: Reply | None = future.result()
        except (OSError, CancelledError, KilledWorker):
            return None
        except (ImportError, AttributeError) as error:
            raise NoisectError(
                f"The worker {worker} cannot load the test ({error}). Install this version of "
                f"noisect there, {_GO_ON}"
            ) from error
        except Exception:
            self._check()  # Dask has no one exception for a client that has lost its scheduler.
            raise
        return reply

    def _open(self, worker: str) -> None:
        with self._comparing:
            if worker not in self._alike:
                self._alike |= require_same_versions(self._client)
        for name in self._client.run(site_names, workers=[worker]).get(worker, ()):
            if self._has_left(name.partition("/")[0]):
                self._client.run(close_site, name, workers=[worker])
        self._client.run(open_site, self._name, self.plan, workers=[worker])
        self._opened.add(worker)

    def _has_left(self, client_id: str) -> bool:
        """Whether the scheduler saw a search's client go, as it does when that is killed."""
        actions = [event.get("action") for _, event in self._client.get_events(client_id)]
        return actions[-1:] == ["remove-client"]

    def _take(self, versions: Collection[str]) -> str:
        def cost(worker: str) -> tuple[int, int, float, int]:
            held, load = self.held.get(worker, ()), self._busy[worker] / self._threads[worker]
            return int(load), len(set(versions).difference(held)), load, len(held)

        deadline = monotonic() + _PATIENCE_SECONDS
        while monotonic() < deadline:
            self._check()
            with self._lock:
                if self._threads:
                    worker = min(self._threads, key=cost)
                    self._busy[worker] += 1
                    return worker
            self._stopped.wait(_POLL_SECONDS)
        if self._machine_file and self._machine_file.exists():
            raise NoisectError(
                f"This search was measured on {self._machine_file.read_text()}, which has no "
                "worker now, and another machine's readings cannot be compared. Start a worker "
                "there to go on, or add --restart."
            )
        raise NoisectError(f"The cluster has had no worker for a minute. Start some, {_GO_ON}")

    def _check(self) -> None:
        if self._lost or self._client.status != "running":
            raise NoisectError(f"The scheduler was lost. Start it again, {_GO_ON}")
        if self._stopped.is_set():
            raise CancelledError

    def _watch(self) -> None:
        renewed = monotonic()
        try:
            while not self._stopped.wait(_POLL_SECONDS):
                self._look()
                if monotonic() - renewed > _RENEW_SECONDS:
                    self._client.run(renew_site, self._name, on_error="ignore")
                    renewed = monotonic()
        except Exception:
            self._lost = not self._stopped.is_set()

    def _look(self) -> None:
        threads = self._client.nthreads()
        if self._machine_file:
            threads = {worker: threads[worker] for worker in self._one(threads, self._machine_file)}
        with self._lock:
            self._threads = threads

    def _one(self, workers: Collection[str], record: Path) -> list[str]:
        """The worker that measures, if there is one on the recorded machine."""
        if kept := [worker for worker in self._threads if worker in workers]:
            return kept
        if new := [worker for worker in workers if worker not in self._machines]:
            names = self._client.run(socket.gethostname, workers=new, on_error="ignore")
            for worker, name in names.items():
                host = worker.partition("://")[2].rpartition(":")[0]
                self._machines[worker] = f"{name} ({host})"
        known = sorted(self._machines.keys() & workers)
        if known and not record.exists():
            record.write_text(self._machines[known[0]])
        return [worker for worker in known if self._machines[worker] == record.read_text()][:1]
