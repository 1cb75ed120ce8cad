"""The jump integral of a two-asset Merton model, and a grid to put it on."""

from ._grid import sinh_grid
from ._merton import MertonJump

__all__ = ["MertonJump", "sinh_grid"]
