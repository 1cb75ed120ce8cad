import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest

import gridwave as gw

from ..arrays import LAYOUTS
from ..processes import run_python
from ..reference import complex_noise

PLANE = gw.Plane([3e-3, 1e-3, 0, 7e-3], [-1e-3, 0, 1e-3])  # uneven, and out of order


@pytest.fixture(autouse=True)
def _off_screen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def colour_at(panel, x, y):
    panel.figure.canvas.draw()
    pixels = np.asarray(panel.figure.canvas.buffer_rgba())
    column, row = panel.transData.transform((x, y)).astype(int)
    return pixels[len(pixels) - 1 - row, column] / 255


def test_each_sample_is_drawn_where_it_lies(rng):
    u = complex_noise(rng, 3, 4)
    intensity, phase = gw.plot.field(u, PLANE, unit="m").axes
    assert (phase.get_xlabel(), phase.get_ylabel()) == ("x (mm)", "y (mm)")
    for (j, i), value in np.ndenumerate(u):
        place = 1e3 * PLANE.x[i], 1e3 * PLANE.y[j]
        bright = plt.get_cmap("inferno")(abs(value / abs(u).max()) ** 2)
        assert colour_at(intensity, *place) == pytest.approx(bright, abs=0.01)
        turned = plt.get_cmap("twilight")(np.angle(value) / (2 * np.pi) + 0.5)
        assert colour_at(phase, *place) == pytest.approx(turned, abs=0.01)


def test_a_far_field_is_drawn_over_its_sines():
    screen = gw.Directions([0.1, 0.2, 0.3], [0, 0.5])
    intensity, _ = gw.plot.field(np.eye(2, 3), screen).axes
    assert (intensity.get_xlabel(), intensity.get_ylabel()) == ("sx", "sy")
    assert colour_at(intensity, 0.2, 0.5) == pytest.approx(plt.get_cmap("inferno")(1.0), abs=0.01)
    with pytest.raises(TypeError, match="no unit"):
        gw.plot.field(np.eye(2, 3), screen, unit="m")


def test_phases_either_side_of_pi_look_alike_even_when_shrunk():
    u = np.exp(1j * (np.pi - 0.01) * np.resize([1, -1], (900, 901)))
    _, phase = gw.plot.field(u).axes
    assert colour_at(phase, 450, 450) == pytest.approx(plt.get_cmap("twilight")(0), abs=0.02)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_and_no_plane(layout):
    u = LAYOUTS[layout](np.arange(6, dtype="i2").reshape(2, 3) * 100)
    intensity, _ = gw.plot.field(u).axes
    assert intensity.images[0].get_array().tolist() == (u.astype(float) ** 2).tolist()
    assert (intensity.get_xlim(), intensity.get_ylim()) == ((-0.5, 2.5), (-0.5, 1.5))


def test_names_batches_and_device_arrays(device):
    fields = {"$x^$": gw.zeros((3, 4), device=device), "Ey": np.ones((2, 3, 4))}
    figure = gw.plot.field(fields, PLANE, unit="$^$")
    figure.canvas.draw()
    titles = [panel.get_title() for panel in figure.axes]
    assert titles[:4] == ["|$x^$|²", "|Ey[0]|²", "|Ey[1]|²", "phase of $x^$"]


def test_what_is_not_finite_stands_out():
    for panel in gw.plot.field([[1, np.nan], [np.inf, 2]]).axes:
        assert colour_at(panel, 1, 0).tolist() == colour_at(panel, 0, 1).tolist() == [0, 1, 0, 1]


def test_the_title_counts_what_is_not_finite():
    u = np.ones((900, 900))
    u[200, 200] = np.nan
    assert gw.plot.field(u).axes[0].get_title() == "|u|² (1 NaN or Inf)"


def test_a_line_of_samples():
    intensity, _ = gw.plot.field([1, 2, 3], gw.Plane([0, 1, 2], 5)).axes
    assert colour_at(intensity, 2, 5) == pytest.approx(plt.get_cmap("inferno")(1.0), abs=0.01)


