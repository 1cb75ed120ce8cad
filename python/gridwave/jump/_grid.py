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
    """Make a grid of asset prices that is finest at the strike.

    The prices are ``strike + width * sinh(t)``, in even steps of t.

    Parameters
    ----------
    strike : float
        The price around which the nodes gather, which need not be a node itself. Positive.
    count : int
        The number of nodes, two or more.
    upper : float, optional
        The last price. By default ``5 * strike``.
    width : float, optional
        A smaller one puts more of the nodes near the strike. By default ``strike / 2.5``.

    Returns
    -------
    ndarray
        `count` rising prices, from exactly 0 to exactly `upper`.

    See Also
    --------
    MertonJump : The jump integral on such a grid, or any other.

    Examples
    --------
    >>> import gridwave as gw
    >>> gw.jump.sinh_grid(100, 8).round().tolist()
    [0.0, 54.0, 87.0, 114.0, 147.0, 203.0, 305.0, 500.0]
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
