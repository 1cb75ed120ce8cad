"""The GPU's FFT rows, beside CuPy, PyTorch and JAX."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import cupy as cp
import cupyx
import jax
import numpy as np
import torch

import gridwave as gw
from gridwave._cli.demo import jobs

from ..hardware.gpu import Gpu, GpuRows, finished
from ..harness import PINNED, Row, Work, array_row
from . import cases, single

_LEAST_PINNED_BYTES = 2**20  # of input; a smaller FFT's time is launches, not copies


class FftWork(NamedTuple):
    label: str
    ours: Callable[..., Any]
    theirs: Callable[[Any, Any], Any]  # takes CuPy or jax.numpy, and the array
    torchs: Callable[[Any], Any]
    padded_shape: tuple[int, ...]
    of_padded: Callable[[Any], Any]  # takes a CuPy array of that shape


def work_for(case: cases.FftCase) -> FftWork:
    torchs = case._replace(
        options={{"axis": "dim"}.get(name, name): value for name, value in case.options.items()}
    )
    s = case.options.get("s", ())
    return FftWork(
        case.label,
        ours=partial(case.by, gw.fft),
        theirs=lambda xp, a: case.by(xp.fft, a),
        torchs=partial(torchs.by, torch.fft),
        padded_shape=(*case.shape[: len(case.shape) - len(s)], *s),
        of_padded=partial(case.by, cp.fft),
    )


def peers(x: Any, fft: FftWork) -> dict[str, Work]:
    """NumPy in and NumPy out."""
    compiled = jax.jit(partial(fft.theirs, jax.numpy))
    return {
        "CuPy": lambda: fft.theirs(cp, cp.asarray(x)).get(order="A"),
        "PyTorch": lambda: fft.torchs(torch.from_numpy(x).cuda()).cpu().numpy(),
        "JAX": lambda: np.asarray(compiled(x)),
    }


def cupy_pinned(x: Any, fft: FftWork, expected: Any) -> Work:
    """From one page-locked buffer to another. They and the zero padding are made beforehand."""
    source, result = (cupyx.empty_pinned(a.shape, a.dtype) for a in (x, expected))
    source[...] = x
    padded = cp.zeros(fft.padded_shape, x.dtype)
    corner = padded[tuple(map(slice, x.shape))]
    # `set` refuses a strided view, so that is filled from a contiguous array on the GPU.
    uploaded = corner if corner.flags.c_contiguous else cp.empty(x.shape, x.dtype)

    def run() -> Any:
        uploaded.set(source)
        if uploaded is not corner:
            cp.copyto(corner, uploaded)
        return fft.of_padded(padded).get(out=result)  # waits for the GPU

    return run


def flat_fft(gpu: Gpu, name: str, target: float, *, resident: bool) -> Iterator[Row]:
    x, expected = cases.flat_case()
    padding = (0, jobs.FLAT_SHAPE[1] - x.shape[1], 0, jobs.FLAT_SHAPE[0] - x.shape[0])
    fft = FftWork(
        cases.FLAT_LABEL,
        ours=partial(gw.fft.rfft_flat, s=jobs.FLAT_SHAPE),
        theirs=lambda xp, a: xp.fft.rfft(cases.pad_flat(xp, a)),
        torchs=lambda a: torch.fft.rfft(torch.nn.functional.pad(a, padding).ravel()),
        padded_shape=jobs.FLAT_SHAPE,
        of_padded=lambda a: cp.fft.rfft(a.ravel()),
    )
    yield _fft_row(gpu, name, target, fft, x, expected, resident=resident)


def square_fft(gpu: Gpu, name: str, target: float, *, resident: bool) -> Iterator[Row]:
    case = cases.square_case(4096)
    yield _fft_row(gpu, name, target, work_for(case), *case.input_and_expected(), resident=resident)


def other_ffts(gpu: Gpu, name: str, *, resident: bool) -> Iterator[Row]:
    for case in cases.OTHER_FFTS:
        x, expected = case.input_and_expected()
        yield _fft_row(gpu, name, None, work_for(case), x, expected, resident=resident)


def small_fft(gpu: Gpu) -> Iterator[Row]:
    arguments = work_for(cases.SMALL_FFT), *cases.SMALL_FFT.input_and_expected()
    row = _fft_row(gpu, "F7", None, *arguments, resident=False)
    yield replace(row, baselines={"CuPy": row.baselines["CuPy"]}, target=1)
    yield replace(row, work=f"{row.work}, beside the best peer")
    yield _fft_row(gpu, "F7", None, *arguments, resident=True)


def single_fft(gpu: Gpu) -> Iterator[Row]:
    case = cases.FftCase("fft2", (4096, 4096), {}, "`fft2` 4096², single")
    x, expected = (a.astype(np.complex64) for a in case.input_and_expected())
    fft = work_for(case)._replace(ours=partial(gw.fft.fft2, precision="single"))
    row = _fft_row(gpu, "H1", 1 / 1.05, fft, x, expected, resident=True)
    yield replace(row, tolerance=single.TOLERANCE)


def _fft_row(
    gpu: Gpu,
    name: str,
    target: float | None,
    fft: FftWork,
    x: Any,
    expected: Any,
    *,
    resident: bool,
) -> Row:
    """A resident row is compared with CuPy alone."""
    if resident:
        baselines = {"CuPy": finished(partial(fft.theirs, cp, cp.asarray(x)))}
        ceiling = (x.nbytes + expected.nbytes) / gpu.memory_rate
        x = gpu.resident(x)
    else:
        baselines = peers(x, fft)
        if x.nbytes >= _LEAST_PINNED_BYTES:
            baselines[PINNED] = cupy_pinned(x, fft, expected)
        ceiling = x.nbytes / gpu.up_rate + expected.nbytes / gpu.down_rate
    work = f"{fft.label}, {'resident' if resident else 'host'}"
    ours = partial(fft.ours, x, device=gpu.device)
    return array_row(name, work, ours, baselines, expected, ceiling, target)


ROWS: GpuRows = {
    "F1": partial(flat_fft, name="F1", target=3.5, resident=False),
    "F2": partial(flat_fft, name="F2", target=2, resident=True),
    "F3": partial(square_fft, name="F3", target=12, resident=False),
    "F4": partial(square_fft, name="F4", target=1.15, resident=True),
    "F5": partial(other_ffts, name="F5", resident=False),
    "F6": partial(other_ffts, name="F6", resident=True),
    "F7": small_fft,
    "H1": single_fft,
}
