"""Fields whose propagation is known exactly, and seeded settings for band-limited sums."""

import functools
from typing import Any, NamedTuple

import numpy as np
from scipy.special import j0, roots_legendre

import gridwave as gw

from ..reference import PI, Points, positions
from ..remembered import remembered

gauss_rule = functools.cache(roots_legendre)


def centred(count, pitch):
    return (np.arange(count) - (count - 1) / 2) * pitch


def exact_beam(
    points: Points,
    waist: float,
    wavelength: float,
    direction: Any = (0, 0, 1),
    focus: Any = (0, 0, 0),
) -> Any:
    """The wave from a source at a complex point: a Gaussian beam with no approximation."""
    apart, direction = positions(points) - focus, np.array(direction, np.longdouble)
    direction /= np.sqrt(direction @ direction)
    z = apart @ direction
    across = ((apart - z[..., None] * direction) ** 2).sum(axis=-1)
    b = PI * waist**2 / wavelength
    root = np.sqrt(1 + across / (z - 1j * b) ** 2)
    beyond = z + across / ((z - 1j * b) * (root + 1))  # the distance plus ib, without cancellation
    return (-1j * b * np.exp(2j * PI * beyond / wavelength) / ((z - 1j * b) * root)).astype(complex)


@remembered
def narrow_gaussian(points, waist):
    """What exp(-ρ²/waist²) on z = 0 becomes, with a wavelength of 1 and evanescent waves too."""
    x, y, z = np.moveaxis(positions(points).astype(float), -1, 0)[..., None]
    nodes, weights = gauss_rule(1500)
    k, total = 2 * np.pi, 0
    # κ = k sin(t), and then k cosh(t), which makes each part smooth.
    for end, radial, axial in [
        (np.pi / 2, np.sin, np.cos),
        (np.arccosh(max(13 / (k * waist), 1)), np.cosh, lambda t: 1j * np.sinh(t)),
    ]:
        t = (nodes + 1) * end / 2
        kappa, kz = k * radial(t), k * axial(t) + 0j
        spectrum = waist**2 / 2 * np.exp(-((kappa * waist) ** 2) / 4) * kappa * abs(kz)
        waves = j0(kappa * np.hypot(x, y)) * np.exp(1j * kz.real * z - kz.imag * abs(z))
        total = total + waves @ (spectrum * weights * end / 2)
    return total


@remembered
def over_the_band(field, x, screen, nodes):
    """The defining integral by Gauss's rule, from Plane(x, x) to an untilted plane.

    The wavelength is 1, and the band must hold no evanescent wave.
    """
    places, weights = gauss_rule(nodes)
    kappa = places * np.pi / (x[1] - x[0])
    analysis = np.exp(-1j * np.outer(kappa, x)) * weights[:, None] / 2
    kz = np.sqrt(4 * np.pi**2 - kappa**2 - kappa[:, None] ** 2)
    spectrum = analysis @ field @ analysis.T * np.exp(1j * kz * screen.origin[2])
    rows, columns = (
        np.exp(1j * np.outer(axis + shift, kappa))
        for axis, shift in zip((screen.y, screen.x), screen.origin[1::-1], strict=True)
    )
    return rows @ spectrum @ columns.T


class Trial(NamedTuple):
    field: np.ndarray
    source: gw.Plane
    screen: object
    wavelength: float
    expected: np.ndarray
    beam: tuple  # the arguments of `exact_beam`, after its points


SCREENS = ["same", "zoom", "wide", "volume", "cut", "tilted", "twice tilted", "points"]


@remembered
def trial(seed):
    """From -1e4 to 1e6 wavelengths, at pitches of 0.3 to 100, steered, onto each kind of screen."""
    rng, kind = np.random.default_rng(seed), SCREENS[seed % len(SCREENS)]
    wavelength = rng.choice([1, 633e-9])
    pitch = np.exp(rng.uniform(np.log(0.3), np.log(100)))
    pitches = np.clip(pitch * rng.choice([1, 1, 0.8, 1.7], 2), 0.3, 100)
    edge = min(1 / (2 * pitches.max()), 0.8)
    sines = rng.uniform(-0.35, 0.35, 2) * edge * rng.integers(2)
    # So that the beam is down to 1e-12 at the edges of the band and of the plane.
    waist = max(5.3 / (np.pi * (edge - abs(sines).max())), 2.6)
    counts = (11.6 * waist / pitches).astype(int) + rng.integers(1, 9, 2)
    signs, offsets = rng.choice([1, 1, -1], 2), rng.uniform(-50, 50, 2) * pitch * rng.integers(2)
    x, y = (centred(*axis) for axis in zip(counts, signs * pitches, strict=True))
    tilts = dict(zip(("tilt_x", "tilt_y"), rng.uniform(-1, 1, 2) * rng.integers(2), strict=True))
    origin = rng.uniform(-1e3, 1e3, 3) * wavelength * rng.integers(2)
    x, y = (x + offsets[0]) * wavelength, (y + offsets[1]) * wavelength
    source = gw.Plane(x, y, origin=origin, **tilts)
    frame = positions(gw.Volume([0, 1], [0, 1], [0, 1], **tilts))
    frame = np.array([frame[0, 0, 1], frame[0, 1, 0], frame[1, 0, 0]])
    focus = origin + offsets * wavelength @ frame[:2]
    direction = np.append(sines, np.sqrt(1 - sines @ sines)) @ frame

    rayleigh = np.pi * waist**2
    z = rng.choice([0, 1, 1, 1, 1, 1, -1, -1]) * 10 ** rng.uniform(-1, 6)
    if rng.integers(2):  # where the routes change
        z = np.sign(z) * rayleigh * 10 ** rng.uniform(-1, 1.5)
    z = np.clip(z, -1e4, 1e6)
    spread = np.hypot(1, z / rayleigh)
    width = waist * spread * wavelength
    middle = (focus + z * wavelength * direction).astype(float)
    u, v = (np.linspace(-1, 1, n) * width * rng.uniform(0.5, 4) for n in rng.integers(5, 20, 2))
    depths = np.linspace(-1, 1, 7) * max(abs(z), rayleigh) * wavelength * rng.uniform(0.1, 1.5)
    turns = rng.uniform(-1.3, 1.3, 2)
    screen = {
        "same": lambda: gw.Plane(x - x.mean(), y - y.mean(), origin=middle, **tilts),
        "zoom": lambda: gw.Plane(u, np.sort(rng.choice(v, 9)), origin=middle, **tilts),
        "wide": lambda: gw.Plane(*[np.sinh(centred(31, 0.3)) * width] * 2, origin=middle, **tilts),
        "volume": lambda: gw.Volume(u, v, depths, origin=middle, **tilts),
        "cut": lambda: gw.Volume(*(u, [0])[:: rng.choice([1, -1])], depths, origin=middle, **tilts),
        "tilted": lambda: gw.Plane(
            u, v, origin=middle, tilt_x=tilts["tilt_x"], tilt_y=tilts["tilt_y"] + turns[0]
        ),
        "twice tilted": lambda: gw.Plane(u, v, origin=middle, tilt_x=turns[0], tilt_y=turns[1]),
        "points": lambda: (
            middle
            + rng.normal(size=(40, 3)) * width
            + np.outer(rng.choice(depths, 40), direction.astype(float))
        ),
    }[kind]()
    beam = waist * wavelength, wavelength, direction, focus
    field, expected = exact_beam(source, *beam), exact_beam(screen, *beam)
    return Trial(field, source, screen, wavelength, expected, beam)
