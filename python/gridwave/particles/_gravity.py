"""Inverse-square forces, by the direct N-body sum."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _core
from .._frontend import arguments
from .._frontend.array import Operand
from .._frontend.call import Call
from .._frontend.progress_bar import ProgressBar
from .._ops import elementwise
from .._ops.pair_sums import sum_pairs
from .._runtime.device import Device
from .._runtime.view import FLOAT64, View
from ._inputs import as_columns, finite_magnitude, per_particle, read_positions

_NEAREST, _FARTHEST = 1e-100, 1e100  # so that a distance's cube stays within float64


def _bodies(columns: View, name: str, device: Device) -> View:
    """Rows of (x, y, z, mass), the kernel's gw_body. The mass and any missing axes are 0."""
    count, dims = columns.shape
    bodies = device.empty((count, _core.SPACE + 1), FLOAT64)
    elementwise.pad(bodies, columns)
    if max(map(abs, elementwise.extrema(bodies))) > _FARTHEST:
        positions = elementwise.as_numpy(bodies)[:, :dims]
        particle = int((abs(positions) <= _FARTHEST).all(axis=1).argmin())
        raise ValueError(
            f"{name} has particle {particle} at {positions[particle].tolist()}, "
            f"but coordinates must be finite and within ±{_FARTHEST}"
        )
    return bodies


def _read_masses(masses: object, count: int) -> View:
    view = per_particle(1.0 if masses is None else masses, "masses", count)
    arguments.require_real(view.dtype, "masses")
    if view.ndim != 1:
        raise ValueError(f"masses must be a vector, not an array of shape {view.shape}")
    return view


def _collision(out: View, sources: View, targets: View, softening: float) -> ValueError:
    """Explains the first acceleration that is not finite."""
    target = int(np.isfinite(elementwise.as_numpy(out)).all(axis=1).argmin())
    position = elementwise.as_numpy(targets.select(target))[: out.shape[1]]
    distances = abs(elementwise.as_numpy(sources)[:, : out.shape[1]] - position).max(axis=1)
    if targets is sources:
        distances[target] = np.inf
    nearest = int(distances.argmin())
    who = "particle" if targets is sources else "target"
    if distances[nearest] == softening == 0:
        return ValueError(
            f"{who} {target} and particle {nearest} coincide at {position.tolist()}, where the "
            "force is undefined; give a softening above 0, with which they exert none on each other"
        )
    return ValueError(
        f"the acceleration of {who} {target} overflows float64 on the way (particle {nearest} is "
        "the nearest); use a larger softening, or other units"
    )


def accelerations(
    positions: Operand,
    masses: Operand | None = None,
    *,
    softening: float = 0.0,
    targets: Operand | None = None,
    progress: bool | None = None,
    device: str | None = None,
) -> Any:
    """Sum the inverse-square attractions between all pairs of particles.

    This is the direct N-body sum, with G = 1 and no self term:

        a_i = Σ_j m_j (x_j - x_i) / (r² + softening²)^1.5

    Parameters
    ----------
    positions : array_like or DeviceArray
        A row for each particle: shape ``(N, d)`` with d from 1 to 3, or ``(N,)``, so a MATLAB
        row of coordinates needs ``.T``. The law is the same for each d. Coordinates are within
        ±1e100.
    masses : float, array_like or DeviceArray, optional
        One number or N of them, of either sign. By default 1.
    softening : float, default 0.0
        Plummer's softening length: 0, or from 1e-100 to 1e100.
    targets : array_like or DeviceArray, optional
        Points of shape ``(M, d)`` at which to take the sum, in place of the particles. For some
        particles' own accelerations, give their positions and a negligible softening, such as
        1e-30.
    progress : bool, optional
        Whether to show a progress bar. By default one appears after a second, in a terminal or
        notebook.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        float64, with the shape of `targets`, or else of `positions`.

    Raises
    ------
    ValueError
        If a position or mass is not finite, a coordinate is out of range, or a term overflows; or
        if, without softening, two particles are in one place or a target is on a particle. The
        message names them.

    Examples
    --------
    >>> import gridwave as gw
    >>> gw.particles.accelerations([0, 2], masses=[8, 1]).round(12).tolist()
    [0.25, -2.0]
    >>> gw.particles.accelerations([[3, 4]], 125, targets=[[0, 0]]).round(12).tolist()
    [[3.0, 4.0]]
    """
    given = read_positions(positions, "positions")
    at_particles = targets is None
    wanted = given if at_particles else read_positions(targets, "targets")
    columns, target_columns = as_columns(given), as_columns(wanted)
    count, dims = columns.shape
    if target_columns.shape[1] != dims:
        raise ValueError(
            f"targets must be points of shape (M, {dims}), as positions are, not {wanted.shape}"
        )
    mass_view = _read_masses(masses, count)
    softening = arguments.number(softening, "softening")
    if softening != 0 and not _NEAREST <= softening <= _FARTHEST:
        raise ValueError(f"softening must be 0, or from {_NEAREST} to {_FARTHEST}, not {softening}")

    with (
        ProgressBar(progress, "accelerations") as bar,
        Call(device, positions, masses, targets) as call,
    ):
        sources = _bodies(columns, "positions", call.device)
        finite_magnitude(mass_view, "masses")
        elementwise.copy(sources.select(..., -1), mass_view)
        points = sources if at_particles else _bodies(target_columns, "targets", call.device)

        def sum_slab(sums: View, some: slice, which: slice, split_size: int) -> None:
            # For skipping self terms: the first target's index in `some`, or one past every source.
            itself = (which.start if at_particles else count) - some.start
            operands = sums, sources.along(0, some), points.along(0, which)
            call.device.launch(_core.sum_gravity, operands, split_size, itself, softening**2)

        out = call.device.empty(target_columns.shape, FLOAT64)
        sum_pairs(out.swapped(0, 1), count, sum_slab, bar)
        if not elementwise.all_finite(out):
            raise _collision(out, sources, points, softening)
        return call.result(out.reshaped(wanted.shape))
