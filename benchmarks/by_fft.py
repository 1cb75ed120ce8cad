"""Baselines that convolve squares with a kept spectrum. `fft` is SciPy's, CuPy's or PyTorch's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

QUICK_LENGTHS = 1875, 1920, 2048  # for a kernel of 1831²


def whole(fft: Any, field: Any, transfer: Any, **options: Any) -> Any:
    """The options are for transforms of temporaries."""
    spectrum = fft.fft2(field, transfer.shape)
    spectrum *= transfer
    return fft.ifft2(spectrum, **options)[: len(field), : len(field)]


def pruned(fft: Any, field: Any, transfer: Any, **options: Any) -> Any:
    """It skips the columns that are padding, and those that are dropped."""
    m, n = len(field), len(transfer)
    spectrum = fft.fft(fft.fft(field, n, 0), n, 1, **options)
    spectrum *= transfer
    return fft.ifft(fft.ifft(spectrum, n, 1, **options)[:, :m], n, 0, **options)[:m]


def valid_whole(fft: Any, kernel: Any, n: int) -> Callable[[Any], Any]:
    """The "valid" convolution of a real array with a larger kernel, by transforms of n²."""
    spectrum = fft.rfft2(kernel, (n, n))

    def convolve(a: Any) -> Any:
        product, kept = fft.rfft2(a, (n, n)), slice(len(a) - 1, len(kernel))
        product *= spectrum
        return fft.irfft2(product, (n, n))[kept, kept]

    return convolve


def valid_pruned(fft: Any, kernel: Any, n: int) -> Callable[[Any], Any]:
    """The same, but it skips the rows that are padding, and those that are dropped."""

    def forward(a: Any) -> Any:
        return fft.fft(fft.rfft(a, n), n, 0, overwrite_x=True)

    spectrum = forward(kernel)

    def convolve(a: Any) -> Any:
        product, kept = forward(a), slice(len(a) - 1, len(kernel))
        product *= spectrum
        return fft.irfft(fft.ifft(product, n, 0, overwrite_x=True)[kept], n)[:, kept]

    return convolve
