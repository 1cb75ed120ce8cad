import math

import numpy as np
import pytest

import gridwave as gw

from ..arrays import assert_same, random_array
from ..reference import convolution

INT64 = np.iinfo(np.int64)

pytestmark = pytest.mark.parametrize("method", ["auto", "direct", "fft"])


def check(a, kernel, mode="full", **options):
    """Against Python's integers. Returns whether the result fits."""
    a, kernel = np.asarray(a), np.asarray(kernel)
    expected = convolution(a.astype(object) + 0, kernel.astype(object) + 0, mode)
    if INT64.min <= expected.min() and expected.max() <= INT64.max:
        assert_same(gw.convolve(a, kernel, mode, **options), expected.astype(np.int64))
        return True
    with pytest.raises(OverflowError, match="exceeds int64"):
        gw.convolve(a, kernel, mode, **options)
    return False


def test_sweep_of_widths_on_both_sides_of_overflow(device, rng, method):
    fits = []
    for _ in range(40):
        total, axes = rng.integers(40, 68), rng.integers(1, 3)
        first = rng.integers(max(total - 63, 1), min(total, 64))
        a, kernel = (
            rng.integers(-(2 ** int(bits)), 2 ** int(bits), rng.integers(1, 12, axes))
            for bits in (first, total - first)
        )
        mode = rng.choice(["full", "same", "circular"])
        fits.append(check(a, kernel, mode, method=method, device=device))
    assert 0 < sum(fits) < len(fits)


@pytest.mark.parametrize("size", [3, 8, 15])
@pytest.mark.parametrize("dtype", ["?", "u1", "i1", "u2", "i4"])
def test_image_filters(device, rng, dtype, size, method):
    image, kernel = random_array(rng, (21, 34), dtype), random_array(rng, (size, size), "i2")
    assert check(image, kernel, "same", method=method, device=device)


@pytest.mark.parametrize(
    ("a", "kernel", "mode", "fits"),
    [
        ([INT64.max, INT64.min], [1], "full", True),
        ([INT64.min], [-1], "full", False),
        ([2**62, 2**62 - 1], [1, 1], "full", True),
        ([2**62, 2**62], [1, 1], "full", False),
        ([-(2**62), -(2**62)], [1, 1], "full", True),
        ([-(2**62), -(2**62) - 1], [1, 1], "full", False),
        ([2**32], [2**32], "full", False),  # which wraps to zero
        ([2**53 + 1], [1], "full", True),
        (np.array([2**63], "u8"), [-1], "full", True),
        (np.array([2**63], "u8"), [1], "full", False),
        (np.array([2**64 - 1, 2**64 - 6], "u8"), [1, -1], "valid", True),
        ([INT64.max, INT64.max - 1], [INT64.max, -INT64.max], "valid", True),  # 126 bits cancel
        ([INT64.max, INT64.max - 2], [INT64.max, -INT64.max], "valid", False),
        ([1], [INT64.max, INT64.max, -INT64.max], "circular", True),
        ([0, 0], [INT64.max], "full", True),
    ],
)
def test_the_ends_of_int64(device, a, kernel, mode, fits, method):
    assert check(a, kernel, mode, method=method, device=device) == fits


def test_binomial_coefficients(device, method):
    row = [math.comb(33, k) for k in range(34)]
    expected = [math.comb(66, k) for k in range(67)]
    assert_same(gw.convolve(row, row, method=method, device=device), expected)


@pytest.mark.large
@pytest.mark.parametrize("taps", [300, 20_000])
@pytest.mark.parametrize("constant", [False, True])
def test_long_24_bit_signals(device, rng, constant, taps, method):
    """A constant puts all of its weight into one bin, which is the worst case for an FFT."""
    a, kernel = (rng.integers((2**24 - 1) * constant, 2**24, n) for n in (30_000, taps))
    assert_same(gw.convolve(a, kernel, method=method, device=device), np.convolve(a, kernel))
