import io

import pytest

from noisect.errors import InputError
from noisect.inputs import lists
from noisect.inputs.lists import read_list

TEXT = "# the fleet\nweb-1\n\n  café 2\t# since May\nGPU #3\npage#top \n"
NAMES = ["web-1", "café 2", "GPU #3", "page#top"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")],
)
def test_a_list_as_people_save_it(tmp_path, newline, mark, encoding):
    (tmp_path / "list").write_bytes((mark + TEXT.replace("\n", newline)).encode(encoding))
    assert read_list(str(tmp_path / "list")) == NAMES


def test_stdin(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    assert read_list("-") == NAMES


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a\n\nb\na # again\n", "'a' on lines 1 and 4"),
        (b"# nothing\n", "no names"),
        (b"a\ncaf\xe9\n", "line 2, is not UTF-8"),
        ("a\nb".encode("utf-16-le"), "control character"),
        ("café\n".encode() + "thé\n".encode("cp1252"), "line 2, is not UTF-8"),
        (b"a" * 9000, "one name a line"),
        (b"\n" * 10_001, "is over"),
        (b"a\nb\nc\nd\n", "more than 3 names"),
        (None, "No such file"),
    ],
    ids=range(9),
)
def test_a_bad_list_is_explained(tmp_path, monkeypatch, data, message):
    monkeypatch.setattr(lists, "MOST_BYTES", 10_000)
    monkeypatch.setattr(lists, "MOST_NAMES", 3)
    if data is not None:
        (tmp_path / "list").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_list(str(tmp_path / "list"))
