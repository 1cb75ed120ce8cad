from contextlib import nullcontext, suppress

import numpy as np
import pytest

import gridwave as gw
from gridwave._runtime import registry
from gridwave.particles import accelerations

from ..arrays import LAYOUTS, assert_same
from . import particle_reference as reference


def bodies(rng, count, dims=3):
    return rng.normal(-2, [1, 0.1, 7][:dims], (count, dims)), rng.uniform(-1, 2, count)


def assert_each_close(actual, expected):
    assert actual.shape == expected.shape
    errors, sizes = (np.linalg.norm(a, axis=1) for a in (actual - expected, expected))
    assert (errors <= 1e-12 * sizes).all()


def test_two_softened_bodies(device):
    ours = accelerations([0, 1], [2, 3], softening=0.75, device=device)
    np.testing.assert_allclose(ours, [1.536, -1.024], rtol=1e-15)


@pytest.mark.parametrize("count", [0, 1, 50, 257])
@pytest.mark.parametrize("dims", [1, 2, 3])
@pytest.mark.parametrize("softening", [0, 0.05])
def test_against_long_double_and_momentum(kernels, rng, count, dims, softening):
    positions, masses = bodies(rng, count, dims)
    ours = accelerations(positions, masses, softening=softening, device=kernels)
    assert_each_close(ours, reference.accelerations(positions, masses, softening))
    assert (abs(masses @ ours) <= 1e-14 * (abs(masses) @ abs(ours))).all()


def test_one_pull_is_right_to_rounding_at_any_distance(kernels, rng):
    x = 10 ** rng.uniform(-90, 90, 5000)
    ours = accelerations([0.0], 3.0, targets=x, device=kernels)
    assert abs(ours * x.astype(np.longdouble) ** 2 / -3 - 1).max() < 1e-15


@pytest.mark.parametrize("pairs_per_slab", [2**16, 2**30])
def test_several_tiles_splits_and_slabs(device, rng, monkeypatch, pairs_per_slab):
    monkeypatch.setattr(registry.named(device), "pairs_per_slab", pairs_per_slab)
    positions, masses = bodies(rng, 1101)
    ours = accelerations(positions, masses, device=device)
    assert_each_close(ours, reference.accelerations(positions, masses))


@pytest.mark.parametrize(
    ("count", "points"), [(40_000, 1), (9000, 33), (300, 129), (3, 700), (0, 4), (4, 0)]
)
def test_targets(device, rng, count, points):
    (positions, masses), targets = bodies(rng, count), bodies(rng, points)[0]
    ours = accelerations(positions, masses, targets=targets, device=device)
    assert_each_close(ours, reference.accelerations(positions, masses, targets=targets))


def test_the_bodies_as_their_own_targets(device, rng):
    positions, masses = bodies(rng, 60)
    expected = reference.accelerations(positions, masses)
    with pytest.raises(ValueError, match="target 0 and particle 0 coincide"):
        accelerations(positions, masses, targets=positions, device=device)
    some = accelerations(positions, masses, targets=positions[5:9], softening=1e-30, device=device)
    assert_each_close(some, expected[5:9])


def test_a_tight_cluster_far_from_the_origin(device, rng):
    positions, masses = bodies(rng, 100)
    positions, masses = 3e20 + 1e11 * positions, 2e30 * masses
    ours = accelerations(positions, masses, device=device)
    assert_each_close(ours, reference.accelerations(positions, masses))


def test_the_same_bits_at_any_thread_count(device, rng):
    positions, masses = bodies(rng, 900)
    gw.set_num_threads(1)
    first = accelerations(positions, masses, device=device)
    gw.set_num_threads(5)
    assert_same(accelerations(positions, masses, device=device), first)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_and_type(device, rng, layout):
    positions, masses = rng.normal(size=(40, 2)).astype("f4"), rng.integers(1, 9, (1, 40))
    ours = accelerations(LAYOUTS[layout](positions), LAYOUTS[layout](masses), device=device)
    assert_each_close(ours, reference.accelerations(positions, masses[0]))
    assert ours.flags.c_contiguous


