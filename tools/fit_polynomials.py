"""Prints the screen sum's polynomials, highest power first, with their largest errors."""

from collections.abc import Callable
from typing import Any

import mpmath as mp

Function = Callable[[Any], Any]


def fit(name: str, function: Function, interval: list[Any], terms: int, weight: Function) -> None:
    """`weight` turns an error in the function into one in the result."""
    coefficients = [float(c) for c in mp.chebyfit(function, interval, terms)]
    points = [x for x in mp.linspace(*interval, 1000) if x != 0]
    error = max(abs(mp.polyval(coefficients, x) - function(x)) * weight(x) for x in points)
    print(f"{name}, error {float(error):.1e}: {coefficients}")


def fit_phasor(steps: int, terms: int) -> None:
    """For csrc/formula/phasor.h, in the square of the angle."""
    squares = [0, (mp.pi / steps) ** 2]
    fit(f"{steps}: sine", lambda s: (mp.sinc(mp.sqrt(s)) - 1) / s, squares, terms, lambda s: s**1.5)
    fit(f"{steps}: cosine", lambda s: (mp.cos(mp.sqrt(s)) - 1) / s, squares, terms, lambda s: s)


if __name__ == "__main__":
    mp.mp.dps = 50
    for steps, terms in [(256, 2), (16, 4), (2, 7), (2, 4)]:  # the last is for single precision
        fit_phasor(steps, terms)
    # For python/gridwave/_screens/placement.py.
    fit("paraxial", lambda u: 1 / (mp.sqrt(1 + u) + 1), [-0.007, 0.007], 6, lambda u: 2)
