"""Convolution and interpolation, with SciPy's conventions."""
