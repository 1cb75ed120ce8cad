"""Whole scripts, and what keeps them on the device."""

import asyncio
import gc
import pickle
import threading

import numpy as np
import pytest

import gridwave as gw
import gridwave.numpy as gnp

from ..arrays import assert_same
from ..reference import assert_close, relative_error
from .loops import LOOPS


@pytest.mark.parametrize("loop", LOOPS, ids=lambda loop: loop.__name__)
def test_a_numpy_script_runs_unchanged(device, loop):
    with gw.forbid_transfers():
        result = loop(gnp, 40)
    assert result.device == device
    assert relative_error(result.to_numpy(), loop(np, 40)) < 1e-11


def test_results_count_in_memory_info(device):
    def in_use():
        gc.collect()
        return gw.memory_info()["host_in_use" if device == "cpu" else "device_in_use"]

    d = gnp.ones((256, 512))
    for work in lambda: d + 1, lambda: gnp.cumsum(d, 1), lambda: d[d > 0], lambda: gnp.fft.fft(d):
        work()  # which may leave a plan
        before, result = in_use(), work()
        view = result.reshape(-1)[1:].real
        assert in_use() - before == result.nbytes
        del result
        assert in_use() - before >= view.nbytes
        del view
        assert in_use() == before


def implicit_copies(d, host):
    mesh = gw.particles.Mesh(4, -99, 99)
    return [
        lambda: d + host,
        lambda: [1, 2, 3, 4] * d,
        lambda: np.add(d, d, out=host),
        lambda: np.add(d, d, out=d, where=host > 1),
        lambda: host.__iadd__(d),
        lambda: gnp.exp(host),
        lambda: gnp.sum(host),
        lambda: gnp.concatenate([d, host]),
        lambda: gnp.histogram(d, host),
        lambda: gnp.fft.fft(host),
        lambda: gnp.where(d > 0, d, host),
        lambda: gw.fuse(lambda x: x * host)(d),
        lambda: d[[0, 1]],
        lambda: d[host > 1],
        lambda: d.__setitem__(..., host),
        lambda: host.__setitem__(..., d),
        lambda: host[d > 1],
        lambda: np.asarray(d),
        lambda: np.mean(d),
        lambda: np.angle(d),
        lambda: gw.fft.fft(host),
        lambda: gw.fft.fft(d, out=host + 0j),
        lambda: gw.convolve(d, host),
        lambda: gw.scatter_add(d, [0, 1], 1),
        lambda: mesh.deposit(d, host),
        lambda: gw.Plane(d, d),
        lambda: gw.compare(d, host),
    ]


def test_every_implicit_copy_is_refused(device):
    host = np.arange(4.0)
    d = gnp.asarray(host)
    with gw.forbid_transfers():
        for work in implicit_copies(d, host):
            with pytest.raises(RuntimeError, match=r"forbid_transfers\(\)"):
                work()
    assert_same(d, np.arange(4.0))
    assert_same(host, np.arange(4.0))
    for work in implicit_copies(d, host):
        work()


def test_so_is_one_between_devices(gpu):
    d, there = gnp.ones(4), gnp.ones(4, device="cpu")
    with gw.forbid_transfers():
        for work in lambda: gw.fft.fft(d, device="cpu"), lambda: there.__setitem__(..., d):
            with pytest.raises(RuntimeError, match=f"on {gpu} would be copied to cpu"):
                work()
        assert gw.to_device(d, device="cpu").device == gnp.asarray(d, device="cpu").device == "cpu"


def test_what_is_asked_for_passes(device):
    host, stored = np.arange(4.0), pickle.dumps(gw.Convolver([1, 1], (4,)))
    with gw.forbid_transfers():
        d = gw.to_device(host) + gnp.asarray(host) + gnp.array([0, 1, 2, 3]) + gnp.full(4, host)
        d = d * np.float32(0.5) / np.array(2) + 0 * gnp.random.rand(4) * gnp.linspace(0, d.max(), 4)
        d[0] = float(d[0]) * d[1].item()
        assert (d.tolist(), str(d), np.shape(d)) == ([0, 1, 2, 3], "[0. 1. 2. 3.]", (4,))
        assert d.to_numpy(out=np.empty(4))[3] == d.to_numpy()[3] == np.asarray(d[3])
        sums = [pickle.loads(stored)(d), gw.Convolver(gnp.ones(2), (4,))(d)]
        assert gnp.histogram2d(d, d, d)[0].sum() == gnp.histogram(d, [0, 5])[0].sum() == 4
        single = gnp.zeros(10**5, "f4")
        gw.scatter_add(single, d.astype(int), 1)
        gw.scatter_add(d, d > 1, 10)
    assert_close(gnp.stack(sums), np.array([[0, 1, 3, 5, 3.0]] * 2))
    assert (d.tolist(), single[:5].tolist()) == ([0, 1, 12, 13], [1, 1, 1, 1, 0])


def test_a_list_of_device_arrays_stays_on_the_device(device):
    mesh, field = gw.particles.Mesh((3, 3), 0, 2, "node"), gnp.arange(9.0).reshape(3, 3)
    with gw.forbid_transfers():
        slopes = mesh.gather(gnp.gradient(field), gnp.ones((1, 2)))
        with pytest.raises(RuntimeError, match="the result"):
            gw.fft.fft([field, field])
        with pytest.raises(RuntimeError, match="x is read on the host"):
            gw.interpolate(field[0], [0, 1, 2], field, 1, 1)
    assert_same(slopes, [[3.0], [1.0]])
    for place in device, "cpu":  # and the result is NumPy's, as for any list
        result = gw.fft.fft([field[0], [3, 4, 5]], device=place)
        assert type(result) is np.ndarray
        assert_close(result, np.fft.fft([[0, 1, 2], [3, 4, 5]]))


def test_the_ban_nests_and_holds_for_its_thread(device):
    d, found = gnp.ones(2), []
    with gw.forbid_transfers():
        with pytest.raises(RuntimeError), gw.forbid_transfers():
            np.asarray(d)
        thread = threading.Thread(target=lambda: found.append(np.asarray(d)))
        thread.start()
        thread.join()
        assert_same(asyncio.run(asyncio.to_thread(np.asarray, d)), found[0])
        with pytest.raises(RuntimeError):
            np.asarray(d)
    assert_same(found[0], np.asarray(d))
