"""Checks of work in single precision."""

from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest

from gridwave._runtime import registry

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


def watch(patch, method, note):
    """Has `note` see the arguments of every call of a method, on each device that is open."""

    def noting(original, *arguments, **options):
        note(*arguments)
        return original(*arguments, **options)

    for device in registry.opened.values():
        patch.setattr(device, method, partial(noting, getattr(device, method)))


@contextmanager
def no_doubles():
    """Fails if any device allocates doubles, or a kernel or a transfer is given them."""
    seen = set()
    with pytest.MonkeyPatch.context() as patch:
        watch(patch, "empty", lambda shape, dtype: seen.add(dtype.char))
        watch(patch, "launch", lambda _, views, *__: seen.update(v.dtype.char for v in views if v))
        yield
    assert not seen & set("dD")