def test_columns_of_a_resident_bunch(device, rng):
    bunch = rng.random((200, 7))
    resident = gw.to_device(bunch, device=device)
    ours = accelerations(resident[:, 0:6:2], resident[:, 6])
    assert ours.device == device
    assert_each_close(ours.to_numpy(), reference.accelerations(bunch[:, 0:6:2], bunch[:, 6]))
    assert_each_close(
        accelerations(resident[:, :3]).to_numpy(), reference.accelerations(bunch[:, :3], 1)
    )


@pytest.mark.parametrize("mass", [1, 0])
@pytest.mark.parametrize("twins", [(3, 4), (17, 590)])
def test_coincident_bodies_need_softening(kernels, rng, twins, mass):
    positions, masses = bodies(rng, 600)
    positions[twins[1]], masses[list(twins)] = positions[twins[0]], mass
    with pytest.raises(
        ValueError, match=r"particle {} and particle {} coincide.*softening".format(*twins)
    ):
        accelerations(positions, masses, device=kernels)
    with pytest.raises(ValueError, match="target 1 and particle 9 coincide"):
        accelerations(positions, masses, targets=[[0, 0, 0], positions[9]], device=kernels)
    ours = accelerations(positions, masses, softening=0.1, device=kernels)
    assert_each_close(ours, reference.accelerations(positions, masses, 0.1))


@pytest.mark.parametrize(("gap", "mass"), [(1e-170, 1), (1e-110, 1), (1e-10, 1e300)])
def test_overflow_is_an_error(kernels, gap, mass):
    with pytest.raises(ValueError, match="particle 0 overflows"):
        accelerations([0, gap], mass, device=kernels)


@pytest.mark.parametrize("gap", [1e-100, 1e-102, 1e-104, 1e-107, 1e-110])
def test_bodies_too_close_to_cube_their_distance_are_right_or_refused(kernels, gap):
    with suppress(ValueError) if gap < 1e-100 else nullcontext():
        ours = accelerations([0, gap], 1e-40, device=kernels)
        assert ours[0] == pytest.approx(1e-40 / gap**2, rel=1e-15)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e300])
def test_a_bad_particle_is_named_and_the_next_call_works(device, rng, bad):
    positions, masses = bodies(rng, 50)
    spoilt = positions.copy()
    spoilt[31, 1] = bad
    with pytest.raises(ValueError, match="positions has particle 31"):
        accelerations(spoilt, masses, device=device)
    with pytest.raises(ValueError, match="targets has particle 31"):
        accelerations(positions, masses, targets=spoilt, softening=1, device=device)
    with pytest.raises(ValueError, match="masses must be finite, but particle 31"):
        accelerations(positions, np.where(np.arange(50) == 31, bad * np.inf, masses), device=device)
    ours = accelerations(positions, masses, device=device)
    assert_each_close(ours, reference.accelerations(positions, masses))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"masses": np.ones(4)}, ValueError, "masses has shape"),
        ({"masses": np.ones((2, 5))}, ValueError, "masses must be a vector"),
        ({"masses": 1j}, TypeError, "masses must be real"),
        ({"softening": -1}, ValueError, "softening must be 0, or from"),
        ({"softening": 1e-300}, ValueError, "softening must be 0, or from"),
        ({"softening": np.nan}, ValueError, "softening must be finite"),
        ({"targets": np.ones((3, 9))}, ValueError, r"targets\.T"),
        ({"targets": [0, 1]}, ValueError, r"targets must be points of shape \(M, 3\)"),
    ],
)
def test_bad_arguments(rng, options, error, message):
    with pytest.raises(error, match=message):
        accelerations(rng.random((5, 3)), **options, device="cpu")
