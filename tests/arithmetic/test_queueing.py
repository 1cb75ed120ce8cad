"""Work is queued, and yet nothing reads unfinished values."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gridwave as gw
import gridwave.numpy as gnp
from gridwave._runtime import registry

from ..arrays import assert_same
from ..conftest import usable
from ..reference import assert_close


@pytest.fixture
def waits(gpu, monkeypatch):
    """Counts the waits for the stream in a call."""
    card, count = registry.named(gpu), []
    synchronize = card.synchronize
    monkeypatch.setattr(card, "synchronize", lambda: (count.append(1), synchronize()))

    def run(work):
        count.clear()
        work()
        return len(count)

    return run


def arithmetic(d):
    return [
        lambda: gnp.exp(2 * d + d[0]).sum() * d,
        lambda: d.__iadd__(0),
        lambda: d.__setitem__(slice(1, None), d[:-1]),
        lambda: d.__setitem__(d > 5, 0),
        lambda: gnp.fft.ifft2(gnp.fft.fft2(d)).real.astype("f4").copy(),
        lambda: gnp.roll(d @ d, 1) + gnp.zeros_like(d),
        lambda: gw.fuse(lambda x: x * x)(d),
    ]


def test_arithmetic_does_not_wait(gpu, waits):
    d = gw.full((70, 70), 1.0)
    assert {waits(work) for work in arithmetic(d)} == {0}
    assert (waits(gw.synchronize), waits(lambda: gw.synchronize("cpu"))) == (1, 0)


def test_it_does_on_an_array_that_is_shared(gpu, waits):
    d = gnp.ones((70, 70)) * 1
    assert waits(lambda: d.ptr) == waits(d[1].__dlpack__) == 1
    assert min(waits(work) for work in arithmetic(d)) >= 1
    with gw.asynchronous():
        assert waits(lambda: gw.fft.fft(d)) == 1


def test_other_functions_wait_unless_asked_not_to(gpu, waits):
    d, blur = gnp.ones((70, 70)), gw.Convolver(np.ones((3, 3)), (70, 70))
    calls = [lambda: gw.fft.rfft2(d), lambda: blur(d), lambda: gw.to_device(d)]
    assert [waits(call) for call in calls] == [1, 1, 1]

    def queue_all():
        with gw.asynchronous():
            assert [waits(call) for call in calls] == [0, 0, 0]
            with ThreadPoolExecutor(1) as other_thread:
                assert other_thread.submit(waits, calls[0]).result() == 1
            assert waits(lambda: gw.fft.fft(np.ones(4))) >= 1
            with pytest.raises(ValueError, match="outside"):
                gw.particles.Mesh(2, 0, 0.5).deposit(d[0])
            waits(lambda: None)

    assert waits(queue_all) == 1
    assert waits(calls[0]) == 1


def slowly(d):
    """A copy of an array of 2048 x 2048, which is ready some tens of milliseconds later."""
    one = gnp.diag(gnp.ones(len(d)))
    for _ in range(40):
        d = d @ one
    return d


@pytest.fixture
def torch(monkeypatch):
    monkeypatch.setenv("GRIDWAVE_DEVICE", usable("cuda"))
    return pytest.importorskip("torch")


def mix_with_pytorch(torch, first):
    one, side_stream = torch.eye(2048, device="cuda").double(), torch.cuda.Stream()
    torch.cuda.synchronize()

    def late(tensor):
        for _ in range(40):
            tensor = tensor @ one
        return tensor

    for value in range(first, first + 3):  # the first round loads code, which would hide a race
        with torch.cuda.stream(side_stream):
            d = slowly(gnp.full((2048, 2048), float(value)))
            shared = torch.from_dlpack(d)
            assert shared.min().item() == value
            shared.copy_(late(shared + 1))
            doubled = slowly(2 * d)
            shared.zero_()
            assert (doubled.min().item(), doubled.max().item()) == (2 * value + 2,) * 2
            with gw.asynchronous():
                spectrum = gw.fft.rfft(slowly(doubled + late(one * value)))
                assert torch.from_dlpack(spectrum)[5, 0].item() == 2048 * (2 * value + 2) + value
            d += slowly(doubled)
            assert shared.min().item() == 2 * value + 2
            np.negative(slowly(doubled), out=(tensor := torch.empty_like(one)))
            assert tensor.max().item() == -2 * value - 2


@pytest.mark.large
@pytest.mark.parametrize("threads", [1, 4])
def test_mixed_with_pytorch(torch, threads):
    with ThreadPoolExecutor(threads) as pool:
        for job in [pool.submit(mix_with_pytorch, torch, 10 * n + 1) for n in range(threads)]:
            job.result()


def test_the_users_own_cupy_is_left_alone(monkeypatch):
    monkeypatch.setenv("GRIDWAVE_DEVICE", usable("cuda"))
    cupy = pytest.importorskip("cupy")
    stream, allocator = cupy.cuda.Stream(non_blocking=True), cupy.cuda.get_allocator()
    try:
        stream.use()
        theirs = cupy.arange(4.0)
        used = cupy.get_default_memory_pool().used_bytes()
        ours = gnp.sort(gnp.ones(4) * theirs)
        assert cupy.get_default_memory_pool().used_bytes() == used
        assert (cupy.cuda.get_current_stream(), cupy.cuda.get_allocator()) == (stream, allocator)
        assert_same((theirs + cupy.from_dlpack(ours)).get(), 2 * np.arange(4.0))
    finally:
        cupy.cuda.Stream.null.use()


def test_threads_hand_queued_results_to_each_other(device):
    blur, start = gw.Convolver([1, 1], (5000,), "same"), np.arange(5000.0) % 7
    arrays, turn = [gnp.asarray(start + n) for n in range(4)], threading.Barrier(4, timeout=120)

    def work(place):
        with gw.asynchronous():
            for _ in range(20):
                theirs = gnp.fft.ifft(gnp.fft.fft(blur(arrays[place - 1]))).real
                theirs -= theirs.mean()
                turn.wait()
                arrays[place] = theirs / 2 + place
                turn.wait()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    expected = [start + n for n in range(4)]
    for _ in range(20):
        blurred = [np.convolve(expected[n - 1], [1, 1], "same") for n in range(4)]
        expected = [(b - b.mean()) / 2 + n for n, b in enumerate(blurred)]
    assert_close(gnp.stack(arrays), np.array(expected))
