"""Ctrl-C or a timeout, wherever it lands, ends the call and spoils nothing.

The benchmark times the answer.
"""

import ctypes
import gc
import itertools
import operator
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import numpy as np
import pytest

import gridwave as gw
from gridwave import _core
from gridwave._ops.threads import run_in_threads
from gridwave._runtime import registry
from gridwave._runtime.fork_guard import FORK_GUARD, call_fork_safe

from ..arrays import assert_same
from ..processes import run_alone
from ..reference import assert_close, complex_noise

pytestmark = pytest.mark.large


def interrupted_at(point, work, number=signal.SIGINT):
    """Whether the work had that many points at which Python answers a signal."""
    passed, sent = itertools.count(), []

    def watch(frame, event, argument):
        is_generator = frame.f_code.co_flags & 0x20  # closing one is a call that answers nothing
        if (event == "c_return" or (event == "call" and not is_generator)) and (
            next(passed) == point
        ):
            sent.append(True)
            signal.raise_signal(number)

    try:
        sys.setprofile(watch)
        try:
            work()
        finally:
            sys.setprofile(None)
        os.getpid()
    except KeyboardInterrupt:
        return True
    assert not sent, f"the interrupt at point {point} was lost"
    return False


def small_jobs(device):
    rng, x = np.random.default_rng(0), np.arange(12) * 1e-5
    source, screen = gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, 0.1))
    field, bodies = complex_noise(rng, 12, 12), rng.random((40, 3))
    resident, prices = gw.to_device(field, device=device), gw.jump.sinh_grid(1, 12)
    plan = gw.ScreenPlan(source, screen, 1e-6, kernel="spherical", method="fft", device=device)
    jump = gw.jump.MertonJump(prices, prices, 1, (0, 0), (0.1, 0.1), 0, device=device)
    return [
        lambda: gw.accumulate_screen(field, source, screen, 1e-6, method="direct", device=device),
        lambda: plan(field),
        lambda: gw.fft.rfft2(field.real, (20, 20), device=device),
        lambda: gw.fft.fft(resident, device="cpu").to_numpy(),
        lambda: gw.convolve(resident, field[:2, :2], "circular").to_numpy(),
        lambda: gw.matlab.ifft2(gw.matlab.fft2(field.real, device=device), device=device),
        lambda: jump(field),
        lambda: gw.particles.Mesh((4, 4, 4), 0, 1).deposit(bodies, device=device),
        lambda: gw.particles.accelerations(bodies, device=device),
        lambda: abs(gw.numpy.fft.fft(resident[1:] * field[0])).sum(0).to_numpy(),
        lambda: gw.free_memory() or gw.to_device(field, device=device).to_numpy(),
    ]


def bytes_in_use():
    gc.collect()
    return {key: value for key, value in gw.memory_info().items() if key.endswith("in_use")}


def interrupt_everywhere(device, number):
    signal.signal(number, signal.default_int_handler)
    with ThreadPoolExecutor(1) as other_thread:  # which would wait for any lock left held
        for job in small_jobs(device):
            expected = job()
            before, point = bytes_in_use(), 0
            while interrupted_at(point, job, number):
                assert not FORK_GUARD._inside
                assert_same(other_thread.submit(job).result(timeout=60), expected)
                point += 1 if device == "mock" else 7
            assert point > 20
            assert bytes_in_use() == before


@pytest.mark.parametrize("name", ["SIGINT", "SIGALRM"])
def test_an_interrupt_at_any_point_leaves_the_library_usable(device, name):
    run_alone(interrupt_everywhere, device, int(getattr(signal, name)))


def interrupt_the_last_wait():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    card, events = registry.named("mock"), []
    a = gw.full(8, 1.0, device="mock")
    launch = card.launch
    card.launch = lambda *arguments: (events.append("kernel"), launch(*arguments))
    card.synchronize = lambda: events.append("wait")
    gw.convolve(a, a)
    for point in itertools.count():
        events.clear()
        was_interrupted = interrupted_at(point, lambda: gw.convolve(a, a))
        assert "kernel" not in events[-1:]
        if not was_interrupted:
            break


def test_an_interrupted_call_still_waits_for_its_kernels():
    run_alone(interrupt_the_last_wait)


def time_out_again_and_again(device):
    def time_out(*_):
        raise TimeoutError

    signal.signal(signal.SIGALRM, time_out)
    rng, a = np.random.default_rng(0), np.arange(64.0)
    expected, before = gw.convolve(a, a[:3], device=device).copy(), bytes_in_use()
    with ThreadPoolExecutor(1) as other_thread:
        for delay in rng.uniform(1e-5, 5e-4, 3000):
            with suppress(TimeoutError):
                signal.setitimer(signal.ITIMER_REAL, delay)
                for _ in range(100_000):
                    gw.convolve(a, a[:3], device=device)
                raise AssertionError("a timeout was lost")
            usable = other_thread.submit(gw.convolve, a, a[:3], device=device)
            assert_same(usable.result(timeout=60), expected)
        del usable
    assert bytes_in_use() == before


def test_real_timeouts_leave_the_library_usable(device):
    run_alone(time_out_again_and_again, device)


def signal_just_before_a_finaliser(number):
    """No Python code runs between the signal and the end of the array."""

    def fail(*_):
        raise TimeoutError

    def signal_then_drop(arrays):
        list(map(operator.call, [partial(ctypes.CDLL(None)["raise"], number), arrays.clear]))
        os.getpid()

    signal.signal(number, fail)
    time.sleep(0.02)  # a real-time signal's handler is noticed at the clock's next tick
    before = bytes_in_use()
    with pytest.raises(TimeoutError):
        signal_then_drop([gw.zeros(3, device="cpu")])
    assert bytes_in_use() == before


