"""The cost model by which "auto" chooses. `python -m benchmarks.screens.costs` fits it."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable
from typing import Any, NamedTuple

from .._runtime.device import Device
from .._runtime.precision import DOUBLE, SINGLE, Precision
from .._runtime.rates import Rates


class Usage(NamedTuple):
    """What a method is expected to be given."""

    frames: int  # in each call
    calls: int


class Work(NamedTuple):
    """How many of each thing a sum does; or, in SECONDS, how long one takes on one processor."""

    step: float = 0  # a call from Python
    node: float = 0  # a Chebyshev node at which the separable method samples the kernel
    node_by_length: float = 0  # the same times that grid's shorter side, for its SVD
    tile: float = 0  # a butterfly's tile, whose centre is found
    tree_point: float = 0  # a free point that is sorted into a k-d tree
    point: float = 0  # a point that is placed for a direct sum
    wave: float = 0  # an instruction spent on the kernel of a pair of points
    pair: float = 0  # that kernel applied to one frame
    product: float = 0  # a complex multiply-add in a matrix product
    entry: float = 0  # an entry in a table of the kernel
    coefficient: float = 0  # a coefficient of an entry's Chebyshev series, for four terms at once
    element: float = 0  # an element that passes through memory
    fft_level: float = 0  # for each sample and each doubling of a transform's length
    fft_element: float = 0  # for each sample, whatever the length

    recentring: float = 0  # the phase from a tile's centre to a node, for one group of frames
    level_element: float = 0  # a complex number that a level writes and reads again
    level_product: float = 0  # a real multiply-add in a level's matrix product
    leaf_source: float = 0  # a node or point that is fetched for a strip of a leaf

    def on(self, processors: int) -> Work:
        """The busiest processor's part. More processors do little for the first five kinds."""
        return Work(*self[:5], *(amount / processors for amount in self[5:]))


def total(parts: Iterable[Work]) -> Work:
    return Work(*map(sum, zip(*parts, strict=True)))


class Prices(NamedTuple):
    """Of work on one device, in one precision."""

    seconds: Work
    processors: int


class Estimate(NamedTuple):
    set_up: Work
    call: Work

    def seconds_a_call(self, usage: Usage, prices: Prices) -> float:
        return float(seconds(self.set_up, prices) / usage.calls + seconds(self.call, prices))


SECONDS = {  # in double precision
    "cpu": Work(  # with AVX-512
        step=2e-5, node=5.5e-7, node_by_length=9e-10, tile=5e-8, tree_point=1.3e-7, point=2e-8,
        wave=4.5e-11, pair=1.3e-10, product=1.5e-10, entry=2.3e-8, coefficient=5.5e-10,
        element=2.3e-9, fft_level=1e-10, fft_element=1.7e-8,
        recentring=2e-9, level_element=5e-9, level_product=4.5e-11, leaf_source=1e-7,
    ),
    "cuda": Work(  # an H100
        step=2e-5, node=7e-7, node_by_length=8e-10, tile=7e-8, tree_point=5e-9, point=3e-8,
        wave=1e-11, pair=4.3e-11, product=1.9e-11, entry=8e-10, coefficient=1.9e-10,
        element=1.3e-9, fft_level=5e-11, fft_element=9e-10,
        recentring=1e-10, level_element=1.9e-9, level_product=4e-12, leaf_source=1.4e-9,
    ),
}  # fmt: skip
TARGETS_AT_ONCE = {"cpu": 32, "cuda": 512}  # a direct sum takes as long for fewer


class LeafStrip(NamedTuple):
    """The targets that one task of a butterfly's leaf takes."""

    longest: int
    step: int  # their number is rounded up to a multiple of this
    at_once: int  # tasks, on each processor


LEAF_STRIPS = {"cpu": LeafStrip(256, 32, 1), "cuda": LeafStrip(64, 64, 9)}


def leaf_strip(device: Device, precision: Precision) -> LeafStrip:
    strip = LEAF_STRIPS[device.kind]
    has_more_lanes = precision is SINGLE and device.kind == "cpu"
    return strip._replace(step=2 * strip.step) if has_more_lanes else strip


def prices_on(device: Device, precision: Precision) -> Prices:
    if precision is DOUBLE and min(device.rates) == 1:
        return Prices(SECONDS[device.kind], device.processors)
    # An H100 multiplies matrices of doubles on tensor cores, at twice its float64 rate. Floats gain
    # nothing there, and a card that is slow at doubles lacks such cores.
    is_plain = device.kind != "cpu" and (precision is SINGLE or device.rates.float64 < 1 / 2)
    each = _scaled(SECONDS[device.kind], precision, device.rates, 2 if is_plain else 1)
    return Prices(each, device.processors)


@functools.lru_cache(maxsize=16)
def _scaled(seconds: Work, precision: Precision, rates: Rates, matrices: int) -> Work:
    """Each price follows the unit that limits that work. Tables and phases are always doubles.

    A divisor is how much slower its unit can be before that, and not memory, is the limit.
    """
    doubles, size = 1 / rates.float64, 0.5 if precision is SINGLE else 1
    arithmetic, memory = size / rates.arithmetic(precision), size / rates.bandwidth
    return seconds._replace(
        point=seconds.point * max(doubles / 16, 1),
        wave=seconds.wave * arithmetic,
        pair=seconds.pair * arithmetic,
        product=seconds.product * arithmetic * matrices,
        entry=seconds.entry * doubles,
        coefficient=seconds.coefficient * doubles,
        element=seconds.element * memory,
        fft_level=seconds.fft_level * max(arithmetic / 2, memory),
        fft_element=seconds.fft_element * memory,
        recentring=seconds.recentring * doubles,
        level_element=seconds.level_element * memory,
        level_product=seconds.level_product * arithmetic * matrices,
        leaf_source=seconds.leaf_source * max(doubles / 4, 1),
    )


def repriced(work: Work, paid: Prices, quoted: Prices) -> Work:
    """Amounts that cost as much at the `quoted` prices as these do at those that are `paid`."""
    kinds = zip(work, paid.seconds, quoted.seconds, strict=True)
    return Work(*(amount * high / low if low else amount for amount, high, low in kinds))


def seconds(work: Work, prices: Prices) -> Any:
    """A float; or an array, if some of the amounts are."""
    return sum(map(operator.mul, work.on(prices.processors), prices.seconds))
