"""Diffraction sums. geometry describes the points, placement prepares them, direct sums them."""
