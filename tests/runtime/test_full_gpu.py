"""Another library fills the GPU. These need it to themselves."""

import ctypes
import importlib.util
import subprocess
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import gridwave as gw
from gridwave._runtime import registry

from ..conftest import usable
from ..processes import driver, free_gpu_memory, run_alone, run_python
from ..reference import assert_close

pytestmark = [pytest.mark.large, pytest.mark.alone]
MIB, GIB = 2**20, 2**30


class OtherLibrary:
    """Allocates by the driver, in the context that all libraries share."""

    def __init__(self, device):
        self.device, self.blocks, context = device, [], ctypes.c_void_p()
        assert driver().cuInit(0) == 0
        assert driver().cuDevicePrimaryCtxRetain(ctypes.byref(context), int(device[5:])) == 0
        assert driver().cuCtxSetCurrent(context) == 0

    def take(self, nbytes):
        block = ctypes.c_uint64()
        if taken := driver().cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(nbytes)) == 0:
            self.blocks.append(block)
        return taken

    def fill(self):
        while free_gpu_memory(self.device) > 2 * GIB and self.take(GIB):
            pass
        while self.take(2 * MIB):
            pass

    def release(self, blocks):
        for _ in range(blocks):
            assert driver().cuMemFree_v2(self.blocks.pop()) == 0


def kinds_of_work():
    a, x = np.random.default_rng(0).random((64, 64)), np.arange(64) * 1e-5
    planes = gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, 0.01))
    fine = np.arange(300) * 2e-6
    wide = gw.Plane(fine, fine, tilt_x=0.3), gw.Plane(fine, fine, origin=(0, 0, 0.1))
    mesh, prices = gw.particles.Mesh((8, 8), 0, 1), gw.jump.sinh_grid(100, 64)

    def scattered(**on):
        target = np.zeros(3, "f4")
        gw.scatter_add(target, [0, 0, 2], 1, **on)
        return target.astype(float)

    def screen(method):
        return lambda **on: gw.accumulate_screen(a, *planes, 1e-6, method=method, tol=1e-11, **on)

    def arithmetic(work):
        return lambda **on: work(gw.numpy.asarray(a, **on)).to_numpy()

    with_cupy = {
        "operators": arithmetic(lambda d: d * d + 1),
        "reduction": arithmetic(lambda d: d.sum()),
        "sort": arithmetic(gw.numpy.sort),
        "matrix product": arithmetic(lambda d: d @ d),
        "solve": arithmetic(lambda d: gw.numpy.linalg.solve(d, d[0])),
    }
    return (with_cupy if importlib.util.find_spec("cupy") else {}) | {
        "transposed upload": lambda **on: gw.to_device(a.T, **on).to_numpy(),
        "rfft": lambda **on: gw.fft.rfft(a, **on),
        "MertonJump": lambda **on: gw.jump.MertonJump(prices, prices, 1, (0, 0), (1, 1), 0, **on)(
            a
        ),
        "deposit": lambda **on: mesh.deposit(a[:, :2], **on),
        "gather": lambda **on: mesh.gather(a[:8, :8], a[:, :2], **on),
        "locate": lambda **on: gw.particles.locate(a[:, :2], 0.125, **on)[1],
        "accelerations": lambda **on: gw.particles.accelerations(a[:, :3], **on),
        "scatter_add": scattered,
        "convolve": lambda **on: gw.convolve(a, a[:3, :3], method="direct", **on),
        "interpolate": lambda **on: gw.interpolate(x, x, a, x[1:] - 3e-6, x[1:], **on),
        "prime fft": lambda **on: gw.fft.fft(a, 1009, **on),
        "direct sum": screen("direct"),
        "separable sum": screen("separable"),
        "butterfly": lambda **on: gw.accumulate_screen(
            np.resize(a, wide[0].shape), *wide, 1e-6, method="butterfly", tol=1e-11, **on
        ),
        "sum by FFT": screen("fft"),
    }


def assert_right(result, work):
    gw.assert_matches(result, work(device="cpu"), rtol=1e-9)


