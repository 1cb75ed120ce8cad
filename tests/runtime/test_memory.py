"""Long runs, full devices and huge arrays. The system and the driver do the measuring."""

import gc
import resource
import threading
from contextlib import suppress

import numpy as np
import pytest

import gridwave as gw
import gridwave.numpy as gnp
from gridwave._cli.demo import jobs
from gridwave._runtime import registry

from ..arrays import assert_same
from ..conftest import usable
from ..processes import free_gpu_memory, host_memory, run_alone
from ..reference import assert_close

pytestmark = pytest.mark.large
MIB, GIB = 2**20, 2**30
CUDA = pytest.param("cuda", marks=pytest.mark.alone)  # the driver counts every process's memory


@pytest.fixture(params=["cpu", "mock", CUDA])
def device(request):
    return usable(request.param)


@pytest.fixture(params=["cpu", CUDA])
def real_device(request):
    return usable(request.param)


def mixed_calls(device):
    x, (source, screen, path) = np.random.default_rng(0).random((200, 200)), jobs.focus(8, 8)
    resident, on = gw.to_device(x, device=device), {"device": device}

    def refused(turn):
        with pytest.raises(ValueError, match="out must have shape"):
            gw.fft.rfft(resident, out=np.zeros(3, complex))

    calls = [
        lambda turn: gw.to_device(x[: 100 + turn], **on).to_numpy(),
        lambda turn: gw.fft.rfft2(x, (200, 256), **on),
        lambda turn: gw.fft.irfft(resident[:4], 20 + turn),  # more plans than are kept
        lambda turn: gw.fft.fftn(resident[:16, :16].T),
        lambda turn: gw.fft.rfft_flat(x[:9, :9], (17, 19), **on),
        lambda turn: gw.accumulate_screen(x[:8, :8], source, screen, 8e-7, path=path, **on),
        lambda turn: gw.scatter_add(resident, ([0, 0], [turn, turn]), 1.0),
        lambda turn: resident.copy().__dlpack__(),
        lambda turn: gw.full((turn, 300), 1j, **on),
        refused,
    ]

    def memory_after(rounds):
        for turn in range(rounds):
            for call in calls:
                call(turn % 50)
        return host_memory()[1], free_gpu_memory(device), gw.memory_info()

    host, free, pools = memory_after(200)
    host_later, free_later, pools_later = memory_after(10_000 // len(calls))
    print("growth:", host_later - host, free - free_later)
    assert pools_later == pools
    assert host_later - host < 2 * MIB
    assert free_later >= free


def many_fft_sizes(device):
    def run(sizes):
        for n in sizes:
            gw.fft.rfft(np.ones((64, 50)), n, device=device)
        busy = host_memory()[1], free_gpu_memory(device)
        gw.free_memory()
        return busy, (host_memory()[1], free_gpu_memory(device))

    sizes = range(4000, 8000, 40)
    run(sizes)  # the libraries keep the code that they load
    _, (host, free) = run([])
    (busy_host, _), (host_later, free_later) = run(sizes)
    print("growth:", host_later - host, free - free_later)
    assert not any(gw.memory_info().values())
    assert host_later - host < 16 * MIB < busy_host - host
    assert free_later >= free


def run_out_of_memory(device):
    x, s = np.random.default_rng(0).random((300, 300)), (2000, 2003)
    expected, kept = np.fft.rfft2(x, s), gw.to_device(x, device=device)
    assert_close(gw.fft.rfft2(kept, s), expected)
    if not device.startswith("cuda"):
        resource.setrlimit(resource.RLIMIT_AS, (host_memory()[0] + GIB, resource.RLIM_INFINITY))

    hoard = []
    for size in (4 * GIB, 256 * MIB, 16 * MIB):
        with suppress(MemoryError):
            while True:
                hoard.append(gw.zeros(size, "u1", device=device))
    with pytest.raises(MemoryError, match="cannot allocate"):
        gw.fft.rfft2(kept, s)
    assert_same(kept[:2], x[:2])

    while hoard and hoard.pop().size < GIB:  # each step fails somewhere else, or not at all
        with suppress(MemoryError):
            assert gw.fft.rfft2(kept, s).shape == expected.shape
    hoard.clear()
    assert_close(gw.fft.rfft2(kept, s), expected)


@pytest.mark.parametrize("scenario", [mixed_calls, many_fft_sizes, run_out_of_memory])
def test_memory(device, scenario):
    print(run_alone(scenario, device))


def transform_without_room_for_a_thread():
    a = np.ones(2**20 + 1, complex)
    gw.set_num_threads(1)  # or SciPy's pool takes address space for a stack and a heap on each core
    gw.fft.fft(a[:5000], device="cpu")
    threading.stack_size(GIB)
    resource.setrlimit(resource.RLIMIT_AS, (host_memory()[0] + GIB // 2, resource.RLIM_INFINITY))
    assert gw.fft.fft(a, device="cpu")[0] == pytest.approx(len(a))
    with pytest.raises(MemoryError):
        gw.fft.fft(a, 2**24 + 1, device="cpu")


def transform_without_room_for_scipys_threads():
    a = np.ones((64, 1024))
    gw.set_num_threads(1)
    gw.fft.rfft(a[:8], device="cpu")
    gw.set_num_threads(2)
    resource.setrlimit(resource.RLIMIT_AS, (host_memory()[0] + 4 * MIB, resource.RLIM_INFINITY))
    assert gw.fft.rfft(a, device="cpu")[-1, 0] == 1024


@pytest.mark.parametrize(
    "scenario", [transform_without_room_for_a_thread, transform_without_room_for_scipys_threads]
)
def test_a_limit_on_address_space(scenario):
    run_alone(scenario)


def require_memory(device, nbytes):
    gw.free_memory()
    if registry.named(device).description.memory < nbytes:
        pytest.skip(f"needs {nbytes // GIB} GiB on {device}")


@pytest.mark.alone
@pytest.mark.parametrize("shape", [(2**31 + 1001,), (2**16 + 1, 2**15 + 3)])
def test_more_than_2_to_the_31_elements(real_device, rng, shape):
    require_memory("cpu", 16 * GIB)
    require_memory(real_device, 8 * GIB)
    a = np.resize(rng.integers(256, size=1_000_003, dtype="u1"), shape)
    resident = gw.to_device(a, device=real_device)
    assert np.array_equal(resident.to_numpy(), a)
    assert_same(resident.copy()[-3:], a[-3:])
    assert_same((resident[::-1] + 1)[:3], a[::-1][:3] + 1)
    resident[...] = 7
    assert_same(resident[-3:], np.full_like(a[-3:], 7))


@pytest.mark.parametrize("columns", [3, 100])
def test_more_than_65535_rows(device, rng, columns):
    a = rng.random((70_001, columns))
    resident = gw.to_device(a, device=device)
    assert_same(resident, a)
    assert_same(resident.T.copy(), a.T)
    assert_close(gw.fft.irfft2(gw.fft.rfft2(resident), a.shape), a)


@pytest.mark.alone
def test_an_fft_of_more_than_2_to_the_31_elements(real_device, rng):
    require_memory(real_device, 48 * GIB)
    rows, n, ends = 2**19 + 1, 2**12, slice(None, None, 2**17)
    a = np.resize(rng.integers(-99, 99, 1_000_003, dtype="i1"), (rows, n))
    spectrum = gw.fft.rfft(gw.to_device(a, device=real_device))
    assert_close(spectrum[ends], np.fft.rfft(a[ends].astype(float)))
    assert_close(gw.fft.irfft(spectrum)[ends], a[ends].astype(float))
    del spectrum
    gw.free_memory()


def long_loop():
    u, blur = gnp.ones((32, 32), complex), gw.Convolver(np.ones((3, 3)) / 9, (32, 32), "same")
    turn = gw.fuse(lambda u, angle: u * gnp.exp(1j * angle) / (abs(u).real + 1))

    def memory_after(steps, u):
        with gw.forbid_transfers(), gw.asynchronous():
            for step in range(steps):
                u = gnp.fft.ifft2(gnp.fft.fft2(turn(blur(u), step * 1e-3))) + step % 3
                u[1:] -= u[:-1] / abs(u).max()
                u[abs(u) > 2] = 0
        del u
        gc.collect()
        return host_memory()[1], free_gpu_memory(gw.zeros(1).device), gw.memory_info()

    (host, free, pools), (host_later, free_later, pools_later) = (
        memory_after(n, u) for n in (500, 10_000)
    )
    print("growth:", host_later - host, free - free_later)
    assert pools_later == pools
    assert host_later - host < 2 * MIB
    assert free_later >= free


def test_arithmetic_is_flat_over_ten_thousand_steps(real_device, monkeypatch):
    monkeypatch.setenv("GRIDWAVE_DEVICE", real_device)
    run_alone(long_loop)
