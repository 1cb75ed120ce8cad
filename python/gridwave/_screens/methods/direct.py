"""The sum of a wave from every source to every screen point."""

from __future__ import annotations

from functools import partial

from ... import _core
from ..._ops import elementwise
from ..._ops.pair_sums import sum_pairs
from ..._runtime.device import Device
from ..._runtime.progress import Progress
from ..._runtime.structs import Placement
from ..._runtime.view import COMPLEX128, View, ceil_div, even_part
from ..points import PointSet
from ..problem import Problem, Usage
from .costs import TARGETS_AT_ONCE, Work

# Instructions for a wave, as cuda/pairs.cu counts them.
_WAVE_INSTRUCTIONS = {_core.PARAXIAL: 28, _core.FAR: 31, _core.NEAR: 38}
_RAYLEIGH_INSTRUCTIONS = 3


def _place(points: PointSet, path: View | None, placement: Placement, device: Device) -> View:
    table = device.empty((points.size, _core.POINT_BYTES // COMPLEX128.itemsize), COMPLEX128)
    loop = (*points.coordinates(device), path and elementwise.on_device(path, device))
    device.launch(_core.place_points, (table, *loop), placement)
    return table


def work(problem: Problem, usage: Usage) -> Work:
    sources, targets = problem.source.size, problem.screen.size
    width = TARGETS_AT_ONCE[problem.device.kind]
    pairs, groups = (
        sources * ceil_div(targets, width) * width,
        ceil_div(usage.frames, _core.MAX_COMPONENTS),
    )
    instructions = _WAVE_INSTRUCTIONS[problem.geometry.metric.regime]
    instructions += _RAYLEIGH_INSTRUCTIONS * (problem.kernel == _core.RAYLEIGH)
    frames, group = usage.frames, even_part(usage.frames, _core.MAX_COMPONENTS)
    by_matrices = 0 < problem.device.description.matrix_components <= group
    if by_matrices and problem.geometry.metric.regime != _core.NEAR:  # cuda/pairs_by_matrices.cuh
        instructions, frames = instructions - 2, groups * 2 * ceil_div(group, 4)
    return Work(
        step=4 * groups,
        point=(sources + targets) / usage.calls,
        wave=pairs * groups * instructions,
        pair=pairs * frames,
    )


class DirectSum:
    """Holds both sets of points on the device, ready for any number of fields."""

    def __init__(self, problem: Problem, *, atomic: bool) -> None:
        self._device, self._kernel, self._atomic = problem.device, problem.kernel, atomic
        self._metric, at_source, at_screen = problem.geometry
        self._has_path = problem.path.lengths is not None
        self._source = _place(problem.source, problem.path.lengths, at_source, self._device)
        self._screen = _place(problem.screen, None, at_screen, self._device)

    def __call__(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        source, screen = (self._source, self._screen)[:: -1 if transposed else 1]
        if not (transposed and self._has_path):  # without a path, the kernel is symmetric
            return self._sum(self._kernel, fields, source, screen, progress)
        out = self._sum(_core.SPHERICAL_TRANSPOSED, fields, source, screen, progress)
        elementwise.scale(out, out, 1 / self._metric.wavenumber)  # both sides' gains hold a k
        elementwise.multiply(out, out, self._source.select(..., -1))
        return out

    def _sum(
        self, kernel: int, fields: View, source: View, screen: View, progress: Progress
    ) -> View:
        components, sources = fields.shape
        out = self._device.empty((components, screen.shape[0]), COMPLEX128)
        group_size = even_part(components or 1, _core.MAX_COMPONENTS)
        for first, stretch in progress.over(range(0, components, group_size)):
            group = slice(first, first + group_size)
            sum_slab = partial(self._sum_slab, kernel, fields.along(0, group), source, screen)
            sum_pairs(out.along(0, group), sources, sum_slab, stretch, atomic=self._atomic)
        return out

    def _sum_slab(
        self,
        kernel: int,
        fields: View,
        source: View,
        screen: View,
        sums: View,
        some: slice,
        which: slice,
        split_size: int,
    ) -> None:
        operands = sums, source.along(0, some), screen.along(0, which), fields.along(1, some)
        sums.device.launch(
            _core.sum_pairs, operands, split_size, kernel, self._metric, self._atomic
        )
