"""The files that a command names: editing one changes the test as much as retyping it does."""

import hashlib
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

_SUFFIXES = {".bash", ".js", ".mjs", ".php", ".pl", ".py", ".r", ".rb", ".sh", ".ts", ".zsh"}
_ARGUMENT = re.compile(r"""[^\s"'=:;|&<>()]+""")
_WORD = re.compile(r"""[^\s"'`=:;,|&<>(){}\[\]]+""")
_QUOTED = re.compile(r""""([^"\n]+)"|'([^'\n]+)'""")
_LARGEST_SCRIPT = 1_000_000  # bytes
_MOST_FOLLOWED = 200  # Imports lead all over a project, and helpers lie near the command.
# Files that a tool reads without being told to.
_IMPLIED = {"make": "Makefile", "npm": "package.json", "pnpm": "package.json"}
_IMPLIED |= {"yarn": "package.json", "pytest": "conftest.py"}


def script_digests(command: Sequence[str], cwd: Path) -> dict[Path, str]:
    """A digest of each script in the command. The test may write to its other files."""
    words = {*command, *_ARGUMENT.findall(" ".join(command))}
    return digests(path.resolve() for word in words if is_script(path := cwd / word))


def helper_digests(command: Sequence[str], cwd: Path) -> dict[Path, str]:
    """A digest of each script that those lead to, and of the settings in `.env`."""
    return digests([*filter(is_script, reached(command, cwd)), cwd / ".env"])


def digests(paths: Iterable[Path]) -> dict[Path, str]:
    found = {}
    for path in paths:
        with suppress(OSError):
            if path.is_file():
                with path.open("rb") as file:
                    found[path] = hashlib.file_digest(file, "sha256").hexdigest()
    return found


def is_script(path: Path) -> bool:
    with suppress(OSError, ValueError):  # Most words name no file.
        if path.is_file():
            with path.open("rb") as file:
                return path.suffix.lower() in _SUFFIXES or file.read(2) == b"#!"
    return False


def is_shell(path: Path) -> bool:
    """Whether a file's words are commands."""
    return path.name == "Makefile" or (path.suffix in ("", ".sh", ".bash") and is_script(path))


def text_of(path: Path) -> str:
    """A file's text, or nothing if it is too large or too binary to be a script."""
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= _LARGEST_SCRIPT:
            content = path.read_bytes()
            return "" if b"\0" in content else os.fsdecode(content)
    return ""


def named(command: Sequence[str], cwd: Path) -> set[Path]:
    """The files and folders that the command itself names."""
    listing = cache(_names_in)
    return {path for argument in command for path in _paths_in(argument, {cwd}, listing)}


def reached(
    command: Sequence[str], cwd: Path, enters: Callable[[Path], bool] = lambda _: True
) -> set[Path]:
    """Those, and what their scripts name or import, as far as a reading of the words can tell."""
    listing = cache(_names_in)
    tools = {Path(word).name for word in _WORD.findall(" ".join(command))}
    recipes = {cwd / _IMPLIED[tool] for tool in tools & _IMPLIED.keys()}
    seen = named(command, cwd) | set(filter(Path.is_file, recipes))
    pending, followed = deque(sorted(seen)), 0
    while pending and followed < _MOST_FOLLOWED:
        path = pending.popleft()
        installed = {"node_modules", "site-packages"}.intersection(path.parts)
        if installed or not (path in recipes or is_script(path)) or not enters(path):
            continue
        followed += 1
        found = set(_paths_in(text_of(path), {cwd, path.parent}, listing))
        if path.suffix == ".py":
            found |= {f / "conftest.py" for f in path.parents if "conftest.py" in listing(f)}
        pending += sorted(found - seen)
        seen |= found
    return seen


def _paths_in(text: str, folders: set[Path], listing: Callable[[Path], set[str]]) -> Iterator[Path]:
    quoted = ("".join(groups) for groups in _QUOTED.findall(text))
    words = {text.partition("::")[0], *quoted, *_WORD.findall(text)}
    # "$here/data.txt" and "$(dirname "$0")/data.txt" name data.txt.
    words |= {word.partition("/")[2] for word in words if word.startswith(("$", "/"))}
    words |= {os.path.expanduser(os.path.expandvars(w)) for w in words if w.startswith(("$", "~"))}  # noqa: PTH111
    for word in filter(None, words):
        for name in (word, f"{word.replace('.', '/').lstrip('/')}.py", f"{word}.js"):
            for folder in folders:
                if name.startswith(("/", "./", "../")) or name.partition("/")[0] in listing(folder):
                    path = Path(os.path.normpath(folder / name))
                    if os.path.exists(path):  # noqa: PTH110 (a word may be too long for a name)
                        yield path


def _names_in(folder: Path) -> set[str]:
    try:
        return {path.name for path in folder.iterdir()}
    except OSError:
        return set()
