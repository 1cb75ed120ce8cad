"""MATLAB's files and functions, with MATLAB's conventions.

In the functions that compute:

- A 1-D array counts as a row, and a row comes back 1-D if the inputs were 1-D.
- Trailing axes of length 1 are dropped, down to two axes.
- ``[]`` for a length, a size or a `dim` means the default, and `dim` counts from 1.
- Results are float64 or complex128, even from integers or single precision, unless
  ``precision="single"`` asks for float32 or complex64. Only `imfilter` keeps its image's type.
"""

from ._convolution import cconv, conv, conv2, convn, filter2
from ._fft import fft, fft2, fftn, ifft, ifft2, ifftn
from ._files import load, readmatrix, save, writematrix
from ._imfilter import imfilter
from ._interp2 import interp2
from ._otf import otf2psf, psf2otf

__all__ = [
    "cconv",
    "conv",
    "conv2",
    "convn",
    "fft",
    "fft2",
    "fftn",
    "filter2",
    "ifft",
    "ifft2",
    "ifftn",
    "imfilter",
    "interp2",
    "load",
    "otf2psf",
    "psf2otf",
    "readmatrix",
    "save",
    "writematrix",
]
