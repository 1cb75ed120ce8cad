import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gridwave as gw
from gridwave import _core
from gridwave._runtime import cufft as fft_plans
from gridwave._runtime import registry
from gridwave._runtime.cpu import HOST
from gridwave._runtime.pool import Pool, block_size

from ..arrays import assert_same


def test_free_memory_empties_the_caches_and_spares_live_arrays(device):
    gc.collect()
    gw.free_memory()
    start = gw.memory_info()
    assert not any(nbytes for key, nbytes in start.items() if key.endswith("cached"))
    alive = gw.full((400, 400), 2.0, device=device)
    result = alive.to_numpy()
    assert sum(gw.memory_info().values()) >= sum(start.values()) + 2 * result.nbytes
    for n in range(100, 200):
        gw.fft.rfft(np.ones(50), n, device=device)
    gw.free_memory()
    assert_same(alive, result)
    del alive, result
    gw.free_memory()
    assert gw.memory_info() == start


def test_a_refusal_by_the_system_is_a_memory_error(device):
    with pytest.raises(MemoryError):
        _core.allocate(registry.named(device).handle, 2**60)
    assert_same(gw.full(2, 1.0, device=device), [1.0, 1.0])


def test_scipys_memory_counts_before_a_cpu_fft_starts(monkeypatch):
    monkeypatch.setattr(HOST.memory, "capacity", HOST.memory.usage()[0] + 10 * 2**20)
    with pytest.raises(MemoryError, match="cannot allocate"):
        gw.fft.rfft([1.0], 2**20, device="cpu")  # the padded input alone would fit


class CountedHeap:
    def __init__(self, limit):
        self.limit, self.blocks, self.last = limit, {}, 0

    def allocate(self, size):
        if sum(self.blocks.values()) + size > self.limit:
            raise MemoryError
        self.last += 1
        self.blocks[self.last] = size
        return self.last

    def release(self, ptr, size):
        assert self.blocks.pop(ptr) == size


def test_pool_evicts_the_oldest_blocks_past_its_cap():
    heap = CountedHeap(10**6)
    pool = Pool("test", heap.allocate, heap.release, capacity=10**6, cache_cap=4096)
    for size in (1024, 2048, 8192, 1536):
        pool.take(size)
    assert sorted(heap.blocks.values()) == [1536, 2048]
    assert pool.usage() == (0, 3584)
    assert pool.take(2048).ptr == 2


def test_caches_give_way_before_an_allocation_fails():
    heap = CountedHeap(8192)
    pool = Pool("test", heap.allocate, heap.release, capacity=10**6, cache_cap=10**6)
    other_cache = heap.allocate(2048)
    pool.on_shortage.append(lambda: heap.blocks.pop(other_cache, None))
    pool.take(4096)
    held = pool.take(8192)
    with pytest.raises(MemoryError, match="cannot allocate"):
        pool.take(256)
    assert pool.usage() == (held.size, 0)


def test_a_shared_block_is_reused_only_after_other_libraries_have_finished():
    heap, waits = CountedHeap(10**6), []
    pool = Pool("test", heap.allocate, heap.release, 10**6, 10**6, lambda: waits.append(1))
    pool.take(256)
    pool.take(256).shared = True
    assert not waits
    for _ in range(2):
        assert (pool.take(256).ptr, waits) == (1, [1])


def test_no_block_outlives_its_generation():
    heap = CountedHeap(10**6)
    pool = Pool("test", heap.allocate, heap.release, capacity=10**6, cache_cap=10**6)
    live = pool.take(256)
    pool.take(256)
    pool.generation += 1
    del live
    assert pool.take(256).ptr == 3
    assert list(heap.blocks) == [3]


def test_pool_keeps_a_bounded_number_of_blocks():
    heap = CountedHeap(10**6)
    pool = Pool("test", heap.allocate, heap.release, capacity=10**6, cache_cap=10**6)
    blocks = [pool.take(256) for _ in range(300)]
    while blocks:
        blocks.pop(0)
    assert list(heap.blocks) == list(range(45, 301))
    assert pool.usage() == (0, 256 * 256)


