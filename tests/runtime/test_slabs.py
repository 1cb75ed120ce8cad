"""Work that is cut up, for the sake of Ctrl-C and the progress bar, gives what it gives whole."""

import io
import re
import sys
import threading

import numpy as np
import pytest

import gridwave as gw
from gridwave._frontend import progress_bar
from gridwave._ops.convolution import direct
from gridwave._ops.threads import run_in_threads
from gridwave._ops.transforms import cpu as cpu_fft
from gridwave._ops.transforms import tiny
from gridwave._runtime import registry

from ..arrays import assert_same
from ..particles.particle_reference import accelerations
from ..processes import run_python
from ..reference import assert_close, complex_noise, convolution, relative_error, screen_sum

pytestmark = pytest.mark.usefixtures("small_butterflies")
X = np.arange(40) * 1e-5
SOURCE, SCREEN = gw.Plane(X, X[:33]), gw.Plane(X[:37], X[:18], origin=(0, 0, 0.02))
LENS = gw.lens_path(SOURCE, 0.02)


@pytest.fixture
def tiny_slabs(device, monkeypatch):
    monkeypatch.setattr(registry.named(device), "pairs_per_slab", 2**10)
    monkeypatch.setattr(registry.named(device), "products_per_slab", 2**15)
    return device


@pytest.mark.parametrize("method", ["direct", "atomic", "separable", "fft", "butterfly"])
def test_screen_sums(tiny_slabs, method, rng):
    field, back = complex_noise(rng, 3, *SOURCE.shape), complex_noise(rng, 3, *SCREEN.shape)
    plan = gw.ScreenPlan(
        SOURCE, SCREEN, 1e-6, kernel="spherical", path=LENS, method=method, device=tiny_slabs
    )
    result = plan(field)
    assert relative_error(result, screen_sum(field, SOURCE, SCREEN, 1e-6, LENS)) < 1e-10
    assert np.vdot(result, back) == pytest.approx(np.vdot(field, plan.adjoint(back)), rel=1e-12)


def test_accelerations_leave_out_the_self_term_in_every_slab(tiny_slabs, rng):
    bodies, masses = rng.random((700, 3)), rng.random(700)
    result = gw.particles.accelerations(bodies, masses, device=tiny_slabs)
    assert relative_error(result, accelerations(bodies, masses)) < 1e-14


@pytest.mark.parametrize("shape", [(2, 3), (50, 2), (37, 41)])
def test_jump_products(device, monkeypatch, rng, shape):
    s2, s1 = (gw.jump.sinh_grid(1, n) for n in shape)
    jump = gw.jump.MertonJump(s1, s2, 1, (0, 0), (0.1, 0.2), 0.2, device=device)
    u = rng.random((5, *shape))
    monkeypatch.setattr(registry.named(device), "products_per_slab", 2**60)
    whole = jump(u)
    monkeypatch.setattr(registry.named(device), "products_per_slab", 2**9)
    assert_close(jump(u), whole)


@pytest.mark.parametrize("mode", ["full", "same", "valid", "circular"])
@pytest.mark.parametrize(("shape", "taps"), [((2, 30), (11,)), ((3,), (20,)), ((9, 8), (5, 4))])
def test_parts_of_a_kernel(device, monkeypatch, rng, mode, shape, taps):
    a, kernel = complex_noise(rng, *shape), complex_noise(rng, *taps)
    whole_numbers = rng.integers(-(2**28), 2**28, shape), rng.integers(-(2**28), 2**28, taps)
    for most in (1, 2**13):
        monkeypatch.setattr(direct, "MOST_TILE_PRODUCTS", most)
        for pair in [(a, kernel), (a.real, kernel), (a, kernel.real)]:
            result = gw.convolve(*pair, mode, method="direct", device=device)
            assert_close(result, convolution(*pair, mode))
        result = gw.convolve(*whole_numbers, mode, method="direct", device=device)
        assert_same(result, convolution(*whole_numbers, mode))


@pytest.mark.parametrize("name", ["fftn", "rfftn", "irfftn"])
def test_cpu_transforms(monkeypatch, rng, name):
    monkeypatch.setattr(cpu_fft, "SAMPLES_PER_CALL", 50)
    monkeypatch.setattr(cpu_fft, "SLAB_BYTES", 128)
    monkeypatch.setattr(tiny, "transform_for", lambda *job: None)
    for shape in [(90,), (3, 90), (90, 3), (5, 1, 7, 30)]:
        a = rng.standard_normal(shape)
        assert_close(getattr(gw.fft, name)(a, device="cpu"), getattr(np.fft, name)(a))


