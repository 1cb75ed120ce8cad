"""MATLAB's files and functions, with MATLAB's conventions."""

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
