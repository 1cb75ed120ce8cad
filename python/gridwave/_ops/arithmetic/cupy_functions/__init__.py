"""NumPy's functions that CuPy lacks or defines otherwise, made from those that it has.

Each correction takes CuPy as `xp` and CuPy's own function as `own`. Then come the arguments that
NumPy requires, and the optional ones by NumPy's names.
"""

from . import arranging, indices, linear_algebra, reductions
from .table import named

__all__ = ["arranging", "indices", "linear_algebra", "named", "reductions"]
