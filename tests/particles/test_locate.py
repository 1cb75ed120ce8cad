import numpy as np
import pytest

import gridwave as gw
from gridwave import _core
from gridwave._runtime import registry
from gridwave.particles import locate
from gridwave.particles._tuning import TUNING

from ..arrays import LAYOUTS, assert_same
from . import particle_reference as reference


def assert_as_numpy(positions, *rulers, device):
    for ours, theirs in zip(
        locate(positions, *rulers, device=device),
        reference.located(positions, *rulers),
        strict=True,
    ):
        assert_same(ours, theirs)
        assert np.asarray(ours).tobytes() == theirs.tobytes()


@pytest.mark.parametrize(
    "shape", [(0,), (0, 3), (1,), (1, 3), (3, 1), (257,), (2500, 2), (9000, 3)]
)
def test_equals_the_numpy_expression(device, rng, shape):
    assert_as_numpy(rng.uniform(-50, 50, shape), 0.37, -1.1, 0.5, device=device)


def test_each_axis_has_its_own_ruler(device, rng):
    rulers = np.array([0.1, 3.0, 1e-7]), np.array([-2.0, 0.0, 1e3]), np.array([0, 0.5, -0.5])
    positions = rng.normal(0, 30, (500, 3))
    assert_as_numpy(positions, *rulers, device=device)
    as_matlab = locate(positions, rulers[0][None], rulers[1][:, None], rulers[2], device=device)
    assert_same(as_matlab[1], reference.located(positions, *rulers)[1])


@pytest.mark.parametrize("spacing", [0.01, 0.1, 1 / 3, 49.0, 6e-6])
@pytest.mark.parametrize(("start", "shift"), [(0, 0.0), (0, 0.5), (-7.3, -0.5)])
def test_cell_boundaries(kernels, spacing, start, shift):
    origin = start * spacing
    edges = origin + (np.arange(-500, 500) - shift) * spacing
    x = np.concatenate([edges, np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf)])
    by_reciprocal = np.floor((x - origin) * (1 / spacing) + shift)
    assert (by_reciprocal != reference.located(x, spacing, origin, shift)[0]).any()
    assert_as_numpy(x, spacing, origin, shift, device=kernels)


@pytest.mark.parametrize("shift", [0.0, -0.0])
def test_extreme_numbers(kernels, shift):
    x = [-0.0, 5e-324, -5e-324, -1e-20, 2.0**52 - 0.5, 0.5 - 2.0**52, 2.0**63 - 1024, -(2.0**63)]
    assert_as_numpy(x, 1.0, 0.0, shift, device=kernels)
    assert [a.tolist() for a in locate([-1e-20], 1, device=kernels)] == [[-1], [1.0]]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["f8", "f4", "i2"])
def test_any_layout_and_type(device, rng, layout, dtype):
    values = rng.uniform(-99, 99, (1100, 3)).astype(dtype)
    positions = LAYOUTS[layout](values)
    assert_as_numpy(positions, 0.7, device=device)
    np.testing.assert_array_equal(positions, values)


@pytest.mark.parametrize("columns", [np.s_[0:6:2], np.s_[5:0:-3], np.s_[:3], 4])
def test_columns_of_a_bunch(device, rng, columns):
    bunch = rng.normal(size=(3000, 7))
    assert_as_numpy(bunch[:, columns], 0.01, device=device)
    resident = gw.to_device(bunch, device=device)[:, columns]
    assert_as_numpy(resident, 0.01, device=device)
    assert all(isinstance(part, gw.DeviceArray) for part in locate(resident, 0.01))


def test_only_the_columns_cross_and_a_slab_at_a_time(gpu, rng, monkeypatch, retune):
    card, uploads, transfer = registry.named(gpu), [], _core.ring_transfer

    def counting(handle, ring, rows, host, upload):
        uploads.append(host[0].nbytes * upload)
        transfer(handle, ring, rows, host, upload)

    positions = rng.normal(size=(50_000, 7))[:, 0:6:2]
    monkeypatch.setattr(_core, "ring_transfer", counting)
    retune(TUNING, gpu, slab=2000)
    monkeypatch.setattr(card.memory, "capacity", card.memory.usage()[0] + positions.nbytes // 4)
    assert_as_numpy(positions, 0.01, device=gpu)
    assert sum(uploads) == positions.nbytes


@pytest.mark.large
def test_the_reference_bunch(real_device):
    positions = reference.ramp_bunch()[:, 0:6:2]
    index, offset = locate(positions, 0.01, shift=0.5, device=real_device)
    assert index.sum() == reference.BUNCH_INDEX_SUM
    assert_same(offset[::1001], reference.located(positions[::1001], 0.01, shift=0.5)[1])


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (np.nan, "not finite"),
        (np.inf, "not finite"),
        (-np.inf, "not finite"),
        (1e300, "exceeds int64"),
        (2.0**63, "exceeds int64"),
        (-(2.0**63) - 2048, "exceeds int64"),
    ],
)
def test_names_the_first_bad_particle_and_recovers(device, rng, bad, cause):
    positions = rng.random((20_000, 3))
    spoilt = positions.copy()
    spoilt[[1500, 1501, 19_999], [2, 0, 1]] = bad
    with pytest.raises(ValueError, match=rf"particle 1500 at .*{cause}"):
        locate(spoilt, 1.0, device=device)
    assert_as_numpy(positions, 1.0, device=device)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((np.ones((3, 50)), 1), ValueError, r"positions\.T"),
        ((np.ones((5, 0)), 1), ValueError, r"shape \(N, d\)"),
        ((np.ones((2, 5, 3)), 1), ValueError, r"shape \(N, d\)"),
        ((np.broadcast_to(0.0, 2**41), 1), ValueError, "at most"),
        (([1j], 1), TypeError, "positions must be real"),
        (([1.0], 0), ValueError, "spacing must be positive"),
        (([1.0], -1), ValueError, "spacing must be positive"),
        (([1.0], np.nan), ValueError, "spacing must be finite"),
        (([1.0], 1, np.inf), ValueError, "origin must be finite"),
        ((np.ones((5, 3)), [1, 2]), ValueError, "spacing must be one value"),
        (([1.0], 1, 0, "half"), TypeError, "shift must be numeric"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        locate(*arguments, device="cpu")
