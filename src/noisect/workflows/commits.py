"""`noisect bisect` over commits: in test folders, in the user's checkout, or on a cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from noisect.errors import InputError
from noisect.probes.git.access import reads_show
from noisect.probes.git.checkout.head import recover_head
from noisect.probes.git.code_check import CodeCheck
from noisect.probes.git.folders.blueprint import input_digests
from noisect.probes.git.folders.pool import Folders
from noisect.probes.git.folders.spoiling import FolderLab
from noisect.probes.git.folders.untracked import paths_to_copy
from noisect.probes.git.history import load_range, whole_history
from noisect.probes.git.repository import Repository
from noisect.report.progress import say
from noisect.running.descriptions import SPARE_BUILDS
from noisect.workflows.bisect import Bisecting, Method, open_bisection
from noisect.workflows.lineage import Lineage
from noisect.workflows.opening import Filing


@dataclass(frozen=True, kw_only=True)
class Commits:
    """Which commits to search, and where to test them. docs/git.md explains each."""

    good: Sequence[str]
    bad: str = "HEAD"
    paths: Sequence[str] = ()
    first_parent: bool = False
    in_place: bool = False
    keep: int | None = None
    copy: Sequence[str] = ()


def bisect_commits(method: Method, commits: Commits) -> int:
    """Search the repository around the test's folder, print the verdict, and give the exit code."""
    repo = Repository.discover(method.test.folder)
    method = replace(method, test=replace(method.test, folder=repo.cwd))
    # A killed --in-place search has moved HEAD, and with it the meaning of `--bad HEAD`.
    for note in recover_head(repo, [*commits.good, commits.bad]):
        say(note)
    which = commits.bad, commits.paths, commits.first_parent
    span = load_range(repo, commits.good, *which) if commits.good else whole_history(repo, *which)
    pinned = paths_to_copy(repo, commits.copy)
    if commits.in_place and (tracked := [path for path in pinned if _is_tracked(repo, path)]):
        raise InputError(
            f"--in-place cannot replace the tracked {tracked[0]}. Copy it to a new name and run "
            "that, or leave out --in-place."
        )
    # A tracked script comes from the commit under test, whatever is in the checkout.
    scripts = method.test.identity()["scripts"]
    identity = {
        "scripts": {path: scripts[path] for path in scripts if not _is_tracked(repo, Path(path))},
        "range": span.identity,
        "in_place": commits.in_place,
        **({"copy": sorted(map(str, pinned))} if pinned else {}),
    }
    inputs = input_digests(repo, method.test.words, pinned)
    is_local = not Path(method.test.reading.capture.file or "").is_absolute()
    filing = Filing(
        home=repo.state_dir, identity=identity, inputs=inputs, keeps_files_apart=is_local
    )
    for note in span.notes:
        say(note)
    with open_bisection(method, Lineage.of_commits(repo, span), filing) as bisecting:
        places = _Places(bisecting, method, repo, (span.commits[0], span.commits[-1]), pinned)
        if method.options.scheduler:
            return places.on_workers()
        return places.in_checkout() if commits.in_place else places.in_folders(commits.keep)


@dataclass(frozen=True)
class _Places:
    """Each method runs the search in one kind of place, and gives the exit code."""

    bisecting: Bisecting
    method: Method
    repo: Repository
    ends: tuple[str, str]
    pinned: Sequence[Path]

    @property
    def spare(self) -> int:
        return SPARE_BUILDS if self.method.test.preparation or self.method.measured else 0

    def in_folders(self, keep: int | None) -> int:
        bisecting, test = self.bisecting, self.method.test
        with Folders(
            self.repo,
            test.command,
            bisecting.opened.journal.directory,
            keep or self.method.options.jobs + self.spare,
            test.preparation,
            self.pinned,
            promised=keep is not None,
            say=say,
            stopped=bisecting.opened.runner.stopped,
        ) as folders:
            probe = bisecting.probe_of(folders, folders.turn)
            lab = FolderLab(folders, probe, self.ends[1])
            code = CodeCheck(self.repo, self.ends, test.words, self.pinned, lab)
            # The verdict comes first, since removing the folders may take seconds.
            return bisecting.conclude(bisecting.run(probe, folders.ready, code))

    def in_checkout(self) -> int:
        from noisect.probes.git.checkout.in_place import InPlace
        from noisect.probes.git.checkout.tracing import CheckoutLab

        bisecting, test = self.bisecting, self.method.test
        with InPlace(self.repo, test.command, test.preparation, say=say) as checkout:
            probe, code = bisecting.probe_of(checkout), None
            if reads_show(self.repo.git_dir):
                lab = CheckoutLab(self.repo, checkout, probe, self.ends[1])
                code = CodeCheck(self.repo, self.ends, test.words, self.pinned, lab)
            result = bisecting.run(probe, checkout.ready, code)
        return bisecting.conclude(result)

    def on_workers(self) -> int:
        from noisect.probes.cluster.commits import ClusterCommits
        from noisect.probes.cluster.runner import ClusterRunner

        runner, test = self.bisecting.opened.runner, self.method.test
        assert isinstance(runner, ClusterRunner)
        workers = ClusterCommits(
            runner,
            self.repo,
            self.ends,
            test.command,
            build=test.preparation,
            pinned=self.pinned,
            spare=self.spare,
            reading=test.reading,
            overlap=self.method.overlap,
            say=say,
            tossed=lambda: self.bisecting.opened.search.tossed,
        )
        return self.bisecting.conclude(self.bisecting.run(workers, workers.ready, workers))


def _is_tracked(repo: Repository, path: Path) -> bool:
    return path.is_relative_to(repo.root) and bool(repo.git("ls-files", f":(literal){path}"))
