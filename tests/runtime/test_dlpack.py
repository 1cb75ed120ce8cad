"""DLPack without a GPU. NumPy is the other library, and its arrays pass for the mock GPU's."""

import ctypes
import gc
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

import gridwave as gw
from gridwave import _core
from gridwave._runtime import registry
from gridwave._runtime.cpu import HOST

from ..arrays import DTYPES, LAYOUTS, assert_same, random_array
from ..reference import assert_close

pytestmark = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.2.5", reason="NumPy's DLPack is too old"
)


class Foreign:
    def __init__(self, array):
        self.array, self.dtype, self.streams = array, array.dtype, []

    def __dlpack_device__(self):
        return 2, 63

    def __dlpack__(self, *, stream, **options):
        self.streams.append(stream)
        return self.array.__dlpack__(**options)

    def __array__(self, *arguments, **options):
        raise TypeError("no implicit conversion")


class OldForeign(Foreign):
    def __dlpack__(self, stream):
        return self.array.__dlpack__()


@pytest.fixture(autouse=True)
def mock(monkeypatch):
    monkeypatch.setitem(registry.opened, "cuda:63", registry.opened["mock"])
    return registry.opened["mock"]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("library", [Foreign, OldForeign])
def test_every_type_and_layout_comes_in(rng, library, dtype):
    for shape in [(3, 4, 5), (1,), (0, 2)]:
        a = random_array(rng, shape, dtype)
        for layout in ("C", "Fortran", "reversed", "stepped", "rolled"):
            copy = gw.to_device(library(LAYOUTS[layout](a)))
            assert copy.device == "mock"
            assert_same(copy, a)
    assert_same(gw.to_device(library(np.ones((), dtype))), np.ones((), dtype))


def test_alternate_rows_in_fortran_order():
    rows = np.asfortranarray(np.arange(12).reshape(3, 4))[::2]
    assert_same(gw.to_device(Foreign(rows)), [[0, 1, 2, 3], [8, 9, 10, 11]])


def test_the_producer_is_given_the_stream_and_gets_its_array_back(mock, monkeypatch):
    monkeypatch.setattr(mock, "stream", 1831)
    foreign = Foreign(np.ones(8))
    references = sys.getrefcount(foreign.array)
    assert_close(gw.fft.rfft(foreign), np.fft.rfft(np.ones(8)))
    assert (foreign.streams, sys.getrefcount(foreign.array)) == ([1831], references)


def test_every_argument_takes_them(rng):
    points, field, target = rng.random((5, 3)), rng.random(5), np.zeros(4)
    plane = gw.Plane(Foreign(np.arange(3.0)), [0, 1], origin=(0, 0, 9))
    result = gw.accumulate_screen(
        {"a": Foreign(field)}, Foreign(points), plane, Foreign(np.ones(1)), path=Foreign(field)
    )
    assert_close(result["a"], gw.accumulate_screen(field, points, plane, 1, path=field))
    gw.scatter_add(Foreign(target), Foreign(np.array([1, 1])), Foreign(np.array([2, 3])))
    assert_same(target, [0.0, 5, 0, 0])
    assert gw.compare(Foreign(field), field)
    assert_same(gw.full((2, 5), Foreign(9 * field), "i4"), np.full((2, 5), 9 * field, "i4"))


def test_they_are_written_in_place():
    out = Foreign(np.zeros((2, 3), complex)[:, 1])
    assert gw.fft.fft([1, 2], out=out) is out
    assert_same(out.array.base, [[0j, 3, 0], [0, -1, 0]])


def test_a_host_array_that_refuses_numpy():
    class Reluctant:
        def __array__(self, *arguments, **options):
            raise RuntimeError("detach it first")

    with pytest.raises(TypeError, match="a must be an array of numbers: detach it first"):
        gw.fft.fft(Reluctant())


def test_what_cannot_come_in():
    frozen = np.zeros(4, complex)
    frozen.flags.writeable = False
    assert_same(gw.fft.fft(Foreign(frozen)), frozen)
    with pytest.raises(ValueError, match="out is read-only"):
        gw.fft.fft(frozen, out=Foreign(frozen))
    repeated = np.lib.stride_tricks.as_strided(np.zeros(1, complex), (4,), (0,))
    with pytest.raises(ValueError, match="out is broadcast"):
        gw.fft.fft(frozen, out=Foreign(repeated))
    with pytest.raises(TypeError, match="a is float16"):
        gw.fft.fft(Foreign(np.ones(4, "f2")))
    with pytest.raises(ValueError, match="a is not aligned"):
        gw.fft.fft(Foreign(LAYOUTS["unaligned"](frozen)))
    with pytest.raises(ValueError, match=r"a cannot be shared.*byte order"):
        gw.fft.fft(Foreign(LAYOUTS["swapped bytes"](frozen)))


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_type_goes_out_without_a_copy(rng, dtype):
    a = random_array(rng, (3, 4, 601), dtype)
    d = gw.to_device(a, device="cpu")
    for key in [..., (1, slice(None, None, 2), None), (0, 0, 0, ...), slice(0)]:
        assert_same(np.from_dlpack(d[key].T), a[key].T)
    np.from_dlpack(d)[1] = 0
    assert_same(d[1], np.zeros_like(a[1]))


