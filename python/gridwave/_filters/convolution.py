"""convolve and Convolver."""

from __future__ import annotations

import functools
import math
from typing import Any

from .._frontend import arguments
from .._frontend.array import Operand, as_view
from .._frontend.call import Call
from .._frontend.linear import LinearMap, LinearPlan, Names
from .._ops import elementwise
from .._ops.convolution.adjoint import AdjointConvolution
from .._ops.convolution.engine import Convolution
from .._ops.convolution.methods import METHODS
from .._ops.convolution.window import MODES, Window, window_for
from .._runtime.physical import PhysicalDevice
from .._runtime.precision import DOUBLE, Precision
from .._runtime.view import Shape, View, is_vector

_MOST_AXES = 3


def _read_kernel(value: Operand, shape: Shape, mode: str, method: str) -> tuple[View, Window]:
    """Checks the arguments for data of `shape`. The Window says which outputs `mode` keeps."""
    arguments.choice(mode, "mode", MODES)
    arguments.choice(method, "method", METHODS)
    kernel = as_view(value, "kernel")
    taps, window = _fit_kernel(kernel.shape, shape, mode)
    return kernel if taps == kernel.shape else kernel.reshaped(taps), window


@functools.lru_cache(maxsize=256)
def _fit_kernel(taps: Shape, shape: Shape, mode: str) -> tuple[Shape, Window]:
    """The shape that the kernel is taken to have, and the Window."""
    if len(shape) == 1 and len(taps) == 2 and is_vector(taps):
        taps = (math.prod(taps),)
    elif len(taps) == 1 and len(shape) == 2 and shape[0] > shape[1] == 1:
        taps = (*taps, 1)  # a is a column, not a batch of single samples
    if not 1 <= len(taps) <= _MOST_AXES:
        raise ValueError(f"kernel must have one to three axes, not shape {taps}")
    if len(shape) < len(taps):
        raise ValueError(
            f"a must have at least as many axes as kernel, but their shapes are {shape} and {taps}"
        )
    convolved = shape[-len(taps) :]
    if 0 in convolved or 0 in taps:
        raise ValueError(
            f"a and kernel cannot be empty along a convolved axis, "
            f"but their shapes are {shape} and {taps}"
        )
    return taps, window_for(mode, convolved, taps)


def convolve(
    a: Operand,
    kernel: Operand,
    mode: str = "full",
    *,
    method: str = "auto",
    precision: str = "double",
    device: str | None = None,
) -> Any:
    """Convolve an array, or a batch of them, with a kernel of one to three axes.

    Parameters
    ----------
    a : array_like or DeviceArray
        Real, complex or integer. Its last ``kernel.ndim`` axes are convolved, and none of those
        may be empty. Earlier axes are a batch, except that with a 1-D kernel an ``(n, 1)`` column
        is a vector, and gives a column.
    kernel : array_like or DeviceArray
        Real, complex or integer, with one to three axes, and not empty.
    mode : {"full", "same", "valid", "circular"}, default "full"
        The outputs to give. For n samples and m taps along an axis:

        - "full": all n + m - 1.
        - "same": n, from element (m - 1) // 2 of the full result, as in SciPy.
        - "valid": the ``abs(n - m) + 1`` that need no padding. One input must be at least as
          large as the other along every convolved axis.
        - "circular": n, with `a` taken to be periodic. The kernel's first element is at lag 0,
          and a kernel longer than n wraps around.
    method : {"auto", "direct", "fft"}, default "auto"
        "direct" adds up every product, so small outputs keep their digits beside large ones.
        "fft" multiplies padded spectra, so each output's rounding is relative to the whole inputs,
        and one NaN or Inf may spoil them all. "auto" takes the one expected to be quicker, but a
        NaN or Inf spoils only the outputs that it touches.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where to compute. By default where the device arrays are, else the default device.

    Returns
    -------
    ndarray or DeviceArray
        Real or complex. In double precision, two inputs of bool or integer type give the exact
        result as int64, by every method. In single precision they count as float32.

    Raises
    ------
    OverflowError
        If a value of an integer result does not fit int64. Products and partial sums may be larger.

    See Also
    --------
    Convolver : For many arrays and one kernel.
    gridwave.matlab.conv, gridwave.matlab.conv2 : With MATLAB's conventions.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> gw.convolve([1, 2, 3, 4], [1, 1]).tolist()
    [1, 3, 5, 7, 4]
    >>> gw.convolve([1, 2, 3, 4], [1, 1], "circular").tolist()
    [5, 3, 5, 7]
    >>> gw.convolve(np.ones((10, 40, 60)), np.ones((5, 5)), "valid").shape  # ten images
    (10, 36, 56)
    """
    data = as_view(a, "a")
    taps, window = _read_kernel(kernel, data.shape, mode, method)
    working = arguments.precision(precision)
    with Call(device, a, kernel) as call:
        return Convolution(taps, window, method, call.device, working)(data, call.result)


class _Prepared:
    def __init__(
        self,
        kernel: View,
        window: Window,
        method: str,
        device: PhysicalDevice,
        precision: Precision,
    ) -> None:
        self.kernel, self._window, self._method, self.device = kernel, window, method, device
        self.precision = precision
        self.convolution = Convolution(kernel, window, method, device, precision, kept=True)
        self.shape = tuple(span.data for span in window)  # of the convolved axes
        self.result_shape = tuple(span.length for span in window)

    @functools.cached_property
    def adjoint(self) -> AdjointConvolution:
        return AdjointConvolution(
            self.kernel, self._window, self._method, self.device, self.precision
        )

    def fill(self, out: View, data: View, adjoint: bool) -> None:
        (self.adjoint if adjoint else self.convolution).fill(out, data)


