"""Screens in single precision, against long double."""

import pickle

import numpy as np
import pytest

import gridwave as gw
from gridwave._cli.demo import jobs
from gridwave._runtime.precision import SINGLE

from ..conftest import usable
from ..gradients.plans import CASES
from ..processes import run_python
from ..reference import complex_noise, normal, positions, rayleigh_sum, relative_error, screen_sum
from ..singles import watch
from .beams import centred, exact_beam
from .maxwell import NAMES, bumpy, named, objective_sum, stacked, vector_sum
from .sweep import KERNELS, Setting, free_setting, random_setting, shape_of

pytestmark = pytest.mark.filterwarnings("ignore::gridwave.SamplingWarning")  # fields are noise
FLOOR = 2e-5
DISTANCES = [10, 1e3, 1e5, 1e7]  # in wavelengths
METHODS = ["direct", "atomic", "separable", "fft", "butterfly"]
single = {"precision": "single"}


def assert_within(actual, expected, tol=FLOOR):
    assert np.asarray(actual).dtype == np.complex64
    assert relative_error(actual, expected) < tol


@pytest.fixture
def summed_in(monkeypatch):
    """The types in which the long steps have been done."""
    seen = set()

    def note(entry, operands, *constants):
        name = getattr(entry, "__name__", "")
        if name in ("sum_pairs", "sum_leaves", "recentre", "matmul", "carry_waves", "fill_table"):
            seen.add(operands[3 if name == "sum_pairs" else 0].dtype.char.lower())

    watch(monkeypatch, "launch", note)
    return seen


def planes(distance, method):
    """Well sampled, and as tilted as the method allows. The wavelength is 633 nm."""
    pitch = min(np.sqrt(distance / 40), distance / 40) * 633e-9
    tilts = {"fft": [(0, 0.4)] * 2, "separable": [(0, 0.4), (0, -0.2)]}
    (a, b), (c, d) = tilts.get(method, [(0.3, 0.4), (-0.4, 0.2)])
    origin = np.array([0.36, 0, 0.93]) * distance * 633e-9
    source = gw.Plane(centred(26, pitch), centred(23, pitch), tilt_x=a, tilt_y=b)
    return source, gw.Plane(source.x[:21], source.y, origin=origin, tilt_x=c, tilt_y=d)


@pytest.mark.usefixtures("small_butterflies")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("distance", DISTANCES)
def test_every_method_keeps_the_long_phase(kernels, rng, summed_in, distance, method):
    source, screen = planes(distance, method)
    field, lens = complex_noise(rng, 3, *source.shape), gw.lens_path(source, distance * 633e-9)
    back, some = np.zeros((3, *screen.shape), complex), np.s_[..., ::7, ::5]
    back[some] = complex_noise(rng, *back[some].shape)
    for kernel in KERNELS:
        setting = Setting(source, screen, 633e-9, kernel, lens, 1e-10, "single")
        plan, expected = (
            setting.plan(method, kernels),
            setting.exact(field, positions(screen)[::7, ::5]),
        )
        assert_within(plan(field)[some], expected)
        units = np.eye(field[0].size)[::97].reshape(-1, *source.shape)
        columns = setting.exact(units, positions(screen)[::7, ::5])
        expected = np.tensordot(back[some], columns.conj(), ([1, 2], [1, 2]))
        assert_within(plan.adjoint(back).reshape(3, -1)[:, ::97], expected)
    assert summed_in == {"f"}


@pytest.mark.parametrize("distance", [2e-3, 3, 1e4, 1e7, 1.7e7])
def test_free_points_in_any_direction_and_order(kernels, rng, summed_in, distance):
    for count in [*range(1, 10), 17]:
        direction = rng.normal(size=3) * rng.choice([1, 1, 1e-3], 3)
        source, screen = rng.uniform(-1, 1, (2, 70, 3)) * distance * rng.choice([0.2, 1e-3])
        screen += distance * direction / np.linalg.norm(direction)
        ends = [0.7 * (points + 10 * distance) for points in (source, screen[:9])]
        field, path = complex_noise(rng, count, 70), rng.uniform(0, distance, 70)
        result = gw.accumulate_screen(field, *ends, 0.7, path=path, device=kernels, **single)
        assert_within(result, screen_sum(field, *ends, 0.7, path))
    assert summed_in == {"f"}


@pytest.mark.usefixtures("small_butterflies")
@pytest.mark.parametrize("seed", range(16))
def test_random_geometry(device, seed):
    rng = np.random.default_rng(seed)
    setting = free_setting(rng, (12, 40), 0.5) if seed % 2 else random_setting(rng, (12, 40), 10)
    setting, field = (
        setting._replace(precision="single"),
        complex_noise(rng, *shape_of(setting.source)),
    )
    points = positions(setting.screen).reshape(-1, 3)
    checked = rng.integers(len(points), size=24)
    expected = setting.exact(field, points[checked])
    for method in "auto", "direct", "butterfly":
        result = setting.run(field, method, device).ravel()[checked]
        assert_within(result, expected, max(setting.tol, FLOOR))