def prepare(device, state):
    other = OtherLibrary(device)
    if state != "unopened":
        gw.to_device([1.0], device=device)
    if state == "with small blocks":  # so that the work gets past allocating, to its first kernel
        pool = registry.named(device).memory
        blocks = [pool.take(256 << n) for n in range(14) for _ in range(6)]
        blocks.clear()
    return other


def fail_and_recover(device, state):
    other = prepare(device, state)
    for work in kinds_of_work().values():
        other.fill()
        with pytest.raises(MemoryError):
            work(device=device)
    other.release(len(other.blocks))
    for work in kinds_of_work().values():
        assert_right(work(device=device), work)


@pytest.mark.parametrize("state", ["unopened", "open", "with small blocks"])
def test_each_first_call_raises_and_works_once_there_is_room(state):
    run_alone(fail_and_recover, usable("cuda"), state)


def recover_by_degrees(device):
    """On the way, the shortage strikes at every step of a call."""
    other = prepare(device, "open")
    for name, work in kinds_of_work().items():
        other.fill()
        for attempt in count():
            try:
                result = work(device=device)
                break
            except MemoryError:
                assert attempt < 250, name
                other.release(1)
        assert_right(result, work)


def test_any_shortage_is_a_memory_error():
    run_alone(recover_by_degrees, usable("cuda"))


def work_beside_a_large_cache(device):
    other = prepare(device, "open")
    for work in kinds_of_work().values():
        prepare(device, "with small blocks")
        registry.named(device).memory.take(2 * GIB)
        other.fill()
        assert_right(work(device=device), work)
        other.release(len(other.blocks))


def test_the_cache_gives_way_to_a_first_call():
    run_alone(work_beside_a_large_cache, usable("cuda"))


def fill_with_results(device):
    import cupy

    other, d = prepare(device, "open"), gw.numpy.ones(GIB // 8, device=device)
    assert (d + 1)[-1] == 2
    gw.free_memory()
    cupy.empty(4 * GIB, "u1")  # which stays in CuPy's own cache
    registry.named(device).memory.take(4 * GIB)
    other.fill()
    results = [d + 1 for _ in range(7)]
    assert cupy.get_default_memory_pool().total_bytes() == 0
    with pytest.raises(MemoryError, match="cannot allocate"):
        results += [d + 1 for _ in range(2)]
    del results[1:]
    assert gw.numpy.sort(results[0] * d)[-1] == 2


def test_arithmetic_empties_both_caches_then_raises_and_recovers():
    device = usable("cuda")
    pytest.importorskip("cupy")
    run_alone(fill_with_results, device)


@contextmanager
def filled_by_another_process(device):
    script = (
        f"from {__name__} import *; OtherLibrary({device!r}).fill(); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": Path(__file__).parents[2]}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        assert process.stdout.readline() == b"\n"
        yield
        process.communicate(b"\n")


def open_a_full_gpu(device):
    with filled_by_another_process(device), pytest.raises(MemoryError, match="filled"):
        gw.fft.fft([1, 2], device=device)
    assert_close(gw.fft.fft([1, 2], device=device), np.array([3, -1 + 0j]))


def test_a_gpu_with_no_room_for_a_context():
    run_alone(open_a_full_gpu, usable("cuda"))


def test_a_gpu_too_full_to_open_gives_both_errors_and_opens_later():
    script = """
        import pytest
        from unittest import mock
        from gridwave import _core
        from gridwave._runtime import registry

        registry._gpus = [(_core.CPU_TABLE, 0)]
        with mock.patch.object(_core, "open_device", side_effect=MemoryError):
            for name in "cuda", "cuda:0":
                with pytest.raises(MemoryError, match="other programs have filled") as caught:
                    gw.zeros(1, device=name)
                assert isinstance(caught.value, gw.DeviceError)
            print(gw.zeros(1).device)
        print(gw.zeros(1).device)
    """
    assert run_python(script, GRIDWAVE_DEVICE="").split() == ["cpu", "cuda:0"]
