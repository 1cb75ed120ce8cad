"""`band_limited=True`, against exact beams, closed forms, and its own definition."""

import itertools
import pickle

import numpy as np
import pytest
from scipy.special import j0

import gridwave as gw
from gridwave._runtime import registry
from gridwave._screens.band_limited import costs
from gridwave._screens.methods import blocked

from ..reference import complex_noise, positions, relative_error
from .beams import SCREENS, centred, exact_beam, narrow_gaussian, over_the_band, trial

pytestmark = pytest.mark.usefixtures("roomy_mock")
X = centred(64, 8.0)
SOURCE = gw.Plane(X, X)
BEAM = exact_beam(SOURCE, 40, 1)


def propagate(field, source, screen, device, wavelength=1, **options):
    return gw.propagate(
        field, source, screen, wavelength, band_limited=True, device=device, **options
    )


def plan_for(source, screen, device, wavelength=1, **options):
    options |= {"kernel": "rayleigh-sommerfeld", "band_limited": True, "device": device}
    return gw.ScreenPlan(source, screen, wavelength, **options)


def routes_of(plan):
    parts = plan._state._operator._parts
    return {type(getattr(part, "operator", part)).__name__ for part, _ in parts}


def assert_adjoint(plan, shape, rng):
    u = complex_noise(rng, *shape)
    there = plan(u)
    v = complex_noise(rng, *there.shape)
    error = abs(np.vdot(there, v) - np.vdot(u, plan.adjoint(v)))
    assert error <= 1e-13 * np.linalg.norm(there) * np.linalg.norm(v)


@pytest.mark.parametrize("z", [-3000, -1, 0, 1e-3, 100, 3000, 1e4, 3e4, 1e5, 1e6])
@pytest.mark.parametrize("tilts", [(0, 0), (0.7, 0), (0, -1.2), (0.4, 0.5)], ids=str)
def test_a_beam_at_any_distance(device, z, tilts):
    step = 3 if all(tilts) else 1
    screen = gw.Plane(X[::step], X[::step], origin=(0, 0, z), tilt_x=tilts[0], tilt_y=tilts[1])
    result = propagate(BEAM, SOURCE, screen, device)
    assert relative_error(result, exact_beam(screen, 40, 1)) < 1e-10


def assert_trial(seed, device, rng, tol=1e-10):
    field, source, screen, wavelength, expected, _ = trial(seed)
    plan = plan_for(source, screen, device, wavelength, tol=tol)
    points = positions(screen).reshape(-1, 3)
    floor = 5e-15 * float(np.linalg.norm(np.ptp(points, axis=0))) / wavelength
    assert relative_error(plan(field), expected) < max(tol, floor)
    assert_adjoint(plan, source.shape, rng)
    return routes_of(plan)


@pytest.mark.parametrize("kind", range(len(SCREENS)), ids=SCREENS)
def test_seeded_sweep(device, rng, kind):
    seeds = range(kind, 160, len(SCREENS))
    taken = set().union(*(assert_trial(seed, device, rng) for seed in seeds))
    assert taken & {"AngularSpectrum", "TransferFunction"}
    assert len(taken) > 1


@pytest.mark.parametrize("tol", [1e-3, 1e-6, 1e-11])
def test_other_tolerances(device, rng, tol):
    for seed in range(200, 232):
        assert_trial(seed, device, rng, tol)


@pytest.mark.large
def test_by_a_plane_behind_the_source(device, rng, monkeypatch):
    monkeypatch.setattr(costs, "_RELAY_BEHIND", 0)
    taken = [assert_trial(seed, device, rng) for seed in (406, 414, 422, 430, 431, 455, 559, 639)]
    assert taken.count({"Relay"}) >= 5


