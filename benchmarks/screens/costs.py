"""python -m benchmarks.screens.costs [DEVICE [SEED [JOBS]]]: says how well "auto" chooses among
the screen methods over a random sweep, and fits the constants by which it does."""

from __future__ import annotations

import math
import sys
import time
import timeit
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from tests.reference import complex_noise
from tests.screens.sweep import Setting, free_setting, random_setting, shape_of

import gridwave as gw
from gridwave._runtime import registry
from gridwave._runtime.physical import PhysicalDevice
from gridwave._runtime.precision import DOUBLE
from gridwave._screens.costs import Usage, Work, prices_on, seconds
from gridwave._screens.kernels import KERNELS
from gridwave._screens.methods import choice
from gridwave._screens.problem import read_problem

from ..harness import BLAS_SPIN, fit

SHORTEST_JUDGED = 0.01  # seconds


class Job(NamedTuple):
    setting: Setting
    frames: int
    work: dict[str, Work]  # of each method that fits

    def shared_work(self) -> list[float]:
        """What a call does whatever its method, which the fit must not lay on any."""
        is_weighted = self.setting.kernel != "spherical"
        points = sum(math.prod(shape_of(side)) for side in self.setting[:2])
        return [1, is_weighted, is_weighted * points, is_weighted * points * self.frames]


def make_job(setting: Setting, frames: int, device: PhysicalDevice) -> Job:
    path = setting.path if setting.kernel == "spherical" else None  # the other is only a weight
    problem = read_problem(KERNELS[setting.kernel], *setting[:3], path, setting.tol, device)
    usage = Usage(frames, calls=1)
    work = {}
    for name in ("direct", *choice.FAST):
        with suppress(ValueError), device:
            _, method = choice.prepared(problem, name, usage)
            work[name] = Work(*np.add(*method.estimate(usage)))
    return Job(setting, frames, work)


def sweep(device: PhysicalDevice, seed: int, jobs: int) -> Iterator[Job]:
    """Without the methods, and jobs, that are expected to take far too long."""
    rng, is_large = np.random.default_rng(seed), device.processors > 32
    growth = (device.processors / 2) ** 0.25
    sides, longest = ((160, 2000), 0.2) if is_large else ((32 * growth, 400 * growth), 0.6)
    made = 0
    while made < jobs:
        setting = free_setting(rng, sides, 1) if made % 2 else random_setting(rng, sides, 300)
        job = make_job(setting, int(rng.choice([1, 1, 3, 8])), device)
        expected = {
            name: seconds(work, prices_on(device, DOUBLE)) for name, work in job.work.items()
        }
        if (least := min(expected.values())) < longest:
            made += 1
            limit = max(4 * least, longest / 2)
            yield job._replace(work={m: job.work[m] for m in expected if expected[m] < limit})


def timings(job: Job, device: PhysicalDevice) -> dict[str, float]:
    """The best of several calls, resident and with set-up.

    BLAS's threads are slow to wake and then slow all else, so "auto" runs on both sides of them.
    """
    field = complex_noise(np.random.default_rng(0), job.frames, *shape_of(job.setting.source))
    resident, setting = gw.to_device(field, device=device.name).copy(), job.setting
    if setting.path is not None:
        setting = setting._replace(path=gw.to_device(setting.path, device=device.name))
    time.sleep(BLAS_SPIN)
    order = ["direct", "fft", "auto", "separable", "butterfly", "auto"]
    times = dict.fromkeys(["auto", *job.work], math.inf)
    for method in filter(times.__contains__, order):
        call = partial(setting.run, resident, method, device.name)
        repeats = 3 if timeit.timeit(call, number=1) > 0.03 else 7
        times[method] = min(times[method], *timeit.repeat(call, repeat=repeats, number=1))
    return times


def fitted_costs(runs: list[tuple[Job, dict[str, float]]], processors: int) -> Work:
    rows: list[Any] = [
        ([*work.on(processors), *job.shared_work()], times[method])
        for job, times in runs
        for method, work in job.work.items()
    ]
    constants, _ = fit(*zip(*rows, strict=True))
    return Work(*(float(f"{value:.2g}") for value in constants[: len(Work._fields)]))


def report(device: PhysicalDevice, seed: int = 0, jobs: int = 100) -> None:
    runs, losses, prices = [], [], prices_on(device, DOUBLE)
    for job in sweep(device, seed, jobs):
        times = timings(job, device)
        runs.append((job, times))
        loss = times["auto"] / min(times[method] for method in job.work)
        if times["auto"] > SHORTEST_JUDGED:
            losses.append(loss)
        cells = [
            f"{method} {1e3 * times[method]:.1f} ms ({1e3 * seconds(work, prices):.1f})"
            for method, work in job.work.items()
        ]
        shapes = f"{job.frames} x " + " -> ".join(str(shape_of(s)) for s in job.setting[:2])
        print(f"{loss:.2f}", shapes, *cells, sep="  ", flush=True)
    print(
        f"{device.description.name}, {device.processors} processors, {len(losses)} jobs above 10 "
        f"ms: auto takes {np.mean(losses):.2f} times the best method's time on average, "
        f"{max(losses):.2f} at most"
    )
    print("fitted:", fitted_costs(runs, device.processors))


if __name__ == "__main__":
    warnings.simplefilter("ignore", gw.SamplingWarning)  # the fields are noise
    chosen = registry.named(sys.argv[1]) if len(sys.argv) > 1 else registry.default()
    report(chosen, *map(int, sys.argv[2:]))
