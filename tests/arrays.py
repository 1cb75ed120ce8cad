"""Awkward arrays, and an exact check."""

import numpy as np

DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8", "c8", "c16"]


def random_array(rng, shape, dtype="f8"):
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    values = rng.standard_normal(shape)
    if dtype.kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return np.asarray(values > 0 if dtype.kind == "b" else values).astype(dtype)


def _unaligned(a):
    result = np.empty(a.nbytes + 1, np.uint8)[1:].view(a.dtype).reshape(a.shape)
    result[...] = a
    return result


# Each gives a new writable array with the same values, laid out differently.
LAYOUTS = {
    "C": np.copy,
    "Fortran": lambda a: a.copy("F"),
    "reversed": lambda a: np.flip(np.flip(a).copy()),
    "stepped": lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    "window": lambda a: np.pad(a, 1)[(slice(1, -1),) * a.ndim],
    "rolled": lambda a: np.moveaxis(np.moveaxis(a, 0, -1).copy(), -1, 0),
    "swapped bytes": lambda a: a.astype(a.dtype.newbyteorder()),
    "unaligned": _unaligned,
}


def assert_same(actual, expected):
    """The same shape, dtype and values."""
    np.testing.assert_array_equal(np.asarray(actual), np.asarray(expected), strict=True)
