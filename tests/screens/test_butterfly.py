"""The butterfly method, in every geometry."""

import collections
import pickle

import mpmath
import numpy as np
import pytest

import gridwave as gw
from gridwave._cli.demo import jobs
from gridwave._runtime import registry
from gridwave._screens import costs
from gridwave._screens.methods import blocked
from gridwave._screens.methods.butterfly import blocks, nodes, sightlines

from ..arrays import LAYOUTS, assert_same
from ..reference import complex_noise, positions, relative_error, stated_floor
from .sweep import KERNELS, KINDS, Setting, free_setting, random_points, shape_of

pytestmark = pytest.mark.filterwarnings("ignore::gridwave.SamplingWarning")  # fields are noise


@pytest.fixture
def set_costs(monkeypatch):
    """The same on every device, so that a sum is cut up in the same way. Pairs are dear."""

    def set_them(step):
        seconds = costs.Work(step=step, pair=5e-8, recentring=1.5e-9, level_element=2e-9)
        monkeypatch.setattr(costs.Work, "on", lambda work, _: work)
        for kind in costs.SECONDS:
            monkeypatch.setitem(costs.SECONDS, kind, seconds)
            monkeypatch.setitem(costs.LEAF_STRIPS, kind, costs.LeafStrip(64, 1, 0))

    return set_them


@pytest.fixture
def deep(small_butterflies, set_costs, monkeypatch):
    """Small sums get several levels, as large ones do, since calls from Python are made cheap."""
    set_costs(step=1e-7)
    monkeypatch.setattr(blocks, "_WORTH_HALVING", 1900)


@pytest.fixture
def finely_cut(set_costs, monkeypatch):
    """Small sums are cut into blocks, however long the search for those takes."""
    set_costs(step=5e-5)
    monkeypatch.setattr(blocks, "_STAKE", np.inf)


def parts_of(plan):
    method = plan._state._method
    return [] if method._direct else method._parts


def levels_of(plan):
    return [len(part.butterfly._centres) if part.butterfly else 0 for part in parts_of(plan)]


def assert_within_tol(setting, device, rng, frames=1, pixels=24):
    """Against long double on some pixels; and the adjoint is the plan's own."""
    plan, screen = setting.plan("butterfly", device), positions(setting.screen).reshape(-1, 3)
    u, v = (complex_noise(rng, frames, *shape_of(side)) for side in setting[:2])
    result, some = plan(u), np.r_[0, -1, rng.integers(len(screen), size=pixels)]
    bound = max(setting.tol, stated_floor(setting.source, screen[some], setting.wavelength))
    expected = setting.exact(u, screen[some])
    assert relative_error(result.reshape(frames, -1)[:, some], expected) < bound
    scale = np.linalg.norm(result) * np.linalg.norm(v)
    assert abs(np.vdot(result, v) - np.vdot(u, plan.adjoint(v))) < 1e-13 * scale
    return plan


@pytest.mark.parametrize("decay", [5, 12, 25, 30])
@pytest.mark.parametrize("bandwidth", [1e-3, 0.3, 4, 50, 700])
def test_nodes_interpolate_their_band_with_close_to_two_a_cycle(bandwidth, decay):
    count = 2 * int(np.ceil(nodes.nodes_needed(bandwidth, decay) / 2))
    at, weights = nodes.ellipse_nodes(count, decay)
    x, frequencies = np.linspace(-1, 1, 1000), np.linspace(0, bandwidth, 40)
    terms = weights / (x[:, None] - at)
    found = terms @ np.exp(1j * np.outer(at, frequencies)) / terms.sum(axis=1)[:, None]
    error = abs(found - np.exp(1j * np.outer(x, frequencies))).max()
    assert error < np.exp(-decay) + 2e-15 * bandwidth
    assert count < 2 * bandwidth / np.pi + decay * np.log(bandwidth + 8) / 4 + 4


