import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from noisect.errors import InputError
from noisect.inputs import cells
from noisect.inputs.headings import Wanted
from noisect.inputs.numerals import numbers
from noisect.inputs.tables import Column, read_table

NAMES, READINGS = ["007", "1234e56", "café €"], [1.5, 1200.25, 3.0]
RECORDS = [{"host": name, "ms": ms} for name, ms in zip(NAMES, READINGS, strict=True)]
CLEAN = "host,ms\n007,1.5\n1234e56,1200.25\ncafé €,3\n"


@pytest.fixture
def read(tmp_path):
    def run(data=None, where=(), **how):
        if data is not None:
            (tmp_path / "t").write_bytes(data.encode() if isinstance(data, str) else data)
        wanted = Wanted(["host"], "--arm"), Wanted(["ms"], "--value")
        names, results, _ = read_table(str(tmp_path / "t"), *wanted, where, **how)
        return cells.names(names), numbers(results).values

    return run


def column(heading, *texts, separator=","):
    return Column("t", heading, list(range(2, len(texts) + 2)), separator, list(texts))


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(codec) for codec in ["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace("1200.25", '"1,200.25"'),
        "Latency, by host\n\n" + CLEAN.replace("host,ms", " HOST , Ms").replace("\n", "\r\n,\r\n"),
        CLEAN + "Total,1204.75\n",
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace("café", "host,ms\ncafé"),
        '{"host": "007", "ms": 1.5}\n\n{"MS": "1200.25", "Host": 1234e56}\n'
        + json.dumps({"host": "café €", "ms": 3}),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        f"```json\n// exported\n{json.dumps(RECORDS, indent=2)}\n```\n",
        CLEAN.replace("ms\n", "ms\n,-\n"),
        json.dumps(RECORDS[:1]) + json.dumps(RECORDS[1:]),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
        json.dumps({"total_count": 3, "runs": RECORDS}),
        json.dumps({"host": NAMES, "ms": READINGS}),
        json.dumps({"host": dict(enumerate(NAMES)), "ms": dict(enumerate(READINGS))}),
        json.dumps([["host", "ms"], *zip(NAMES, READINGS, strict=True)]),
        json.dumps({"columns": ["host", "ms"], "data": list(zip(NAMES, READINGS, strict=True))}),
        "host,ms\n007,1.5\n1234e56,0 days 00:00:01.200250\ncafé €,3\nAll,1204\n",
        "sep=;\n" + CLEAN.replace(",", ";"),
        "| host | ms |\n|---|--:|\n| 007 | 1.5 |\n| 1234e56 | 1200.25 |\n| café € | 3 |\n",
        "host,ms\n007,1.5 ms\n1234e56,1.20025 s\ncafé €,3000µs\n",
        "host,ms\n007,1.5\n1234e56,0m1.20025s\ncafé €,3\n",
        "host,ms,unit\n007,1.5,ms\n1234e56,1.20025,s\ncafé €,3000,us\n",
        CLEAN.replace("ms\n", "ms\n,[ms]\n"),
        CLEAN.replace("ms\n", "ms (ms)\nGrand Total,1204.75\n") + "Average:,401\n",
        "day,host,ms\n1,007,1.5\n1,1234e56,1200.25\nTotal,,1201\n2,café €,3\nTOTAL,3 hosts,1204\n",
        f"host,ms,log\n007,1.5,{'x' * 200_000}\n1234e56,1200.25,\ncafé €,3,\n",
    ],
    ids=lambda data: repr(data[:40]),
)
def test_ways_of_saving_read_alike(read, data):
    assert read(data) == (NAMES, pytest.approx(READINGS))


def test_a_timeout_among_numbers(read):
    assert read("host,ms\na,timeout\nb,2\n")[1] == [math.inf, 2]
    assert not cells.holds_outcomes(column("ms", "timeout", "2"))


def test_a_region_in_brackets_is_no_unit(read):
    assert read("api (eu),api (us),api (ap)\n1,2,3\n", may_be_wide=True)[1] == [1, 2, 3]


