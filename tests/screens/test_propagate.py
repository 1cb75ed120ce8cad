"""`propagate` against closed forms of optics."""

import numpy as np
import pytest
from scipy.special import j1

import gridwave as gw

from ..reference import complex_noise, rayleigh_sum, relative_error, stated_floor

pytestmark = pytest.mark.usefixtures("small_butterflies")
METHODS = ["direct", "atomic", "separable", "fft", "butterfly"]
WAVELENGTH = 1e-6
K = 2 * np.pi / WAVELENGTH


def centred(count, pitch):
    return (np.arange(count) - (count - 1) / 2) * pitch


def gaussian(plane, waist):
    return np.exp(-(plane.x**2 + plane.y[:, None] ** 2) / waist**2)


@pytest.mark.filterwarnings("ignore::gridwave.SamplingWarning")
@pytest.mark.parametrize("method", ["direct", "atomic"])
@pytest.mark.parametrize("distance", [0.0, 300.0, 4e4], ids=["near", "far", "paraxial"])
def test_any_screen_against_long_double(kernels, rng, method, distance):
    x, y = np.sort(rng.uniform(-9, 9, 12)), np.sort(rng.uniform(-9, 9, 9))[::-1]
    source = gw.Plane(x, y, origin=(3, -2, 1), tilt_x=0.3, tilt_y=-0.4)
    plane = gw.Plane(y, x, origin=(0, 0, 19 + distance), tilt_x=-0.2, tilt_y=0.1)
    field, path = complex_noise(rng, 9, *source.shape), rng.uniform(-1e3, 9, source.shape)
    for screen, frames in [(plane, 9), (plane.points()[3] + rng.random((9, 3)), 3)]:
        options = {"path": path, "method": method, "device": kernels}
        result = gw.propagate(field[:frames], source, screen, 1.3, **options)
        expected = rayleigh_sum(field[:frames], source, screen, 1.3, path)
        assert relative_error(result, expected) < stated_floor(source, screen, 1.3)


@pytest.mark.parametrize("method", METHODS)
def test_a_disc_on_its_axis(device, method):
    a = 1e-3
    x, z = centred(256, a / 128), a**2 / (5 * WAVELENGTH)
    disc, axis = x**2 + x[:, None] ** 2 <= a**2, gw.Plane([0], [0], origin=(0, 0, z))
    result = gw.propagate(disc, gw.Plane(x, x), axis, WAVELENGTH, method=method, device=device)
    rim = np.hypot(z, a)
    expected = np.exp(1j * K * z) - z / rim * np.exp(1j * K * rim)
    assert abs(result.item() / expected - 1) < 2e-3


def complex_source_beam(points, waist):
    """An exact solution of the wave equation, with a Gaussian waist at the origin."""
    x, y, z = np.moveaxis(points, -1, 0)
    b = K * waist**2 / 2
    root = np.sqrt(1 + (x**2 + y**2) / (z - 1j * b) ** 2)
    beyond = z + (x**2 + y**2) / ((z - 1j * b) * (root + 1))  # D + ib, without cancellation
    return -1j * b * np.exp(1j * K * beyond) / ((z - 1j * b) * root)


@pytest.mark.parametrize("method", ["auto", "direct", "separable", "butterfly"])
@pytest.mark.parametrize("about", ["tilt_y", "tilt_x"])
@pytest.mark.parametrize("degrees", [0, 30, 60])
def test_a_beam_through_a_tilted_plane(device, degrees, about, method):
    waist, tilt = 8 * WAVELENGTH, np.radians(degrees)
    nodes = np.linspace(-7 * waist, 7 * waist, 128)
    axes = (nodes / np.cos(tilt), nodes)[:: 1 if about == "tilt_y" else -1]
    source = gw.Plane(*axes, **{about: tilt})
    screen = gw.Plane(nodes[::9], nodes[::11], origin=(0, 0, K * waist**2))
    field, expected = (complex_source_beam(p.points(), waist) for p in (source, screen))
    result = gw.propagate(
        field, source, screen, WAVELENGTH, method=method, tol=1e-11, device=device
    )
    assert relative_error(result, expected) < 1e-11