@pytest.mark.parametrize("pitch", [0.4, 0.9, 8.0])
@pytest.mark.parametrize("widening", [0, 2], ids=["narrow", "wide"])
def test_no_jump_between_routes(device, pitch, widening):
    """Each change of route is found to a part in 1e9, and both sides of it are the beam."""
    x, waist = centred(80, pitch), 6.5 * pitch
    source = gw.Plane(x, x)
    field = exact_beam(source, waist, 1)

    def at(z):
        u = x[::4] + centred(20, widening * z / (20 * pitch))
        screen = gw.Plane(u, u, origin=(0, 0, z))
        return plan_for(source, screen, device), screen

    distances, changes = np.geomspace(0.01, 1e6, 17), 0
    for low, high in itertools.pairwise(distances):
        if (route := routes_of(at(low)[0])) == routes_of(at(high)[0]):
            continue
        while high > low * (1 + 1e-9):
            middle = (low + high) / 2
            low, high = (middle, high) if routes_of(at(middle)[0]) == route else (low, middle)
        for plan, screen in map(at, (low, high)):
            assert relative_error(plan(field), exact_beam(screen, waist, 1)) < 1e-10
        changes += 1
    assert changes


NEAR_FIELDS = {
    "on the source": lambda x: gw.Plane(0.9 * x[::3], 0.9 * x[::4]),
    "just off it": lambda x: gw.Plane(x, x[17:26], origin=(0, 0, (x[1] - x[0]) / 30)),
    "behind it": lambda x: gw.Plane(x[::3], x[::4], origin=(0, 0, x[0] - x[1])),
    "wide": lambda x: gw.Plane(
        *[np.sinh(centred(13, 0.9)) * (x[1] - x[0])] * 2, origin=(0, 0, (x[1] - x[0]) / 2)
    ),
    "crossing": lambda x: gw.Plane(x[::4], x[::5], tilt_x=0.4, tilt_y=0.3),
    "a cut": lambda x: gw.Volume([0], 3 * x[::2], np.linspace(-3, 9, 13)),
}


@pytest.mark.parametrize("screen", NEAR_FIELDS)
@pytest.mark.parametrize("pitch", [0.008, 0.3, 0.6])
def test_grazing_and_evanescent_waves(kernels, rng, pitch, screen):
    x, waist = centred(44, pitch), 3.7 * pitch
    screen = NEAR_FIELDS[screen](x)
    plan = plan_for(gw.Plane(x, x), screen, kernels)
    result = plan(np.exp(-(x**2 + x[:, None] ** 2) / waist**2))
    assert relative_error(result, narrow_gaussian(screen, waist)) < 1e-10
    assert_adjoint(plan, (44, 44), rng)


def test_a_pitch_that_is_fine_along_only_one_axis(device):
    source = gw.Plane(centred(400, 0.45), centred(44, 4.0))
    for z in (2, -40, 900, 1e5):
        u = centred(15, 5 + abs(z) / 20)
        screen = gw.Plane(u, u, origin=(0, 0, z))
        result = propagate(exact_beam(source, 15, 1), source, screen, device)
        assert relative_error(result, exact_beam(screen, 15, 1)) < 1e-10


@pytest.mark.parametrize("pitches_aside", [0, 3, 60, 200, 270, 400])
@pytest.mark.parametrize("screen", ["same", "shifted", "wide", "tiny"])
def test_fields_that_have_not_died_out(device, rng, screen, pitches_aside):
    """By how far the band's edge moves sideways."""
    x = centred(48, 4.0)
    wide = np.linspace(-4, 4, 60) * (44 + 1.3 * pitches_aside)
    u = {"same": x, "shifted": x + 1.6, "wide": wide, "tiny": 0.7 * x[22:26]}[screen]
    screen = gw.Plane(u, u, origin=(0, 0, 32 * pitches_aside))
    plan, nodes = (
        plan_for(gw.Plane(x, x), screen, device),
        200 + round(2.4 * pitches_aside + 1.7 * u[-1] / 4),
    )
    disc, noise = np.hypot(x, x[:, None]) < 42, complex_noise(rng, 48, 48)
    for field, allowed in (disc, 1e-2), (np.ones((48, 48)), 1e-2), (noise, 0.1):
        assert relative_error(plan(field), over_the_band(field, x, screen, nodes)) < allowed


def test_noise_on_a_few_samples(device, rng):
    x = centred(8, 10.0)
    for z in (1e4, 2.5e4, 5e4, 1e5):
        screen, noise = gw.Plane(x, x, origin=(0, 0, z)), complex_noise(rng, 8, 8)
        expected = over_the_band(noise, x, screen, 100 + round(z / 100))
        assert relative_error(propagate(noise, gw.Plane(x, x), screen, device), expected) < 0.1


