"""Finds false images: places where the integrand makes a whole turn from one sample to the next.

A sum over samples cannot tell that from no turn at all, and focuses light there too. Path and
kernel turn by known amounts. Of the field's turn the samples show only the fraction, so it is read
as the nearest to that of a likely beam.
"""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._ops import elementwise
from .._runtime.cpu import HOST
from .._runtime.structs import AliasingCheck
from .._runtime.view import FLOAT64, View
from .cells import Axis
from .geometry import Box
from .problem import Problem

_MOST_BLOCKS, _SHORTEST_BLOCK = 32, 8  # along an axis
_MOST_PROBES, _FEWEST_PROBES = 128, 16  # in a block
_NOTICEABLE = 1e-3  # of a frame's power, in the blocks that make a false image
_CLEAR_MARGIN = 0.1  # by which one reading of the samples must beat another
_FRAMES_AT_ONCE = 64
_TURNING = np.dtype([("correlation", "c16"), ("power", "f8"), ("turns", "f8")])  # gw_turning


class SamplingWarning(UserWarning):
    """The source's samples are too far apart for the sum over them to stand for the integral."""

    __module__ = "gridwave"


def may_alias(problem: Problem, y: Axis, x: Axis) -> bool:
    """False if no field could make a whole turn: its own part is at most a half."""
    pitches = [axis.longest / problem.wavelength for axis in (x, y)]
    if problem.screen.size == 0 or max(pitches) <= 0.5:  # enough for light in any direction
        return False
    if problem.path.low < problem.path.high:
        return True
    box, lookouts = problem.source.box, _lookouts(problem.screen.box, problem.source.box)
    aside = abs(lookouts - box.middle).max(axis=0) + box.half_widths
    sines = np.sin(np.arctan2(aside, max(lookouts[:, 2].min(), 0))) + np.abs(box.rotation[2])
    return bool((sines[:2] * pitches).max() >= 0.5)