@pytest.mark.parametrize("nbytes", [2**20, 2**70])
def test_a_refusal_counts_only_the_blocks_in_use(nbytes):
    heap = CountedHeap(2**19)
    pool = Pool("test", heap.allocate, heap.release, capacity=2**30, cache_cap=0)
    held = pool.take(2**19)
    with pytest.raises(MemoryError, match=r"is using 0\.000488 GiB"):
        pool.take(nbytes)
    assert pool.usage() == (held.size, 0)


def test_a_block_is_released_while_an_exception_is_on_its_way():
    heap = CountedHeap(10**6)
    pool = Pool("test", heap.allocate, heap.release, capacity=10**6, cache_cap=0)
    with pytest.raises(TypeError, match="Block"):
        len(pool.take(256))
    assert not heap.blocks


def test_an_allocation_waits_for_memory_that_another_thread_is_releasing():
    heap, releasing, refused = CountedHeap(256), threading.Event(), threading.Event()

    def release(ptr, size):
        releasing.set()
        assert refused.wait(60)
        heap.release(ptr, size)

    pool = Pool("test", heap.allocate, release, capacity=10**6, cache_cap=0)
    pool.on_shortage.append(refused.set)
    with ThreadPoolExecutor(1) as other_thread:
        other_thread.submit([pool.take(256)].clear)
        assert releasing.wait(60)
        assert pool.take(256).ptr == 2


def test_blocks_waste_little():
    for nbytes in [1, 255, 257, 5000, 10**6 + 1, 2**30 + 1, 70 * 10**9]:
        assert 0 <= block_size(nbytes) - nbytes < min(max(nbytes / 8, 256), 2**24)


def test_plan_cache_keeps_the_most_recently_used(monkeypatch):
    made, destroyed = [], []
    monkeypatch.setattr(fft_plans.libraries, "load", lambda name, handle: "mock")
    monkeypatch.setattr(
        _core, "plan_fft", lambda _, s: made.append(s.lengths[0]) or (s.lengths[0], 0)
    )
    monkeypatch.setattr(_core, "destroy_fft", lambda _, plan: destroyed.append(plan))
    monkeypatch.setattr(_core, "run_fft", lambda *arguments: None)
    plans, data = fft_plans.FftPlans(HOST), HOST.borrow(np.zeros(1))

    def run(length):
        shape = fft_plans.FftShape(_core.FFT_REAL, (length,), 1, False)
        plans.run(HOST.handle, (data, data), shape)

    lengths = list(range(1, fft_plans.MOST_PLANS + 1))
    for length in [*lengths, 1, 100, 1]:
        run(length)
    assert (made, destroyed) == ([*lengths, 100], [2])
    half = fft_plans.MOST_SAMPLES // 2
    for length in (half, half + 1):
        run(length)
    assert sorted(destroyed) == made[:-1]
    plans.clear()
    assert sorted(destroyed) == made


def test_a_shortage_spares_the_plan_that_is_running(monkeypatch):
    destroyed = []
    plans, data = fft_plans.FftPlans(HOST), HOST.borrow(np.zeros(1))
    monkeypatch.setattr(fft_plans.libraries, "load", lambda name, handle: "mock")
    monkeypatch.setattr(_core, "plan_fft", lambda _, shape: (shape.lengths[0], 0))
    monkeypatch.setattr(_core, "destroy_fft", lambda _, plan: destroyed.append(plan))
    monkeypatch.setattr(_core, "run_fft", lambda *arguments: plans.clear())
    for length, gone in (1, []), (2, [1]):
        shape = fft_plans.FftShape(_core.FFT_REAL, (length,), 1, False)
        plans.run(HOST.handle, (data, data), shape)
        assert destroyed == gone
