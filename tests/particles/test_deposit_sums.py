"""The fixed-point sums of a deposit: the same bits always, and enough of them."""

import math

import numpy as np
import pytest

import gridwave as gw
from gridwave import _core
from gridwave._runtime import registry
from gridwave.particles import Mesh, _bins
from gridwave.particles._tuning import TUNING

from ..arrays import assert_same
from ..reference import relative_error
from . import particle_reference as reference


def clustered(rng, count, dims):
    return rng.normal(0.5, 0.06, (count, dims)), rng.normal(size=count) * rng.lognormal(0, 3, count)


@pytest.mark.parametrize("count", [30_000, pytest.param(10**6, marks=pytest.mark.large)])
def test_any_order_thread_count_or_run(device, rng, count):
    mesh, (positions, weights) = Mesh((16, 12, 20), 0, 1), clustered(rng, count, 3)
    first = mesh.deposit(positions, weights, device=device).tobytes()
    orders = np.arange(count), rng.permutation(count), np.lexsort(np.floor(12 * positions.T))
    for threads, order in zip((1, 3, 7), orders, strict=True):
        gw.set_num_threads(threads)
        assert mesh.deposit(positions[order], weights[order], device=device).tobytes() == first


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_every_kernel_gives_the_correctly_rounded_sum_of_its_shares(kernels, rng, dims):
    """Exact to the bit, since shares this large lose nothing in fixed point."""
    positions, weights = rng.uniform(0.1, 0.9, (2000, dims)), rng.uniform(1, 2, 2000)
    weights[::2] *= -1
    expected = np.empty((2,) * dims)
    for corner in np.ndindex(expected.shape):
        factors = np.where(corner, positions, 1 - positions).T[::-1]
        expected[corner] = math.fsum(math.prod(factors, start=weights))
    assert_same(
        Mesh(expected.shape, 0, 1, "node").deposit(positions, weights, device=kernels), expected
    )


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_every_kernel_gives_the_same_bits(kernels, rng, dims):
    mesh, (positions, weights) = Mesh((40, 30, 20)[:dims], 0, 1), clustered(rng, 5000, dims)
    ours = mesh.deposit(positions, weights**5, device=kernels)
    for name in _core.instruction_sets():  # the last is the default
        _core.choose_instruction_set(name)
        assert mesh.deposit(positions, weights**5, device="cpu").tobytes() == ours.tobytes()


@pytest.mark.parametrize("shape", [(5,), (5, 3), (3, 1, 4)])
@pytest.mark.parametrize("unshared", [0, 1, 2])
def test_every_layout_of_the_bins_and_several_rounds(
    device, rng, monkeypatch, retune, shape, unshared
):
    mesh, positions = Mesh(shape, 0, 1, periodic=True), rng.random((13_000, len(shape)))
    weights = rng.normal(size=13_000)
    expected = mesh.deposit(positions, weights, device="cpu")
    gw.set_num_threads(3)
    retune(TUNING, device, unshared_axes=unshared)
    assert_same(mesh.deposit(positions, weights, device=device), expected)
    monkeypatch.setattr(_bins, "capacity", lambda bits: 4999)
    assert_same(mesh.deposit(positions, weights, device=device), expected)


def test_larger_meshes_get_leaner_bins():
    card = registry.named("mock")
    for side, words_per_node in [(64, 8), (100, 2), (80, 4), (512, 2)]:
        layout = _bins.choose_layout((side,) * 3, 10**9, card)
        assert layout.copies * layout.copy_size / side**3 == pytest.approx(words_per_node, 0.05)


@pytest.mark.parametrize("count", [0, 1, 2**30, 2**30 + 1, 10**11, 2**40])
def test_the_words_are_long_enough_and_nothing_overflows(count):
    bits = _bins.word_bits(count)
    assert 8 * count * 2.0 ** -(2 * bits + 1) < 0.6e-13
    assert _bins.capacity(bits) << bits < 2**63
    assert count << (2 * bits + 1) <= 2**127


@pytest.mark.large
@pytest.mark.parametrize("weight", [1 - 2**-53, -1 + 2**-53, 1 - 2**-39 - 2**-53])
def test_full_words_do_not_overflow(real_device, weight):
    count = 2**25 + 2**24
    positions = gw.zeros(count, device=real_device)
    ours = Mesh(2, 0, 1, "node").deposit(positions, weight).to_numpy()
    assert ours.tolist() == [count * weight, 0]


@pytest.mark.large
@pytest.mark.parametrize("light", [3e-9, 1.1e-16, 7e-21, 4e-24])
def test_one_heavy_particle_among_millions_that_round_alike(real_device, light):
    mesh, count, spots = Mesh((4, 4, 4), 0, 4), 21_000_000, np.array([[1, 1, 1], [3.1, 2.9, 3.03]])
    positions, weights = np.empty((count, 3)), np.full(count, light)
    positions[...], positions[7], weights[7] = spots[1], spots[0], 1
    expected = reference.deposit(mesh, spots, [1, np.longdouble(light) * (count - 1)])
    assert relative_error(mesh.deposit(positions, weights, device=real_device), expected) < 2e-15


@pytest.mark.parametrize("exponent", [-1000, -300, 300, 1015])
def test_any_unit_of_weight(device, rng, exponent):
    mesh, positions, weights = Mesh(5, 0, 1), rng.random(100), rng.uniform(1, 2, 100)
    expected = np.ldexp(mesh.deposit(positions, weights, device=device), exponent)
    assert_same(mesh.deposit(positions, np.ldexp(weights, exponent), device=device), expected)


@pytest.mark.parametrize("weight", [0.0, 5e-324, -3e-310, 0.1, np.finfo(float).max])
def test_a_weight_on_a_node_comes_back_whole(device, weight):
    assert Mesh(3, 0, 2, "node").deposit([1], [weight], device=device).tolist() == [0, weight, 0]


def test_cancelling_weights_leave_exactly_the_rest(device):
    ours = Mesh(2, 0, 1, "node").deposit([0.3, 0.25, 0.3], [1e15, 1, -1e15], device=device)
    assert ours.tolist() == [0.75, 0.25]


def test_dropped_particles_do_not_set_the_scale(device, rng):
    mesh, (positions, weights) = Mesh((8, 8), 0, 1), clustered(rng, 3000, 2)
    weights *= 1e-200
    expected = mesh.deposit(positions[2:], weights[2:], device=device)
    positions[:2], weights[:2] = 5, (1e300, -1)
    assert_same(mesh.deposit(positions, weights, outside="drop", device=device), expected)
    assert not mesh.deposit(positions[:2], weights[:2], outside="drop", device=device).any()