def test_a_tilted_gaussian_lands_in_one_spot(device):
    x = centred(481, 5e-6)
    source, screen = (
        gw.Plane(x, x),
        gw.Plane(
            np.union1d(centred(161, 5e-5), 2.5e-3 + centred(41, 1e-7)), [0], origin=(0, 0, 0.1)
        ),
    )
    field = gaussian(source, 3e-4) * np.exp(1j * K * 0.025 * x)
    intensity = abs(gw.propagate(field, source, screen, WAVELENGTH, device=device)[0]) ** 2
    assert screen.x[intensity.argmax()] == pytest.approx(0.1 * np.tan(np.arcsin(0.025)), abs=1e-7)
    assert intensity.max() == pytest.approx(0.888696, abs=5e-7)
    assert intensity[screen.x < 0].max() < 1e-12


@pytest.mark.parametrize("method", ["separable", "fft", "butterfly"])
def test_a_lens_makes_the_airy_pattern(device, method):
    a, f = 1e-3, 0.25
    x = centred(200, a / 100)
    source, screen = gw.Plane(x, x), gw.Plane(centred(60, a / 100), x[90:110], origin=(0, 0, f))
    disc, lens = x**2 + x[:, None] ** 2 <= a**2, gw.lens_path(source, f)
    result = gw.propagate(disc, source, screen, WAVELENGTH, path=lens, method=method, device=device)
    v = K * a / f * np.hypot(screen.x, screen.y[:, None])
    airy = (np.pi * a**2 / (WAVELENGTH * f) * 2 * j1(v) / v) ** 2
    assert relative_error(abs(result) ** 2, airy) < 3e-3  # the disc's edge is a staircase


@pytest.mark.parametrize("method", METHODS)
def test_power_is_conserved_between_parallel_planes(device, rng, method):
    x, wide = centred(49, 5e-6), centred(61, 10e-6)
    source, screen = gw.Plane(x, x), gw.Plane(wide, wide, origin=(1e-5, 0, 4e-3))
    field = gaussian(source, 25e-6) * np.polyval(complex_noise(rng, 3), x / 25e-6)
    result = gw.propagate(field, source, screen, WAVELENGTH, method=method, device=device)
    assert np.linalg.norm(result) * 10e-6 == pytest.approx(np.linalg.norm(field) * 5e-6, rel=1e-9)


def test_signs(device):
    waist = 1e-4
    x, rayleigh_range = centred(101, 8e-6), K * waist**2 / 2
    source, screen = gw.Plane(x, x), gw.Plane(x, [0], origin=(0, 0, rayleigh_range))

    def across(field=1, path=None):
        beam = field * gaussian(source, waist)
        return gw.propagate(beam, source, screen, WAVELENGTH, path=path, device=device)[0]

    free = across()[50]
    gouy = np.angle(free * np.exp(-1j * K * rayleigh_range))
    assert gouy == pytest.approx(-np.pi / 4, abs=1e-5)
    converged, spread = (across(path=gw.lens_path(source, f * rayleigh_range)) for f in (1, -1))
    assert abs(converged[50]) > abs(free) > abs(spread[50])
    ramp = np.exp(1j * K * x[70] / rayleigh_range * x)
    assert abs(across(ramp)).argmax() == 70


@pytest.mark.parametrize("method", METHODS)
def test_a_shifted_window_is_a_crop_of_a_larger_screen(device, method):
    x = centred(40, 5e-6)
    source, lens = gw.Plane(x, x), gw.lens_path(gw.Plane(x, x), 0.02)
    whole, part = (
        gw.propagate(
            np.tri(40), source, screen, WAVELENGTH, path=lens, method=method, device=device
        )
        for screen in (
            gw.Plane(2 * x, 2 * x, origin=(0, 0, 0.02)),
            gw.Plane(2 * (x[25:37] - x[30]), 2 * x[3:11], origin=(2 * x[30], 0, 0.02)),
        )
    )
    assert relative_error(part, whole[3:11, 25:37]) < 1e-10


