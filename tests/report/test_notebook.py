import sys

import pytest
from matplotlib.figure import Figure

import noisect
from noisect.errors import NoisectError

NAME = "<b>$_$"
NAMES = ["a", "b", NAME, "d"]


def change():
    return noisect.find_change(lambda name: NAMES.index(name) >= 2, NAMES, seed=1)


@pytest.mark.parametrize(
    "find",
    [
        change,
        lambda: noisect.find_item(lambda items: NAME in items, NAMES, seed=1),
        lambda: noisect.find_odd(lambda arm: 150 if arm == NAME else 100, NAMES, seed=1),
    ],
)
def test_names_stay_text(find):
    result, figure = find(), Figure()
    assert "Found: &lt;b&gt;$_$" in result._repr_html_()
    assert "<b>" not in result._repr_html_()
    assert result.plot(figure.subplots()).patches
    figure.draw_without_rendering()  # Fails if the name is taken for a formula.


def test_a_change_plots_its_rates():
    assert [bar.get_width() for bar in change().plot(Figure().subplots()).patches] == [0, 1]


def test_a_root_plots_its_interval():
    result = noisect.find_root(lambda x: x - 3, 0, 10, seed=1)
    assert tuple(result.plot(Figure().subplots()).lines[0].get_xdata()) == result.interval
    assert "Found: 3" in result._repr_html_()


def test_a_missing_matplotlib_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(NoisectError, match=r"noisect\[report\]"):
        change().plot()
