"""How long Ctrl-C can have to wait, in the longest kinds of call."""

from __future__ import annotations

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np

import gridwave as gw
from gridwave._cli.demo import jobs

from .harness import Work, duration

ROW = "K1"
_EVERY = 0.005  # seconds between signals


def longest_wait(work: Work, patience: float) -> tuple[float, bool]:
    """Sends SIGINT over and over, notes each answer, and after `patience` seconds raises.

    Returns the longest time without an answer, and whether the work finished by itself.
    """
    answers, over, finished = [time.perf_counter()], threading.Event(), False

    def answer(*_: object) -> None:
        if not over.is_set():
            answers.append(time.perf_counter())
            if answers[-1] - answers[0] > patience:
                over.set()
                raise KeyboardInterrupt

    def press() -> None:
        while not over.wait(_EVERY):
            os.kill(os.getpid(), signal.SIGINT)

    usual, presser = signal.signal(signal.SIGINT, answer), threading.Thread(target=press)
    presser.start()
    with suppress(KeyboardInterrupt):
        try:
            work()
            finished = True
        finally:
            over.set()
    answers.append(time.perf_counter())
    presser.join()
    signal.signal(signal.SIGINT, usual)
    return float(np.diff(answers).max()), finished


def long_calls(device: str) -> Iterator[tuple[str, Work]]:
    rng, side = np.random.default_rng(0), 2048 if device == "cpu" else 4096
    image = rng.random((side, side))

    def screen_sum(screen_side: int, tilt: float, method: str) -> Work:
        source, screen, path = jobs.focus(side, screen_side, tilt)
        fields = np.broadcast_to(image, (3, side, side))
        arguments = fields, source, screen, jobs.WAVELENGTH
        return partial(gw.accumulate_screen, *arguments, path=path, method=method, device=device)

    yield f"direct sum, {side}² → {side}²", screen_sum(side, 10, "direct")
    yield f"direct sum, {side}² → 32²", screen_sum(32, 10, "direct")
    yield f"separable sum, {side}² → 2048², 10°", screen_sum(2048, 10, "separable")
    yield f"separable sum, {side}² → 1024², 45°", screen_sum(1024, 45, "separable")
    yield f"butterfly, {side}² → {side}², 45°", screen_sum(side, 45, "butterfly")
    yield f"FFT sum, {side}² → {side}²", screen_sum(side, 0, "fft")
    x = jobs.pixels(side) * jobs.PITCH
    ends = gw.Plane(x, x), gw.Volume(x, [0], np.linspace(0, 0.1, 2048))
    cut = partial(gw.propagate, image, *ends, jobs.WAVELENGTH, band_limited=True, device=device)
    yield f"`band_limited`, {side}² → a cut of 2048 lines", cut
    padded = (16384, 16384)
    yield f"`rfft2`, {side}² → 16384²", partial(gw.fft.rfft2, image, padded, device=device)
    yield (
        f"`rfft_flat`, {side}² → 8191²",
        partial(gw.fft.rfft_flat, image, (8191, 8191), device=device),
    )
    yield "`fft` of length 30,000,001", partial(gw.fft.fft, image[0], 30_000_001, device=device)
    for method in ("direct", "fft"):
        work = partial(gw.convolve, image, image[:1024, :1024], method=method, device=device)
        yield f"`convolve`, {side}² with 1024², {method}", work

    prices = gw.jump.sinh_grid(100, 1024)
    jump = gw.jump.MertonJump(prices, prices, 1, (0, 0), (0.1, 0.1), 0.2, device=device)
    yield (
        "`MertonJump`, 16 grids of 1024²",
        partial(jump, np.broadcast_to(prices, (16, 1024, 1024))),
    )
    bodies, mesh = rng.random((21_000_000, 3)), gw.particles.Mesh((256, 256, 256), 0, 1)
    yield "`deposit`, 21 million on 256³", partial(mesh.deposit, bodies, device=device)
    yield "`accelerations`, 21 million", partial(gw.particles.accelerations, bodies, device=device)


def run(device: str) -> None:
    print("| Row | Work | Longest wait | Watched |\n| --- | --- | --: | --- |")
    patience = 10 if device == "cpu" else 1.5
    for name, work in long_calls(device):
        wait, finished = longest_wait(work, patience)
        watched = "to its end" if finished else f"for {patience} s"
        print(f"| {ROW} | {name} | {duration(wait)} | {watched} |", flush=True)
