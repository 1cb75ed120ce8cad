"""Direct sums against long double, mpmath and closed forms, on every build of their kernel."""

import functools

import mpmath
import numpy as np
import pytest

import gridwave as gw
from gridwave._cli.demo import jobs
from gridwave._cli.demo.jobs import WAVELENGTH

from ..arrays import assert_same
from ..reference import complex_noise, positions, relative_error, screen_sum, stated_floor

TOLERANCE = 1e-11
METHODS = ["direct", "atomic"]
accumulate = functools.partial(gw.accumulate_screen, method="direct")


@functools.cache
def focus_case(source_size, screen_size, tilt):
    """Random fields, and the exact sum on a sample of pixels that includes the corners."""
    source, screen, path = jobs.focus(source_size, screen_size, tilt)
    field = complex_noise(np.random.default_rng(source_size), 3, *source.shape)
    kept = np.linspace(0, screen_size - 1, 4).astype(int)
    expected = screen_sum(field, source, positions(screen)[kept][:, kept], WAVELENGTH, path)
    return field, source, screen, path, kept, expected


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("case", [(128, 64, 10), (37, 53, 0), (61, 29, 45)])
def test_focus_workload(kernels, case, method):
    field, source, screen, path, kept, expected = focus_case(*case)
    result = accumulate(field, source, screen, WAVELENGTH, path=path, method=method, device=kernels)
    assert relative_error(result[:, kept][:, :, kept], expected) < TOLERANCE


@pytest.mark.large
@pytest.mark.parametrize("size", [512, 1024])
def test_large_workload_on_a_sample_of_the_screen(real_device, size):
    field, source, screen, path, kept, expected = focus_case(size, size, 10)
    sample = gw.Plane(screen.x[kept], screen.y[kept], origin=screen.origin)
    result = accumulate(field, source, sample, WAVELENGTH, path=path, device=real_device)
    assert relative_error(result, expected) < TOLERANCE


def test_the_formula_as_a_matlab_user_types_it(device, rng):
    source, screen, path = jobs.focus(20, 9)
    field, p, t = complex_noise(rng, 20, 20), jobs.PITCH, np.radians(10)
    x, y = np.meshgrid(jobs.pixels(20), jobs.pixels(20))
    i, j = (axis[..., None, None] for axis in np.meshgrid(jobs.pixels(9), jobs.pixels(9)))
    d = np.sqrt((0.2 + p * x * np.tan(t)) ** 2 + p**2 * ((x - 4 * i) ** 2 + (y - 4 * j) ** 2))
    d += 0.2 - np.sqrt(0.2**2 + p**2 * ((x / np.cos(t)) ** 2 + y**2))
    typed = (field * np.exp(2j * np.pi / WAVELENGTH * d) / d).sum(axis=(2, 3))
    result = accumulate(field, source, screen, WAVELENGTH, path=path, device=device)
    assert relative_error(result, typed) < 1e-8


@pytest.mark.parametrize("size", [33, pytest.param(1024, marks=pytest.mark.large)])
def test_an_untilted_lens_brings_every_source_into_phase(kernels, size):
    """Equal terms are also the worst case for rounding in a long sum."""
    source, screen, path = jobs.focus(size, 3, 0)
    field = np.full(source.shape, 0.1 + 0.3j)
    result = accumulate(field, source, screen, WAVELENGTH, path=path, device=kernels)
    with mpmath.workdps(40):
        phase = complex(mpmath.expjpi(2 * mpmath.mpf(0.2) / mpmath.mpf(WAVELENGTH)))
    assert abs(result[1, 1] / (phase * field.sum() / 0.2) - 1) < 1e-12


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("sources", "targets"), [(1, 1), (1, 700), (2, 3), (65, 129), (257, 513), (8193, 5), (1031, 31)]
)
def test_sizes_that_fit_no_tile(kernels, rng, sources, targets, method):
    source = rng.uniform(-1e-3, 1e-3, (sources, 3))
    screen = rng.uniform(-1e-3, 1e-3, (targets, 3)) + np.array([0.001, -0.002, 0.05])
    field, path = complex_noise(rng, sources), rng.uniform(-1e-4, 1e-4, sources)
    result = accumulate(field, source, screen, WAVELENGTH, path=path, method=method, device=kernels)
    assert relative_error(result, screen_sum(field, source, screen, WAVELENGTH, path)) < TOLERANCE


