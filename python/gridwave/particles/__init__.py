"""Particles: the cells that they are in, cloud-in-cell meshes, and pair forces."""

from ._forces import accelerations
from ._locate import locate
from ._mesh import Mesh

__all__ = ["Mesh", "accelerations", "locate"]
