"""The headline figures of known tools. Each file in tool_outputs/ is a real tool's, cut short."""

import json
from pathlib import Path

import pytest

from noisect.errors import NoisectError
from noisect.probes.process.finished import Finished
from noisect.probes.readers.metric import Metric

OUTPUTS = Path(__file__).parent / "tool_outputs"


@pytest.fixture
def read(tmp_path):
    def run(stdout, pick=None, stderr=""):
        (log := tmp_path / "log").write_text(stdout + stderr)
        return Metric(pick=pick).read(Finished(["bench"], 0, 1, log, stdout[-(2**16) :]))

    return run


def text_of(name):
    return (OUTPUTS / name).read_text()


REAL = [
    ("ab.txt", None, 234.84, "requests/s"),
    ("cargo.txt", None, 23503.19, "ns/iter"),
    ("cargo.json", None, 17588.54, "ns/iter"),
    ("criterion.txt", "sum 20", 140.10, "ns"),
    ("criterion.txt", "sum_of_many", 16.679, "µs"),
    ("criterion.json", None, 140.103, "ns"),
    ("dd.txt", None, 104.8576 / 0.00183854, "MB/s"),
    ("dd-german.txt", None, 104.8576 / 0.0084749, "MB/s"),
    ("fio.txt", None, 70.2, "MiB/s"),
    ("fio-mixed.txt", "write", 76.4, "MiB/s"),
    ("fio.json", None, 65015, "KiB/s"),
    ("go.txt", None, 9.08, "ns/op"),
    ("go.json", None, 10.57, "ns/op"),
    ("go-packages.txt", "p/q BenchmarkParse", 20.13, "ns/op"),
    ("go-packages.txt", "p BenchmarkLoud", 178.1, "ns/op"),
    ("go-packages.txt", "q BenchmarkSub/large", 5.1, "ns/op"),
    ("google.txt", "BM_Copy/4096", 188, "ns"),
    ("google-repeated.txt", None, 10.8, "ns"),
    ("google.json", None, 11.856, "ns"),
    ("hyperfine.txt", None, 14.8, "ms"),
    ("hyperfine-once.txt", None, 1.014, "s"),
    ("hyperfine-two.txt", "sleep 0.02", 24.6, "ms"),
    ("hyperfine.json", None, 0.0148348, "s"),
    ("iperf3.txt", None, 11.5, "Gbits/sec"),
    ("iperf3-parallel.txt", None, 13.2, "Gbits/sec"),
    ("iperf3-both-ways.txt", "RX", 6.25, "Gbits/sec"),
    ("iperf3-udp.txt", None, 1.05, "Mbits/sec"),
    ("iperf3.json", None, 18.9663e9, "bit/s"),
    ("jmh.txt", None, 10.778, "ns/op"),
    ("jmh-german.txt", "12345 thrpt", 84.574, "ops/us"),
    ("jmh-german.txt", "1 sample", 0.16, "us/op"),
    ("jmh.json", None, 10.778, "ns/op"),
    ("ping.txt", None, 0.175, "ms"),
    ("ping-busybox.txt", None, 0.062, "ms"),
    ("pytest.txt", None, 411.0007, "ns"),
    ("pytest-two.txt", "test_sum[a b]", 1300121, "ns"),
    ("pytest.json", None, 4.11e-7, "s"),
    ("wrk.txt", None, 753.9, "requests/s"),
]


@pytest.mark.parametrize(("file", "pick", "value", "unit"), REAL)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_real_output(read, file, pick, value, unit, newline):
    figure = read(f"make: step 1 of 2\n{text_of(file)}".replace("\n", newline), pick)
    assert (figure.value, figure.unit.name) == (pytest.approx(value, rel=1e-4), unit)
    assert figure.unit.is_rate == unit.endswith(("/s", "/sec", "/us"))


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 86.5 \n#\n", 86.5, "GB/s"),
        ('{"version": 1, "average_bus_bandwidth": {"bandwidth": 86.5}}', 86.5, "GB/s"),
        (
            '{"reason": "benchmark-complete", "id": "a", "typical": {"estimate": 3, "unit": "ns"}}',
            3,
            "ns",
        ),
        ("2000000 bytes transferred in 0.5 secs (4000000 bytes/sec)", 4, "MB/s"),
        ("round-trip min/avg/max/stddev = 1.0/2.0/3.0/0.5 ms", 2, "ms"),
    ],
)
def test_output_as_the_tools_document_it(read, text, value, unit):
    assert read(text)[:2] == (value, read(f"1 {unit}").unit)


def test_requests_that_were_answered_with_an_error_do_not_count(read):
    assert read(text_of("ab.txt") + "Non-2xx responses:      50\n").value == 0
    assert read(text_of("wrk.txt") + "  Non-2xx or 3xx responses: 151\n").value == 603.12


def test_several_benchmarks_are_listed(read):
    with pytest.raises(NoisectError, match=r"(?s)    sleep 0.01\n    sleep 0.02\n.*--pick"):
        read(text_of("hyperfine-two.txt"))
    with pytest.raises(NoisectError, match=r"example.com/p/q BenchmarkParse-2\n"):
        read(text_of("go-packages.txt"), "BenchmarkParse")


def test_a_pick_is_never_a_part_of_another_name(read):
    with pytest.raises(NoisectError, match=r"(?s)no benchmark BenchmarkPar\..*BenchmarkParse-2"):
        read(text_of("go.txt"), "BenchmarkPar")


def test_a_script_that_prints_its_own_number_is_believed(read):
    assert read(text_of("hyperfine-two.txt") + "12.5\n").value == 12.5
    assert read(text_of("ping.txt") + "latency: 12.5\n").value == 12.5
    assert read("latency: 12.5\n", stderr=text_of("dd.txt")).value == 12.5
    assert read('{"step": 1, "of": 2}\nlatency: 12.5\n').value == 12.5


def test_a_tool_that_reports_on_stderr(read):
    assert read("", stderr=text_of("dd.txt")).tool == "dd"


def test_output_that_is_longer_than_what_is_kept_of_stdout(read):
    document = json.loads(text_of("hyperfine.json"))
    document["results"][0]["times"] *= 5000
    assert read(json.dumps(document, indent=1), stderr="7 warnings").tool == "hyperfine"


def test_other_json_must_have_one_number(read):
    assert read('{"host": "web-3", "ok": true, "took": 12.5}').value == 12.5
    with pytest.raises(NoisectError, match=r'(?s)count: 10\n +ms\["p99.9"\]: 7\n.*--json-path'):
        read('{"ms": {"p99.9": 7}, "count": 10}\ndone')
