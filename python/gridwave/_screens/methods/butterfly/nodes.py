"""Nodes on [-1, 1] that interpolate band-limited functions with close to two nodes a cycle.

Chebyshev's nodes are evenly spaced round a circle, and projected on its diameter. They need π nodes
a cycle. These are evenly spaced round an ellipse, and projected on its long axis: the WKB
approximation to the zeros of a prolate spheroidal wave function. The barycentric weights are the
cosines of the ellipse's slope at each, with alternating signs.

Let m be the square of the eccentricity, and K and E the complete elliptic integrals. Then n nodes
interpolate exp(icx) to about exp(-decay), where

    n / decay = (2/π) E(m) / (K(1 - m) - E(1 - m))        c / decay = √m / (K(1 - m) - E(1 - m))
"""

from __future__ import annotations

import functools
import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]

_NEWTON_STEPS = 3
_GAUSS_POINTS = 8
_PROBED_GAPS = 24  # between nodes


class Nodes(NamedTuple):
    positions: Floats
    weights: Floats  # barycentric


def _elliptic_integrals(m: Floats, complement: Floats) -> tuple[Floats, Floats]:
    """K(m) and K(m) - E(m), by the arithmetic-geometric mean. SciPy's take 0.25 s to import."""
    high, low, total = np.ones_like(m), np.sqrt(complement), m / 2
    for step in range(12):
        total = total + 2**step * ((high - low) / 2) ** 2
        high, low = (high + low) / 2, np.sqrt(high * low)
    first = math.pi / (2 * high)
    return first, first * total


@functools.cache
def _curve() -> tuple[Floats, Floats, Floats]:
    """log(m / (1 - m)), and with it log(c / decay) and log(n / decay). All of them rise."""
    logits = np.sinh(np.linspace(-5, 3.7, 1500))
    m, complement = 1 / (1 + np.exp(-logits)), 1 / (1 + np.exp(logits))
    first, difference = _elliptic_integrals(m, complement)
    rate = _elliptic_integrals(complement, m)[1]
    counts = (first - difference) / rate * (2 / math.pi)
    return logits, np.log(np.sqrt(m) / rate), np.log(counts)


def nodes_needed(bandwidth: Any, decay: float) -> Any:
    """For exp(icx) with |c| up to `bandwidth`. It is not rounded."""
    _, bandwidths, counts = _curve()
    ratio = np.log(np.maximum(bandwidth / decay, 1e-30))
    return decay * np.exp(np.interp(ratio, bandwidths, counts))


@functools.lru_cache(maxsize=256)
def ellipse_nodes(count: int, decay: float) -> Nodes:
    """`count` is even."""
    logits, _, counts = _curve()
    flatness = 1 / (1 + math.exp(np.interp(math.log(count / decay), counts, logits)))  # 1 - m

    def speed(angle: Floats) -> Floats:
        return np.asarray(np.sqrt(flatness + (1 - flatness) * np.sin(angle) ** 2))

    points, weights = _gauss_rule()

    def arcs(angles: Floats) -> Floats:
        """From the end of the long axis to each angle, and then to the short axis."""
        edges = np.concatenate([[0], angles, [math.pi / 2]])
        halves = np.diff(edges) / 2
        pieces = speed((edges[:-1] + halves)[:, None] + halves[:, None] * points) @ weights * halves
        return np.cumsum(pieces, dtype=np.longdouble).astype(float)

    fractions = np.arange(1, count, 2) / count
    rough = np.linspace(0, math.pi / 2, count + 16)
    lengths = arcs(rough[:-1])
    angles = np.interp(fractions * lengths[-1], lengths, rough)
    for _ in range(_NEWTON_STEPS):
        lengths = arcs(angles)
        angles -= (lengths[:-1] - fractions * lengths[-1]) / speed(angles)
    half, slopes = np.cos(angles), np.sin(angles) / speed(angles)
    signs = 1 - 2 * (np.arange(count) % 2)
    return Nodes(
        np.concatenate([-half, half[::-1]]), signs * np.concatenate([slopes, slopes[::-1]])
    )


@functools.lru_cache(maxsize=64)
def error_probe(count: int, decay: float) -> tuple[Floats, Floats]:
    """Some places, and a matrix from a function's values there to errors of its interpolation."""
    positions, weights = ellipse_nodes(count, decay)
    gaps = np.arange(0, count - 1, count // _PROBED_GAPS + 1)
    between = np.concatenate([(positions[gaps] + positions[gaps + 1]) / 2, (-1, 1)])
    terms = weights / (between[:, None] - positions)
    matrix = np.hstack([terms / terms.sum(axis=1)[:, None], -np.eye(len(between))])
    return np.concatenate([positions, between]), matrix


@functools.cache
def _gauss_rule() -> tuple[Floats, Floats]:
    return np.polynomial.legendre.leggauss(_GAUSS_POINTS)
