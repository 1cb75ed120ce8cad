"""A prepared sum as a matrix between single arrays, for solvers and for differentiation."""

from __future__ import annotations

from functools import partial

from .._frontend.array import wrap
from .._frontend.linear import LinearMap
from .._ops import elementwise
from .._runtime.progress import UNSHOWN
from .._runtime.view import View
from .components import Naming
from .engine import Engine
from .fields import SCREEN, SOURCE, request_for


def linear_map(engine: Engine, naming: Naming | None) -> LinearMap:
    """A vector's goes from the Naming's `inputs`."""
    device, source, screen = engine.device.physical, engine.shapes[SOURCE], engine.shapes[SCREEN]
    make = partial(LinearMap, device=device, is_real=False, precision=engine.precision)
    if naming is None:
        return make(partial(_fill_scalar, engine), frames=(source, screen))
    names = naming.inputs, naming.components_for(naming.inputs)
    frames = (len(names[0]), *source), (len(names[1]), *screen)
    return make(partial(_fill_vector, engine, naming), frames=frames, names=names)


def _fill_scalar(engine: Engine, out: View, data: View, adjoint: bool) -> None:
    axes = len(engine.shapes[SCREEN if adjoint else SOURCE])
    request = request_for({None: data}, axes, is_named=False)
    elementwise.copy(out, engine.apply(request, UNSHOWN, adjoint=adjoint)[None])


def _fill_vector(engine: Engine, naming: Naming, out: View, data: View, adjoint: bool) -> None:
    side, names = SOURCE, naming.inputs
    if adjoint:
        side, names = SCREEN, naming.components_for(names)
    batch = [slice(None)] * (data.ndim - len(engine.shapes[side]) - 1)
    field = {name: wrap(data.select(*batch, place)) for place, name in enumerate(names)}
    sums = engine.apply(naming.read(field, side, engine.shapes[side]), UNSHOWN, adjoint=adjoint)
    for place, component in enumerate(sums.values()):
        elementwise.copy(out.select(*batch, place), component)
