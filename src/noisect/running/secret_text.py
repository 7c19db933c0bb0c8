"""What a secret looks like: in a text, in the environment, and in a project's .env files."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

Span = tuple[int, int]

# Alone, pass, key and PWD mostly mean something else, so they need a word before them.
_SECRET_NAME = re.compile(
    r"(password|passwd|passphrase|secret|token|credentials?|(api|access|secret|private)key"
    r"|[_.-](pass|pwd|pat|key|auth|cookie)|secret_key_base|^(?-i:PASS|AUTH))"
    r"([_-](\d+|b64|base64|ci|dev|prod|production|staging|test|value))?$",
    re.IGNORECASE,
)
_NAMED = re.compile(
    r"""(?<![\w.-])(?P<name>[\w.-]++)(?P<link>=(?!=)|\\?["']? *(?::(?!:)|=>?(?!=)) *| +)"""
)
# A quote may be escaped, or spelled as shlex spells one within another.
_VALUE = re.compile(r"""('"'"'|\\?["'])(?P<quoted>.*?)(?<!\\)\1|(?P<bare>[^\s"']*[^\s"',;)\]}])""")
# shlex quotes a whole argument. Its value runs to the closing quote, unless it is a script.
_ARGUMENT_OPENS = re.compile(r"(?<!\S)(?<!c )(?<!--build )(?<!--setup )'")
_REST_OF_ARGUMENT = re.compile(r"""(?P<quoted>(?:[^'\n]|'"'"')+)(?=')""")
# Group 1 of each is the secret.
_SHAPES = [
    re.compile(pattern)
    for pattern in (
        r"""://[^\s/:"]*:([^\s/"]+|(?!\d+/)[^\s@"']+)@""",  # scheme://user:password@host
        r"://([\w-]{20,})@",  # a token in place of the user
        r"""(?i)\bauthorization\\?["']? *[:=] *\\?["']?(?:(?:basic|bearer|digest|token) +)?"""
        r"""([^\s"'\\]+)""",
        r"\bBearer +([\w.~+/=-]{16,})",
        r"""(?<!\S)(?:-u|--user)[ =]["']?[A-Za-z][\w.@-]*:([^\s"']+)""",  # as curl takes it
        r"(?s)PRIVATE KEY-----\s*(.+?)\s*(?:-----END|\Z)",
    )
]
# A switch, a count, or what stands for a value that is given elsewhere.
_NO_SECRET = re.compile(r"(?i:true|false|yes|no|none|null|\d{0,3})|\$[({]?[A-Za-z_]\w*[)}]?|\$\(.*")
# Shorter values, and these, turn up in ordinary text.
_SHORTEST, _SHORTEST_WORD_OR_NUMBER = 6, 8
_COMMON = re.compile(
    r"(?i)changeme|development|disabled|external|internal|localhost|optional|password|postgres"
    r"|production|required|undefined|username"
)
_DOTENV_VALUE = r"""(?:"([^"]*)"|'([^']*)'|(.*?)(?:[ \t]+#.*)?$)"""
_DOTENV_LINE = re.compile(rf"(?m)^[ \t]*(?:export +)?(\w+)[ \t]*=[ \t]*{_DOTENV_VALUE}")


def spans(text: str) -> list[Span]:
    """Where the text itself says that it holds a secret. Spans may overlap."""
    found = [match.span(1) for shape in _SHAPES for match in shape.finditer(text)]
    found += _named_values(text)
    return [(start, end) for start, end in found if not _NO_SECRET.fullmatch(text[start:end])]


def _named_values(text: str) -> Iterator[Span]:
    for named in _NAMED.finditer(text):
        name, link = named["name"], named["link"]
        if not _SECRET_NAME.search(name) or name.startswith("--no-"):
            continue
        whole = link == "=" and named.start() and _ARGUMENT_OPENS.match(text, named.start() - 1)
        value = whole and _REST_OF_ARGUMENT.match(text, named.end())
        if not (value := value or _VALUE.match(text, named.end())):
            continue
        quoted = value["quoted"] is not None
        if link.isspace():
            certain = name.startswith("-") and not value[0].startswith("-")
        else:  # A colon is as likely prose: "bad password: too short", "PASS: test_login".
            certain = link == "=" or quoted or (name != "PASS" and is_distinctive(value[0]))
        if certain:
            yield value.span("quoted" if quoted else "bare")


def is_distinctive(value: str) -> bool:
    """Whether the value can be masked wherever it occurs, with no harm to other text."""
    simple = value.isalpha() or value.isdigit()
    shortest = _SHORTEST_WORD_OR_NUMBER if simple else _SHORTEST
    return len(value) >= shortest and not _COMMON.fullmatch(value)


def values_in(text: str) -> set[str]:
    return {text[start:end] for start, end in spans(text) if is_distinctive(text[start:end])}


def values_at_hand() -> set[str]:
    """The secrets that a test run from here could print, a line at a time."""
    values = set()
    for name, value in [*os.environ.items(), *_dotenv_variables(Path.cwd())]:
        values |= values_in(value)
        is_path = value.startswith(("/", "./")) and os.path.exists(value)  # noqa: PTH110 (no raise)
        if _SECRET_NAME.search(name) and not is_path:
            values.update(filter(is_distinctive, map(str.strip, value.splitlines())))
    return values


def _dotenv_variables(folder: Path) -> Iterator[tuple[str, str]]:
    """From .env, .env.local and the like, here and in each folder up to the checkout's root."""
    above = [folder, *folder.parents]
    root = next((at for at, path in enumerate(above) if os.access(path / ".git", os.F_OK)), 0)
    for path in (path for parent in above[: root + 1] for path in parent.glob(".env*")):
        with suppress(OSError):
            if path.is_file() and path.suffix not in (".example", ".sample", ".template"):
                for name, *forms in _DOTENV_LINE.findall(path.read_text("utf-8-sig", "replace")):
                    yield name, "".join(forms)
