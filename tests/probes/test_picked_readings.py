"""Readings picked out by a JSON path, and failures picked out by --match."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noisect.errors import InputError, NoisectError
from noisect.probes.process.finished import Finished
from noisect.probes.readers.documents import json_number, spelled
from noisect.probes.readers.metric import Metric
from noisect.probes.readers.readings import Reading


@pytest.mark.parametrize("path", ["results[0].mean", "$.results.0.mean", '.results[-1]["mean"]'])
def test_json_among_other_output(path):
    text = '[info] 1\n{"results": [{"mean": 1}]}\n{\n "results": [\n{"mean": 2.5}]}\n{"end": 3}\n'
    assert json_number(path, text).value == 2.5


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
    assert json_number(path, document).value == 7


def test_a_json_path_must_pick_one_number():
    with pytest.raises(InputError, match="one finite number"):
        json_number("[?@.ms > 0].ms", '[{"ms": 1}, {"ms": 7}]')
    with pytest.raises(InputError, match="is not a JSON path"):
        Metric(json_path="[?@.ms >]")


@pytest.mark.parametrize(
    ("path", "document", "unit"),
    [
        ("clat_ns.mean", '{"clat_ns": {"mean": 7}}', "ns"),
        ("real_time", '{"real_time": 7, "time_unit": "us"}', "us"),
        ("iterations", '{"iterations": 7, "time_unit": "us"}', ""),
        ("score", '{"score": 7, "scoreUnit": "ops/s"}', "ops/s"),
        ("took", '{"took": "7 ms"}', "ms"),
        ("latencyMs", '{"latencyMs": 7}', "Ms"),
        ("time_min", '{"time_min": 7}', ""),
    ],
)
def test_a_number_in_json_has_the_unit_that_its_keys_give(path, document, unit):
    figure = json_number(path, document)
    assert (figure.value, figure.unit.name) == (7, unit)


@settings(derandomize=True)
@given(st.lists(st.text() | st.integers(0, 2), min_size=1, max_size=4))
def test_a_path_that_is_offered_reaches_its_number(steps):
    document = 7
    for step in reversed(steps):
        document = {step: document} if isinstance(step, str) else [None] * step + [document]
    assert json_number(spelled(steps), json.dumps(document)).value == 7
