import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from noisect.errors import InputError
from noisect.inputs import cells
from noisect.inputs.tables import Column, Wanted, read_table

NAMES, READINGS = ["007", "1234e56", "café €"], [1.5, 1200.25, 3.0]
CLEAN = "host,ms\n007,1.5\n1234e56,1200.25\ncafé €,3\n"


@pytest.fixture
def read(tmp_path):
    def run(data=None):
        if data is not None:
            (tmp_path / "t").write_bytes(data.encode() if isinstance(data, str) else data)
        wanted = Wanted(["host"], "--arm"), Wanted(["ms"], "--value")
        names, results = read_table(str(tmp_path / "t"), *wanted)
        return cells.names(names), cells.numbers(results)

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
    ],
)
def test_ways_of_saving_read_alike(read, data):
    assert read(data) == (NAMES, READINGS)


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
        ('{"host": "a", "ms": 1}\n{"host"\n', "row 2, is not a JSON object"),
        ('[\n {\n  "host": "a"', "row 1, is not a JSON object"),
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
    assert cells.numbers(column("ms", *texts)) == [amount / 100 for amount in cents]


def test_truth_values_take_their_meaning_from_the_heading():
    assert cells.outcomes(column("Passed", "TRUE", "0", "FAIL")) == [0, 1, 1]
    assert cells.outcomes(column("failed", "true", "no", "Pass")) == [1, 0, 0]
    assert cells.outcomes(column("exit_code", "0", "2")) == [0, 1]
    assert math.isnan(cells.outcomes(column("result", "Cancelled"))[0])
    with pytest.raises(InputError, match=r"row 3.*may be a pass or a failure"):
        cells.outcomes(column("result", "pass", "true"))
    assert cells.holds_outcomes(column("up", "", "1", "0"))
    assert not cells.holds_outcomes(column("ms", "1", "0", "2"))
