"""The methods "direct" and "fft": how each is built, how exact it is, and its cost model."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from ..._runtime.device import Device
from ..._runtime.precision import DOUBLE, Precision
from ..._runtime.view import Shape, View
from . import direct, padded
from .overlap_save import OverlapSave, blocks_for
from .window import Window

METHODS = ("auto", "direct", "fft")
_FFT_SLACK = 8  # how much slower a card's arithmetic can be before that, not memory, limits an FFT

Route: TypeAlias = Callable[[View, View], None]  # route(out, data) convolves with one kernel


class Costs(NamedTuple):
    """Seconds on one processor. `python -m benchmarks.filters.costs` fits them.

    They are those of doubles. Single precision speeds both methods up alike on those machines.
    """

    direct_call: float
    product: float
    staged_element: float  # copied into a tile's buffer
    fft_call: float
    fft_level: float  # for each real sample and each doubling of a transform's length
    least_transforms: float  # the fewest transforms that a pass is charged, on each processor


COSTS = {
    "cpu": Costs(  # with AVX-512
        direct_call=1.1e-5, product=2.2e-11, staged_element=4.6e-10,
        fft_call=2.3e-5, fft_level=4.1e-10, least_transforms=1.1,
    ),
    "cuda": Costs(  # an H100
        direct_call=2.3e-5, product=1.2e-11, staged_element=1.4e-10,
        fft_call=2.4e-5, fft_level=1.1e-10, least_transforms=0.023,
    ),
}  # fmt: skip


class Job(NamedTuple):
    """What a convolution's cost depends on."""

    window: Window
    batch: Shape
    kinds: str  # whether the data and the kernel are real or complex: "ff", "fc" or "cc"
    spectrum_is_kept: bool  # so the kernel's own transform is not charged
    precision: Precision = DOUBLE


def make_route(
    method: str, kernel: View, window: Window, device: Device, precision: Precision
) -> Route:
    if method == "direct":
        return direct.Direct(kernel, window, device, precision)
    if blocks := blocks_for(window):
        return OverlapSave(kernel, window, blocks, device, precision)
    return padded.PaddedFft(kernel, window, device, precision)


def exact_bits(method: str, window: Window) -> int:
    """The most bits in a product of two integers for which the method's result is exact."""
    if method == "direct":
        return direct.exact_bits(window)
    blocks = blocks_for(window)
    return padded.exact_bits(blocks.window if blocks else window)


def fft_work(job: Job, processors: int, least: float) -> tuple[float, float]:
    """The number of FFT calls, and the busiest processor's work in units of N log2 N."""
    window, batch, kind = job.window, job.batch, job.kinds[1]
    if blocks := blocks_for(window):
        others = [span.length for span in window if span.taps == 1]
        window, batch = blocks.window, (*batch, *others, blocks.number)
    made = 2 * padded.transforms(window, batch, kind)
    calls = 2 * len(made) if blocks else len(made)  # a last, short block goes by itself
    if not job.spectrum_is_kept:
        kernel = padded.transforms(window, (), kind)
        made, calls = made + kernel, calls + len(kernel)
    return calls, sum(each * max(count / processors, least) for count, each in made)


@functools.lru_cache(maxsize=256)
def _seconds(job: Job, device: Device, processors: int) -> dict[str, float]:
    costs = COSTS[device.kind]
    products, staged = direct.work(job.window, job.batch, job.kinds, device)
    calls, levels = fft_work(job, processors, costs.least_transforms)
    arithmetic, memory = device.rates.arithmetic(job.precision), device.rates.bandwidth
    product, element = costs.product / arithmetic, costs.staged_element / memory
    level = costs.fft_level / min(_FFT_SLACK * arithmetic, memory)
    return {
        "direct": costs.direct_call + product * products + element * staged,
        "fft": costs.fft_call * calls + level * levels,
    }


def seconds(job: Job, device: Device) -> dict[str, float]:
    """The expected time of each method."""
    return _seconds(job, device.physical, device.processors)  # set_num_threads changes the key
