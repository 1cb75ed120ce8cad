import numpy as np
import pytest

import gridwave as gw
from gridwave import _core
from gridwave._runtime import registry
from gridwave._runtime.cpu import HOST
from gridwave._runtime.transfers import as_rows

from ..arrays import DTYPES, LAYOUTS, assert_same, random_array


@pytest.mark.parametrize("dtype", DTYPES)
def test_round_trip_keeps_type_and_values(device, rng, dtype):
    for shape in [(1,), (7,), (5, 3), (3, 601), (2, 3, 515)]:
        a = random_array(rng, shape, dtype)
        for layout in LAYOUTS.values():
            result = gw.to_device(layout(a), device=device).to_numpy()
            assert_same(result, a)
            assert result.flags.c_contiguous
            assert result.flags.writeable


@pytest.mark.parametrize("shape", [(), (0,), (0, 5), (5, 0), (2, 0, 700)])
def test_scalars_and_empty_arrays(device, shape):
    a = np.full(shape, 2.5)
    assert_same(gw.to_device(a, device=device), a)
    assert_same(gw.zeros(shape, device=device).copy(), 0 * a)


@pytest.mark.parametrize("threads", [1, 3, 12])
@pytest.mark.parametrize(
    "shape", [(1201, 1003), (3, 600_001), (9, 110_001), (2, 1_100_001), (400_001, 3), (5_000_003,)]
)
def test_transfers_of_many_chunks(device, rng, shape, threads):
    gw.set_num_threads(threads)
    a = rng.random(shape)
    for name in ("C", "Fortran", "window", "stepped"):
        on_device = gw.to_device(LAYOUTS[name](a), device=device)
        assert np.array_equal(on_device.to_numpy(), a)
        out = LAYOUTS[name](np.zeros(shape))
        assert on_device.to_numpy(out) is out
        assert np.array_equal(out, a)


def test_big_endian_doubles(device):
    a = np.array([[0, 1], [1, 0]], ">f8")
    assert_same(gw.to_device(a, device=device), [[0.0, 1.0], [1.0, 0.0]])


def test_broadcast_input(device):
    a = np.broadcast_to(np.arange(700.0), (3, 4, 700))
    assert_same(gw.to_device(a, device=device), a)


def test_the_input_may_change_once_the_call_returns(device):
    a = np.ones((900, 900))
    on_device = gw.to_device(a, device=device)
    a[...] = 2
    assert on_device.to_numpy().max() == 1


@pytest.mark.parametrize("layout", LAYOUTS)
def test_download_into_any_layout_and_a_wider_type(device, rng, layout):
    a = random_array(rng, (4, 5, 130), "f4")
    for dtype in ("f4", "f8", "c16"):
        out = LAYOUTS[layout](np.zeros(a.shape, dtype))
        gw.to_device(a, device=device).to_numpy(out=out)
        assert np.array_equal(out, a)


def test_download_into_part_of_an_earlier_result(device, rng):
    a = rng.random((300, 400))
    earlier = gw.zeros((300, 800), device=device).to_numpy()
    gw.to_device(a, device=device).to_numpy(earlier[:, 400:])
    assert_same(earlier, np.hstack([0 * a, a]))


def test_bad_out(device):
    d = gw.zeros((2, 3), complex, device=device)
    with pytest.raises(ValueError, match=r"out must have shape \(2, 3\)"):
        d.to_numpy(np.zeros((3, 2), complex))
    with pytest.raises(TypeError, match="cannot hold complex128"):
        d.to_numpy(np.zeros((2, 3)))
    with pytest.raises(ValueError, match="read-only"):
        d.to_numpy(np.broadcast_to(0j, (2, 3)))
    with pytest.raises(TypeError, match="NumPy array"):
        d.to_numpy([[0] * 3] * 2)


def test_moves_between_devices(device, rng):
    a = rng.random((70, 90))
    for other in ("cpu", "mock"):
        there = gw.to_device(gw.to_device(a, device=device).T, device=other)
        assert there.device == other
        assert_same(gw.to_device(there, device=device), a.T)


def test_pitched_copies_take_only_wide_forward_rows():
    a = np.zeros((10, 100))
    assert as_rows(HOST.borrow(a)) == (8000, 8000)
    assert as_rows(HOST.borrow(a[:, 5:85])) == (640, 800)
    for view in (a[:, :3], a[:, ::2], a[::-1], a.T):
        assert as_rows(HOST.borrow(view)) is None


def test_large_results_are_page_locked_and_reused(gpu):
    d = gw.full((512, 512), 3.0, device=gpu)
    before = gw.memory_info()["pinned_in_use"]
    first = d.to_numpy()
    assert gw.memory_info()["pinned_in_use"] == before + first.nbytes
    row, address = first[7], first.ctypes.data
    del first
    assert gw.zeros((512, 512), device=gpu).to_numpy().ctypes.data != address  # `row` holds it
    assert row.min() == 3
    del row
    assert d.to_numpy().ctypes.data == address


def test_results_past_the_pinned_cap_are_ordinary_memory(gpu, rng, monkeypatch):
    monkeypatch.setattr(registry.named(gpu).transfers.results, "capacity", 0)
    a = rng.random((700, 700))
    before = gw.memory_info()["pinned_in_use"]
    result = gw.to_device(a, device=gpu).to_numpy()
    assert gw.memory_info()["pinned_in_use"] <= before
    assert_same(result, a)


@pytest.mark.parametrize("length", [3, 100_000])
def test_a_result_can_be_locked_and_unlocked(device, length):
    ones = np.ones(length)
    for result in gw.convolve(ones, [1.0], device=device), gw.fft.fft(ones, device=device):
        result.flags.writeable = False
        result.flags.writeable = True
        result[0] = 7
        assert result[0] == 7


@pytest.mark.parametrize("refusal", [gw.DeviceError("operation not supported"), MemoryError()])
def test_a_gpu_that_cannot_lock_pages(gpu, rng, monkeypatch, refusal):
    asked = []

    def refuse(*arguments):
        asked.append(arguments)
        raise refusal

    gw.free_memory()
    with monkeypatch.context() as patch:
        patch.setattr(_core, "pin", refuse)
        patch.setattr(_core, "unpin", refuse)
        for shape in (3, 5), (3000, 2001), (700, 700):
            a = rng.random(shape)
            assert_same(gw.to_device(a, device=gpu).to_numpy(), a)
        gw.free_memory()
    assert len(asked) == 1
    kept = gw.to_device(a, device=gpu).to_numpy()
    assert gw.memory_info()["pinned_in_use"] >= kept.nbytes