class Convolver(LinearPlan[_Prepared]):
    """A convolution with one kernel, set up once for many arrays: ``convolver(a)``.

    It keeps a copy of the kernel on its device, and the kernel's spectrum once it needs one. The
    first call of `adjoint` makes another of each.

    Parameters
    ----------
    kernel : array_like or DeviceArray
        Real, complex or integer, with one to three axes, and not empty.
    shape : int or sequence of int
        The shape of the arrays to convolve. The lengths of any batch axes are not binding.
    mode : {"full", "same", "valid", "circular"}, default "full"
        The outputs to give, as in `convolve`.
    method : {"auto", "direct", "fft"}, default "auto"
        By sums of products, by FFTs, or whichever is expected to be quicker, as in `convolve`.
    precision : {"double", "single"}, default "double"
        What to compute in, and return: float64 and complex128, or float32 and complex64.
    device : {"cpu", "cuda", "cuda:N"}, optional
        Where every call computes. By default where `kernel` is if it is a device array, else the
        default device.

    See Also
    --------
    convolve : For a single call.
    differentiable : For PyTorch and JAX.

    Notes
    -----
    It pickles as its arguments, and a copy sets itself up again on its first call.

    Examples
    --------
    >>> import numpy as np
    >>> import gridwave as gw
    >>> blur = gw.Convolver(np.ones((3, 3)) / 9, (40, 60), "same")
    >>> blur(np.full((40, 60), 9.0))[0, :3].round(9).tolist()  # beyond the edges are zeros
    [4.0, 6.0, 6.0]
    """

    __module__ = "gridwave"
    _ARGUMENTS = "kernel", "shape", "mode", "method", "device", "precision"

    def __init__(
        self,
        kernel: Operand,
        shape: object,
        mode: str = "full",
        *,
        method: str = "auto",
        precision: str = "double",
        device: str | None = None,
    ) -> None:
        self._start(kernel, shape, mode, method, device, precision)

    def __call__(self, a: Operand) -> Any:
        """Convolve an array, or a batch of them, with the kernel.

        Parameters
        ----------
        a : array_like or DeviceArray
            Of any numeric type. Its last ``kernel.ndim`` lengths are those of `shape`, and any
            earlier axes are a batch.

        Returns
        -------
        ndarray or DeviceArray
            As from `convolve`. It is a DeviceArray if `a` is a device array.

        Examples
        --------
        >>> import gridwave as gw
        >>> differences = gw.Convolver([1, -1], 4, "valid")
        >>> differences([[1, 4, 9, 16], [1, 2, 4, 8]]).tolist()
        [[3, 5, 7], [1, 2, 4]]
        """
        state, whose = self._state, "the Convolver's shape is"
        data = arguments.require_last_axes(as_view(a, "a"), state.shape, "a", whose)
        with Call(state.device.name, a) as call:
            return state.convolution(data, call.result)

    def adjoint(self, v: Operand) -> Any:
        """Apply the convolution's conjugate transpose, which is a correlation with the kernel.

        ``vdot(convolver(a), v)`` equals ``vdot(a, convolver.adjoint(v))``, in every mode. It does
        not undo the convolution: for that, give `as_linear_operator` to a solver.

        Parameters
        ----------
        v : array_like or DeviceArray
            Of any numeric type. Its last ``kernel.ndim`` lengths are those of the convolution's
            result, and any earlier axes are a batch.

        Returns
        -------
        ndarray or DeviceArray
            Its last lengths are those of `shape`, and its type is as from `convolve`.

        Examples
        --------
        >>> import gridwave as gw
        >>> differences = gw.Convolver([1, -1], 4, "valid")
        >>> differences.adjoint([1, 10, 100]).tolist()
        [-1, -9, -90, 100]
        """
        state, whose = self._state, "the Convolver's results have"
        data = arguments.require_last_axes(as_view(v, "v"), state.result_shape, "v", whose)
        with Call(state.device.name, v) as call:
            return state.adjoint(data, call.result)

    def _linear_map(self, inputs: Names = ()) -> LinearMap:
        state = self._state
        frames = state.shape, state.result_shape
        is_real = state.kernel.dtype.kind != "c"
        return LinearMap(state.fill, state.device, frames, is_real, precision=state.precision)

    def _set_up(
        self,
        kernel: Operand,
        shape: object,
        mode: str,
        method: str,
        device: str | None,
        precision: str = "double",  # older pickles lack this
    ) -> _Prepared:
        lengths, working = arguments.array_shape(shape), arguments.precision(precision)
        taps, window = _read_kernel(kernel, lengths, mode, method)
        dtype = taps.dtype if working is DOUBLE else working.type_for(taps.dtype)
        with Call(device, kernel) as call:
            taps = elementwise.copy_of(taps, call.device, dtype)
            state = _Prepared(taps, window, method, call.device, working)
            state.convolution.prepare(lengths)
        return state

    def _describe(self, state: _Prepared) -> str:
        precision = "" if state.precision is DOUBLE else f"precision={state.precision.name!r}, "
        return (
            f"{state.kernel.shape} on {state.shape}, mode={self._arguments['mode']!r}, "
            f"method={self._arguments['method']!r}, {precision}device={state.device.name!r}"
        )
