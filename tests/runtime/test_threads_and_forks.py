import os
import sys
import threading
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gridwave as gw
from gridwave._cli.demo import jobs
from gridwave._ops.transforms import cpu as cpu_fft

from ..arrays import assert_same
from ..conftest import usable
from ..processes import current_context, run_alone, run_python
from ..reference import assert_close


def test_eight_threads_at_once(device):
    source, screen, path = jobs.focus(24, 20)
    shared = np.random.default_rng(0).random((64, 70))
    resident, together = gw.to_device(shared, device=device), threading.Barrier(8)

    def work(seed):
        a, s = np.random.default_rng(seed).random((300, 400)), (300 + seed % 8, 512)
        assert_same(gw.to_device(a, device=device), a)
        assert_close(gw.fft.rfft2(a, s, device=device), np.fft.rfft2(a, s))
        assert_close(gw.fft.ifft(resident, 60 + seed), np.fft.ifft(shared, 60 + seed))
        if seed % 7 == 0:
            gw.free_memory()
        return gw.accumulate_screen(a[:24, :24], source, screen, 8e-7, path=path, device=device)

    gw.set_num_threads(3)
    with ThreadPoolExecutor(8, initializer=together.wait) as pool:
        for seed, result in enumerate(list(pool.map(work, range(24)))):
            assert_same(result, work(seed))


def test_threads_share_a_convolver_and_a_jump(device, rng):
    s, grids = gw.jump.sinh_grid(1, 60), rng.random((16, 60, 60))
    jump = gw.jump.MertonJump(s, s, 1, (0, 0), (0.1, 0.2), 0.3, device=device)
    convolver = gw.Convolver(rng.random((9, 9)), (60, 60), "same", method="fft", device=device)

    def work(u):
        return convolver(jump(u))

    with ThreadPoolExecutor(8) as pool:
        assert_same(list(pool.map(work, grids)), list(map(work, grids)))


def test_threads_share_a_mesh(device, rng):
    mesh, bunches = gw.particles.Mesh((6, 5), 0.1, 0.9), rng.random((8, 20_000, 3))

    def work(bunch):
        positions = bunch[:, :2]
        charge = mesh.deposit(positions, bunch[:, 2], outside="drop", device=device)
        masses = mesh.gather(charge, positions, outside="zero", device=device)
        return gw.particles.accelerations(positions[:600], masses[:600], device=device)

    gw.set_num_threads(3)
    with ThreadPoolExecutor(8) as pool:
        assert_same(list(pool.map(work, bunches)), list(map(work, bunches)))


def test_a_threads_current_gpu_is_left_as_it_was():
    device = usable("cuda")

    def work():
        gw.fft.rfft(np.ones((300, 300)), device=device)
        gw.free_memory()
        return current_context()

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(work).result() is None


def in_a_child(check):
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of threads
        child = os.fork()
    if child == 0:
        try:
            check()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        sys.exit()  # through Python's own shutdown, with the parent's arrays alive
    assert os.waitpid(child, 0)[1] == 0


def fork_after_work(device):
    gw.set_num_threads(3)
    x, s = np.random.default_rng(0).random((600, 600)), (700, 700)
    expected, resident = np.fft.rfft2(x, s), gw.to_device(x, device=device)
    results = [gw.fft.rfft2(x, s, device=where) for where in (device, "cpu")]

    def check():
        for result in results:
            assert_close(result, expected)
            result[...] = 0
        results.pop(0)
        assert_close(gw.fft.rfft2(x, s, device="cpu"), expected)
        if device != "cpu":
            for call in (
                resident.to_numpy,
                resident.__dlpack__,
                resident.__neg__,
                lambda: gw.zeros(1, device=device),
            ):
                with pytest.raises(gw.DeviceError, match=r"forked.*'spawn'"):
                    call()
        if device.startswith("cuda"):
            assert gw.devices() == ["cpu"]
        with gw.asynchronous():  # whose end waits for every device that is left
            assert_same(-gw.to_device(x, device="cpu"), -x)
        gw.free_memory()

    in_a_child(check)
    for result in results:
        assert_close(result, expected)
    results.clear()
    assert_close(gw.fft.rfft2(2 * x, s, device=device), 2 * expected)
    assert_same(resident, x)


def fork_after_arithmetic(device):
    """The child leaves as multiprocessing's do. Python's shutdown would unload CuPy's kernels."""
    resident = gw.full(3, 2.0, device=device)
    assert (-resident).sum() == -6

    def check():
        assert (-gw.full(3, 2.0, device="cpu")).sum() == -6
        for call in () if device == "cpu" else (resident.__neg__, resident.sum):
            with pytest.raises(gw.DeviceError, match=r"forked.*'spawn'"):
                call()
        os._exit(0)

    in_a_child(check)
    assert (-resident).sum() == -6


def fork_during_work(device):
    gw.set_num_threads(3)
    x, done = np.random.default_rng(0).random((600, 600)), threading.Event()
    expected, first = np.fft.rfft2(x), gw.fft.rfft2(x, device="cpu")
    cpu_fft.SLAB_BYTES = 2**16

    def work():
        while not done.is_set():
            assert_same(gw.to_device(x, device=device), x)
            for _ in range(4):
                spectrum = gw.fft.rfft2(x, device="cpu")
            gw.fft.fft2(x + 0j, device="cpu")  # in shared slabs
            assert_same(spectrum, first)  # not a norm: a fork would hang NumPy's BLAS

    def check():
        assert_close(gw.fft.rfft2(gw.to_device(x, device="cpu")), expected)
        os._exit(0)  # Python's shutdown would wait for the parent's threads

    with ThreadPoolExecutor(2) as pool:
        workers = [pool.submit(work) for _ in range(2)]
        try:
            for _ in range(40):
                in_a_child(check)
        finally:
            done.set()
        for worker in workers:
            worker.result()


@pytest.mark.large
@pytest.mark.parametrize("scenario", [fork_after_work, fork_after_arithmetic, fork_during_work])
def test_a_forked_child(device, scenario):
    run_alone(scenario, device)


@pytest.mark.large
def test_exit_with_arrays_alive(real_device):
    script = """
        import builtins
        resident = gw.full((600, 600), 1.0)
        spectrum = gw.fft.rfft2(resident)
        cycle = [spectrum, spectrum.to_numpy(), resident[1:], resident.__dlpack__()]
        cycle += [cycle, np.from_dlpack(gw.zeros(9, device="cpu"))]
        builtins.last_to_go = gw.fft.fft(np.ones(10**5)), resident.__dlpack__(max_version=(1, 0))
        print(cycle[1][0, 0].real.round())
    """
    assert run_python(script, GRIDWAVE_DEVICE=real_device) == "360000.0\n"


@pytest.mark.large
def test_exit_while_a_daemon_thread_works(real_device):
    script = """
        import threading
        started = threading.Event()
        def work():
            while True:
                gw.fft.rfft2(np.ones((600, 600)), (700, 700))
                started.set()
        threading.Thread(target=work, daemon=True).start()
        print(started.wait())
    """
    assert run_python(script, GRIDWAVE_DEVICE=real_device) == "True\n"
