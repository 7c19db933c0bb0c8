"""Moving a command from the user's checkout to a worktree, with the untracked files it names."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from noisect.errors import InputError
from noisect.probes.git import import_hook
from noisect.probes.git.repository import Repository, listed, neutral_environment
from noisect.probes.git.staleness import folders_of

_SCRIPT_BYTES = 1_000_000
_NAMES_SHOWN = 5
_LONG_AGO = 10**9  # Older than any checkout, so that make rebuilds a copy that it can build.
_WORD = re.compile(r"""[^\s"'`=:;,|&<>(){}\[\]]+""")
_QUOTED = re.compile(r""""([^"\n]+)"|'([^'\n]+)'""")


class Relocation:
    def __init__(self, repo: Repository, command: Sequence[str], scratch: Path) -> None:
        self._repo = repo
        self._command = command
        self._hook = scratch / "python"
        self._hook.mkdir()
        shutil.copyfile(import_hook.__file__, self._hook / "sitecustomize.py")
        spellings = "|".join(re.escape(str(root)) for root in _spellings(repo))
        self._in_checkout = re.compile(
            rf"""(?<![\w./-])(?:{spellings})(?=(/[^\s:;"']*)|[\s:;"')]|$)"""
        )
        self._tracked = {repo.root / name for name in listed(repo.git("ls-files", "-z"))}
        self._named_tracked: set[Path] = set()
        self._links: set[Path] = set()
        self._copies: dict[Path, Path] = {}  # Taken once, so that later edits change no test.
        self._find_untracked(scratch / "untracked")

    def notes(self) -> list[str]:
        """Where the test sees more, or less, than the user might think."""
        status = self._repo.git("--no-optional-locks", "status", "-z", "--no-renames", "-uno")
        edited = {self._repo.root / entry[3:] for entry in listed(status)}
        sentences = {
            "Every commit is tested with your untracked {}.": set(self._copies),
            "Your uncommitted edits to {} are not tested: each commit's own version is. To use "
            "yours, copy it to a new name and run that.": edited & self._named_tracked,
        }
        return [text.format(self._names(paths)) for text, paths in sentences.items() if paths]

    def _names(self, paths: set[Path]) -> str:
        names = sorted(str(path.relative_to(self._repo.root)) for path in paths)
        more = len(names) - _NAMES_SHOWN
        return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")

    def argv(self, tree: Path) -> list[str]:
        return [self._moved(self._anchored(argument), tree) for argument in self._command]

    def cwd(self, tree: Path) -> Path:
        return tree / self._repo.cwd.relative_to(self._repo.root)

    def env(self, tree: Path) -> dict[str, str]:
        env = neutral_environment()
        if not Path.home().is_relative_to(self._repo.root):
            env = {name: self._moved(value, tree) for name, value in env.items()}
        env.pop("PYTHONPYCACHEPREFIX", None)  # Bytecode must lie where a switch can remove it.
        return env | {
            "PWD": str(self.cwd(tree)),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(self._hook), env.get("PYTHONPATH")])),
            "NOISECT_CHECKOUT": str(self._repo.root),
            "NOISECT_WORKTREE": str(tree),
        }

    def furnish(self, tree: Path, tracked: Sequence[str]) -> list[str]:
        """Add the untracked files, unless the commit has its own. Returns their paths."""
        self.cwd(tree).mkdir(parents=True, exist_ok=True)
        added = []
        for original in (*self._links, *self._copies):
            target = tree / original.relative_to(self._repo.root)
            if str(target) in tracked or target.is_dir():
                continue
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            added.append(str(target))
            if original in self._links:
                target.symlink_to(original)
                continue
            shutil.copy(self._copies[original], target)
            if (text := _script(target)) != (moved := self._moved(text, tree)):
                target.write_bytes(os.fsencode(moved))
            os.utime(target, (_LONG_AGO, _LONG_AGO))
        return added

    def _moved(self, text: str, tree: Path) -> str:
        """The text, with its absolute paths into the checkout pointing at the worktree."""

        def replace(match: re.Match[str]) -> str:
            path = Path(f"{self._repo.root}{match[1] or ''}")
            return match[0] if self._environment_of(path) else str(tree)

        return self._in_checkout.sub(replace, text)

    def _anchored(self, argument: str) -> str:
        """A relative path that leads out of the checkout, as an absolute one."""
        if argument.startswith("../"):
            path = _normal(self._repo.cwd / argument)
            if not path.is_relative_to(self._repo.root):
                return str(path)
        return argument

    def _environment_of(self, path: Path) -> Path | None:
        root = self._repo.root
        inside = (p for p in reversed((path, *path.parents)) if root in p.parents)
        return next((p for p in inside if import_hook.is_environment(str(p))), None)

    def _find_untracked(self, store: Path) -> None:
        """Follow names from the command to scripts, and from those to what they name."""
        root, cwd = self._repo.root, self._repo.cwd
        # Personal ignore lists hide personal scripts, so only the project's own count here.
        others = self._repo.git("ls-files", "-z", "--others", "--exclude-per-directory=.gitignore")
        unignored = {root / name for name in listed(others)}
        tracked_folders = folders_of(map(str, self._tracked))
        named = {path for argument in self._command for path in self._paths_in(argument, {cwd})}
        # An ignored file is most often a product of the user's build: only the command may ask.
        wanted = unignored | named
        pending, seen = sorted(named), set(named)
        store.mkdir()
        while pending:
            path = pending.pop()
            found: set[Path] = set()
            if not path.is_relative_to(root):
                self._refuse_if_it_returns(path)
            elif environment := self._environment_of(path):
                if environment.name != ".git":
                    self._links.add(environment)
            elif not self._tracked.isdisjoint((path, *path.parents)):  # A parent: a submodule.
                self._named_tracked.add(path)
            elif path.is_dir():
                if str(path) not in tracked_folders:
                    found = {file for file in unignored if path in file.parents}
            elif path in wanted and not _is_program(path):
                self._copies[path] = Path(shutil.copy(path, store / str(len(self._copies))))
                found = set(self._paths_in(_script(path), {cwd, path.parent}))
                found |= {folder / "conftest.py" for folder in path.parents} & unignored
            pending += (new for new in found - seen if new.is_relative_to(root))
            seen |= found

    def _paths_in(self, text: str, folders: set[Path]) -> Iterator[Path]:
        text = self._in_checkout.sub(lambda _: str(self._repo.root), text)
        quoted = ("".join(groups) for groups in _QUOTED.findall(text))
        words = {text.partition("::")[0], *quoted, *_WORD.findall(text)}
        # "$here/data.txt" and "$(dirname "$0")/data.txt" name data.txt.
        words |= {word.partition("/")[2] for word in words if word.startswith(("$", "/"))}
        for word in filter(None, words):
            for name in (word, f"{word.replace('.', '/')}.py"):
                for folder in folders:
                    with suppress(OSError):  # Too long to be a name.
                        path = _normal(folder / name)
                        if path.is_file() or path.is_dir():
                            yield path

    def _refuse_if_it_returns(self, script: Path) -> None:
        if re.search(rf"""\bcd\s+["']?{self._in_checkout.pattern}""", _script(script)):
            raise InputError(
                f"{script} changes directory to {self._repo.root}, so it would test your checkout "
                "at every commit. Remove that `cd`, or use --in-place."
            )


def _spellings(repo: Repository) -> list[Path]:
    """The checkout's path, and the shell's name for it if that goes through a symbolic link."""
    shell = Path(os.environ.get("PWD", repo.cwd))
    aliases = [p for p in (shell, *shell.parents) if p.is_absolute() and p.resolve() == repo.root]
    return [repo.root, *aliases]


def _normal(path: Path) -> Path:
    return Path(os.path.normpath(path))


def _script(path: Path) -> str:
    """A file's text, or nothing if it is too large or too binary to be a script."""
    if not path.is_file() or path.stat().st_size > _SCRIPT_BYTES or not os.access(path, os.R_OK):
        return ""
    content = path.read_bytes()
    return "" if b"\0" in content else os.fsdecode(content)


def _is_program(path: Path) -> bool:
    """A compiled program was built from the user's code, and must not stand in for a commit's."""
    return os.access(path, os.X_OK) and not _script(path)