@pytest.mark.usefixtures("deep")
@pytest.mark.parametrize("seed", range(4))
def test_a_sweep_of_any_geometry_stays_within_tol(kernels, seed):
    rng, seen = np.random.default_rng(seed), collections.Counter()
    for number in range(25):
        setting = free_setting(rng, (20, 44), 0.3)
        levels = levels_of(assert_within_tol(setting, kernels, rng, 1 + number % 5, pixels=12))
        seen.update(butterflies=max(levels, default=0) > 0, deep=max(levels, default=0) > 1)
    assert seen["butterflies"] == 25
    assert seen["deep"] >= 15


@pytest.mark.large
def test_so_does_one_at_sizes_where_auto_takes_it(real_device, rng):
    chosen = collections.Counter()
    for _ in range(24):
        setting = free_setting(rng, (100, 200) if real_device == "cpu" else (250, 500), 0.5)
        assert_within_tol(setting, real_device, rng, pixels=6)
        chosen[setting.plan("auto", real_device).method] += 1
    assert chosen["butterfly"] >= 18


@pytest.mark.usefixtures("deep")
@pytest.mark.parametrize("kind", ["plane", *KINDS])
@pytest.mark.parametrize("side", ["source", "screen"])
def test_each_kind_of_points_on_either_side_with_a_rough_path(device, rng, kind, side):
    kinds = [kind, "plane"][:: 1 if side == "source" else -1]
    source = random_points(rng, kinds[0], 30, 40, (0, 0, 0))
    screen = random_points(rng, kinds[1], 26, 90, (30, -60, 1500))
    path = rng.uniform(-8, 20, shape_of(source))
    plan = assert_within_tol(Setting(source, screen, 0.8, "spherical", path, 1e-11), device, rng, 3)
    assert max(levels_of(plan)) > 0


@pytest.mark.usefixtures("deep")
@pytest.mark.parametrize("kernel", KERNELS)
def test_each_pair_is_within_tol(device, rng, kernel):
    """So the sum is as exact for a source that is lit only at a corner."""
    x = jobs.pixels(40) * 1.5
    source = gw.Plane(x, x, tilt_x=0.6, tilt_y=-0.4)
    screen = gw.Plane(3 * x, 2 * x, origin=(200, -90, 900), tilt_x=-0.3, tilt_y=1.0)
    setting = Setting(source, screen, 0.8, kernel, gw.lens_path(source, 900), 1e-7)
    for row, column in (0, 0), (0, -1), (20, 20), (-1, 7):
        field = np.zeros(source.shape)
        field[row, column] = 1
        expected = setting.run(field, "direct", device)
        errors = abs(setting.run(field, "butterfly", device) / expected - 1)
        assert 1e-12 < errors.max() < setting.tol


@pytest.mark.parametrize("tol", [1e-3, 1e-7, 1e-11])
@pytest.mark.parametrize("kernel", KERNELS)
def test_a_tight_focus_and_its_dark_surroundings(real_device, set_costs, kernel, tol):
    """A numerical aperture of 0.6, through a lens and onto a screen that are both tilted."""
    set_costs(step=2e-4)
    x, focus = jobs.pixels(200) * 0.45, np.array([3.0, -2.0, 60.0])
    source = gw.Plane(x, x, tilt_x=0.2, tilt_y=-0.15)
    screen = gw.Plane(x, x, origin=focus, tilt_x=-0.4, tilt_y=0.3)
    path = 60 - np.linalg.norm(source.points() - focus, axis=-1)
    field = np.exp(-(((x**2 + x[:, None] ** 2) / 34**2) ** 2) * 4)
    setting = Setting(source, screen, 1.0, kernel, path, tol)
    plan = setting.plan("butterfly", real_device)
    assert max(levels_of(plan)) > 0
    result, diagonal = plan(field), np.r_[0:200:11]
    around = positions(screen)[97:104, 97:104]
    assert relative_error(result[97:104, 97:104], setting.exact(field, around)) < tol
    dark = setting.exact(field, positions(screen)[diagonal, diagonal])
    assert np.median(abs(dark)) < 1e-5 * abs(result).max()
    # Errors are relative to the screen as a whole, on which the average pixel is far from the peak.
    errors = abs(result[diagonal, diagonal] - dark)[abs(diagonal - 100) > 10]
    assert errors.max() < tol * np.sqrt(np.mean(abs(result) ** 2))


