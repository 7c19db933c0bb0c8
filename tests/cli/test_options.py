import pytest
from click.testing import CliRunner

from noisect.cli.main import noisect
from noisect.cli.options import seconds


@pytest.mark.parametrize(
    ("text", "value"), [("90", 90), (".5", 0.5), ("250ms", 0.25), ("10 min", 600), ("1.5H", 5400)]
)
def test_times(text, value):
    assert seconds(text) == value


@pytest.mark.parametrize(
    "options",
    [
        ["--timeout", "0"],
        ["--max-time", "soon"],
        ["--confidence", "95"],
        ["--jobs", "0"],
        ["--budget", "-1"],
        ["--in-place", "--jobs", "2"],
    ],
)
def test_a_bad_option_is_named(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = CliRunner().invoke(noisect, ["bisect", "--good", "v1", *options, "--", "true"])
    assert done.exit_code == 2
    assert options[0] in done.stderr.partition("Error")[2]
