"""A ufunc's call on DeviceArrays, by NumPy's rules."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._ops import elementwise
from ..._ops.arithmetic.program import Program, Step
from ..._runtime import registry
from ..._runtime.physical import PhysicalDevice
from ..._runtime.view import DType
from ..array import Output, Resident, as_view, require_own_elements, wrap
from . import functions, indexing, lending, operands, promotion
from .operands import NUMBERS
from .tracing import Traced


def call(ufunc: np.ufunc, inputs: Sequence[Any]) -> Any:
    """The usual call, which has no keywords. Every operator takes it, so it is kept short."""
    device, types = None, []
    for value in inputs:
        if isinstance(value, Resident) and device in (None, value._view.device):
            device = value._view.device
            types.append(value._view.dtype)
        elif type(value) in NUMBERS:
            types.append(promotion.type_of(value))
        else:
            return call_with_options(ufunc, inputs)
    if device is None or ufunc.signature:
        return call_with_options(ufunc, inputs)
    loop, kernel = _plan(device, ufunc, (*types, *[None] * ufunc.nout))
    if ufunc in promotion.LOOK_AT_INTEGERS and loop[0].kind in "iu":
        return call_with_options(ufunc, inputs)
    return lending.lend(device.physical, kernel, _with_typed_numbers(inputs, loop))


def call_with_options(
    ufunc: np.ufunc,
    inputs: Sequence[Any],
    out: Any = None,
    *,
    where: Any = True,
    dtype: Any = None,
    casting: str = "same_kind",
    signature: Any = None,
    order: object = None,
    subok: object = None,
    **others: Any,
) -> Any:
    outs = out if isinstance(out, tuple) else (out, *[None] * (ufunc.nout - 1))
    if Traced in map(type, (*inputs, *outs, where)):
        return _record(ufunc, inputs, out, where, dtype, signature)
    if ufunc.signature:  # such as matmul, which is not elementwise
        result = functions.call(ufunc.__name__, inputs, others)
        result = result if dtype is None else result.astype(dtype, casting=casting, copy=False)
        return functions.into(outs[0], result)
    if others or len(inputs) != ufunc.nin or len(outs) != ufunc.nout:
        raise TypeError(
            f"{ufunc.__name__} takes {ufunc.nin} operand(s) and the keywords of NumPy's"
        )
    if dtype is not None:
        signature = (*[None] * ufunc.nin, *[np.dtype(dtype)] * ufunc.nout)
    device = operands.common_device([*inputs, *outs, where])
    if device is None and not any(map(operands.is_array_like, [*inputs, *outs, where])):
        options = {} if signature is None else {"signature": signature}
        return ufunc(*inputs, casting=casting, **options)

    device = device or registry.default()
    inputs = promotion.adjusted(ufunc, [operands.number_or_resident(x, device) for x in inputs])
    if not any(isinstance(value, Resident) for value in inputs):
        inputs = _with_one_array(ufunc, inputs, signature, casting, device)
    types = tuple(map(promotion.type_of, inputs))
    if where is True and all(target is None for target in outs):
        loop, kernel = _plan(device, ufunc, types + outs, signature, casting)
        _check_exponents(ufunc, inputs, loop)
        return lending.lend(device, kernel, _with_typed_numbers(inputs, loop))
    mask = [] if where is True else [_as_mask(where, device)]
    return _write(device, ufunc, inputs, outs, mask, signature, casting)


def _write(
    device: PhysicalDevice,
    ufunc: np.ufunc,
    inputs: Sequence[Any],
    outs: Sequence[Any],
    mask: list[Any],
    signature: Any,
    casting: str,
) -> Any:
    """An out that is not a DeviceArray is filled from a copy of it on the device."""
    for out in outs:
        if isinstance(out, Resident):
            require_own_elements(out._view, "out")
        elif out is not None:
            Output(out, "out", np.dtype(bool))
    targets = [None if out is None else operands.resident(out, device) for out in outs]
    given = [target for target in targets if target is not None]
    types = (*map(promotion.type_of, inputs), *[getattr(t, "dtype", None) for t in targets])
    loop, kernel = _plan(device, ufunc, types, signature, casting, writes=True, masked=bool(mask))
    _check_exponents(ufunc, inputs, loop)
    shape = promotion.broadcast_shape([getattr(x, "shape", ()) for x in (*inputs, *mask, *given)])
    for target in given:
        if target.shape != shape:
            raise ValueError(f"out has shape {target.shape}, but the result has shape {shape}")
        inputs = [operands.apart_from(target, x, unless_alike=True) for x in inputs]
        mask = [operands.apart_from(target, x) for x in mask]
    for place, target in enumerate(targets):
        if target is None:
            with device.queueing:
                targets[place] = wrap(elementwise.zeros(shape, loop[ufunc.nin + place], device))
    lending.lend(device, kernel, [*_with_typed_numbers(inputs, loop), *targets, *mask])
    results = [
        t if out is t else functions.into(out, t) for out, t in zip(outs, targets, strict=True)
    ]
    return tuple(results) if results[1:] else results[0]


def call_method(ufunc: np.ufunc, method: str, args: Sequence[Any], options: dict[str, Any]) -> Any:
    """ufunc.method(*args, **options), for "__call__" too."""
    if method == "__call__":
        inputs, outs = args[: ufunc.nin], tuple(args[ufunc.nin :])
        if outs:
            outs += (None,) * (ufunc.nout - len(outs))
            return call_with_options(ufunc, inputs, outs, **options)
        is_plain = not options and len(inputs) == ufunc.nin
        return call(ufunc, inputs) if is_plain else call_with_options(ufunc, inputs, **options)
    if method == "outer":
        device = operands.common_device(args) or registry.default()
        a, b = (operands.resident(value, device) for value in args)
        return call_with_options(ufunc, (a[(..., *[None] * b.ndim)], b), **options)
    if getattr(np, ufunc.__name__, None) is not ufunc:
        raise TypeError(f"a device has no {ufunc.__name__}.{method}; call to_numpy() first")
    if method == "at":
        return indexing.update_at(ufunc, *args)
    if isinstance(options.get("out"), tuple):
        options = options | {"out": options["out"][0]}
    return functions.call(f"{ufunc.__name__}.{method}", args, options)


@functools.lru_cache(maxsize=4096)
def _plan(
    device: PhysicalDevice,
    ufunc: np.ufunc,
    types: tuple[promotion.OperandType | None, ...],
    signature: Any = None,
    casting: str = "same_kind",
    **form: bool,
) -> tuple[tuple[DType, ...], lending.Work]:
    loop = promotion.loop_types(ufunc, types, signature, casting)
    inputs, results = tuple(range(ufunc.nin)), tuple(range(ufunc.nin, ufunc.nargs))
    program = Program(inputs, (Step(ufunc, inputs, results, loop),), results, **form)
    return loop, lending.kernel_for(device, program)


def _with_typed_numbers(inputs: Sequence[Any], loop: tuple[DType, ...]) -> list[Any]:
    return [x if isinstance(x, Resident) else loop[n].type(x) for n, x in enumerate(inputs)]


def _with_one_array(
    ufunc: np.ufunc, numbers: Sequence[Any], signature: Any, casting: str, device: PhysicalDevice
) -> list[Any]:
    """A kernel needs an array, so the first number becomes one, of the type that it would take."""
    types = (*map(promotion.type_of, numbers), *[None] * ufunc.nout)
    first, *others = _with_typed_numbers(
        numbers, promotion.loop_types(ufunc, types, signature, casting)
    )
    return [operands.copied(first, device), *others]


def _as_mask(where: Any, device: PhysicalDevice) -> Any:
    mask = operands.copied(where, device, bool) if not hasattr(where, "dtype") else where
    mask = operands.resident(mask, device)
    if mask.dtype != np.bool_:
        raise TypeError(f"where must be boolean, not {mask.dtype}")
    return mask


def _check_exponents(ufunc: np.ufunc, inputs: Sequence[Any], loop: tuple[DType, ...]) -> None:
    if ufunc is np.power and loop[1].kind == "i" and isinstance(inputs[1], Resident):
        view = as_view(inputs[1], "the exponent")
        with view.device.physical:
            promotion.refuse_negative_power(elementwise.extrema(view)[0])


def _record(ufunc: np.ufunc, inputs: Sequence[Any], *options: Any) -> Any:
    """Inside a fused function."""
    traced = next((value for value in inputs if isinstance(value, Traced)), None)
    if traced is None or any(option is not None and option is not True for option in options):
        raise TypeError("a fused function cannot use a ufunc's keywords, or change an array")
    return traced._operate(ufunc, inputs)