def nearly_touching(gap, kernel="spherical", path=None):
    x = jobs.pixels(64) * 0.2
    planes = gw.Plane(x, x), gw.Plane(x + 0.05, x, origin=(0, 0, gap), tilt_x=gap / 20)
    return Setting(*planes, 1.0, kernel, path, 1e-6)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.usefixtures("finely_cut")
def test_planes_that_nearly_touch_are_summed_directly_only_where_they_do(device, rng, kernel):
    setting = nearly_touching(0.01, kernel, rng.uniform(0, 0.3, (64, 64)))
    levels = levels_of(assert_within_tol(setting, device, rng, frames=2))
    assert min(levels) == 0 < max(levels)


@pytest.mark.parametrize(
    ("kernel", "gap", "wavelength", "path"),
    [
        ("rayleigh-sommerfeld", 10, 1000.0, None),
        ("rayleigh-sommerfeld", 16, 30.0, None),
        ("spherical", 10, 1000.0, None),
        ("spherical", 20, 20.0, -17.0),
        ("spherical", 60, 2.0, -58.0),
    ],
)
@pytest.mark.parametrize("is_expected", [True, False], ids=["counted", "only checked"])
def test_a_peak_of_the_amplitude_within_a_tile(
    small_butterflies,
    set_costs,
    device,
    rng,
    monkeypatch,
    kernel,
    gap,
    wavelength,
    path,
    is_expected,
):
    """Within a wavelength of the source, or of where `path` cancels the distance."""
    set_costs(step=1.0)  # so that there is one level, of wide tiles
    if not is_expected:
        needed = sightlines.nodes_needed
        monkeypatch.setattr(sightlines, "nodes_needed", lambda band, decay: needed(band / 2, decay))
    x = np.linspace(-30, 30, 110)
    screen = gw.Plane(0.93 * x, 0.93 * x, origin=(0, 0, gap), tilt_x=0.01, tilt_y=0.01)
    setting = Setting(gw.Plane(x, x), screen, wavelength, kernel, path, 1e-8)
    assert max(levels_of(assert_within_tol(setting, device, rng, pixels=60))) > 0


@pytest.mark.usefixtures("deep")
@pytest.mark.parametrize("tilt", [-1.2, -0.6, 0.6, 1.2])
@pytest.mark.parametrize("is_free", [False, True])
def test_a_path_that_nearly_cancels_the_distance_from_one_edge(device, rng, tilt, is_free):
    x = np.linspace(-30, 30, 48)
    source = gw.Plane(x, x, tilt_y=tilt)
    screen = gw.Volume(x[::4], x[::4], x[::4], origin=(0, 0, 500), tilt_x=0.3)
    gap = np.linalg.norm(
        source.points()[::47, ::47, None, None, None] - screen.points(), axis=-1
    ).min()
    setting = Setting(
        source, screen.points() if is_free else screen, 40.0, "spherical", -0.975 * gap, 1e-9
    )
    field = complex_noise(rng, *source.shape)
    assert max(levels_of(plan := setting.plan("butterfly", device))) > 0
    assert relative_error(plan(field), setting.exact(field, positions(screen))) < setting.tol


def test_a_search_that_finds_nothing_gives_up_early(device, set_costs, monkeypatch):
    """Two volumes that fill each other. A whole search would weigh hundreds of blocks."""
    set_costs(step=2e-3)
    weighed, cheapest = [], blocks.Partitioner.cheapest
    monkeypatch.setattr(
        blocks.Partitioner, "cheapest", lambda *args: weighed.append(1) or cheapest(*args)
    )
    x = np.linspace(-10, 10, 28)
    volumes = gw.Volume(x, x, x), gw.Volume(x, x, x, origin=(0.1, 0.13, 0.17))
    plan = Setting(*volumes, 10.0, "spherical", None, 1e-10).plan("butterfly", device)
    assert not levels_of(plan)
    assert 1 < len(weighed) < 60


