"""Propagation of samples that stand for a band-limited field, and not for point sources."""

from .routes import BandLimited

__all__ = ["BandLimited"]
