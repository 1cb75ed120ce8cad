"""The butterfly method. csrc/formula/butterfly.h has its idea, and method.py is the way in."""

from .method import Butterfly

__all__ = ["Butterfly"]