@pytest.mark.usefixtures("finely_cut")
def test_a_point_on_the_other_side_is_found_among_the_blocks(device, rng):
    setting = nearly_touching(0.01)
    points = rng.permutation(setting.screen.points().reshape(-1, 3))
    points[1234] = setting.source.points()[9, 50]
    plan = setting._replace(screen=points).plan("butterfly", device)
    assert max(levels_of(plan)) > 0
    with pytest.raises(ValueError, match=r"screen point \[1234\] lies on a source point"):
        plan(np.ones((64, 64)))


@pytest.mark.usefixtures("deep")
@pytest.mark.parametrize("path", [7.7, -680.0, -1500.0, 1e9])
@pytest.mark.parametrize("is_array", [False, True])
def test_one_path_for_all(device, rng, path, is_array):
    x = jobs.pixels(24)
    source, screen = gw.Plane(x, x, tilt_x=0.3), gw.Plane(x, x, origin=(1, 0, -700), tilt_y=0.2)
    path = np.full(source.shape, path) if is_array else path
    for ends in (source, screen.points()), (source.points(), screen):
        setting, field = Setting(*ends, 0.8, "spherical", path, 1e-10), complex_noise(rng, 24, 24)
        results = [setting.run(field, method, device) for method in ("butterfly", "direct")]
        assert relative_error(*results) < 1e-10


DEGENERATE = {
    "a row": gw.Plane(jobs.pixels(200) / 4, [3]),
    "a column": gw.Plane([3], jobs.pixels(200) / 4),
    "a needle": gw.Volume([1], [2], jobs.pixels(200) / 4),
    "an x-z slice": gw.Volume(jobs.pixels(30), [0], jobs.pixels(20)),
    "repeated samples": gw.Plane(np.repeat(jobs.pixels(10), 3), np.full(20, 2.0)),
    "a single sample": gw.Plane([1], [2]),
    "one point many times": np.full((300, 3), 0.25),
    "two points many times": np.resize([[0, 1, 2], [5, 0, -1]], (301, 3)),
    "one point": np.array([1, 2, 3]),
}


@pytest.mark.usefixtures("deep")
@pytest.mark.parametrize("name", DEGENERATE)
def test_lines_slices_and_repeated_points(device, rng, name):
    plane = gw.Plane(jobs.pixels(21), jobs.pixels(19), origin=(40, 0, 500), tilt_x=0.5)
    pairs = [(DEGENERATE[name], plane), (plane, DEGENERATE[name])]
    if not isinstance(DEGENERATE[name], np.ndarray):
        pairs += [(DEGENERATE[name], plane.points()), (plane.points(), DEGENERATE[name])]
    for ends in pairs:
        assert_within_tol(Setting(*ends, 0.8, "spherical", None, 1e-10), device, rng, pixels=8)


@pytest.mark.usefixtures("deep")
@pytest.mark.parametrize("distance", [30.0, 3e3], ids=["near", "far"])
@pytest.mark.parametrize("tilt", [0, 0.5])
def test_axes_far_from_their_origin(device, rng, distance, tilt):
    x, far = jobs.pixels(64) * 0.25, 2.0**20
    source = gw.Plane(x + far, x, origin=(-far * np.cos(tilt), 0, far * np.sin(tilt)), tilt_y=tilt)
    points = gw.Plane(x * 2.5, x[::4] * 2.5, origin=(0, 0, distance)).points()
    assert_within_tol(Setting(source, points, 3.0, "spherical", None, 1e-12), device, rng)


