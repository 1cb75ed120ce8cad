import pickle

import numpy as np
import pytest

import gridwave as gw

from ..arrays import DTYPES, LAYOUTS, assert_same, random_array


def random_key(rng, shape):
    key = []
    for length in shape:
        start, stop = (rng.choice([None, *range(-length - 1, length + 2)]) for _ in range(2))
        part = slice(start, stop, rng.choice([None, 1, 2, -1, -3]))
        key.append(rng.integers(-length, length) if rng.random() < 0.25 else part)
    place = rng.integers(len(key) + 1)
    key[place : place + rng.integers(2)] = [...]
    key.insert(rng.integers(len(key) + 1), None)
    return tuple(key)


def test_attributes(device):
    d = gw.zeros((2, 3, 101), device=device)
    assert (d.shape, d.ndim, d.size, len(d)) == ((2, 3, 101), 3, 606, 2)
    assert (d.dtype, d.device) == (np.float64, device)
    assert d.pitch == 896
    assert d.strides == (3 * d.pitch, d.pitch, 8)
    assert d[1, 2, 5:].ptr == d.ptr + 5 * d.pitch + 40
    assert d.copy().strides == (2424, 808, 8)
    assert repr(d) == f"DeviceArray(shape=(2, 3, 101), dtype=float64, device={device!r})"


def test_narrow_rows_are_packed(device):
    assert gw.zeros((1000, 3), device=device).pitch == 24


def test_full(device):
    assert_same(gw.full((2, 50), 1.0, device=device), np.ones((2, 50)))
    for value, dtype in [(7, None), (True, None), (1 - 2j, None), (2.9, "i2"), (0.1, "f4")]:
        assert_same(gw.full((3, 130), value, dtype, device=device), np.full((3, 130), value, dtype))
    assert_same(gw.full((2, 3), [1, 2, 3], device=device), [[1, 2, 3]] * 2)


@pytest.mark.parametrize("dtype", DTYPES)
def test_zeros_in_a_reused_block(device, dtype):
    gw.full((5, 600), 1, dtype, device=device)
    assert_same(gw.zeros((5, 600), dtype, device=device), np.zeros((5, 600), dtype))


def test_assigning_columns_leaves_the_rest(device):
    d = gw.zeros((3, 4), device=device)
    d[:, :2] = [[1, 2], [3, 4], [5, 6]]
    assert_same(d, [[1.0, 2, 0, 0], [3, 4, 0, 0], [5, 6, 0, 0]])


def test_views_and_assignment_follow_numpy(device, rng):
    a = rng.random((4, 6, 90))
    d = gw.to_device(a, device=device)
    for trial in range(150):
        key = random_key(rng, a.shape)
        assert_same(d[key], a[key])
        assert_same(d[key].T.copy(), a[key].T)
        values = rng.random(a[key].shape[rng.integers(3) :])
        a[key] = values
        d[key] = gw.to_device(values, device=device) if trial % 2 else values
        assert_same(d, a)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_assignment_from_any_layout(device, rng, layout):
    a = random_array(rng, (5, 70), "i4")
    d = gw.zeros((70, 5), device=device)
    d.T[...] = LAYOUTS[layout](a)
    assert_same(d, a.T.astype(float))


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8", "c16"])
def test_transposes_that_fill_no_whole_tile(device, rng, dtype):
    for shape in (32, 32), (33, 95), (3, 70, 31), (2, 3, 64, 41):
        a = random_array(rng, shape, dtype)
        d = gw.to_device(a, device=device)
        for key in np.s_[...], np.s_[..., ::-1, 1:], np.s_[::-1, ...]:
            expected = a[key].swapaxes(-1, -2)
            assert_same(d[key].swapaxes(-1, -2).copy(), expected)
            wider = gw.zeros((2, *expected.shape[:-1], 200), dtype, device=device)
            wider[..., : expected.shape[-1]] = d[key].swapaxes(-1, -2)
            assert_same(wider[1, ..., : expected.shape[-1]], expected)
            assert not wider[..., expected.shape[-1] :].any()


