"""The GPU's FFT rows, beside CuPy and PyTorch."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import cupy as cp
import cupyx.scipy.fft
import numpy as np
import torch

import gridwave as gw
from gridwave._cli.demo import jobs

from ..hardware.gpu import FromHost, Gpu, GpuRows, finished, quickest
from ..harness import EXPERT, PLAIN, Row, SpeedUp, Target, Within, Work, array_row
from . import cases, single

_LEVEL = SpeedUp(1 / 1.05, EXPERT)  # every resident FFT's target


class FftWork(NamedTuple):
    label: str
    x: Any
    expected: Any
    ours: Callable[..., Any]
    cupys: Callable[[Any], Any]
    torchs: Callable[[Any], Any]
    tuned: dict[str, Callable[[Any], Any]]  # an expert's other forms in CuPy


def _kept_padding(x: Any, shape: tuple[int, ...], transform: Callable[[Any], Any]) -> Any:
    padded = cp.zeros(shape, x.dtype)
    corner = padded[tuple(map(slice, x.shape))]

    def run(a: Any) -> Any:
        cp.copyto(corner, a)
        return transform(padded)

    return run


def work_for(case: cases.FftCase, arrays: tuple[Any, Any] | None = None) -> FftWork:
    x, expected = arrays or case.input_and_expected()
    torchs = case._replace(
        options={{"axis": "dim"}.get(name, name): value for name, value in case.options.items()}
    )
    cupys, tuned = partial(case.by, cp.fft), {}
    if s := case.options.get("s"):
        tuned["CuPy, kept padding"] = _kept_padding(x, (*x.shape[:-2], *s), cupys)
        tuned["CuPy, pruned"] = partial(cases.pruned_rfft2, cupyx.scipy.fft, s)
    elif n := case.options.get("n"):
        tuned["CuPy, kept padding"] = _kept_padding(x, (n,), cupys)
    ours = partial(case.by, gw.fft)
    return FftWork(case.label, x, expected, ours, cupys, partial(torchs.by, torch.fft), tuned)


def _flat() -> FftWork:
    x, expected = cases.flat_case()
    padding = (0, jobs.FLAT_SHAPE[1] - x.shape[1], 0, jobs.FLAT_SHAPE[0] - x.shape[0])
    return FftWork(
        cases.FLAT_LABEL,
        x,
        expected,
        ours=partial(gw.fft.rfft_flat, s=jobs.FLAT_SHAPE),
        cupys=lambda a: cp.fft.rfft(cases.pad_flat(cp, a)),
        torchs=lambda a: torch.fft.rfft(torch.nn.functional.pad(a, padding).ravel()),
        tuned={
            "CuPy, kept padding": _kept_padding(
                x, jobs.FLAT_SHAPE, lambda a: cp.fft.rfft(a.ravel())
            ),
            "CuPy, two passes": cases.flat_in_two_passes(cp, cp.fft, x.shape[1]),
        },
    )


def _square() -> FftWork:
    return work_for(cases.square_case(4096), cases.square_arrays(4096))


def plain_from_host(fft: FftWork) -> dict[str, Work]:
    return {
        "CuPy": lambda: fft.cupys(cp.asarray(fft.x)).get(order="A"),
        "PyTorch": lambda: fft.torchs(torch.from_numpy(fft.x).cuda()).cpu().numpy(),
    }


def expert_from_host(fft: FftWork) -> FromHost:
    return FromHost(fft.x, quickest([fft.cupys, *fft.tuned.values()], fft.x))


def _host(gpu: Gpu, name: str, fft: FftWork, *targets: Target) -> Row:
    by_hand = expert_from_host(fft)
    return array_row(
        name,
        f"{fft.label}, host",
        partial(fft.ours, fft.x, device=gpu.device),
        fft.expected,
        fft.x.nbytes / gpu.up_rate + fft.expected.nbytes / gpu.down_rate,
        expert=by_hand.expert,
        also=by_hand.also,
        plain=plain_from_host(fft),
        targets=targets,
    )


def _resident(gpu: Gpu, name: str, fft: FftWork, *targets: Target) -> Row:
    theirs = cp.asarray(fft.x)
    usual = {"CuPy": finished(partial(fft.cupys, theirs))}
    tuned = {label: finished(partial(form, theirs)) for label, form in fft.tuned.items()}
    return array_row(
        name,
        f"{fft.label}, resident",
        partial(fft.ours, gpu.resident(fft.x), device=gpu.device),
        fft.expected,
        (fft.x.nbytes + fft.expected.nbytes) / gpu.memory_rate,
        expert=tuned or usual,
        plain=usual if tuned else {},
        targets=targets,
    )


def others_from_host(gpu: Gpu) -> Iterator[Row]:
    yield _host(gpu, "F5", work_for(cases.UNPADDED))
    fft = work_for(cases.SMALL_FRAMES)
    row = _host(gpu, "F5", fft, SpeedUp(1 / 1.2, "download alone"))
    spectrum = cp.asarray(fft.expected)
    download = partial(spectrum.get, out=cupyx.empty_pinned(spectrum.shape, spectrum.dtype))
    yield replace(row, also=row.also | {"download alone": download})


def others_resident(gpu: Gpu) -> Iterator[Row]:
    for case in cases.OTHER_FFTS:
        fft = work_for(case)
        row = _resident(gpu, "F6", fft, _LEVEL)
        if case is cases.ODD_BATCH:
            # In cuFFT's real transforms of odd length, a NaN in one row can spoil the next.
            half = partial(_half_of_complex, cp.asarray(fft.x.astype(complex)))
            also = {"CuPy, complex": finished(half)}
            row = replace(row, also=also, targets=[_LEVEL._replace(over="CuPy, complex")])
        yield row


def _half_of_complex(a: Any) -> Any:
    return cp.fft.fft(a)[:, : a.shape[1] // 2 + 1]


def small_fft(gpu: Gpu) -> Iterator[Row]:
    fft = work_for(cases.SMALL_FFT)
    yield _host(gpu, "F7", fft, SpeedUp(1, "CuPy"), SpeedUp(1, "PyTorch"))
    yield _resident(gpu, "F7", fft, _LEVEL)


def single_fft(gpu: Gpu) -> Iterator[Row]:
    case = cases.FftCase("fft2", (4096, 4096), {}, "`fft2` 4096², single")
    x, expected = (a.astype(np.complex64) for a in case.input_and_expected())
    fft = work_for(case, (x, expected))._replace(ours=partial(gw.fft.fft2, precision="single"))
    yield replace(_resident(gpu, "H1", fft, _LEVEL), tolerance=single.TOLERANCE)


ROWS: GpuRows = {
    "F1": lambda gpu: iter([_host(gpu, "F1", _flat(), SpeedUp(3.5, PLAIN), Within(0.95e-3))]),
    "F2": lambda gpu: iter([_resident(gpu, "F2", _flat(), SpeedUp(2, PLAIN), _LEVEL)]),
    "F3": lambda gpu: iter([_host(gpu, "F3", _square(), SpeedUp(12, PLAIN), Within(14.5e-3))]),
    "F4": lambda gpu: iter([_resident(gpu, "F4", _square(), SpeedUp(1.15, PLAIN), _LEVEL)]),
    "F5": others_from_host,
    "F6": others_resident,
    "F7": small_fft,
    "H1": single_fft,
}
