"""Cuts a sum into blocks, each from a region of the source to one of the screen.

A block is one butterfly, or a direct sum if that is quicker, as where its regions nearly touch.
Most sums are a single block.
"""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ...._runtime.precision import DOUBLE, SINGLE, Precision
from ...costs import Estimate, Usage, Work, repriced, seconds, total
from ...problem import Problem, UnfitError
from ...single import rounding_allowed
from ..direct import direct_estimate
from ..path_series import PathSeries, path_series
from .grids import GridRegion
from .levels import Level, Planner, budget_for
from .regions import Region, Tiling
from .sightlines import Sightlines

_STEPS_TO_WEIGH, _STEPS_TO_WEIGH_NEAR = 40, 100  # a whole sum; and a half of a near block
_STEPS_TO_PREPARE, _STEPS_TO_START = 12, 4  # for any block
_WORTH_HALVING = 8  # times what it takes to weigh, prepare and start a block
# Where the two sides run through each other, no search finds much. So it may spend only these
# shares of the uncut sum's time and of what it has saved.
_STAKE, _REINVESTED = 0.08, 0.5
_WORTH_A_TRY = 64  # times what it takes to weigh a block: such a one is halved even after that
_PROMISING = 1.1  # of a butterfly's time: halves that take longer are not cut up further


class Scheme(NamedTuple):
    """A block's butterfly."""

    grid: GridRegion  # the side that nodes stand for
    downward: bool  # whether that is the source
    sightlines: Sightlines
    tiling: Tiling
    levels: list[Level]
    series: PathSeries | None  # for a path that varies over the grid
    precision: Precision


class Block(NamedTuple):
    source: Region
    screen: Region
    scheme: Scheme | None
    estimate: Estimate
    seconds: float  # for a call, with its share of the set-up
    is_hindered: bool = False  # by its width or by memory, which halves of it may not be
    is_ragged: bool = False  # as `Tiling` is, which most of its parts will not be


