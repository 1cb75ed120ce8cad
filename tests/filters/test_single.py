"""Convolutions in single precision, against sums in long double."""

import pickle

import numpy as np
import pytest

import gridwave as gw
from gridwave._ops.convolution import direct

from ..arrays import random_array
from ..reference import convolution
from ..singles import ROUNDING, assert_single, in_long_double, no_doubles

MODES = ["full", "same", "valid", "circular"]


def exact(a, kernel, mode="full"):
    return convolution(in_long_double(a), in_long_double(kernel), mode)


@pytest.mark.parametrize("method", ["direct", "fft"])
@pytest.mark.parametrize("mode", MODES)
def test_every_mode_and_type(device, rng, mode, method):
    for types in ("f4", "f4"), ("c8", "f4"), ("f4", "c8"), ("c8", "c8"):
        for shapes in [((2, 37), (6,)), ((23, 41), (4, 5)), ((5, 6, 7), (2, 3, 4)), ((5,), (12,))]:
            a, kernel = (random_array(rng, *both) for both in zip(shapes, types, strict=True))
            with no_doubles():
                found = gw.convolve(
                    a, kernel, mode, method=method, precision="single", device=device
                )
            assert_single(found, exact(a, kernel, mode))


@pytest.mark.parametrize(
    ("shape", "taps"),
    [
        ((9000,), (3,)),
        ((3000,), (600,)),
        ((3, 700), (2, 150)),
        ((70, 300), (7, 7)),
        ((40, 140), (19, 21)),
        ((300, 9), (40, 2)),
        ((130, 60), (1, 40)),
        ((12, 20, 30), (5, 5, 5)),
    ],
)
def test_tiles_of_every_shape(kernels, rng, shape, taps):
    a, kernel = random_array(rng, shape, "f4"), random_array(rng, taps, "f4")
    found = gw.convolve(a, kernel, method="direct", precision="single", device=kernels)
    assert_single(found, convolution(a.astype(float), kernel.astype(float)), roundings=4)


@pytest.mark.parametrize("taps", [(30_000,), (150, 150), (2000, 3), (25, 25, 25)])
def test_a_long_sum_of_like_terms_does_not_drift(kernels, taps):
    """A plain float32 sum of them is thousands of roundings out."""
    for value in np.float32([0.1, 1 / 3, 0.7]):
        a, kernel = np.ones(np.add(taps, 8), "f4"), np.full(taps, value)
        sums = gw.convolve(a, kernel, "valid", method="direct", precision="single", device=kernels)
        assert abs(sums / (np.float64(value) * kernel.size) - 1).max() <= 10 * ROUNDING


@pytest.mark.parametrize("method", ["direct", "auto"])
@pytest.mark.parametrize("spoiled", ["data", "kernel"])
def test_inf_and_nan_spoil_only_what_they_touch(kernels, rng, method, spoiled):
    a, kernel = rng.random(3000, "f4") + 1, rng.random(700, "f4") + 1
    (a if spoiled == "data" else kernel)[[300, -3]] = np.inf, np.nan
    found = gw.convolve(a, kernel, method=method, precision="single", device=kernels)
    expected = convolution(a.astype(float), kernel.astype(float))
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(found[~finite], expected[~finite])
    assert_single(found[finite], expected[finite])


def test_a_kernel_that_is_split(device, rng, monkeypatch):
    monkeypatch.setattr(direct, "MOST_TILE_PRODUCTS", 2**18)
    a, kernel = random_array(rng, 900, "f4"), random_array(rng, 500, "f4")
    with no_doubles():
        found = gw.convolve(a, kernel, method="direct", precision="single", device=device)
    assert_single(found, exact(a, kernel))


@pytest.mark.parametrize(("shape", "taps"), [((20_000,), (30,)), ((9, 100, 90), (9, 8))])
def test_ffts_in_blocks_and_slabs(device, rng, shape, taps):
    a, kernel = random_array(rng, shape, "f4"), random_array(rng, taps, "f4")
    with no_doubles():
        found = gw.convolve(a, kernel, method="fft", precision="single", device=device)
    assert_single(found, convolution(a.astype(float), kernel.astype(float)))


@pytest.mark.parametrize("method", ["direct", "fft"])
@pytest.mark.parametrize("dtype", ["?", "u1", "i8", "f8", "c16"])
def test_any_input_gives_single(device, rng, dtype, method):
    a, kernel = random_array(rng, (9, 30), dtype), random_array(rng, (3, 4), dtype)
    if dtype == "i8":  # whose products overflow int64, but not float32
        a, kernel = a >> 20, kernel >> 20
    found = gw.convolve(a, kernel, method=method, precision="single", device=device)
    assert_single(found, exact(a, kernel))


@pytest.mark.parametrize("method", ["direct", "fft"])
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("dtype", ["f4", "c8"])
def test_a_convolver_and_its_adjoint(device, rng, mode, method, dtype):
    kernel, a = random_array(rng, (2, 3), dtype), random_array(rng, (4, 5), "f4")
    matrix = exact(np.eye(a.size).reshape(-1, *a.shape), kernel, mode).reshape(a.size, -1).T
    with no_doubles():
        plan = gw.Convolver(kernel, a.shape, mode, method=method, precision="single", device=device)
        found, operator = plan(a), plan.as_linear_operator()
        backs = plan.adjoint(found).ravel(), operator.H @ found.ravel()
        assert_single(operator @ a.ravel(), matrix @ a.ravel())
    assert (plan.precision, operator.dtype) == ("single", dtype)
    assert_single(found.ravel(), matrix @ a.ravel())
    for back in backs:
        assert_single(back, matrix.conj().T @ found.ravel())


def test_a_convolver_pickles_with_its_precision(device):
    plan = gw.Convolver([1, 2], 3, precision="single", device=device)
    copy = pickle.loads(pickle.dumps(plan))
    assert_single(copy([1, 2, 3]), np.array([1, 4, 7, 6]))
    assert "precision='single'" in repr(copy)
    del plan._arguments["precision"]  # as in the first release
    older = pickle.loads(pickle.dumps(plan))
    assert (older.precision, older([1, 2, 3]).dtype) == ("double", np.int64)


def test_a_bad_precision():
    for function, second in (gw.convolve, [1.0]), (gw.Convolver, 3):
        with pytest.raises(ValueError, match="precision must be one of 'double', 'single', not"):
            function([1.0], second, precision="float32")
