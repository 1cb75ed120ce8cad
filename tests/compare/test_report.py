import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest

import gridwave as gw

from ..arrays import assert_same
from ..reference import complex_noise


@pytest.fixture(autouse=True)
def _no_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def panels(figure):
    figure.canvas.draw()
    return [axes for axes in figure.axes if axes.get_label() != "<colorbar>"]


def test_names_stay_text(tmp_path):
    name, other = "<script>alert(1)</script>", "<img src=x> $\\bad$ & co"
    np.savez(tmp_path / "a.npz", **{name: [1.0, 2], other: [3.0, 7], "<b>": 1})
    report = gw.compare({name: [3.0, 7], other: [1.0, 2]}, tmp_path / "a.npz")
    page = report._repr_html_()
    assert not any(tag in page for tag in ("<script", "<img", "<b>"))
    assert page.count("&lt;script&gt;") == 2  # once as a name, once in the other's advice
    assert "&lt;b&gt;" in page
    assert panels(report.plot())[3].get_ylabel() == other


def test_the_plot_shows_both_sides_and_their_difference(rng):
    expected = complex_noise(rng, 3, 5, 6)
    actual = expected.copy()
    actual[2, 1, 4] += 1j
    drawn = panels(gw.compare({"ok": [1, 2], "U": actual}, {"ok": [1, 2], "U": expected}).plot())
    assert [axes.get_title() for axes in drawn[:3]] == ["actual", "expected", "actual - expected"]
    labels = ["U[2, :, :], real part", "U[2, :, :], imaginary part", "ok"]
    assert [axes.get_ylabel() for axes in drawn[::3]] == labels
    for axes, values in zip(drawn[3:6], (actual, expected, actual - expected), strict=True):
        assert_same(axes.images[0].get_array(), values[2].imag)
    assert drawn[5].lines[0].get_xydata().tolist() == [[4, 1]]
    assert drawn[6].lines[0].get_ydata().tolist() == [1, 2]


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (1, 2),
        ([np.nan, np.inf], [[True], [False]]),
        (np.ones((2, 3)), np.ones(6)),
        (np.ones((2, 3, 4)), np.ones((3, 2))),
        (np.ones((0, 2, 3)), np.ones((0, 2, 3))),
        (np.full((2, 2), np.nan), np.zeros((2, 2))),
    ],
)
def test_any_report_can_be_drawn_and_pickled(actual, expected):
    report = gw.compare(actual, expected)
    assert len(panels(report.plot())) == 3
    assert str(pickle.loads(pickle.dumps(report))) == str(report)


def test_a_plot_without_matplotlib_names_the_extra(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"pip install 'gridwave\[plot\]'"):
        gw.compare(1, 1).plot()


def test_names_cannot_steer_a_terminal():
    name, other, idle = "a\x1b[2J", "b\nc: match", "\rµ\u202e"
    expected = {name: [1.0, 2], other: [3.0, 7], idle: 1}
    report = gw.compare({name: [3.0, 7], other: [1.0, 2]}, expected)
    lines = str(report).split("\n")
    assert all(line.isprintable() for line in lines)
    assert [line[:12] for line in lines[::2]] == [r"a\x1b[2J: MI", r"b\nc: match:", "not checked:"]
    assert lines[-1].endswith(r"\rµ\u202e")
    assert list(report.variables) == [name, other]
    with pytest.raises(ValueError, match="has no numeric variable") as caught:
        gw.compare({name: 1}, {name: "text", other: 1})
    assert str(caught.value).isprintable()
