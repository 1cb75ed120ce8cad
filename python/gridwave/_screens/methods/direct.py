"""The direct method: a wave from every source to every screen point."""

from __future__ import annotations

from ... import _core
from ..._ops import elementwise
from ..._ops.pair_sums import sum_pairs
from ..._runtime.progress import Progress
from ..._runtime.structs import Placement
from ..._runtime.view import COMPLEX128, View, ceil_div, even_part, slices
from ..costs import TARGETS_AT_ONCE, Estimate, Usage, Work
from ..points import PointSet
from ..problem import Method, Problem

# Instructions for a spherical wave, as cuda/pairs.cu counts them.
_WAVE_INSTRUCTIONS = {_core.PARAXIAL: 28, _core.FAR: 31, _core.NEAR: 38}


class DirectSum(Method):
    """Keeps a table of each set of points (gw_point) on the device."""

    def __init__(self, problem: Problem, *, atomic: bool = False) -> None:
        """Atomic adds join the partial sums in an order that varies."""
        self._problem, self._metric, self._is_atomic = problem, problem.geometry.metric, atomic
        self.may_be_singular = self._metric.regime == _core.NEAR

    def estimate(self, usage: Usage) -> Estimate:
        problem, regime, frames = self._problem, self._metric.regime, usage.frames
        sources, targets = problem.source.size, problem.screen.size
        width = TARGETS_AT_ONCE[problem.device.kind]
        pairs = sources * ceil_div(targets, width) * width
        groups = ceil_div(frames, _core.MAX_COMPONENTS)
        group = ceil_div(frames, groups)
        instructions = _WAVE_INSTRUCTIONS[regime] + problem.kernel.extra_instructions
        if 0 < problem.device.description.matrix_components <= group and regime != _core.NEAR:
            # On the tensor cores: cuda/pairs_by_matrices.cuh.
            instructions, frames = instructions - 2, groups * 2 * ceil_div(group, 4)
        call = Work(step=4 * groups, wave=pairs * groups * instructions, pair=pairs * frames)
        return Estimate(Work(point=sources + targets), call)

    def prepare(self, usage: Usage) -> None:
        problem, path = self._problem, self._problem.path.lengths
        self._source = _placed(problem.source, path, problem.geometry.source)
        self._screen = _placed(problem.screen, None, problem.geometry.screen)
        self._has_path, self._problem = path is not None, problem.without_arrays()

    def sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        source, screen = (self._source, self._screen)[:: -1 if transposed else 1]
        is_mirrored = transposed and self._has_path  # without a path, the kernel is symmetric
        kernel, frames = self._problem.kernel, fields.shape[0]
        constants = kernel.transposed_code if is_mirrored else kernel.code, self._metric

        def sum_slab(sums: View, some: slice, which: slice, split_size: int) -> None:
            operands = sums, source.along(0, some), screen.along(0, which), inputs.along(1, some)
            sums.device.launch(_core.sum_pairs, operands, split_size, *constants, self._is_atomic)

        out = fields.device.empty((frames, screen.shape[0]), COMPLEX128)
        group_size = even_part(frames or 1, _core.MAX_COMPONENTS)
        for group, its_progress in progress.over(slices(frames, group_size)):
            inputs, outputs = fields.along(0, group), out.along(0, group)
            sum_pairs(outputs, source.shape[0], sum_slab, its_progress, atomic=self._is_atomic)
        if is_mirrored:
            # A point's last number is k exp(ik path). The kernel has applied the screen's, so
            # divide its k out, and apply the source's.
            elementwise.scale(out, out, 1 / self._metric.wavenumber)
            elementwise.multiply(out, out, self._source.select(..., -1))
        return out


def _placed(points: PointSet, path: View | None, placement: Placement) -> View:
    x, y, z = points.coordinates()
    table = x.device.empty((x.size, _core.POINT_BYTES // COMPLEX128.itemsize), COMPLEX128)
    x.device.launch(_core.place_points, (table, x, y, z, path), placement)
    return table