@pytest.mark.usefixtures("deep")
@pytest.mark.parametrize("scale", [1e-90, 1, 1e90])
@pytest.mark.parametrize("wavelengths_apart", [1e10, 9e14])
def test_distances_beyond_long_double_in_any_unit(device, wavelengths_apart, scale):
    wavelength = jobs.WAVELENGTH * scale
    distance = wavelengths_apart * wavelength * 1.0123
    x = jobs.pixels(32) * 2.0 ** round(np.log2(np.sqrt(distance) * np.sqrt(wavelength)) - 4)
    source, screen = gw.Plane(x, x), gw.Plane(x, x[:9], origin=(0, 0, distance))
    field = np.zeros(source.shape)
    field[0, -1] = 1
    with mpmath.workdps(60):
        lengths = [mpmath.norm([mpmath.mpf(at) - x[-1], distance]) for at in x]
        expected = np.array([complex(mpmath.expjpi(2 * r / wavelength) / r) for r in lengths])
    for there in screen, screen.points():
        result = Setting(source, there, wavelength, "spherical", None, 1e-11).run(
            field, "butterfly", device
        )
        assert relative_error(result[0], expected) < 1e-11


@pytest.mark.usefixtures("deep")
def test_too_few_nodes_fail_their_check_and_get_more(device, rng, monkeypatch):
    needed = sightlines.nodes_needed
    monkeypatch.setattr(sightlines, "nodes_needed", lambda band, decay: needed(band, decay) / 2)
    x = jobs.pixels(50)
    ends = gw.Plane(x, x, tilt_y=0.7), gw.Plane(2 * x, x, origin=(0, 50, 900), tilt_x=0.4)
    assert_within_tol(Setting(*ends, 0.8, "spherical", None, 1e-10), device, rng)


def test_free_points_on_both_sides_are_refused(device):
    points = np.eye(3)
    with pytest.raises(ValueError, match=r"'butterfly' cannot .* must be a Plane or a Volume"):
        gw.accumulate_screen([1] * 3, points, points + 5, 1.0, method="butterfly", device=device)


def curved_setting(rng):
    source = gw.Plane(rng.permutation(jobs.pixels(30)), jobs.pixels(26), tilt_x=0.3, tilt_y=0.2)
    screen = random_points(rng, "curved", 30, 80, (0, 0, 900))
    return Setting(source, screen, 0.8, "spherical", gw.lens_path(source, 900), 1e-10)


@pytest.mark.usefixtures("deep")
def test_frames_stay_apart_and_repeat_exactly(kernels, rng):
    setting = curved_setting(rng)
    field = complex_noise(rng, 7, *setting.source.shape)
    clean = setting.run(field, "butterfly", kernels)
    field[2, 3, 4] = np.nan
    spoilt = setting.run(field, "butterfly", kernels)
    assert np.isnan(spoilt[2]).all()
    assert_same(np.delete(spoilt, 2, 0), np.delete(clean, 2, 0))
    assert setting.run(field[:0], "butterfly", kernels).shape == (0, len(setting.screen))


@pytest.mark.usefixtures("deep")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_free_points_and_a_path_in_any_layout_are_copied(device, rng, layout):
    setting = curved_setting(rng)
    back = setting._replace(source=setting.screen, screen=setting.source, path=setting.screen[:, 0])
    for given, points in (setting, "screen"), (back, "source"):
        field = complex_noise(rng, *shape_of(given.source))
        expected = given.plan("butterfly", device)(field)
        arrays = {name: LAYOUTS[layout](getattr(given, name).copy()) for name in (points, "path")}
        plan = given._replace(**arrays).plan("butterfly", device)
        for array in arrays.values():
            if array.flags.writeable:
                array[...] = np.nan
        assert_same(plan(field), expected)
        assert_same(pickle.loads(pickle.dumps(plan))(field), expected)


@pytest.mark.usefixtures("deep")
def test_points_in_single_precision_on_a_device_stay_there(device, rng):
    setting = curved_setting(rng)._replace(path=None)
    points, field = setting.screen.astype("f4"), complex_noise(rng, *setting.source.shape)
    resident = [gw.to_device(array, device=device) for array in (field, points)]
    with gw.forbid_transfers():
        result = setting._replace(screen=resident[1]).run(resident[0], "butterfly", device)
    assert relative_error(result.to_numpy(), setting.exact(field, points)) < 1e-10


