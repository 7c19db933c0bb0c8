import runpy
from pathlib import Path


def test_the_interval_holds_the_closed_form(capsys):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "power.py"))
    assert capsys.readouterr().out.endswith("By the closed form: 64\n")
    assert example["low"] <= 64 <= example["high"]
