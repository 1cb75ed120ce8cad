"""Vector fields that are known exactly, and the vector integrals as slow sums in long double.

A field here is one array, whose first axis is (Ex, Ey, Ez, Hx, Hy, Hz).
"""

from __future__ import annotations

from typing import Any

import numpy as np

import gridwave as gw

from ..reference import PI, cell_widths, normal, positions, wave
from ..remembered import remembered

NAMES = "Ex", "Ey", "Ez", "Hx", "Hy", "Hz"


def named(field: Any, names: tuple[str, ...] = NAMES) -> dict[str, Any]:
    return {name: field[NAMES.index(name)] for name in names}


def stacked(field: Any) -> Any:
    return np.stack([np.asarray(component) for component in field.values()])


def cross(a: Any, b: Any) -> Any:
    return np.cross(a, b, axis=0)


def vector_beam(
    points: Any,
    waist: float,
    wavelength: float = 1,
    moment: Any = (0.3, 1, 0.2j),
    direction: Any = (0, 0, 1),
    focus: Any = (0, 0, 0),
) -> Any:
    """E = ∇ × (moment f)/k, where f is the wave from a source at a complex point."""
    k, b = 2 * PI / wavelength, PI * waist**2 / wavelength
    apart, axis = positions(points) - focus, np.array(direction, np.longdouble)
    axis /= np.sqrt(axis @ axis)
    z = apart @ axis
    across = ((apart - z[..., None] * axis) ** 2).sum(axis=-1)
    root = np.sqrt(1 + across / (z - 1j * b) ** 2)
    distance = (z - 1j * b) * root
    f = -1j * b * np.exp(1j * k * (z + across / ((z - 1j * b) * (root + 1)))) / distance
    unit = np.moveaxis(apart - 1j * b * axis, -1, 0) / distance
    p, u = np.reshape(moment, (3, *[1] * z.ndim)) + 0 * unit, 1 / (k * distance)
    e = f * (1j - u) * cross(unit, p)
    radial = (-1 - 3j * u + 3 * u * u) * (unit * p).sum(axis=0)
    h = -1j * f * ((1 + 1j * u - u * u) * p + radial * unit)
    return np.concatenate([e, h]).astype(complex)


def samples_of(source: Any) -> tuple[Any, Any]:
    """Its points and its normals times areas, each as (3, sample)."""
    if isinstance(source, gw.Mirror):
        points, areas = samples_of(source.surface)
        return points, np.where(source.incident @ areas > 0, -areas, areas)
    if isinstance(source, gw.Surface):
        areas = source.normals() * source.areas()[..., None]
        return positions(source).reshape(-1, 3).T, areas.reshape(-1, 3).T
    sizes = np.outer(cell_widths(source.y), cell_widths(source.x)).ravel()
    return positions(source).reshape(-1, 3).T, normal(source)[:, None] * sizes


@remembered
def vector_sum(field: Any, source: Any, screen: Any, wavelength: float, path: Any = 0.0) -> Any:
    """Of one frame, from a Plane, a Surface or a Mirror."""
    (sources, areas), targets, k = samples_of(source), positions(screen), 2 * PI / wavelength
    e, h = (field * np.exp(1j * k * path)).reshape(2, 3, -1)
    electric, magnetic = {gw.Plane: (0, 2), gw.Surface: (1, 1), gw.Mirror: (2, 0)}[type(source)]
    j, m = electric * cross(areas, h), magnetic * cross(areas, e)
    result = np.empty((6, *targets.shape[:-1]), complex)
    for index in np.ndindex(targets.shape[:-1]):
        apart = targets[index][:, None] - sources
        r = np.sqrt((apart**2).sum(axis=0))
        unit, turns, u = apart / r, r / wavelength, 1 / (k * r)
        green = wave(turns) / (4 * PI * r)
        curl_j, curl_m = ((1j * k - 1 / r) * green * cross(unit, c) for c in (j, m))
        twice_j, twice_m = (
            k**2
            * green
            * ((1 + 1j * u - u * u) * c + (-1 - 3j * u + 3 * u * u) * (c * unit).sum(0) * unit)
            for c in (j, m)
        )
        both = np.concatenate([curl_m + 1j / k * twice_j, curl_j - 1j / k * twice_m])
        result[:, *index] = both.sum(axis=1)
    return result


@remembered
def objective_sum(field: Any, lens: gw.Objective, screen: Any, wavelength: float) -> Any:
    """Of one scalar frame, or of (Ex, Ey)."""
    x, y = np.meshgrid(lens.x.astype(np.longdouble), lens.y.astype(np.longdouble))
    f, inside = lens.focal_length, np.hypot(x, y) < lens.focal_length
    areas = np.outer(cell_widths(lens.y), cell_widths(lens.x))[inside]
    x, y, values = x[inside], y[inside], field[..., inside]
    sine, phi = np.hypot(x, y) / f, np.arctan2(y, x)
    cosine, zero = np.sqrt(1 - sine**2), 0 * x
    rays = np.array([-x / f, -y / f, cosine])
    if field.ndim == 3:
        outward = np.array([np.cos(phi), np.sin(phi), zero])
        around = np.array([-np.sin(phi), np.cos(phi), zero])
        turned = cosine * outward + np.array([zero, zero, sine])
        e = (values * outward[:2]).sum(0) * turned + (values * around[:2]).sum(0) * around
        values = np.concatenate([e, cross(rays, e)])
    waves = np.exp(2j * PI / wavelength * ((positions(screen) - lens.origin) @ rays))
    sums = np.tensordot(values * areas / np.sqrt(cosine), waves, (-1, -1))
    return (-1j / (wavelength * f) * sums).astype(complex)


def paraboloid(x: Any, y: Any, focal_length: float) -> gw.Surface:
    """It opens toward +z, and has its focus at the origin."""
    x, y = np.meshgrid(x, y)
    return gw.Surface(np.stack([x, y, (x**2 + y**2) / (4 * focal_length) - focal_length], axis=-1))


def bumpy(x: Any, y: Any, height: float, period: float) -> gw.Surface:
    """With exact normals and areas, over even axes."""
    cell, k = (x[1] - x[0]) * (y[1] - y[0]), 2 * np.pi / period
    x, y = np.meshgrid(x, y)
    z = height * np.sin(k * x) * np.cos(k * y)
    slopes = height * k * np.cos(k * x) * np.cos(k * y), -height * k * np.sin(k * x) * np.sin(k * y)
    normals = np.stack([-slopes[0], -slopes[1], np.ones_like(z)], axis=-1)
    return gw.Surface(
        np.stack([x, y, z], axis=-1), normals, cell * np.linalg.norm(normals, axis=-1)
    )


def assert_adjoint(plan: gw.ScreenPlan, shape: tuple[int, ...], rng: Any) -> None:
    def noise(names: Any, shape: tuple[int, ...]) -> dict[str, Any]:
        return {n: rng.standard_normal(shape) + 1j * rng.standard_normal(shape) for n in names}

    u = noise(plan.inputs, shape)
    there = plan(u)
    v = noise(there, stacked(there).shape[1:])
    back = plan.adjoint(v)
    assert (tuple(there), tuple(back)) == (plan.components, plan.inputs)
    error = abs(np.vdot(stacked(there), stacked(v)) - np.vdot(stacked(u), stacked(back)))
    assert error <= 1e-13 * np.linalg.norm(stacked(there)) * np.linalg.norm(stacked(v))
