"""Integrals whose weights are matrices: vector fields, and scalar ones from a curved Surface.

Each is a method's sum between two Mixes. Where the integrand is the Rayleigh-Sommerfeld kernel
times R = t - s, it is split into t times one sum, less another with s in its weights. Any method
can do those. Other fields take the dyadic kernel.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._ops import elementwise
from .._runtime.cpu import HOST
from .._runtime.precision import DOUBLE
from .costs import Usage
from .geometry import Plane
from .kernels import RAYLEIGH, Kernel, dyadic_kernel
from .methods import choice
from .mixing import CROSS, Chain, Mix, Vectors, columns_of, coordinates_of, terms_of
from .operators import Operator
from .placement import clearance, separation
from .problem import Path, Problem
from .rayleigh import path_phases, plane_weights, rayleigh_gain
from .single import InDouble, rounding_allowed
from .surfaces import Mirror, Surface

_FINEST_TOL, _MOST_CANCELLATION = 1e-12, 1e3
_SINGLE_ROUNDING = 3e-7  # by which the errors of two sums over the same waves differ
_SAMPLED_NORMALS = 257


class MixedSum(Chain):
    """A subclass prepares its method, and then makes itself a chain around that."""

    def _prepare(self, problem: Problem, kernel: Kernel, method: str, usage: Usage) -> None:
        plain = problem._replace(kernel=kernel, path=Path())
        self.name, self.method = choice.prepared(plain, method, usage)

    def _prepare_moments(self, problem: Problem, method: str, usage: Usage, sums: int) -> None:
        self._prepare(problem, RAYLEIGH, method, usage._replace(frames=sums * usage.frames))

    def _join(self, given: Problem, summed: Problem, *steps: Operator) -> None:
        """The steps are in the precision of `summed`, and the fields in that of `given`."""
        is_wider = summed.precision is not given.precision
        super().__init__(*([InDouble(Chain(*steps))] if is_wider else steps))


def _holding(problem: Problem, loss: float) -> Problem:
    """In a precision that holds tol, where terms cancel by that factor."""
    return problem if loss * _SINGLE_ROUNDING <= rounding_allowed(problem) else problem.in_double()


def _grazing_loss(problem: Problem, source: Plane | Surface | None = None) -> float:
    """By which n·R, and the field of a current along the source, cancel at the screen's middle."""
    if problem.precision is DOUBLE or not problem.source.size:
        return 1.0
    here, there = problem.source.box, problem.screen.box
    rays = np.array([separation(here, there, problem.wavelength).lead])
    normals = np.array([here.direction(2)])
    if isinstance(source, Surface):
        some = np.linspace(0, problem.source.size - 1, _SAMPLED_NORMALS).astype(int)
        normals = source._vector_areas.reshape(-1, 3)[some]
        rays = rays - (source._points.reshape(-1, 3)[some] - here.middle)
    along = np.linalg.norm((normals * rays).sum(axis=1))
    whole = np.linalg.norm(np.linalg.norm(normals, axis=1) * np.linalg.norm(rays, axis=1))
    return float(whole / along) if along > _FINEST_TOL * whole else math.inf


def _for_moments(problem: Problem, lowest: float = 0.0, grazing: float = 1.0) -> Problem:
    """For a sum with R as t Σ - Σ s. Those cancel if the source is wide, so tol is finer."""
    nearest = max(nearest_distance(problem), lowest)
    radius = math.hypot(*problem.source.box.half_widths)
    loss = min(1 + radius / nearest, _MOST_CANCELLATION) if nearest else _MOST_CANCELLATION
    finer = problem._replace(tol=max(problem.tol / loss, min(problem.tol, _FINEST_TOL)))
    return _holding(finer, max(loss, grazing))


def nearest_distance(problem: Problem) -> float:
    """A lower bound, from the two boxes."""
    boxes = problem.source.box, problem.screen.box
    return clearance(*boxes, separation(*boxes, problem.wavelength).lead)


def _positions(problem: Problem) -> tuple[Vectors, Vectors]:
    """s and t, from the source's middle and along its own axes."""
    source, screen = problem.source.box, problem.screen.box
    inverse = np.transpose(source.rotation)
    lead = inverse @ separation(source, screen, problem.wavelength).lead
    s = coordinates_of(problem.source).placed(source.middle, np.eye(3), np.zeros(3))
    t = coordinates_of(problem.screen).placed(screen.middle, inverse @ screen.rotation, lead)
    return s, t


def _vector_areas(problem: Problem, surface: Surface | Mirror) -> Vectors:
    return columns_of(elementwise.on_device(HOST.borrow(surface._vector_areas), problem.device))


def _selection(problem: Problem, to_fields: Any) -> Mix:
    """`to_fields` gives (E, H) from the dyadic kernel's one or two results."""
    return Mix(terms_of(np.kron(to_fields, np.eye(3))[list(problem.kernel.wanted)]))