class Partitioner:
    def __init__(self, problem: Problem, usage: Usage) -> None:
        self._problem, self._usage, self._budget = problem, usage, budget_for(problem, usage.frames)
        steps = (_STEPS_TO_WEIGH_NEAR + _STEPS_TO_PREPARE) / usage.calls + _STEPS_TO_START
        self._least_to_halve = _WORTH_HALVING * seconds(Work(step=steps), problem.prices)
        self._to_weigh = seconds(Work(step=_STEPS_TO_WEIGH_NEAR), problem.prices)
        self._credit = 0.0  # seconds that the search may still take
        self.steps = _STEPS_TO_WEIGH  # taken so far

    def cheapest(self, source: Region, screen: Region, sides: tuple[bool, ...]) -> Block:
        """`sides` are the values of `Scheme.downward` to try."""
        problem = self._problem
        direct = direct_estimate(problem, source.size, screen.size, self._usage.frames)
        best = self._block(source, screen, None, Estimate(Work(), total(direct)))
        # Leaves are best on the smaller side, and where the path is.
        terms = 1 + (problem.path.low < problem.path.high)
        for downward in sides[:: -1 if source.size < terms * screen.size else 1]:
            grid, tiled = (source, screen) if downward else (screen, source)
            assert isinstance(grid, GridRegion)
            sightlines = Sightlines(problem, grid, tiled)
            if not (block := self._butterfly(grid, tiled, sightlines, downward=downward)):
                best = best if best.scheme else best._replace(is_hindered=sightlines.may_clear)
                continue
            if block.seconds < best.seconds:
                best = block
            elif not best.scheme:
                best = best._replace(is_hindered=block.is_hindered, is_ragged=block.is_ragged)
            if best.seconds < 2 * self._least_to_halve:
                break
        return best._replace(is_hindered=best.is_hindered and best.seconds > self._least_to_halve)

    def partition(self, block: Block, sides: tuple[bool, ...]) -> list[Block]:
        """Blocks that make up this one, and are quicker in all; or else itself."""
        self._credit = _STAKE * block.seconds
        return self._parts(block, sides)

    def _parts(self, block: Block, sides: tuple[bool, ...]) -> list[Block]:
        regions = source, screen = block.source, block.screen
        if self._credit < 0 and block.seconds < _WORTH_A_TRY * self._to_weigh:
            return [block]
        if block.is_hindered:
            widths = [np.linalg.norm(region.half_widths) for region in regions]
            order = (0, 1) if widths[0] > widths[1] else (1, 0)
        elif block.is_ragged and block.seconds > self._least_to_halve:
            order = (1, 0) if isinstance(source, GridRegion) else (0, 1)
        else:
            return [block]
        choices = (
            [(half, screen) for half in source.halves()],
            [(source, half) for half in screen.halves()],
        )
        halves = [self.cheapest(*pair, sides) for pair in choices[order[0]] or choices[order[1]]]
        saved = max(block.seconds - _seconds(halves), 0) * self._usage.calls
        self._credit += _REINVESTED * saved - len(halves) * self._to_weigh
        self.steps += len(halves) * _STEPS_TO_WEIGH_NEAR
        if block.scheme and _seconds(halves) > _PROMISING * block.seconds:
            return [block]
        parts = [part for half in halves for part in self._parts(half, sides)]
        return parts if parts and _seconds(parts) < block.seconds else [block]

    def _butterfly(
        self, grid: GridRegion, tiled: Region, sightlines: Sightlines, *, downward: bool
    ) -> Block | None:
        problem, series = self._problem, None
        if grid.size < 2 or not sightlines.are_clear:
            return None
        if downward and problem.path.low < problem.path.high:
            with suppress(UnfitError):
                series = path_series(problem, sightlines)
            if series is None:
                return None
        tiling, samples = tiled.tiling(sightlines.weights()), np.array(grid.shape[::-1], float)
        counts = np.minimum(2 * np.ceil(sightlines.node_counts(tiling.half_widths) / 2), samples)
        planner = Planner(problem, *self._usage, self._budget, downward)
        schedule, precision = None, problem.precision
        if precision is SINGLE:
            holds = sightlines.single_rounding(tiling.half_widths) <= rounding_allowed(problem)
            schedule = planner.schedule(samples, counts, tiling.sizes, holds)
        if not schedule:
            planner, precision = planner._replace(problem=problem.in_double()), DOUBLE
            schedule = planner.schedule(samples, counts, tiling.sizes)
        if not schedule:
            return None

        set_up, call = schedule.estimate
        if precision is not problem.precision:
            call = repriced(call, planner.problem.prices, problem.prices)
        rows = self._usage.frames * problem.kernel.components[0]
        weighted = rows * (grid if downward else tiled).size
        call = total(
            [
                *[call, Work(element=weighted)] * (series.orders if series else 1),
                Work(point=tiled.size),
            ]
        )
        scheme = Scheme(grid, downward, sightlines, tiling, schedule.levels, series, precision)
        source, screen = (grid, tiled) if downward else (tiled, grid)
        block = self._block(source, screen, scheme, Estimate(set_up, call))
        return block._replace(is_hindered=sightlines.are_wide, is_ragged=tiling.is_ragged)

    def _block(
        self, source: Region, screen: Region, scheme: Scheme | None, work: Estimate
    ) -> Block:
        given, made = self._problem.kernel.components
        moved = self._usage.frames * (given * source.size + made * screen.size)
        set_up = total([work.set_up, Work(step=_STEPS_TO_PREPARE)])
        work = Estimate(set_up, total([work.call, Work(step=_STEPS_TO_START, element=moved)]))
        return Block(
            source, screen, scheme, work, work.seconds_a_call(self._usage, self._problem.prices)
        )


def _seconds(blocks: list[Block]) -> float:
    return sum(block.seconds for block in blocks)
