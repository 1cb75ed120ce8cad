"""Slow, plain sums in extended precision, which share no code with gridwave."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

import gridwave as gw

from .remembered import remembered

PI = 4 * np.arctan(np.longdouble(1))
Points: TypeAlias = gw.Plane | gw.Volume | gw.Surface | NDArray[Any]


def positions(points: Points) -> NDArray[np.longdouble]:
    """Takes the float64 arguments as exact."""
    assert np.finfo(np.longdouble).eps < 2e-19, "the reference needs an extended long double"
    if isinstance(points, gw.Surface):
        points = points.points()
    if not isinstance(points, gw.Plane | gw.Volume):
        return np.asarray(points, np.longdouble)
    x, y = np.meshgrid(points.x.astype(np.longdouble), points.y.astype(np.longdouble))
    z = points.z.astype(np.longdouble)[:, None, None] if isinstance(points, gw.Volume) else 0
    about_x, about_y = np.longdouble(points.tilt_x), np.longdouble(points.tilt_y)
    x, z = x * np.cos(about_y) + z * np.sin(about_y), z * np.cos(about_y) - x * np.sin(about_y)
    y, z = y * np.cos(about_x) - z * np.sin(about_x), y * np.sin(about_x) + z * np.cos(about_x)
    return np.stack([x, y, z], axis=-1) + np.array(points.origin, np.longdouble)


def wave(turns: NDArray[np.longdouble]) -> NDArray[np.complex128]:
    """A double holds the fraction of a turn to 3e-17, and its sine is far quicker."""
    return np.asarray(np.exp(2j * np.pi * (turns - np.rint(turns)).astype(float)))


@remembered
def screen_sum(
    field: NDArray[Any],
    source: Points,
    screen: Points,
    wavelength: float,
    path: ArrayLike = 0.0,
) -> NDArray[np.complex128]:
    sources, targets = positions(source), positions(screen)
    batch = field.shape[: field.ndim - sources.ndim + 1]
    fields = field.reshape(*batch, sources.size // 3).astype(np.clongdouble)
    delays = np.broadcast_to(path, sources.shape[:-1]).ravel()
    result = np.empty((*batch, *targets.shape[:-1]), np.complex128)
    for index in np.ndindex(targets.shape[:-1]):
        d = np.sqrt(((targets[index] - sources.reshape(-1, 3)) ** 2).sum(axis=1)) + delays
        result[..., *index] = (fields * (wave(d / wavelength) * (1 / d))).sum(-1)
    return result


def normal(plane: gw.Plane) -> Any:
    about_x, about_y = np.longdouble(plane.tilt_x), np.longdouble(plane.tilt_y)
    upright = np.cos(about_y)
    return np.array([np.sin(about_y), -np.sin(about_x) * upright, np.cos(about_x) * upright])


def cell_widths(nodes: NDArray[np.float64]) -> NDArray[np.float64]:
    """Half the way between each one's neighbours in space, or the whole way to its only one."""
    ranks = np.argsort(np.argsort(nodes))
    return np.asarray(np.gradient(np.sort(nodes))[ranks])


@remembered
def rayleigh_sum(
    field: NDArray[Any],
    source: gw.Plane,
    screen: Points,
    wavelength: float,
    path: ArrayLike = 0.0,
) -> NDArray[np.complex128]:
    sources, targets = positions(source), positions(screen)
    areas = np.outer(cell_widths(source.y), cell_widths(source.x))
    result = np.empty((*field.shape[:-2], *targets.shape[:-1]), np.complex128)
    for index in np.ndindex(targets.shape[:-1]):
        apart = targets[index] - sources
        r = np.sqrt((apart**2).sum(axis=-1))
        turns = (r + path) / wavelength
        kernel = apart @ normal(source) / (2 * PI * r**2) * (1 / r - 2j * PI / wavelength)
        waves = areas * kernel * wave(turns)
        result[..., *index] = (field * waves).sum(axis=(-2, -1))
    return result


def stated_floor(source, screen, wavelength):
    """The bound in docs/accuracy.md."""
    sources, targets = (positions(points).reshape(-1, 3) for points in (source, screen))
    apart = (targets[:, None] - sources).astype(float)
    z = abs(apart[..., 2].min() + apart[..., 2].max()) / 2
    return max(5e-15 * np.abs(np.linalg.norm(apart, axis=2) - z).max() / wavelength, 1e-13)


def relative_error(actual: ArrayLike, expected: NDArray[Any]) -> float:
    """In the L2 norm."""
    assert np.shape(actual) == expected.shape, f"{np.shape(actual)} is not {expected.shape}"
    return float(np.linalg.norm(np.ravel(np.asarray(actual) - expected)) / np.linalg.norm(expected))


def complex_noise(rng: np.random.Generator, *shape: int) -> NDArray[np.complex128]:
    return np.asarray(rng.standard_normal(shape) + 1j * rng.standard_normal(shape))


def assert_close(actual, expected):
    """To the accuracy of an FFT."""
    actual = np.asarray(actual)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert np.linalg.norm(actual - expected) <= 1e-13 * np.linalg.norm(expected)


def convolution(a, kernel, mode="full"):
    """Tap by tap, in the inputs' own type: long double and Python integers serve too."""
    n, m = a.shape[a.ndim - kernel.ndim :], kernel.shape
    batch, dtype = a.shape[: a.ndim - kernel.ndim], np.result_type(a, kernel)
    full = np.zeros((*batch, *np.add(n, m) - 1), dtype)
    circular = np.zeros(a.shape, dtype)
    with np.errstate(invalid="ignore"):
        for lags in np.ndindex(m):
            if mode == "circular":
                circular += kernel[lags] * np.roll(a, lags, range(-kernel.ndim, 0))
            else:
                full[..., *map(slice, lags, np.add(lags, n))] += kernel[lags] * a
    if mode == "circular":
        return circular
    kept = {"full": np.add(n, m) - 1, "same": n, "valid": abs(np.subtract(n, m)) + 1}[mode]
    first = (np.add(n, m) - 1 - kept) // 2
    return full[..., *map(slice, first, first + kept)]
