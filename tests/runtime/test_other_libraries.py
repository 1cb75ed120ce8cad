"""CuPy, PyTorch and JAX themselves, on a GPU. Each `late_copy` takes tens of milliseconds."""

import os
from contextlib import nullcontext

import numpy as np
import pytest

import gridwave as gw

from ..arrays import DTYPES, assert_same, random_array
from ..conftest import usable
from ..processes import run_python
from ..reference import assert_close, complex_noise

pytestmark = pytest.mark.large
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # or JAX takes most of the card


def library_on_gpu(name):
    usable("cuda")
    return pytest.importorskip(name)


class Cupy:
    def __init__(self):
        self.module = cp = library_on_gpu("cupy")
        self.upload, self.download, self.take = cp.asarray, cp.asnumpy, cp.from_dlpack
        source = "for (int ms = 0; ms < 50; ms++) __nanosleep(1000000); y = x"
        self._slow_copy = cp.ElementwiseKernel("T x", "T y", source)

    def address(self, array):
        return array.data.ptr

    def side_stream(self):
        return self.module.cuda.Stream(non_blocking=True)

    def late_copy(self, array, out):
        return self._slow_copy(array, out)


class Torch:
    def __init__(self):
        self.module = library_on_gpu("torch")
        self.take, self._identity = self.module.from_dlpack, self.module.eye(4096, device="cuda")

    def upload(self, array):
        return self.module.as_tensor(array, device="cuda")

    def download(self, array):
        return array.cpu().numpy()

    def address(self, array):
        return array.data_ptr()

    def side_stream(self):
        return self.module.cuda.stream(self.module.cuda.Stream())

    def late_copy(self, array, out):
        for _ in range(20):
            self.module.mm(self._identity, self._identity)
        return out.copy_(array)


class Jax:
    def __init__(self):
        self.module = jax = library_on_gpu("jax")
        jax.config.update("jax_enable_x64", True)
        self.upload, self.download, self.take = jax.numpy.array, np.asarray, jax.numpy.from_dlpack

        def late_copy(array, identity):
            for _ in range(20):
                identity = identity @ identity
            return array * identity[0, 0]

        self._late_copy, self._identity = jax.jit(late_copy), jax.numpy.eye(4096)

    def address(self, array):
        return array.unsafe_buffer_pointer()

    def side_stream(self):
        return nullcontext()  # it has only streams of its own

    def late_copy(self, array, out):
        return self._late_copy(array, self._identity)


@pytest.fixture(scope="module", params=[Cupy, Torch, Jax])
def library(request):
    return request.param()


@pytest.fixture(scope="module", params=[Cupy, Torch])
def mutable(request):
    return request.param()


def test_every_type_there_and_back(library, rng):
    for dtype in DTYPES:
        for shape in [(3, 601), (), (0, 2)]:
            a = random_array(rng, shape, dtype)
            ours = gw.to_device(library.upload(a))
            assert_same(ours, a)
            assert_same(library.download(library.take(ours.copy())), a)


def test_no_copy_either_way(library, rng):
    x = rng.standard_normal((300, 400))
    theirs = library.upload(x)
    gw.free_memory()
    before = gw.memory_info()
    spectrum = gw.fft.rfft2(theirs)
    after = gw.memory_info()
    assert isinstance(spectrum, gw.DeviceArray)
    assert all(after[key] == before[key] for key in after if not key.startswith("device"))
    assert gw._frontend.array.as_view(theirs, "x").ptr == library.address(theirs)

    back = library.take(spectrum)
    assert library.address(back) == spectrum.ptr
    del spectrum
    gw.free_memory()
    assert_close(library.download(back), np.fft.rfft2(x))
    assert_same(library.download(theirs), x)
    assert_close(gw.fft.rfft2(theirs, device="cpu"), np.fft.rfft2(x))
    gw.assert_matches(theirs, x)


def test_columns_of_a_bunch(library, rng):
    def step(bunch):
        mesh, positions = gw.particles.Mesh((5, 6, 7), 0, 1), bunch[:, 0:6:2]
        return (
            *gw.particles.locate(positions, 0.01),
            mesh.gather(mesh.deposit(positions, bunch[:, 6]), positions),
            gw.particles.accelerations(positions, bunch[:, 6]),
        )

    bunch = rng.random((700, 7))
    for ours, expected in zip(step(library.upload(bunch)), step(bunch), strict=True):
        assert_same(library.download(library.take(ours)), expected)


@pytest.mark.parametrize("on_side_stream", [False, True])
def test_an_input_that_is_still_being_computed(library, rng, on_side_stream):
    for _ in range(3):  # the first round allocates and loads code, which would hide a race
        x = rng.standard_normal(256)
        source, out = library.upload(x), library.upload(0 * x)
        library.download(out)
        with library.side_stream() if on_side_stream else nullcontext():
            spectrum = gw.fft.rfft(library.late_copy(source, out))
        assert_close(spectrum, np.fft.rfft(x))