@pytest.mark.parametrize("source", DTYPES)
def test_assignment_casts_as_numpy_does(device, rng, source):
    a = random_array(rng, (3, 40), source)
    a = 20 * abs(a) if a.dtype.kind == "f" else a  # in range of every integer type
    for target in DTYPES[-2:] if a.dtype.kind == "c" else DTYPES:
        for value in (a, gw.to_device(a, device=device)):
            d = gw.zeros(a.shape, target, device=device)
            d[...] = value
            assert_same(d, a.astype(target))


def test_overlapping_assignment(device):
    a = np.arange(300_000.0).reshape(500, 600)
    d = gw.to_device(a, device=device)
    for array in (a, d):
        array[1:] = array[:-1]
        array[:, :500] = array[:, :500].T
        array[...] = array[::-1, ::-1]
    assert_same(d, a)


def test_a_view_outlives_its_array_and_a_copy_is_separate(device):
    d = gw.full((4, 100), 5.0, device=device)
    view, copy = d[2], d.copy()
    d[...] = 6
    del d
    gw.zeros((4, 100), device=device)
    assert_same(view, np.full(100, 6.0))
    assert_same(copy, np.full((4, 100), 5.0))


def test_it_cannot_be_pickled(device):
    with pytest.raises(TypeError, match=r"to_numpy\(\)"):
        pickle.dumps(gw.zeros(3, device=device))


@pytest.mark.parametrize(
    ("key", "error"),
    [
        (3, IndexError),
        ((0, -5), IndexError),
        ((0, 0, 0), IndexError),
        ((..., ...), IndexError),
        (1.0, TypeError),
        (1.0, IndexError),
        (slice(None, None, 0), ValueError),
    ],
)
def test_bad_index(device, key, error):
    with pytest.raises(error):
        gw.zeros((3, 4), device=device)[key]


def test_bad_assignment_changes_nothing(device):
    d = gw.zeros((3, 4), "u1", device=device)
    with pytest.raises(ValueError, match=r"shape \(3,\) to \(3, 4\)"):
        d[...] = [1, 2, 3]
    with pytest.raises(TypeError, match="cannot hold complex128"):
        d[...] = 1j
    with pytest.raises(TypeError, match="numeric"):
        d[...] = "1"
    if np.lib.NumpyVersion(np.__version__) >= "2.0.0":  # NumPy 1 wraps
        with pytest.raises(ValueError, match="does not fit"):
            d[...] = 300
    assert_same(d, np.zeros((3, 4), "u1"))


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda **d: gw.to_device([[1, 2], [3]], **d), ValueError, "a must be a rectangular"),
        (lambda **d: gw.to_device(None, **d), TypeError, "a must be numeric"),
        (lambda **d: gw.to_device(np.ones(2, "f2"), **d), TypeError, "not float16"),
        (lambda **d: gw.zeros(3, str, **d), TypeError, "dtype must be"),
        (lambda **d: gw.zeros((2, -1), **d), ValueError, "negative"),
        (lambda **d: gw.zeros(2.5, **d), ValueError, "shape must be whole"),
        (lambda **d: gw.zeros((1,) * 33, **d), ValueError, "at most 32 axes"),
        (lambda **d: gw.zeros((10**7, 10**7), **d), MemoryError, "cannot allocate"),
        (lambda **d: gw.zeros((2**32, 2**32), **d), MemoryError, "cannot fit"),
        (lambda **d: gw.zeros((0, 10**30), **d), MemoryError, "cannot fit"),
        (lambda **d: gw.to_device(np.broadcast_to(0.0, 10**14), **d), MemoryError, "allocate"),
        (lambda **d: gw.DeviceArray(), TypeError, "to_device"),
    ],
)
def test_bad_array_then_a_good_one(device, make, error, message):
    with pytest.raises(error, match=message):
        make(device=device)
    assert_same(gw.full(2, 1.0, device=device), [1.0, 1.0])
