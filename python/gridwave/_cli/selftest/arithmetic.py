"""Arithmetic on device arrays, against NumPy. Each check needs another part of CuPy on a GPU."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import gridwave as gw

from .check import Check, noise

# Each takes NumPy or gridwave.numpy, and a square complex matrix.
_JOBS: dict[str, Callable[[Any, Any], Any]] = {
    "operators, ufuncs": lambda xp, z: xp.exp(1j * z.real) * z[0] / (abs(z) + 2),
    "reductions": lambda xp, z: z.sum(axis=0) * z.real.max(),
    "indexing, sorting": lambda xp, z: xp.sort(z.real[z.imag > 0]),
    "matrix product": lambda xp, z: z @ z.T,
    "numpy.linalg": lambda xp, z: xp.linalg.solve(z + xp.diag(100 + z[0]), z[0]),
    "numpy.fft": lambda xp, z: xp.fft.fftshift(xp.fft.fft2(z)),
}


def _unit(z: Any) -> Any:
    return z / abs(z)


def checks(device: str, rng: np.random.Generator) -> Iterator[Check]:
    z = noise(rng, 70, 70)

    def on_device(job: Callable[..., Any]) -> Any:
        with gw.forbid_transfers(), gw.asynchronous():
            result = job(gw.to_device(z, device=device))
        gw.synchronize(device)
        return result

    for name, job in _JOBS.items():
        yield Check(name, partial(on_device, partial(job, gw.numpy)), job(np, z))
    yield Check("fuse", partial(on_device, gw.fuse(_unit)), _unit(z))
