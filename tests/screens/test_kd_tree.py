"""The tree that sorts a butterfly's free points into tiles."""

import numpy as np
import pytest

from gridwave import _core
from gridwave._ops import elementwise
from gridwave._runtime import registry
from gridwave._runtime.cpu import HOST

from ..arrays import assert_same

CLOUDS = {
    "uniform": lambda rng, n: rng.uniform(-1, 1, (n, 3)) * (0.5, 1, 0.7),
    "in order": lambda rng, n: np.sort(rng.normal(size=(n, 3)), axis=0),
    "ties": lambda rng, n: rng.integers(3, size=(n, 3)),
    "one point": lambda _, n: np.full((n, 3), 0.3),
    "every scale": lambda rng, n: rng.normal(size=(n, 3)) * 10 ** rng.uniform(-44, 0, (n, 1)),
    "subnormal": lambda rng, n: rng.normal(size=(n, 3)) * 1e-43,
}


def split(records, depth, device):
    with (home := registry.named(device)):
        given = elementwise.copy_of(HOST.borrow(records), home)
        out, bounds = (home.empty(shape, given.dtype) for shape in (given.shape, (2**depth, 2, 3)))
        home.launch(_core.split_tiles, (out, bounds, given), depth)
        return elementwise.as_numpy(out), elementwise.as_numpy(bounds)


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize(("count", "depth"), [(2, 0), (33, 0), (1001, 6), (4099, 2), (50_001, 1)])
def test_each_tile_is_bounded_and_parted_at_its_median(device, rng, cloud, count, depth):
    points, records = CLOUDS[cloud](rng, count).astype("f4"), np.empty((count, 4), "f4")
    records[:, :3], records.view("u4")[:, 3] = points, np.arange(count)
    out, bounds = split(records, depth, device)
    order = out.view("u4")[:, 3]
    assert_same(out[:, :3], points[order])
    assert_same(split(records, depth, device)[0].view("u4"), out.view("u4"))

    edges = np.arange(2 ** (depth + 1) + 1) * count >> depth + 1
    for tile, (low, high) in enumerate(bounds):
        first, middle, end = edges[2 * tile : 2 * tile + 3]
        assert sorted(order[first:end]) == [*range(first, end)]
        assert_same(low, points[first:end].min(axis=0))
        assert_same(high, points[first:end].max(axis=0))
        along = out[:, (high - low).argmax()]
        overlap = along[first:middle].max() - along[middle:end].min()
        assert overlap <= max(4e-7 * (high - low).max(), 1e-30)
