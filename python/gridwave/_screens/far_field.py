"""The field at infinity, which is a Fourier sum along each of the source's axes."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._runtime.progress import Progress
from .._runtime.view import Shape, View
from .band_limited.band import Band
from .cells import sorted_axes
from .costs import Usage
from .geometry import Directions, Plane
from .mixing import Chain, Mix, terms_of
from .plane_dft import SMALL_MATRICES, DftAxis, PlaneDft, plane_dft
from .polarisation import wave_weights
from .problem import Given, Problem
from .rayleigh import emitting_plane, path_phases

_ON_THE_EDGE = 1e-12  # of a band: directions within this are inside it


def _axis(source: Plane, n: int, sines: NDArray[np.float64], k: float, edge: float) -> DftAxis:
    """Along x for n = 0, or y. It is dark beyond the sine `edge`."""
    widths = sorted_axes(source)[1 - n].widths()
    is_lit = abs(sines) <= min(edge * (1 + _ON_THE_EDGE), 1)
    return DftAxis(-k * source._axes[n], widths, sines.clip(-1, 1), is_lit)


def is_worth_keeping(given: Given, method: object) -> bool:
    """Whether this is a far field whose set-up is much of its time, and holds little memory.

    Its arguments are then immutable, and so can be a key.
    """
    _, source, screen, _, path, tol, _, band_limited, _ = given
    if not isinstance(screen, Directions) or not isinstance(source, Plane) or path is not None:
        return False
    if (type(tol), type(band_limited), type(method)) != (float, bool, str) or method != "auto":
        return False
    (rows, columns), (down, across) = source._shape, screen.shape
    return (rows + 64) * (down + 64) + (columns + 64) * (across + 64) <= SMALL_MATRICES


class _FourierSum(NamedTuple):
    dft: PlaneDft
    shapes: tuple[Shape, Shape]

    def sum(self, fields: View, progress: Progress, *, transposed: bool) -> View:
        frames = fields.reshaped((fields.shape[0], *self.shapes[transposed]))
        out = self.dft.of(frames, progress, transposed=transposed)
        return out.reshaped((out.shape[0], out.shape[1] * out.shape[2]))


def far_field(problem: Problem, usage: Usage) -> Chain:
    """A vector field comes as its two components along the source."""
    source, screen, wavelength = emitting_plane(problem), problem.directions, problem.wavelength
    assert screen is not None
    edges = Band(source, wavelength, problem.tol).edges if problem.band_limited else [1, 1]
    x, y = (_axis(source, n, screen._axes[n], math.tau / wavelength, edges[n]) for n in (0, 1))
    u, v = problem.uploads.add(x.sines), problem.uploads.add(y.sines)
    x = x._replace(gains=x.gains / (1j * wavelength))
    components = 2 if problem.kernel.wanted else 1
    dft = plane_dft(y, x, problem, components * usage.frames * usage.calls)
    delays = (
        [Mix(terms_of(np.eye(components)), gains=phases)]
        if (phases := path_phases(problem))
        else []
    )
    weights = wave_weights(problem, _core.AT_INFINITY, u(), v())
    return Chain(*delays, _FourierSum(dft, (source.shape, screen.shape)), weights)
