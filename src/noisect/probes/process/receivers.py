"""Where a name with spaces, quotes or the like is certainly data. See docs/odd.md.

Any program might run an argument as code, so the lists here are of those that do not. A program
that is missing from them costs the user a refusal, never a name that runs.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Literal

from noisect.probes.process.shell_script import ShellScript

SHELLS = {"ash", "bash", "dash", "ksh", "mksh", "sh", "zsh"}


def _any_of(*lines: str) -> re.Pattern[str]:
    return re.compile("|".join(" ".join(lines).split()))


# These run none of their arguments, but may hand one on through their output or a variable.
_UTILITIES = _any_of(
    r": \[ basename case cat cd cmp cp cut date diff dirname du echo exit expr false for grep head",
    r"ln ls mkdir mv printf rm seq set sleep stat tail tee test touch tr true uniq wc \w+sum",
)
# These run an argument only if an option says so.
_TOOLS = _any_of(r"cargo ctest curl go jest mocha nox ping pip[\d.]* pytest rspec tox vitest wget")
_INTERPRETERS = _any_of(r"node perl php python[\d.]* ruby", *SHELLS)
# These may come before the program, and leave its arguments as they are.
_WRAPPERS = _any_of(
    r"bundle env nice nohup npx pdm pipenv poetry sudo taskset time timeout uv",
    _INTERPRETERS.pattern,
)
# The shell's keywords, and a wrapper's subcommands, options and numbers.
_FILLER = _any_of(
    r"! \{ \} command do done elif else esac exec fi if then until while",
    r"run pipefail -[\w=.,-]* \d[\d.,-]*[smhd]?",
)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SCRIPT_FILE = re.compile(r"[\w./ -]+\.(bash|[cm]?js|php|pl|py|rb|sh|ts)")
# Options, and names of variables, by which programs commonly take code.
_ASKS_FOR_CODE = re.compile(
    r"-[a-zA-Z]{0,2}[ceEprS]|-ex"
    r"|(?i:(.*[-_])?(cmd|code|command|eval|exec|execute|expr|expression|script|sql|toolexec))"
    r"|(BASH_)?ENV|PS\d|\w*OPT(ION)?S?"
)
# A path, a URL or an option's value. Code needs more than these characters around the name.
_DATA_WORD = re.compile(r"([\w@%+=:,./?&#~*$-]|\$?\{\w*\})+")
# Nothing in this quotes, expands or ends a command.
_MILD = re.compile(r"[\w@%+=:,./ \[\]#-]+")
# Shells run what is in an array's subscript wherever they expect a number or a variable's name.
_LIVE_SUBSCRIPT = re.compile(r"\w\[.*(\$[({]|`|[<>]\()", re.DOTALL)

_Kind = Literal["utility", "program", "inline", "unknown"]


def doubt(
    name: str, words: Sequence[str], script_at: int | None, script: ShellScript | None
) -> str | None:
    """The part of the command that might run `name`, if any. `script` is `words[script_at]`."""
    start, kind = _program(words)
    remote = script_at is not None and start < script_at and PurePath(words[start]).name == "ssh"
    if script_at is not None and _LIVE_SUBSCRIPT.search(name):
        return words[script_at]
    if script and not (
        (remote or (kind == "inline" and start == script_at)) and _script_keeps(name, script)
    ):
        return script.text
    for place, word in enumerate(words):
        is_host = remote and place + 1 == script_at and _MILD.fullmatch(name)
        if "{}" in word and place != script_at and not (is_host or _keeps(name, words, place)):
            return " ".join(words)
    return None


def _script_keeps(name: str, script: ShellScript) -> bool:
    kinds = [_program(words)[1] for words in script.commands]
    # What a utility hands on could reach any other command.
    can_hand_on = {"inline", "unknown"}.isdisjoint(kinds)
    return script.understood and all(
        _keeps(name, words, place) and (kind != "utility" or can_hand_on or _is_file(name, word))
        for words, kind in zip(script.commands, kinds, strict=True)
        for place, word in enumerate(words)
        if "{}" in word
    )


def _keeps(name: str, words: Sequence[str], place: int) -> bool:
    """Whether a command takes the name in `words[place]` as data."""
    (start, kind), word = _program(words), words[place]
    label = re.split(r"=|\{\}", word)[0]
    if place < start:  # Only an assignment holds {} before the program.
        return not _ASKS_FOR_CODE.fullmatch(label)
    if place > start and kind in ("utility", "inline"):
        return True
    options = [label, *words[:place][-1:]]
    if any(option.startswith("-") and _ASKS_FOR_CODE.fullmatch(option) for option in options):
        return False
    if place > start and kind == "program":
        return bool(_DATA_WORD.fullmatch(word))
    return _is_file(name, word)


def _is_file(name: str, word: str) -> bool:
    """Whether the word becomes the path of a file, or the id of a test in one."""
    path = re.sub(r"^--[\w-]+=", "", word).replace("{}", name)
    file, in_file, _ = path.partition("::")
    exists = os.path.isfile if in_file else os.path.exists  # Path's raise on a long name.
    return bool(_MILD.fullmatch(path)) and exists(file)


def _program(words: Sequence[str]) -> tuple[int, _Kind]:
    """The place of the word that gets the arguments, and what is known of it."""
    runner = previous = ""
    for place, word in enumerate(words):
        name, after_option = PurePath(word).name, re.fullmatch("-[^=]*[^=-]", previous)
        inline = runner in SHELLS or runner.startswith("python")
        if inline and re.fullmatch(r"-[a-zA-Z]*c[a-zA-Z]*", previous) and word[:1] != "-":
            return place, "inline"
        if _ASSIGNMENT.match(word) and not after_option:
            runner = ""
        elif "{}" in word or "$" in word:
            return place, "unknown"
        elif _WRAPPERS.fullmatch(name):
            runner = name
        elif not _FILLER.fullmatch(word):
            # After an option, a path may be the option's value, with the program still to come.
            own = _SCRIPT_FILE.fullmatch(word) or ("/" in word and not after_option)
            if _TOOLS.fullmatch(name) or (own and not _is_installed(word)):
                return place, "program"
            return place, "utility" if _UTILITIES.fullmatch(name) else "unknown"
        previous = word
    # With no program, an interpreter runs its input, and anything else at most sets variables.
    reads_code = any(_INTERPRETERS.fullmatch(PurePath(word).name) for word in words)
    return len(words), "unknown" if reads_code else "utility"


def _is_installed(program: str) -> bool:
    """Whether this is somebody else's program, and not one of the user's own."""
    folders = {Path(folder).resolve() for folder in os.get_exec_path()} - {Path.cwd()}
    path = Path(program)
    return "/" in program and not folders.isdisjoint([path.parent.resolve(), path.resolve().parent])