@pytest.mark.parametrize("size", [150, pytest.param(2048, marks=pytest.mark.large)])
@pytest.mark.parametrize("method", ["direct", "atomic", "separable", "butterfly"])
def test_equal_terms_at_a_focus(real_device, small_butterflies, summed_in, method, size):
    """They all round the same way, which is the worst case for a long sum."""
    source, screen, path = jobs.focus(size, 9 if method == "butterfly" else 3, 0)
    phase = np.exp(2j * np.pi * float(np.longdouble(0.2) / jobs.WAVELENGTH % 1))
    options = {"path": path, "method": method, "device": real_device}
    plan = gw.ScreenPlan(source, screen, jobs.WAVELENGTH, kernel="spherical", **options, **single)
    for value in 0.1 + 0.3j, 0.7, 1 / 3 + 1j:
        result = plan(np.full(source.shape, value, np.complex64))
        peak = result[len(result) // 2, len(result) // 2]
        assert abs(peak / (phase * value * size**2 / 0.2) - 1) < FLOOR / 2
    assert summed_in == {"f"}


@pytest.mark.large
@pytest.mark.parametrize("count", [1, 3, 65])
def test_equal_terms_in_a_far_field(real_device, count):
    """A matrix product's sum must not be one long chain, and its factors must not be TF32."""
    source, sines = gw.Plane(centred(6000, 2.0), centred(300, 2.0)), np.linspace(0, 1e-3, count)
    for value in 0.1 + 0.3j, 0.7, 1 / 3 + 1j:
        given = np.full(source.shape, value, np.complex64), source, gw.Directions(sines, sines), 1
        peak = gw.propagate(*given, device=real_device, **single)[0, 0]
        assert abs(peak / (-4j * value * 6000 * 300) - 1) < FLOOR / 2


@pytest.mark.large
def test_the_environment_cannot_ask_for_tf32():
    script = f"""
        x = np.arange(256) * 6e-6
        field = np.random.default_rng(0).normal(size=(256, 256))
        given = field, gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, 0.2)), 8e-7
        for method in "separable", "butterfly":
            options = dict(method=method, device={usable("cuda")!r})
            found = gw.accumulate_screen(*given, precision="single", **options)
            expected = gw.accumulate_screen(*given, **options)
            assert np.linalg.norm(found - expected) < {FLOOR} * np.linalg.norm(expected)
    """
    run_python(script, NVIDIA_TF32_OVERRIDE="1")


@pytest.mark.usefixtures("small_butterflies")
@pytest.mark.parametrize("method", ["direct", "butterfly"])
@pytest.mark.parametrize("distance", DISTANCES)
def test_vectors(kernels, rng, summed_in, distance, method):
    plane, screen = planes(distance, method)
    width = np.ptp(plane.x)
    surface = bumpy(plane.x, plane.y, width / 20, width)
    field, points = complex_noise(rng, 6, *plane.shape), positions(screen)[::9, ::7]
    for source in plane, surface, gw.Mirror(surface, (0, 0, -1)):
        expected = vector_sum(field, source, points, 633e-9)
        for names in NAMES, NAMES[:3], NAMES[3:]:
            options = {"components": names, "method": method, "device": kernels}
            result = gw.propagate_vector(named(field), source, screen, 633e-9, **options, **single)
            assert_within(stacked(result)[:, ::9, ::7], stacked(named(expected, names)))
    assert summed_in == {"f"}


@pytest.mark.parametrize("pitch", [0.3, 5])
def test_band_limited_at_any_distance(kernels, summed_in, pitch):
    x = centred(72, pitch)
    source, waist = gw.Plane(x, x), 7 * pitch
    field = exact_beam(source, waist, 1)
    for z in 0, -2, 10, 1e3, 1e7:
        tilted = gw.Plane(x[::6], x[::9], origin=(pitch, 0, z + 20 * pitch), tilt_x=0.3, tilt_y=0.2)
        for screen in gw.Plane(x, x, origin=(0, 0, z)), tilted:
            result = gw.propagate(
                field, source, screen, 1, band_limited=True, device=kernels, **single
            )
            assert_within(result, exact_beam(screen, waist, 1))
    assert summed_in == {"f"}


@pytest.mark.usefixtures("roomy_mock")
def test_damped_waves_do_not_magnify_the_rounding(device):
    """They grow from a beam in one corner of a fine source toward the screen's opposite corner."""
    x, corner = centred(160, 0.6), (-34, -34, 0)
    source, screen = gw.Plane(x, x), gw.Plane(1.01 * x[::2], x[::2], origin=(0, 0, 1))
    field = exact_beam(source, 3, 1, focus=corner)
    result = gw.propagate(field, source, screen, 1, band_limited=True, device=device, **single)
    assert_within(result, exact_beam(screen, 3, 1, focus=corner), FLOOR / 4)


def test_an_objective_at_its_focus_and_far_from_it(device, rng, summed_in):
    x = centred(40, 1e-4)
    lens, field = (
        gw.Objective(x, x, 2.2e-3),
        np.ones((2, 40, 40)) + complex_noise(rng, 2, 40, 40) / 9,
    )
    near = centred(5, 2e-7)
    for screen in gw.Volume(near, near, [0, 1e-6, 0.5]), rng.normal(size=(9, 3)) * 1e-6:
        given = {"Ex": field[0], "Ey": field[1]}, lens, screen, 5e-7
        result = gw.propagate_vector(*given, components=NAMES, device=device, **single)
        assert_within(stacked(result), objective_sum(field, lens, screen, 5e-7))
    assert summed_in == {"f"}


@pytest.mark.parametrize("unit", [1e-12, 1, 1e9, 1e30])
def test_the_unit_of_length_does_not_matter(device, rng, unit):
    x = centred(12, 3e-4 * unit)
    source, screen = gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, 5 * unit))
    for scale in 1e-10, 1e10:
        field = scale * complex_noise(rng, 12, 12)
        expected = rayleigh_sum(field, source, screen, 5e-7 * unit)
        for method in METHODS:
            options = {"method": method, "device": device}
            assert_within(
                gw.propagate(field, source, screen, 5e-7 * unit, **options, **single), expected
            )


