"""The jump integral as a short sum of matrix products: J[u] = Σ_p weight_p B_p u A_pᵀ.

Normal jumps of correlation r follow a one-factor model, Y = mean + std (√|r| Z + √(1 - |r|) E).
The standard normal Z is common to both assets, but negated for one if r < 0, and each has its own
E. Given Z the jumps are independent, so each asset's expectation is a matrix, A or B, in closed
form. Only the mean over Z takes a quadrature, whose nodes p counts.
"""

from __future__ import annotations

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]

_FARTHEST_FACTOR = 7.4  # the largest |Z|; beyond it lies 1e-13 of the probability
_MOST_STEPS = 512  # of the trapezoidal rule, on each side of 0; enough for |r| up to 0.9993
_NEGLIGIBLE = 1e-30  # smaller weights would make denormal products, which are slow


def factor_quadrature(correlation: float) -> tuple[Floats, Floats]:
    """Quadrature nodes and weights for the mean over Z, good to 1e-13 even if u is a step function.

    Gauss-Hermite's error with n nodes is about |r|^n. The trapezoidal rule's is
    exp(-2π²(1 - |r|) / ((1 + |r|) step²)), and it is used where it needs fewer nodes.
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
    """Black's time value: E[max(X - strike, 0)] - max(forward - strike, 0).

    X is lognormal, with mean `forward`. By put-call parity this is the price of whichever of the
    call and the put is out of the money, so nothing large cancels.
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
    cell. A ramp is a call spread, so its mean is an intrinsic value plus a difference of time
    values. The weights are differences of ramps, so each row adds up to 1 whatever their errors.
    """
    prices = prices / prices[-1]
    forwards, widths = prices[:, None] * math.exp(mean + std**2 / 2), np.diff(prices)
    intrinsic = np.clip(forwards - prices[:-1], 0, widths)
    ramps = np.clip((intrinsic - np.diff(_time_values(forwards, prices, std))) / widths, 0, 1)
    weights = -np.diff(ramps, prepend=1, append=0)
    return np.where(abs(weights) < _NEGLIGIBLE, 0.0, weights)
