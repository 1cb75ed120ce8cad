"""python -m benchmarks.filters.costs [DEVICE]: fits the costs by which `convolve` chooses."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from functools import partial

import numpy as np

import gridwave as gw
from gridwave._ops.convolution import direct, methods
from gridwave._ops.convolution.methods import Job
from gridwave._ops.convolution.window import window_for
from gridwave._runtime import registry
from gridwave._runtime.device import Device

from ..harness import fit, median_time

SHAPES = [
    (1000,),
    (50_000,),
    (400_000,),
    (2_000_000,),
    (500, 2000),
    (64, 64),
    (300, 300),
    (1500, 1500),
]
SHAPES += [(2000, 32, 32), (40, 40, 40), (128, 128, 128)]
LARGE_SHAPES: list[tuple[int, ...]] = [(30_000_000,), (5000, 5000), (300, 300, 300)]
TAPS = {
    1: (4, 40, 150, 600, 3000, 20_000, 200_000),
    2: (3, 7, 13, 21, 35, 61),
    3: (3, 5, 7, 11, 15),
}
BATCHED = {(500, 2000), (2000, 32, 32)}
LONE_TRANSFORMS = np.geomspace(0.003, 5, 30)


def timings(device: Device) -> Iterator[tuple[Job, dict[str, float]]]:
    """Resident and in mode "same"; alternately by `convolve` and by a `Convolver`."""
    rng = np.random.default_rng(0)
    for shape in SHAPES + LARGE_SHAPES * (device.processors > 32):
        a = gw.to_device(rng.standard_normal(shape), device=device.name)
        batch = shape[: shape in BATCHED]
        sides = shape[len(batch) :]
        for number, side in enumerate(n for n in TAPS[len(sides)] if n <= 2 * sides[0]):
            kernel = gw.to_device(rng.standard_normal([side] * len(sides)), device=device.name)
            job = Job(window_for("same", sides, kernel.shape), batch, "ff", number % 2 == 0)
            calls = {
                method: partial(gw.Convolver(kernel, shape, "same", method=method), a)
                if job.spectrum_is_kept
                else partial(gw.convolve, a, kernel, "same", method=method)
                for method in ("direct", "fft")
            }
            if math.prod(shape) * kernel.size < 2e9 * device.processors:
                yield job, {method: median_time(call, 0.02) for method, call in calls.items()}


def main() -> None:
    device = registry.named(sys.argv[1]) if len(sys.argv) > 1 else registry.default()
    jobs, times = zip(*timings(device), strict=True)
    losses = []
    for job, measured in zip(jobs, times, strict=True):
        expected = methods.seconds(job, device)
        losses.append(measured[min(expected, key=expected.__getitem__)] / min(measured.values()))
        cells = [f"{m} {1e3 * measured[m]:8.3f} ms ({1e3 * expected[m]:8.3f})" for m in measured]
        sizes = [(span.data, span.taps) for span in job.window]
        print(*cells, f"{losses[-1]:.2f}", *job.batch, sizes, sep="  ")
    print(
        f"{device.description.name}, {device.processors} processors, {len(jobs)} jobs: auto takes "
        f"{np.mean(losses):.2f} times the better one's time on average, {max(losses):.2f} at most"
    )

    work = [(1, *direct.work(job.window, job.batch, job.kinds, device)) for job in jobs]
    by_products, _ = fit(work, [measured["direct"] for measured in times])
    fits = {
        lone: fit(
            [methods.fft_work(job, device.processors, lone) for job in jobs],
            [t["fft"] for t in times],
        )
        for lone in LONE_TRANSFORMS
    }
    lone = min(fits, key=lambda lone: fits[lone][1])
    constants = (float(f"{value:.2g}") for value in (*by_products, *fits[lone][0], lone))
    print("fitted:", methods.Costs(*constants))


main()
