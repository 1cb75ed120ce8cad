"""Padded transforms over any axes, from what SciPy and cuFFT each do well."""
