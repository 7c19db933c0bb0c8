"""Testing commits on workers that share no files with us: each gets a repository of its own."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from noisect.errors import InputError, NoisectError
from noisect.probes.cluster.runner import ClusterRunner, SameFolder
from noisect.probes.cluster.sites import CHECKOUTS, Site, repository_at
from noisect.probes.git.checkouts import Worktrees
from noisect.probes.git.relocation import Relocation
from noisect.probes.git.repository import GitError, Repository, git
from noisect.probes.readings import Reading
from noisect.probes.scripts import script_digests
from noisect.probes.versions import VersionProbe
from noisect.running.loop import Trial

_MOST_BYTES = 2 << 30


class ClusterCommits:
    """A probe of commits. A worker keeps a worktree for each thread, and `spare` more."""

    def __init__(
        self,
        runner: ClusterRunner,
        repo: Repository,
        commits: Sequence[str],
        command: Sequence[str],
        *,
        build: str | None,
        spare: int,
        reading: Reading,
        overlap: bool,
        say: Callable[[str], None],
    ) -> None:
        _refuse_outside_content(repo, commits[0], commits[-1])
        self._runner, self._reading, self._say = runner, reading, say
        self._unbuilt: set[str] = set()
        self.switch_cost = 0.0
        self.ready = runner.dispatcher.ready
        words = [*command, *filter(None, [build])]
        outside = {
            str(path): digest
            for path, digest in script_digests(words, repo.cwd).items()
            if not path.is_relative_to(repo.root)
        }
        with TemporaryDirectory(prefix="noisect-") as folder:
            scratch = Path(folder).resolve()
            tree = scratch / "tree"
            moved = Relocation(repo, words, scratch)
            self.notes = moved.notes()
            added = {Path(path).relative_to(tree): Path(path) for path in moved.furnish(tree, [])}
            links = {name: path.readlink() for name, path in added.items() if path.is_symlink()}
            head = repo.resolve("HEAD")
            tags = ("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
            refs = repo.git(*tags, f"--merged={commits[-1]}").splitlines()
            shipment = _Shipment(
                pack=_pack(repo, [head, commits[-1], *(ref.split()[0] for ref in refs)]),
                object_format=repo.git("rev-parse", "--show-object-format"),
                shallow=repo.shallow_commits,
                refs=refs,
                head=head,
                name=repo.root.name,
                folder=repo.cwd.relative_to(repo.root),
                stand_in=str(tree),
                files={
                    name: (path.read_bytes(), path.stat().st_mode)
                    for name, path in added.items()
                    if name not in links
                },
                links=links,
                check_outside=SameFolder(Path(repo.root.anchor), outside),
                words=moved.argv(tree),
                builds=bool(build),
                spare=spare,
                reading=reading,
                overlap=overlap,
            )
        runner.dispatcher.plan = replace(runner.dispatcher.plan, equip=shipment.unpack)

    def __call__(self, commit: str) -> Trial:
        tested, worker = self._runner.perform(partial(_test, commit), commit)
        self._runner.dispatcher.held[worker] = tested.ready
        self.switch_cost = tested.switch_cost or self.switch_cost
        if tested.mismatched:
            self._reading.mismatched.append(tested.output)
        if tested.unbuilt and commit not in self._unbuilt:
            self._unbuilt.add(commit)
            self._say(f"Skipping {commit}, whose build failed on {worker}: {tested.output}")
        return Trial(tested.answer, tested.seconds, tested.output)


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
    """All that a worker needs. In `words` and `files`, `stand_in` is the checkout's path."""

    pack: bytes
    object_format: str
    shallow: set[str]
    refs: list[str]
    head: str
    name: str
    folder: Path
    stand_in: str
    files: dict[Path, tuple[bytes, int]]
    links: dict[Path, Path]
    check_outside: SameFolder
    words: list[str]
    builds: bool
    spare: int
    reading: Reading
    overlap: bool

    def unpack(self, site: Site) -> "_Bench":
        from distributed import get_worker

        self.check_outside(site)
        root = site.directory / CHECKOUTS / self.name
        self._restore_history(root)
        self._restore_untracked(root)
        words = [word.replace(self.stand_in, str(root)) for word in self.words]
        build = words.pop() if self.builds else None
        repo = repository_at(root, self.folder)
        slots = get_worker().state.nthreads + self.spare
        trees = site.cleanup.enter_context(Worktrees(repo, words, site.directory, slots, build))
        said: list[str] = []
        probe = VersionProbe(site.runner, trees, self.reading, said.append, overlap=self.overlap)
        return _Bench(probe, trees, self.reading, said)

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

    def _restore_untracked(self, root: Path) -> None:
        for name in (*self.files, *self.links):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).unlink(missing_ok=True)
        for name, (content, mode) in self.files.items():
            (root / name).write_bytes(content.replace(os.fsencode(self.stand_in), bytes(root)))
            (root / name).chmod(mode)
        for name, environment in self.links.items():
            if not environment.exists():
                raise NoisectError(
                    f"The command uses {environment}, which is missing. Make it at that path on "
                    "every worker, or name a program on the workers' PATH."
                )
            (root / name).symlink_to(environment)


@dataclass(frozen=True)
class _Bench:
    probe: VersionProbe
    trees: Worktrees
    reading: Reading
    said: list[str]


@dataclass(frozen=True, kw_only=True)
class _Tested(Trial):
    ready: set[str]
    switch_cost: float
    mismatched: bool
    unbuilt: bool


def _test(commit: str, site: Site) -> _Tested:
    bench: _Bench = site.equipment
    trial = bench.probe(commit)
    return _Tested(
        trial.answer,
        trial.seconds,
        trial.output,
        ready=bench.trees.ready(),
        switch_cost=bench.probe.switch_cost,
        mismatched=trial.output in bench.reading.mismatched,
        unbuilt=any(commit in sentence for sentence in bench.said),
    )
