"""Zero-padded FFTs over any axes, by NumPy, SciPy or cuFFT."""
