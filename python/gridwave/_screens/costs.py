"""The cost model by which "auto" chooses. `python -m benchmarks.screens.costs` fits it."""

from __future__ import annotations

import operator
from typing import NamedTuple

from .._runtime.device import Device


class Usage(NamedTuple):
    """What a method is expected to be given."""

    frames: int  # in each call
    calls: int


class Work(NamedTuple):
    """How many of each thing a sum does; or, in SECONDS, how long one takes on one processor."""

    step: float = 0  # a call from Python
    node: float = 0  # a Chebyshev node at which the separable method samples the kernel
    node_by_length: float = 0  # the same times that grid's shorter side, for its SVD
    point: float = 0  # a point that is placed for a direct sum
    wave: float = 0  # an instruction spent on the kernel of a pair of points
    pair: float = 0  # that kernel applied to one frame
    product: float = 0  # a complex multiply-add in a matrix product
    entry: float = 0  # an entry in a table of the kernel
    coefficient: float = 0  # a coefficient of an entry's Chebyshev series, for four terms at once
    element: float = 0  # an element that passes through memory
    fft_level: float = 0  # for each sample and each doubling of a transform's length
    fft_element: float = 0  # for each sample, whatever the length

    def on(self, processors: int) -> Work:
        """The busiest processor's part. The first three kinds all run in Python's own thread."""
        return Work(*self[:3], *(amount / processors for amount in self[3:]))


class Estimate(NamedTuple):
    set_up: Work
    call: Work

    def seconds_a_call(self, usage: Usage, device: Device) -> float:
        return seconds(self.set_up, device) / usage.calls + seconds(self.call, device)


SECONDS = {
    "cpu": Work(  # with AVX-512
        step=2.8e-5, node=4e-7, node_by_length=1e-9, point=2e-7, wave=6.4e-11, pair=1.8e-10,
        product=1.9e-10, entry=2e-8, coefficient=9e-10, element=1.5e-9,
        fft_level=1e-10, fft_element=1e-8,
    ),
    "cuda": Work(  # an H100
        step=2.8e-5, node=6e-7, node_by_length=5e-10, point=5e-9, wave=1e-11, pair=4.2e-11,
        product=2e-11, entry=1e-9, coefficient=1.5e-10, element=2e-9,
        fft_level=1.2e-10, fft_element=2.5e-9,
    ),
}  # fmt: skip
TARGETS_AT_ONCE = {"cpu": 32, "cuda": 512}  # a direct sum takes as long for fewer


def seconds(work: Work, device: Device) -> float:
    return float(sum(map(operator.mul, work.on(device.processors), SECONDS[device.kind])))
