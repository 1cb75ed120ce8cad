"""Convolutions and interpolation: what the CPU's and the GPU's rows share."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import scipy.fft
import scipy.signal
from numpy.typing import NDArray
from scipy.interpolate import RegularGridInterpolator

import gridwave as gw


def _size(shape: tuple[int, ...]) -> str:
    """Of a line, a square or a cube."""
    return f"{shape[0]}{('', '²', '³')[len(shape) - 1]}"


class ConvolutionCase(NamedTuple):
    shape: tuple[int, ...]
    taps: tuple[int, ...]
    mode: Any

    @property
    def label(self) -> str:
        return f"{_size(self.shape)} with {_size(self.taps)}, {self.mode}"

    def inputs_and_expected(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        rng = np.random.default_rng(0)
        a, kernel = rng.standard_normal(self.shape), rng.standard_normal(self.taps)
        with scipy.fft.set_workers(gw.get_num_threads()):
            return a, kernel, scipy.signal.fftconvolve(a, kernel, self.mode)


LARGE_KERNEL = ConvolutionCase((916, 916), (1831, 1831), "valid")
OTHER_CONVOLUTIONS = [
    ConvolutionCase((2048, 2048), (3, 3), "same"),
    ConvolutionCase((2048, 2048), (63, 63), "same"),
    ConvolutionCase((128, 128, 128), (5, 5, 5), "same"),
    ConvolutionCase((4_000_000,), (31,), "full"),
    ConvolutionCase((4_000_000,), (2001,), "full"),
]
TINY = ConvolutionCase((100,), (10,), "full")


class InterpolationCase:
    """From an uneven 512² grid to 2048² points."""

    def __init__(self, *, scattered: bool) -> None:
        rng = np.random.default_rng(0)
        self.nodes, self.values = gw.jump.sinh_grid(100, 512), rng.standard_normal((512, 512))
        line = np.linspace(0, 500, 2048)
        self.queries = (
            tuple(rng.uniform(0, 500, (2, 2048, 2048))) if scattered else (line, line[:, None])
        )
        self.label = f"`interpolate` 512² → 2048², {'scattered' if scattered else 'a grid'}"
        self.expected = self.by(RegularGridInterpolator, self.nodes, self.values, self.queries)

    @staticmethod
    def by(interpolator: Any, nodes: Any, values: Any, queries: tuple[Any, ...]) -> Any:
        return interpolator((nodes, nodes), values)(queries[::-1])