def test_a_unit_in_a_cells_format(read, tmp_path):
    book = Workbook()
    for row in [["host", "ms"], ["a", 900], ["b", 1.5]]:
        book.active.append(row)
    book.active["B2"].number_format, book.active["B3"].number_format = '0 "ms"', '0.0" s"'
    book.save(tmp_path / "t")
    assert read()[1] == [900, 1500]


def test_names_in_two_unicode_forms_are_one(read):
    assert read("host,ms\ncaf\u00e9,1\ncafe\u0301,2\n")[0] == ["caf\u00e9"] * 2


def test_a_word_for_a_summary_may_be_a_name_or_stand_in_every_row(read):
    assert read("host,ms\nmean,1\nb,2\nmean,3\nb,4\nb,5\n")[1] == [1, 2, 3, 4, 5]
    assert read("host,ms,of\na,1,mean\nb,2,mean\n")[1] == [1, 2]


MIXED = "host,ms,Test\na,1,io\na,2,cpu\nb,3,IO\nb,4,net\n"


@pytest.mark.parametrize(
    ("where", "readings"),
    [(["test=io"], [1, 3]), (["test=cpu", "test=net"], [2, 4]), (["test=*", "host=b"], [3, 4])],
)
def test_where_takes_rows(read, where, readings):
    assert read(MIXED, where)[1] == readings


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ([], "whose Test is io, cpu, IO, net. Say which you mean, as in --where Test=io"),
        (["test=disk"], "takes no row of .*, where Test is io, cpu"),
        (["suite=io"], "no column 'suite'"),
        (["io"], "is not COLUMN=VALUE"),
    ],
)
def test_mixed_rows_and_bad_conditions(read, where, message):
    with pytest.raises(InputError, match=message):
        read(MIXED, where)


def test_a_number_for_each_job_or_a_name_for_each_host_is_no_mixture(read):
    assert read("host,ms,job,name\na,1,101,Ann\na,2,102,Ann\nb,3,103,Bee\n")[1] == [1, 2, 3]


WIDE = "Time,a,b,c\n2026-03-01 10:00,1.5,2,3\n2026-03-01 10:01,4,,6\n"


@pytest.mark.parametrize(
    "data",
    [
        WIDE,
        "Latency, by host\n\n" + WIDE.replace("Time", "Zeit") + "Total,5.5,2,9\n",
        "sep=;\n" + WIDE.replace(",", ";").replace(".", ","),
        "Latency, by host\n" + WIDE.replace(",", ";").replace(".", ","),
        WIDE.replace("1.5,2,3", "1.5 ms,0.002 s,3 ms").replace("4,,6", "4 ms,undefined,6000 µs"),
        WIDE.replace("c\n", "c\n,ms,s,ms\n").replace(",2,", ",0.002,"),
        WIDE.replace("\n", ",checked\n").replace("c,checked", "c,Notes"),
        ",a,b,c,Fleet avg,Threshold\n0,1.5,2,3,2.2,9\n1,4,,6,5,9\n",
        '[{"a": 1.5, "b": 2, "c": 3}, {"c": 6, "a": 4}]',
    ],
)
def test_a_column_for_each_arm(read, data):
    names, readings = read(data, may_be_wide=True)
    assert names == [*"abcabc"]
    assert readings == pytest.approx([1.5, 2, 3, 4, math.nan, 6], nan_ok=True)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("box,x,y,z\np,1,2,3\nq,1,2,3\n", "no column 'host'"),
        (",run0,run1,run2\nweb-1,1,2,3\nweb-2,1,2,3\n", "no column 'host'"),
        ("time,cpu,mem,latency\n1,1,2,3\n2,1,2,3\n", "no column 'host'"),
        (WIDE.partition("\n")[2], "no column 'host'"),
        (WIDE.replace(",6", ",slow"), "row 3, column 'c': 'slow'"),
        (WIDE.replace("c", "a"), "two columns with one heading"),
    ],
)
def test_not_every_table_of_numbers_is_a_fleet(read, data, message):
    with pytest.raises(InputError, match=message):
        read(data, may_be_wide=True)


