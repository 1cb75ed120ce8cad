"""``numpy.fft`` for device arrays, by the transforms of `gridwave.fft`.

As in NumPy 2, single-precision input is transformed in single precision, and any other in double.

Examples
--------
>>> import gridwave.numpy as np
>>> abs(np.fft.fftshift(np.fft.fft(np.ones(4)))).round(12).tolist()
[0.0, 0.0, 4.0, 0.0]
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as _numpy

from .. import fft as _fft
from .._frontend import modes
from .._frontend.arithmetic import operands
from .._frontend.arithmetic.operands import chosen_device
from .._frontend.array import Resident
from .._runtime.precision import precision_of
from ._forwarding import counterpart

__all__ = [
    *(f"{stem}{axes}" for stem in ("fft", "ifft", "rfft", "irfft") for axes in ("", "2", "n")),
    *("hfft", "ihfft", "fftshift", "ifftshift", "fftfreq", "rfftfreq"),
]
_MIRRORED_NORMS = {None: "forward", "backward": "forward", "forward": "backward"}


def _resident(a: Any) -> Any:
    return a if isinstance(a, Resident) else operands.copied(a, chosen_device(a))


def _transform(function: Any) -> Callable[..., Any]:
    def transform(a: Any, *args: Any, **kwargs: Any) -> Any:
        a = _resident(a)
        kwargs.setdefault("precision", precision_of(a.dtype).name)
        return modes.queued(function, a, *args, **kwargs)

    transform.__name__ = transform.__qualname__ = function.__name__
    transform.__doc__ = (function.__doc__ or "").replace('default "double"', "default that of `a`")
    return transform


fft, fft2, fftn = map(_transform, (_fft.fft, _fft.fft2, _fft.fftn))
ifft, ifft2, ifftn = map(_transform, (_fft.ifft, _fft.ifft2, _fft.ifftn))
rfft, rfft2, rfftn = map(_transform, (_fft.rfft, _fft.rfft2, _fft.rfftn))
irfft, irfft2, irfftn = map(_transform, (_fft.irfft, _fft.irfft2, _fft.irfftn))


def hfft(a: Any, n: int | None = None, axis: int = -1, norm: Any = None, out: Any = None) -> Any:
    """As ``numpy.fft.hfft``: the real spectrum of a signal with Hermitian symmetry, from its half.

    Examples
    --------
    >>> import gridwave.numpy as np
    >>> np.fft.hfft([1, 0, 0]).round(12).tolist()
    [1.0, 1.0, 1.0, 1.0]
    """
    return irfft(_resident(a).conj(), n, axis, _MIRRORED_NORMS.get(norm, norm), out=out)


def ihfft(a: Any, n: int | None = None, axis: int = -1, norm: Any = None, out: Any = None) -> Any:
    """As ``numpy.fft.ihfft``: the inverse of `hfft`.

    Examples
    --------
    >>> import gridwave.numpy as np
    >>> abs(np.fft.ihfft([1, 1, 1, 1])).round(12).tolist()
    [1.0, 0.0, 0.0]
    """
    return _numpy.conjugate(rfft(a, n, axis, _MIRRORED_NORMS.get(norm, norm)), out=out)


def __getattr__(name: str) -> Any:
    return counterpart(f"fft.{name}")


def __dir__() -> list[str]:
    return __all__
