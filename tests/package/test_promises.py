"""Programs written against a release keep working, and what they stored keeps opening."""

import json
import pickle
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

import gridwave as gw

from .. import releases
from ..arrays import assert_same
from ..mat_builders import assert_same_value
from ..reference import assert_close


@pytest.fixture(params=sorted(Path(__file__).parents[1].glob("released/*")), ids=lambda p: p.name)
def release(request):
    return request.param


def unpickled(release, name):
    return pickle.loads((release / f"{name}.pickle").read_bytes())


def takes_every_call(new, old):
    """Positions and defaults stay; a parameter may gain a default, and new ones must have one."""
    names = [parameter.lstrip("*").partition("=")[0] for parameter in new]
    for position, parameter in enumerate(old):
        name, _, default = parameter.lstrip("*").partition("=")
        if name not in names:
            return False
        now = new[names.index(name)]
        if default and now.partition("=")[2] != default:
            return False
        if not parameter.startswith("*") and (now.startswith("*") or names[position] != name):
            return False
    required = [{p.lstrip("*") for p in parameters if "=" not in p} for parameters in (new, old)]
    return required[0] <= required[1]


@pytest.mark.parametrize(
    ("new", "kept"),
    [
        ("a b=1 *c=2", True),
        ("a=0 b=1 d=3 c=2 *e=4", True),
        ("x b=1 *c=2", False),
        ("a b=1", False),
        ("a b=2 *c=2", False),
        ("a b *c=2", False),
        ("a d=0 b=1 *c=2", False),
        ("a *b=1 *c=2", False),
        ("a b=1 *c=2 *d", False),
    ],
)
def test_what_counts_as_a_break(new, kept):
    assert takes_every_call(new.split(), ["a", "b=1", "*c=2"]) is kept


def test_names_arguments_and_flags(release):
    now, then = releases.interface(), json.loads((release / "interface.json").read_text())
    assert [name for name in then if name not in now] == []
    assert [name for name in then if not takes_every_call(now[name], then[name])] == []


def test_pickled_objects(release, device, monkeypatch):
    monkeypatch.setenv("GRIDWAVE_DEVICE", device)
    with np.load(release / "results.npz") as results:
        for name, operator in unpickled(release, "operators").items():
            assert_close(operator(releases.GRID), results[name])
        for name, description in unpickled(release, "descriptions").items():
            assert_close(description.points(), results[name])


def test_pickled_reports(release):
    plt.switch_backend("agg")
    facts = json.loads((release / "reports.json").read_text())
    for name, report in unpickled(release, "reports").items():
        assert type(report) is gw.Report
        assert releases.report_facts(report) == facts[name]
        assert "MISMATCH" in report._repr_html_()
        figure = report.plot()
        assert abs(figure.axes[1].images[0].get_array()).tolist() == abs(releases.GRID).tolist()
        plt.close(figure)


def test_pickled_errors(release):
    for stored, fresh in zip(unpickled(release, "errors"), releases.errors(), strict=False):
        assert (type(stored), stored.args) == (type(fresh), fresh.args)


def test_mat_files(release):
    loaded, saved = gw.matlab.load(release / "variables.mat"), releases.mat_variables()
    assert list(loaded) == json.loads((release / "variables.json").read_text())
    assert_same_value(loaded, {name: saved[name] for name in loaded})


@pytest.mark.parametrize("name", releases.TEXTS)
def test_text_files(release, name):
    written = releases.TEXTS[name]
    imag = release / written["imag"] if "imag" in written else None
    assert_same(gw.matlab.readmatrix(release / name, imag), written["a"] * 1.0)