@pytest.mark.parametrize("name", ["SIGINT", "SIGALRM", "SIGTERM", "SIGRTMIN"])
def test_no_handlers_exception_is_swallowed_by_a_finaliser(name):
    run_alone(signal_just_before_a_finaliser, int(getattr(signal, name)))


def interrupt_additions(device):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    x = np.arange(4) * 1e-5
    planes = gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, 0.1))
    plan = gw.ScreenPlan(*planes, 1e-6, kernel="spherical", device=device)
    fields = {"Ex": np.ones((4, 4)), "Ey": np.eye(4)}
    sums = np.zeros((2, 4, 4), ">c16")
    for add in (
        lambda: plan(fields, add_to=dict(zip(fields, sums, strict=True))),
        lambda: gw.scatter_add(sums, [0, 1, 1], 1j, device=device),
    ):
        add()
        whole, outcomes = sums.copy(), set()
        for point in itertools.count():
            sums[...] = 0
            if not interrupted_at(point, add):
                break
            outcomes.add("none" if not sums.any() else "all" if (sums == whole).all() else "some")
        assert outcomes == {"none", "all"}
        sums[...] = 0


def test_an_interrupted_addition_adds_all_or_nothing(device):
    run_alone(interrupt_additions, device)


def interrupt_a_long_sum(device):
    """Left alone, it would outlast the test's patience on any machine."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    x = np.arange(4096) * 1e-6
    source, screen = gw.Plane(x, x), gw.Plane(x, x, origin=(0, 0, 1))
    field = np.broadcast_to(1.0, source.shape)
    threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        gw.accumulate_screen(field, source, screen, 1e-6, method="direct", device=device)
    one_wave = gw.accumulate_screen(1, [0, 0, 0], [0, 0, 2], 0.5, device=device)
    assert one_wave == pytest.approx(0.5, abs=1e-15)


def test_a_real_signal_ends_a_long_sum(real_device):
    run_alone(interrupt_a_long_sum, real_device)


def interrupt_a_wait(gpu):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    taken, finished = threading.Event(), threading.Event()

    def occupy():
        with registry.named(gpu):
            taken.set()
            finished.wait()

    threading.Thread(target=occupy, daemon=True).start()
    taken.wait()
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        gw.fft.rfft([1, 2], device=gpu)
    finished.set()
    assert gw.fft.rfft([1, 2], device=gpu).tolist() == [3, -1]


def test_waiting_for_another_threads_call_can_be_interrupted(gpu):
    run_alone(interrupt_a_wait, gpu)


def interrupt_a_long_transform():
    """SciPy is held up until the interrupt has been answered, and then overwrites its input."""
    from gridwave._ops.transforms import cpu

    signal.signal(signal.SIGINT, signal.default_int_handler)
    answered, finished = threading.Event(), threading.Event()

    def held_up(array, sizes, axes, norm, overwrite, workers):
        assert overwrite
        os.kill(os.getpid(), signal.SIGINT)
        assert answered.wait(60)
        array[...] = np.nan
        finished.set()

    a, out = np.ones(2**20 + 1, complex), np.zeros(2**20 + 1, complex)
    usual, cpu._UNSCALED[cpu.COMPLEX] = cpu._UNSCALED[cpu.COMPLEX], (held_up, "backward")
    with pytest.raises(KeyboardInterrupt):
        gw.fft.fft(a, out=out, device="cpu")
    cpu._UNSCALED[cpu.COMPLEX] = usual
    spectrum = gw.fft.fft(a, device="cpu")
    answered.set()
    assert finished.wait(60)
    assert_close(spectrum, np.fft.fft(a))
    assert (a == 1).all()
    assert not out.any()


def test_a_long_transform_is_left_behind_and_writes_nothing_later():
    run_alone(interrupt_a_long_transform)


def interrupt_shared_slabs():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    begun, ended, sent = [], [], threading.Event()

    def work(slab):
        begun.append(slab)
        if threading.current_thread() is threading.main_thread():
            signal.raise_signal(signal.SIGINT)
            sent.set()
        assert sent.wait(60)
        time.sleep(0.01)
        ended.append(slab)

    with pytest.raises(KeyboardInterrupt):
        run_in_threads(work, range(1000), 3)
    assert threading.active_count() == 1
    assert sorted(begun) == sorted(ended)
    assert len(ended) < 1000


def test_shared_slabs_stop_at_an_interrupt_and_none_is_left_running():
    run_alone(interrupt_shared_slabs)


def test_a_handlers_runtime_error_does_not_repeat_a_transform(monkeypatch):
    from gridwave._ops.transforms import cpu

    calls = []

    def interrupted(*arguments):
        calls.append(arguments)
        raise RuntimeError("timed out")

    monkeypatch.setitem(cpu._UNSCALED, cpu.COMPLEX, (interrupted, "backward"))
    with pytest.raises(RuntimeError, match="timed out"):
        gw.fft.fft(np.ones((4, 100_000), complex), device="cpu")
    assert len(calls) == 1


def test_an_error_in_a_long_library_call_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        call_fork_safe(lambda: 1 / 0, is_long=True)


def keep_a_users_handler():
    events = []

    def bookkeeping():
        signal.raise_signal(signal.SIGINT)
        events.append("finished")

    signal.signal(signal.SIGINT, lambda *_: events.append("handled"))
    _core.call_uninterrupted(bookkeeping)
    signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _core.call_uninterrupted(bookkeeping)
    assert events == ["finished", "handled", "handled", "finished"]


def test_a_users_own_handler_is_delayed_but_kept():
    run_alone(keep_a_users_handler)
