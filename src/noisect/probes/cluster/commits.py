"""Testing commits on workers that share no files with us: each gets a repository of its own."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import partial
from operator import methodcaller
from pathlib import Path
from tempfile import TemporaryDirectory

from noisect.display.text import listing
from noisect.errors import InputError, SetupError
from noisect.probes.cluster.luggage import Luggage
from noisect.probes.cluster.runner import ClusterRunner, SameFolder
from noisect.probes.cluster.sites import Site
from noisect.probes.git.code_check import CodeCheck
from noisect.probes.git.folders.pool import Folders
from noisect.probes.git.folders.relocation import Relocation, anchored, spellings
from noisect.probes.git.folders.spoiling import FolderLab
from noisect.probes.git.repository import GitError, Repository, git
from noisect.probes.process.capture import Capture
from noisect.probes.readers.readings import Reading
from noisect.probes.scripts import script_digests
from noisect.probes.versions import VersionProbe
from noisect.running.loop import Trial

_MOST_BYTES = 2 << 30  # It is held in memory, here and on each worker.


class ClusterCommits:
    """A probe of commits. A worker keeps a test folder for each thread, and `spare` more."""

    def __init__(
        self,
        runner: ClusterRunner,
        repo: Repository,
        ends: tuple[str, str],
        command: Sequence[str],
        *,
        build: str | None,
        pinned: Sequence[Path],
        spare: int,
        reading: Reading,
        overlap: bool,
        say: Callable[[str], None],
        tossed: Callable[[], Collection[str]],
    ) -> None:
        self._tossed = tossed
        _refuse_outside_content(repo, *ends)
        self._runner, self._reading, self._say = runner, reading, say
        self._unbuilt: set[str] = set()
        self._last: list[str] = []
        self.switch_cost = 0.0
        self.ready = runner.dispatcher.ready
        words = [*command, *filter(None, [build])]
        outside = {
            str(path): digest
            for path, digest in script_digests(words, repo.cwd).items()
            if not path.is_relative_to(repo.root)
        }
        luggage = Luggage.pack(repo, words, pinned)
        if names := sorted(map(str, luggage.files)):
            say(f"Workers are sent your {listing(names)}.")
        head = repo.resolve("HEAD")
        tags = ("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        refs = repo.git(*tags, f"--merged={ends[1]}").splitlines()
        shipment = _Shipment(
            pack=_pack(repo, [head, ends[1], *(ref.split()[0] for ref in refs)]),
            object_format=repo.git("rev-parse", "--show-object-format"),
            shallow=repo.shallow_commits,
            refs=refs,
            head=head,
            ends=ends,
            roots=spellings(repo),
            folder=repo.cwd.relative_to(repo.root),
            luggage=luggage,
            pinned=[path.relative_to(repo.root) for path in pinned],
            check_outside=SameFolder(Path(repo.root.anchor), outside),
            command=anchored(command, build, repo),
            build=build,
            spare=spare,
            reading=reading,
            overlap=overlap,
        )
        runner.dispatcher.plan = replace(runner.dispatcher.plan, equip=shipment.unpack)

    def __call__(self, commit: str) -> Trial:
        # If each side of a coin kept to its own workers, a faulty one would look like a culprit.
        wanted = tossed if commit in (tossed := self._tossed()) else [commit]
        tested, worker = self._runner.perform(partial(_test, commit, self._reading.capture), wanted)
        self._runner.dispatcher.held[worker] = tested.ready
        self.switch_cost = tested.switch_cost or self.switch_cost
        if tested.mismatched:
            self._reading.mismatched.append(tested.output)
        if tested.lapse == "unbuilt" and commit not in self._unbuilt:
            self._unbuilt.add(commit)
            self._say(f"Skipping {commit}, whose build failed on {worker}: {tested.output}")
        self._last = [commit]
        return Trial(**{field.name: getattr(tested, field.name) for field in fields(Trial)})

    def refuse_old_products(self, failure_rate: float) -> None:
        self._check(methodcaller("refuse_old_products", failure_rate))

    def doubt(self, failure_rate: float) -> str | None:
        return self._check(methodcaller("doubt", failure_rate))

    def hint(self) -> str | None:
        return self._check(methodcaller("hint"))

    def _check(self, method: Callable[[CodeCheck], str | None]) -> str | None:
        """Run a code check on a worker that has run a test."""
        reply, worker = self._runner.perform(partial(_check, method), self._last)
        checked: _Checked = reply
        if checked.stops:
            raise SetupError(f"On the worker {worker}: {checked.message}")
        return checked.message


def _refuse_outside_content(repo: Repository, good: str, bad: str) -> None:
    found = []
    if repo.git("ls-tree", good, ".gitmodules") or repo.git(
        "rev-list", "-1", f"{good}..{bad}", "--", ".gitmodules"
    ):
        found.append("submodules")
    with suppress(GitError):  # no match
        repo.git("grep", "-q", "filter=lfs", good, bad, "--", ":(glob)**/.gitattributes")
        found.append("Git LFS files")
    if found:
        raise InputError(
            f"These commits have {found[0]}, which cannot be sent to workers. "
            "Use --jobs on one machine in place of --scheduler."
        )


def _pack(repo: Repository, tips: Sequence[str]) -> bytes:
    feed = "".join(f"{tip}\n" for tip in tips)
    size = int(repo.git("rev-list", "--objects", "--disk-usage", "--stdin", feed=feed))
    if size > _MOST_BYTES:
        raise InputError(
            f"The history takes {size / 2**30:.1f} GiB, and at most 2 GiB is sent to a worker. "
            "Search in a shallow clone (git clone --shallow-since)."
        )
    # Git writes the pack beside its objects and renames it, which cannot cross file systems.
    with TemporaryDirectory(prefix="noisect-", dir=repo.common_dir) as folder:
        options = ("-c", "pack.packSizeLimit=0", "pack-objects", "--quiet", "--revs")
        name = repo.git(*options, Path(folder, "sent"), feed=feed)
        return Path(folder, f"sent-{name}.pack").read_bytes()


@dataclass(frozen=True, kw_only=True)
class _Shipment:
    """All that a worker needs. `roots` are the names of the checkout on the user's machine."""

    pack: bytes
    object_format: str
    shallow: set[str]
    refs: list[str]
    head: str
    ends: tuple[str, str]
    roots: list[Path]
    folder: Path
    luggage: Luggage
    pinned: list[Path]
    check_outside: SameFolder
    command: list[str]
    build: str | None
    spare: int
    reading: Reading
    overlap: bool

    def unpack(self, site: Site) -> "_Bench":
        from distributed import get_worker

        self.check_outside(site)
        root = site.directory / "checkout" / self.roots[0].name
        moved = Relocation(dict.fromkeys(self.roots, root))
        self._restore_history(root)
        self.luggage.unpack(root, moved)
        command, build = list(map(moved.text, self.command)), self.build and moved.text(self.build)
        repo = Repository(root, root / self.folder, root / ".git", root / ".git")
        most, pinned = get_worker().state.nthreads + self.spare, [root / p for p in self.pinned]
        folders = Folders(repo, command, site.directory / "folders", most, build, pinned)
        site.cleanup.enter_context(folders)
        probe = VersionProbe(
            site.runner, folders, self.reading, _unsaid, overlap=self.overlap, turn=folders.turn
        )
        lab = FolderLab(folders, probe, self.ends[1])
        code = CodeCheck(repo, self.ends, [*command, build or ""], pinned, lab)
        return _Bench(probe, folders, self.reading, code)

    def _restore_history(self, root: Path) -> None:
        root.mkdir(parents=True, exist_ok=True)
        git(root, "init", "--quiet", f"--object-format={self.object_format}")
        if self.shallow:
            (root / ".git/shallow").write_text("".join(f"{commit}\n" for commit in self.shallow))
        pack = root / ".git/objects/pack/pack-sent.pack"
        pack.write_bytes(self.pack)
        git(root, "index-pack", pack)
        updates = (f"update {name} {target}\n" for target, name in map(str.split, self.refs))
        git(root, "update-ref", "--stdin", feed="".join(updates))
        git(root, "checkout", "--quiet", "--force", "--detach", self.head, "--")
        (root / self.folder).mkdir(parents=True, exist_ok=True)


@dataclass(frozen=True)
class _Bench:
    probe: VersionProbe
    folders: Folders
    reading: Reading
    code: CodeCheck


@dataclass(frozen=True, kw_only=True)
class _Tested(Trial):
    ready: set[str]
    switch_cost: float
    mismatched: bool


@dataclass(frozen=True)
class _Checked:
    message: str | None
    stops: bool = False
    output: Path = Path(os.devnull)


def _test(commit: str, capture: Capture, site: Site) -> _Tested:
    bench: _Bench = site.equipment
    bench.reading.capture = capture
    trial = bench.probe(commit)
    return _Tested(
        **vars(trial),
        ready=bench.folders.ready(),
        switch_cost=bench.probe.switch_cost,
        mismatched=trial.output in bench.reading.mismatched,
    )


def _check(method: Callable[[CodeCheck], str | None], site: Site) -> _Checked:
    try:
        return _Checked(method(site.equipment.code))
    except SetupError as error:
        return _Checked(str(error), stops=True)


def _unsaid(_: str) -> None:
    """Nobody reads a worker's terminal."""
