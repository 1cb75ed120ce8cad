"""fuse: an elementwise function as one kernel."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from .._frontend.arithmetic.tracing import call_fused


def fuse(f: Callable[..., Any]) -> Callable[..., Any]:
    """Make one GPU kernel of an elementwise function, as MATLAB's ``arrayfun`` does.

    Each operator on its own reads and writes whole arrays. Fused, the function reads its operands
    once, and keeps what lies between in registers. On the CPU it goes through them in blocks that
    fit the cache.

    Parameters
    ----------
    f : callable
        A function of arrays and numbers, which returns an array or a tuple of them. It may use
        operators, ufuncs, ``where``, ``clip``, ``round``, ``sinc``, ``angle``, ``real``, ``imag``,
        ``conj``, ``astype`` and other fused functions. It cannot index its arrays, change them or
        branch on them.

    Returns
    -------
    callable
        It takes the same arguments and gives the same values, as DeviceArrays. Arrays and numbers
        from outside `f` count at their present values.

    Notes
    -----
    On a GPU, the first call with new types compiles a kernel, which CuPy keeps on disk. A product
    and a sum may then be rounded once instead of twice.

    Examples
    --------
    >>> import gridwave as gw
    >>> import gridwave.numpy as np
    >>> @gw.fuse
    ... def with_size(size, z):
    ...     return np.where(z == 0, size, size * np.exp(1j * np.angle(z)))
    >>> np.round(with_size(10, np.array([3 + 4j, 0]))).tolist()
    [(6+8j), (10+0j)]
    """
    if not callable(f):
        raise TypeError(f"f must be a function, not {type(f).__name__}")

    @functools.wraps(f)
    def fused(*args: Any, **kwargs: Any) -> Any:
        return call_fused(f, args, kwargs)

    return fused
