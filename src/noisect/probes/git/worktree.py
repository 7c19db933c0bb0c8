"""One worktree of our own, with its submodules."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from noisect.errors import NoisectError
from noisect.probes.git.repository import GitError, Repository, git, listed, neutral_environment
from noisect.probes.git.staleness import outdate_products

_SUBMODULE_MODE = "160000"


class Worktree:
    def __init__(self, repo: Repository, path: Path) -> None:
        self._repo = repo
        self.path = path
        self._submodules: dict[Path, set[str]] = {}
        self._unreachable: set[Path] = set()

    @property
    def exists(self) -> bool:
        return (self.path / ".git").exists()

    def create(self, commit: str) -> None:
        remove_worktree(self._repo, self.path)
        self._repo.git("worktree", "add", "--quiet", "--detach", "--no-checkout", self.path, commit)

    def check_out(self, commit: str) -> list[str]:
        """Hold the commit's files, and beyond them only ignored ones. Returns the former."""
        return self._fill(self.path, commit, self._repo.git_dir)

    def _fill(self, tree: Path, commit: str, source: Path) -> list[str]:
        started = time.time()
        git(tree, "checkout", "--quiet", "--force", "--detach", commit, "--")
        files, submodules = [f"{tree}/.git"], {}
        for entry in listed(git(tree, "ls-files", "-z", "--stage")):
            details, _, name = entry.partition("\t")
            if details.startswith(_SUBMODULE_MODE):
                submodules[name] = details.split()[1]
            else:
                files.append(f"{tree}/{name}")
        # Git leaves a former submodule's files, even where an ordinary folder takes its place.
        if former := self._submodules.get(tree, set()) - set(submodules):
            for name in former:
                delete_folder(tree / name)
            git(tree, "reset", "--quiet", "--hard")
        self._submodules[tree] = set(submodules)
        git(tree, "clean", "-ffdq", "--exclude=__pycache__")
        outdate_products(tree, started)
        for name, pinned in submodules.items():
            files += self._fill_submodule(tree, name, pinned, source)
        return files

    def _fill_submodule(self, tree: Path, name: str, commit: str, parent: Path) -> list[str]:
        folder = tree / name
        users = self._repo.root / folder.relative_to(self.path)
        if folder in self._unreachable:
            return []
        source = parent / "modules" / _module_name(tree, name)
        if not source.exists() and (users / ".git").exists():
            source = Path(git(users, "rev-parse", "--absolute-git-dir"))
        if source.exists() and not (folder / ".git").exists():
            git(tree, "clone", "--quiet", "--shared", "--no-checkout", "--", source, folder)
            git(folder, "remote", "set-url", "origin", _origin(source))
        if not _has_commit(folder, commit):
            try:
                # Without --init, which would write to the user's configuration.
                update = ("submodule", "update", "--checkout", "--force", "--", name)
                quietly = neutral_environment() | {"GIT_TERMINAL_PROMPT": "0"}
                git(tree, "-c", "submodule.active=.", *update, env=quietly)
            except GitError as error:
                if users.is_dir() and not any(users.iterdir()):
                    self._unreachable.add(folder)  # The user does without it too.
                    return []
                raise NoisectError(
                    f"The submodule {name} lacks commit {commit[:12]}. Fetch that commit in "
                    f"{users}, and run the same command again.\n{error}"
                ) from None
        return self._fill(folder, commit, source) if _has_commit(folder, commit) else []


def _module_name(tree: Path, path: str) -> str:
    with suppress(GitError):
        query = ("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
        for entry in listed(git(tree, *query)):
            key, _, value = entry.partition("\n")
            if value == path:
                return key.removeprefix("submodule.").removesuffix(".path")
    return path


def _origin(git_dir: Path) -> str:
    query = ("--file", git_dir / "config", "--default", git_dir, "remote.origin.url")
    return git(Path(git_dir.anchor), "config", *query)


def _has_commit(folder: Path, commit: str) -> bool:
    try:
        git(folder, "--git-dir=.git", "cat-file", "-e", commit)
    except GitError:
        return False
    return True


def remove_worktree(repo: Repository, path: Path) -> None:
    """Remove just this one: `git worktree prune` could take one of the user's too."""
    delete_folder(path)
    with suppress(GitError):  # Git never knew of it.
        repo.git("worktree", "remove", "--force", "--force", path)


def delete_folder(path: Path) -> None:
    if path.is_symlink():
        return
    shutil.rmtree(path, ignore_errors=True)
    # What is left lies in folders that a test made read-only.
    for parent, folders, _ in os.walk(path):
        for folder in (Path(parent), *(Path(parent, name) for name in folders)):
            if not folder.is_symlink():
                with suppress(OSError):
                    folder.chmod(0o700)
    shutil.rmtree(path, ignore_errors=True)
