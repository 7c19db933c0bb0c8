"""Putting a name, a number or a list of items in place of `{}`. Every command does it here.

A plain name may go anywhere. Any other goes only where `receivers` knows it to be data.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from noisect.errors import InputError
from noisect.probes.process.receivers import SHELLS, doubt
from noisect.probes.process.shell_script import ShellScript

_HOLE = re.compile(r"\{\{\}\}|\{\}")  # {{}} is a literal {}
_PLAIN = re.compile(r"[\w@%+=:,./-]+")
_SSH_TAKES_VALUE = re.compile(r"-[46AaCfGgKkMNnqsTtVvXxYy]*[BbcDEeFIiJLlmOoPpQRSWw]")


class Template:
    """A command with `{}` in it."""

    def __init__(self, argv: Sequence[str]) -> None:
        self._argv = list(argv)
        self._words, self._script_at = _with_script(self._argv)
        self._script = None
        if self._script_at is not None and _has_hole(self._words[self._script_at]):
            self._script = ShellScript(self._words[self._script_at])
        self._without_literals = [_put(word, "{}", "") for word in self._words]
        self._accepted: set[str] = set()
        self.has_hole = any(map(_has_hole, argv))

    @classmethod
    def shell(cls, script: str) -> "Template":
        """A command that was given as one string."""
        return cls(["sh", "-c", script])

    def fill(self, value: str | float | Sequence[str], *, trusted: bool = False) -> list[str]:
        """The arguments to run. With a list, a word that holds `{}` is repeated for each item.

        Set `trusted` for a value that noisect made, such as the path of its own file.
        """
        items = [str(value)] if isinstance(value, str | int | float) else list(value)
        if not trusted:
            self.check(items, options=True)
        if len(items) == 1 and _PLAIN.fullmatch(items[0]):
            return [_put(word, items[0]) for word in self._argv]
        argv = []
        for place, word in enumerate(self._words):
            if not _has_hole(word):
                argv.append(_put(word, ""))
            elif self._script and place == self._script_at:
                argv.append(self._script.filled(items))
            else:
                argv += [_put(word, item) for item in items]
        return argv

    def check(self, names: Iterable[str], *, options: bool = False) -> None:
        """Refuse names that would not stay names. Set `options` if they may be flags."""
        for name in names:
            if name not in self._accepted and not _PLAIN.fullmatch(name):
                if where := doubt(name, self._without_literals, self._script_at, self._script):
                    raise InputError(
                        f"{name!r} holds characters that could be read as code in {where!r}. Move "
                        'that into a script that takes the name as "$1", and run `./my-script {}`. '
                        "Or pass it in a variable: `env NAME={} COMMAND`."
                    )
                self._accepted.add(name)
            if name.startswith("-") and not options and self._reads_as_option():
                raise InputError(
                    f"{name!r} begins with a dash, so the command would take it for an option. "
                    "Correct the name, or put -- before {} in the command."
                )

    def _reads_as_option(self) -> bool:
        commands = [self._without_literals, *(self._script.commands if self._script else [])]
        return any(
            word.startswith("{}") and "--" not in words[:place]
            for words in commands
            for place, word in enumerate(words)
        )


def _has_hole(word: str) -> bool:
    return "{}" in _HOLE.findall(word)


def _put(word: str, item: str, literal: str = "{}") -> str:
    return _HOLE.sub(lambda hole: item if hole[0] == "{}" else literal, word)


def _with_script(argv: list[str]) -> tuple[list[str], int | None]:
    """The words, and the place of the one that a shell runs. ssh joins its command into one."""
    for start, word in enumerate(argv):
        program, place = PurePath(word).name, start + 1
        if program == "ssh":
            while place < len(argv) and argv[place].startswith("-"):
                place += 2 if _SSH_TAKES_VALUE.fullmatch(argv[place]) else 1
            remote = argv[place + 1 :]
            if remote and not remote[0].startswith("-"):
                return [*argv[: place + 1], " ".join(remote)], place + 1
            break
        if program in SHELLS:
            asked = False
            while place < len(argv) and argv[place].startswith(("-", "+")):
                asked |= bool(re.fullmatch(r"-[a-zA-Z]*c[a-zA-Z]*", argv[place]))
                takes_value = re.fullmatch(r"[-+][a-zA-Z]*[oO]|--rcfile|--init-file", argv[place])
                place += 2 if takes_value else 1
            if asked and place < len(argv):
                return argv, place
    return argv, None