def test_workbook_with_a_cover_sheet_and_a_title(read, tmp_path):
    book = Workbook()
    sheet = book.create_sheet("Data")
    for row in [["Latency"], [], ["Host", "ms"], *zip(NAMES, READINGS, strict=True)]:
        sheet.append(row)
    book.save(tmp_path / "t")
    assert read() == (NAMES, READINGS)
    book.copy_worksheet(sheet)
    book.save(tmp_path / "t")
    with pytest.raises(InputError, match="sheets 'Data' and"):
        read()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "is empty"),
        ("host,ms\n", "no rows"),
        ("host,time\na,1\n", "no column 'ms'. It has 'host', 'time'"),
        ("host,ms,MS\na,1,2\n", "columns 'ms' and 'MS'"),
        ("host,ms\n\na,1\nb,slow\n", "row 4, column 'ms': 'slow' is not a number"),
        ('host,ms\na,"1,234"\n', "row 2, column 'ms': '1,234' may have"),
        ("host;ms\na;987\nb;1.234\n", "row 3, column 'ms': '1.234' may have"),
        ("host;ms\na;1.5\nb;1,5\n", "row 3, column 'ms'"),
        ("host,ms\na,1,5\n", "row 2, has more cells"),
        ("host,ms\n,1\n", "row 2, column 'host'"),
        ("host,ms\na,1\nA,2\n", "row 3, column 'host': 'A' differs"),
        ('host,ms\n"a,1\nb,2\n', "Check its quotes"),
        ('{"host": "a", "ms": 1}\n{"host"\n', "is not JSON at line"),
        ('{"host": "a", "ms": 1}\n7\n', "row 2, is not a JSON object"),
        ('[\n {\n  "host": "a"', "is not JSON at line 3"),
        ("host;ms\na;926\nb;2,050\n", "row 3, column 'ms': '2,050' may have"),
        ("host\tms\na\t926\nb\t2.050\n", "row 3, column 'ms': '2.050' may have"),
        ("host;ms\na;926 ms\nb;2,050 ms\n", "row 3, column 'ms': '2,050 ms' may have"),
        ("host,variable,ms\na,size,1\na,time,2\n", "whose variable is size, time"),
        ("host,ms\na,1 ms\nb,2 MB\n", "row 3, column 'ms': '2 MB' cannot be compared"),
        ('<?xml version="1.0"?>\n<testsuite/>', "is XML"),
        ('<testsuite name="a">\n</testsuite>', "is XML"),
        (b"\xd0\xcf\x11\xe0", "old Excel file"),
        (b"\x1f\x8b\x08", "is compressed"),
        (b"PK\x03\x04cut short", "not a whole xlsx"),
        (bytes(range(256)), "not a table"),
    ],
)
def test_bad_tables_name_the_cause(read, data, message):
    with pytest.raises(InputError, match=message):
        read(data)


@given(st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=8), st.booleans())
def test_grouped_numbers_keep_their_value(cents, european):
    swap = str.maketrans(",.", ".,") if european else {}
    texts = [f"{amount / 100:,.2f}".translate(swap) for amount in cents]
    assert numbers(column("ms", *texts)).values == [amount / 100 for amount in cents]


def test_truth_values_take_their_meaning_from_the_heading():
    assert cells.outcomes(column("Passed", "TRUE", "0", "FAIL")) == [0, 1, 1]
    assert cells.outcomes(column("failed", "true", "no", "Pass")) == [1, 0, 0]
    assert cells.outcomes(column("exit_code", "0", "2")) == [0, 1]
    assert math.isnan(cells.outcomes(column("result", "Cancelled"))[0])
    with pytest.raises(InputError, match=r"row 3.*may be a pass or a failure"):
        cells.outcomes(column("result", "pass", "true"))
    assert cells.holds_outcomes(column("up", "", "1", "0"))
    assert not cells.holds_outcomes(column("ms", "1", "0", "2"))
