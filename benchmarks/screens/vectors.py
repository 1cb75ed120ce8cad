"""The rows of vector fields, which both devices share."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from tests.reference import complex_noise, positions, relative_error
from tests.screens.maxwell import NAMES, named, objective_sum, paraboloid, vector_sum

import gridwave as gw
from gridwave._cli.demo import jobs
from gridwave._runtime import registry
from gridwave._screens.components import Naming
from gridwave._screens.costs import Usage
from gridwave._screens.kernels import vector_kernel
from gridwave._screens.preparation import prepare
from gridwave._screens.problem import read_problem

from ..harness import EXPERT, PLAIN, Row, SpeedUp, Work, on_host
from . import cases
from .cases import DEFAULT_TOL, Hardware

WAVELENGTH = jobs.WAVELENGTH
_CHECKED = 4  # pixels


def _pixels(screen: gw.Plane | gw.Volume) -> Any:
    return np.random.default_rng(1).integers(math.prod(screen.shape), size=_CHECKED)


def _error(expected: Any, screen: gw.Plane | gw.Volume, result: Any) -> float:
    """A result on part of the screen starts with the checked pixels."""
    parts = result.values() if isinstance(result, dict) else result
    sums = np.array([on_host(part).ravel() for part in parts])
    is_whole = sums.shape[1] == math.prod(screen.shape)
    checked = sums[:, _pixels(screen)] if is_whole else sums[:, :_CHECKED]
    return relative_error(checked, expected[: len(sums)])


def _carried(field: Any, source: Any, screen: Any, **options: Any) -> Any:
    with warnings.catch_warnings(action="ignore", category=gw.SamplingWarning):  # of noise
        return gw.propagate_vector(field, source, screen, WAVELENGTH, **options)


def _ceilings(hardware: Hardware, source: Any, screen: Any, names: Any) -> tuple[float, float]:
    kernel = vector_kernel(Naming(source, screen, names).wanted)
    with (device := registry.named(hardware.device)):
        problem = read_problem(kernel, source, screen, WAVELENGTH, None, DEFAULT_TOL, device)
        method = prepare(problem, "auto", Usage(1, 1)).method
        assert method
        return cases.ceilings_of(method.estimate(Usage(1, 1)).call, hardware)


def tilted_planes(case: Any, hardware: Hardware) -> Iterator[Row]:
    """`case` is B1's."""
    field, points = np.concatenate([case.field, 0 * case.field]), positions(case.screen)
    expected = vector_sum(
        field, case.source, points.reshape(-1, 3)[_pixels(case.screen)], WAVELENGTH
    )
    scalars = partial(case.accumulate, case.field, None, "auto", hardware.device)

    def error_of(result: Any) -> float:
        is_ours = isinstance(result, dict)
        return _error(expected, case.screen, result) if is_ours else float(case.error_of(result))

    for label, names in {"E": NAMES[:3], "E and H": NAMES}.items():
        given = named(case.field, NAMES[:3]), case.source, case.screen
        yield Row(
            name="V1",
            work=f"`propagate_vector` between B1's planes, {label}, host",
            ours=partial(_carried, *given, components=names, device=hardware.device),
            plain={"B1": scalars},
            error_of=error_of,
            tolerance=DEFAULT_TOL,
            targets=[SpeedUp(1 / 1.3, "B1")] if label == "E" else [],
            ceiling=_ceilings(hardware, case.source, case.screen, names),
        )


def parabola(size: int, side: int, hardware: Hardware, direct_pairs: int) -> Row:
    """It turns a beam that is 25 mm wide by 90°, to a focus 50 mm away."""
    x, across = np.linspace(-12.5e-3, 12.5e-3, size), np.linspace(-10, 10, side) * WAVELENGTH
    surface, volume = paraboloid(x + 50e-3, x, 25e-3), gw.Volume(across, across, across)
    mirror, path = gw.Mirror(surface, (0, 0, -1)), -surface.points()[..., 2]
    field = complex_noise(np.random.default_rng(0), 6, size, size)
    points, fraction = volume.points().reshape(-1, 3), direct_pairs / (size**2 * side**3)
    part = points[np.r_[_pixels(volume), _CHECKED : round(fraction * len(points))]]
    expected = vector_sum(field, mirror, part[:_CHECKED], WAVELENGTH, path)
    options: dict[str, Any] = {"components": NAMES, "device": hardware.device}
    on_device = partial(gw.to_device, device=hardware.device)
    resident = named(on_device(field), NAMES[3:])
    return Row(
        name="V2",
        work=f"off-axis parabola, {size}² → {side}³, E and H, host",
        ours=partial(_carried, named(field, NAMES[3:]), mirror, volume, path=path, **options),
        plain={
            '`"direct"`': partial(
                _carried, resident, mirror, part, path=on_device(path), method="direct", **options
            )
        },
        baseline_fraction=fraction,
        error_of=partial(_error, expected, volume),
        tolerance=DEFAULT_TOL,
        targets=[SpeedUp(50, PLAIN)],
        ceiling=_ceilings(hardware, mirror, volume, NAMES),
    )


