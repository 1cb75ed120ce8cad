"""Arithmetic on a GPU. CuPy runs on gridwave's stream and allocates from gridwave's pool."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, partial
from typing import Any

import cupy
import cupyx
from cupy.cuda import MemoryPointer, UnownedMemory, runtime
from cupy.cuda.compiler import CompileException

from ... import _core
from ..._runtime import libraries
from ..._runtime.gpu import Gpu
from ..._runtime.pool import Block
from ..._runtime.view import DType, View, ceil_div, new_view, stored_type
from . import cupy_functions, elementwise_kernel
from .library import Kernel, Library
from .program import Layout, Program

# CUDA and its libraries load code at its first use, and a load that runs out of memory can fail for
# good. So work that may need new code starts only with this much free.
_ROOM_FOR_CODE = 192 << 20
_MOST_KNOWN_USES, _MOST_KERNELS = 4096, 1024
_CUPYS_FAILURES = "CUDARuntimeError CUDADriverError CUBLASError CUSOLVERError".split()


class _Memory(UnownedMemory):  # type: ignore[misc]
    """A whole block, since CuPy sees that two arrays overlap only if their memories start alike."""

    __slots__ = ("block",)


class ByCupy(Library):
    arrays = cupy.ndarray
    device: Gpu

    def __init__(self, device: Gpu) -> None:
        super().__init__(device)
        self._index = device.handle[1]
        self._stream = cupy.cuda.Stream.from_external(self)
        self._known_uses: set[Hashable] = set()
        self._is_new_use = False
        self._compiled = lru_cache(_MOST_KERNELS)(self._compile)
        device.memory.on_shortage.append(self._empty_cupys_caches)

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.device.stream

    def twin(self, view: View) -> Any:
        assert isinstance(view.owner, Block)
        pointer = self._pointer(view.owner, view.ptr - view.owner.ptr)
        return cupy.ndarray(view.shape, view.dtype, pointer, view.strides)

    def view_of(self, array: Any) -> tuple[View, Any]:
        dtype = stored_type(array.dtype)
        if type(array.data.mem) is not _Memory or dtype != array.dtype:
            array = self.device.queue(self.call, cupy.ndarray.astype, (array, dtype), [])
        data = array.data
        fields = data.ptr, dtype, array.shape, array.strides, self.device, data.mem.block
        return new_view(fields), array

    def kernel(self, program: Program, operands: Sequence[Layout | DType]) -> Kernel:
        """CuPy compiles it. The launch is ours, since CuPy's takes longer than small work does."""
        loop = elementwise_kernel.loop_over(operands)
        if loop.size == 0:
            return lambda operands: None
        types = tuple((x[0], True) if isinstance(x, tuple) else (x, False) for x in operands)
        compiled = self._compiled(program, types, len(loop.shape), loop.size >= 2**31)
        launch, threads, geometry = self.device.launch, elementwise_kernel.THREADS, loop.packed()
        blocks = ceil_div(loop.size, threads)
        return lambda operands: launch(
            _core.run_compiled, operands, compiled.ptr, blocks, threads, geometry
        )

    def _compile(self, *form: Any) -> Any:
        kernel = cupy.RawKernel(elementwise_kernel.source(*form), "elementwise")
        try:
            return self.device.queue(self.call, lambda: kernel.kernel, (), [])
        except CompileException as error:  # some of SciPy's ufuncs define the same helpers
            raise TypeError(
                "CuPy cannot compile this work as one kernel; "
                "take a step out of the fused function, or call to_numpy() first"
            ) from error

    def function(self, name: str) -> Callable[..., Any]:
        return partial(_as_numpy_would, name, cupy_functions.named(name, cupy))

    def call(self, work: Callable[..., Any], arguments: Sequence[Any], views: list[View]) -> Any:
        if runtime.getDevice() != self._index:
            with cupy.cuda.Device(self._index):
                return self.call(work, arguments, views)
        use = work, *[view[1:4] for view in views]  # their dtypes, shapes and strides
        self._is_new_use = use not in self._known_uses
        users_stream = cupy.cuda.get_current_stream(self._index)
        try:
            if self._is_new_use:
                self._require_room()
            self._stream.use()  # `with` would not restore a stream that the user chose by use()
            with cupy.cuda.using_allocator(self._allocate):
                result = work(*arguments)
        except RuntimeError as error:
            self._explain(error)
            raise
        finally:
            users_stream.use()
        if self._is_new_use:
            if len(self._known_uses) > _MOST_KNOWN_USES:
                self._known_uses.clear()
            self._known_uses.add(use)
        return result

    def _pointer(self, block: Block, offset: int) -> Any:
        memory = _Memory(block.ptr, block.size, None, self._index)
        memory.block = block
        return MemoryPointer(memory, offset)

    def _allocate(self, nbytes: int) -> Any:
        block = self.device.memory.take(nbytes)
        if self._is_new_use:
            self._require_room()
        return self._pointer(block, 0)

    def _require_room(self) -> None:
        if runtime.memGetInfo()[0] < _ROOM_FOR_CODE:
            self.device.clear_caches()
            handle = self.device.handle
            try:  # a GPU that shares the host's memory can get more than it calls free
                _core.release(handle, _core.allocate(handle, _ROOM_FOR_CODE), _ROOM_FOR_CODE)
            except MemoryError:
                raise MemoryError(
                    "the GPU's memory is too full to load the code for this work"
                ) from None

    def _explain(self, error: RuntimeError) -> None:
        """Raises gridwave's own error in place of one from CUDA."""
        if type(error).__name__ == "DynamicLibNotFoundError":
            remedy = libraries.install_cuda_extra()
            raise _core.DeviceError(f"CuPy lacks one of NVIDIA's libraries: {remedy}") from error
        if type(error).__name__ in _CUPYS_FAILURES:
            self.device.synchronize()  # which words a kernel's fault
            kind = MemoryError if runtime.memGetInfo()[0] < _ROOM_FOR_CODE else _core.DeviceError
            raise kind(f"CuPy failed: {error}") from error

    def _empty_cupys_caches(self) -> None:
        """Those that the user's own CuPy code has filled."""
        with cupy.cuda.Device(self._index):
            if "cupy.cuda.cufft" in sys.modules:  # or asking for its plans would load cuFFT
                cupy.fft.config.get_plan_cache().clear()
            cupy.get_default_memory_pool().free_all_blocks()


def _as_numpy_would(name: str, function: Callable[..., Any], args: Any, options: Any) -> Any:
    """Calls one of CuPy's functions, with NumPy's errors and ours."""
    try:
        if not name.startswith("linalg."):
            return function(*args, **options)
        with cupyx.errstate(linalg="raise"):  # or a singular matrix gives nonsense in silence
            return function(*args, **options)
    except (TypeError, NotImplementedError) as error:
        raise TypeError(
            f"a GPU cannot do this {name} ({error}); if NumPy can, call to_numpy() first"
        ) from error
