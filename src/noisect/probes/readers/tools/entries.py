"""What an entry for a tool gives, and the usual way to make one."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

_LONGEST_LINE = 2000  # No tool's result is longer, and some patterns take quadratic time.


class Benchmark(NamedTuple):
    name: str
    number: str | float
    unit: str
    text: str  # where the user can find it


TextEntry = Callable[[str], Iterable[Benchmark]]


def lines(
    result: str, *headings: str, unit: str = "", decimal_comma: bool = False, hint: str = ""
) -> TextEntry:
    """An entry for the lines that start with `result`, in a text that holds `hint`.

    The pattern has a group `number`, and may have `unit` and `name`. The latest match of each of
    the `headings` puts its one group before the name.
    """

    def entry(text: str) -> Iterator[Benchmark]:
        names = dict.fromkeys(headings, "")
        for line in short_lines(text) if hint in text else ():
            for heading in headings:
                if match := re.match(heading, line):
                    names[heading] = match[1]
            if match := re.match(result, line):
                parts = {"name": "", "unit": unit} | {
                    k: v for k, v in match.groupdict().items() if v
                }
                number = match["number"].replace(",", "." if decimal_comma else ",")
                name = " ".join([*names.values(), parts["name"]])
                yield Benchmark(name, number, parts["unit"], match[0])

    return entry


def short_lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if len(line) <= _LONGEST_LINE]