def test_far_points_before_a_tilted_source_need_no_plane_behind_it(device):
    """Though the box around them, along the axes of space, reaches far behind it."""
    x = centred(64, 1.0)
    source, direction = gw.Plane(x, x, tilt_y=0.3), (np.sin(0.3), 0, np.cos(0.3))
    ends = [gw.Volume([-0.6 * z, 0, 0.6 * z], [0], [z], tilt_y=0.3).points() for z in (5e3, 1e5)]
    points = np.reshape(ends, (6, 3))
    plan = plan_for(source, points, device)
    ((relay, _),) = plan._state._operator._parts
    assert [onward._ends[0].origin for _, onward in relay._pieces] == [(0, 0, 0)]
    field, expected = (exact_beam(p, 6, 1, direction) for p in (source, points))
    assert relative_error(plan(field), expected) < 1e-9


def test_a_volume_close_to_a_fine_source_takes_a_spectrum(device):
    """A sum over the samples would be right too, but is nearly a direct one."""
    x = centred(64, 0.71)
    source, screen = gw.Plane(x, x), gw.Volume(x, x, [10, 20, 30, 40])
    plan = plan_for(source, screen, device)
    assert routes_of(plan) == {"AngularSpectrum"}
    assert relative_error(plan(exact_beam(source, 4, 1)), exact_beam(screen, 4, 1)) < 1e-10


def test_no_distance_changes_nothing(device, rng):
    for pitch in (0.3, 5.0):
        plane, field = gw.Plane(centred(9, pitch), centred(2, -pitch)), complex_noise(rng, 3, 2, 9)
        assert relative_error(propagate(field, plane, plane, device), field) < 1e-14


def test_a_coarse_aperture_keeps_its_power(device):
    x = centred(256, 16e-3 / 256)
    source, screen = gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, 0.1))
    disc = np.hypot(x, x[:, None]) <= 3.5e-3
    result = propagate(disc, source, screen, device, 500e-9)
    assert (abs(result) ** 2).sum() == pytest.approx(disc.sum(), rel=1e-4)
    with pytest.warns(gw.SamplingWarning, match="band_limited=True"):
        result = gw.propagate(disc, source, screen, 500e-9, device=device)
    assert (abs(result) ** 2).sum() > 10 * disc.sum()


@pytest.mark.parametrize("windows", [1.5, 2, 3, 4, 8, 30])
def test_a_beam_that_leaves_does_not_come_back(device, windows):
    x, slope = centred(256, 4.0), 0.09
    source, screen = gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, windows * 1024 / slope))
    field, expected = (exact_beam(p, 80, 1, (slope, 0, 1)) for p in (source, screen))
    assert abs(expected).max() < 1e-12
    assert abs(propagate(field, source, screen, device)).max() < 1e-12


def test_talbot_images(device):
    """Under an envelope that is flat where the light comes from."""
    x, period = centred(2048, 5.0), 40
    source = gw.Plane(x, centred(200, 300.0))
    envelope = np.exp(-((x / 3500) ** 16) - (source.y[:, None] / 2e4) ** 16)
    talbot = 1 / (1 - np.sqrt(1 - period**-2))
    cut = gw.Volume(x[1000:1048], [0], [talbot / 4, talbot / 2, talbot])
    wave = np.cos(2 * np.pi * x / period)
    result = abs(propagate((1 + wave) * envelope, source, cut, device)[:, 0]) ** 2
    wave = wave[1000:1048]
    assert relative_error(result, np.array([1 + wave**2, (1 - wave) ** 2, (1 + wave) ** 2])) < 1e-9


def test_the_bright_spot_behind_a_disc(device):
    x, radius, z = centred(1200, 2.5), 400, 2e4
    rho, u = np.hypot(x, x[:, None]), centred(21, 1.0)
    shade = np.clip((rho - radius) / 2.5 + 0.5, 0, 1) * np.exp(-((rho / 1200) ** 12))
    result = propagate(shade, gw.Plane(x, x), gw.Plane(u, [0], origin=(0, 0, z)), device)
    expected = abs(j0(2 * np.pi * radius * u / np.hypot(z, radius)))
    assert relative_error(abs(result[0]), expected) < 5e-3  # the edge is a sample wide


