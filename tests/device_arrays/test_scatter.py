import ctypes
import mmap
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gridwave as gw

from ..arrays import DTYPES, LAYOUTS, assert_same, random_array
from ..processes import run_alone

ROWS, COLUMNS = np.array([0, 3, 3, -1, 0]), np.array([1, 2, 2, 0, 1])
MASK = np.arange(20).reshape(4, 5) % 3 == 0
INDICES = [
    ROWS,
    [],
    2,
    (),
    (ROWS, COLUMNS),
    (ROWS, COLUMNS, COLUMNS.astype("u1")),
    (ROWS[:, None], COLUMNS),
    (slice(None), COLUMNS),
    (..., COLUMNS),
    (ROWS, slice(None, None, -2), COLUMNS),
    (1, slice(1, 4), COLUMNS),
    (None, slice(1, 3), COLUMNS, None),
    (slice(None), ROWS, ..., COLUMNS),
    slice(1, 3),
    MASK,
    (MASK, 2),
    (slice(None), MASK[0]),
]


def whole_numbers(rng, shape):
    """Their sums are exact in any order."""
    return rng.integers(-9, 9, shape) + 1j * rng.integers(-9, 9, shape)


@pytest.mark.parametrize("index", INDICES, ids=range(len(INDICES)))
def test_indexing_follows_numpy(device, rng, index):
    expected = whole_numbers(rng, (4, 5, 6))
    target = expected.copy()
    shape = expected[index].shape
    for values in (whole_numbers(rng, shape), whole_numbers(rng, shape[-1:]).real, 2):
        np.add.at(expected, index, values)
        gw.scatter_add(target, index, values, device=device)
        assert_same(target, expected)


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_target_keeps_its_type(device, rng, dtype):
    expected, values = random_array(rng, 6, dtype), random_array(rng, 40, dtype)
    if expected.dtype.kind in "fc":
        expected, values = np.rint(8 * expected), np.rint(8 * values)
    target, index = expected.copy(), rng.integers(-6, 6, 40)
    np.add.at(expected, index, values)
    gw.scatter_add(target, index, values, device=device)
    assert_same(target, expected)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout(device, layout):
    expected, values = np.ones((4, 3)), np.arange(15.0).reshape(5, 3)
    target = LAYOUTS[layout](expected)
    np.add.at(expected, ROWS, values)
    gw.scatter_add(target, LAYOUTS[layout](ROWS), LAYOUTS[layout](values), device=device)
    assert np.array_equal(target, expected)


def test_no_add_is_lost_when_many_meet_in_a_pitched_view(device, rng):
    index, values = rng.integers(3, size=(2, 300_000)), whole_numbers(rng, 300_000)
    target, expected = gw.zeros((5, 41), complex, device=device), np.zeros((5, 41), complex)
    rows, columns = gw.to_device(index, device=device)
    gw.scatter_add(target[1:, ::-2], (rows, columns), gw.to_device(values, device=device))
    np.add.at(expected[1:, ::-2], tuple(index), values)
    assert_same(target, expected)


def test_values_that_overlap_the_target(device):
    target = gw.to_device([1.0, 2, 3], device=device)
    gw.scatter_add(target, [1, 2, 0], target)
    assert_same(target, [4.0, 3, 5])


def test_matlab_columns_and_rows(device):
    target = np.zeros(3)
    gw.scatter_add(target, [[0], [2], [2]], [[1, 2, 3]], device=device)
    assert_same(target, [1.0, 0, 5])


@pytest.mark.parametrize(
    ("index", "values", "error", "message"),
    [
        ([0, 4], 1, IndexError, "index 4 is out of range for an axis of length 4"),
        ([0, -5], 1, ValueError, "index -5 is out of range"),
        (np.array([2**64 - 1], "u8"), 1, IndexError, "out of range"),
        (([0], [0], [0]), 1, ValueError, "too many indices"),
        (([0, 1], [0, 1, 2]), 1, ValueError, "do not broadcast"),
        ([True, False], 1, IndexError, "mask of shape"),
        ([0.0], 1, TypeError, "index must hold integers"),
        ([0, 1], np.ones((3, 3), int), ValueError, r"values has shape \(3, 3\)"),
        ([0], 1j, TypeError, "cannot hold complex128"),
        ([0], 0.5, TypeError, "cannot hold float64"),
        ([0], None, TypeError, "values must be numeric"),
    ],
)
def test_bad_input_changes_nothing(device, index, values, error, message):
    target = gw.zeros((4, 3), int, device=device)
    with pytest.raises(error, match=message):
        gw.scatter_add(target, index, values)
    assert_same(target, np.zeros((4, 3), int))