class TestWhatFloatsCannotHold:
    """Those steps are done in double, and their results are as good."""

    @pytest.mark.usefixtures("small_butterflies")
    @pytest.mark.parametrize(
        ("distance", "method", "types"),
        [(1e9, "direct", "d"), (1e9, "butterfly", "f"), (1e14, "butterfly", "d")],
    )
    def test_a_very_long_way(self, device, rng, summed_in, distance, method, types):
        x = centred(24, 500.0)
        source, screen = gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, distance))
        field = complex_noise(rng, 24, 24)
        result = gw.propagate(field, source, screen, 1, method=method, device=device, **single)
        # Long double cannot hold these distances, but Fresnel's approximation is exact here.
        along = np.exp(1j * np.pi * (x - x[:, None]) ** 2 / distance)
        assert_within(result, along @ field @ along * 500**2 / (1j * distance))
        assert summed_in == set(types)

    @pytest.mark.usefixtures("small_butterflies")
    @pytest.mark.parametrize("method", ["direct", "butterfly"])
    def test_a_path_that_cancels_the_distance(self, device, rng, method):
        x = centred(24, 0.5)
        source, screen = gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, 1e5))
        given, path = (complex_noise(rng, 24, 24), source, screen, 1.3), -1e5 + 30
        result = gw.accumulate_screen(*given, path=path, method=method, device=device, **single)
        assert_within(result, screen_sum(*given, path))

    @pytest.mark.usefixtures("small_butterflies")
    def test_leaves_with_a_long_phase_of_their_own(self, device, rng):
        x = centred(12, 1e4)
        given = complex_noise(rng, 12, 12), gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, 1e6)), 1.3
        result = gw.accumulate_screen(*given, method="butterfly", device=device, **single)
        assert_within(result, screen_sum(*given))

    @pytest.mark.parametrize("angle", [3e-2, 3e-3, 1e-4])
    def test_a_screen_that_the_light_grazes_toward(self, device, rng, angle):
        plane = gw.Plane(centred(20, 0.4), centred(20, 0.4), tilt_y=0.7)
        along, across = np.array([np.cos(0.7), 0, -np.sin(0.7)]), normal(plane).astype(float)
        screen = 1e5 * (along + angle * across) + rng.normal(size=(9, 3))
        surface, options = gw.Surface(plane.points()), {"device": device, **single}
        field = np.zeros((6, 20, 20), complex)
        field[[1, 4]] = complex_noise(rng, 2, 20, 20)  # whose currents lie along the rays
        for source in plane, surface, gw.Mirror(plane, -across), gw.Mirror(surface, -across):
            result = gw.propagate_vector(
                named(field), source, screen, 1, components=NAMES, **options
            )
            assert_within(stacked(result), vector_sum(field, source, screen, 1))
        result = gw.propagate(field[1], surface, screen, 1, **options)
        assert_within(result, rayleigh_sum(field[1], plane, screen, 1))

    @pytest.mark.parametrize("method", ["direct", "fft"])
    def test_a_job_far_smaller_than_a_wavelength(self, device, rng, method):
        x = centred(16, 1e-6)
        given = (
            complex_noise(rng, 16, 16),
            gw.Plane(x, x),
            gw.Plane(x, x, origin=(0, 0, 3e-6)),
            1e11,
        )
        result = gw.propagate(*given, method=method, device=device, **single)
        assert_within(result, rayleigh_sum(*given))

    @pytest.mark.parametrize("method", ["direct", "fft"])
    def test_a_vector_very_near_a_wide_plane(self, device, rng, method):
        x = centred(40, 0.5)
        source, screen = gw.Plane(x, x), gw.Plane(x[:3], x[:3], origin=(0, 0, 0.01))
        field = complex_noise(rng, 6, 40, 40)
        result = gw.propagate_vector(
            named(field), source, screen, 1, method=method, device=device, **single
        )
        assert_within(stacked(result), vector_sum(field, source, screen, 1)[:3])


