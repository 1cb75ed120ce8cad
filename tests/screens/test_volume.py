"""A Volume, as a screen and as a source."""

import pickle

import numpy as np
import pytest

import gridwave as gw

from ..reference import complex_noise, positions, rayleigh_sum, relative_error, screen_sum

PLACE = {"origin": (3, -2, 400), "tilt_x": 0.4, "tilt_y": -0.7}
VOLUME = gw.Volume([4, -1, 0, 9], [2, 7, -3], [-20, 5], **PLACE)
PLANE = gw.Plane(np.arange(6) / 4, np.arange(5) / 4, tilt_y=0.2)


def test_it_is_a_plane_moved_along_its_normal():
    plane = gw.Plane(VOLUME.x, VOLUME.y, **PLACE)
    along_x, along_y = plane.points()[0, 3] - plane.points()[0, 2], np.diff(plane.points()[:2, 0].T)
    normal = np.cross(along_x, along_y[:, 0]) / 45
    assert VOLUME.shape == (2, 3, 4)
    assert np.allclose(VOLUME.points(), plane.points() + VOLUME.z[:, None, None, None] * normal)
    assert np.allclose(VOLUME.points(), positions(VOLUME).astype(float), 0, 1e-13)


def test_it_cannot_be_changed_and_pickles():
    z = np.array([1.0, 2.0])
    volume = gw.Volume([0], [0], z[:, None], **PLACE)
    z[0] = 9
    for each in volume, pickle.loads(pickle.dumps(volume)):
        assert each.z.tolist() == [1, 2]
        assert (
            repr(each)
            == "Volume(shape=(2, 1, 1), origin=(3.0, -2.0, 400.0), tilt_x=0.4, tilt_y=-0.7)"
        )
        with pytest.raises(ValueError, match="read-only"):
            each.z[0] = 3


@pytest.mark.parametrize("z", [[0, np.nan], np.eye(2), [1j]])
def test_a_bad_z_is_named(z):
    with pytest.raises((ValueError, TypeError), match=r"^z "):
        gw.Volume([0], [0], z)


@pytest.mark.usefixtures("small_butterflies")
@pytest.mark.parametrize("method", ["auto", "direct", "butterfly"])
def test_sums_onto_it_and_from_it(device, rng, method):
    options, path = {"method": method, "device": device}, rng.random(PLANE.shape)
    field = complex_noise(rng, 2, *PLANE.shape)
    for function, reference in (gw.accumulate_screen, screen_sum), (gw.propagate, rayleigh_sum):
        result = function(field, PLANE, VOLUME, 0.8, path=path, **options)
        assert relative_error(result, reference(field, PLANE, VOLUME, 0.8, path)) < 1e-10
    field, path = complex_noise(rng, *VOLUME.shape), rng.random(VOLUME.shape)
    result = gw.accumulate_screen(field, VOLUME, PLANE, 0.8, path=path, **options)
    assert relative_error(result, screen_sum(field, VOLUME, PLANE, 0.8, path)) < 1e-10


def test_a_complex_source_beam_through_its_focus(real_device):
    """It solves the wave equation exactly, so the integral must give it at every depth."""

    def beam(points):
        x, y, z = np.moveaxis(points, -1, 0)
        b, axial = np.pi * 3**2, z - 150 - 1j * np.pi * 3**2
        distance = axial * np.sqrt(1 + (x**2 + y**2) / axial**2)
        return -1j * b * np.exp(2j * np.pi * (distance + 1j * b)) / distance

    x, across = np.arange(-300, 300) * 0.4, np.linspace(-8, 8, 24)
    source = gw.Plane(x, x, tilt_x=0.1, tilt_y=0.15)
    volume = gw.Volume(across, across, 6 * across, origin=(0, 0, 150), tilt_x=0.3, tilt_y=0.2)
    plan = gw.ScreenPlan(source, volume, 1.0, kernel="rayleigh-sommerfeld", device=real_device)
    assert plan.method == "butterfly"
    assert relative_error(plan(beam(source.points())), beam(volume.points())) < 1e-10


def test_an_empty_one(device):
    empty = gw.Volume([0], [0, 1], [], origin=(0, 0, 9))
    assert gw.propagate(np.ones(PLANE.shape), PLANE, empty, 0.8, device=device).shape == (0, 2, 1)


def test_what_makes_no_sense_says_why(device):
    ones = np.ones(PLANE.shape)
    behind = gw.Volume([0, 1], [0], [50, -11, 3], origin=(0, 0, 10))
    with pytest.raises(ValueError, match=r"screen point \[1, 0, 0\] is not in front"):
        gw.propagate(ones, PLANE, behind, 0.8, device=device)
    with pytest.raises(TypeError, match="accumulate_screen takes free points and a Volume"):
        gw.propagate(np.ones(VOLUME.shape), VOLUME, PLANE, 0.8, device=device)
    with pytest.raises(ValueError, match=r"transposed, since a Volume's shape is \(len\(z\)"):
        gw.accumulate_screen(np.ones((4, 3, 2)), VOLUME, PLANE, 0.8, device=device)
    for method in "separable", "fft":
        with pytest.raises(ValueError, match="both be a Plane, not a Volume"):
            gw.accumulate_screen(ones, PLANE, VOLUME, 0.8, method=method, device=device)


def test_it_is_warned_of_false_images_and_single_samples(device):
    x = np.arange(-32, 32) * 40e-6
    source, ones = gw.Plane(x, x), np.ones((64, 64))
    with pytest.warns(gw.SamplingWarning, match="false image"):
        gw.propagate(ones, source, gw.Volume(2 * x, [0], [0.09, 0.1]), 633e-9, device=device)
    with pytest.warns(gw.SamplingWarning, match="single samples"):
        gw.propagate(ones, source, gw.Volume([0], [0], [0.1, 1e-5]), 633e-9, device=device)
