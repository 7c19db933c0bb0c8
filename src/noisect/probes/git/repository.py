"""The user's repository, and the one way in which git is run."""

import os
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from noisect.errors import InputError, NoisectError

# Set by hooks and aliases. They would point git at the user's repository from any directory.
_LOCATION_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_CONFIG",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_INTERNAL_SUPER_PREFIX",
        "GIT_NAMESPACE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_QUARANTINE_PATH",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)
# All that can be set off by checking out, staging, committing, fetching or changing a ref.
_HOOK_EVENTS = (
    "commit-msg",
    "post-checkout",
    "post-commit",
    "post-index-change",
    "post-merge",
    "post-rewrite",
    "pre-auto-gc",
    "pre-commit",
    "prepare-commit-msg",
    "reference-transaction",
)
# Git hands these on to the commands that it starts, also in submodules.
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    *(f"hook.{event}.enabled=false" for event in _HOOK_EVENTS),
    "core.fsmonitor=",  # Older git would take "false" for a program.
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
)
_OPTIONS = tuple(word for setting in _SETTINGS for word in ("-c", setting))
_FALSE = "NOISECT_FALSE"  # A variable for --config-env, which unlike -c allows "=" in a name.
_hook_switches: dict[tuple[Path, str | None], list[str]] = {}


class GitError(NoisectError):
    """Git refused a command."""


SUBMODULE_MODE = "160000"


def neutral_environment() -> dict[str, str]:
    """Our environment, in which git finds its repository from the working directory."""
    return {name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES}


def git(cwd: Path, *args: str | Path, env: Mapping[str, str] | None = None, feed: str = "") -> str:
    """Run git without the user's hooks, and return its output less the last newline."""
    env = {**(neutral_environment() if env is None else env), _FALSE: "false"}
    done = _run(cwd, [*_OPTIONS, *_switches_for_named_hooks(cwd, env), *args], env, feed)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip()
        raise GitError(f"`git {' '.join(map(str, args))}` failed: {reason}")
    return os.fsdecode(done.stdout).removesuffix("\n")


def _switches_for_named_hooks(cwd: Path, env: Mapping[str, str]) -> list[str]:
    """Git 2.54 turns off a hook in its config only by name. The names are read once a folder."""
    where = (cwd, env.get("GIT_DIR"))
    if where not in _hook_switches:
        query = ["config", "-z", "--name-only", "--get-regexp", r"^hook\..+\.event$"]
        keys = listed(os.fsdecode(_run(cwd, query, env).stdout))
        hooks = sorted({key.removesuffix(".event") for key in keys})
        _hook_switches[where] = [f"--config-env={hook}.enabled={_FALSE}" for hook in hooks]
    return _hook_switches[where]


def _run(
    cwd: Path, args: Sequence[str | Path], env: Mapping[str, str], feed: str = ""
) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["git", "-C", cwd, *args],
            input=os.fsencode(feed),
            capture_output=True,
            env=env,
            start_new_session=True,  # Ctrl-C must not leave half a checkout.
        )
    except FileNotFoundError:
        raise NoisectError("git was not found. Install it, or add it to PATH.") from None


def listed(output: str) -> list[str]:
    """The entries that git printed under -z."""
    return output.split("\0")[:-1]


def named_submodules(run_git: Callable[..., str]) -> list[tuple[str, str]]:
    """The (name, path) of each submodule in the .gitmodules of the tree that `run_git` acts on."""
    query = ("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..+\.path$")
    try:
        settings = [setting.partition("\n") for setting in listed(run_git(*query))]
    except GitError:  # It names none.
        return []
    return [(key.removeprefix("submodule.").removesuffix(".path"), at) for key, _, at in settings]


@dataclass(frozen=True)
class Commit:
    hash: str
    subject: str
    author: str
    date: str


@dataclass(frozen=True)
class Repository:
    root: Path
    cwd: Path
    git_dir: Path
    common_dir: Path

    @classmethod
    def discover(cls, cwd: Path | str) -> Self:
        """The repository whose checkout holds `cwd`."""
        cwd = Path(cwd).resolve()
        asked = ("--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
        try:
            found = git(cwd, "rev-parse", *asked, env=os.environ)
        except GitError as error:
            reason = str(error).partition("failed: ")[2]
            raise InputError(
                f"{cwd} is not in a git checkout that can be used ({reason}). "
                "Run noisect from the project that you want to search."
            ) from None
        if found.startswith("--path-format"):
            raise NoisectError("noisect needs git 2.31 or later. Please upgrade git.")
        root, git_dir, common_dir = (Path(line).resolve() for line in found.split("\n"))
        return cls(root, cwd if cwd.is_relative_to(root) else root, git_dir, common_dir)

    @property
    def state_dir(self) -> Path:
        """Where journals go: out of reach of `git status` and `git clean`."""
        return self.common_dir / "noisect"

    @property
    def shallow_commits(self) -> set[str]:
        """The commits whose parents a shallow clone left out."""
        file = self.common_dir / "shallow"
        return set(file.read_text().split()) if file.exists() else set()

    def git(self, *args: str | Path, cwd: Path | None = None, feed: str = "") -> str:
        """Run git on the user's checkout, at its root unless told otherwise."""
        located = {"GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(self.root)}
        return git(cwd or self.root, *args, env=neutral_environment() | located, feed=feed)

    def resolve(self, revision: str) -> str:
        """The full hash of the commit that a revision names."""
        verify = ("rev-parse", "--verify", "--quiet", "--end-of-options")
        with suppress(GitError):
            # Two steps, because a revision such as ":/message" takes no suffix.
            commit = self.git(*verify, self.git(*verify, revision) + "^{commit}")
            if not commit.startswith("^"):
                return commit
        advice = (
            "This is a shallow clone: run `git fetch --unshallow --tags` and try again."
            if self.shallow_commits
            else "Give one branch, tag or hash; `git fetch --tags` may bring a missing one."
        )
        raise InputError(f"{revision!r} names no commit in this repository. {advice}")

    def describe(self, commit: str) -> Commit:
        layout = "--format=%H%x00%s%x00%an%x00%as"
        raw = self.git("log", "-1", "--no-show-signature", "--encoding=UTF-8", layout, commit, "--")
        return Commit(*os.fsencode(raw).decode(errors="replace").split("\0", 3))
