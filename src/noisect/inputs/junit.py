"""The test cases of a JUnit XML report, in their order."""

from typing import NamedTuple
from xml.etree import ElementTree

from noisect.errors import InputError
from noisect.inputs.files import read_bytes

_MOST_BYTES = 256 << 20  # It is parsed in memory.


class ReportedCase(NamedTuple):
    classname: str
    name: str
    failed: bool


def cases_in(report: str | bytes) -> list[ReportedCase]:
    """Raises ElementTree.ParseError. The parser fetches no entity, and bounds their expansion."""
    return [
        ReportedCase(
            case.get("classname", ""),
            case.get("name", ""),
            any(part.tag in ("failure", "error") for part in case),
        )
        for case in ElementTree.fromstring(report).iter("testcase")
    ]


def read_cases(source: str) -> list[ReportedCase]:
    wanted = "the file that `pytest --junitxml FILE` writes"
    data = read_bytes(source, _MOST_BYTES + 1, wanted)
    if len(data) > _MOST_BYTES:
        raise InputError(f"{source} is over {_MOST_BYTES >> 20} MiB. Have pytest log less into it.")
    try:
        cases = cases_in(data.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{source} is not XML ({error}). Give {wanted}.") from error
    if not cases:
        raise InputError(f"{source} lists no test. Give {wanted}.")
    return cases
