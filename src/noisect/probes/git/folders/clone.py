"""A clone of our own, with its submodules.

It borrows the user's objects, which git only reads. It shares no ref, stash, index or setting.
"""

import os
import re
import shutil
import time
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from noisect.errors import NoisectError
from noisect.probes.git.folders.scratch import delete
from noisect.probes.git.folders.settings import Settings
from noisect.probes.git.repository import (
    SUBMODULE_MODE,
    GitError,
    git,
    listed,
    named_submodules,
    neutral_environment,
)
from noisect.probes.git.staleness import outdate_products

# What a checkout needs of a git directory, beyond objects, refs and settings.
_SHARED_FILES = ("shallow", "info/exclude", "info/attributes", "info/grafts", "git-crypt")


class Origin:
    """One of the user's repositories, read once for all of its clones."""

    def __init__(self, git_dir: Path) -> None:
        self.git_dir = git_dir
        self.settings = Settings(git_dir)
        asked = ("--show-object-format", "--path-format=absolute", "--git-common-dir")
        self.object_format, common_dir = self._git("rev-parse", *asked).split("\n", 1)
        self.common_dir = Path(common_dir)

    @cached_property
    def refs(self) -> bytes:
        """Branches and tags, which tests read for a version, in the format of `packed-refs`."""
        kinds = ("refs/heads", "refs/tags", "refs/remotes", "refs/replace", "refs/notes")
        refs = self._git("for-each-ref", "--format=%(objectname) %(refname)", *kinds)
        return os.fsencode(refs and f"{refs}\n")

    def _git(self, *args: str) -> str:
        return git(self.git_dir, f"--git-dir={self.git_dir}", f"--work-tree={self.git_dir}", *args)


class Clone:
    """`checkout` is its twin among the user's folders. `kept` paths outlast every switch."""

    def __init__(self, origin: Origin, checkout: Path, path: Path, kept: Collection[Path]) -> None:
        self.path = path
        self._origin, self._checkout, self._kept = origin, checkout, kept
        self._git_dir = path / ".git"
        self._submodules: dict[str, Clone | None] = {}

    def check_out(self, commit: str) -> list[str]:
        """Hold the commit's files, and beyond them only ignored ones. Returns the former."""
        if not self._git_dir.is_dir():
            self._create()
        try:
            return self._fill(commit)
        except GitError:  # A test may have left a lock, or worse.
            delete(self.path)
            self._create()
            return self._fill(commit)

    def git(self, *args: str | Path) -> str:
        # Without these, a clone that a test has wrecked would give way to a repository above it.
        located = {"GIT_DIR": str(self._git_dir), "GIT_WORK_TREE": str(self.path)}
        return git(self.path, *args, env=neutral_environment() | located)

    def _create(self) -> None:
        origin, git_dir = self._origin, self._git_dir
        delete(git_dir)
        self._submodules.clear()
        self.path.mkdir(parents=True, exist_ok=True)
        env = neutral_environment() | {"GIT_DEFAULT_REF_FORMAT": "files"}
        git(self.path, "init", "--template=", f"--object-format={origin.object_format}", env=env)
        (git_dir / "objects/info/alternates").write_bytes(bytes(origin.common_dir / "objects"))
        (git_dir / "packed-refs").write_bytes(origin.refs)
        with (git_dir / "config").open("ab") as config:
            config.write(origin.settings.local_text(git_dir / "hooks"))
        (git_dir / "info").mkdir()
        sources = {name: origin.common_dir / name for name in _SHARED_FILES}
        sources["info/sparse-checkout"] = origin.git_dir / "info/sparse-checkout"
        for name, source in sources.items():
            if source.exists():
                (shutil.copytree if source.is_dir() else shutil.copyfile)(source, git_dir / name)
        with (git_dir / "info/exclude").open("ab") as exclude:
            inside = (path for path in self._kept if path.is_relative_to(self.path))
            exclude.writelines(_exactly(path.relative_to(self.path)) for path in inside)

    def _fill(self, commit: str) -> list[str]:
        started = time.time()
        self.git("checkout", "--quiet", "--force", "--detach", commit, "--")
        files, pinned = [f"{self._git_dir}/HEAD"], {}
        for entry in listed(self.git("ls-files", "-z", "--stage")):
            details, _, name = entry.partition("\t")
            if details.startswith(SUBMODULE_MODE):
                pinned[name] = details.split()[1]
            else:
                files.append(f"{self.path}/{name}")
        # Git leaves a former submodule's files, even where an ordinary folder takes its place.
        if former := self._submodules.keys() - pinned.keys():
            for name in former:
                del self._submodules[name]
                if (self.path / name).resolve() == self.path / name:
                    delete(self.path / name)
            self.git("reset", "--quiet", "--hard")
        self.git("clean", "-ffdq", "--exclude=__pycache__")
        outdate_products(self.path, started)
        for name, at in pinned.items():
            if (self.path / name).is_dir():  # A sparse checkout may leave it out.
                files += self._fill_submodule(name, at)
        return files

    def _fill_submodule(self, name: str, commit: str) -> list[str]:
        users = self._checkout / name
        try:
            if name not in self._submodules:
                self._submodules[name] = None
                origin = Origin(self._users_git_dir(name) or self._fetched(name))
                self._submodules[name] = Clone(origin, users, self.path / name, self._kept)
            clone = self._submodules[name]
            return clone.check_out_or_fetch(commit) if clone else []
        except GitError as error:
            if users.is_dir() and not any(users.iterdir()):
                return []  # The user does without it too.
            raise NoisectError(
                f"The submodule {name} lacks commit {commit[:12]}. Fetch that commit in "
                f"{users}, and run the same command again.\n{error}"
            ) from None

    def check_out_or_fetch(self, commit: str) -> list[str]:
        try:
            return self.check_out(commit)
        except GitError:
            self.git("fetch", "--quiet", "origin", commit)
            return self._fill(commit)

    def _users_git_dir(self, name: str) -> Path | None:
        if (self._checkout / name / ".git").exists():
            return Path(git(self._checkout / name, "rev-parse", "--absolute-git-dir"))
        stored = self._origin.git_dir / "modules" / self._module_name(name)
        return stored if stored.exists() else None

    def _fetched(self, name: str) -> Path:
        """The git directory of a submodule that the user never cloned, from its remote."""
        update = ("submodule", "update", "--init", "--checkout", "--force", "--", name)
        git(self.path, *update, env=neutral_environment() | {"GIT_TERMINAL_PROMPT": "0"})
        return Path(git(self.path / name, "rev-parse", "--absolute-git-dir"))

    def _module_name(self, path: str) -> str:
        return next((name for name, at in named_submodules(self.git) if at == path), path)


def _exactly(name: Path) -> bytes:
    """A line for an ignore file that matches this one path."""
    return b"\n/" + re.sub(rb"[][*?\\ ]", rb"\\\g<0>", bytes(name)).replace(b"\n", b"?")
