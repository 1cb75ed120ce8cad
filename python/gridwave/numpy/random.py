"""``numpy.random`` for device arrays.

NumPy's generators draw on the host, and the arrays are then copied to the default device or to
``device=``. So a seed gives the same numbers as in NumPy, on every device.

Examples
--------
>>> import numpy
>>> import gridwave.numpy as np
>>> np.random.default_rng(1).random(3).tolist() == numpy.random.default_rng(1).random(3).tolist()
True
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as _numpy

from .._frontend import modes
from .._frontend.arithmetic import operands
from .._frontend.device_array import DeviceArray
from ._forwarding import named_as, on_the_host

_STATE = {"get_state", "set_state", "get_bit_generator", "set_bit_generator"}


def _drawing(draw: Any) -> Any:
    if not callable(draw) or isinstance(draw, type) or draw.__name__ in _STATE:
        return draw

    def function(*args: Any, **kwargs: Any) -> Any:
        if draw.__name__ == "shuffle":  # in place
            target = args[0] if args else kwargs.pop("x")
            return _fill(target, lambda values: draw(values, *args[1:], **kwargs))
        if (out := kwargs.pop("out", None)) is not None:
            args = modes.permitted(operands.downloaded, args)
            _fill(out, lambda values: draw(*args, out=values, **kwargs))
            return out
        return on_the_host(draw, *args, **kwargs)

    return named_as(draw, "random")(function)


def _fill(target: Any, change: Callable[[Any], object]) -> None:
    if not isinstance(target, DeviceArray):
        change(target)
        return
    change(values := target.to_numpy())
    modes.permitted(target.__setitem__, ..., values)


class _Wrapper:
    """Has the methods of one of NumPy's generators, which give DeviceArrays."""

    def __init__(self, numpys: Any) -> None:
        self._numpys = numpys

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _drawing(getattr(self._numpys, name))

    def __dir__(self) -> list[str]:
        return dir(self._numpys)

    def __repr__(self) -> str:
        return f"gridwave.numpy.random.{self._numpys}"


class Generator(_Wrapper):
    """As ``numpy.random.Generator``, with DeviceArrays for results.

    Parameters
    ----------
    bit_generator : numpy.random.BitGenerator
        The source of its bits.

    Examples
    --------
    >>> import gridwave.numpy as np
    >>> np.random.Generator(np.random.PCG64(1)).normal(size=(2, 3)).shape
    (2, 3)
    """

    def __init__(self, bit_generator: Any) -> None:
        super().__init__(_numpy.random.Generator(bit_generator))

    def spawn(self, n_children: int) -> list[Generator]:
        """Independent generators, as from NumPy's."""
        return [Generator(bits) for bits in self._numpys.bit_generator.spawn(n_children)]


class RandomState(_Wrapper):
    """As ``numpy.random.RandomState``, with DeviceArrays for results.

    Parameters
    ----------
    seed : int, optional
        By default, fresh entropy.

    Examples
    --------
    >>> import gridwave.numpy as np
    >>> np.random.RandomState(0).randint(10, size=3).tolist()
    [5, 0, 3]
    """

    def __init__(self, seed: Any = None) -> None:
        super().__init__(_numpy.random.RandomState(seed))


def default_rng(seed: Any = None) -> Generator:
    """As ``numpy.random.default_rng``.

    Parameters
    ----------
    seed : int, SeedSequence, BitGenerator or Generator, optional
        By default, fresh entropy. One of NumPy's own generators goes on with its sequence.

    Returns
    -------
    Generator
        Its arrays are DeviceArrays.

    Examples
    --------
    >>> import gridwave.numpy as np
    >>> type(np.random.default_rng(0).random(3)).__name__
    'DeviceArray'
    """
    if isinstance(seed, Generator):
        return seed
    return Generator(
        _numpy.random.default_rng(operands.downloaded(seed, scalars=True)).bit_generator
    )


def __getattr__(name: str) -> Any:
    if name.startswith("_") and name != "__all__":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _drawing(getattr(_numpy.random, name))


def __dir__() -> list[str]:
    return list(_numpy.random.__all__)
