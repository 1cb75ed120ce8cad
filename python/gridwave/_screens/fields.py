"""Users' fields, named or not and with any batch axes, as the rows of one matrix and back."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

from .._frontend import arguments
from .._frontend.array import Operand, Output, Target, as_view
from .._ops import elementwise
from .._runtime.device import Device
from .._runtime.view import COMPLEX128, DType, Shape, View

Fields: TypeAlias = Operand | Mapping[str, Operand]
Sums: TypeAlias = Target | Mapping[str, Target]


class End(NamedTuple):
    """What errors call an end of the sum, and a field on it."""

    name: str
    argument: str


SOURCE, SCREEN = End("source", "field"), End("screen", "screen_field")


class Field(NamedTuple):
    view: View
    batch: Shape
    rows: slice  # its place in the matrix


class Request(NamedTuple):
    """What a call is given, and what it is to give."""

    fields: dict[Any, Field]
    frames: int
    batches: dict[Any, Shape]  # of the results, in the order of their rows
    is_named: bool  # whether the user gave a mapping
    components: tuple[str, ...]  # of the result, if the fields are those of one vector

    def label_for(self, result: object) -> str:
        """What errors call the field that a result comes from."""
        return label_of(SOURCE.argument, None if self.components else result)


Reader: TypeAlias = Callable[[End, Shape], Request]  # of a user's field, which has that shape there


def by_name(value: object) -> Mapping[Any, object]:
    """A single array goes under the name None."""
    return value if isinstance(value, Mapping) else {None: value}


def arrays_in(*arguments: object) -> list[object]:
    return [array for argument in arguments for array in by_name(argument).values()]


def label_of(argument: str, name: object) -> str:
    return argument if name is None else f"{argument}[{name!r}]"


def on_side(view: View, side: End, shape: Shape, label: str) -> View:
    rule = "Volume's shape is (len(z), " if len(shape) == 3 else "Plane's shape is ("
    return arguments.require_last_axes(
        view, shape, label, f"the {side.name} has", f", since a {rule}len(y), len(x))"
    )


def read_views(field: object, side: End, shape: Shape) -> dict[Any, View]:
    views = {}
    for name, value in by_name(field).items():
        label = label_of(side.argument, name)
        views[name] = on_side(as_view(value, label), side, shape, label)
    return views


def read_scalars(field: object, side: End, shape: Shape) -> Request:
    return request_for(read_views(field, side, shape), len(shape), isinstance(field, Mapping))


def request_for(
    views: dict[Any, View], frame_axes: int, is_named: bool, components: tuple[str, ...] = ()
) -> Request:
    """With `components`, the views all have one shape."""
    fields, batches, rows = {}, {}, 0
    for name, view in views.items():
        batches[name] = batch = view.shape[: len(view.shape) - frame_axes]
        end = rows + math.prod(batch)
        fields[name], rows = Field(view, batch, slice(rows, end)), end
    if components:
        rows, batches = rows // len(fields), dict.fromkeys(components, batch)
    return Request(fields, rows, batches, is_named, components)


def by_rows(matrix: View, batches: dict[Any, Shape], shape: Shape) -> dict[Any, View]:
    results, first = {}, 0
    for name, batch in batches.items():
        end = first + math.prod(batch)
        results[name], first = matrix.along(0, slice(first, end)).reshaped(batch + shape), end
    return results


def read_outputs(add_to: object, batches: dict[Any, Shape], screen: Shape) -> dict[Any, Output]:
    arrays, outputs = by_name(add_to), {}
    for name, batch in batches.items() if add_to is not None else ():
        if name not in arrays:
            if name is None:
                raise TypeError("add_to must be an array when field is one, not a mapping")
            raise ValueError(
                "add_to must be a mapping with every name in field, or in a vector's components; "
                f"{name!r} is not"
            )
        outputs[name] = Output(arrays[name], label_of("add_to", name), COMPLEX128, batch + screen)
    return outputs


def as_matrix(
    fields: dict[Any, Field], shape: tuple[int, int], device: Device, dtype: DType
) -> View:
    """Contiguous complex (rows, points) on the device."""
    if len(fields) == 1:
        (field,) = fields.values()
        return elementwise.contiguous(field.view, device, dtype).reshaped(shape)
    matrix = device.empty(shape, dtype)
    for field in fields.values():
        elementwise.copy(matrix.along(0, field.rows).reshaped(field.view.shape), field.view)
    return matrix
