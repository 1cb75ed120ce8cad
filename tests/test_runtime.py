import gc
import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gridwave as gw
from gridwave import _core
from gridwave._demo import jobs
from gridwave._runtime import fft_plans, registry
from gridwave._runtime.cpu import HOST
from gridwave._runtime.pool import Pool, block_size

from .arrays import assert_same
from .reference import relative_error


def run_python(script, **environment):
    command = [
        sys.executable,
        "-c",
        "import numpy as np, gridwave as gw\n" + textwrap.dedent(script),
    ]
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    assert "Exception ignored" not in done.stderr
    return done.stdout


def test_devices_lists_the_cpu_first_and_only_what_works():
    assert gw.devices()[0] == "cpu"
    for name in gw.devices():
        assert gw.zeros(1, device=name).device == name


def test_choice_of_device(monkeypatch):
    monkeypatch.delenv("GRIDWAVE_DEVICE", raising=False)
    assert gw.zeros(1).device == gw.devices()[:2][-1]
    monkeypatch.setenv("GRIDWAVE_DEVICE", "mock")
    assert gw.zeros(1).device == "mock"
    on_cpu = gw.zeros(4, device="cpu")
    assert gw.fft.rfft(on_cpu).device == "cpu"
    assert gw.fft.rfft(on_cpu, device="mock").device == "mock"
    with pytest.raises(ValueError, match="cpu and mock; choose one"):
        gw.fft.rfft(on_cpu, out=gw.zeros(3, complex))


def test_bad_device(monkeypatch):
    with pytest.raises(ValueError, match="'cpu', 'cuda' or 'cuda:N', not 'gpu'"):
        gw.zeros(1, device="gpu")
    with pytest.raises(TypeError, match="device must be"):
        gw.zeros(1, device=0)
    with pytest.raises(gw.DeviceError, match="cannot use 'cuda:99': "):
        gw.zeros(1, device="cuda:99")
    monkeypatch.setenv("GRIDWAVE_DEVICE", "CUDA")
    with pytest.raises(ValueError, match="GRIDWAVE_DEVICE must be"):
        gw.zeros(1)


def test_a_build_without_nvcc_says_so():
    script = """
        import sys
        sys.modules["gridwave._cuda"] = None
        print(gw.devices(), gw.zeros(1).device)
        try:
            gw.zeros(1, device="cuda")
        except RuntimeError as error:
            print(error)
    """
    output = run_python(script, GRIDWAVE_DEVICE="")
    assert "['cpu'] cpu" in output
    assert "built without nvcc" in output


def test_import_loads_nothing_heavy():
    script = "import sys; print({'scipy', 'h5py', 'cuda', 'gridwave._cuda'} & set(sys.modules))"
    assert run_python(script).strip() == "set()"


def test_threads():
    gw.set_num_threads(5)
    assert gw.get_num_threads() == 5
    for bad in (0, -1, 1.5, 10**6):
        with pytest.raises(ValueError, match="n must be"):
            gw.set_num_threads(bad)
    assert run_python("print(gw.get_num_threads())", GRIDWAVE_NUM_THREADS="3") == "3\n"
    default = run_python("print(gw.get_num_threads())", GRIDWAVE_NUM_THREADS="")
    assert int(default) == len(os.sched_getaffinity(0))


def test_calls_from_several_threads(device):
    source, screen, path = jobs.focus(24, 20)

    def work(seed):
        a = np.random.default_rng(seed).random((300, 400))
        assert_same(gw.to_device(a, device=device), a)
        assert relative_error(gw.fft.rfft2(a, device=device), np.fft.rfft2(a)) < 1e-13
        return gw.accumulate_screen(a[:24, :24], source, screen, 8e-7, path=path, device=device)

    with ThreadPoolExecutor(6) as pool:
        for seed, result in enumerate(list(pool.map(work, range(12)))):
            assert_same(result, work(seed))


@pytest.mark.large
def test_a_forked_child_and_a_clean_exit(real_device):
    script = """
        import os, sys
        gw.set_num_threads(3)
        kept = gw.full((600, 600), 1.0)
        result = kept.to_numpy()
        if os.fork() == 0:
            result[...] = 2
            print("child", gw.to_device(result, device="cpu").to_numpy().min())
            try:
                kept.to_numpy()
            except gw.DeviceError as error:
                print(error)
            del kept, result
            gw.free_memory()
            sys.exit()
        print("parent", os.wait()[1], result.max(), kept.to_numpy().max())
    """
    output = run_python(script, GRIDWAVE_DEVICE=real_device)
    assert "child 2.0" in output
    assert "parent 0 1.0 1.0" in output
    assert ("'spawn'" in output) == (real_device != "cpu")


def test_free_memory_empties_the_caches_and_spares_live_arrays(device):
    gc.collect()
    gw.free_memory()
    start = gw.memory_info()
    assert not any(nbytes for key, nbytes in start.items() if key.endswith("cached"))
    alive = gw.full((400, 400), 2.0, device=device)
    result = alive.to_numpy()
    assert sum(gw.memory_info().values()) >= sum(start.values()) + 2 * result.nbytes
    for n in range(100, 140):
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
    pool.give_way.append(lambda: heap.blocks.pop(other_cache, None))
    pool.take(4096)
    held = pool.take(8192)
    with pytest.raises(MemoryError, match="cannot allocate"):
        pool.take(256)
    assert pool.usage() == (held.size, 0)


def test_blocks_waste_little():
    for nbytes in [1, 255, 257, 5000, 10**6 + 1, 2**30 + 1, 70 * 10**9]:
        assert 0 <= block_size(nbytes) - nbytes < min(max(nbytes / 8, 256), 2**24)


def test_plan_cache_keeps_the_most_recently_used(monkeypatch):
    made, destroyed = [], []
    monkeypatch.setattr(fft_plans, "load_cufft", lambda handle: "mock")
    monkeypatch.setattr(_core, "plan_fft", lambda _, s: made.append(s.length) or (s.length, 0))
    monkeypatch.setattr(_core, "destroy_fft", lambda _, plan: destroyed.append(plan))
    monkeypatch.setattr(_core, "run_fft", lambda *arguments: None)
    plans, data = fft_plans.FftPlans(HOST), HOST.borrow(np.zeros(1))
    lengths = list(range(1, fft_plans.MOST_PLANS + 1))
    for length in [*lengths, 1, 100, 1]:
        plans.run(fft_plans.FftShape(_core.FFT_REAL, length, 1, False), data, data)
    assert (made, destroyed) == ([*lengths, 100], [2])
    plans.clear()
    assert sorted(destroyed) == made