def _needs(problem: Problem) -> tuple[bool, bool]:
    """Whether any of E is wanted, and any of H."""
    return min(problem.kernel.wanted) < 3, max(problem.kernel.wanted) >= 3


class PlaneField(MixedSum):
    """From E's two components along a plane, whose magnetic current is 2 n × E.

    A `side` of -1 reverses the normal and H, for a field that is traced back by its conjugate.
    `lowest` is a bound under the screen's heights.
    """

    def __init__(
        self, problem: Problem, method: str, usage: Usage, side: int = 1, lowest: float = 0.0
    ) -> None:
        axes, (has_e, has_h) = np.array(problem.source.box.rotation), _needs(problem)
        given = problem
        problem = _holding(given, _grazing_loss(given)) if has_h else _for_moments(given, lowest)
        make_weights = plane_weights(problem, rayleigh_gain(problem))
        if has_h:
            self._prepare(problem, dyadic_kernel(1, 1 + has_e), method, usage)
            current = CROSS @ axes[:, 2] @ axes[:, :2] * (problem.wavelength / math.tau)
            before = Mix(terms_of(current), gains=make_weights())
            # The kernel takes M for J, and so gives -H and then E.
            after = _selection(problem, np.array([[0, side], [-1, 0]])[:, : 1 + has_e])
        else:
            # Along the plane's axes, R × (E × n) = (Rz Ex, Rz Ey, -Rx Ex - Ry Ey).
            linear = np.zeros((3, 3, 3))
            linear[[0, 1, 2, 2], [0, 1, 0, 1], [2, 2, 0, 1]] = 1, 1, -1, -1
            local = terms_of(np.diag([0, 0, 1]), linear)
            joined = side * np.tensordot(axes[list(problem.kernel.wanted)], local, 1)
            sums = np.flatnonzero(joined.any(axis=(0, 2)))
            self._prepare_moments(problem, method, usage, len(sums))
            s, t = _positions(problem)
            before = Mix(_with_moment(2)[sums], s, make_weights())
            after = Mix(joined[:, sums], t)
        self._join(given, problem, before, self.method, after)


def _with_moment(components: int) -> Any:
    """The terms that keep a vector's components, and add its product with the position."""
    linear = np.zeros((components + 1, components, 3))
    linear[-1] = np.eye(components, 3)
    return terms_of(np.eye(components + 1, components), linear)


class SurfaceField(MixedSum):
    """From E and H on a Surface, whose currents are J = n × H and M = n × E."""

    def __init__(self, problem: Problem, surface: Surface, method: str, usage: Usage) -> None:
        given, problem = problem, _holding(problem, _grazing_loss(problem, surface))
        has_e, has_h = _needs(problem)
        self._prepare(problem, dyadic_kernel(2, has_e + has_h), method, usage)
        # H alone is the E of the currents (-M, J).
        currents = np.array([[0, 1], [1, 0]] if has_e else [[-1, 0], [0, 1]])
        linear = np.kron(currents[..., None], CROSS) / (2 * problem.wavelength)  # k/(4π)
        before = Mix(terms_of(linear=linear), _vector_areas(problem, surface), path_phases(problem))
        after = _selection(problem, np.eye(2)[:, [has_e, has_h]])
        self._join(given, problem, before, self.method, after)


class MirrorField(MixedSum):
    """From the incident H on a Mirror, whose current is J = 2 n × H."""

    def __init__(self, problem: Problem, mirror: Mirror, method: str, usage: Usage) -> None:
        given, problem = problem, _holding(problem, _grazing_loss(problem, mirror.surface))
        fields, gain = 1 + _needs(problem)[1], 1 / problem.wavelength  # twice k/(4π)
        self._prepare(problem, dyadic_kernel(1, fields), method, usage)
        if isinstance(mirror.surface, Plane):
            normal = mirror._facing(problem.source.box.direction(2))
            before = Mix(terms_of(CROSS @ normal), gains=plane_weights(problem, gain)())
        else:
            areas = _vector_areas(problem, mirror)
            before = Mix(terms_of(linear=gain * CROSS), areas, path_phases(problem))
        self._join(given, problem, before, self.method, _selection(problem, np.eye(2, fields)))


class SurfaceScalar(MixedSum):
    """The Rayleigh-Sommerfeld formula, with n·R for each sample's own normal."""

    def __init__(self, problem: Problem, surface: Surface, method: str, usage: Usage) -> None:
        given, problem = problem, _for_moments(problem, grazing=_grazing_loss(problem, surface))
        self._prepare_moments(problem, method, usage, sums=4)
        (s, t), areas = _positions(problem), _vector_areas(problem, surface)
        along_normal = terms_of(linear=rayleigh_gain(problem) * np.eye(3)[:, None])
        self._join(
            given,
            problem,
            Mix(along_normal, areas, path_phases(problem)),
            Mix(_with_moment(3), s),
            self.method,
            Mix(terms_of([[0, 0, 0, -1]], np.eye(4, 3)[None]), t),
        )
