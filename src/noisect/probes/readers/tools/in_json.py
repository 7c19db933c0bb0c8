"""The headline figure of each tool's JSON. An entry may fail on another tool's document."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from noisect.probes.readers.tools.entries import Benchmark


def go_output(events: list[Any]) -> str:
    """The text within `go test -json`, a package at a time."""
    texts: dict[str, list[str]] = {}
    for event in events:
        if isinstance(event, dict) and event.get("Action") in ("output", "bench"):
            texts.setdefault(str(event.get("Package")), []).append(str(event.get("Output", "")))
    return "".join(text for package in texts.values() for text in package)


def _at(name: str, holder: Any, key: str, unit: str) -> Benchmark:
    return Benchmark(name, holder[key], unit, f"{key}: {holder[key]}")


def _hyperfine(document: Any) -> Iterator[Benchmark]:
    for result in document["results"]:
        yield _at(result["command"], result, "mean", "s")


def _cargo_bench(event: Any) -> Iterator[Benchmark]:
    if event["type"] == "bench":
        yield _at(event["name"], event, "median", "ns/iter")


def _criterion(document: Any) -> Iterator[Benchmark]:
    """A message of cargo-criterion, or a file estimates.json."""
    if document.get("reason") == "benchmark-complete":
        yield _at(document["id"], document["typical"], "estimate", document["typical"]["unit"])
    elif "median_abs_dev" in document:
        yield _at("", document.get("slope") or document["mean"], "point_estimate", "ns")


def _google_benchmark(document: Any) -> Iterator[Benchmark]:
    for run in document["benchmarks"]:
        typical = run.get("aggregate_name", "mean") in ("mean", "median")
        if typical and not (run.get("error_occurred") or run.get("skipped")):
            yield _at(run.get("run_name", run["name"]), run, "real_time", run["time_unit"])


def _pytest_benchmark(document: Any) -> Iterator[Benchmark]:
    for run in document["benchmarks"]:
        yield _at(run.get("fullname") or run["name"], run["stats"], "median", "s")


def _jmh(document: Any) -> Iterator[Benchmark]:
    for run in document:
        name = " ".join([run["benchmark"], *run.get("params", {}).values(), run["mode"]])
        yield _at(name, run["primaryMetric"], "score", run["primaryMetric"]["scoreUnit"])


def _fio(document: Any) -> Iterator[Benchmark]:
    for job in document["jobs"]:
        for way in ("read", "write", "trim"):
            if any(job.get(way, {}).get(key) for key in ("bw", "runtime")):
                yield _at(f"{job['jobname']} {way}", job[way], "bw", "KiB/s")


def _iperf3(document: Any) -> Iterator[Benchmark]:
    end = document["data"] if document.get("event") == "end" else document["end"]
    back = end.get("sum_received_bidir_reverse")
    yield _at(
        "TX" if back else "", end.get("sum_received") or end["sum"], "bits_per_second", "bit/s"
    )
    if back:
        yield _at("RX", back, "bits_per_second", "bit/s")


def _nccl_tests(document: Any) -> Iterator[Benchmark]:
    yield _at("", document["average_bus_bandwidth"], "bandwidth", "GB/s")


TOOLS: dict[str, Callable[[Any], Iterable[Benchmark]]] = {
    "hyperfine": _hyperfine,
    "cargo bench": _cargo_bench,
    "criterion": _criterion,
    "Google Benchmark": _google_benchmark,
    "pytest-benchmark": _pytest_benchmark,
    "JMH": _jmh,
    "fio": _fio,
    "iperf3": _iperf3,
    "nccl-tests": _nccl_tests,
}
