"""Every kind of job that the C threads run, from several callers, while their number changes."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gridwave as gw
from gridwave._cli.demo import jobs

from ..arrays import assert_same
from ..reference import assert_close


def copies(rng, device):
    a = rng.random((rng.integers(130, 400), 600))
    resident = gw.to_device(a, device=device)
    assert_same(resident.T.copy(), a.T)
    resident[1:] = 0
    assert resident.to_numpy(out=a)[1:].max() == 0


def long_transfer(rng, device):
    a = np.arange(1_500_000.0) + rng.random()
    assert_same(gw.to_device(a, device=device).to_numpy(out=0 * a), a)


def screen(rng, device):
    source, target, path = jobs.focus(20, 40)
    field = rng.random(source.shape)
    direct, atomic = (
        gw.accumulate_screen(field, source, target, 8e-7, path=path, method=method, device=device)
        for method in ("direct", "atomic")
    )
    assert_close(atomic, direct)


def flat_fft(rng, device):
    x = rng.random((257, 263))
    assert_close(gw.fft.rfft_flat(x, x.shape, device=device), np.fft.rfft(x.ravel()))


@pytest.mark.parametrize("callers", [1, 4])
def test_jobs_of_every_kind(device, callers):
    def work(seed):
        rng = np.random.default_rng(seed)
        for job in rng.permutation([copies, copies, copies, long_transfer, screen, flat_fft]):
            gw.set_num_threads(rng.choice([2, 3, 9]))
            job(rng, device)

    with ThreadPoolExecutor(callers) as pool:
        list(pool.map(work, range(4)))
