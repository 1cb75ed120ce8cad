"""The GPU's Python code (pools, routes, the ring, FFT layouts) over the CPU's table."""

import numpy as np

from gridwave import _core
from gridwave._runtime.cpu import HOST
from gridwave._runtime.fft_plans import FftPlans
from gridwave._runtime.gpu import Gpu

TRANSFORMS = {
    _core.FFT_REAL: (np.fft.rfft, "backward"),
    _core.FFT_COMPLEX: (np.fft.fft, "backward"),
    _core.FFT_REAL_INVERSE: (np.fft.irfft, "forward"),
    _core.FFT_COMPLEX_INVERSE: (np.fft.ifft, "forward"),
}


class NumpyPlans(FftPlans):
    def run(self, shape, data, out):
        """Makes cuFFT's demands, and destroys the input where cuFFT may."""
        assert data.is_contiguous
        assert data.ptr % 16 == out.ptr % 16 == 0
        matrix = (-1, shape.batch) if shape.columns else (shape.batch, -1)
        source, result = (_core.as_ndarray(view).reshape(matrix) for view in (data, out))
        transform, unscaled = TRANSFORMS[shape.kind]
        result[...] = transform(source, shape.length, 0 if shape.columns else 1, unscaled)
        if shape.kind == _core.FFT_REAL_INVERSE:
            source[...] = np.nan


class MockGpu(Gpu):
    pairs_per_slab = 2**16  # so that small sums take several slabs

    def __init__(self):
        super().__init__("mock", HOST.handle)
        self.plans = NumpyPlans(self)