@pytest.mark.parametrize("method", ["separable", "fft", "butterfly"])
def test_the_adjoint_carries_a_beam_back(device, method):
    x = centred(130, 3e-6)
    source, screen = gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, 1.3e-3))
    plan = gw.ScreenPlan(
        source, screen, WAVELENGTH, kernel="rayleigh-sommerfeld", method=method, device=device
    )
    field = gaussian(source, 3e-5) * x
    assert relative_error(plan.adjoint(plan(field)), field) < 1e-9


SOURCE = gw.Plane(centred(5, 0.3), centred(4, 0.3))
FRONT = gw.Plane([0, 1, 2], [0, 1], origin=(0, 0, 9))
TILTED = gw.Plane(SOURCE.x, SOURCE.y, tilt_y=0.3)
NOT_IN_FRONT = "is not in front of the source.*band_limited=True"


@pytest.mark.parametrize("method", ["auto", *METHODS])
@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"screen": gw.Plane([0], [0], origin=(0, 0, -9))}, ValueError, NOT_IN_FRONT),
        ({"screen": [[0, 0, 9], [50, 0, 0]]}, ValueError, rf"point \[1\] {NOT_IN_FRONT}"),
        ({"screen": gw.Plane([0, 30], [0], origin=(0, 0, 9), tilt_y=1)}, ValueError, r"\[0, 1\]"),
        ({"screen": SOURCE}, ValueError, NOT_IN_FRONT),
        ({"source": TILTED, "screen": TILTED.points()[1, 1] * 7}, ValueError, NOT_IN_FRONT),
        ({"source": gw.Plane(SOURCE.x, SOURCE.y, tilt_x=np.pi)}, ValueError, NOT_IN_FRONT),
        ({"source": SOURCE.points()}, TypeError, "source must be a Plane"),
        ({"source": gw.Plane([0, 1], [0]), "field": [[1, 1]]}, ValueError, "two or more samples"),
        ({"wavelength": 0}, ValueError, "wavelength must be positive"),
        ({"wavelength": -1}, ValueError, "wavelength must be positive"),
    ],
)
def test_bad_input(device, method, change, error, message):
    given = {"field": np.ones((4, 5)), "source": SOURCE, "screen": FRONT, "wavelength": 1}
    with pytest.raises(error, match=message):
        gw.propagate(**given | change, method=method, device=device)


@pytest.mark.parametrize("method", ["auto", *METHODS])
def test_names_device_arrays_add_to_and_empty_screens(device, rng, method):
    field, path = complex_noise(rng, 2, 4, 5), rng.random((4, 5)).astype("f4")
    screen = gw.Plane([0, 0.3, 0.6], [0, 0.3], origin=(0, 0, 9))
    expected = rayleigh_sum(field, SOURCE, screen, 1, path)
    named = {"a": gw.to_device(field[0], device=device), "b": field[1]}
    result = gw.propagate(
        named, SOURCE, screen, 1, path=gw.to_device(path, device=device), method=method
    )
    assert isinstance(result["b"], gw.DeviceArray)
    assert relative_error([result["a"], result["b"]], expected) < 1e-10

    total, options = np.ones((2, 2, 3), complex), {"method": method, "device": device}
    assert gw.propagate(field, SOURCE, screen, 1, path=path, add_to=total, **options) is total
    assert relative_error(total - 1, expected) < 1e-10
    assert gw.propagate(field[:0], SOURCE, screen, 1, **options).shape == (0, 2, 3)
    for nothing, shape in [(gw.Plane([], [1]), (2, 1, 0)), (np.empty((0, 3)), (2, 0))]:
        assert gw.propagate(field, SOURCE, nothing, 1, **options).shape == shape
