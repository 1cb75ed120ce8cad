"""Checks of work in single precision."""

from contextlib import contextmanager

import numpy as np
import pytest

from gridwave._runtime.physical import PhysicalDevice

ROUNDING = 2.0**-24


def in_long_double(array):
    return np.asarray(array, np.clongdouble if np.iscomplexobj(array) else np.longdouble)


def assert_single(actual, expected, roundings=12):
    """float32 or complex64, and within so many roundings in the L2 norm: by default, an FFT's."""
    actual = np.asarray(actual)
    dtype = np.complex64 if np.iscomplexobj(expected) else np.float32
    assert (actual.shape, actual.dtype) == (expected.shape, dtype)
    error = np.linalg.norm((actual - in_long_double(expected)).ravel())
    assert error <= roundings * ROUNDING * np.linalg.norm(expected.ravel())


@contextmanager
def no_doubles():
    """Fails if any device allocates doubles, or a kernel or a transfer is given them."""
    seen, empty, launch = set(), PhysicalDevice.empty, PhysicalDevice.launch

    def noting_empty(self, shape, dtype, **options):
        seen.add(dtype.char)
        return empty(self, shape, dtype, **options)

    def noting_launch(self, entry, operands, *constants):
        seen.update(view.dtype.char for view in operands if view is not None)
        return launch(self, entry, operands, *constants)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(PhysicalDevice, "empty", noting_empty)
        patch.setattr(PhysicalDevice, "launch", noting_launch)
        yield
    assert not seen & set("dD")
