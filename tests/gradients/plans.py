"""A small plan of every kind, and its matrix from calls of the plan itself."""

import math
from typing import NamedTuple

import numpy as np

import gridwave as gw

from ..screens.beams import centred
from ..screens.maxwell import bumpy

X, Y = centred(4, 0.4), centred(3, 0.4)
PLANE, TILTED = gw.Plane(X, Y), gw.Plane(X[:3], Y[:2], origin=(1, 0, 30), tilt_x=0.3, tilt_y=-0.2)
PARALLEL, SURFACE = gw.Plane(X, Y[:2], origin=(0, 0, 30)), bumpy(X, Y, 0.2, 5)
KERNEL = np.array([[1.0, -2, 0.5], [3, 0.25, -1]])
COMPLEX_KERNEL = KERNEL + 1j * KERNEL[::-1]
PRICES = gw.jump.sinh_grid(100, 4)


class Case(NamedTuple):
    plan: object
    shape: tuple  # of one frame of the input, with a vector's components first
    is_real: bool = False

    @property
    def is_vector(self):
        return bool(getattr(self.plan, "inputs", None))

    @property
    def single_tol(self):
        """What its kind of plan promises in single precision."""
        return 2e-5 if isinstance(self.plan, gw.ScreenPlan) else 1e-6

    def on_arrays(self, function, stack):
        """The plan, or a function made from it, with a vector's components along the first axis."""
        if not self.is_vector:
            return function
        return lambda x: stack(
            [function(dict(zip(self.plan.inputs, x, strict=True)))[n] for n in self.plan.components]
        )

    def matrix(self):
        forward, size = self.on_arrays(self.plan, np.stack), math.prod(self.shape)
        return np.stack([forward(unit.reshape(self.shape)).ravel() for unit in np.eye(size)], 1)


def convolver(kernel, mode, method):
    def make(device):
        plan = gw.Convolver(kernel, (3, 4), mode, method=method, device=device)
        return Case(plan, (3, 4), np.isrealobj(kernel))

    return make


def jump(device):
    options = {"mean": (0, 0.1), "std": (0.4, 0.3), "correlation": -0.4, "device": device}
    return Case(gw.jump.MertonJump(PRICES, PRICES[:3], 0.6, **options), (3, 4), is_real=True)


def screens(source, screen, kernel, **options):
    def make(device):
        plan = gw.ScreenPlan(source, screen, 1, kernel=kernel, device=device, **options)
        shape = np.shape(source)[:-1] if isinstance(source, list) else source.shape
        return Case(plan, (len(plan.inputs), *shape) if plan.inputs else shape)

    return make


SCALAR, LENS = "rayleigh-sommerfeld", gw.lens_path(PLANE, 30)
CASES = {
    "full": convolver(KERNEL, "full", "direct"),
    "same": convolver(COMPLEX_KERNEL, "same", "fft"),
    "valid": convolver(COMPLEX_KERNEL, "valid", "auto"),
    "circular": convolver(KERNEL, "circular", "fft"),
    "complex circular": convolver(COMPLEX_KERNEL, "circular", "direct"),
    "jump": jump,
    "one point": screens([0, 0, 0], TILTED, "spherical"),
    "direct": screens(PLANE, TILTED, "spherical", method="direct", path=LENS),
    "butterfly": screens(PLANE, TILTED, SCALAR, method="butterfly", path=LENS),
    "separable": screens(PLANE, PARALLEL, SCALAR, method="separable"),
    "fft": screens(PLANE, PARALLEL, SCALAR, method="fft"),
    "band-limited": screens(PLANE, gw.Volume(X[:2], Y[:2], [9, 30]), SCALAR, band_limited=True),
    "far field": screens(PLANE, gw.Directions([0, 0.1], [0.2]), SCALAR),
    "vector": screens(PLANE, TILTED, "vector", components=["Hy", "Ez"]),
    "cylindrical": screens(PLANE, PARALLEL, "vector", inputs=["Erho", "Ephi"], band_limited=True),
    "surface": screens(SURFACE, TILTED, "vector", inputs=["Ex", "Hy"]),
    "mirror": screens(gw.Mirror(SURFACE, (0, 0, -2)), TILTED, "vector"),
    "objective": screens(gw.Objective(X, Y, 3, origin=(0, 0, 30)), TILTED, "vector"),
}