def test_an_old_consumer():
    class OldConsumer:
        def __dlpack__(self, **options):
            return gw.full(3, 2.0, device="cpu").__dlpack__()

    assert_same(np.from_dlpack(OldConsumer()), [2.0, 2.0, 2.0])


def test_an_export_holds_its_block_whether_or_not_it_is_used():
    gc.collect()
    start = gw.memory_info()["host_in_use"]
    exports = [
        np.from_dlpack(gw.full(256, 5.0, device="cpu")),
        gw.zeros(256, device="cpu").__dlpack__(),
        gw.zeros(256, device="cpu").__dlpack__(max_version=(1, 1)),
    ]
    gw.free_memory()
    assert gw.memory_info()["host_in_use"] == start + 3 * 2048
    assert_same(exports[0], np.full(256, 5.0))
    exports.clear()
    assert gw.memory_info()["host_in_use"] == start


def test_copies_on_request(device):
    d = gw.to_device([1.0, 2.0], device=device)
    np.from_dlpack(d[::-1], device="cpu", copy=True)[...] = 0
    assert_same(np.from_dlpack(d, device="cpu"), [1.0, 2.0])
    with pytest.raises(BufferError, match="to_device"):
        d.__dlpack__(dl_device=(1, 0) if device != "cpu" else (2, 0), copy=False)
    with pytest.raises(BufferError, match=r"reversed.*copy\(\)"):
        d[::-1].__dlpack__()


def test_cuda_array_interface(gpu):
    d = gw.zeros((3, 101), device=gpu)
    assert d.__cuda_array_interface__ == {
        "version": 3,
        "data": (d.ptr, False),
        "shape": (3, 101),
        "strides": (896, 8),
        "typestr": "<f8",
        "stream": None,
    }
    assert d.copy().__cuda_array_interface__["strides"] is None
    assert d[:0].__cuda_array_interface__["data"] == (0, False)
    assert not hasattr(gw.zeros(3, device="cpu"), "__cuda_array_interface__")


@pytest.mark.parametrize("share", ["__dlpack__", "__cuda_array_interface__", "ptr"])
def test_every_use_of_a_shared_array_waits_for_other_libraries(monkeypatch, share):
    uses = [
        lambda d: d.to_numpy(),
        lambda d: d.T.copy(),
        lambda d: d.__setitem__(0, 1),
        lambda d: gw.fft.fft(d[1:]),
        lambda d: gw.fft.irfft([1, 2, 3], out=d),
        lambda d: gw.scatter_add(d, 0, 1),
    ]
    d, waits = gw.zeros(4, device="mock"), []
    for use in uses:
        use(d)  # reuses any block that an earlier test shared
    monkeypatch.setattr(_core, "wait_for_others", waits.append)
    for use in uses:
        use(d)
    assert not waits
    attribute = getattr(d[2:], share)
    if callable(attribute):
        attribute()
    for count, use in enumerate(uses, 1):
        use(d)
        assert len(waits) == count


def test_an_empty_export_has_no_address(device):
    unwrap = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_void_p), ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    d = gw.zeros((3, 4), device=device)
    for view, address in (d, d.ptr), (d[:, :0], None), (gw.zeros(0, device=device), None):
        capsule = view.__dlpack__()
        assert unwrap(capsule, b"dltensor")[0] == address


@pytest.mark.parametrize("dtype", ["f4", "f8", "i2"])
def test_an_ndarray_over_managed_memory_is_an_ndarray(device, dtype):
    class Managed:
        def __dlpack__(self, **options):
            return _core.to_dlpack(HOST.borrow(np.arange(4, dtype=dtype)), (13, 0), True, False)

    a = np.from_dlpack(Managed())
    assert a.__dlpack_device__() == (13, 0)
    for array in (a, a.view(np.recarray)):
        result = gw.convolve(array, [1.0], device=device)
        assert (type(result), result.tolist()) == (np.ndarray, [0, 1, 2, 3])
    gw.scatter_add(a, [0], 5, device=device)
    assert a.tolist() == [5, 1, 2, 3]


def test_cupy_is_asked_on_the_arrays_own_gpu(monkeypatch):
    """CuPy orders only the current GPU's stream before ours."""
    current = [0]

    @contextmanager
    def switched_to(index):
        current.append(index)
        yield
        current.pop()

    class CupyArray(Foreign):
        device = SimpleNamespace(id=63)

        def __dlpack__(self, **options):
            assert current[-1] == 63
            return super().__dlpack__(**options)

    cupy = SimpleNamespace(ndarray=CupyArray, cuda=SimpleNamespace(Device=switched_to))
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    assert_same(gw.to_device(CupyArray(np.ones(3))), np.ones(3))
    assert current == [0]
