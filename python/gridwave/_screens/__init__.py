"""Diffraction sums, from a source to a screen."""
