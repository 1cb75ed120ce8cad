"""The CPU's rows. Every baseline gets as many threads as gridwave."""

from __future__ import annotations

import ctypes
import math
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
import scipy.fft
import scipy.ndimage
import scipy.signal
from numpy.typing import NDArray
from scipy.interpolate import RectBivariateSpline, RegularGridInterpolator

import gridwave as gw
from gridwave._cli.demo import jobs

from .fft import cases
from .filters import cases as filters
from .harness import Row, Work, median_time
from .particles.cpu import CpuParticles
from .screens import cases as screens


def plain_screen(
    sources: NDArray[Any], field: NDArray[Any], pixels: NDArray[Any], k: float
) -> NDArray[Any]:
    out = np.empty((3, len(pixels)), np.complex128)
    for t in numba.prange(len(pixels)):
        x, y, z = pixels[t]
        first = second = third = 0j
        for s in range(len(sources)):
            square = (x - sources[s, 0]) ** 2 + (y - sources[s, 1]) ** 2 + (z - sources[s, 2]) ** 2
            d = math.sqrt(square) + sources[s, 3]
            wave = complex(math.cos(k * d), math.sin(k * d)) * (1 / d)
            first += field[0, s] * wave
            second += field[1, s] * wave
            third += field[2, s] * wave
        out[0, t], out[1, t], out[2, t] = first, second, third
    return out


def compile_multiply_adds() -> Callable[[float], float]:
    here = Path(__file__).parent
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/ceiling.so"
        flags = ["-O3", "-march=native", "-shared", "-fPIC", f"-I{here.parent / 'csrc'}"]
        subprocess.run(["cc", *flags, here / "hardware/multiply_adds.c", "-o", library], check=True)
        function = ctypes.CDLL(library).multiply_adds
    function.restype = ctypes.c_double
    return lambda factor: float(function(ctypes.c_double(factor), (ctypes.c_double * 1)()))


