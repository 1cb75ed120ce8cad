"""The fast methods for two planes: their accuracy and refusals; and the choice of a method."""

import collections
import itertools
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import mpmath
import numpy as np
import pytest

import gridwave as gw
from gridwave._cli.demo import jobs
from gridwave._runtime import registry
from gridwave._screens import costs
from gridwave._screens.kernels import SPHERICAL
from gridwave._screens.methods import blocked, choice, direct, lattice, lowrank
from gridwave._screens.problem import UnfitError, read_problem

from ..arrays import assert_same
from ..reference import (
    complex_noise,
    positions,
    relative_error,
    stated_floor,
)
from .sweep import KERNELS, Setting, random_setting

pytestmark = pytest.mark.filterwarnings("ignore::gridwave.SamplingWarning")  # fields are noise
FAST = ["separable", "fft"]


def grid(rows, columns, pitch, **place):
    x_pitch, y_pitch = np.broadcast_to(pitch, 2)
    return gw.Plane(x_pitch * jobs.pixels(columns), y_pitch * jobs.pixels(rows), **place)


def assert_fits(setting, method, device, rng, frames=2):
    """Forward against long double, and back against the direct sum's adjoint."""
    plan, bound = setting.plan(method, device), max(setting.tol, stated_floor(*setting[:3]))
    assert plan.method == method
    u, v = (complex_noise(rng, frames, *plane.shape) for plane in setting[:2])
    assert relative_error(plan(u), setting.exact(u)) < bound
    assert relative_error(plan.adjoint(v), setting.plan("direct", device).adjoint(v)) < bound
    return plan


def test_a_sweep_of_geometries_stays_within_tol(kernels, rng):
    outcomes = collections.Counter()
    for number in range(90):
        setting = random_setting(rng, (4, 14), 20)
        if number % 9 == 0:  # far too wide for the separable method
            stretched = (gw.Plane(p.x * 99, p.y * 99, origin=p.origin) for p in setting[:2])
            setting = Setting(*stretched, setting.wavelength, setting.kernel, None, setting.tol)
        for method in FAST:
            try:
                assert_fits(setting, method, kernels, rng)
                outcomes[method] += 1
            except ValueError as error:
                outcomes[str(error).split(":")[0]] += 1
    assert outcomes["separable"] >= 75
    assert outcomes["fft"] >= 25
    assert outcomes["method 'separable' cannot do this sum"] >= 5
    assert len(outcomes) == 4, outcomes


@pytest.mark.large
def test_auto_stays_within_tol_of_the_direct_sum(real_device, rng):
    chosen = collections.Counter()
    for _ in range(50):
        setting = random_setting(rng, (40, 120) if real_device == "cpu" else (100, 400), 3000)
        field = complex_noise(rng, *setting.source.shape)
        plan = setting.plan("auto", real_device)
        chosen[plan.method] += 1
        rows, columns = (np.linspace(0, n - 1, 7).astype(int) for n in setting.screen.shape)
        sample, sparse = (
            gw.Plane(p.x[i], p.y[j], origin=p.origin, tilt_x=p.tilt_x, tilt_y=p.tilt_y)
            for p, j, i in [(setting.screen, rows, columns), (setting.source, [0, -1], [0, -1])]
        )
        expected = setting._replace(screen=sample).run(field, "direct", real_device)
        bound = max(setting.tol, stated_floor(sparse, sample, setting.wavelength))
        for result in (plan(field), setting.run(field, "auto", real_device)):
            assert relative_error(result[rows][:, columns], expected) < bound
    assert set(chosen) >= {"butterfly", *FAST}


