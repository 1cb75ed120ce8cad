import numpy as np
import pytest
import scipy.fft
import scipy.signal

import gridwave as gw

from ..reference import assert_close
from .test_standard import NAMES, ONE_AXIS, input_for


@pytest.fixture
def only_gridwave(device, monkeypatch):
    monkeypatch.setenv("GRIDWAVE_DEVICE", device)
    return scipy.fft.set_backend(gw.fft, only=True)


@pytest.mark.parametrize("name", NAMES)
def test_scipys_arguments_mean_the_same(only_gridwave, rng, name):
    x, function = input_for(name, rng, (4, 5, 6)), getattr(scipy.fft, name)
    where = {"n": 8, "axis": 1} if name in ONE_AXIS else {"s": (3, 8), "axes": (2, 0)}
    sizes = dict([next(iter(where.items()))])
    for arguments, options in [
        ((x,), {}),
        ((x,), sizes),
        ((x, *where.values(), "ortho", True, 2), {}),
        ((), {"x": x, **where, "norm": "forward", "workers": -1, "overwrite_x": True}),
    ]:
        with only_gridwave:
            result = function(*arguments, **options)
        assert_close(result, function(*arguments, **options))


def test_scipys_own_callers(only_gridwave, rng):
    a, kernel = rng.standard_normal((2, 30, 41))
    with only_gridwave:
        result = scipy.signal.fftconvolve(a, kernel)
    assert_close(result, scipy.signal.convolve2d(a, kernel))


def test_device_arrays_stay_on_their_device(device):
    with scipy.fft.set_backend(gw.fft):
        assert scipy.fft.rfft(gw.zeros(8, device=device)).device == device


def test_the_rest_is_left_to_scipy(rng):
    x = rng.standard_normal(8)
    expected = scipy.fft.dct(x)
    with scipy.fft.set_backend(gw.fft):
        assert_close(scipy.fft.dct(x), expected)
        assert scipy.fft.fft(x.astype(np.longdouble)).dtype == np.clongdouble
        with pytest.raises(NotImplementedError, match="plan"):
            scipy.fft.fft(x, plan=object())


def test_as_the_global_back_end(real_device, rng, monkeypatch):
    monkeypatch.setenv("GRIDWAVE_DEVICE", real_device)
    x = rng.standard_normal(8, np.float32)
    scipy.fft.set_global_backend(gw.fft, only=True)
    try:
        assert_close(scipy.fft.rfft(x), np.fft.rfft(x.astype(float)))
    finally:
        scipy.fft.set_global_backend("scipy", try_last=True)


@pytest.mark.parametrize("name", ["irfft2", "irfftn"])
def test_a_single_bin_gives_a_single_sample(only_gridwave, rng, name):
    function = getattr(scipy.fft, name)
    for shape, options in [((4, 1), {}), ((2, 1, 1), {}), ((1, 4), {"axes": (1, 0)})]:
        x = input_for(name, rng, shape)
        with only_gridwave:
            result = function(x.tolist(), **options)
        assert_close(result, function(x, **options))