class CpuSuite:
    seconds = 5.0

    def __init__(self, device: str) -> None:
        self.threads = gw.get_num_threads()
        numba.set_num_threads(self.threads)
        multiply_adds = compile_multiply_adds()
        source, target = np.ones((2, self.threads, 2**26 // self.threads))
        with ThreadPoolExecutor(self.threads) as pool:
            seconds = median_time(lambda: list(pool.map(multiply_adds, [0.99] * self.threads)))
            self.fma_rate = self.threads * multiply_adds(0.99) / seconds
            seconds = median_time(lambda: list(pool.map(np.copyto, target, source)))
            self.memory_rate = 2 * source.nbytes / seconds
        self.product_rate = screens.product_rate(np.full((1024, 1024), 0.3 + 0.7j), lambda: None)
        particles = CpuParticles(self.fma_rate, self.memory_rate)
        self.rows: dict[str, Callable[[], Iterator[Row]]] = {
            "S1": self.screen,
            "S3": self.fast_screen,
            "F1": self.flat_fft,
            "F3": self.square_fft,
            "F5": self.other_ffts,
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
            f"NumPy {np.__version__}, SciPy {scipy.__version__}, Numba {numba.__version__}. "
            f"Ceilings: {self.fma_rate / 1e9:.0f}e9 float64 FMA/s, "
            f"ZGEMM {8 * self.product_rate / 1e9:.0f} GFLOP/s, "
            f"memory {self.memory_rate / 1e9:.0f} GB/s."
        )

    def screen(self) -> Iterator[Row]:
        case, compiled = screens.ScreenCase(128, 128), numba.njit(parallel=True)(plain_screen)
        arguments = (*case.plain_arguments(), math.tau / jobs.WAVELENGTH)
        yield Row(
            name="S1",
            work=f"{case.label}, direct",
            ours=lambda: case.accumulate(case.field, case.path, "direct", "cpu"),
            baselines={"Numba loop": lambda: compiled(*arguments)},
            error_of=case.error_of,
            tolerance=screens.DIRECT_TOLERANCE,
            baseline_tolerance=screens.PLAIN_TOLERANCE,
            target=25,
            ceiling=case.pairs * screens.INSTRUCTIONS_PER_PAIR / self.fma_rate,
            amount=(case.pairs, "e9 pairs/s"),
        )

    def fast_screen(self) -> Iterator[Row]:
        case, compiled = screens.ScreenCase(512, 512), numba.njit(parallel=True)(plain_screen)
        ours, share = partial(case.accumulate, case.field, case.path, "auto", "cpu"), 1 / 1024
        arguments = (*case.plain_arguments(share), math.tau / jobs.WAVELENGTH)
        yield Row(
            name="S3",
            work=f"{case.label}, auto",
            ours=ours,
            baselines={"Numba loop": lambda: compiled(*arguments)},
            baseline_share=share,
            error_of=case.error_of,
            tolerance=screens.DEFAULT_TOL,
            baseline_tolerance=screens.PLAIN_TOLERANCE,
            target=800,
            ceiling=case.products() / self.product_rate,
        )

    def flat_fft(self) -> Iterator[Row]:
        x, expected = cases.flat_case()
        yield Row(
            name="F1",
            work="`rfft_flat` 916² → 1831²",
            ours=lambda: gw.fft.rfft_flat(x, jobs.FLAT_SHAPE, device="cpu"),
            baselines={
                "SciPy": lambda: scipy.fft.rfft(cases.pad_flat(np, x), workers=self.threads)
            },
            error_of=cases.error_against(expected),
            tolerance=cases.FFT_TOLERANCE,
            target=2.5,
            ceiling=(x.nbytes + expected.nbytes) / self.memory_rate,
        )

    def square_fft(self) -> Iterator[Row]:
        (x, expected), s = cases.square_case(2048), (4096, 4096)
        yield Row(
            name="F3",
            work="`rfft2` 2048² → 4096²",
            ours=lambda: gw.fft.rfft2(x, s, device="cpu"),
            baselines={"SciPy": lambda: scipy.fft.rfft2(x, s, workers=self.threads)},
            error_of=cases.error_against(expected),
            tolerance=cases.FFT_TOLERANCE,
            target=1.2,
            ceiling=(x.nbytes + expected.nbytes) / self.memory_rate,
        )

    def other_ffts(self) -> Iterator[Row]:
        for case in cases.OTHER_FFTS:
            x, expected = case.input_and_expected()
            yield Row(
                name="F5",
                work=case.label,
                ours=partial(case.by, gw.fft, x, device="cpu"),
                baselines={"SciPy": partial(case.by, scipy.fft, x, workers=self.threads)},
                error_of=cases.error_against(expected),
                tolerance=cases.FFT_TOLERANCE,
                ceiling=(x.nbytes + expected.nbytes) / self.memory_rate,
            )

    def small_fft(self) -> Iterator[Row]:
        x, expected = cases.SMALL_FFT.input_and_expected()
        yield Row(
            name="F7",
            work=cases.SMALL_FFT.label,
            ours=lambda: gw.fft.rfft(x, 1000, device="cpu"),
            baselines={"NumPy": lambda: np.fft.rfft(x, 1000)},
            error_of=cases.error_against(expected),
            tolerance=cases.FFT_TOLERANCE,
            target=0.5,
            ceiling=(x.nbytes + expected.nbytes) / self.memory_rate,
        )

    def large_kernel(self) -> Iterator[Row]:
        case = filters.LARGE_KERNEL
        a, kernel, expected = case.inputs_and_expected()
        yield Row(
            name="C1",
            work=f"`Convolver` {case.label}",
            ours=partial(gw.Convolver(kernel, a.shape, case.mode, device="cpu"), a),
            baselines={
                "`fftconvolve`": self._scipy(scipy.signal.fftconvolve, a, kernel, case.mode)
            },
            error_of=cases.error_against(expected),
            tolerance=cases.FFT_TOLERANCE,
            target=4,
            ceiling=(a.nbytes + expected.nbytes) / self.memory_rate,
        )

    def small_kernel(self) -> Iterator[Row]:
        case = filters.ConvolutionCase((2048, 2048), (7, 7), "same")
        a, kernel, expected = case.inputs_and_expected()
        yield Row(
            name="C2",
            work=case.label,
            ours=partial(gw.convolve, a, kernel, case.mode, device="cpu"),
            baselines={"`ndimage`": lambda: scipy.ndimage.convolve(a, kernel, mode="constant")},
            error_of=cases.error_against(expected),
            tolerance=cases.FFT_TOLERANCE,
            target=10,
            ceiling=max(2 * a.nbytes / self.memory_rate, a.size * kernel.size / self.fma_rate),
        )

    def other_convolutions(self) -> Iterator[Row]:
        for case in filters.OTHER_CONVOLUTIONS:
            a, kernel, expected = case.inputs_and_expected()
            baselines = {
                f"`{function.__name__}`": self._scipy(function, a, kernel, case.mode)
                for function in (scipy.signal.fftconvolve, scipy.signal.oaconvolve)
            }
            if a.ndim == 1:
                baselines["NumPy"] = partial(np.convolve, a, kernel, case.mode)
            elif kernel.size < 200:
                baselines["`ndimage`"] = partial(scipy.ndimage.convolve, a, kernel, mode="constant")
            yield Row(
                name="C3",
                work=case.label,
                ours=partial(gw.convolve, a, kernel, case.mode, device="cpu"),
                baselines=baselines,
                error_of=cases.error_against(expected),
                tolerance=cases.FFT_TOLERANCE,
                ceiling=(a.nbytes + expected.nbytes) / self.memory_rate,
            )

    def interpolation(self) -> Iterator[Row]:
        def by_spline(nodes: Any, values: Any, queries: Any) -> Any:
            return RectBivariateSpline(nodes, nodes, values, kx=1, ky=1)(*queries[::-1])

        for scattered in (False, True):
            case = filters.InterpolationCase(scattered=scattered)
            nodes, values, queries = given = case.nodes, case.values, case.queries
            baselines: dict[str, Work] = {
                "SciPy": partial(case.by, RegularGridInterpolator, *given)
            }
            if not scattered:
                baselines["SciPy's spline"] = partial(by_spline, *given)
            yield Row(
                name="I1",
                work=case.label,
                ours=partial(gw.interpolate, nodes, nodes, values, *queries, device="cpu"),
                baselines=baselines,
                error_of=cases.error_against(case.expected),
                tolerance=cases.FFT_TOLERANCE,
                ceiling=sum(a.nbytes for a in (*queries, case.expected)) / self.memory_rate,
            )

    def jump(self) -> Iterator[Row]:
        case = filters.JumpCase()
        yield Row(
            name="J1",
            work="`MertonJump` 128²",
            ours=partial(case.operator("cpu"), case.u),
            baselines={"flat FFT": self._scipy(case.flat_route(np, scipy.fft), case.u)},
            error_of=case.error_of,
            tolerance=filters.JUMP_TOLERANCE,
            baseline_tolerance=filters.FLAT_JUMP_TOLERANCE,
            target=50,
            ceiling=case.products / self.fma_rate,
        )

    def _scipy(self, function: Any, *arguments: Any) -> Work:
        def run() -> Any:
            with scipy.fft.set_workers(self.threads):
                return function(*arguments)

        return run
