"""SamplingWarning comes when the screen shows a false image, and not otherwise."""

import re
import warnings

import numpy as np
import pytest

import gridwave as gw
from gridwave._cli.demo import jobs

from ..reference import relative_error
from .beams import exact_beam

pytestmark = pytest.mark.usefixtures("small_butterflies")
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


@pytest.mark.usefixtures("roomy_mock")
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


ORDERS = {
    "as fftfreq": lambda rng, n: np.fft.ifftshift(np.arange(n)),
    "shuffled": lambda rng, n: rng.permutation(n),
    "falling": lambda rng, n: np.arange(n)[::-1],
}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("method", ["direct", "separable", "butterfly"])
@pytest.mark.parametrize("reach", [1e-3, 9e-3])
def test_the_order_of_the_samples_does_not_matter(run, rng, order, method, reach):
    x, y = np.sinh(jobs.pixels(64) / 64) * 128e-5, jobs.pixels(48) * 2e-5
    rows, columns = (ORDERS[order](rng, len(nodes)) for nodes in (y, x))
    source, screen = gw.Plane(x, y), window((-reach, reach))
    field, path = beam(source, (2e-3, 0), 1.5e-4), gw.lens_path(source, 0.3)
    expected, text = run(field, source, screen, path=path, method=method)
    assert bool(text) == (reach > 1e-3)
    mixed, mixed_source = np.ix_(rows, columns), gw.Plane(x[columns], y[rows])
    result, mixed_text = run(field[mixed], mixed_source, screen, path=path[mixed], method=method)
    assert abs(result - expected).max() < 1e-9 * abs(expected).max()
    assert bool(mixed_text) == bool(text)


def test_a_plane_wave_on_fftfreq_axes(run):
    x = np.fft.fftfreq(64) * 640e-6
    results = [
        run(np.ones((64, 64)), gw.Plane(nodes, nodes), [0, 0, 0.2], 633e-9)
        for nodes in (x, np.sort(x))
    ]
    assert results[0] == (pytest.approx(results[1][0], rel=1e-12), "")


@pytest.mark.parametrize("axis", ["x", "y"])
@pytest.mark.parametrize("order", ORDERS)
def test_a_gap_between_slits_and_the_samples_that_close_it(run, rng, axis, order):
    def amplitude_and_text(across):
        across = across[ORDERS[order](rng, len(across))] * 1e-6
        field = np.tile(abs(abs(across) - 90e-6) < 11e-6, (9, 1))
        along, turn = np.arange(9) * 2e-6, slice(None, None, 1 if axis == "x" else -1)
        source = gw.Plane(*(across, along)[turn])
        return run(field if axis == "x" else field.T, source, [0, 0, 0.2], 633e-9)

    slit = np.arange(80, 101, 2)
    whole, text = amplitude_and_text(np.arange(-100, 101, 2))
    assert not text
    text = amplitude_and_text(np.r_[-slit[::-1], slit])[1]
    assert f"source's {axis} has a gap" in text
    assert "counts as area" in text
    for across in np.r_[-slit, 0, slit], np.array([-82, -80, 80, 82]), np.r_[-90, slit]:
        assert "has a gap" in amplitude_and_text(np.sort(across))[1]
    closed = amplitude_and_text(np.r_[-slit[::-1], -78, 78, slit])
    assert closed == (pytest.approx(whole, rel=1e-12), "")


def test_graded_and_rough_axes_have_no_gaps(run, rng):
    graded = np.geomspace(0.02, 1, 40)
    for x in (
        np.sinh(np.linspace(-5, 5, 30)) / 70,
        np.cos(np.linspace(0, np.pi, 20)),
        np.geomspace(1e-4, 1, 5),
        np.tan(np.linspace(-1.55, 1.55, 40)) / 50,
        np.arctanh(np.linspace(-0.999, 0.999, 40)) / 4,
        np.cbrt(np.linspace(0, 1, 50)),
        np.r_[-graded[::-1], graded],
        np.r_[np.arange(-10, 0) / 10, np.arange(20) / 200, np.arange(1, 10) / 10],
        np.repeat(np.arange(10) / 10, 2),
        *rng.uniform(-1, 1, (10, 50)),
    ):
        assert not run(np.ones((2, len(x))), gw.Plane(x * 1e-4, [0, 1e-6]), [0, 0, 1])[1]


@pytest.mark.parametrize("wavelength", [10e-6, 2.5e-6])
@pytest.mark.parametrize("pitches", [0.25, 0.6, 2.5, 4])
def test_a_screen_so_near_that_single_samples_show(run, wavelength, pitches):
    coarse, fine = square(60e-6, 2e-6), square(60e-6, 0.25e-6)
    screen = gw.Plane([0, 1e-6], [0, 1e-6], origin=(0, 0, pitches * 2e-6))
    result, text = run(beam(coarse, waist=20e-6), coarse, screen, wavelength)
    exact, fine_text = run(beam(fine, waist=20e-6), fine, screen.points(), wavelength)
    assert not fine_text
    assert ("where single samples show" in text) == (abs(result - exact).max() > 1e-3)


def test_a_screen_may_come_near_where_the_source_is_dark_or_has_ended(run):
    source = square(80e-6, 2e-6)
    assert not run(beam(source, waist=20e-6), source, [[75e-6, 0, 5e-7], [0, 0, 9e-6]], 10e-6)[1]
    assert not run(np.ones(source.shape), source, [90e-6, 0, 5e-7], 10e-6)[1]
    assert run(np.ones(source.shape), source, [75e-6, 0, 5e-7], 10e-6)[1]


def test_the_adjoint_is_an_inverse_only_without_false_images(run, device):
    source = gw.Plane(*[jobs.pixels(128) * 8e-6] * 2)
    field, errors = beam(source, waist=1e-4), []
    for z in (
        2e-3,
        2e-2,
    ):  # false images lie 0.16 mm and 1.6 mm aside, and the planes are 1 mm wide
        screen = gw.Plane(source.x, source.y, origin=(0, 0, z))
        there, text = run(field, source, screen, 633e-9)
        plan = gw.ScreenPlan(source, screen, 633e-9, kernel="rayleigh-sommerfeld", device=device)
        errors.append((bool(text), abs(plan.adjoint(there) - field).max() > 1e-6))
    assert errors == [(True, True), (False, False)]


@pytest.mark.parametrize("about", ["tilt_x", "tilt_y"])
@pytest.mark.parametrize("pitch", [5e-6, 7e-6, 8e-6, 11e-6])
@pytest.mark.parametrize("way", [1, -1], ids=["along z", "against it"])
def test_a_beam_that_is_folded_by_a_plane(run, about, pitch, way):
    """The plane faces the beam, and sends it along x or y."""
    mirror = square(4.5e-4, pitch, **{about: np.radians(90 + 45 * way)})
    out = np.array([1, 0, 0] if about == "tilt_y" else [0, -1, 0])
    screen = square(2e-4, 2e-5, origin=0.05 * out, **{about: np.pi / 2})
    field = exact_beam(mirror, 6e-5, WAVELENGTH, (0, 0, way))
    result, text = run(field, mirror, screen)
    assert relative_error(result, exact_beam(screen, 6e-5, WAVELENGTH, out)) < 1e-9
    assert not text
    wide = gw.Plane(
        *[np.linspace(-0.015, 0.015, 9)] * 2, origin=screen.origin, **{about: np.pi / 2}
    )
    assert "false image" in run(field, mirror, wide)[1]
