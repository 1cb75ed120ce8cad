"""The direct method: a wave from every source to every screen point."""

from __future__ import annotations

from functools import partial

from ... import _core
from ..._ops import elementwise
from ..._ops.pair_sums import sum_pairs
from ..._runtime.precision import SINGLE
from ..._runtime.progress import Progress
from ..._runtime.view import View, ceil_div
from ..costs import TARGETS_AT_ONCE, Estimate, Usage, Work, repriced
from ..placement import single_geometry
from ..points import point_table
from ..problem import Method, Problem
from ..single import precision_of_pairs

# Instructions for a spherical wave, as cuda/pair_batch.cuh counts them.
_WAVE_INSTRUCTIONS = {_core.PARAXIAL: 28, _core.FAR: 31, _core.NEAR: 38}
_SINGLE_INSTRUCTIONS, _SINGLE_LEAF_INSTRUCTIONS = 50, 22


class DirectSum(Method):
    """Keeps a table of each set of points (gw_point) on the device."""

    def __init__(self, problem: Problem, *, atomic: bool = False) -> None:
        """Atomic adds join the partial sums in an order that varies."""
        self._problem, self._is_atomic, geometry = problem, atomic, problem.geometry
        self.may_be_singular = geometry.metric.regime == _core.NEAR
        self._precision = precision_of_pairs(problem)
        if self._precision is SINGLE:
            geometry = single_geometry(problem.source.box, problem.screen.box, problem.wavelength)
        self._metric, *self._placements = geometry

    def estimate(self, usage: Usage) -> Estimate:
        problem = self._problem
        return direct_estimate(problem, problem.source.size, problem.screen.size, usage.frames)

    def prepare(self, usage: Usage) -> None:
        problem, path, device = self._problem, self._problem.path.lengths, self._problem.device
        here, there = self._placements
        self._source = point_table(problem.source.coordinates(), path, here, device)
        self._screen = point_table(problem.screen.coordinates(), None, there, device)
        self._has_path, self._problem = path is not None, problem.without_arrays()

    def sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        given = elementwise.as_type(fields, fields.device, self._precision.complex)
        sums = self._sum(given, progress, transposed=transposed)
        return elementwise.as_type(sums, fields.device, fields.dtype)

    def _sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        source, screen = (self._source, self._screen)[:: -1 if transposed else 1]
        is_mirrored = transposed and self._has_path  # without a path, a scalar kernel is symmetric
        kernel, rows = self._problem.kernel, fields.shape[0]
        constants = kernel.code, self._metric
        if is_mirrored or (transposed and kernel.is_dyadic):
            constants = kernel.transposed_code, self._metric.reversed()

        def sum_slab(inputs: View, sums: View, some: slice, which: slice, split_size: int) -> None:
            operands = sums, source.along(0, some), screen.along(0, which), inputs.along(1, some)
            sums.device.launch(_core.sum_pairs, operands, split_size, *constants, self._is_atomic)

        shape = kernel.result_rows(rows, transposed=transposed), screen.shape[0]
        out = fields.device.empty(shape, fields.dtype)
        frames = rows // kernel.components[transposed]
        groups = kernel.groups([fields, out], frames, _core.MAX_COMPONENTS)
        for (inputs, outputs), its_progress in progress.over(groups):
            slab = partial(sum_slab, inputs)
            sum_pairs(outputs, source.shape[0], slab, its_progress, atomic=self._is_atomic)
        if is_mirrored:
            # The kernel has applied the screen's gain, k. Divide that out, and apply the source's.
            elementwise.scale(out, out, 1 / self._metric.wavenumber)
            elementwise.multiply(out, out, self._source.select(..., -1))
        return out


def direct_estimate(problem: Problem, sources: int, targets: int, frames: int) -> Estimate:
    width = TARGETS_AT_ONCE[problem.device.kind]
    groups = ceil_div(frames, problem.kernel.group_size(frames, _core.MAX_COMPONENTS))
    pairs = sources * ceil_div(targets, width) * width
    summed = problem if precision_of_pairs(problem) is problem.precision else problem.in_double()
    instructions, components = work_per_pair(summed, frames, groups)
    call = Work(step=4 * groups, wave=pairs * instructions, pair=pairs * components)
    if summed is not problem:
        call = repriced(call, summed.prices, problem.prices)
    return Estimate(Work(point=sources + targets), call)


def work_per_pair(
    problem: Problem, frames: int, groups: int, *, in_leaf: bool = False
) -> tuple[int, int]:
    """Its `Work.wave` and `Work.pair`, when the frames are summed in that many groups."""
    regime, group = problem.geometry.metric.regime, ceil_div(frames, groups)
    instructions, is_single = _WAVE_INSTRUCTIONS[regime], problem.precision is SINGLE
    if is_single:
        instructions = _SINGLE_LEAF_INSTRUCTIONS if in_leaf else _SINGLE_INSTRUCTIONS
    instructions += problem.kernel.extra_instructions
    if problem.kernel.is_dyadic:  # whose instructions include its products
        return groups * instructions, 0
    fewest = 0 if is_single else problem.device.description.matrix_components
    if 0 < fewest <= group and regime != _core.NEAR:
        # On the tensor cores: cuda/pairs_by_matrices.cuh.
        instructions, frames = instructions - 2, groups * 2 * ceil_div(group, 4)
    return groups * instructions, frames