@pytest.mark.parametrize("threads", [1, 3, 9])
def test_cpu_transforms_whose_slabs_are_shared_among_threads(monkeypatch, rng, threads):
    gw.set_num_threads(threads)
    monkeypatch.setattr(cpu_fft, "SLAB_BYTES", 4096)
    a, s = rng.standard_normal((301, 700)), (310, 1400)
    spectrum = gw.fft.rfft2(a, s, device="cpu")
    assert_close(spectrum, np.fft.rfft2(a, s))
    assert_close(gw.fft.irfft2(spectrum, s, device="cpu")[:301, :700], a)
    frames = a.reshape(-1, 7, 4)
    assert_close(gw.fft.fft(frames, 9, axis=1, device="cpu"), np.fft.fft(frames, 9, axis=1))


def test_an_error_in_a_shared_slab_reaches_the_caller():
    failed = threading.Event()

    def work(slab):
        if threading.current_thread().name == "gridwave":
            failed.set()
            raise MemoryError
        assert failed.wait(60)

    with pytest.raises(MemoryError):
        run_in_threads(work, range(100), 2)


def test_slabs_are_all_done_when_the_system_refuses_threads(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    done = []
    monkeypatch.setattr(threading.Thread, "start", refuse)
    run_in_threads(done.append, range(9), 4)
    assert done == list(range(9))


@pytest.mark.large
@pytest.mark.parametrize("shape", [(2**23 + 5,), (2, 2**22 + 3), (2051, 2, 2053)])
def test_long_copies(rng, shape):
    a = rng.integers(-128, 128, shape, np.int8)
    assert_same(gw.to_device(a.T[::-1], device="cpu"), a.T[::-1])


class Terminal(io.StringIO):
    def isatty(self):
        return True


def small_sum(device, **options):
    field = np.ones(SOURCE.shape)
    return gw.accumulate_screen(field, SOURCE, SCREEN, 1e-6, path=LENS, device=device, **options)


@pytest.mark.parametrize("method", ["direct", "separable", "fft", "butterfly"])
def test_the_bar_rises_in_small_steps(tiny_slabs, monkeypatch, method):
    steps = []
    monkeypatch.setattr(progress_bar.ProgressBar, "_show", lambda _, done: steps.append(done))
    small_sum(tiny_slabs, method=method)
    rises = np.diff([0, *steps, 1])
    assert 0 < rises.min() <= rises.max() <= 0.5


def test_every_long_sum_takes_progress(device, capsys):
    field, options = np.ones(SOURCE.shape), {"device": device, "progress": True}
    plan = gw.ScreenPlan(SOURCE, SCREEN, 1e-6, kernel="spherical", device=device)
    plan.adjoint(plan(field, progress=True), progress=True)
    gw.propagate(field, SOURCE, SCREEN, 1e-6, **options)
    gw.particles.accelerations(np.eye(3), **options)
    assert_same(small_sum(**options), small_sum(device, progress=False))
    printed = capsys.readouterr()
    finished = ["ScreenPlan", "ScreenPlan", "propagate", "accelerations", "accumulate_screen"]
    assert (printed.out, re.findall(r"(\w+): 100%.*\n", printed.err)) == ("", finished)


@pytest.mark.parametrize(
    ("progress", "stream", "is_long", "in_notebook", "is_shown"),
    [
        (None, Terminal, True, False, True),
        (None, io.StringIO, True, True, True),
        (None, Terminal, False, False, False),
        (None, io.StringIO, True, False, False),
        (False, Terminal, True, True, False),
    ],
)
def test_when_a_bar_appears(monkeypatch, progress, stream, is_long, in_notebook, is_shown):
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr(progress_bar, "LONG_WORK", 0 if is_long else 1e6)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    if in_notebook:
        monkeypatch.setitem(sys.modules, "ipykernel", None)
    small_sum("mock", method="direct", progress=progress)
    assert ("accumulate_screen: " in sys.stderr.getvalue()) == is_shown
    assert "\n" not in sys.stderr.getvalue()


def test_a_failed_sum_does_not_fill_the_bar(capsys):
    with pytest.raises(ValueError, match="tol"):
        small_sum("cpu", tol=2, progress=True)
    assert "100%" not in capsys.readouterr().err


def test_progress_must_be_a_truth_value():
    with pytest.raises(TypeError, match="progress must be True, False or None, not 'no'"):
        small_sum("cpu", progress="no")


def test_a_bar_starts_no_thread_and_leaves_multiprocessing_free():
    script = """
        import io, multiprocessing, sys, threading
        sys.stderr = io.StringIO()
        gw.particles.accelerations(np.eye(3), progress=True, device="cpu")
        multiprocessing.set_start_method("spawn")
        print(threading.active_count())
    """
    assert run_python(script) == "1\n"