class SamplingCheck:
    """Its arrays are the last of (reading, frame, block, axis), with y before x.

    Turns are those between neighbours.
    """

    def __init__(self, problem: Problem, y: Axis, x: Axis, path: View | None) -> None:
        self._device, source, wavelength = problem.device, problem.source, problem.wavelength
        self._nodes = self._sent(np.concatenate([x.nodes, y.nodes]))
        self._orders = [None if a.order is None else self._sent(a.order) for a in (y, x)]
        self._path = (
            elementwise.copy_of(path, self._device, FLOAT64) if path and path.ndim else None
        )

        counts = [min(max((n - 1) // _SHORTEST_BLOCK, 1), _MOST_BLOCKS) for n in source.shape]
        middles, pitches = zip(*map(_blocks, (y.nodes, x.nodes), counts), strict=True)
        self._pitches = _by_block(*pitches)
        per_wavelength = self._pitches / wavelength
        lookouts = _lookouts(problem.screen.box, source.box)
        apart = _by_block(*middles) - lookouts[:, None, 1::-1]
        with np.errstate(all="ignore"):
            distances = np.sqrt(apart[..., 0] ** 2 + apart[..., 1] ** 2 + lookouts[:, 2:] ** 2)
            turns = np.nan_to_num(apart / distances[..., None]) * per_wavelength
        self._over_screen = turns.min(axis=0) - turns[0], turns.max(axis=0) - turns[0]
        rise_x, rise_y, facing = source.box.rotation[2]
        along_z = math.copysign(1, facing) * np.array([rise_y, rise_x]) * per_wavelength
        self._carriers = np.stack([0 * along_z, along_z] if along_z.any() else [along_z])[:, None]

        (_, columns), (foot_x, foot_y, height) = source.shape, lookouts[0].tolist()
        probes = source.size // (4 * math.prod(counts))
        self._shape, probes = source.shape, min(max(probes, _FEWEST_PROBES), _MOST_PROBES)
        y_nodes = self._nodes.along(0, slice(columns, None))
        self._tables = self._path, y_nodes, self._orders[0], self._nodes, self._orders[1]
        self._survey = AliasingCheck(
            (counts[0], counts[1]), (foot_y, foot_x), probes, height, wavelength
        )

    def complaint(self, fields: View) -> SamplingWarning | None:
        """`fields` is contiguous complex (frames, sources)."""
        fastest = np.zeros(self._pitches.shape)
        for first in range(0, fields.shape[0], _FRAMES_AT_ONCE):
            sums = self._surveyed(fields.along(0, slice(first, first + _FRAMES_AT_ONCE)))
            with np.errstate(all="ignore"):  # where a field is zero, or not finite
                fastest = np.fmax(fastest, self._fastest_if_false(sums))
        too_fast = fastest.max(axis=0) >= 1
        if not too_fast.any():
            return None
        axes = " and ".join(name for name, fast in zip("xy", too_fast[::-1], strict=True) if fast)
        turning = (fastest > 0) & too_fast
        pitch = (abs(self._pitches[turning]) / (2 * fastest[turning])).min()
        return SamplingWarning(
            f"the screen shows a false image: a source pitch of {pitch:.2g} or less along {axes} "
            "would prevent it. Field, path and kernel together make a whole turn between "
            "neighbouring source samples"
        )

    def _sent(self, array: NDArray[Any]) -> View:
        return elementwise.on_device(HOST.borrow(array), self._device)

    def _surveyed(self, fields: View) -> NDArray[Any]:
        frames = fields.shape[0]
        sums = self._device.empty((frames, len(self._pitches), 2 * 4), FLOAT64)
        operands = sums, fields.reshaped((frames, *self._shape)), *self._tables
        self._device.launch(_core.check_aliasing, operands, self._survey)
        return elementwise.as_numpy(sums).view(_TURNING)

    def _fastest_if_false(self, sums: NDArray[Any]) -> NDArray[np.float64]:
        """The most turns in each block that carries power, among frames with a false image."""
        correlation, power = sums["correlation"], sums["power"]
        along_normal, ramp = _shape_of_beam(correlation, power, sums["turns"])
        step = np.angle(correlation) / math.tau
        spread = np.arccos(np.minimum(abs(correlation) / power, 1)) / math.pi  # 2 std of the steps
        shares = power.sum(axis=2) / power.sum(axis=(1, 2))[:, None]

        # The beam leaves along the normal or along z, whichever its ramp suits. If it suits both,
        # an image is false only if it is so either way.
        misfits = abs(_wrapped(ramp - _mean(power * self._carriers, power))).max(axis=(2, 3))
        is_likely = misfits <= misfits.min(axis=0) + _CLEAR_MARGIN

        expected = along_normal + self._carriers
        own = _wrapped(step - expected)
        low = expected + np.maximum(own - spread, -0.5) + self._over_screen[0]
        high = expected + np.minimum(own + spread, 0.5) + self._over_screen[1]
        # An image lands on the screen where the turns along both axes pass a whole number.
        lands, most = (np.ceil(low) <= high).all(axis=3), np.maximum(-low, high)
        is_false = (shares * (lands & (most >= 1).any(axis=3))).sum(axis=2) > _NOTICEABLE
        counted = is_likely & (is_false | ~is_likely).all(axis=0)
        carrying = counted[..., None] & (shares > _NOTICEABLE / shares.shape[1])
        return np.asarray(np.where(carrying[..., None], most, 0).max(axis=(0, 1)))


def _shape_of_beam(correlation: Any, power: Any, weighted_turns: Any) -> tuple[Any, Any]:
    """The integrand's turns toward the screen's middle if the beam has no ramp, and its ramp.

    The beam is taken to be flat, unless its samples agree clearly better with one that converges on
    the screen, as behind a lens that is written into the field.
    """
    flat, converging = np.nan_to_num(weighted_turns / power), _mean(weighted_turns, power)
    if_flat = _mean(correlation * np.exp(-1j * math.tau * flat), power)
    if_converging = _mean(correlation, power) * np.exp(-1j * math.tau * converging)
    converges = abs(if_converging) > abs(if_flat) + _CLEAR_MARGIN
    ramp = np.angle(np.where(converges, if_converging, if_flat)) / math.tau
    return np.where(converges, converging, flat), ramp


def _mean(weighted: Any, power: Any) -> Any:
    """Over the blocks."""
    return weighted.sum(axis=-2, keepdims=True) / power.sum(axis=-2, keepdims=True)


def _wrapped(turns: Any) -> Any:
    return turns - np.rint(turns)


def _blocks(nodes: NDArray[np.float64], count: int) -> tuple[Any, Any]:
    """The middle and the pitch of each, as gw_block_start cuts them."""
    starts = np.arange(count + 1) * (len(nodes) - 1) // count
    edges = nodes[starts]
    return (edges[:-1] + edges[1:]) / 2, np.diff(edges) / np.diff(starts)


def _by_block(y: Any, x: Any) -> NDArray[np.float64]:
    return np.column_stack([np.repeat(y, len(x)), np.tile(x, len(y))])


def _lookouts(screen: Box, source: Box) -> NDArray[np.float64]:
    """The screen's middle, then its edges and corners, in the source's own coordinates."""
    steps = [(0, -width, width) if width else (0,) for width in screen.half_widths]
    local = np.array(list(itertools.product(*steps))) + screen.middle
    apart = local @ np.transpose(screen.rotation) + np.subtract(screen.origin, source.origin)
    return np.asarray(apart @ source.rotation)
