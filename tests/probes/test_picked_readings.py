"""Readings picked out by a pattern or a JSON path, and failures picked out by --match."""

import re

import pytest

from noisect.errors import InputError, NoisectError
from noisect.probes.process.finished import Finished
from noisect.probes.readers.readings import Reading, json_number, matched_number


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        (r"p99=(\S+)", "p99=1 p99=2.5 p50=7", (2.5, "")),
        (r"took (\d+)", "took 1.5 ms of 9", (1.5, "ms")),
        (r"p99 \S+", "p99 -3 then 4", (-3, "")),
        (r"(\d+) ops", "did 12.75 ops", (12.75, "")),
    ],
)
def test_a_pattern_takes_the_whole_number(pattern, text, expected):
    assert matched_number(re.compile(pattern), text) == expected


@pytest.mark.parametrize("text", ["nothing", "took 1,500", "took 0:03"])
def test_a_pattern_refuses_what_is_not_one_number(text):
    with pytest.raises(InputError):
        matched_number(re.compile(r"took (\d+)"), text)


@pytest.mark.parametrize("path", ["results[0].mean", "$.results.0.mean", '.results[-1]["mean"]'])
def test_json_among_other_output(path):
    text = '[info] 1\n{"results": [{"mean": 1}]}\n{\n "results": [\n{"mean": 2.5}]}\n{"end": 3}\n'
    assert json_number(path, text) == 2.5


@pytest.mark.parametrize("text", ["", '{"a": true}', '{"a": NaN}', '{"a": [1]}', '{"b": 1}'])
def test_json_without_the_number(text):
    with pytest.raises(InputError, match="at a"):
        json_number("a", text)


def test_only_a_matching_failure_counts(tmp_path):
    def answer(code, text, **more):
        (log := tmp_path / "log").write_text(text)
        reading = Reading(match=re.compile("FAILED io"), **more)
        return reading.trial(Finished(["test"], code, 1, log)).answer

    assert answer(1, "\x1b[31mFAILED\x1b[0m io") is True
    assert answer(0, "FAILED io") is False
    assert answer(1, "no disk") is None
    assert answer(1, "no disk", mismatch_passes=True) is False
    with pytest.raises(NoisectError, match="print less"):
        answer(1, "x" * (2**20 + 40))


@pytest.mark.parametrize(
    ("path", "document"),
    [
        *((path, '{"a": {"b c": 7}}') for path in ['a["b c"]', "a.b c", "a[b c]", "$.a.'b c'"]),
        ("a-b.c", '{"a-b": {"c": 7}}'),
        ("[-1]", "[1, 7]"),
        ("a.0.007", '{"a": {"0": {"007": "7"}}}'),
        ('["p99.9"]', '{"p99": {"9": 1}, "p99.9": 7}'),
        ('["f[int]"]["it\'s"]', '{"f[int]": {"it\'s": 7}}'),
        (r'["say \"hi\""]', r'{"say \"hi\"": 7}'),
        ("[?@.name == 'b'].ms", '[{"name": "a", "ms": 1}, {"name": "b", "ms": 7}]'),
    ],
)
def test_a_json_path_reaches_any_key(path, document):
    assert json_number(path, document) == 7


def test_a_json_path_must_pick_one_number():
    with pytest.raises(InputError, match="one finite number"):
        json_number("[?@.ms > 0].ms", '[{"ms": 1}, {"ms": 7}]')
    with pytest.raises(InputError, match="is not a JSON path"):
        Reading("metric", json_path="[?@.ms >]")
