"""The screen sums, against their formulas in long double."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import gridwave as gw

from .check import Check, noise

_WAVELENGTH, _DISTANCE, _PITCH, _TILT = 800e-9, 0.02, 1.2e-6, 0.2
_ROWS, _COLUMNS = np.s_[::11, ::7]  # the pixels that are checked
_SKIPPED = 9973  # and of a large screen, every one in this many


def _positions(plane: gw.Plane) -> Any:
    x, y = np.meshgrid(plane.x.astype(np.longdouble), plane.y.astype(np.longdouble))
    tilt = np.longdouble(plane.tilt_y)
    return np.stack([x * np.cos(tilt), y, -x * np.sin(tilt)], axis=-1) + plane.origin


def _wave(length: Any) -> Any:
    return np.exp(2j * np.pi * (length / _WAVELENGTH % 1).astype(float))


def _kernels(source: gw.Plane, screen: gw.Plane, path: Any) -> dict[Any, Any]:
    """Each function's exact kernel, with axes for the checked pixels and then for the sources."""
    apart = _positions(screen)[_ROWS, _COLUMNS, None, None] - _positions(source)
    r = np.sqrt((apart**2).sum(axis=-1))
    height = apart @ [np.sin(source.tilt_y), 0, np.cos(source.tilt_y)]
    slope = height / (2 * np.pi * r**2) * (1 / r - 2j * np.pi / _WAVELENGTH)
    waves = _wave(r + path)
    return {gw.accumulate_screen: waves / (r + path), gw.propagate: waves * slope * _PITCH**2}


def _sampled(function: Any, *arguments: Any, **options: Any) -> Any:
    return function(*arguments, **options)[..., _ROWS, _COLUMNS]


def sums(device: str, rng: np.random.Generator) -> Iterator[Check]:
    x, y = (np.arange(70) - 35) * _PITCH, (np.arange(45) - 22) * _PITCH
    screen, field = gw.Plane(2 * y, 2 * x, origin=(0, 0, _DISTANCE)), noise(rng, 3, 45, 70)
    for tilt, methods in (0, ["fft"]), (_TILT, ["direct", "atomic", "separable"]):
        source = gw.Plane(x, y, tilt_y=tilt)
        lens = gw.lens_path(source, _DISTANCE)
        kernels = _kernels(source, screen, lens)
        for function, kernel in kernels.items():
            work = partial(_sampled, function, field, source, screen, _WAVELENGTH, path=lens)
            expected = np.tensordot(field, kernel, ([1, 2], [2, 3]))
            for method in methods:
                name = f"{function.__name__}, {method}"
                yield Check(name, partial(work, method=method, device=device), expected, 1e-10)
                if function is gw.propagate:
                    single = partial(work, method=method, precision="single", device=device)
                    yield Check(f"{name}, single", single, expected, 2e-5)

    plan = partial(
        gw.ScreenPlan, source, screen, _WAVELENGTH, kernel="spherical", path=lens, device=device
    )
    kernel, back = kernels[gw.accumulate_screen], np.zeros(screen.shape, complex)
    back[..., _ROWS, _COLUMNS] = noise(rng, *kernel.shape[:2])
    forward = np.tensordot(kernel, field[0])
    yield Check("ScreenPlan", lambda: plan()(field[0])[..., _ROWS, _COLUMNS], forward, 1e-10)
    adjoint = np.tensordot(back[..., _ROWS, _COLUMNS], kernel.conj())
    yield Check("ScreenPlan.adjoint", lambda: plan().adjoint(back), adjoint, 1e-10)


def butterflies(device: str, rng: np.random.Generator) -> Iterator[Check]:
    """Large enough that the method does not leave them to a direct sum."""
    x = (np.arange(220) - 110) * _PITCH
    source, field = gw.Plane(x, x, tilt_y=_TILT), noise(rng, 3, 220, 220)
    volume = gw.Volume(x[::3], x[::7], x[::9], origin=(0, 0, _DISTANCE))
    shuffled = rng.permutation(volume.points().reshape(-1, 3))
    for name, screen in {"a Volume": volume, "free points": shuffled}.items():
        checked = (shuffled if screen is shuffled else volume.points().reshape(-1, 3))[::_SKIPPED]
        r = np.sqrt(((checked[:, None, None] - _positions(source)) ** 2).sum(axis=-1))
        expected = np.tensordot(field, _wave(r) / r.astype(float), ([1, 2], [1, 2]))
        work = partial(_some_of_sum, field, source, screen, device=device)
        yield Check(f"accumulate_screen, butterfly onto {name}", work, expected, 1e-10)
        single = partial(work, precision="single")
        yield Check(f"butterfly onto {name}, single", single, expected, 2e-5)


def spectra(device: str, rng: np.random.Generator) -> Iterator[Check]:
    """Of the wave from a point at an imaginary depth, which is an exact Gaussian beam."""
    k, propagate = 2 * np.pi / _WAVELENGTH, partial(gw.propagate, band_limited=True, device=device)

    def beam(points: Any, depth: float) -> Any:
        square, z = (points[..., :2] ** 2).sum(axis=-1), points[..., 2] - 1j * depth
        root = np.sqrt(1 + square / z**2)
        return np.exp(1j * k * (points[..., 2] + square / (z * (root + 1)))) / (z * root)

    for regime, pitch in {"coarse": 5 * _WAVELENGTH, "fine": 0.4 * _WAVELENGTH}.items():
        x, depth = (np.arange(90) - 45) * pitch, k * (7 * pitch) ** 2 / 2
        source, z = gw.Plane(x, x), np.array([-0.01, 0.005, 1, 30]) * depth
        field = beam(source.points(), depth)
        screens = {"Volume": gw.Volume(x, x[::3], z), "cut": gw.Volume(x, [0], z)}
        for name, screen in screens.items():
            work = partial(propagate, field, source, screen, _WAVELENGTH)
            expected = beam(screen.points(), depth)
            yield Check(f"propagate, band_limited, {regime}, onto a {name}", work, expected, 1e-10)

    sines = rng.uniform(-0.1, 0.1, 20)
    cosines = np.sqrt(1 - sines**2 - sines[:, None] ** 2)
    work = partial(gw.propagate, field, source, gw.Directions(sines, sines), _WAVELENGTH)
    far = np.exp(k * depth * (cosines - 1)) + 0j
    yield Check("propagate onto Directions", partial(work, device=device), far, 1e-10)


def _some_of_sum(field: Any, source: gw.Plane, screen: Any, **options: Any) -> Any:
    sums = gw.accumulate_screen(field, source, screen, _WAVELENGTH, method="butterfly", **options)
    return sums.reshape(3, -1)[:, ::_SKIPPED]
