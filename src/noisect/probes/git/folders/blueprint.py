"""What all of a search's test folders have in common, worked out once."""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from threading import Event

from noisect.display.text import listing
from noisect.errors import InputError
from noisect.probes.git.folders import import_hook
from noisect.probes.git.folders.clone import Origin
from noisect.probes.git.folders.environments import Environments
from noisect.probes.git.folders.relocation import Relocation, anchored, spellings
from noisect.probes.git.folders.untracked import Untracked
from noisect.probes.git.repository import Repository, listed
from noisect.probes.git.staleness import checkout_environment
from noisect.probes.places import Place, in_shell
from noisect.probes.scripts import digests, is_script, is_shell, named, reached, text_of

_LARGEST_INPUT = 16 << 20  # Anything larger is slow to digest, and seldom edited by hand.
# Where an environment or a build folder records the path by which it knows the checkout.
_RECORDS = ("bin/activate", "CMakeCache.txt", "config.status", "Makefile", ".modules.yaml")
# Faced with a stand-in, these would download an environment anew. It is copied for them at once.
_USED_BY = {
    "node_modules": re.compile(r"\b(npm|npx|yarn|pnpm|bunx?)\b"),
    ".venv": re.compile(r"\b(uv|poetry|pdm|pipenv)\b"),
    ".tox": re.compile(r"\btox\b"),
}


class Blueprint:
    """A test folder's `home` holds its clone, under the checkout's name, and its layers."""

    def __init__(
        self,
        repo: Repository,
        command: Sequence[str],
        build: str | None,
        pinned: Sequence[Path],
        scratch: Path,
        stopped: Event,
    ) -> None:
        self.repo, self.origin = repo, Origin(repo.git_dir)
        self._command, self._build = command, build
        words = [*command, *filter(None, [build])]
        self._reached = reached(words, repo.cwd)
        for script in self._reached:
            _refuse_if_it_returns(script, repo)
        text = "\n".join([" ".join(words), *map(text_of, filter(is_shell, self._reached))])
        self.environments = Environments(repo, self._reached, text, builds=bool(build))
        expected = {repo.cwd, *named(words, repo.cwd), *map(Path, os.get_exec_path())}
        for name, tools in _USED_BY.items():
            expected |= {repo.root / name, repo.cwd / name} if tools.search(text) else set()
        self.untracked = Untracked(repo, scratch / "untracked", expected, pinned, stopped)
        self._hook = scratch / "python"
        self._hook.mkdir()
        shutil.copyfile(import_hook.__file__, self._hook / "sitecustomize.py")
        self._pinned = pinned
        entries = (self.untracked.source(entry) for entry in self.untracked.entries)
        records = (folder / name for folder in filter(Path.is_dir, entries) for name in _RECORDS)
        self._spellings = spellings(repo, [text, *map(text_of, records)])
        self._scripts = [
            word
            for word in command[:2]
            if command[0] not in ("test", "[") and is_script(repo.cwd / word) and ".." not in word
        ]

    def tree(self, home: Path) -> Path:
        return home / self.repo.root.name

    def relocation(self, home: Path) -> Relocation:
        tree, untracked = self.tree(home), self.untracked
        moves = self.environments.moves(home) | dict.fromkeys(self._spellings, tree)
        for entry in untracked.entries:
            if (source := untracked.source(entry)) != self.repo.root / entry:
                moves[source] = tree / entry
        return Relocation(moves)

    def place(self, home: Path, relocation: Relocation) -> Place:
        tree = self.tree(home)
        cwd = tree / self.repo.cwd.relative_to(self.repo.root)
        env = checkout_environment()
        if not Path.home().is_relative_to(self.repo.root):
            env = {name: relocation.text(value) for name, value in env.items()}
        env |= self.environments.variables(home, env) | {
            "PWD": str(cwd),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(self._hook), env.get("PYTHONPATH")])),
            "GIT_CONFIG_GLOBAL": str(home / "gitconfig"),
            "NOISECT_CHECKOUT": str(self.repo.root),
            "NOISECT_WORKTREE": str(tree),
        }
        argv = list(map(relocation.text, anchored(self._command, self._build, self.repo)))
        build = in_shell(self._build and relocation.text(self._build))
        return Place(argv, cwd, env, build, [relocation.text(script) for script in self._scripts])

    def notes(self) -> list[str]:
        """Where the test sees more, or less, than the user might think."""
        repo = self.repo
        status = repo.git("--no-optional-locks", "status", "-z", "--no-renames", "-uno")
        edited = {repo.root / entry[3:] for entry in listed(status) if entry[0] != "A"}
        edited -= {path for path in edited if {path, *path.parents} & set(self._pinned)}
        entries = {repo.root / entry for entry in self.untracked.entries}
        sentences = {
            "Every commit is tested with your {}.": {
                *self._pinned,
                *(p for p in filter(is_script, self._reached) if {p, p.parent} & entries),
            },
            "Your uncommitted edits to {} are not tested: each commit's own version is. To use "
            "yours, name it with --copy.": edited & self._reached,
            "Tests do not see {}, which would take long to copy. If they need it, name it with "
            "--copy.": {repo.root / entry for entry in self.untracked.left_out},
        }
        return [text.format(_names(paths, repo)) for text, paths in sentences.items() if paths]


def input_digests(
    repo: Repository, words: Sequence[str], pinned: Sequence[Path]
) -> dict[Path, str]:
    """A digest of each file that the test takes from the user, and not from the commit."""
    unignored = repo.git("ls-files", "-z", "--others", "--exclude-standard")
    written = {repo.root / name for name in listed(unignored)}
    committed = repo.git("ls-tree", "-z", "-r", "--name-only", "HEAD")
    inputs = {p for p in reached(words, repo.cwd) if p in written or is_script(p)}
    inputs |= {*repo.root.glob(".env*"), *repo.cwd.glob(".env*")}
    tracked = {f"{repo.root}/{name}" for name in listed(committed)}
    inputs = {path for path in inputs if str(path) not in tracked}
    for path in pinned:
        inputs |= {path, *(p for p in path.rglob("*") if "__pycache__" not in p.parts)}
    return digests(p for p in inputs if p.is_file() and p.stat().st_size <= _LARGEST_INPUT)


def _names(paths: Iterable[Path], repo: Repository) -> str:
    return listing(sorted(str(path.relative_to(repo.root)) for path in paths))


def _refuse_if_it_returns(script: Path, repo: Repository) -> None:
    if script.is_relative_to(repo.root) or not is_script(script):
        return
    checkout = "|".join(re.escape(str(root)) for root in spellings(repo))
    if re.search(rf"""\b(cd|pushd)\s+["']?({checkout})(?![\w.-])""", text_of(script)):
        raise InputError(
            f"{script} changes directory to {repo.root}, so it would test your checkout at every "
            "commit. Remove that `cd`, or use --in-place."
        )
