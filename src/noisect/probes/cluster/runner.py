"""A command runner whose commands run on workers, and whose logs come home."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from noisect.errors import NoisectError
from noisect.probes.cluster.dispatch import Dispatcher
from noisect.probes.cluster.sites import Site
from noisect.probes.process.capture import NOTHING, Capture
from noisect.probes.process.command import CommandRunner
from noisect.probes.process.finished import Finished
from noisect.probes.process.output import open_log
from noisect.probes.scripts import script_digests
from noisect.probes.subsets import SubsetCommand
from noisect.running.loop import Trial


@dataclass(frozen=True)
class SameFolder:
    """Checks that a worker has the search's folder and scripts, without which tests would fail."""

    folder: Path
    scripts: Mapping[str, str]

    def __call__(self, site: Site) -> Path:
        found = set(script_digests(list(self.scripts), self.folder).values())
        missing = [path for path, digest in self.scripts.items() if digest not in found]
        if missing or not self.folder.is_dir():
            raise NoisectError(
                f"{missing[0] if missing else self.folder} is missing or differs from yours. Copy "
                "it to the same path on every worker, then run the same command."
            )
        return self.folder


class ClusterRunner(CommandRunner):
    """Commands get the worker's environment: ours may hold secrets, and paths that it lacks."""

    def __init__(self, dispatcher: Dispatcher, directory: Path, outputs: Path) -> None:
        super().__init__(directory, outputs)
        self.dispatcher = dispatcher

    def execute(
        self,
        argv: Sequence[str],
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        capture: Capture = NOTHING,
        timed: bool = True,
        limit: float = math.inf,
    ) -> Finished:
        finished: Finished = self.perform(partial(_execute, argv, cwd, capture, timed))[0]
        return finished

    def run_listed(self, test: SubsetCommand, subset: Sequence[str]) -> Trial:
        """Run a command that takes its items in a file, which must be written where it runs."""
        trial: Trial = self.perform(partial(_run_listed, test, subset))[0]
        return trial

    def perform(
        self, job: Callable[[Site], Any], versions: Collection[str] = ()
    ) -> tuple[Any, str]:
        """The job's value, with its `output` copied to this machine, and the worker."""
        reply, worker = self.dispatcher.perform(job, versions)
        message = f"On the worker {worker}: {reply.error}"
        for remote, content in reply.logs.items():
            with open_log(path := self.logs.next_path()) as file:
                file.write(content)
            message = message.replace(remote, str(path))
        if reply.error is not None:
            raise NoisectError(message)
        return replace(reply.value, output=path), worker

    def stop(self) -> None:
        self.dispatcher.stop()


def _execute(
    argv: Sequence[str], cwd: Path | None, capture: Capture, timed: bool, site: Site
) -> Finished:
    return site.runner.execute(argv, cwd=cwd or site.equipment, capture=capture, timed=timed)


def _run_listed(test: SubsetCommand, subset: Sequence[str], site: Site) -> Trial:
    return test.run(partial(site.runner.execute, cwd=site.equipment), site.directory, subset)
