"""SamplingWarning comes when the screen shows a false image, and not otherwise."""

import re
import warnings

import numpy as np
import pytest

import gridwave as gw
from gridwave._demo import jobs

WAVELENGTH = 1e-6
K = 2 * np.pi / WAVELENGTH


def square(half_width, pitch, **place):
    nodes = jobs.pixels(2 * round(half_width / pitch) + 1) * pitch
    return gw.Plane(nodes, nodes, **place)


def radius_squared(plane):
    return plane.x**2 + plane.y[:, None] ** 2


def beam(plane, angles=(0, 0), waist=3e-4):
    ramp = angles[0] * plane.x + angles[1] * plane.y[:, None]
    return np.exp(-radius_squared(plane) / waist**2 + 1j * K * ramp)


def window(x, y=(-1e-3, 1e-3), z=0.1):
    return gw.Plane(np.linspace(*x, 33), np.linspace(*y, 5), origin=(0, 0, z))


@pytest.fixture
def run(device):
    """The result, and the warning's text if there is one."""

    def propagate(field, source, screen, wavelength=WAVELENGTH, **options):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            result = gw.propagate(field, source, screen, wavelength, device=device, **options)
        assert [w.category for w in caught] in ([], [gw.SamplingWarning])
        return result, str(caught[0].message) if caught else ""

    return propagate


def advised_pitch(text):
    return float(re.search(r"pitch of (\S+) or less", text)[1])


@pytest.mark.parametrize("axis", ["x", "y"])
def test_a_false_twin_and_the_pitch_that_removes_it(run, axis):
    wide, narrow = np.linspace(-4e-3, 4e-3, 33), [-1e-3, 0, 1e-3]
    order = slice(None, None, 1 if axis == "x" else -1)
    screen = gw.Plane(*(wide, narrow)[order], origin=(0, 0, 0.1))

    def twin_and_text(pitch):
        source = square(1e-3, pitch)
        result, text = run(beam(source, (0.025, 0)[order]), source, screen)
        return abs(result if axis == "x" else result.T)[1, 6], text

    twin, text = twin_and_text(20e-6)
    assert twin > 0.9
    assert f"along {axis} would" in text
    assert 5e-6 < advised_pitch(text) < 10e-6
    for pitch in (advised_pitch(text), 5e-6):
        twin, text = twin_and_text(pitch)
        assert twin < 1e-5
        assert not text


def test_the_warning_agrees_with_a_finer_sampling(run, rng):
    """Beams that the samples resolve, onto windows anywhere."""
    seen = set()
    for _ in range(40):
        pitch, angles = rng.uniform(20e-6, 40e-6), rng.uniform(-8e-3, 8e-3, 2)
        middle, half = rng.uniform(-4e-3, 4e-3, 2) * rng.integers(2), rng.uniform(5e-4, 4e-3, 2)
        screen = gw.Plane(*(middle + half * np.linspace(-1, 1, 30)[:, None]).T, origin=(0, 0, 0.1))
        (coarse, text), (fine, fine_text) = (
            run(beam(source, angles), source, screen, method="separable", tol=1e-4)
            for source in (square(9e-4, pitch), square(9e-4, 9e-6))
        )
        false_light = abs(coarse - fine).max()
        assert not fine_text
        assert false_light > 1e-4 if text else false_light < 0.2
        seen.add(bool(text))
    assert seen == {False, True}


@pytest.mark.parametrize("focal_length", [0.5, 0.02])
@pytest.mark.parametrize("lens_is_in", ["path", "field", "wrapped path"])
def test_a_lens_cancels_the_kernel_s_curvature(run, focal_length, lens_is_in):
    source, reach = square(5e-3, 1e-4), 2e3 * WAVELENGTH * focal_length
    screen = window((-reach / 2, reach), (-reach, reach), focal_length)
    disc, lens = radius_squared(source) < 25e-6, gw.lens_path(source, focal_length)
    field = disc * np.exp(1j * K * lens) if lens_is_in == "field" else disc
    path = {"path": lens, "wrapped path": lens % WAVELENGTH}.get(lens_is_in)
    assert not run(field, source, screen, path=path)[1]
    wide = window((-6 * reach, 6 * reach), (-reach, reach), focal_length)
    assert "along x would" in run(field, source, wide, path=path)[1]


