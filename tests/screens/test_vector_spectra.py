"""Vector fields as plane waves: `band_limited`, `Directions` and an `Objective`."""

import warnings

import numpy as np
import pytest
from scipy.integrate import quad_vec
from scipy.special import j0, j1, jv

import gridwave as gw
from gridwave._runtime import registry
from gridwave._screens import plane_dft
from gridwave._screens.methods import blocked

from ..reference import complex_noise, positions, relative_error
from ..remembered import remembered
from .beams import SCREENS, centred, trial
from .maxwell import NAMES, assert_adjoint, named, objective_sum, stacked, vector_beam, vector_sum

pytestmark = pytest.mark.usefixtures("roomy_mock")
K = 2 * np.pi
unchecked = pytest.mark.filterwarnings("ignore::gridwave.SamplingWarning")


def plan_for(source, screen, device, wavelength=1, components=NAMES, **options):
    options |= {"kernel": "vector", "components": components, "device": device}
    return gw.ScreenPlan(source, screen, wavelength, **options)


def assert_trial(seed, device, rng):
    _, source, screen, wavelength, _, (waist, _, *aim) = trial(seed)
    beam = waist, wavelength, (0.3, 1, 0.2j), *aim
    names = [NAMES, NAMES[:3], NAMES[3:]][seed // len(SCREENS) % 3]
    plan = plan_for(source, screen, device, wavelength, names, band_limited=True)
    points = positions(screen).reshape(-1, 3)
    floor = 5e-15 * float(np.linalg.norm(np.ptp(points, axis=0))) / wavelength
    expected = stacked(named(vector_beam(screen, *beam), names))
    result = stacked(plan(named(vector_beam(source, *beam))))
    assert relative_error(result, expected) < max(1e-10, floor)
    assert_adjoint(plan, source.shape, rng)


@pytest.mark.parametrize("kind", range(len(SCREENS)), ids=SCREENS)
def test_band_limited_beams(device, rng, kind):
    for seed in range(kind, 96, len(SCREENS)):
        assert_trial(seed, device, rng)


@remembered
def narrow_spot(points, waist):
    """What Ex = exp(-ρ²/waist²) on z = 0 becomes, evanescent waves too, by Hankel transforms."""
    x, y, z = np.moveaxis(positions(points).astype(float), -1, 0)
    rho, phi = np.hypot(x, y), np.arctan2(y, x)

    def waves(s, w):
        """For the sine s and the cosine w, and for each unit of |w| ds/w."""
        w = np.where(z < 0, np.conj(w), w)
        a, b, c = (jv(n, K * s * rho) for n in range(3))
        size = (K * waist) ** 2 / 2 * np.exp(-((K * s * waist) ** 2) / 4) * s * abs(w) / w
        fields = [
            w * a,
            0 * a,
            -1j * s * b * np.cos(phi),
            s * s * c * np.sin(2 * phi) / 2,
            w * w * a + s * s * (a - c * np.cos(2 * phi)) / 2,
            -1j * s * w * b * np.sin(phi),
        ]
        return np.array(fields) * size * np.exp(1j * K * w * z)

    last = np.arccosh(max(13 / (K * waist), 1))
    travelling = quad_vec(lambda t: waves(np.sin(t), np.cos(t) + 0j), 0, np.pi / 2, epsrel=1e-13)
    dying = quad_vec(lambda t: waves(np.cosh(t), 1j * np.sinh(t)), 0, last, epsrel=1e-13)
    return travelling[0] + dying[0]


@pytest.mark.parametrize("z", [0, 0.05, -0.3, 2, -40])
@pytest.mark.parametrize("width", [1, 40])
def test_grazing_and_evanescent_waves(device, rng, z, width):
    x, waist = centred(44, 0.12), 0.45
    source, u = gw.Plane(x, x), np.linspace(-1, 0.9, 7) ** 3 * width
    screen = gw.Plane(u, u[1:], origin=(0, 0, z))
    plan = plan_for(source, screen, device, band_limited=True)
    result = stacked(plan({"Ex": np.exp(-(x**2 + x[:, None] ** 2) / waist**2)}))
    assert relative_error(result, narrow_spot(screen, waist)) < 1e-10
    assert_adjoint(plan, source.shape, rng)


@pytest.mark.parametrize("tilts", [(0, 0), (0.5, 0), (0, 0.5), (0.4, 0.5)], ids=str)
def test_band_limited_batches_in_little_memory(device, rng, monkeypatch, tilts):
    monkeypatch.setattr(blocked, "SMALLEST_UNIT", 1)
    x = centred(48, 4.0)
    source = gw.Plane(x, x)
    screen = gw.Volume(x[::5], x[::4], [-9e3, -50, 0, 700, 2e4], tilt_x=tilts[0], tilt_y=tilts[1])
    beams = [[vector_beam(at, 16, moment=p) for p in np.eye(3)] for at in (source, screen)]
    given, expected = (np.stack(frames, axis=1) for frames in beams)
    plan = plan_for(source, screen, device, band_limited=True)
    assert relative_error(stacked(plan(named(given))), expected) < 1e-10
    assert_adjoint(plan, (2, 48, 48), rng)


def test_h_near_a_fine_source_takes_the_spectrum(device):
    """A sum over the samples has no FFT for it, and so would be direct."""
    x = centred(200, 0.4)
    plan = plan_for(gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, 3)), device, band_limited=True)
    assert [type(part).__name__ for part, _ in plan._state._operator._parts] == ["AngularSpectrum"]


