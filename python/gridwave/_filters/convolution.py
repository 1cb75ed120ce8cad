"""convolve and Convolver."""

from __future__ import annotations

from typing import Any, NamedTuple

from .._frontend import arguments
from .._frontend.array import Operand, as_view
from .._frontend.call import Call
from .._frontend.pickling import KeptPlan
from .._ops import elementwise
from .._ops.convolution.engine import Convolution
from .._ops.convolution.methods import METHODS
from .._ops.convolution.window import MODES, Window, window_for
from .._runtime.device import Device
from .._runtime.view import Shape, View, is_vector

_MOST_AXES = 3


def _read_kernel(value: Operand, shape: Shape, mode: str, method: str) -> tuple[View, Window]:
    arguments.choice(mode, "mode", MODES)
    arguments.choice(method, "method", METHODS)
    kernel = as_view(value, "kernel")
    if len(shape) == 1 and kernel.ndim == 2 and is_vector(kernel.shape):
        kernel = kernel.reshaped((kernel.size,))
    elif kernel.ndim == 1 and len(shape) == 2 and shape[0] > shape[1] == 1:
        kernel = kernel.select(..., None)  # a is a column, not a batch of single samples
    if not 1 <= kernel.ndim <= _MOST_AXES:
        raise ValueError(f"kernel must have one to three axes, not shape {kernel.shape}")
    if len(shape) < kernel.ndim:
        raise ValueError(
            f"a must have at least as many axes as kernel, "
            f"but their shapes are {shape} and {kernel.shape}"
        )
    convolved = shape[-kernel.ndim :]
    if 0 in convolved or 0 in kernel.shape:
        raise ValueError(
            f"a and kernel cannot be empty along a convolved axis, "
            f"but their shapes are {shape} and {kernel.shape}"
        )
    return kernel, window_for(mode, convolved, kernel.shape)


def convolve(
    a: Operand,
    kernel: Operand,
    mode: str = "full",
    *,
    method: str = "auto",
    device: str | None = None,
) -> Any:
    """Convolves the last `kernel.ndim` axes of `a`; earlier ones are a batch.

    With a 1-D kernel, a column `(n, 1)` is a vector, and gives a column.

    Args:
        a: Real, complex or integer.
        kernel: The same, with one to three axes.
        mode: "full", "same" or "valid", as in `scipy.signal.convolve`. Or "circular", which has
            the shape of `a`, puts the kernel's first element at lag 0, and folds a longer kernel.
        method: "direct" adds up every product. "fft" multiplies padded spectra, so each output's
            rounding is relative to the whole inputs, and a NaN spreads. "auto" takes the quicker,
            but a NaN spoils only the outputs that it touches.
        device: "cpu", "cuda" or "cuda:N".

    Returns:
        float64 or complex128. Two integer inputs give the exact int64, or raise `OverflowError`.
    """
    data = as_view(a, "a")
    taps, window = _read_kernel(kernel, data.shape, mode, method)
    with Call(device, a, kernel) as call:
        return Convolution(taps, window, method, call.device)(data, call.result)


class _Prepared(NamedTuple):
    convolution: Convolution
    device: Device
    kernel_shape: Shape
    shape: Shape  # of the convolved axes


class Convolver(KeptPlan[_Prepared]):
    """`convolve` with one kernel, set up once for arrays of one shape: `convolver(a)`.

    It keeps its own copy of the kernel, and the kernel's spectrum, on its device. Only the last
    `kernel.ndim` axes of `shape` bind, so `a` may have any batch. It pickles without its device's
    state, and sets itself up again wherever it is next used.
    """

    __module__ = "gridwave"

    def __init__(
        self,
        kernel: Operand,
        shape: object,
        mode: str = "full",
        *,
        method: str = "auto",
        device: str | None = None,
    ) -> None:
        self._start(kernel=kernel, shape=shape, mode=mode, method=method, device=device)

    def __call__(self, a: Operand) -> Any:
        convolution, device, _, shape = self._state
        data = arguments.ending_in(as_view(a, "a"), shape, "a", "the Convolver's shape is")
        with Call(device.name, a) as call:
            return convolution(data, call.result)

    def _set_up(
        self, kernel: Operand, shape: object, mode: str, method: str, device: str | None
    ) -> _Prepared:
        lengths = arguments.array_shape(shape)
        taps, window = _read_kernel(kernel, lengths, mode, method)
        with Call(device, kernel) as call:
            taps = elementwise.copy_of(taps, call.device)
            convolution = Convolution(taps, window, method, call.device, kept=True)
            convolution.prepare(lengths)
        return _Prepared(convolution, call.device, taps.shape, lengths[-taps.ndim :])

    def _describe(self, state: _Prepared) -> str:
        return (
            f"{state.kernel_shape} on {state.shape}, mode={self._arguments['mode']!r}, "
            f"method={self._arguments['method']!r}, device={state.device.name!r}"
        )