@pytest.mark.parametrize("z", [0.07, 0.0037])
def test_a_plane_wave_near_a_coarse_aperture(run, z):
    """One point is enough: the kernel itself outruns the samples."""
    source = square(3e-3, 4e-5)
    text = run(np.ones(source.shape), source, [0, 0, z])[1]
    assert "along x and y" in text
    assert 0.7 < advised_pitch(text) / (WAVELENGTH * np.hypot(z, 3e-3) / 6e-3) < 1.1


def test_only_samples_that_carry_power_count(run):
    source, screen = square(6e-3, 2e-5), window((-2e-4, 2e-4), (-2e-4, 2e-4), 0.01)
    narrow = beam(source, waist=8e-5)
    assert not run(narrow, source, screen)[1]
    assert not run(narrow + 1e-5, source, screen)[1]
    assert run(narrow + 1e-2, source, screen)[1]


def test_a_thin_slit_and_a_weak_frame_are_noticed(run):
    source, screen = square(6e-3, 2e-5), window((-6e-3, 6e-3))
    slit = np.zeros(source.shape)
    slit[250:350, 300:302] = 1
    assert run(slit, source, screen)[1]
    frames = np.zeros((70, 41, 41), complex)
    source, screen = square(4e-4, 2e-5), window((-4e-3, 4e-3))
    frames[:] = beam(source, waist=1.5e-4)
    assert not run(frames, source, screen)[1]
    frames[-1] = 1e-9 * beam(source, (0.02, 0), 1.5e-4)
    assert run(frames, source, screen)[1]


@pytest.mark.parametrize("degrees", [0, 10, -25, 50])
def test_beams_along_z_through_a_tilted_lens(run, degrees):
    source, screen, path = jobs.focus(64, 32, degrees)
    assert not run(jobs.beam(source), source, screen, jobs.WAVELENGTH, path=path)[1]


def test_a_beam_along_the_normal_of_a_tilted_plane(run):
    source = square(9e-4, 7e-6, tilt_y=0.2)  # orders lie 0.14 rad apart
    assert not run(beam(source), source, window((0.018, 0.022)))[1]
    assert run(beam(source), source, window((0.003, 0.008)))[1]


@pytest.mark.parametrize("tilt", [0.05, 0.1, 0.2, np.pi / 6, 0.7])
def test_turning_the_whole_bench_brings_no_warning(run, tilt):
    """At 20 wavelengths' pitch, most of these beams have the same samples as one along z."""
    source, ahead = square(9e-4, 2e-5, tilt_y=tilt), 0.1 * np.array([np.sin(tilt), 0, np.cos(tilt)])
    assert not run(beam(source), source, square(1e-3, 1e-4, tilt_y=tilt, origin=ahead))[1]


def test_nothing_can_be_false_below_half_a_wavelength(run, rng):
    source = square(20e-6, 0.49e-6)
    screen = window((-1e-3, 1e-3), z=3e-6)
    assert not run(rng.standard_normal((5, *source.shape)), source, screen)[1]


def test_fields_and_axes_that_say_nothing_raise_no_other_warning(run):
    source, screen = square(2e-4, 2e-5), window((-9e-3, 9e-3))
    for value in (0, np.nan, np.inf, 1e300):
        assert not run(np.full(source.shape, value), source, screen)[1]
    assert not run(np.ones((3, 2)), gw.Plane([0, 0], [0, 0, 1e-7]), screen)[1]


def test_it_points_at_the_caller_and_as_an_error_leaves_add_to_alone(device):
    source, screen = square(2e-4, 2e-5), window((-9e-3, 9e-3))
    field, total = np.ones(source.shape), np.zeros(screen.shape, complex)
    plan = gw.ScreenPlan(source, screen, WAVELENGTH, kernel="rayleigh-sommerfeld", device=device)
    with pytest.warns(gw.SamplingWarning) as caught:
        plan(field), gw.propagate(field, source, screen, WAVELENGTH, device=device)
    assert [warning.filename for warning in caught] == [__file__] * 2
    with pytest.raises(gw.SamplingWarning):
        plan(field, add_to=total)
    assert not total.any()
    assert plan.adjoint(total + 1).any()  # which never warns