def test_a_far_field_is_the_field_on_a_distant_sphere(device, rng):
    place = {"origin": (3, -4, 5), "tilt_x": 0.4, "tilt_y": -0.2}
    source, radius = gw.Plane(centred(12, 0.4) + 3, centred(9, 0.3), **place), 1e11
    sx, sy = np.array([-0.6, 0.1, 0.7, 1.5]), np.array([0.5, -0.2])
    field, path = complex_noise(rng, 6, 9, 12), rng.uniform(0, 1, (9, 12))
    plan = plan_for(source, gw.Directions(sx, sy), device, path=path)
    result = stacked(plan(named(field)))
    assert not result[..., 3].any()
    for row, column in np.ndindex(2, 3):
        u, v = np.longdouble(sx[column]), np.longdouble(sy[row])
        axes = positions(gw.Volume([0, 1], [0, 1], [0, 1], **place | {"origin": (0, 0, 0)}))
        unit = u * axes[0, 0, 1] + v * axes[0, 1, 0] + np.sqrt(1 - u * u - v * v) * axes[1, 0, 0]
        expected = radius * vector_sum(field, source, source.origin + radius * unit, 1, path)
        assert relative_error(result[:, row, column], expected) < 1e-6
    assert_adjoint(plan, (2, 9, 12), rng)


def test_a_small_slot_radiates_as_a_magnetic_dipole(device):
    field, sines = np.outer([0, 1, 0], [0, 1, 0]), np.linspace(-1, 1, 9)
    source, screen = gw.Plane([-0.1, 0, 0.1], [-0.1, 0, 0.1]), gw.Directions(sines, sines)
    result = gw.propagate_vector({"Erho": field}, source, screen, 1, device=device)
    assert list(result) == ["Ex", "Ey", "Ez"]
    expected = 1e-4 * (1 - sines[:, None] ** 2) * (sines**2 + sines[:, None] ** 2 <= 1)
    assert relative_error((abs(stacked(result)) ** 2).sum(axis=0), expected) < 1e-14


U = centred(6, 0.3)
FOCAL_SCREENS = {
    "plane": gw.Plane(U, U[1:], origin=(5.2, 0, 1e3)),
    "uneven volume": gw.Volume(U**3, U[:4], [-1, 0, 5], origin=(5, 0, 1e3)),
    "volume on its side": gw.Volume(U, U[:3], U[1:], origin=(5, 0, 1e3), tilt_x=np.pi / 2),
    "x-z cut": gw.Volume(U, [0.1], U, origin=(5, 0, 1e3)),
    "y-z cut": gw.Volume([0.1], U, U[1:], origin=(5, 0, 1e3)),
    "tilted about x": gw.Plane(U, U[1:], origin=(5, 0, 1e3), tilt_x=0.7),
    "tilted about y": gw.Volume(U, U[1:], [0, 1], origin=(5, 0, 1e3), tilt_y=0.7),
    "twice tilted": gw.Plane(U, U[1:], origin=(5, 0, 1e3), tilt_x=0.3, tilt_y=0.7),
    "points": np.array([[5, 0, 1e3], [5.5, 1, 999]]),
    "one point": np.array([5.5, 1, 999]),
}


