"""Makes the counterpart of one of NumPy's names."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._frontend import modes
from .._frontend.arithmetic import functions, operands, ufuncs
from .._frontend.arithmetic.operands import chosen_device

# NumPy computes these on the host, so their values are the same on every device.
_CREATE_ON_THE_HOST = frozenset(
    "arange bartlett blackman diag_indices diag_indices_from eye fromiter geomspace hamming "
    "hanning identity indices kaiser linspace logspace mask_indices tri tril_indices "
    "tril_indices_from triu_indices triu_indices_from fft.fftfreq fft.rfftfreq".split()
)
# These answer questions, print or save. NumPy's own take DeviceArrays as they are.
_LEFT_TO_NUMPY = frozenset(
    "array2string array_repr array_str busday_count busday_offset can_cast common_type "
    "datetime_as_string einsum_path is_busday iscomplexobj isrealobj min_scalar_type ndim "
    "result_type save savetxt savez savez_compressed shape size".split()
)


def named_as(original: Any, module: str = "") -> Callable[[Any], Any]:
    """Gives a function NumPy's name and docstring. It pickles by that name."""

    def decorate(function: Any) -> Any:
        functools.update_wrapper(function, original, ("__name__", "__doc__"), ())
        function.__qualname__ = function.__name__
        function.__module__ = f"gridwave.numpy.{module}".removesuffix(".")
        return function

    return decorate


def on_the_host(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Calls one of NumPy's functions that make arrays, and puts those on `device=`."""
    device = chosen_device(args, list(kwargs.values()), named=kwargs.pop("device", None))
    args, values = modes.permitted(operands.downloaded, (args, list(kwargs.values())), scalars=True)
    return operands.uploaded(function(*args, **dict(zip(kwargs, values, strict=True))), device)


class Ufunc:
    """One of NumPy's ufuncs, whose results are on a device even if its operands are on the host."""

    def __init__(self, ufunc: np.ufunc) -> None:
        self._ufunc, self.__doc__ = ufunc, ufunc.__doc__

    def __call__(self, *args: Any, **options: Any) -> Any:
        return ufuncs.call_method(self._ufunc, "__call__", args, options)

    def __getattr__(self, name: str) -> Any:
        if name not in ("reduce", "accumulate", "reduceat", "outer", "at"):
            return getattr(self._ufunc, name)
        return lambda *args, **options: ufuncs.call_method(self._ufunc, name, args, options)

    def __reduce__(self) -> tuple[Any, ...]:
        return Ufunc, (self._ufunc,)

    def __repr__(self) -> str:
        return f"<gridwave.numpy ufunc {self._ufunc.__name__!r}>"


@functools.cache
def counterpart(path: str) -> Any:
    """For a name such as "sum" or "linalg.inv"."""
    module, _, name = path.rpartition(".")
    try:
        if name.startswith("__") and name not in ("__version__", "__array_api_version__"):
            raise AttributeError(name)
        original = operator.attrgetter(path)(np)
    except AttributeError:
        raise AttributeError(f"neither NumPy nor gridwave.numpy has {path!r}") from None
    if isinstance(original, np.ufunc):
        return Ufunc(original) if name == original.__name__ else counterpart(original.__name__)
    if path in _CREATE_ON_THE_HOST:
        return named_as(original, module)(lambda *a, **k: on_the_host(original, *a, **k))
    if path in _LEFT_TO_NUMPY or not hasattr(original, "_implementation"):  # no function of arrays
        return original
    path = path.removesuffix(name) + original.__name__  # concat is concatenate
    if name != original.__name__:
        return counterpart(path)
    return named_as(original, module)(lambda *args, **kwargs: functions.call(path, args, kwargs))
