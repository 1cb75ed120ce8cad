"""Device arrays in awkward layouts, and what it means to agree with NumPy."""

import warnings
from contextlib import contextmanager

import numpy as np

import gridwave as gw
import gridwave.numpy as gnp

# Each gives a DeviceArray on the default device, with the values of a NumPy array.
DEVICE_LAYOUTS = {
    "contiguous": gnp.asarray,
    "pitched": gw.to_device,
    "transposed": lambda a: gw.to_device(a.T).T,
    "reversed": lambda a: np.flip(gw.to_device(np.flip(a))),
    "stepped": lambda a: gw.to_device(np.stack([a, a, a], -1))[..., 1],
}


def on_device(rng, a):
    return DEVICE_LAYOUTS[rng.choice(list(DEVICE_LAYOUTS))](a)


def moderate(rng, shape, dtype):
    """Values of a few units, with repeats and zeros among the integers."""
    dtype = np.dtype(dtype)
    if dtype.kind in "biu":
        least, most = {"b": (0, 1), "i": (-5, 9), "u": (0, 9)}[dtype.kind]
        return np.asarray(rng.integers(least, most, shape, endpoint=True), dtype)
    values = 2 * rng.standard_normal(shape)
    return np.asarray(
        values + 2j * rng.standard_normal(shape) if dtype.kind == "c" else values, dtype
    )


@contextmanager
def quietly():
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        yield


def assert_agrees(actual, expected, roundings=8, *, of_largest=False, least_size=0):
    """The same structure, shapes and types, and values within that many roundings.

    Integers and booleans are exact. `of_largest` is for sums, whose terms may cancel, and so
    is `least_size`, the size of a term.
    """
    if isinstance(expected, list | tuple):
        assert (type(actual), len(actual)) == (type(expected), len(expected))
        for ours, theirs in zip(actual, expected, strict=True):
            assert_agrees(ours, theirs, roundings, of_largest=of_largest)
        return
    if not isinstance(expected, np.ndarray | np.generic):
        assert (type(actual), actual) == (type(expected), expected)
        return
    assert isinstance(actual, gw.DeviceArray), type(actual)
    stored = np.dtype("f4") if expected.dtype == np.float16 else expected.dtype
    assert (actual.shape, actual.dtype) == (expected.shape, stored)
    found, expected = actual.to_numpy(), np.asarray(expected)
    if expected.dtype.kind not in "fc":
        np.testing.assert_array_equal(found, expected)
        return
    tolerance = roundings * float(np.finfo(expected.dtype).eps)
    largest = float(abs(expected[np.isfinite(expected)]).max(initial=0))
    floor = tolerance * largest if of_largest else float(np.finfo(stored).tiny)
    floor = max(floor, tolerance * least_size)
    with quietly():
        found = found.astype(expected.dtype)
        np.testing.assert_allclose(found, expected, tolerance, floor)
