"""A worker's side of a search: its folder, its runner, and what it keeps between tests."""

import asyncio
import os
import re
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from noisect.errors import NoisectError
from noisect.probes.git.folders.scratch import delete, remove_abandoned
from noisect.probes.process.command import CommandRunner
from noisect.probes.process.logs import delete_logs
from noisect.probes.process.processes import ProcessTrees

_PREFIX = "noisect-site-"
_LEASE_SECONDS = 300  # It outlasts a break in the network, but not a killed search.
_sites: dict[str, "Site"] = {}


@dataclass(frozen=True)
class SitePlan:
    """`equip` runs once on each worker, and gives what jobs find in `Site.equipment`."""

    equip: Callable[["Site"], Any]
    timeout: float | None
    skip_timeouts: bool


@dataclass(frozen=True)
class Reply:
    """A job's value or error, and the logs that it names, by their paths on the worker."""

    value: Any
    error: str | None
    logs: dict[str, bytes]


class Site:
    """Lasts until it is closed, or until the search has not been heard from for a while."""

    def __init__(self, name: str, plan: SitePlan) -> None:
        self._name, self._plan = name, plan
        self._equipping = threading.Lock()
        self._changed = threading.Condition()
        self._jobs = 0
        self._closed = False
        self._renewed = threading.Event()
        self.equipment: Any = None
        self.directory = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
        self.cleanup = ExitStack()
        self.cleanup.callback(delete, self.directory)
        self.cleanup.enter_context(_claim(self.directory))
        self._outputs = self.directory / "output"
        self.runner = CommandRunner(
            self.directory, self._outputs, timeout=plan.timeout, skip_timeouts=plan.skip_timeouts
        )
        self._keeper = threading.Thread(target=self._keep, daemon=True)
        self._keeper.start()

    def perform(self, job: Callable[["Site"], Any]) -> Reply | None:
        with self._changed:
            if self._closed:
                return None
            self._jobs += 1
        try:
            with self._equipping:
                if self.equipment is None:
                    _remove_abandoned()
                    self.equipment = self._plan.equip(self)
            with self.runner.logs.noting() as written:
                value = job(self)
            reply = Reply(value, None, {str(value.output): value.output.read_bytes()})
            delete_logs(written)
            return reply
        except CancelledError:
            return None
        except (NoisectError, OSError) as error:
            named = re.findall(rf"{re.escape(str(self._outputs))}/\d+\.log", str(error))
            logs = {path: Path(path).read_bytes() for path in named if Path(path).exists()}
            return Reply(None, str(error), logs)
        finally:
            with self._changed:
                self._jobs -= 1
                self._changed.notify_all()

    def renew(self) -> None:
        self._renewed.set()

    def close(self) -> None:
        self._closed = True
        self._renewed.set()
        self._keeper.join()

    def _keep(self) -> None:
        while not self._closed and self._renewed.wait(_LEASE_SECONDS):
            self._renewed.clear()
        _sites.pop(self._name, None)
        self.runner.stop()
        with self._changed:
            self._closed = True
            self._changed.wait_for(lambda: not self._jobs)
        self.cleanup.close()


def open_site(name: str, plan: SitePlan) -> None:
    if name not in _sites:
        _sites[name] = Site(name, plan)


def site_names() -> list[str]:
    return list(_sites)


def renew_site(name: str) -> None:
    if site := _sites.get(name):
        site.renew()


async def close_site(name: str) -> None:
    if site := _sites.get(name):
        await asyncio.to_thread(site.close)


def perform(name: str, job: Callable[[Site], Any]) -> Reply | None:
    """Run a job, whose value has an `output`. None means that it must be tried again."""
    from distributed import get_worker

    worker = get_worker()
    reply = site.perform(job) if (site := _sites.get(name)) else None
    # A worker that is shutting down may have had its test killed, which is no failure.
    return reply if worker.status.name in ("running", "paused") else None


def _claim(directory: Path) -> Any:
    return FileLock(directory / "lock", timeout=0, thread_local=False)


def _remove_abandoned() -> None:
    """End the tests of this machine's killed workers, and delete their folders."""
    # A site makes `running` only once it holds its lock.
    for running in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/running"):
        directory = running.parent
        with suppress(Timeout, OSError):
            if directory.lstat().st_uid == os.getuid():
                with _claim(directory):
                    ProcessTrees(directory).end_orphans()
                    remove_abandoned(directory)
                    delete(directory)
