"""MATLAB's functions in single precision, against the same in double, which Octave vouches for."""

import numpy as np
import pytest

import gridwave as gw

from ..arrays import assert_same, random_array
from ..singles import assert_single, no_doubles

# Each function's arguments, where a tuple stands for an array of that shape.
CALLS = [
    ("fft", (9, 4), 12),
    ("ifft", (9, 4), [], 2),
    ("ifft", (9, 4), [], 1, True),
    ("fft2", (5, 6, 2), 7, 8),
    ("ifft2", (5, 6, 2)),
    ("fftn", (4, 5, 3)),
    ("ifftn", (4, 5, 3), [5, 5, 4]),
    ("psf2otf", (3, 4), [8, 9]),
    ("otf2psf", (8, 9), [3, 4]),
    ("conv", (30,), (4,), "same"),
    ("conv2", (9, 12), (3, 4)),
    ("conv2", (3,), (4,), (9, 12), "valid"),
    ("convn", (6, 7, 3), (2, 3)),
    ("filter2", (3, 4), (9, 12)),
    ("cconv", (30,), (9,), 11),
    ("imfilter", (9, 12, 3), (3, 4), "symmetric"),
    ("imfilter", (9, 12), (3, 4), "full"),
]


def arguments_for(call, rng, dtype):
    return [random_array(rng, a, dtype) if isinstance(a, tuple) else a for a in call[1:]]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0])
def test_every_function(device, rng, call):
    function = getattr(gw.matlab, call[0])
    for dtype in "f4", "c8":
        given = arguments_for(call, rng, dtype)
        wide = [a + np.zeros(1) if isinstance(a, np.ndarray) else a for a in given]
        expected = function(*wide, device="cpu")
        with no_doubles():
            assert_single(function(*given, precision="single", device=device), expected)
        assert_single(function(*wide, precision="single", device=device), expected)
    with pytest.raises(ValueError, match="precision must be one of 'double', 'single', not"):
        function(*given, precision="half")


@pytest.mark.parametrize("suffix", ["", "2", "n"])
def test_a_real_signal_comes_back_real(device, rng, suffix):
    x, options = random_array(rng, (9, 10, 3), "f4"), {"precision": "single", "device": device}
    spectrum = getattr(gw.matlab, f"fft{suffix}")(x, **options)
    assert_single(getattr(gw.matlab, f"ifft{suffix}")(spectrum, **options), x)


def test_an_otf_loses_only_an_imaginary_part_that_is_rounding(device):
    psf, options = np.outer([1.0, 4, 1], [1, 4, 1]), {"precision": "single", "device": device}
    for size in (127, 131), (256, 256):
        assert_single(gw.matlab.psf2otf(psf, size, **options), gw.matlab.psf2otf(psf, size))
    psf[0, 0] += 1e-3
    assert gw.matlab.psf2otf(psf, (256, 256), **options).dtype == np.complex64


@pytest.mark.parametrize("dtype", ["?", "u1", "i2"])
def test_an_integer_image_keeps_its_class(device, rng, dtype):
    image, h = random_array(rng, (20, 30), dtype), np.float32([[0.5, -0.25], [1.25, 0.5]])
    with no_doubles():
        found = gw.matlab.imfilter(image, h, "replicate", precision="single", device=device)
    assert_same(found, gw.matlab.imfilter(image, h, "replicate"))  # these sums are exact


def test_a_constant_border_integers_and_empty_arrays(device, rng):
    image, options = random_array(rng, (6, 7), "f8"), {"precision": "single", "device": device}
    found = gw.matlab.imfilter(image, np.ones((3, 3)), 0.3, **options)
    assert_single(found, gw.matlab.imfilter(image, np.ones((3, 3)), 0.3))
    assert_same(gw.matlab.conv([1, 2], [3, 4], **options), np.float32([3, 10, 8]))
    assert_same(gw.matlab.conv2(np.ones((0, 3)), [1], **options), np.zeros((0, 0), "f4"))
    assert_same(gw.matlab.fft(np.ones((0, 3)), **options), np.zeros((0, 3), "c8"))
    assert_same(gw.matlab.ifft(np.ones((0, 3)), **options), np.zeros((0, 3), "f4"))