@pytest.mark.large
@pytest.mark.parametrize("tol", [1e-3, 1e-7, 1e-11])
@pytest.mark.parametrize("method", ["separable", "butterfly"])
def test_the_focus_workload(real_device, rng, tol, method):
    size = 300 if real_device == "cpu" else 1024
    source, screen, path = jobs.focus(size, size)
    setting = Setting(source, screen, jobs.WAVELENGTH, "spherical", path, tol)
    field, kept = complex_noise(rng, 3, size, size), [0, size // 3, -1]
    result = setting.run(field, method, real_device)
    assert (
        relative_error(result[:, kept, kept], setting.exact(field, positions(screen)[kept, kept]))
        < tol
    )


def test_a_looser_tol_means_less_work(device):
    source, screen, path = jobs.focus(1024, 1024)
    home, once, seconds = registry.named(device), costs.Usage(1, 1), []
    for tol in (1e-3, 1e-5, 1e-7, 1e-9, 1e-11):
        problem = read_problem(SPHERICAL, source, screen, jobs.WAVELENGTH, path, tol, home)
        _, method = choice.prepared(problem, "separable", once)
        seconds.append(costs.seconds(method.estimate(once).call, problem.prices))
    assert seconds == sorted(set(seconds))


TILTS = {
    "the source about y": ({"tilt_y": 1.0}, {}),
    "the screen about x": ({}, {"tilt_x": -0.7}),
    "both about x": ({"tilt_x": 0.4}, {"tilt_x": -0.3}),
    "both about a tilted y": ({"tilt_x": 0.3, "tilt_y": 0.2}, {"tilt_x": 0.3, "tilt_y": -0.5}),
    "the screen faces back": ({}, {"tilt_y": np.pi}),
    "faces back about the other axis": ({"tilt_y": 0.3}, {"tilt_x": np.pi}),
    "edge on": ({}, {"tilt_y": np.pi / 2}),
}


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("tilts", TILTS)
def test_separable_takes_uneven_axes_and_any_common_tilt(device, rng, tilts, kernel):
    source = gw.Plane(rng.uniform(-9, 30, 13), rng.uniform(5, 25, 8), **TILTS[tilts][0])
    screen = gw.Plane(*rng.uniform(-40, 40, (2, 9)), origin=(20, -7, 310), **TILTS[tilts][1])
    path = rng.uniform(-3, 3, source.shape)
    assert_fits(Setting(source, screen, 0.8, kernel, path, 1e-11), "separable", device, rng)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("ratios", [(1, 1), (3, 1 / 2), (-1, 2), (-1 / 4, -3), (20, 1 / 20)])
def test_fft_takes_any_whole_ratio_along_each_axis(device, rng, ratios, kernel):
    tilts = {"tilt_x": 0.3, "tilt_y": -0.2}
    source = grid(7, 10, (0.7, -0.3), **tilts)
    screen = grid(9, 5, np.multiply(ratios, (0.7, 0.3)), origin=(3.21, -1.1, 40), **tilts)
    path = gw.lens_path(source, 40)
    assert_fits(Setting(source, screen, 0.8, kernel, path, 1e-11), "fft", device, rng)


@pytest.mark.parametrize("about", ["tilt_x", "tilt_y"])
def test_fft_takes_a_screen_that_faces_the_source(device, rng, about):
    screen = gw.Plane(FACING.x + 3, FACING.y - 7, origin=FACING.origin, **{about: np.pi})
    assert_fits(Setting(EVEN, screen, 0.8, "spherical", None, 1e-11), "fft", device, rng)


@pytest.mark.parametrize("method", ["direct", *FAST])
@pytest.mark.parametrize("distance", [20.0, 3e3], ids=["near", "far"])
def test_tilted_axes_far_from_their_origin(device, rng, method, distance):
    x, far = jobs.pixels(12) * 2, 2.0**17
    source = gw.Plane(x + far, x, origin=(-far * np.cos(0.5), 0, far * np.sin(0.5)), tilt_y=0.5)
    screen = gw.Plane(x, x, origin=(0, 0, distance), tilt_y=0.5)
    assert_fits(Setting(source, screen, 0.8, "spherical", None, 1e-12), method, device, rng)


@pytest.mark.parametrize("kernel", KERNELS)
def test_fft_takes_planes_far_wider_than_their_distance(kernels, rng, kernel):
    source, screen = grid(21, 30, 40.0), grid(25, 17, 40.0, origin=(0.3, 0, 0.5))
    assert_fits(Setting(source, screen, 1.0, kernel, None, 1e-11), "fft", kernels, rng)


@pytest.mark.parametrize("method", FAST)
def test_single_rows_columns_and_points(device, rng, method):
    shapes = [(1, 1), (1, 6), (5, 1), (2, 2)]
    for here, there in itertools.product(shapes, shapes):
        source, screen = grid(*here, 2.0), grid(*there, 4.0, origin=(1, 0, 70))
        setting = Setting(source, screen, 0.8, "spherical", gw.lens_path(source, 9), 1e-11)
        assert_fits(setting, method, device, rng, frames=8)


@pytest.mark.parametrize("method", FAST)
@pytest.mark.parametrize("path", [7.7, -55.0, 1e9], ids=["short", "negative", "long"])
def test_one_path_for_all_and_a_screen_behind(device, rng, method, path):
    source, screen = grid(6, 7, 2.0), grid(5, 9, 2.0, origin=(1, 0, -70))
    field = complex_noise(rng, 6, 7)
    results = [
        gw.accumulate_screen(field, source, screen, 0.8, path=path, method=m, device=device)
        for m in (method, "direct")
    ]
    assert relative_error(*results) < 1e-10


@pytest.mark.parametrize("method", FAST)
@pytest.mark.parametrize("wavelengths_apart", [1e10, 9e14])
def test_distances_beyond_long_double(device, method, wavelengths_apart):
    distance = wavelengths_apart * jobs.WAVELENGTH * 1.0123
    pitch = 2.0 ** round(np.log2(distance * jobs.WAVELENGTH) / 2)
    source, screen = (
        grid(3, 3, pitch, origin=(0, 0, -0.3)),
        grid(1, 5, pitch, origin=(0, 0, distance)),
    )
    with mpmath.workdps(60):
        distances = [mpmath.norm([x, mpmath.mpf(distance) + 0.3]) + 0.7 for x in screen.x]
        expected = [complex(mpmath.expjpi(2 * d / jobs.WAVELENGTH) / d) for d in distances]
    options = {"path": 0.7, "method": method, "tol": 1e-11, "device": device}
    result = gw.accumulate_screen(np.diag([0, 1, 0]), source, screen, jobs.WAVELENGTH, **options)
    assert relative_error(result, np.array([expected])) < 1e-11


@pytest.mark.parametrize("method", FAST)
@pytest.mark.parametrize("shapes", [[(3, 41), (37, 4)], [(40, 3), (2, 33)], [(2, 47), (3, 59)]])
def test_small_pieces_kept_or_made_again(device, rng, monkeypatch, method, shapes):
    monkeypatch.setattr(blocked, "SMALLEST_UNIT", 1)
    source, screen = grid(*shapes[0], 0.5), grid(*shapes[1], 0.5, origin=(0, 0, 9000))
    setting = Setting(source, screen, 0.8, "spherical", gw.lens_path(source, 900), 1e-10)
    plan = assert_fits(setting, method, device, rng, frames=5)
    field = complex_noise(rng, 5, *source.shape)
    assert_same(plan(field), setting.run(field, method, device))


MEMORY_CASES = {
    "squares": ((150, 150), (150, 150), 1),
    "a small screen": ((210, 210), (8, 8), 1),
    "a small source": ((8, 8), (210, 210), 1),
    "lines": ((2, 1500), (2, 1500), 1),
    "crossed strips": ((20, 700), (700, 20), 1),
    "frames": ((30, 30), (40, 40), 40),
}


@pytest.mark.large
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("method", FAST)
@pytest.mark.parametrize("case", MEMORY_CASES)
def test_work_space_is_under_twenty_times_input_and_output(
    device, rng, monkeypatch, case, method, kernel
):
    """Even without the 256 MiB that small jobs may use, and counting every block ever taken."""
    monkeypatch.setattr(blocked, "SMALLEST_UNIT", 1)
    here, there, frames = MEMORY_CASES[case]
    source, screen = grid(*here, 1.0), grid(*there, 2.0, origin=(0, 0, 3e4))
    field = complex_noise(rng, frames, *here)
    setting = Setting(source, screen, 0.8, kernel, gw.lens_path(source, 3e4), 1e-10)
    gw.free_memory()
    pool = registry.named(device).memory
    before = sum(pool.usage())
    plan = setting.plan(method, device)
    result = plan(field)
    plan.adjoint(result)
    assert sum(pool.usage()) - before < 20 * (field.nbytes + result.nbytes)


EVEN, FACING = grid(6, 7, 2.0), grid(5, 9, 2.0, origin=(0, 0, 70))
NUDGED = gw.Plane(FACING.x + 1e-6 * (FACING.x == 2), FACING.y, origin=FACING.origin)
REFUSALS = [
    (FAST, {"source": EVEN.points()}, "both be a Plane"),
    (FAST, {"screen": FACING.points()}, "both be a Plane"),
    (FAST, {"screen": grid(5, 9, 2.0, origin=(0.5, 0, 0))}, "touch or cross"),
    (FAST, {"screen": grid(5, 9, 2.0, origin=(0.5, 0, 0.3), tilt_y=1)}, "touch or cross"),
    (FAST, {"wavelength": 1e40}, "touch or cross"),
    (FAST, {"path": -700}, "path takes away"),
    (FAST, {"screen": grid(5, 9, 2.0, origin=(0, 0, 0.5)), "path": 90 * np.eye(6, 7)}, "vary"),
    (FAST, {"screen": grid(5, 9, 2.0, origin=(0, 0, 70), tilt_x=0.1, tilt_y=0.1)}, "common axis"),
    (["separable"], {"wavelength": 1e-6}, "too wide or too tilted"),
    (["fft"], {"screen": grid(5, 9, 2.0, origin=(0, 0, 70), tilt_x=1e-6)}, "not parallel"),
    (["fft"], {"screen": NUDGED}, "the screen's x is not evenly spaced"),
    (["fft"], {"source": gw.Plane(EVEN.x, np.zeros(6))}, "the source's y is not evenly spaced"),
    (
        ["fft"],
        {"screen": grid(5, 9, (0.74, 2), origin=(0, 0, 70))},
        "x, 2 and 0.74, are not in a whole",
    ),
    (["fft"], {"screen": grid(5, 9, 2.000001, origin=(0, 0, 70))}, "not in a whole ratio"),
    (["fft"], {"screen": grid(5, 9, 0.02, origin=(0, 0, 70))}, "more than 64 times"),
]


@pytest.mark.parametrize(("names", "change", "reason"), REFUSALS)
def test_a_named_method_says_why_it_cannot_and_auto_falls_back(
    device, retune, monkeypatch, rng, names, change, reason
):
    given = {"source": EVEN, "screen": FACING, "wavelength": 0.8, "device": device} | change
    field = complex_noise(rng, 6, 7)
    for method in names:
        with pytest.raises(ValueError, match=f"method '{method}' cannot .*{reason}"):
            gw.accumulate_screen(field, **given, method=method)
    retune(costs.SECONDS, device, pair=1)
    monkeypatch.delitem(choice.FAST, "butterfly")  # which refuses none of these
    plan = gw.ScreenPlan(**given, kernel="spherical")
    assert plan.method == next((m for m in FAST if m not in names), "direct")
    bound = max(1e-10, stated_floor(given["source"], given["screen"], given["wavelength"]))
    assert (
        relative_error(plan(field), gw.accumulate_screen(field, **given, method="direct")) < bound
    )


def test_a_looser_tol_lets_a_nearly_even_axis_onto_the_lattice(device, rng):
    assert_fits(Setting(EVEN, NUDGED, 0.8, "spherical", None, 1e-4), "fft", device, rng)


def test_axes_as_people_make_them_fit_the_lattice(device, rng):
    for x in (np.linspace(-0.013, 0.017, 1001), np.arange(-0.013, 0.017, 3e-5)):
        y = np.linspace(0, 1e-3, 3)
        planes = gw.Plane(x, y), gw.Plane(x[100::3] + 1e-3, y, origin=(0, 0, 0.1))
        setting = Setting(*planes, 633e-9, "spherical", None, 1e-11)
        field = complex_noise(rng, 3, len(x))
        results = [setting.run(field, method, device) for method in ("fft", "direct")]
        assert relative_error(*results) < 5e-15 * 0.03**2 / 0.2 / 633e-9


def test_factors_that_fail_their_check_are_not_used(device, monkeypatch):
    monkeypatch.setattr(lowrank, "_LAST_COEFFICIENT", 1e5)  # series too short
    setting = Setting(*jobs.focus(700, 700)[:2], jobs.WAVELENGTH, "spherical", None, 1e-10)
    with pytest.raises(ValueError, match="would exceed tol"):
        setting.plan("separable", device)
    assert setting.plan("auto", device).method == "butterfly"


def test_a_method_that_proves_unfit_gives_way_to_the_best_of_all_the_others(device, monkeypatch):
    def refuse(*_):
        raise UnfitError("too uneven")

    free = costs.Estimate(costs.Work(), costs.Work())
    monkeypatch.setattr(lattice.LatticeConvolution, "prepare", refuse)
    monkeypatch.setattr(lattice.LatticeConvolution, "estimate", lambda *_: free)
    planes = grid(1024, 1024, 6e-6), grid(1024, 1024, 6e-6, origin=(0, 0, 0.02))
    assert gw.ScreenPlan(*planes, 8e-7, kernel="spherical", device=device).method == "butterfly"


@pytest.mark.parametrize(
    ("sides", "pitches", "place", "method"),
    [
        (8, (6e-6, 6e-6), {}, "direct"),
        (1024, (6e-6, 6e-6), {}, "fft"),
        (1024, (1e-4, 2.1e-4), {"origin": (0, 0, 20)}, "separable"),
        (1024, (6e-6, 6e-6), {"tilt_x": 0.2}, "butterfly"),
        (1024, (6e-6, 6e-6), {"tilt_x": 0.2, "tilt_y": 0.2}, "butterfly"),
    ],
)
def test_which_geometry_gets_which_method(device, sides, pitches, place, method):
    place = {"origin": (0, 0, 0.05)} | place
    planes = grid(sides, sides, pitches[0]), grid(sides, sides, pitches[1], **place)
    assert gw.ScreenPlan(*planes, 8e-7, kernel="spherical", device=device).method == method


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("method", ["direct", "atomic", *FAST])
def test_the_adjoint_is_the_plan_s_own(kernels, rng, method, kernel):
    """To rounding, however loose the tolerance."""
    for distance in (12.0, 200.0, 9e3):
        source, screen = grid(9, 14, 2.0), grid(11, 6, 4.0, origin=(1, 2, distance))
        path = rng.uniform(0, 3, source.shape)
        plan = Setting(source, screen, 0.8, kernel, path, 1e-3).plan(method, kernels)
        u, v = complex_noise(rng, 9, 14), complex_noise(rng, 11, 6)
        scale = np.linalg.norm(plan(u)) * np.linalg.norm(v)
        assert abs(np.vdot(plan(u), v) - np.vdot(u, plan.adjoint(v))) < 1e-13 * scale


@pytest.mark.parametrize("method", FAST)
def test_frames_stay_apart_and_repeat_exactly(device, rng, method):
    setting = Setting(EVEN, FACING, 0.8, "spherical", gw.lens_path(EVEN, 70), 1e-10)
    field = complex_noise(rng, 3, 6, 7)
    clean = setting.run(field, method, device)
    field[1, 2, 3] = np.nan
    with warnings.catch_warnings(action="error"):
        spoilt = setting.run(field, method, device)
    assert np.isnan(spoilt[1]).all()
    assert_same(spoilt[::2], clean[::2])


def test_one_method_s_refusal_leaves_the_others(device, retune, monkeypatch):
    """The methods for two planes refuse free points, and the one after them is still asked."""

    class Free(direct.DirectSum):
        def estimate(self, usage):
            return costs.Estimate(costs.Work(), costs.Work())

    monkeypatch.setitem(choice.FAST, "free", Free)
    retune(costs.SECONDS, device, pair=1)
    plan = gw.ScreenPlan(EVEN, FACING.points(), 0.8, kernel="spherical", device=device)
    assert plan.method == "free"


def test_fft_between_long_thin_planes_sends_its_lines_as_it_goes(device, rng, monkeypatch):
    monkeypatch.setattr(blocked, "SMALLEST_UNIT", 1)
    setting = Setting(
        grid(1, 40, 16.0), grid(1, 50, 1.0, origin=(0, 0, 90)), 0.8, "spherical", None, 1e-11
    )
    assert not assert_fits(setting, "fft", device, rng)._state._method._lines


def test_threads_that_make_the_same_operator_count_it_once(monkeypatch):
    setting = Setting(EVEN, FACING, 0.8, "spherical", None, 1e-10)
    alone, together = (setting.plan("fft", "cpu") for _ in range(2))
    alone(np.ones(EVEN.shape))
    barrier, fill_table = threading.Barrier(3), lattice.fill_table
    monkeypatch.setattr(lattice, "fill_table", lambda *a: (barrier.wait(30), fill_table(*a)))
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(together, np.ones((3, *EVEN.shape))))
    assert together._state._method._room == alone._state._method._room
