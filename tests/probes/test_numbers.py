"""Numbers in plain text, and their units."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noisect.errors import InputError
from noisect.probes.readers.numbers import last_number, matched_number, varied_lines

OUTPUTS = Path(__file__).parent / "tool_outputs"


def in_base_units(figure):
    unit = figure.unit
    return pytest.approx(figure.value * unit.factor), unit.kind + "/s" * unit.is_rate


@pytest.mark.parametrize(
    ("text", "value", "kind"),
    [
        ("run 3\ntook 12.5ms\n", 0.0125, "time"),
        ("0.25 at p99 on web-3", 0.25, "count"),
        ("It is \u22127.", -7, "count"),
        ("copied, 512 MB/s", 512e6, "size/s"),
        ("link 8 Mbps", 1e6, "size/s"),
        ("peak 2 GiB", 2**31, "size"),
        ("3 µs/op", 3e-6, "time"),
        ("1.5k req/s", 1500, "count/s"),
        ("120 requests per minute", 2, "count/s"),
        ("40 Messages/s", 40, "count/s"),
        ("2.5 s/it", 2.5, "time"),
        ("real 1m2.5s", 62.5, "time"),
        ("took 1 min 30 s", 90, "time"),
        ("1 row in set (1 min 2.50 sec)", 62.5, "time"),
        ("1 hour, 2 minutes and 5 seconds", 3725, "time"),
        ("took 2h5m", 7500, "time"),
        ("took 12.3 ms ± 0.4 ms", 0.0123, "time"),
        ("took 12.3 +/- 0.4 ms", 0.0123, "time"),
        ("5 samples", 5, "count"),
        ("Latency (ms): 12", 0.012, "time"),
        ("elapsed_s=3", 3, "time"),
        ("Requests/sec: 350", 350, "count/s"),
        ("IOPS=18.0k", 18e3, "count/s"),
        ("max=9 min=3", 3, "count"),
        ("test(s): 5", 5, "count"),
        ("rows after 12 ms: 350", 350, "count"),
        ("12 iops=low", 12, "count"),
    ],
)
def test_the_last_number(text, value, kind):
    assert in_base_units(last_number(text)) == (value, kind)


@pytest.mark.parametrize(
    "text", ["", "done", "1,234", "1,5", "1.234,5", "0:03.2", "3 NaN", "time: 1 234 ms", "1e999"]
)
def test_no_number_is_guessed(text):
    with pytest.raises(InputError):
        last_number(text)


@pytest.mark.parametrize(
    ("pattern", "text", "value"),
    [
        (r"p99=(\S+)", "p99=1 p99=2.5 p50=7", 2.5),
        (r"p99 \S+", "p99 -3 then 4", -3),
        (r"took (\d+)", "took 1.5 ms of 9", 1),
        (r"took ([\d,.]+)", "took 18,149.12, at last", 18149.12),
        (r"took ([\d,.]+)", "took 18,149", 18149),
        (r"^(\d+),", "12,345,678", 12),
        (r",(\d+),", "12,345,678", 345),
        (r"(\d+)-\d+", "range 10-20", 10),
        (r"-(\d+)", "range 10-20", 20),
        (r"([\d:.]+)elapsed", "0.00user 1:02.50elapsed", 62.5),
        (r"web-(\d+)", "web-3", 3),
    ],
)
def test_a_pattern_reads_its_group_alone(pattern, text, value):
    assert matched_number(re.compile(pattern), text).value == value


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"took (\d+)", "nothing"),
        (r"took (\d+)", "took 1,500"),
        (r"took (\S+)", "took 0:03"),
        (r"took (\S+)", "took 1,5"),
        (r"(\d+) ops", "did 12.75 ops"),
        (r"(\d+) ops", "did 1,275 ops"),
        (r".*(\d+)", "did 12"),
        (r"([\d.]+)s", "real 1m2.5s"),
    ],
)
def test_a_pattern_that_takes_a_piece_of_a_number_is_refused(pattern, text):
    with pytest.raises(InputError):
        matched_number(re.compile(pattern), text)


@pytest.mark.parametrize(
    ("file", "pattern", "value", "kind"),
    [
        ("ping.txt", r"= [\d.]+/([\d.]+)/", 0.175e-3, "time"),
        ("fio.txt", r"clat .*avg= *([\d.]+)", 55.19e-6, "time"),
        ("fio-mixed.txt", r"99.00th=\[ *(\d+)", 9536e-9, "time"),
        ("fio.txt", r"ctx=(\d+)", 1023, "count"),
        ("fio.txt", r"IOPS=([\d.]+)", 18e3, "count/s"),
        ("wrk.txt", r"99%\s+([\d.]+)", 11.21e-3, "time"),
        ("wrk.txt", r"Transfer/sec: +([\d.]+)", 352.29e3, "size/s"),
        ("ab.txt", r"Transfer rate: +([\d.]+)", 109.62e3, "size/s"),
        ("ab.txt", r" 99% +(\d+)", 8e-3, "time"),
        ("pytest.txt", r"^test_sum\S+ +([\d,.]+)", 210.9991e-9, "time"),
        ("go.txt", r"([\d.]+) MB/s", 550.67e6, "size/s"),
    ],
)
def test_the_unit_of_a_match_in_real_output(file, pattern, value, kind):
    figure = matched_number(re.compile(pattern, re.MULTILINE), (OUTPUTS / file).read_text())
    assert in_base_units(figure) == (value, kind)


@settings(derandomize=True)
@given(
    st.integers(1, 10**12),
    st.sampled_from([("ns", 1e-9), ("us", 1e-6), ("msec", 1e-3), ("s", 1), ("KiB", 1024)]),
    st.sampled_from(["x={n}{u}", "x={n} {u}, y=3", "lat ({u}): y=3, x={n}, z=1", "x={n} [{u}]"]),
    st.sampled_from([",", "", "'", "\u202f"]),
)
def test_a_number_keeps_its_size_however_it_is_written(cents, unit, layout, mark):
    text = layout.format(n=f"{cents / 100:,.2f}".replace(",", mark), u=unit[0])
    figure = matched_number(re.compile("x=([\\d,.'\u202f]+)"), text)
    assert figure.value * figure.unit.factor == pytest.approx(cents / 100 * unit[1])


@pytest.mark.parametrize(
    ("text", "worse"),
    [
        ("3 ms", "higher"),
        ("3 req/s", "lower"),
        ("0 failed, 3 req/s", "lower"),
        ("transmissions: 3/s", "lower"),
        ("3 errors/s", "higher"),
        ("error_rate=3/s", "higher"),
        ("dropped: 30 packets/s", "higher"),
    ],
)
def test_which_way_is_worse(text, worse):
    assert last_number(text).unit.worse == worse


def test_clocks_and_names_are_not_numbers_that_varied():
    first = "2026-03-01 10:00:01 web-1\nmean 12.5\n10 runs"
    assert varied_lines(first, "2026-03-01 10:00:02 web-2\nmean 13.5\n10 runs") == ["mean 13.5"]