def test_bad_target():
    with pytest.raises(TypeError, match="target cannot be long double"):
        gw.scatter_add(np.ones(3, np.longdouble), [0], 1)
    with pytest.raises(ValueError, match="target is read-only"):
        gw.scatter_add(np.broadcast_to(0.0, 3), [0], 1)
    with pytest.raises(TypeError, match="target must be a NumPy array"):
        gw.scatter_add([0.0], [0], 1)


TARGETS = ["f8", "f4", "i4", "u1", "?", "c8", "f2", ">f8", ">u8"]


@pytest.mark.parametrize("dtype", TARGETS)
@pytest.mark.parametrize("length", [7, 30_000])
@pytest.mark.parametrize("resident", [False, True])
def test_few_and_many_picks_in_every_kind_of_target(device, rng, dtype, length, resident):
    start = rng.integers(2, size=(3, length, 2)).astype(dtype)
    rows = rng.integers(-7, 7, 5) * (length // 7)
    for index in [
        (slice(1, None), rows),
        (rows % 3, rows, 1),
        (..., rows[:0], slice(None)),
        (1, 2, 0),
    ]:
        expected, values = start.copy(), rng.integers(3, size=np.shape(start[index])).astype(dtype)
        np.add.at(expected, index, values)
        is_storable = resident and dtype != "f2"
        target = gw.to_device(start, device=device) if is_storable else start.copy("F")
        gw.scatter_add(target, index, values, device=device)
        assert np.array_equal(target, expected)


@pytest.mark.parametrize("length", [2, 10**6])
def test_a_narrow_target_is_rounded_once(device, length):
    target = np.full(length, 2.0**24, "f4")
    gw.scatter_add(target, np.zeros(10, int), 1, device=device)
    assert target[:2].tolist() == [2**24 + 10, 2**24]


def in_four_threads(work):
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(4)))
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.parametrize("dtype", ["f4", "i4", "c8", "f8", ">f8"])
@pytest.mark.parametrize("length", [5, 1000])
def test_threads_lose_no_addition(device, dtype, length):
    """Each has an element of its own, and all share the last."""
    target = np.zeros(length, dtype)

    def add(own):
        for _ in range(150):
            gw.scatter_add(target, [own, -1], 1, device=device)

    in_four_threads(add)
    assert target[[0, 1, 2, 3, -1]].tolist() == [150] * 4 + [600]


def test_threads_that_add_to_the_same_elements_take_turns(device):
    target, index = np.zeros(3), np.arange(300_000) % 3
    in_four_threads(lambda _: [gw.scatter_add(target, index, 1, device=device) for _ in range(5)])
    assert target.tolist() == [2e6] * 3


@pytest.mark.parametrize("dtype", ["c16", "c8", ">c16"])
def test_threads_lose_nothing_of_add_to(device, dtype):
    screen, total = np.broadcast_to([0, 0, 2.0], (20_000, 3)), np.zeros(20_000, dtype)
    plan = gw.ScreenPlan([0, 0, 0], screen, 0.5, kernel="spherical", device=device)
    in_four_threads(lambda _: [plan(2, add_to=total) for _ in range(25)])
    assert abs(total - 100).max() < 1e-4


def add_beside_forbidden_pages(device):
    for dtype in TARGETS:
        pages = mmap.mmap(-1, 4096 * mmap.PAGESIZE)
        target = np.frombuffer(pages, dtype)
        rest = ctypes.c_void_p(target.ctypes.data + mmap.PAGESIZE)
        assert ctypes.CDLL(None).mprotect(rest, ctypes.c_size_t(len(pages) - mmap.PAGESIZE), 0) == 0
        gw.scatter_add(target, [1, 3], True, device=device)
        assert target[:4].tolist() == [0, 1, 0, 1]


def test_other_elements_are_neither_read_nor_written(device):
    run_alone(add_beside_forbidden_pages, device)
