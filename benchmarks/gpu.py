"""The GPU's rows, beside CuPy, PyTorch and JAX."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import cupy as cp
import cupyx
import cupyx.scipy.interpolate
import cupyx.scipy.ndimage
import cupyx.scipy.signal
import jax
import numpy as np
import torch

import gridwave as gw
from gridwave._cli.demo import jobs

from .cupy_kernels import KERNELS, finished
from .fft import cases
from .filters import cases as filters
from .harness import Row, Work, median_time
from .particles.gpu import GpuParticles
from .screens.gpu import GpuScreens

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # or JAX takes most of the card
jax.config.update("jax_enable_x64", True)


class FftWork(NamedTuple):
    label: str
    ours: Callable[..., Any]
    theirs: Callable[[Any, Any], Any]  # takes CuPy or jax.numpy, and the array
    torchs: Callable[[Any], Any]


def work_for(case: cases.FftCase) -> FftWork:
    torchs = case._replace(
        options={{"axis": "dim"}.get(name, name): value for name, value in case.options.items()}
    )
    return FftWork(
        case.label,
        ours=partial(case.by, gw.fft),
        theirs=lambda xp, a: case.by(xp.fft, a),
        torchs=partial(torchs.by, torch.fft),
    )


def peers(x: Any, fft: FftWork) -> dict[str, Work]:
    """NumPy in and NumPy out."""
    compiled = jax.jit(partial(fft.theirs, jax.numpy))
    return {
        "CuPy": lambda: fft.theirs(cp, cp.asarray(x)).get(order="A"),
        "PyTorch": lambda: fft.torchs(torch.from_numpy(x).cuda()).cpu().numpy(),
        "JAX": lambda: np.asarray(compiled(x)),
    }


class GpuSuite:
    seconds = 0.5

    def __init__(self, device: str) -> None:
        self.device = device
        self.large = np.random.default_rng(0).random((8191, 8191))
        self._pinned = cupyx.empty_pinned(self.large.shape)
        self._pinned[...] = self.large
        self._resident, copy = cp.asarray(self.large), cp.empty(self.large.shape)

        def rate(amount: float, work: Work) -> float:
            return amount / median_time(finished(work), 0.2)

        nbytes, threads, steps = self.large.nbytes, 2**20, 2**14
        self.up_rate = rate(nbytes, lambda: copy.set(self._pinned))
        self.down_rate = rate(nbytes, self.pinned_download)
        self.memory_rate = rate(2 * nbytes, lambda: cp.copyto(copy, self._resident))
        spin = partial(KERNELS.get_function("multiply_adds"), (threads // 256,), (256,))
        self.fma_rate = rate(8 * steps * threads, lambda: spin((copy, 0.99, np.int32(steps))))
        round_trip_rate = 1 / (1 / self.up_rate + 1 / self.down_rate)
        self.screens = GpuScreens(device, self.fma_rate, round_trip_rate)
        particles = GpuParticles(device, self.fma_rate, self.memory_rate, round_trip_rate)
        self.rows: dict[str, Callable[[], Iterator[Row]]] = {
            "T1": partial(self.upload, "T1", "8191²", self.large, 3.5),
            "T2": partial(self.upload, "T2", "`a[1:-1, 5:4100]`", self.large[1:-1, 5:4100], 4),
            "T3": self.download,
            "S1": self.screens.large,
            "S2": self.screens.small,
            "S3": self.screens.megapixel,
            "S4": self.screens.parallel,
            "S5": self.screens.other_fast_sums,
            "F1": partial(self.flat_fft, "F1", 3.5, resident=False),
            "F2": partial(self.flat_fft, "F2", 2, resident=True),
            "F3": partial(self.square_fft, "F3", 12, resident=False),
            "F4": partial(self.square_fft, "F4", 1.15, resident=True),
            "F5": partial(self.other_ffts, "F5", resident=False),
            "F6": partial(self.other_ffts, "F6", resident=True),
            "F7": self.small_fft,
            "C1": self.large_kernel,
            "C2": self.small_kernel,
            "C3": self.other_convolutions,
            "I1": self.interpolation,
            "J1": self.jump,
            "P1": particles.locate,
            "P2": particles.deposit,
            "P3": particles.accelerations,
            "P4": particles.others,
        }

    def conditions(self) -> str:
        return (
            f"CuPy {cp.__version__}, PyTorch {torch.__version__}, "
            f"JAX {jax.__version__}. Ceilings: {self.fma_rate / 1e12:.1f}e12 float64 FMA/s, "
            f"ZGEMM {8 * self.screens.product_rate / 1e12:.0f} TFLOP/s, "
            f"memory {self.memory_rate / 1e12:.1f} TB/s, pinned copies "
            f"{self.up_rate / 1e9:.0f} GB/s up and {self.down_rate / 1e9:.0f} GB/s down."
        )

    def pinned_download(self) -> Any:
        return self._resident.get(out=self._pinned)

    def upload(self, name: str, label: str, a: Any, target: float) -> Iterator[Row]:
        yield Row(
            name=name,
            work=f"upload {label}",
            ours=lambda: gw.to_device(a, device=self.device),
            baselines={
                "CuPy": finished(lambda: cp.asarray(a)),
                "PyTorch": finished(lambda: torch.from_numpy(a).cuda()),
                "JAX": lambda: jax.device_put(a).block_until_ready(),
            },
            error_of=cases.error_against(a),
            tolerance=0,
            target=target,
            ceiling=a.nbytes / self.up_rate,
            amount=(a.nbytes, " GB/s"),
        )

    def download(self) -> Iterator[Row]:
        yield Row(
            name="T3",
            work="download 8191²",
            ours=gw.to_device(self.large, device=self.device).to_numpy,
            baselines={"pinned copy": self.pinned_download},
            error_of=cases.error_against(self.large),
            tolerance=0,
            target=0.85,
            ceiling=self.large.nbytes / self.down_rate,
            amount=(self.large.nbytes, " GB/s"),
        )

    def flat_fft(self, name: str, target: float, *, resident: bool) -> Iterator[Row]:
        x, expected = cases.flat_case()
        padding = (0, jobs.FLAT_SHAPE[1] - x.shape[1], 0, jobs.FLAT_SHAPE[0] - x.shape[0])
        fft = FftWork(
            "`rfft_flat` 916² → 1831²",
            ours=partial(gw.fft.rfft_flat, s=jobs.FLAT_SHAPE),
            theirs=lambda xp, a: xp.fft.rfft(cases.pad_flat(xp, a)),
            torchs=lambda a: torch.fft.rfft(torch.nn.functional.pad(a, padding).ravel()),
        )
        yield self._fft_row(name, target, fft, x, expected, resident=resident)

    def square_fft(self, name: str, target: float, *, resident: bool) -> Iterator[Row]:
        (x, expected), s = cases.square_case(4096), (8192, 8192)
        fft = FftWork(
            "`rfft2` 4096² → 8192²",
            ours=partial(gw.fft.rfft2, s=s),
            theirs=lambda xp, a: xp.fft.rfft2(a, s),
            torchs=lambda a: torch.fft.rfft2(a, s),
        )
        yield self._fft_row(name, target, fft, x, expected, resident=resident)

    def other_ffts(self, name: str, *, resident: bool) -> Iterator[Row]:
        for case in cases.OTHER_FFTS:
            x, expected = case.input_and_expected()
            yield self._fft_row(name, None, work_for(case), x, expected, resident=resident)

    def small_fft(self) -> Iterator[Row]:
        arguments = work_for(cases.SMALL_FFT), *cases.SMALL_FFT.input_and_expected()
        row = self._fft_row("F7", None, *arguments, resident=False)
        yield replace(row, baselines={"CuPy": row.baselines["CuPy"]}, target=1)
        yield replace(row, work=f"{row.work}, beside the best peer")
        yield self._fft_row("F7", None, *arguments, resident=True)

    def _fft_row(
        self,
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
            ceiling = (x.nbytes + expected.nbytes) / self.memory_rate
            x = self._resident_copy(x)
        else:
            baselines = peers(x, fft)
            ceiling = x.nbytes / self.up_rate + expected.nbytes / self.down_rate
        return Row(
            name=name,
            work=f"{fft.label}, {'resident' if resident else 'host'}",
            ours=partial(fft.ours, x, device=self.device),
            baselines=baselines,
            error_of=cases.error_against(expected),
            tolerance=cases.FFT_TOLERANCE,
            target=target,
            ceiling=ceiling,
        )

    def large_kernel(self) -> Iterator[Row]:
        case = filters.LARGE_KERNEL
        a, kernel, expected = case.inputs_and_expected()
        kept = slice(len(a) - 1, len(kernel))

        def by_hand(spectrum: Any, s: tuple[int, int]) -> Any:
            return cp.fft.irfft2(cp.fft.rfft2(cp.asarray(a), s) * spectrum, s)[kept, kept].get()

        yield Row(
            name="C1",
            work=f"`Convolver` {case.label}, host",
            ours=partial(gw.Convolver(kernel, a.shape, case.mode, device=self.device), a),
            baselines={
                f"CuPy, kept {n}² spectrum": partial(
                    by_hand, cp.fft.rfft2(cp.asarray(kernel), (n, n)), (n, n)
                )
                for n in (1875, 1920, 2048)
            },
            error_of=cases.error_against(expected),
            tolerance=cases.FFT_TOLERANCE,
            target=3,
            ceiling=a.nbytes / self.up_rate + expected.nbytes / self.down_rate,
        )

    def small_kernel(self) -> Iterator[Row]:
        case = filters.ConvolutionCase((4096, 4096), (7, 7), "same")
        yield self._convolution_row("C2", case, ["convolve2d"], 6)

    def other_convolutions(self) -> Iterator[Row]:
        for case in filters.OTHER_CONVOLUTIONS:
            functions = ["fftconvolve", "oaconvolve", *["convolve"] * (len(case.shape) == 1)]
            yield self._convolution_row("C3", case, functions, None)

    def _convolution_row(
        self, name: str, case: filters.ConvolutionCase, functions: list[str], target: float | None
    ) -> Row:
        a, kernel, expected = case.inputs_and_expected()
        theirs = cp.asarray(a), cp.asarray(kernel)
        baselines = {
            f"CuPy `{function}`": partial(getattr(cupyx.scipy.signal, function), *theirs, case.mode)
            for function in functions
        }
        if target is None and case.mode == "same":
            baselines["CuPy `ndimage`"] = partial(
                cupyx.scipy.ndimage.convolve, *theirs, mode="constant"
            )
        return Row(
            name=name,
            work=f"{case.label}, resident",
            ours=partial(
                gw.convolve, self._resident_copy(a), self._resident_copy(kernel), case.mode
            ),
            baselines={label: finished(work) for label, work in baselines.items()},
            error_of=cases.error_against(expected),
            tolerance=cases.FFT_TOLERANCE,
            target=target,
            ceiling=(a.nbytes + expected.nbytes) / self.memory_rate,
        )

    def interpolation(self) -> Iterator[Row]:
        for scattered in (False, True):
            case = filters.InterpolationCase(scattered=scattered)
            arrays = case.values, *case.queries
            values, *queries = map(cp.asarray, arrays)
            interpolator = cupyx.scipy.interpolate.RegularGridInterpolator
            theirs = partial(case.by, interpolator, cp.asarray(case.nodes), values, tuple(queries))
            yield Row(
                name="I1",
                work=f"{case.label}, resident",
                ours=partial(
                    gw.interpolate, case.nodes, case.nodes, *map(self._resident_copy, arrays)
                ),
                baselines={"CuPy": finished(theirs)},
                error_of=cases.error_against(case.expected),
                tolerance=cases.FFT_TOLERANCE,
                ceiling=sum(a.nbytes for a in (*arrays, case.expected)) / self.memory_rate,
            )

    def jump(self) -> Iterator[Row]:
        case = filters.JumpCase()
        yield Row(
            name="J1",
            work="`MertonJump` 128², resident",
            ours=partial(case.operator(self.device), self._resident_copy(case.u)),
            baselines={
                "CuPy flat FFT": finished(partial(case.flat_route(cp, cp.fft), cp.asarray(case.u)))
            },
            error_of=case.error_of,
            tolerance=filters.JUMP_TOLERANCE,
            baseline_tolerance=filters.FLAT_JUMP_TOLERANCE,
            ceiling=case.products / self.fma_rate,
        )

    def _resident_copy(self, a: Any) -> gw.DeviceArray:
        return gw.to_device(a, device=self.device).copy()  # contiguous, as CuPy's is
