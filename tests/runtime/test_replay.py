"""A device plans a job once, and repeats its launches on other arrays."""

import gc
import weakref

import numpy as np
import pytest
import scipy.signal

import gridwave as gw
from gridwave import _core
from gridwave._frontend.array import as_view, wrap
from gridwave._ops import elementwise
from gridwave._runtime import registry

from ..arrays import LAYOUTS, assert_same
from ..reference import assert_close, complex_noise

JOBS = {
    "rfft2": (lambda a, **on: gw.fft.rfft2(a, (9, 16), **on), lambda a: np.fft.rfft2(a, (9, 16))),
    "fft": (lambda a, **on: gw.fft.fft(a, axis=0, **on), lambda a: np.fft.fft(a, axis=0)),
    "irfft2": (gw.fft.irfft2, np.fft.irfft2),
    "rfft_flat": (
        lambda a, **on: gw.fft.rfft_flat(a, (6, 9), **on),
        lambda a: np.fft.rfft(np.pad(a, [(0, 0), (0, 1)]).ravel()),
    ),
    "direct": (
        lambda a, **on: gw.convolve(a, a, method="direct", **on),
        lambda a: scipy.signal.convolve2d(a, a),
    ),
    "matlab.fft2": (gw.matlab.fft2, np.fft.fft2),
    "matlab.ifft2": (gw.matlab.ifft2, np.fft.ifft2),
    "convolve": (
        lambda a, **on: gw.convolve(a, a, method="fft", **on),
        lambda a: scipy.signal.convolve2d(a, a),
    ),
}


@pytest.mark.parametrize("name", JOBS)
def test_one_shape_with_other_values_layouts_types_and_addresses(device, rng, name):
    ours, theirs = JOBS[name]
    kept = []  # so that no result takes an earlier one's place
    for _ in range(2):
        a = rng.integers(-99, 99, (6, 8)).astype(float)
        off_alignment = gw.to_device(np.r_[0, a.ravel()], device=device)[1:]._view
        for given in [
            *(layout(a) for layout in LAYOUTS.values()),
            a.astype("f4"),
            gw.to_device(a, device=device).copy(),
            wrap(off_alignment.reshaped(a.shape)),
            gw.to_device(a.T, device=device).T,
            gw.to_device(a[::-1, ::-1], device=device)[::-1, ::-1],
            *(gw.to_device(a, device=other) for other in ("cpu", "mock")),
        ]:
            kept.append((ours(given, device=device), theirs(a)))
    for result, expected in kept:
        assert_close(result, expected)


def test_kernels_of_one_shape_keep_their_own_spectra(device, rng):
    a, kernels = complex_noise(rng, 7, 9), complex_noise(rng, 2, 3, 4)
    convolvers = [gw.Convolver(k, a.shape, method="fft", device=device) for k in kernels]
    for convolver, kernel in 2 * list(zip(convolvers, kernels, strict=True)):
        assert_close(convolver(a), scipy.signal.convolve2d(a, kernel))


@pytest.mark.parametrize("mode", ["full", "circular"])
def test_a_recording_keeps_neither_the_arrays_nor_their_values(device, rng, mode):
    a, kernel = complex_noise(rng, 9).copy(), complex_noise(rng, 3).copy()
    first = gw.convolve(a, kernel, mode, method="direct", device=device)
    kernel *= 2
    assert_same(gw.convolve(a, kernel, mode, method="direct", device=device), 2 * first)
    references = weakref.ref(a), weakref.ref(kernel)
    del a, kernel
    assert [reference() for reference in references] == [None, None]


def test_a_job_is_planned_once_until_the_caches_are_emptied(gpu):
    card, planned = registry.named(gpu), []

    def work(out, data, factor):
        planned.append(factor)
        elementwise.scale(out, elementwise.on_device(data, out.device), factor)

    def run(values, factor):
        out = gw.zeros(2, device=gpu)
        with card:
            card.replay(work, (out._view, as_view(values, "values")), factor)
        assert_same(out, np.multiply(values, factor))

    run([1.0, 2.0], 3.0)
    run([5.0, 7.0], 3.0)
    run([5.0, 7.0], 4.0)
    assert planned == [3, 4]
    gw.free_memory()
    run([5.0, 7.0], 4.0)
    assert planned == [3, 4, 4]


def test_a_recording_keeps_its_tables(gpu):
    card = registry.named(gpu)

    def work(out):
        out.device.launch(_core.copy, (out, gw.full(2, 7.0, device=gpu)._view))

    for _ in range(2):
        out, _would_overwrite_it = gw.zeros(2, device=gpu), gw.zeros(2, device=gpu)
        with card:
            card.replay(work, (out._view,))
        assert_same(out, [7.0, 7.0])


def test_scratch_is_held_only_from_its_first_use_to_its_last(gpu):
    card, held = registry.named(gpu), []

    def work(out):
        for scratch in [out.device.empty((1024,), out.dtype) for _ in range(3)]:
            out.device.launch(lambda *_: held.append(card.memory.usage()[0]), (scratch,))

    out = gw.zeros(1, device=gpu)
    gc.collect()
    before = card.memory.usage()[0]
    card.replay(work, (out._view,))
    assert held == 3 * [before + 8192]
    assert card.memory.usage()[0] == before


@pytest.mark.parametrize(
    ("read", "operand", "error"),
    [
        (elementwise.extrema, 0, OverflowError),
        (elementwise.extrema, 1, OverflowError),
        (elementwise.as_numpy, 0, RuntimeError),
        (elementwise.as_numpy, 1, OverflowError),
    ],
)
def test_planning_that_reads_an_element_raises(gpu, read, operand, error):
    views = gw.zeros(2, device=gpu)._view, as_view(np.ones(2), "a")
    with pytest.raises(error):
        registry.named(gpu).replay(lambda *given: read(given[operand]), views)
