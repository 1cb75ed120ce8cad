"""Large transforms from the host cross the bus in parts, while other parts are transformed."""

import gc

import numpy as np
import pytest

import gridwave as gw
from gridwave._ops.transforms import overlap
from gridwave._runtime import registry

from ..arrays import LAYOUTS
from ..reference import assert_close, complex_noise

JOBS = [
    ("rfft2", (37, 30, 20), {"s": (64, 64)}),
    ("fft", (301, 100), {"n": 131, "norm": "ortho"}),
    ("irfft", (700, 33), {}),
    ("ifft", (50, 40, 30), {"axis": 1}),
    ("rfft2", (150, 90), {"s": (256, 200)}),
    ("ifft2", (150, 90), {"s": (101, 64)}),
    ("fftn", (30, 20, 40), {"s": (40, 33), "axes": (0, 2)}),
]


@pytest.fixture
def parts(gpu, monkeypatch):
    """Lists the shape of each part that goes up."""
    transfers, shapes = registry.named(gpu).transfers, []
    upload = transfers.upload_ahead
    monkeypatch.setattr(overlap, "BATCH_PART", 1000)
    monkeypatch.setattr(overlap, "ROWS_PART", 10_000)
    monkeypatch.setattr(
        transfers, "upload_ahead", lambda to, host: shapes.append(to.shape) or upload(to, host)
    )
    return shapes


@pytest.mark.parametrize(("name", "shape", "options"), JOBS)
def test_parts_make_up_the_whole(gpu, parts, rng, name, shape, options):
    x = rng.standard_normal(shape) if name.startswith("r") else complex_noise(rng, *shape)
    expected = getattr(np.fft, name)(x, **options)
    assert_close(getattr(gw.fft, name)(x, **options, device=gpu), expected)
    assert len(parts) > 2
    for layout in LAYOUTS.values():
        result = getattr(gw.fft, name)(layout(x), **options, device=gpu)
        assert result.flags.c_contiguous
        assert_close(result, expected)


def test_the_bits_do_not_depend_on_room_for_a_page_locked_result(gpu, parts, rng, monkeypatch):
    x = complex_noise(rng, 300, 150)
    first = gw.fft.fft(x, 128, device=gpu)
    monkeypatch.setattr(registry.named(gpu).transfers.results, "capacity", 0)
    assert np.array_equal(gw.fft.fft(x, 128, device=gpu), first)


@pytest.mark.parametrize("name", ["fft", "ifft2"])
def test_a_complex_transform_that_fills_the_card_works_in_place(gpu, parts, rng, monkeypatch, name):
    x, pool = complex_noise(rng, 256, 256), registry.named(gpu).memory
    gc.collect()
    gw.free_memory()
    monkeypatch.setattr(pool, "capacity", pool.usage()[0] + 3 * x.nbytes // 2)
    assert_close(getattr(gw.fft, name)(x, device=gpu), getattr(np.fft, name)(x))


def test_an_array_on_another_device_gives_one_on_the_gpu(gpu, parts, rng):
    x = rng.standard_normal((300, 128))
    result = gw.fft.rfft(gw.to_device(x, device="cpu"), device=gpu)
    assert result.device == gpu
    assert_close(result.to_numpy(), np.fft.rfft(x))


@pytest.mark.large
def test_parts_wait_for_queued_work_on_the_memory_that_they_take(gpu, parts, rng):
    side = 200 if gpu == "mock" else 2000
    x = complex_noise(rng, side, side)
    resident, expected = gw.to_device(x, device=gpu), np.fft.ifft(2 * x)
    for _ in range(3):
        with gw.asynchronous():
            returned = resident
            for _ in range(10):
                returned = gw.fft.ifft(gw.fft.fft(returned))
            assert_close(gw.fft.ifft(2 * x, device=gpu), expected)
        assert_close(returned.to_numpy(), x)
