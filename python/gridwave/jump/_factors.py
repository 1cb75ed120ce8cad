"""The jump integral as a short sum of matrix products: J[u] = Σ_p weight_p B_p u A_pᵀ.

Two normal jumps of correlation r share a factor Z: Y = mean + std (√|r| Z + √(1 - |r|) E), with Z
negated for one of them if r < 0, and E their own. Given Z they are independent, so each asset has
a matrix of its own, in closed form. Only the mean over Z takes a quadrature.
"""

from __future__ import annotations

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]

_FARTHEST_FACTOR = 7.4  # beyond which lies 1e-13 of the probability
_MOST_STEPS = 512  # on each side; enough for |r| up to 0.9993
_NEGLIGIBLE = 1e-30  # smaller weights would make denormal products, which are slow


def factor_quadrature(correlation: float) -> tuple[Floats, Floats]:
    """Values of Z and their weights, good to 1e-13 even for a u that is a step.

    Gauss-Hermite's error falls as |r| to the power of its size. Where that is too slow, even steps
    serve, whose error is exp(-2π²(1 - |r|) / ((1 + |r|) step²)).
    """
    r = abs(correlation)
    hermite_size = int(math.log(1e-12) / math.log(r)) + 1 if r else 1
    step = math.pi * math.sqrt((1 - r) / (1 + r) / 15)
    steps = min(math.ceil(_FARTHEST_FACTOR / step), _MOST_STEPS)
    if hermite_size <= 2 * steps:
        factors, weights = np.polynomial.hermite_e.hermegauss(hermite_size)
    else:
        factors = np.linspace(-_FARTHEST_FACTOR, _FARTHEST_FACTOR, 2 * steps + 1)
        weights = np.exp(-(factors**2) / 2)
    return factors, weights / weights.sum()


def _time_values(forwards: Floats, strikes: Floats, std: float) -> Floats:
    """E[max(X - strike, 0)] - max(forward - strike, 0), for a lognormal X of mean `forward`.

    That is the price of whichever of the call and the put is out of the money, so nothing large
    cancels.
    """
    from scipy.special import ndtr  # SciPy takes longer to import than all the rest of gridwave

    low, high = np.minimum(forwards, strikes), np.maximum(forwards, strikes)
    with np.errstate(all="ignore"):
        distance = np.log(high / low) / std
        values = low * ndtr(std / 2 - distance) - high * ndtr(-std / 2 - distance)
    return np.where((low > 0) & (std > 0), values, 0.0)


def expectation_matrix(prices: Floats, mean: float, std: float) -> Floats:
    """Row i gives E[u(prices[i] e^Y)] from u's values, for a normal Y.

    u is linear between the nodes and constant beyond them: its first value plus a ramp across each
    cell. A ramp is the difference of two calls, and each row adds up to 1 whatever their errors.
    """
    prices = prices / prices[-1]
    forwards, widths = prices[:, None] * math.exp(mean + std**2 / 2), np.diff(prices)
    within = np.clip(forwards - prices[:-1], 0, widths) - np.diff(
        _time_values(forwards, prices, std)
    )
    ramps = np.clip(within / widths, 0, 1)
    weights = -np.diff(ramps, prepend=1, append=0)
    return np.where(abs(weights) < _NEGLIGIBLE, 0.0, weights)
