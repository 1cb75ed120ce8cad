"""MATLAB's files and functions, with MATLAB's conventions.

In the FFTs, the convolutions and `interp2`:

- A 1-D array counts as a row, and a row comes back 1-D if the inputs were 1-D.
- Trailing axes of length 1 are dropped, down to two axes.
- ``[]`` for a length or a `dim` means the default, and `dim` counts from 1.
- Results are float64 or complex128, even from integers or single precision.
"""

from ._convolution import cconv, conv, conv2, convn, filter2
from ._fft import fft, fft2, ifft, ifft2
from ._files import load, readmatrix, save, writematrix
from ._interp2 import interp2

__all__ = [
    "cconv",
    "conv",
    "conv2",
    "convn",
    "fft",
    "fft2",
    "filter2",
    "ifft",
    "ifft2",
    "interp2",
    "load",
    "readmatrix",
    "save",
    "writematrix",
]
