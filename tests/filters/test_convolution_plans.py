"""The decisions behind a convolution, for the GPU's constants too."""

import itertools

import numpy as np
import pytest

import gridwave as gw
from gridwave import _core
from gridwave._ops.convolution import methods, padded
from gridwave._ops.convolution.tiling import best_schedule
from gridwave._ops.convolution.window import Span, window_for
from gridwave._ops.transforms.smooth import fast_length, is_smooth
from gridwave._runtime import registry

from ..reference import assert_close, convolution


def test_fast_length_is_the_next_smooth_one():
    for least in [*range(1, 300), 1831, 100_003]:
        assert fast_length(least) == next(n for n in itertools.count(least) if is_smooth(n, 7))


@pytest.mark.parametrize(
    ("mode", "data", "taps", "length"),
    [
        ("full", 100, 29, 128),
        ("same", 100, 41, 120),
        ("same", 50, 1001, 100),  # taps that reach no output are left out
        ("valid", 100, 41, 100),
        ("valid", 916, 1831, 1890),
        ("circular", 100, 41, 100),
        ("circular", 101, 20, 120),
    ],
)
def test_transforms_are_as_short_as_the_mode_allows(mode, data, taps, length):
    (only,) = padded.passes(window_for(mode, (data,), (taps,)), "f")
    assert only.length == length


@pytest.mark.parametrize("run", [15, 64])
@pytest.mark.parametrize("itemsize", [4, 8])
def test_tilings_fit_the_kernels_buffers(rng, run, itemsize):
    for _ in range(300):
        sizes = (10 ** rng.uniform(0, 4, (rng.integers(2, 5), 2))).astype(int).tolist()
        layout = best_schedule([Span(n, m, 0, n + m - 1) for n, m in sizes], run, itemsize)
        rows, columns, tap_rows, tap_columns, pitch = layout.tiling
        assert rows * columns == _core.TILE_RUNS * run
        assert tap_rows <= _core.STAGED_ROWS
        assert tap_rows * tap_columns <= _core.STAGED_TAPS
        assert pitch >= columns + tap_columns - 1
        assert (pitch - columns) * itemsize % 128 == 0
        assert (rows + tap_rows - 1) * pitch <= _core.STAGED_TILES * rows * columns


@pytest.mark.parametrize(
    ("data", "taps", "expected"),
    [
        ((5,), (3,), "direct"),
        ((2048, 2048), (7, 7), "direct"),
        ((10**6,), (9,), "direct"),
        ((916, 916), (1831, 1831), "fft"),
        ((2048, 2048), (101, 101), "fft"),
        ((10**6,), (10**4,), "fft"),
    ],
)
def test_auto_in_clear_cases(real_device, data, taps, expected):
    gw.set_num_threads(2)
    job = methods.Job(window_for("same", data, taps), (), "ff", spectrum_is_kept=False)
    seconds = methods.seconds(job, registry.named(real_device))
    assert min(seconds, key=seconds.get) == expected


def test_a_convolver_transforms_its_kernel_once(device, rng, monkeypatch):
    a, kernel = rng.standard_normal((2, 9, 9))
    convolver = gw.Convolver(kernel, a.shape, method="fft", device=device)
    monkeypatch.setattr(methods, "make_route", None)
    assert_close(convolver(a), convolution(a, kernel))
    assert_close(convolver(1j * a), convolution(1j * a, kernel))


def test_many_tiles_go_in_slabs(device, rng, monkeypatch):
    monkeypatch.setattr(registry.named(device), "pairs_per_slab", 1)
    monkeypatch.setattr(registry.named(device), "processors", 1)
    a, kernel = rng.integers(9, size=(40, 20, 70)), rng.integers(9, size=(2, 2))
    result = gw.convolve(a, kernel, method="direct", device=device)
    assert np.array_equal(result, convolution(a, kernel))
