import numpy as np
import pytest

import gridwave as gw

from .arrays import DTYPES, LAYOUTS, assert_same, random_array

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
