"""MATLAB's files, with MATLAB's conventions."""

from ._mat import load
from ._text import readmatrix

__all__ = ["load", "readmatrix"]
