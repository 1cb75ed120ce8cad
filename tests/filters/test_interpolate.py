import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator

import gridwave as gw

from ..arrays import DTYPES, LAYOUTS, assert_same, random_array
from ..reference import assert_close

X, Y, VALUES = [1.0, 2, 4], [10.0, 20], [[1, 2, 3], [5, 6, 9]]


def uneven(rng, count):
    return np.cumsum(rng.uniform(0.01, 1, count)) - 1


def by_scipy(x, y, values, xq, yq, fill=np.nan):
    last = np.moveaxis(values.astype(np.result_type(values, float)), (-2, -1), (0, 1))
    found = RegularGridInterpolator((y, x), last, bounds_error=False, fill_value=fill)((yq, xq))
    batch = values.ndim - 2
    return np.moveaxis(found, range(found.ndim - batch, found.ndim), range(batch))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "shapes", [((40,), (40,)), ((9,), (7, 1)), ((2, 3, 4), ()), ((5, 1), (6,))]
)
def test_against_scipy(device, rng, shapes, dtype):
    for layout in LAYOUTS.values():
        x, y = (uneven(rng, n)[:: rng.choice([1, -1])] for n in rng.integers(2, 20, 2))
        values = layout(
            random_array(rng, (*rng.integers(1, 3, rng.integers(3)), len(y), len(x)), dtype)
        )
        xq, yq = (
            rng.uniform(a.min() - 0.1, a.max() + 0.1, s)
            for a, s in zip((x, y), shapes, strict=True)
        )
        result = gw.interpolate(x, y, values, xq, yq, fill=3, device=device)
        assert result.flags.c_contiguous
        assert_close(result, by_scipy(x, y, values, xq, yq, 3))


def test_exact_on_a_bilinear_function_and_at_nodes(device, rng):
    def f(x, y):
        return (2 + 3 * x) * (1j - y)

    x, y = uneven(rng, 1000), uneven(rng, 33)
    xq, yq = rng.uniform(x[0], x[-1], 500), rng.uniform(y[0], y[-1], (70, 1))
    assert_close(gw.interpolate(x, y, f(x, y[:, None]), xq, yq, device=device), f(xq, yq))
    values = rng.standard_normal((33, 1000))
    values[::3, ::7], values[1::4, 2::5] = np.nan, np.inf  # which must not leak to a neighbour
    assert_same(gw.interpolate(x, y, values, x, y[:, None], device=device), values)


@pytest.mark.parametrize("indexing", ["xy", "ij"])
def test_grids_meshgrids_and_scattered_points_agree(device, rng, indexing):
    x, y, values = uneven(rng, 9), uneven(rng, 8), rng.standard_normal((8, 9))
    axes = rng.uniform(-1, 4, 90), rng.uniform(-1, 4, 70)
    xq, yq = np.meshgrid(*axes, indexing=indexing)

    def at(*queries):
        return gw.interpolate(x, y, values, *queries, device=device)

    scattered = at(xq.ravel(), yq.ravel()).reshape(xq.shape)
    assert_same(at(xq, yq), scattered)
    assert_same(at(*np.meshgrid(*axes, indexing=indexing, sparse=True)), scattered)
    xq[30, 40], yq[30, 40] = x[2], y[3]  # no longer a grid
    scattered[30, 40] = values[3, 2]
    assert_same(at(xq, yq), scattered)


def test_ends_and_fills(device):
    def at(xq, yq=10, **options):
        return gw.interpolate(X, Y, VALUES, xq, yq, device=device, **options)

    ulps = np.array([8, 9])
    assert_same(at(4 + ulps * np.spacing(4.0)), [3, np.nan])
    assert_same(at(1 - ulps * np.spacing(1.0)), [1, np.nan])
    assert_same(at(1, 20 + ulps * np.spacing(20.0)), [5, np.nan])
    assert_same(at([0, 3, np.inf, np.nan], fill=-1), [-1, 2.5, -1, np.nan])
    assert_same(at([0, np.nan], [np.nan, 0], fill=-1), [np.nan, np.nan])
    assert_same(at([0, 3], fill=2j), [2j, 2.5])
    assert_same(at([-np.inf, 3, 7, np.nan], [15, 99, 0, 0], fill="edge"), [3, 7.5, 3, np.nan])
    assert_same(at(3, 15), np.array(5.0))
    assert_same(at(np.ones((0, 2))), np.ones((0, 2)))
    rounded_zero = gw.interpolate(
        [0, 1], Y, np.eye(2), [0.3 - 0.1 - 0.2, -1e-14], 10, device=device
    )
    assert_same(rounded_zero, [1, np.nan])
    assert np.isnan(gw.interpolate([0, 1, 1e20], Y, VALUES, -1e-6, 10, device=device))


def test_device_arrays_and_matlab_vectors(device):
    x, values, xq = (gw.to_device(a, device=device) for a in ([X], VALUES, [1.5, 3]))
    result = gw.interpolate(x, np.c_[Y], values, xq, [[10], [15]])
    assert isinstance(result, gw.DeviceArray)
    assert_same(result, [[1.5, 2.5], [3.5, 5]])


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"x": [1, 4, 2]}, ValueError, r"x must be sorted.*x\[1\] = 4.0 and x\[2\] = 2.0"),
        ({"x": [1, 2, 2]}, ValueError, "x must be sorted, without repeated values"),
        ({"y": [5, 5]}, ValueError, "y must be sorted, without repeated values"),
        ({"x": [1, np.nan, 3]}, ValueError, "x must be finite"),
        ({"x": [-1e308, 0, 1e308]}, ValueError, "x spans more"),
        ({"y": [1], "values": [[1, 2, 3]]}, ValueError, "y must have at least two"),
        ({"x": np.ones((2, 3))}, ValueError, "x must be a vector"),
        (
            {"values": np.ones((3, 2))},
            ValueError,
            r"\(len\(y\), len\(x\)\) is \(2, 3\).*transposed",
        ),
        ({"values": np.ones((2, 3, 4))}, ValueError, "np.moveaxis"),
        ({"xq": [1, 2], "yq": [1, 2, 3]}, ValueError, r"broadcast.*yq\[:, None\]"),
        ({"xq": 1j}, TypeError, "xq must be real"),
        ({"fill": "nearest"}, ValueError, "fill must be a number or 'edge'"),
        ({"fill": [1, 2]}, ValueError, "fill must be one number"),
        ({"fill": None}, TypeError, "fill must be numeric"),
    ],
)
def test_bad_arguments(changes, error, message):
    with pytest.raises(error, match=message):
        gw.interpolate(**{"x": X, "y": Y, "values": VALUES, "xq": 1, "yq": 10} | changes)
