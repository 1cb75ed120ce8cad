"""The GPU's Python code (pools, routes, the ring, FFT layouts) over the CPU's table."""

from functools import partial

import numpy as np

from gridwave import _core
from gridwave._arrays import scatter
from gridwave._ops.arithmetic import choice, cupy_functions
from gridwave._ops.arithmetic.by_numpy import ByNumpy
from gridwave._ops.convolution import methods
from gridwave._ops.transforms import tuning
from gridwave._runtime.cpu import HOST
from gridwave._runtime.cufft import FftPlans
from gridwave._runtime.gpu import Gpu
from gridwave._runtime.interrupts import uninterrupted
from gridwave._screens import costs
from gridwave.particles import _tuning

TRANSFORMS = {
    _core.FFT_REAL: (np.fft.rfftn, "backward"),
    _core.FFT_COMPLEX: (np.fft.fftn, "backward"),
    _core.FFT_REAL_INVERSE: (np.fft.irfftn, "forward"),
    _core.FFT_COMPLEX_INVERSE: (np.fft.ifftn, "forward"),
}


class NumpyPlans(FftPlans):
    @uninterrupted
    def run(self, handle, operands, shape):
        """Makes cuFFT's demands, and destroys the input where cuFFT may."""
        data, out = operands
        assert data.is_contiguous
        assert out.is_contiguous
        assert data.ptr % 16 == out.ptr % 16 == 0
        assert data.ptr == out.ptr or not data.may_overlap(out)
        assert not shape.mixes_signals()
        types = {_core.FFT_REAL: "dD", _core.FFT_REAL_INVERSE: "Dd"}.get(shape.kind, "DD")
        if shape.is_single:
            types = types.replace("d", "f").replace("D", "F")
        assert data.dtype.char + out.dtype.char == types

        def batch_first(view):
            array, sides = _core.as_ndarray(view), (*shape.lengths[:-1], -1)
            if shape.columns:
                return np.moveaxis(array.reshape(*sides, shape.batch), -1, 0)
            return array.reshape(shape.batch, *sides)

        source, axes = batch_first(data), range(1, len(shape.lengths) + 1)
        transform, unscaled = TRANSFORMS[shape.kind]
        with np.errstate(all="ignore"):
            batch_first(out)[...] = transform(source, shape.lengths, axes, unscaled)
        if shape.kind == _core.FFT_REAL_INVERSE:
            assert not source[:, [0, 0 if shape.lengths[0] % 2 else -1]].imag.any()
            source[...] = np.nan


class NumpyAsCupy(ByNumpy):
    """Takes the corrections that CuPy's functions need, and does not warn of NaN."""

    def kernel(self, program, operands):
        return partial(self._quietly, super().kernel(program, operands))

    def function(self, name):
        found = cupy_functions.named(name, np)
        return lambda args, options: found(*args, **options)

    def call(self, work, arguments, views):
        return self._quietly(work, *arguments)

    def _quietly(self, work, *arguments):
        with np.errstate(all="ignore"):
            return work(*arguments)


class MockGpu(Gpu):
    kind = "mock"
    pairs_per_slab = 2**16  # so that small sums take several slabs
    products_per_slab = 2**18
    samples_per_slab = 2**12
    matmul = HOST.matmul

    def __init__(self):
        super().__init__("mock", HOST.handle)
        self.plans, self.processors = NumpyPlans(self), 2
        self.description = self.description._replace(line_bytes=64 << 10)


for table in (
    tuning.TUNING,
    methods.COSTS,
    costs.SECONDS,
    costs.TARGETS_AT_ONCE,
    costs.LEAF_STRIPS,
):
    table["mock"] = table["cuda"]
choice.LIBRARIES["mock"] = NumpyAsCupy
scatter.ELEMENTS_PER_SORTED_INDEX["mock"] = scatter.ELEMENTS_PER_SORTED_INDEX["cuda"]
_tuning.TUNING["mock"] = _tuning.TUNING["cuda"]._replace(slab=2**10)
