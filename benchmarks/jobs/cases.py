"""Whole jobs: what the CPU's and the GPU's rows share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.fft

import gridwave as gw

from ..harness import Row, Work, error_against

ROUNDS = 20


def keep(size: Any, z: Any) -> Any:
    return size * z / abs(z)


def gerchberg_saxton(fft: Any, keep: Callable[..., Any], u: Any, near: Any, far: Any) -> Any:
    for _ in range(ROUNDS):
        u = keep(near, fft.ifft2(keep(far, fft.fft2(u))))
    return u


class PhaseRetrieval:
    """The start, and the sizes in the two planes. The start is near a solution, where the loop is
    stable; from a random one, it would magnify the differences between libraries' roundings."""

    def __init__(self, side: int) -> None:
        rng = np.random.default_rng(0)
        beam = rng.uniform(1, 2, (side, side)) * np.exp(2j * np.pi * rng.random((side, side)))
        start = beam * np.exp(0.1j * rng.standard_normal(beam.shape))
        self.side, self.arrays = side, (start, abs(beam), abs(np.fft.fft2(beam)))
        with scipy.fft.set_workers(-1):
            self._expected = gerchberg_saxton(scipy.fft, keep, *self.arrays)

    def ours(self, device: str, *, fused: bool) -> Work:
        arrays = [gw.numpy.asarray(array, device=device) for array in self.arrays]
        step = gw.fuse(keep) if fused else keep

        def run() -> Any:
            result = gerchberg_saxton(gw.numpy.fft, step, *arrays)
            gw.synchronize(device)
            return result

        return run

    def row(self, name: str, ours: Work, memory_rate: float, **rest: Any) -> Row:
        # In each half of a round, an FFT and a fused step each read and write the field.
        traffic = 2 * ROUNDS * (4 * self.arrays[0].nbytes + self.arrays[1].nbytes)
        return Row(
            name=name,
            work=f"Gerchberg–Saxton, {self.side}², {ROUNDS} rounds" + ", fused" * (name == "W2"),
            ours=ours,
            error_of=error_against(self._expected),
            tolerance=1e-11,
            ceiling=traffic / memory_rate,
            **rest,
        )
