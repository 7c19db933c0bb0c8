"""A shell script with `{}` in it, filled so that the shell never parses a name.

The name is assigned to a variable ahead of the script, and `{}` becomes that variable.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_TOKEN = re.compile(r"\{\{\}\}|\{\}|\$\(|&?[<>]+[&|]?|.", re.DOTALL)
# Here-documents, arithmetic, backquotes and the like have quoting rules of their own.
_UNTRACKED = re.compile(
    r"""<<|\(\(|\[\[|\$\[|`|\$'|\\[<>&]|\$\{[^}]*\{\}|\$\{\}|>&\s*["']*\{\}|\$\(.*\bcase\b""",
    re.DOTALL,
)
# How a variable is written: within each kind of quotes, outside them, and in a comment.
_VARIABLE = {"'": "'\"%s\"'", '"': "%s", "(": '"%s"', "#": ""}
_ENDS = {"'": "'", '"': '"', "(": ")", "#": "\n"}
# What is no part of a word in each context.
_SYNTAX = {"'": "'", '"': '"\\', "(": "'\"\\#"}


class _Token(NamedTuple):
    text: str
    context: str  # the quote that is open, ( for none, or # in a comment
    escaped: bool


class ShellScript:
    """`commands` has the unquoted words of each simple command. They are right if `understood`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.understood = not _UNTRACKED.search(text)
        self._tokens = list(_scan(text))
        self.commands = _commands(self._tokens)

    def filled(self, items: Sequence[str]) -> str:
        names = [f"noisect_{number}" for number in range(len(items))]
        values = '" "'.join(f"${{{name}}}" for name in names)
        parts = [f"{name}={shlex.quote(item)}; " for name, item in zip(names, items, strict=True)]
        for text, context, escaped in self._tokens:
            if text == "{}" and escaped:  # The backslash would take hold of the variable.
                parts[-1] = "\\\\" if context == '"' else ""
            variable = _VARIABLE[context].replace("%s", values) if text == "{}" and items else ""
            parts.append({"{}": variable, "{{}}": "{}"}.get(text, text))
        return "".join(parts)


def _scan(script: str) -> Iterator[_Token]:
    inside, escaped, starts_word = ["("], False, True
    for text in _TOKEN.findall(script):
        context = inside[-1]
        yield _Token(text, context, escaped)
        is_comment = text == "#" and starts_word
        if not (escaped and text == "\n") and text != "\\":  # That pair joins two lines.
            starts_word = not escaped and (text in " \t\n;&|(" or text == "$(")
        if escaped:
            escaped = False
        elif text == _ENDS[context]:
            inside = inside[:-1] or ["("]
        elif context in '("' and text in ("\\", "$("):
            escaped = text == "\\"
            inside += [] if escaped else ["("]
        elif context == "(" and (text in ("'", '"', "(") or is_comment):
            inside.append(text)


def _commands(tokens: Sequence[_Token]) -> list[list[str]]:
    """A substitution is a command of its own, and leaves a $ in the word that holds it."""
    commands = [words := [""]]
    enclosing: list[list[str]] = []
    for text, context, escaped in tokens:
        bare = context == "(" and not escaped
        if text == "{{}}" or (context == "#" and text != "\n") or (escaped and text == "\n"):
            continue
        if (text == "$(" and context != "'" and not escaped) or (bare and text == "("):
            words[-1] += "$" * (text == "$(")
            enclosing.append(words)
            commands.append(words := [""])
        elif bare and text == ")" and enclosing:
            words = enclosing.pop()
        elif context == "#" or (bare and text in (";", "&", "|", "\n", ")")):
            commands.append(words := [""])
        elif bare and (text in " \t" or "<" in text or ">" in text):
            words += [text.strip(), ""]
        elif escaped or text not in _SYNTAX[context]:
            words[-1] += text
    return [kept for words in commands if (kept := list(filter(None, words)))]
