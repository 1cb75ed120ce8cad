"""Users' fields, named or not and with any batch axes, as the rows of one matrix and back."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from .. import _arguments
from .._array import Output, as_view
from .._runtime import primitives
from .._runtime.device import Device
from .._runtime.view import COMPLEX128, Shape, View


class Field(NamedTuple):
    view: View
    batch: Shape
    rows: slice  # its place in the matrix


def by_name(value: object) -> Mapping[Any, object]:
    """A single array goes under the name None."""
    return value if isinstance(value, Mapping) else {None: value}


def _label(argument: str, name: object) -> str:
    return argument if name is None else f"{argument}[{name!r}]"


def on_source(view: View, source: Shape, label: str) -> View:
    return _arguments.ending_in(
        view, source, label, "the source has", ", since a Plane's shape is (len(y), len(x))"
    )


def read_fields(field: object, source: Shape) -> dict[Any, Field]:
    fields, first_row = {}, 0
    for name, value in by_name(field).items():
        label = _label("field", name)
        view = on_source(as_view(value, label), source, label)
        batch = view.shape[: view.ndim - len(source)]
        fields[name] = Field(view, batch, slice(first_row, first_row + math.prod(batch)))
        first_row += math.prod(batch)
    return fields


def read_outputs(add_to: object, fields: dict[Any, Field], screen: Shape) -> dict[Any, Output]:
    arrays, outputs = by_name(add_to), {}
    for name, field in fields.items():
        if name not in arrays:
            if name is None:
                raise TypeError("add_to must be an array when field is one, not a mapping")
            raise ValueError(f"add_to must be a mapping with every name in field; {name!r} is not")
        outputs[name] = Output(
            arrays[name], _label("add_to", name), COMPLEX128, field.batch + screen
        )
    return outputs


def as_matrix(fields: dict[Any, Field], sources: int, device: Device) -> View:
    """Contiguous complex (components, sources) on the device."""
    shape = (max((field.rows.stop for field in fields.values()), default=0), sources)
    if len(fields) == 1:
        (field,) = fields.values()
        return primitives.packed(field.view, device, COMPLEX128).reshaped(shape)
    matrix = device.empty(shape, COMPLEX128)
    for field in fields.values():
        primitives.copy(matrix.along(0, field.rows).reshaped(field.view.shape), field.view)
    return matrix
