"""Putting a name, a number or a list of items in place of `{}`. Every command does it here.

A shell is never given a name as code. The name is assigned to a variable ahead of the script, and
`{}` becomes that variable, whose value a shell does not parse. Where a second program would parse
it, only plain names are let through.
"""

import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from noisect.errors import InputError

_HOLE = re.compile(r"\{\{\}\}|\{\}")  # {{}} is a literal {}
_PLAIN = re.compile(r"[\w@%+=:,./-]+")
_SHELLS = {"ash", "bash", "dash", "ksh", "mksh", "sh", "zsh"}
# These hand their arguments to a shell.
_RELAYS = {"clush", "eval", "parallel", "pdsh", "pssh", "rsh", "ssh", "su", "trap", "watch"}
_CODE_FOLLOWS = {"-c", "-e", "--command", "--eval"}
_SSH_TAKES_VALUE = re.compile(r"-[46AaCfGgKkMNnqsTtVvXxYy]*[BbcDEeFIiJLlmOoPpQRSWw]")
# Here-documents, arithmetic, backquotes and the like have quoting rules of their own.
_UNTRACKED = re.compile(r"<<|\(\(|\[\[|\$\[|`|\$'|\$\{[^}]*\{\}")
_SCRIPT_TOKEN = re.compile(r"\{\{\}\}|\{\}|\$\(|.", re.DOTALL)


class Template:
    """A command with `{}` in it."""

    def __init__(self, argv: Sequence[str]) -> None:
        self._words, self._script = _with_script(list(argv))
        self._argv = list(argv)
        self.has_hole = any(map(_has_hole, argv))

    @classmethod
    def shell(cls, script: str) -> "Template":
        """A command that was given as one string."""
        return cls(["sh", "-c", script])

    def fill(self, value: str | float | Sequence[str]) -> list[str]:
        """The arguments to run. With a list, a word that holds `{}` is repeated for each item."""
        items = [str(value)] if isinstance(value, str | int | float) else list(value)
        self._refuse_code(items)
        if len(items) == 1 and _PLAIN.fullmatch(items[0]):
            return [_put(word, items[0]) for word in self._argv]
        argv = []
        for place, word in enumerate(self._words):
            if not _has_hole(word):
                argv.append(_put(word, ""))
            elif place == self._script:
                argv.append(_fill_script(word, items))
            else:
                argv += [_put(word, item) for item in items]
        return argv

    def check(self, names: Iterable[str], *, options: bool = False) -> None:
        """Refuse names that would not stay names. Set `options` if they may be flags."""
        for name in names:
            self._refuse_code([name])
            if name.startswith("-") and not options and self._reads_as_option():
                raise InputError(
                    f"{name!r} begins with a dash, so the command would take it for an option. "
                    "Correct the name, or put -- before {} in the command."
                )

    def _reads_as_option(self) -> bool:
        for place, word in enumerate(self._words):
            for part in re.split("[;&|\n]", word) if place == self._script else []:
                if re.search(r"""\s["']*\{\}""", part.partition(" -- ")[0]):
                    return True
            if word.startswith("{}") and "--" not in self._words[:place]:
                return True
        return False

    def _refuse_code(self, items: Sequence[str]) -> None:
        odd = next((item for item in items if not _PLAIN.fullmatch(item)), None)
        if odd is not None and (word := self._read_as_code()):
            raise InputError(
                f"{odd!r} holds characters that could be read as code in {word!r}. Move that "
                "into a script, and give it {} as an argument."
            )

    def _read_as_code(self) -> str | None:
        """A word whose `{}` is parsed by something that we cannot quote for."""
        for place, word in enumerate(self._words):
            if not _has_hole(word):
                continue
            before = [PurePath(earlier).name for earlier in self._words[:place]]
            if place == self._script:
                inside = {PurePath(part).name for part in re.findall(r"[\w./-]+", word)}
                nested = inside & (_SHELLS | _RELAYS | {"awk", "xargs"})
                quoted_code = re.search(r"""\s-[ce]\s+["'].*\{\}""", word, re.DOTALL)
                relayed = _RELAYS.intersection(before) - {"ssh"}
                if nested or quoted_code or relayed or _UNTRACKED.search(word):
                    return word
            elif word == "{}" and before[-1:] == ["ssh"] and not _RELAYS.intersection(before[:-1]):
                continue
            elif _RELAYS.intersection(before) or (word != "{}" and _CODE_FOLLOWS & {*before[-1:]}):
                return word
        return None


def _has_hole(word: str) -> bool:
    return "{}" in _HOLE.findall(word)


def _put(word: str, item: str) -> str:
    return _HOLE.sub(lambda hole: item if hole[0] == "{}" else "{}", word)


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
        if program in _SHELLS:
            asked = False
            while place < len(argv) and argv[place].startswith(("-", "+")):
                asked |= bool(re.fullmatch(r"-[a-zA-Z]*c[a-zA-Z]*", argv[place]))
                takes_value = re.fullmatch(r"[-+][a-zA-Z]*[oO]|--rcfile|--init-file", argv[place])
                place += 2 if takes_value else 1
            if asked:
                return argv, place
    return argv, None


def _fill_script(script: str, items: Sequence[str]) -> str:
    names = [f"noisect_{number}" for number in range(len(items))]
    values = '" "'.join(f"${{{name}}}" for name in names)
    fills = {"'": f"'\"{values}\"'", '"': values, "(": f'"{values}"' if items else "", "#": ""}
    parts = [f"{name}={shlex.quote(item)}; " for name, item in zip(names, items, strict=True)]
    inside, escaped, previous = ["("], False, " "
    for token in _SCRIPT_TOKEN.findall(script):
        context = inside[-1]
        if token == "{}":
            if escaped:
                parts[-1] = "\\\\" if context == '"' else ""
            parts.append(fills[context])
        else:
            parts.append("{}" if token == "{{}}" else token)
        if escaped:
            escaped = False
        elif token == {"(": ")", "#": "\n"}.get(context, context):
            inside = inside[:-1] or ["("]
        elif context in '("' and token in ("\\", "$("):
            escaped = token == "\\"
            inside += [] if escaped else ["("]
        elif context == "(" and (token in ("'", '"', "(") or (token == "#" and previous.isspace())):
            inside.append(token)
        previous = token
    return "".join(parts)