@pytest.mark.parametrize("distance", [3.0, 400.0, 4e4], ids=["near", "far", "paraxial"])
def test_any_number_of_components(kernels, rng, distance):
    source, screen = rng.uniform(-9, 9, (150, 3)), rng.uniform(-9, 9, (21, 3)) + distance
    field = complex_noise(rng, 19, 150)
    expected = screen_sum(field, source, screen, 1.3)
    for count in [*range(1, 10), 19]:
        result = accumulate(field[:count], source, screen, 1.3, device=kernels)
        assert relative_error(result, expected[:count]) < 1e-13


@pytest.mark.parametrize("distance", [400.0, 4e4], ids=["far", "paraxial"])
@pytest.mark.parametrize("kernel", ["spherical", "rayleigh-sommerfeld"])
@pytest.mark.parametrize("method", METHODS)
def test_components_do_not_meet_in_either_direction(kernels, rng, distance, kernel, method):
    """Several of them take the tensor cores, where there are any, and one alone does not."""
    source = gw.Plane(np.arange(23) / 4, np.arange(29) / 4, tilt_y=0.2)
    screen = gw.Plane(np.arange(31) / 4, np.arange(19) / 4, origin=(1, 2, distance))
    options = {"kernel": kernel, "path": rng.random(source.shape), "method": method}
    plan = gw.ScreenPlan(source, screen, 1.3, **options, device=kernels)
    for apply, plane in ((plan, source), (plan.adjoint, screen)):
        fields = complex_noise(rng, 8, *plane.shape)
        alone = np.array([apply(field) for field in fields])
        fields[1, -1, -1] = np.nan
        for count in range(3, 9):
            together = apply(fields[:count])
            assert np.isnan(together[1]).all()
            assert relative_error(np.delete(together, 1, 0), np.delete(alone[:count], 1, 0)) < 1e-13


def random_plane(rng, width, origin):
    x, y = (np.sort(rng.uniform(-width, width, rng.integers(2, 14))) for _ in range(2))
    tilt_x, tilt_y = rng.uniform(-1.1, 1.1, 2) * rng.integers(2, size=2)
    return gw.Plane(x + rng.normal() * width, y, origin=origin, tilt_x=tilt_x, tilt_y=tilt_y)


def test_random_geometry_stays_within_the_stated_floor(kernels, rng):
    """From planes that cut through each other to ones 10⁴ wavelengths apart, in any direction."""
    for _ in range(120):
        wavelength = 10 ** rng.uniform(-7, 1)
        width, distance = wavelength * 10 ** rng.uniform([0, 0], [3, 4])
        origin, direction = (
            rng.normal(size=3) * width,
            rng.normal(size=3) * rng.choice([1, 1e-3], 3),
        )
        source = random_plane(rng, width, origin)
        apart = distance * direction / np.linalg.norm(direction)
        screen = random_plane(rng, width * rng.uniform(0.1, 8), origin + apart)
        field, path = complex_noise(rng, *source.shape), rng.uniform(0, width, source.shape)

        result = accumulate(field, source, screen, wavelength, path=path, device=kernels)
        expected = screen_sum(field, source, screen, wavelength, path)
        assert relative_error(result, expected) < stated_floor(source, screen, wavelength)


@pytest.mark.parametrize("z", [0.2, 0.02, 1e-5])
def test_a_ring_whose_points_are_all_equally_far(kernels, rng, z):
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    ring = 0.05 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    screen = gw.Plane(*np.tile(np.linspace(-1e-6, 1e-6, 5), (2, 1)), origin=(0, 0, z))
    field = complex_noise(rng, 4, 64)
    result = accumulate(field, ring, screen, WAVELENGTH, device=kernels)
    expected = screen_sum(field, ring, screen, WAVELENGTH)
    assert relative_error(result, expected) < stated_floor(ring, screen, WAVELENGTH)


