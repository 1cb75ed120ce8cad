"""The error of scatter_add. Pickles name this module, so the class cannot move."""


class IndexRangeError(IndexError, ValueError):
    """An IndexError as in NumPy, and a ValueError as for every other bad argument."""