def aplanatic_tables(xp: Any, x: Any, across: Any, z: Any, focal_length: float) -> list[Any]:
    """For the baselines: each wave's 3 by 2 matrix, its phase at each z, and a DFT's matrix."""
    k, u = math.tau / WAVELENGTH, -x / focal_length
    v = u[:, None]
    square = 1 - u * u - v * v
    w = xp.sqrt(xp.where(square > 0, square, 1))
    gain = (square > 0) / xp.sqrt(w) * ((x[1] - x[0]) ** 2 / (1j * WAVELENGTH * focal_length))
    uu, uv, vv = (a * b / (1 + w) for a, b in ((u, u), (u, v), (v, v)))
    turn = xp.stack([1 - uu, -uv, -uv, 1 - vv, 0 * w - u, 0 * w - v]).reshape(3, 2, *w.shape)
    return [turn * gain, xp.exp(1j * k * z[:, None, None] * w), xp.exp(1j * k * v * across)]


def batched_dfts(field: Any, turn: Any, phases: Any, matrix: Any) -> Any:
    waves = (turn * field).sum(axis=1)[:, None] * phases
    halfway = waves.reshape(-1, len(matrix)) @ matrix
    return matrix.T @ halfway.reshape(*waves.shape[:3], -1)


def objective(
    size: int, hardware: Hardware, xp: Any, finished: Callable[[Work], Work]
) -> Iterator[Row]:
    """As one call, and by a kept plan. `xp` is NumPy or CuPy."""
    f, side, depth = 2e-3, size // 2, size // 8
    x = np.linspace(-0.95 * f, 0.95 * f, size)
    across, z = (np.linspace(-4, 4, count) * WAVELENGTH for count in (side, depth))
    lens, volume = gw.Objective(x, x, f), gw.Volume(across, across, z)
    field = complex_noise(np.random.default_rng(0), 2, size, size)
    field *= np.hypot(x, x[:, None]) <= 0.95 * f
    expected = objective_sum(
        field, lens, volume.points().reshape(-1, 3)[_pixels(volume)], WAVELENGTH
    )

    resident = {
        n: gw.to_device(a, device=hardware.device).copy()
        for n, a in named(field, NAMES[:2]).items()
    }
    plan = gw.ScreenPlan(lens, volume, WAVELENGTH, kernel="vector", device=hardware.device)
    pupil, *axes = map(xp.asarray, (field, x, across, z))
    tables = partial(aplanatic_tables, xp, axes[0], axes[1], axes[2], f)
    peer = "NumPy" if xp is np else "CuPy"
    kept = {f"{peer}, kept tables": finished(partial(batched_dfts, pupil, *tables()))}
    ways: dict[str, tuple[Work, dict[str, Work]]] = {
        "one call": (
            partial(gw.propagate_vector, resident, lens, volume, WAVELENGTH),
            {peer: finished(lambda: batched_dfts(pupil, *tables()))},
        ),
        "kept plan": (partial(plan, resident), {}),
    }
    for how, (ours, plain) in ways.items():
        yield Row(
            name="V3",
            work=f"`Objective`, NA 0.95, {size}² → {side}² × {depth}, {how}, resident",
            ours=ours,
            expert=kept,
            plain=plain,
            error_of=partial(_error, expected, volume),
            tolerance=DEFAULT_TOL,
            targets=[SpeedUp(1, PLAIN if plain else EXPERT)],
            ceiling=3 * depth * side * size * (size + side) / 4 / hardware.product_rate,
        )
