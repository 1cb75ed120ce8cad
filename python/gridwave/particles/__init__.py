"""Particles: the cells that they are in, cloud-in-cell meshes, and pair forces."""

from ._gravity import accelerations
from ._locate import locate
from ._mesh import Mesh

__all__ = ["Mesh", "accelerations", "locate"]