def test_an_export_that_is_still_being_written(mutable, rng):
    for _ in range(3):
        x = rng.standard_normal(256)
        source, ours = mutable.upload(x), gw.zeros(256, device="cuda")
        mutable.download(source)
        with mutable.side_stream():
            mutable.late_copy(source, mutable.take(ours))
        assert_close(gw.fft.rfft(ours), np.fft.rfft(x))


def test_an_export_that_is_dropped_while_being_read(library):
    for value in (1.0, 2.0, 3.0):
        out = library.upload(np.zeros(256))
        library.download(out)
        with library.side_stream():
            out = library.late_copy(library.take(gw.full(256, value, device="cuda")), out)
            gw.full(256, -1.0, device="cuda")  # wants the same block
            assert_same(library.download(out), np.full(256, value))


def test_strided_views_both_ways(mutable):
    columns = mutable.upload(np.arange(12).reshape(3, 4).T.copy())
    assert_same(gw.to_device(columns.T[::2]), [[0, 1, 2, 3], [8, 9, 10, 11]])

    pitched = gw.zeros((3, 101), device="cuda")
    mutable.take(pitched[1:].T)[5] = 1
    mutable.upload(pitched[:1, ::2])[0, 3] = 2  # by __cuda_array_interface__
    expected = np.zeros((3, 101))
    expected[1:, 5], expected[0, 6] = 1, 2
    assert_same(pitched, expected)


def test_written_in_place(mutable, rng):
    x = complex_noise(rng, 4, 6)
    out = mutable.upload(0 * x)
    assert gw.fft.fft2(x, out=out) is out
    gw.scatter_add(out, (mutable.upload(np.array([0, 0])), 1), 1.0)
    expected = np.fft.fft2(x)
    expected[0, 1] += 2
    assert_close(mutable.download(out), expected)


def test_convolution_and_interpolation(library):
    a = library.upload(np.array([[1.0, 2], [3, 4]]))
    assert_same(gw.convolve(a, a, "valid").to_numpy(), [[20.0]])
    assert_same(gw.interpolate([1, 5], [1, 5], a, a, 1).to_numpy(), [[1, 1.25], [1.5, 1.75]])


def test_cupys_reversed_and_managed_arrays(rng):
    cp, x = library_on_gpu("cupy"), complex_noise(rng, 5, 8)
    assert_close(gw.fft.fft2(cp.asarray(x)[::-1, ::-2]), np.fft.fft2(x[::-1, ::-2]))
    with cp.cuda.using_allocator(cp.cuda.malloc_managed):
        assert_close(gw.fft.fft2(cp.asarray(x)), np.fft.fft2(x))


def test_pytorchs_lazy_views_and_gradients(rng):
    torch, x = library_on_gpu("torch"), complex_noise(rng, 8)
    tensor = torch.as_tensor(x, device="cuda")
    assert_close(gw.fft.fft(tensor.conj()), np.fft.fft(x.conj()))
    assert_close(gw.fft.rfft(tensor.conj().imag), np.fft.rfft(-x.imag))
    with pytest.raises(ValueError, match="out is read-only"):
        gw.fft.fft(x, out=tensor.conj())
    with pytest.raises(ValueError, match="out is broadcast"):
        gw.fft.fft(x, out=tensor[:1].expand(8))
    with pytest.raises(TypeError, match="bfloat16"):
        gw.fft.fft(tensor.real.bfloat16())
    with pytest.raises(ValueError, match=r"a cannot be shared.*detach"):
        gw.fft.fft(tensor.requires_grad_())
    assert isinstance(gw.fft.fft(torch.ones(4)), np.ndarray)


def test_a_jax_array_is_never_written():
    jax = Jax()
    frozen = jax.upload(np.zeros(1, complex))
    for call in (
        lambda: gw.fft.fft([1], out=frozen),
        lambda: gw.scatter_add(frozen, 0, 1),
        lambda: gw.accumulate_screen([1], [[0, 0, 0]], [[0, 0, 1]], 1, add_to=frozen),
    ):
        with pytest.raises(ValueError, match="read-only"):
            call()
    assert_same(jax.download(frozen), [0j])


def test_exit_while_others_hold_results():
    for name in ("cupy", "torch", "jax"):
        library_on_gpu(name)
    script = """
        import builtins, cupy, jax, torch
        jax.config.update("jax_enable_x64", True)
        takers = cupy.from_dlpack, torch.from_dlpack, jax.numpy.from_dlpack
        builtins.last_to_go = held = [take(gw.fft.rfft(cupy.ones(8))) for take in takers]
        print([complex(array[0]) for array in held])
    """
    assert run_python(script, TF_CPP_MIN_LOG_LEVEL="3") == "[(8+0j), (8+0j), (8+0j)]\n"
