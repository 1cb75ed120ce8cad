import numpy as np
import pytest
import scipy.signal

import gridwave as gw

from ..arrays import DTYPES, LAYOUTS, assert_same, random_array
from ..reference import assert_close, convolution

MODES = ["full", "same", "valid", "circular"]
METHODS = ["direct", "fft"]


def in_long_double(a, kernel, mode):
    dtype = np.result_type(a, kernel, float)
    wide = np.result_type(dtype, np.longdouble)
    return convolution(a.astype(wide), kernel.astype(wide), mode).astype(dtype)


def random_shapes(rng, mode):
    axes = rng.integers(1, 4)
    data, taps = rng.integers(1, (60, 14, 6)[axes - 1], (2, axes))
    if mode == "valid":
        data, taps = rng.permutation(np.sort([data, taps], axis=0))
    return (*rng.integers(1, 4, rng.integers(3)), *data), tuple(taps)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("mode", MODES)
def test_sweep_of_shapes_types_and_layouts(device, rng, mode, method):
    for _ in range(25):
        a, kernel = (
            LAYOUTS[rng.choice(list(LAYOUTS))](random_array(rng, shape, rng.choice(["f8", "c16"])))
            for shape in random_shapes(rng, mode)
        )
        result = gw.convolve(a, kernel, mode, method=method, device=device)
        assert result.flags.c_contiguous
        assert_close(result, in_long_double(a, kernel, mode))


@pytest.mark.parametrize("mode", MODES[:3])
@pytest.mark.parametrize("shapes", [((7, 8), (2, 4)), ((3, 4), (6, 9)), ((5,), (5,)), ((2,), (7,))])
def test_modes_are_scipys(device, rng, mode, shapes):
    a, kernel = (rng.standard_normal(shape) for shape in shapes)
    expected = scipy.signal.convolve(a, kernel, mode, method="direct")
    assert_close(gw.convolve(a, kernel, mode, device=device), expected)


TILED = [
    ((70, 530), (7, 7)),  # several tiles each way
    ((40, 130), (35, 37)),  # several blocks of taps each way
    ((9001,), (300,)),
    ((3, 2100), (17,)),
    ((300, 5), (3,)),  # narrow tiles
    ((700, 2), (40, 1)),
    ((2, 1000), (2, 150)),
    ((45, 70), (20, 1)),
    ((5, 20, 21), (3, 2, 4)),
    ((30, 30, 3), (5, 5, 1)),
    ((20, 9, 9), (4, 4)),
    ((3,), (2500,)),  # the data serves as the taps
    ((4, 2, 3), (20, 40)),
    ((1,), (1,)),
]


@pytest.mark.parametrize(("shape", "taps"), TILED)
def test_direct_across_tiles_and_blocks(kernels, rng, shape, taps):
    """Small whole numbers, so that any slip shows in an exact comparison."""
    a, kernel = (rng.integers(-9, 10, s).astype(float) for s in (shape, taps))
    for mode in ("full", "same", "valid"):
        result = gw.convolve(a, kernel, mode, method="direct", device=kernels)
        assert_same(result, convolution(a, kernel, mode))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("shape", "taps", "dtypes"),
    [
        ((9000,), (30,), ("f8", "f8")),  # in overlapping blocks
        ((2, 8 * 1020 + 4), (5,), ("c16", "c16")),
        ((8200, 3), (4, 1), ("c16", "f8")),
        ((3, 40, 30, 11), (6, 5), ("f8", "c16")),  # a batch in slabs
        ((121, 67), (10, 3), ("f8", "f8")),  # lengths that are not fast
    ],
)
def test_long_signals_and_batches(device, rng, shape, taps, dtypes, mode, method):
    a, kernel = random_array(rng, shape, dtypes[0]), random_array(rng, taps, dtypes[1])
    result = gw.convolve(a, kernel, mode, method=method, device=device)
    assert_close(result, convolution(a, kernel, mode))


@pytest.mark.parametrize("method", METHODS)
def test_circular_starts_at_lag_zero_and_folds(device, method):
    def circular(a, kernel):
        return gw.convolve(a, kernel, "circular", method=method, device=device)

    assert_same(circular([1, 2, 3, 0], [10, 20, 0, 0]), [10, 40, 70, 60])
    assert_same(circular([1, 0, 0], np.arange(8)), [9, 12, 7])
    assert_same(circular([1, 0], np.ones(100_001, int)), [50_001, 50_000])


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_type_is_computed_in_double(device, rng, dtype):
    a, kernel = random_array(rng, (6, 9), dtype), rng.standard_normal((2, 3)).astype("f4")
    for method in METHODS:
        for pair in ((a, kernel), (kernel, a)):
            result = gw.convolve(*pair, method=method, device=device)
            assert_close(result, in_long_double(*pair, "full"))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("shapes", [((2, 20, 75), (4, 18)), ((19, 3), (40, 33))])
def test_direct_spoils_only_what_a_bad_value_touches(kernels, rng, shapes, side, mode, bad):
    pair = [rng.integers(1, 9, shape).astype(float) for shape in shapes]
    pair[side][..., 0, 1] = pair[side][..., -2, -1] = bad
    result = gw.convolve(*pair, mode, method="direct", device=kernels)
    assert_same(result, convolution(*pair, mode))