@pytest.mark.usefixtures("small_butterflies")
@pytest.mark.parametrize("name", list(CASES)[list(CASES).index("one point") :])
def test_every_kind_of_plan_with_its_adjoint_and_its_pickle(device, rng, summed_in, name):
    case = CASES[name](device)
    matrix = case.matrix()
    summed_in.clear()
    plan = pickle.loads(pickle.dumps(case.plan._for_singles()))
    assert (plan.precision, plan.method) == ("single", case.plan.method)
    assert "precision='single'" in repr(plan)
    operator = plan.as_linear_operator()
    x, y = complex_noise(rng, matrix.shape[1]), complex_noise(rng, matrix.shape[0])
    assert_within(operator @ x, matrix @ x)
    assert_within(operator.H @ y, matrix.conj().T @ y)
    assert summed_in == {"f"}


def test_any_field_gives_complex64_and_adds_to_either_precision(device):
    given, options = ([[0, 0, 0], [1, 0, 0]], [[0, 0, 9.1]], 0.5), {"device": device, **single}
    expected = screen_sum(np.array([1, 2]), *given)
    for dtype in "u1", "f4", "f8", "c8", "c16":
        field = np.array([1, 2], dtype)
        assert_within(gw.accumulate_screen(field, *given, **options), expected)
        resident = gw.accumulate_screen(gw.to_device(field, device=device), *given, **options)
        assert_within(resident.to_numpy(), expected)
    for dtype in "c8", "c16":
        total = np.ones(1, dtype)
        assert gw.accumulate_screen([1, 2], *given, add_to=total, **options) is total
        assert relative_error(total, 1 + expected) < 1e-6
    both = gw.accumulate_screen({"a": [1, 2], "b": [2, 4]}, *given[:2], [0.5, 0.5], **options)
    assert_within(both["b"], np.array([2 * expected] * 2))
    assert gw.accumulate_screen([1, 2], given[0], np.empty((0, 3)), 0.5, **options).dtype == "c8"


def test_points_that_coincide_are_refused(kernels, rng):
    source = gw.Plane(centred(9, 0.1), centred(7, 0.1), origin=(3, 0, 1), tilt_x=0.3, tilt_y=1)
    for screen in source.points()[3:, 2:], source.points()[2, 2]:
        with pytest.raises(ValueError, match="lies on a source point"):
            gw.accumulate_screen(
                np.ones(source.shape), source, screen, 1e-3, device=kernels, **single
            )


def test_a_nan_stays_in_its_own_frame(kernels, rng):
    source, screen = planes(1e3, "direct")
    fields = complex_noise(rng, 3, *source.shape)
    fields[1, 2, 3] = np.nan
    result = gw.accumulate_screen(fields, source, screen, 633e-9, device=kernels, **single)
    assert np.isnan(result).all(axis=(1, 2)).tolist() == np.isnan(result).any(axis=(1, 2)).tolist()
    assert np.isnan(result[:, 0, 0]).tolist() == [False, True, False]


def test_poor_sampling_is_still_noticed(device):
    x = centred(32, 20.0)
    given = np.ones((32, 32)), gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, 500)), 1
    with pytest.warns(gw.SamplingWarning, match="false image"):
        gw.propagate(*given, device=device, **single)
    with pytest.warns(gw.SamplingWarning, match="path steps"):
        gw.propagate(*given, band_limited=True, path=x + x[:, None], device=device, **single)


@pytest.mark.parametrize("wrong", ["float32", "half", np.float32, None, SINGLE])
def test_another_precision_is_refused(wrong):
    with pytest.raises(ValueError, match="precision must be one of 'double', 'single'"):
        gw.accumulate_screen(1, [0, 0, 0], [0, 0, 1], 1, precision=wrong)
    with pytest.raises(ValueError, match="precision must be one of"):
        gw.ScreenPlan([0, 0, 0], [0, 0, 1], 1, kernel="spherical", precision=wrong)
