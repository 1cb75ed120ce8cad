"""Asset prices that are closest together at the strike."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from .._frontend import arguments


def _positive(value: object, name: str) -> float:
    number = arguments.number(value, name)
    if number <= 0:
        raise ValueError(f"{name} must be positive, not {number}")
    return number


def sinh_grid(
    strike: float, count: int, upper: float | None = None, width: float | None = None
) -> NDArray[np.float64]:
    """`count` prices from exactly 0 to exactly `upper`: strike + width sinh(t), in even steps of t.

    By default `upper` is 5 strikes and `width` is strike / 2.5. A smaller width gathers more of the
    nodes near the strike.
    """
    strike = _positive(strike, "strike")
    upper = _positive(5 * strike if upper is None else upper, "upper")
    width = _positive(strike / 2.5 if width is None else width, "width")
    count = arguments.whole_number(count, "count")
    if count < 2:
        raise ValueError(f"count must be at least 2, not {count}")
    first, last = math.asinh(-strike / width), math.asinh((upper - strike) / width)
    with np.errstate(all="ignore"):
        prices = strike + width * np.sinh(np.linspace(first, last, count))
    prices[[0, -1]] = 0, upper
    if not (prices[1:] > prices[:-1]).all():
        raise ValueError(
            f"with strike {strike}, upper {upper} and width {width}, {count} nodes are too close "
            "together for float64 to tell apart"
        )
    return prices
