"""The results of known tools in an output. docs/readings.md lists the tools.

An entry is a function from a tool's output to its `Benchmark`s: from text in `in_text.py`, and from
a JSON document in `in_json.py`. The figure's unit says which way is worse.
"""

from collections.abc import Iterator
from contextlib import suppress

from noisect.probes.readers.documents import documents
from noisect.probes.readers.numbers import value_of
from noisect.probes.readers.tools import in_json, in_text
from noisect.probes.readers.tools.entries import Benchmark
from noisect.running.figure import Figure
from noisect.stats.units import Unit, unit_named


def benchmarks_in(text: str) -> list[tuple[str, Benchmark]]:
    """Each result, with the tool that gave it."""
    values = [document.value for document in documents(text)]
    text = in_json.go_output(values) or text
    found = list(_in_json(values)) or [
        (tool, benchmark) for tool, entry in in_text.TOOLS.items() for benchmark in entry(text)
    ]
    return [(tool, each._replace(name=" ".join(each.name.split()))) for tool, each in found]


def figure_of(tool: str, benchmark: Benchmark) -> Figure:
    name, number, unit, text = benchmark
    words = " ".join(text.split())
    if name and not (name in words or words.startswith(name.split()[-1])):
        words = f"{name}: {words}"
    return Figure(value_of(str(number)), unit_named(unit) or Unit(unit), words, tool)


def _in_json(values: list[object]) -> Iterator[tuple[str, Benchmark]]:
    for value in values:
        for tool, entry in in_json.TOOLS.items():
            with suppress(LookupError, TypeError, AttributeError):  # It is not this tool's.
                yield from [(tool, each) for each in entry(value) if _is_whole(each)]


def _is_whole(benchmark: Benchmark) -> bool:
    name, number, unit, _ = benchmark
    return isinstance(name, str) and isinstance(unit, str) and type(number) in (int, float)