@pytest.mark.parametrize("z", [2000, 1e5])
def test_path_is_a_phase(device, rng, z):
    screen, lens = gw.Plane(X, X[:40], origin=(0, 0, z)), gw.lens_path(SOURCE, 9000)
    for path in (lens, 0.3):
        plan = plan_for(SOURCE, screen, device, path=path)
        expected = propagate(BEAM * np.exp(2j * np.pi * path), SOURCE, screen, device)
        assert relative_error(plan(BEAM), expected) < 1e-12
        assert_adjoint(plan, SOURCE.shape, rng)


@pytest.mark.parametrize("screen", [SOURCE, gw.Directions([0], [0])], ids=["near", "far"])
def test_it_warns_only_of_a_steep_path_under_light(device, screen):
    ramp = np.zeros((64, 1)) + X / 16  # just half a wavelength a sample
    propagate(BEAM, SOURCE, screen, device, path=ramp)
    propagate(BEAM, SOURCE, screen, device, path=np.where(X > 200, 3 * ramp, 0))
    for path in (1.01 * ramp, -1.01 * ramp.T):
        with pytest.warns(gw.SamplingWarning, match="path steps by over half a wavelength"):
            propagate([0 * BEAM, 1e-9j * BEAM], SOURCE, screen, device, path=path)


SHAPES = {
    "a plane": gw.Plane(X, X[3:], origin=(3, 0, 500)),
    "half the pitch": gw.Plane(X / 2 + 1, X[3:] / 2, origin=(3, 0, 500)),
    "a narrow one": gw.Plane(X[30:34], X[31:33], origin=(0, 0, 5)),
    "a volume": gw.Volume(X[::3], X[::-2], [900, -50, 7e4, 0, 4e5]),
    "a cut along x": gw.Volume(X, [5], np.linspace(-900, 900, 21)),
    "a cut along y": gw.Volume([5], X, np.linspace(-900, 900, 21)),
    "a quarter turn": gw.Plane(X[::2], X[::3], tilt_x=np.pi / 2, tilt_y=np.pi / 2),
    "upside down": gw.Plane(X, X[::2], origin=(0, 0, 70), tilt_y=np.pi),
    "a tilted volume": gw.Volume(X[::8], X[::5], [0, 9e4, 300], tilt_x=0.3),
    "far wider": gw.Plane(9 * X, 9 * X, origin=(0, 0, 100)),
    "points": np.random.default_rng(0).normal(0, [50, 50, 3e4], (4, 5, 3)),
    "one point": np.array([1.0, 2.0, 3.0]),
}


@pytest.mark.parametrize("screen", SHAPES)
@pytest.mark.parametrize("unit", [blocked.SMALLEST_UNIT, 1], ids=["whole", "in blocks"])
def test_screens_and_batches(device, rng, monkeypatch, screen, unit):
    monkeypatch.setattr(blocked, "SMALLEST_UNIT", unit)
    screen, sizes = SHAPES[screen], complex_noise(rng, 2, 3)
    plan = plan_for(SOURCE, screen, device)
    expected = np.multiply.outer(sizes, exact_beam(screen, 40, 1))
    assert relative_error(plan(np.multiply.outer(sizes, BEAM)), expected) < 1e-9
    assert_adjoint(plan, (2, *SOURCE.shape), rng)
    assert plan(np.empty((0, 64, 64))).shape == (0, *expected.shape[2:])


def test_screens_with_no_light_or_no_points(device):
    for screen in (gw.Plane(X, X, origin=(1e4, 0, 5)), gw.Plane([], X), np.empty((0, 3))):
        plan = plan_for(SOURCE, screen, device)
        assert not plan(BEAM).any()
        assert not plan.adjoint(1 + plan(BEAM)).any()


def test_plans_keep_their_own_geometry_and_pickle(device):
    points = gw.to_device(SHAPES["points"], device=device)
    plan = plan_for(SOURCE, points, device)
    before = plan(BEAM)
    points[...] = 0
    copy = pickle.loads(pickle.dumps(plan))
    assert copy.method == "band-limited"
    for result in (plan(BEAM), copy(BEAM), plan(gw.to_device(BEAM, device=device))):
        assert np.array_equal(result, before)


