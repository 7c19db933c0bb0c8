"""Turning paths into the user's folders into paths into a test folder."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from noisect.probes.git.repository import Repository
from noisect.probes.git.staleness import folders_of

# A path starts a word, follows a flag such as -I, or follows file://.
_STARTS = r"(?:(?<![\w./-])|(?<=-[A-Za-z])|(?<=://))"
_ENDS = r"(?![\w-]|\.\w)"
_ABSOLUTE = re.compile(r"""(?<![\w.])(?:/[^\s/:;,"'()]+)+""")
_OUTWARD = re.compile(r"\.\./[\w./-]+")
_SPACES = (" ", "\\ ", "$ ", "%20")  # as is, and in a Makefile, a Ninja file and a URL


class Relocation:
    """`moves` gives each folder's new place. The longest that fits a path applies."""

    def __init__(self, moves: Mapping[Path, Path]) -> None:
        self._given = moves
        self._moves = {
            str(old).replace(" ", space): str(new).replace(" ", space)
            for space in reversed(_SPACES)
            for old, new in moves.items()
        }
        self._marks = [os.fsencode(old) for old in self._moves]
        olds = sorted(self._moves, key=len, reverse=True)
        self._pattern = re.compile(f"{_STARTS}(?:{'|'.join(map(re.escape, olds))}){_ENDS}")

    def including(self, moves: Mapping[Path, Path]) -> "Relocation":
        return Relocation({**self._given, **moves})

    def text(self, text: str) -> str:
        return self._pattern.sub(lambda old: self._moves[old[0]], text) if self._moves else text

    def content(self, content: bytes) -> bytes:
        """A file's content. A binary one stays as it is, since its offsets would shift."""
        if not any(mark in content for mark in self._marks) or b"\0" in content:
            return content
        return os.fsencode(self.text(os.fsdecode(content)))


def spellings(repo: Repository, texts: Iterable[str] = ()) -> list[Path]:
    """The checkout's path, and those in our variables or these texts that lead there by a link."""
    found = {path for text in (*os.environ.values(), *texts) for path in _ABSOLUTE.findall(text)}
    found.add(os.environ.get("PWD", "/"))
    aliases = sorted(p for p in folders_of(f"{path}/" for path in found) if _leads_to(p, repo.root))
    return list(dict.fromkeys([repo.root, *map(Path, aliases)]))


def _leads_to(path: str, root: Path) -> bool:
    try:
        return os.path.normpath(path) == path and root.samefile(path)
    except OSError:
        return False


def anchored(command: Sequence[str], build: str | None, repo: Repository) -> list[str]:
    """The command, with relative paths that lead out of the checkout as absolute ones.

    Those that the build names too, such as ../build, are the test folder's own.
    """
    built = {_first_step_out(word) for word in _OUTWARD.findall(build or "")}

    def moved(word: str) -> str:
        path = Path(os.path.normpath(repo.cwd / word))
        leaves = word.startswith("../") and not path.is_relative_to(repo.root)
        return str(path) if leaves and _first_step_out(word) not in built else word

    return list(map(moved, command))


def _first_step_out(path: str) -> str:
    return next((part for part in path.split("/") if part != ".."), "")