@pytest.mark.usefixtures("deep")
def test_the_smallest_chunks_and_slabs_give_the_same_sum(device, rng, monkeypatch):
    setting = curved_setting(rng)._replace(tol=1e-4)
    plan = setting.plan("butterfly", device)
    u, v = (complex_noise(rng, 2, *shape_of(side)) for side in setting[:2])
    whole = plan(u), plan.adjoint(v)
    for size in ("pairs_per_slab", "products_per_slab", "samples_per_slab"):
        monkeypatch.setattr(registry.named(device), size, 2**11)
    assert max(map(relative_error, (plan(u), plan.adjoint(v)), whole)) < 1e-14


def test_an_outlier_does_not_widen_every_tile(device, set_costs, rng):
    set_costs(step=2e-5)
    x = jobs.pixels(100)
    source, points = gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, 2e4)).points().reshape(-1, 3)
    setting = Setting(source, np.vstack([points, [1e4, 1e4, 1e4]]), 0.8, "spherical", None, 1e-10)
    method = assert_within_tol(setting, device, rng, pixels=4)._state._method
    assert method.estimate(costs.Usage(1, 1)).call.pair < 0.1 * 100**4


MEMORY_CASES = {
    "squares": ((150, 150), (150, 150), 1),
    "a small screen": ((300, 300), (30, 30), 1),
    "a small source": ((30, 30), (300, 300), 1),
    "lines": ((1, 20_000), (1, 20_000), 1),
    "crossed strips": ((20, 700), (700, 20), 1),
    "frames": ((60, 60), (70, 70), 30),
}


@pytest.mark.large
@pytest.mark.parametrize("free", ["neither", "source", "screen"])
@pytest.mark.parametrize("case", MEMORY_CASES)
def test_work_space_is_under_twenty_times_input_and_output(
    device, retune, rng, monkeypatch, case, free
):
    """Even without the 256 MiB that small jobs may use."""
    monkeypatch.setattr(blocked, "SMALLEST_UNIT", 1)
    monkeypatch.setattr(registry.named(device), "samples_per_slab", 2**40)
    retune(costs.SECONDS, device, pair=5e-9 * registry.named(device).processors)
    here, there, frames = MEMORY_CASES[case]
    source = gw.Plane(*(rng.permutation(jobs.pixels(n)) / 8 for n in here[::-1]), tilt_x=0.3)
    screen = gw.Plane(*(jobs.pixels(n) / 8 for n in there[::-1]), origin=(0, 0, 3e4), tilt_y=0.2)
    ends = {"source": source, "screen": screen}
    ends |= {free: ends[free].points()} if free in ends else {}
    setting = Setting(*ends.values(), 0.8, "spherical", rng.uniform(0, 300, here), 1e-10)
    field, pool, peak = complex_noise(rng, frames, *here), registry.named(device).memory, [0]
    home, before = registry.named(device), pool.usage()[0]
    empty = home.empty
    monkeypatch.setattr(
        home, "empty", lambda *a, **k: (empty(*a, **k), peak.append(pool.usage()[0]))[0]
    )
    plan = setting.plan("butterfly", device)
    result = plan(field)
    plan.adjoint(result)
    assert max(levels_of(plan)) > 0
    assert max(peak) - before < 20 * (field.nbytes + result.nbytes)


def test_pairs_grow_as_the_points_do_at_a_fixed_sampling(device):
    """Planes twice as wide, and so with four times the samples, are also twice as far apart."""
    for side in (512, 1024, 2048, 4096):
        x = jobs.pixels(side) * 4.0
        planes = gw.Plane(x, x, tilt_x=0.3, tilt_y=0.2), gw.Plane(x, x, origin=(0, 0, 100 * side))
        plan = gw.ScreenPlan(*planes, 1.0, kernel="spherical", method="butterfly", device=device)
        assert 100 < plan._state._method.estimate(costs.Usage(1, 1)).call.pair / side**2 < 4000