@unchecked
@pytest.mark.parametrize("screen", FOCAL_SCREENS)
@pytest.mark.parametrize("is_even", [True, False])
def test_an_objective_against_long_double(device, rng, monkeypatch, screen, is_even):
    monkeypatch.setattr(plane_dft, "_STEPS_TO_FOLD", 0)
    monkeypatch.setattr(registry.named(device), "samples_per_slab", 1000 if is_even else 2**20)
    x, y = np.linspace(-1.1, 1.05, 23), np.linspace(1, -0.9, 18) ** (1 if is_even else 3)
    lens, screen = gw.Objective(2e3 * x, 2e3 * y, 2e3, origin=(5, 0, 1e3)), FOCAL_SCREENS[screen]
    field, path = complex_noise(rng, 2, 2, 18, 23), rng.uniform(0, 1, (18, 23))
    delayed = field * np.exp(1j * K / 0.8 * path)
    field[..., np.hypot(x, y[:, None]) > 1] = np.nan

    plan = plan_for(lens, screen, device, 0.8, path=path)
    expected = np.stack([objective_sum(delayed[:, n], lens, screen, 0.8) for n in (0, 1)], axis=1)
    assert relative_error(stacked(plan(named(field, NAMES[:2]))), expected) < 1e-12
    assert plan.method == "objective"
    assert_adjoint(plan, (2, 18, 23), rng)

    plan = gw.ScreenPlan(lens, screen, 0.8, kernel="rayleigh-sommerfeld", path=path, device=device)
    result = plan(field[0, 0])
    assert relative_error(result, objective_sum(delayed[0, 0], lens, screen, 0.8)) < 1e-12
    assert np.vdot(result, result) == pytest.approx(
        np.vdot(np.nan_to_num(field[0, 0]), plan.adjoint(result))
    )


def test_a_uniform_pupils_focus(device):
    """Each sample is lit by the share of its cell that is inside the rim."""
    f, alpha, x = 3e3, 1.1, centred(600, 9.0)
    lit = np.clip(0.5 + (f * np.sin(alpha) - np.hypot(x, x[:, None])) / 9, 0, 1)
    e = gw.propagate_vector({"Ex": lit}, gw.Objective(x, x, f), [0, 0, 0], 1, device=device)
    c = np.cos(alpha)
    expected = -1j * K * f / 2 * (2 / 3 * (1 - c**1.5) + 2 / 5 * (1 - c**2.5))
    assert relative_error(stacked(e), np.array([expected, 0, 0])) < 1e-5


def test_a_radial_beams_focus_against_its_bessel_integrals(device):
    def pupil(sine):
        return sine * np.exp(-((sine / 0.55) ** 6))

    def rings(theta):
        s, c = np.sin(theta), np.cos(theta)
        waves = K * f * pupil(s) * np.sqrt(c) * s * np.exp(1j * K * c * z[:, None])
        return (
            np.array([-c * j1(K * s * rho), -1j * s * j0(K * s * rho), -j1(K * s * rho)])[:, None]
            * waves
        )

    f, rho, z = 2e3, np.linspace(0, 3, 12), np.linspace(-2, 2, 5)
    x, names = centred(200, 20.0), ["Erho", "Ez", "Hphi"]
    field, screen = {"Erho": pupil(np.hypot(x, x[:, None]) / f)}, gw.Volume([0], rho, z)
    result = gw.propagate_vector(
        field, gw.Objective(x, x, f), screen, 1, components=names, device=device
    )
    expected = quad_vec(rings, 0, np.pi / 2, epsrel=1e-13)[0]
    assert relative_error(stacked(result)[..., 0], expected) < 1e-10


def test_samples_on_the_rim_count_for_nothing(device):
    lens = gw.Objective([-0.6, 0.28, 0.6], [0.8, 0.96], 1)
    result = gw.propagate([[1, 0, 1], [0, 1, 0]], lens, [0, 0, 0], 1, device=device)
    assert result == 0


@pytest.mark.parametrize(
    ("place", "aim", "warns"),
    [
        ((0, 7, 0), (0, 0, 0), False),
        ((0, 9, 0), (0, 0, 0), True),
        ((0, 0, 12), (0, 0, 0), False),
        ((0, 0, 19), (0, 0, 0), True),
        ((0, 0, 19), (0.1, 0, 0), True),
        ((30, -50, 40), (30, -50, 40), False),
        ((30, -50, 40), (30, -50, 0), True),
    ],
)
def test_a_repeat_of_the_focus_is_a_false_image(device, rng, place, aim, warns):
    x, y = centred(21, 10.0), rng.permutation(centred(21, 10.0))[:, None]
    lens, radii = gw.Objective(x, y, 100), np.hypot(x, y)
    path = (aim[0] * x + aim[1] * y - aim[2] * np.sqrt(np.maximum(100**2 - radii**2, 0))) / 100
    with warnings.catch_warnings(record=True, action="always") as caught:
        gw.propagate(radii < 51, lens, place, 1, path=path, device=device)
    assert ["focus of a sampled pupil repeats" in str(w.message) for w in caught] == [True] * warns