@pytest.mark.large
@pytest.mark.parametrize("bad", [np.nan, -np.inf])
@pytest.mark.parametrize("side", [0, 1])
def test_auto_keeps_a_bad_value_local_where_it_would_take_an_fft(device, rng, side, bad):
    pair = [rng.uniform(0.5, 1, shape) for shape in ((400, 300), (120, 150))]
    by_fft = gw.convolve(*pair, method="fft", device=device)
    assert_same(gw.convolve(*pair, device=device), by_fft)

    pair[side][3, 5] = bad
    touched = np.zeros(by_fft.shape, bool)
    touched[3:, 5:][*map(slice, pair[1 - side].shape)] = True
    result = gw.convolve(*pair, device=device)
    assert_close(result[~touched], by_fft[~touched])
    assert_same(result[touched], np.full(touched.sum(), bad))


@pytest.mark.large
def test_auto_survives_an_overflow_inside_the_fft(device):
    a, kernel = np.full((300, 300), 2.0**1020), np.full((100, 100), 2.0**-1020)
    assert_same(gw.convolve(a, kernel, "valid", device=device), np.full((201, 201), 1e4))


@pytest.mark.parametrize("method", METHODS)
def test_bits_repeat(device, rng, method):
    a, kernel = rng.standard_normal((100, 300)), rng.standard_normal((9, 20))
    first, second = (gw.convolve(a, kernel, method=method, device=device) for _ in range(2))
    assert_same(first, second)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("dtype", ["f8", "c16", "i2"])
def test_device_arrays_stay_put_and_unchanged(device, rng, dtype, mode, method):
    a, kernel = random_array(rng, (2, 90, 12), dtype), random_array(rng, (14, 3), dtype)
    held = [gw.to_device(array, device=device) for array in (a, kernel)]
    result = gw.convolve(held[0][:, ::-1], held[1].T.T, mode, method=method)
    assert isinstance(result, gw.DeviceArray)
    assert result.device == device
    wide = int if dtype == "i2" else dtype
    assert_close(result, convolution(a[:, ::-1].astype(wide), kernel.astype(wide), mode))
    assert_same(held[0], a)
    assert_same(held[1], kernel)


def test_broadcast_inputs_an_empty_batch_and_a_matlab_vector(device):
    ones = np.broadcast_to(1.0, (3, 4))
    for method in METHODS:
        result = gw.convolve(ones, ones, "valid", method=method, device=device)
        assert_close(result, np.array([[12.0]]))
    assert_same(gw.convolve(np.ones((0, 5)), [1, 2], device=device), np.ones((0, 6)))
    assert_same(gw.convolve(np.ones((0, 5), int), [1, 2], device=device), np.ones((0, 6), int))
    assert_same(gw.convolve([1, 2], [[1], [1]], device=device), [1, 3, 2])


@pytest.mark.parametrize("method", ["auto", *METHODS])
@pytest.mark.parametrize("dtype", ["f8", "c16", "i1"])
def test_convolver_serves_any_batch_and_type(device, rng, dtype, method):
    kernel = random_array(rng, (5, 4), dtype)
    given = kernel.copy()
    convolver = gw.Convolver(given, (7, 12, 9), "same", method=method, device=device)
    given[...] = 0
    for shape, kind in [((12, 9), "f8"), ((2, 3, 12, 9), "c16"), ((12, 9), "u1"), ((12, 9), "i4")]:
        a = random_array(rng, shape, kind)
        wide = np.result_type(a, kernel, int)
        expected = convolution(a.astype(wide), kernel.astype(wide), "same")
        assert_close(convolver(a), expected)
        assert_close(convolver(gw.to_device(a, device=device)).to_numpy(), expected)
    assert repr(convolver).startswith("Convolver((5, 4) on (12, 9), mode='same'")


def test_a_matlab_column_is_a_vector(device):
    column = [[1], [2], [3]]
    assert_same(gw.convolve(column, [1, 1], "same", device=device), [[1], [3], [5]])
    assert_same(gw.Convolver([1, 1], (3, 1), "valid", device=device)(column), [[3], [5]])
    convolver = gw.Convolver([[1.0, 1.0]], 3, device=device)
    assert_same(convolver(column), [1.0, 3, 5, 3])


@pytest.mark.parametrize(
    ("a", "kernel", "options", "error", "message"),
    [
        ([1], [1], {"mode": "wrap"}, ValueError, "mode must be one of 'full'"),
        ([1], [1], {"method": "quick"}, ValueError, "method must be one of"),
        ([1], 2, {}, ValueError, "kernel must have one to three axes"),
        (np.ones((2,) * 4), np.ones((2,) * 4), {}, ValueError, "one to three axes"),
        ([1, 2], np.ones((2, 2)), {}, ValueError, "a must have at least as many axes"),
        ([], [1], {}, ValueError, "cannot be empty"),
        ([1], [], {}, ValueError, "cannot be empty"),
        (
            np.ones((2, 5)),
            np.ones((3, 2)),
            {"mode": "valid"},
            ValueError,
            "every convolved axis.*moveaxis",
        ),
        ("text", [1], {}, TypeError, "a must be numeric"),
    ],
)
def test_bad_arguments(a, kernel, options, error, message):
    with pytest.raises(error, match=message):
        gw.convolve(a, kernel, **options)


@pytest.mark.parametrize(
    ("shape", "message"),
    [((4, 6), "but the Convolver's shape is"), ((4, 5, 3), "np.moveaxis"), ((5, 4), "transposed")],
)
def test_convolver_refuses_another_shape(device, shape, message):
    with pytest.raises(ValueError, match=message):
        gw.Convolver(np.ones((2, 2)), (4, 5), device=device)(np.ones(shape))


def test_too_large_a_job_is_refused(device):
    line = np.broadcast_to(1.0, (2**22, 1))
    with pytest.raises(MemoryError):
        gw.convolve(line, line.T, device=device)
