"""The headline figure of each tool's text."""

import re
from collections.abc import Iterator

from noisect.probes.readers.numbers import last_numeral, value_of
from noisect.probes.readers.tools.entries import Benchmark, TextEntry, lines, short_lines

_NUMBER = r"(?P<number>\d[\d,.]*(?:e[-+]?\d+)?)"
_WITH_UNIT = rf"{_NUMBER} ?(?P<unit>[^\s\d,\]][^\s,\]]*)"
_NOT_OK = r"Non-2xx (?:or 3xx )?responses: +(\d{1,15})"


def _either(first: TextEntry, second: TextEntry) -> TextEntry:
    return lambda text: list(first(text)) or second(text)


def _at_the_end(entry: TextEntry) -> TextEntry:
    """For a tool that scripts also use to get ready. It counts if no number comes after it."""

    def at_end(text: str) -> list[Benchmark]:
        numeral = last_numeral(text)
        return list(entry(text[text.rfind("\n", 0, numeral.start()) + 1 :]))[-1:] if numeral else []

    return at_end


def _dd(text: str) -> Iterator[Benchmark]:
    """Its own rate has two digits, so the bytes are divided by the seconds."""
    gnu = rf"(?P<name>\d+) \S+ .*, {_NUMBER} s(?:econds)?, [\d,.]+ \w?B/s$"
    bsd = rf"(?P<name>\d+) bytes transferred in {_NUMBER} secs \(.*"
    entry = _either(lines(gnu, decimal_comma=True), lines(bsd, decimal_comma=True))
    for size, seconds, _, line in entry(text):
        if re.fullmatch(r"\d+(\.\d+)?(e[-+]?\d+)?", str(seconds)) and float(seconds):
            yield Benchmark("", float(f"{float(size) / float(seconds) / 1e6:.6g}"), "MB/s", line)


def _pytest_benchmark(text: str) -> Iterator[Benchmark]:
    """The user may choose the table's columns. Two spaces or more part them."""
    unit, columns, rules = "", [], 0
    for line in short_lines(text) if "Name (time in " in text else ():
        cells = re.split(r"\s{2,}", line.strip())
        if header := re.fullmatch(r"Name \(time in (\w+)\)", cells[0]):
            unit, columns, rules = header[1], cells, 0
        rules += line.startswith("---")
        column = next((name for name in ("Median", "Mean", "Min") if name in columns), None)
        if column and rules == 1 and len(cells) == len(columns):
            number = cells[columns.index(column)].split()[0]
            yield Benchmark(cells[0], number, unit, f"{column} {number}")


def _requests(label: str, total: str) -> TextEntry:
    """Only the requests that succeeded count, or a server that refuses all would be the fastest."""
    rates = lines(rf"{label}: +{_NUMBER}", unit="requests/s", hint=label)

    def entry(text: str) -> Iterator[Benchmark]:
        for rate in rates(text):
            sent, failed = (sum(map(int, re.findall(count, text))) for count in (total, _NOT_OK))
            if 0 < failed <= sent:
                good = round(value_of(str(rate.number)) * (1 - failed / sent), 2)
                yield rate._replace(number=good, text=f"{rate.text}, less {failed:,} errors")
            else:
                yield rate

    return entry


def _iperf3(line: str) -> TextEntry:
    return lines(
        rf"\[{line}\](?:\[(?P<name>[TR]X)-\w\])? +[\d.-]+ +sec +\S+ \S+ +{_WITH_UNIT}.* receiver",
        hint="receiver",
    )


TOOLS: dict[str, TextEntry] = {
    "hyperfine": lines(
        rf" *Time \((?:mean|abs) [^)]*\): +{_WITH_UNIT}", r"Benchmark #?\d+: (.*)", hint="Time ("
    ),
    # A benchmark that prints has its figures on a later line than its name.
    "go test": lines(
        rf"(?:Benchmark\S*)?\s+\d+\s+{_NUMBER} (?P<unit>ns/op)",
        r"pkg: (\S+)",
        r"(Benchmark\S*)(?:\s|$)",
        hint="ns/op",
    ),
    "cargo bench": lines(rf"test (?P<name>.*\S) +\.\.\. bench: +{_WITH_UNIT}", hint="bench:"),
    # A long name stands on a line of its own.
    "criterion": lines(
        rf".*\btime: +\[[\d.]+ \w+ {_WITH_UNIT} [\d.]+ \w+\]",
        r"(?!Benchmarking )(\S.*?)(?: +time: +\[.*)?$",
        hint="time:",
    ),
    "Google Benchmark": lines(
        rf"(?!.*_stddev )(?P<name>\S.*?)(?:_mean|_median)? +{_NUMBER} (?P<unit>[num]?s) +"
        r"[\d.e+]+ (?P=unit) +\d+\b",
        hint="Iterations",
    ),
    "pytest-benchmark": _pytest_benchmark,
    # A profiler's rows have a colon in their name.
    "JMH": lines(
        r"(?P<name>[^\s:]+ .*?\b(?:thrpt|avgt|sample|ss)) +(?:\d+ +)?(?P<number>[\d,.]+|\S \S+)"
        r" +(?:\S +\S+ +)?(?P<unit>ops/\w+|\w+/op)$",
        decimal_comma=True,
        hint="Score",
    ),
    "fio": _either(
        lines(
            rf" *(?P<name>read|write|trim) ?: IOPS=\S+, BW={_WITH_UNIT}",
            r"(.*): \(groupid=",
            hint="IOPS=",
        ),
        lines(rf" *(?P<name>READ|WRITE|TRIM): bw={_WITH_UNIT}", hint="bw="),
    ),
    "wrk": _requests("Requests/sec", r"\b(\d{1,15}) requests in "),
    "ab": _requests("Requests per second", r"Complete requests: +(\d{1,15})"),
    "ping": _at_the_end(
        lines(
            rf"(?:rtt|round-trip) min/avg/max\S* = [\d,.]+/{_NUMBER}/\S+ (?P<unit>ms)",
            decimal_comma=True,
        )
    ),
    "iperf3": _either(_iperf3("SUM"), _iperf3(r" *\d+")),
    "dd": _at_the_end(_dd),
    "nccl-tests": lines(rf".*# Avg bus bandwidth *: +{_NUMBER}", unit="GB/s", hint="Avg bus"),
}
