"""Turning paths into the user's folders into paths into a test folder."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from noisect.probes.git.repository import Repository

# A path starts a word, follows a flag such as -I, or follows file://.
_STARTS = r"(?:(?<![\w./-])|(?<=-[A-Za-z])|(?<=://))"
_ENDS = r"(?![\w-]|\.\w)"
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


def spellings(repo: Repository) -> list[Path]:
    """The checkout's path, and the shell's name for it if that goes through a symbolic link."""
    shell = Path(os.environ.get("PWD", repo.cwd))
    aliases = [p for p in (shell, *shell.parents) if p.is_absolute() and p.resolve() == repo.root]
    return list(dict.fromkeys([repo.root, *aliases]))


def anchored(argument: str, repo: Repository) -> str:
    """A relative path that leads out of the checkout, as an absolute one."""
    if argument.startswith("../"):
        path = Path(os.path.normpath(repo.cwd / argument))
        if not path.is_relative_to(repo.root):
            return str(path)
    return argument