@pytest.mark.parametrize("wavelengths_apart", [1e7, 1e10, 9e14])
def test_distances_beyond_long_double(kernels, rng, wavelengths_apart):
    distance = wavelengths_apart * WAVELENGTH * 1.0123
    width = np.sqrt(20 * distance * WAVELENGTH)  # tens of Fresnel zones
    source = gw.Plane(*rng.uniform(-width, width, (2, 3)), origin=(0, 0, -0.3))
    screen = gw.Plane(*rng.uniform(-width, width, (2, 2)), origin=(width, 0, distance))
    field = complex_noise(rng, 3, 3)
    expected = np.zeros(screen.shape, complex)
    with mpmath.workdps(60):
        for (j, i), (n, m) in ((t, s) for t in np.ndindex(2, 2) for s in np.ndindex(3, 3)):
            dx = mpmath.mpf(width) + screen.x[i] - source.x[m]
            dy, dz = mpmath.mpf(screen.y[j]) - source.y[n], mpmath.mpf(distance) + 0.3
            d = mpmath.norm([dx, dy, dz]) + 0.7
            expected[j, i] += field[n, m] * complex(mpmath.expjpi(2 * d / WAVELENGTH) / d)
    result = accumulate(field, source, screen, WAVELENGTH, path=0.7, device=kernels)
    assert relative_error(result, expected) < 1e-12


@pytest.mark.parametrize("angle", [0.05, 0.081, 0.084, 0.2, 1.5])
def test_both_sides_of_the_paraxial_limit(kernels, angle):
    screen = gw.Plane(np.linspace(-1, 1, 301) * 2000 * angle, [0], origin=(0, 0, 2000.3))
    result = accumulate([1], [[0, 0, 0]], screen, 1, device=kernels)
    expected = screen_sum(np.ones(1), np.zeros((1, 3)), screen, 1)
    assert np.abs(result / expected - 1).max() < 5e-15 * max(1000 * angle**2, 10)


def test_the_phasor_all_round_the_circle(kernels):
    screen = np.zeros((4001, 3))
    screen[:, 2] = np.linspace(1, 2, 4001)
    result = accumulate([1], [[0, 0, 0]], screen, 1, device=kernels)
    expected = screen_sum(np.ones(1), np.zeros((1, 3)), screen, 1)
    assert np.abs(result / expected - 1).max() < 2e-14


def test_close_points_far_from_the_origin(kernels, rng):
    source, screen = (1e3 + rng.uniform(0, 1e-5, (count, 3)) for count in (40, 30))
    field = complex_noise(rng, 40)
    result = accumulate(field, source, screen, WAVELENGTH, device=kernels)
    assert relative_error(result, screen_sum(field, source, screen, WAVELENGTH)) < 1e-13


def test_direct_gives_the_same_bits_at_any_thread_count(kernels, rng):
    source, screen, path = jobs.focus(97, 23)
    field = complex_noise(rng, 3, 97, 97)
    results = []
    for threads in (1, 2, 3, 7, 16):
        gw.set_num_threads(threads)
        results.append(accumulate(field, source, screen, WAVELENGTH, path=path, device=kernels))
        assert results[-1].tobytes() == results[0].tobytes()


def test_a_shifted_window_is_a_crop_of_a_larger_screen(device, rng):
    source, screen, path = jobs.focus(21, 40)
    window = gw.Plane(screen.x[25:37], screen.y[3:11], origin=screen.origin)
    field = complex_noise(rng, 21, 21)
    whole, part = (
        accumulate(field, source, s, WAVELENGTH, path=path, device=device) for s in (screen, window)
    )
    assert relative_error(part, whole[3:11, 25:37]) < TOLERANCE


def test_a_rising_phase_ramp_moves_the_focus_to_positive_x(device):
    source, screen, path = jobs.focus(64, 41, 0)
    angle = screen.x[30] / jobs.FOCAL_LENGTH
    field = np.tile(np.exp(2j * np.pi / WAVELENGTH * angle * source.x), (64, 1))
    result = accumulate(field, source, screen, WAVELENGTH, path=path, device=device)
    assert_same(np.unravel_index(np.abs(result).argmax(), result.shape), (20, 30))