WIDE = centred(180, 8.0)
MEMORY_SCREENS = {
    "equal": lambda z: gw.Plane(WIDE, WIDE, origin=(0, 0, z)),
    "wide": lambda z: gw.Plane(*[WIDE * (1 + abs(z) / 3000)] * 2, origin=(0, 0, z)),
    "small": lambda z: gw.Plane(*[WIDE[::20] * (1 + abs(z) / 3000)] * 2, origin=(0, 0, z)),
    "cut": lambda z: gw.Volume(WIDE, [0], np.linspace(0, z, 40)),
    "points": lambda z: np.random.default_rng(0).normal(
        0, [99 + abs(z) / 30] * 2 + [abs(z)], (60, 3)
    ),
}


@pytest.mark.large
@pytest.mark.parametrize("screen", MEMORY_SCREENS)
@pytest.mark.parametrize("z", [0.1, -1e3, 1e4, 3e4, 6e4, 2e5, 1e7])
@pytest.mark.parametrize("wavelength", [1, 20])
def test_work_space_is_under_twenty_times_input_and_output(
    real_device, rng, monkeypatch, screen, z, wavelength
):
    """Even without the 256 MiB that small jobs may use."""
    assert_memory_rule(MEMORY_SCREENS[screen](z), wavelength, real_device, rng, monkeypatch)


@pytest.mark.large
def test_so_is_that_of_a_screen_with_many_routes(real_device, rng, monkeypatch):
    """Points that the samples reach clear of false images, and others, on both sides."""
    screen = np.array([[x, 0, z] for x in (0, 6e5) for z in (-1e7, 1e7)])
    assert len(assert_memory_rule(screen, 1, real_device, rng, monkeypatch)) == 4


def assert_memory_rule(screen, wavelength, device, rng, monkeypatch):
    monkeypatch.setattr(blocked, "SMALLEST_UNIT", 1)
    home, peak = registry.named(device), [0]
    empty, before = home.empty, home.memory.usage()[0]
    monkeypatch.setattr(
        home, "empty", lambda *a, **k: (empty(*a, **k), peak.append(home.memory.usage()[0]))[0]
    )
    field = complex_noise(rng, 180, 180)
    plan = plan_for(gw.Plane(WIDE, WIDE), screen, device, wavelength)
    result = plan(field)
    plan.adjoint(result)
    assert max(peak) - before < 20 * (field.nbytes + result.nbytes)
    return plan._state._operator._parts


@pytest.mark.parametrize(
    ("change", "error", "text"),
    [
        ({"source": gw.Plane(X + (X == 4), X)}, ValueError, r"x is uneven: x\[32\] is off by 0.12"),
        ({"source": gw.Plane(X, np.float32(X / 7))}, ValueError, "y is uneven.*single precision"),
        ({"source": gw.Plane(X, 0 * X)}, ValueError, "y is uneven: it ends where it starts"),
        ({"source": gw.Plane(X, [0]), "field": [X]}, ValueError, "two or more samples"),
        ({"source": SOURCE.points()}, TypeError, "source must be a Plane"),
        ({"method": "fft"}, ValueError, "with band_limited, method must be 'auto', not 'fft'"),
        ({"band_limited": "no"}, TypeError, "band_limited must be True or False"),
        ({"wavelength": 1e9}, ValueError, "pitch of at least 0.001 wavelengths, not 8e-09"),
        ({"wavelength": 0}, ValueError, "wavelength must be positive"),
    ],
)
def test_bad_input(device, change, error, text):
    given = {"field": BEAM, "source": SOURCE, "screen": SOURCE, "wavelength": 1}
    with pytest.raises(error, match=text):
        gw.propagate(**given | {"band_limited": True} | change, device=device)


def test_spherical_waves_have_no_band(device):
    with pytest.raises(ValueError, match="for band_limited, use propagate"):
        gw.ScreenPlan(SOURCE, SOURCE, 1, kernel="spherical", band_limited=True, device=device)
