"""Cells, clouds and pulls in NumPy and long double, which share no code with gridwave."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import gridwave as gw

BUNCH_ROWS = 20_971_520
BUNCH_INDEX_SUM = 22_020_095_576


def ramp_bunch() -> NDArray[np.float64]:
    """Seven doubles a particle, with its position in columns 0, 2 and 4."""
    bunch = np.arange(7 * BUNCH_ROWS, dtype=np.float64).reshape(-1, 7)
    bunch /= BUNCH_ROWS
    return bunch


def located(positions: Any, spacing: Any, origin: Any = 0.0, shift: Any = 0.0) -> tuple[Any, Any]:
    t = (np.asarray(positions, np.float64) - origin) / spacing + shift
    index = np.floor(t).astype(np.int64)
    return index, t - index


def _corners(mesh: gw.particles.Mesh, positions: Any) -> Iterator[tuple[Any, Any]]:
    """Each corner's indices, and its long-double share of each particle."""
    shape, periodic = np.array(mesh.shape), np.array(mesh.periodic)
    cells = shape - (~periodic & (mesh.centering == "node"))
    spacing = (np.array(mesh.upper) - mesh.lower) / cells
    shift = -0.5 if mesh.centering == "cell" else 0.0
    index, offset = located(np.reshape(positions, (-1, len(shape))), spacing, mesh.lower, shift)
    offset = offset.astype(np.longdouble)
    for corner in itertools.product((0, 1), repeat=len(shape)):
        nodes = np.where(periodic, (index + corner) % shape, np.clip(index + corner, 0, shape - 1))
        yield tuple(nodes.T), np.where(corner, offset, 1 - offset).prod(axis=1)


def deposit(mesh: gw.particles.Mesh, positions: Any, weights: Any = 1) -> NDArray[np.longdouble]:
    """Node by node with pairwise sums, since a running one of millions drifts by 1e-13."""
    total = np.zeros(mesh.shape, np.longdouble)
    for nodes, shares in _corners(mesh, positions):
        flat = np.ravel_multi_index(nodes, mesh.shape)
        order = np.argsort(flat)
        hit, starts = np.unique(flat[order], return_index=True)
        total.flat[hit] += np.add.reduceat((shares * weights)[order], starts)
    return total


def gather(mesh: gw.particles.Mesh, field: NDArray[Any], positions: Any) -> Any:
    return sum(field[(..., *nodes)] * shares for nodes, shares in _corners(mesh, positions))


def accelerations(positions: Any, masses: Any, softening: float = 0, targets: Any = None) -> Any:
    """Of shape (M, d), from (N, d)."""
    sources = np.asarray(positions, np.longdouble)
    points = sources if targets is None else np.asarray(targets, np.longdouble)
    result = np.zeros_like(points)
    for i, point in enumerate(points):
        squares = ((sources - point) ** 2).sum(axis=1) + np.longdouble(softening) ** 2
        if targets is None:
            squares[i] = np.inf
        result[i] = (masses / (squares * np.sqrt(squares))) @ (sources - point)
    return result