def test_a_volume_s_three_central_cuts(rng):
    volume = gw.Volume(PLANE.x, PLANE.y, [0.012, 0.01, 0.008, 0.006])
    u = complex_noise(rng, 4, 3, 4)
    panels = gw.plot.field(u, volume, unit="m").axes
    cuts = [
        ("z = 10 mm", volume.x, volume.y, u[1]),
        ("y = 0 mm", volume.z, volume.x, u[:, 1].T),
        ("x = 3 mm", volume.z, volume.y, u[:, :, 0].T),
    ]
    peak = max(abs(values).max() for *_, values in cuts)
    for intensity, phase, (where, across, up, values) in zip(
        panels[:3], panels[3:], cuts, strict=True
    ):
        assert (intensity.get_title(), phase.get_title()) == (
            f"|u|² at {where}",
            f"phase of u at {where}",
        )
        for j, i in (0, 1), (2, 3):
            bright = plt.get_cmap("inferno")(abs(values[j, i] / peak) ** 2)
            assert colour_at(intensity, 1e3 * across[i], 1e3 * up[j]) == pytest.approx(
                bright, abs=0.01
            )
    assert [panel.get_xlabel()[0] + panel.get_ylabel()[0] for panel in panels] == [
        "xy",
        "zx",
        "zy",
    ] * 2


@pytest.mark.parametrize(
    ("z", "shown"),
    [
        (np.linspace(-0.3, 0.3, 7) + 1e-17, "0"),
        (np.linspace(-0.3, 0.3, 7) - 1e-17, "0"),
        (np.linspace(199.99, 200.03, 5), "200.01"),
        (np.arange(4) / 3, "0.667"),
        ([1234.5678], "1234.57"),
    ],
)
def test_a_cut_s_place_is_as_precise_as_the_pitch_calls_for(z, shown):
    volume = gw.Volume([0, 1], [0, 1], z)
    assert gw.plot.field(np.ones(volume.shape), volume).axes[0].get_title().endswith(f"z = {shown}")


@pytest.mark.parametrize(
    ("lengths", "titles"),
    [
        ((4, 1, 3), ["|a|² at y = 0", "|b|² at y = 0"]),
        ((1, 1, 3), ["|a|² at y = 0", "|b|² at y = 0"]),
        ((2, 4, 3), [f"|{n}|² at {w}" for n in "ab" for w in ("z = 1", "y = 2", "x = 1")]),
    ],
)
def test_cuts_that_are_only_lines_are_left_out(lengths, titles):
    volume = gw.Volume(*map(np.arange, lengths))
    figure = gw.plot.field(dict.fromkeys("ab", np.ones(volume.shape)), volume)
    assert [p.get_title() for p in figure.axes if "phase" not in p.get_title()] == titles


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"u": np.ones((4, 3)), "plane": PLANE}, ValueError, "looks transposed"),
        ({"u": np.ones((3, 4, 2)), "plane": PLANE}, ValueError, "np.moveaxis"),
        ({"u": np.ones(3)}, ValueError, "rows and columns"),
        ({"u": {"Ez": np.ones((0, 3))}}, ValueError, r"u\['Ez'\] must have rows"),
        ({"u": np.ones((9, 2, 2))}, ValueError, "at most 8 fields.*give its Volume"),
        ({"u": {}}, ValueError, "at least one"),
        ({"u": "Ez"}, TypeError, "must be numeric"),
        ({"u": np.eye(2), "plane": (0, 1)}, TypeError, "must be a Plane"),
        ({"u": np.eye(2), "unit": "m"}, TypeError, "needs a plane"),
    ],
)
def test_bad_arguments_leave_no_figure(arguments, error, words):
    with pytest.raises(error, match=words):
        gw.plot.field(**arguments)
    assert plt.get_fignums() == []


def test_matplotlib_is_optional(monkeypatch):
    assert run_python("import sys; gw.plot.field; print('matplotlib' in sys.modules)") == "False\n"
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"pip install 'gridwave\[plot\]'"):
        gw.plot.field(np.eye(2))
