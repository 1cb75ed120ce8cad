"""A ufunc's call on DeviceArrays, by NumPy's rules."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._ops import elementwise
from ..._ops.arithmetic import jobs
from ..._ops.arithmetic.program import Program, Step
from ..._runtime.physical import PhysicalDevice
from ..._runtime.view import DType, View, new_view
from ..array import Resident, as_view, require_own_elements, wrap
from . import functions, indexing, operands, outputs, promotion
from .operands import NUMBERS
from .tracing import Traced


class _Plan(NamedTuple):
    job: jobs.Job
    numbers: tuple[tuple[int, type], ...]  # the place of each, and the scalar type that it takes


def _forms(inputs: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    """Each operand's layout, or its type if it is no DeviceArray; and its View, or itself."""
    forms: list[Any] = []
    values = []
    for value in inputs:
        if isinstance(value, Resident):
            value = value._view
            forms.append(value[1:5])
        else:
            forms.append(type(value))
        values.append(value)
    return forms, values


def _launch(plan: _Plan, values: list[Any]) -> None:
    for place, scalar_type in plan.numbers:
        values[place] = scalar_type(values[place])
    plan.job.run(values)


def _results(plan: _Plan, values: list[Any]) -> Any:
    given = len(values)
    _launch(plan, values)
    return wrap(values[-1]) if len(values) == given + 1 else tuple(map(wrap, values[given:]))


def call(ufunc: np.ufunc, inputs: Sequence[Any]) -> Any:
    """The call without keywords, which every operator makes. It is quick for the usual operands."""
    forms, values = _forms(inputs)
    if plan := _usual_plan(ufunc, *forms):
        try:
            return _results(plan, values)
        except OverflowError:  # an integer beyond the type, which a comparison allows
            pass
    return call_with_options(ufunc, inputs)


def call_into(ufunc: np.ufunc, inputs: Sequence[Any], out: Any) -> Any:
    """The call with only `out`. It is quick too, unless an input shares part of its memory."""
    forms, values = _forms((*inputs, out))
    written = values[-1]
    others = [view.owner for view in values if type(view) is View and view is not written]
    is_apart = type(written) is View and written.owner not in others
    if is_apart and (plan := _usual_plan(ufunc, *forms)):
        try:
            _launch(plan, values)
            return out
        except OverflowError:
            pass
    return call_with_options(ufunc, inputs, out)


def update(ufunc: np.ufunc, inputs: Sequence[Any]) -> Any:
    """An in-place operator. An array without axes stands for a number, so it is replaced."""
    return call_into(ufunc, inputs, inputs[0]) if inputs[0]._view.shape else call(ufunc, inputs)


@functools.lru_cache(maxsize=4096)
def _usual_plan(ufunc: np.ufunc, *forms: Any) -> _Plan | None:
    """For numbers and DeviceArrays on one device. The inputs may be followed by an out."""
    arrays = [form for form in forms if isinstance(form, tuple)]
    devices = {device for *_, device in arrays}
    if len(devices) != 1 or not NUMBERS.issuperset(f for f in forms if not isinstance(f, tuple)):
        return None
    if ufunc.signature:
        is_product = ufunc is np.matmul and len(forms) == len(arrays) == 2
        job = jobs.product(*devices, *arrays) if is_product else None
        return job and _Plan(job, ())
    types = tuple(map(_type_of, forms[: ufunc.nin]))
    if ufunc is np.power and promotion.common_type(*types).kind == "i":  # whose values need a check
        return None
    for layout in forms[ufunc.nin :]:
        require_own_elements(new_view((0, *layout, None)), "out")
    return _plan(*devices, ufunc, forms, None, "same_kind", masked=False)


def _type_of(form: Any) -> Any:
    return form[0] if isinstance(form, tuple) else promotion.type_of(form())


@functools.lru_cache(maxsize=1024)
def _plan(
    device: PhysicalDevice,
    ufunc: np.ufunc,
    forms: tuple[Any, ...],
    signature: Any,
    casting: str,
    masked: bool,
) -> _Plan:
    """`forms` are those of the inputs, then of any mask, and then of all the outs or none."""
    outs = [form[0] for form in forms[ufunc.nin + masked :]] or [None] * ufunc.nout
    types = (*map(_type_of, forms[: ufunc.nin]), *outs)
    loop = promotion.loop_types(ufunc, types, signature, casting)
    inputs, results = tuple(range(ufunc.nin)), tuple(range(ufunc.nin, ufunc.nargs))
    program = Program(inputs, (Step(ufunc, inputs, results, loop),), results, masked)
    numbers = {place: loop[place] for place in inputs if not isinstance(forms[place], tuple)}
    job = jobs.elementwise(device, program, [numbers.get(*each) for each in enumerate(forms)])
    return _Plan(job, tuple((place, dtype.type) for place, dtype in numbers.items()))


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
        return _record(ufunc, inputs, *outs, where, dtype, signature)
    if ufunc.signature:  # such as matmul, which is not elementwise
        return _call_on_whole_arrays(ufunc, inputs, outs[0], dtype, casting, others)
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

    device = device or operands.chosen_device()
    inputs = promotion.adjusted(ufunc, [operands.number_or_resident(x, device) for x in inputs])
    types = (*map(promotion.type_of, inputs), *[None] * ufunc.nout)
    loop = promotion.loop_types(ufunc, types, signature, casting)
    mask = [] if where is True else [_as_mask(where, device)]
    _check_exponents(ufunc, inputs, loop, mask)
    targets = [None if out is None else outputs.writable(out, "out", device) for out in outs]
    given = [target for target in targets if target is not None]
    for target in given:
        inputs = [outputs.apart_from(target, x, unless_alike=True) for x in inputs]
        mask = [outputs.apart_from(target, x) for x in mask]
    if given or mask:  # what the mask leaves out of a new array is zero
        shape = jobs.broadcast_shape([getattr(x, "shape", ()) for x in (*inputs, *mask, *given)])
        for place, dtype in enumerate(loop[ufunc.nin :]):
            if targets[place] is None:
                targets[place] = operands.zeros(device, shape, dtype)

    forms, values = _forms([*inputs, *mask, *(t for t in targets if t is not None)])
    plan = _plan(device, ufunc, tuple(forms), signature, casting, bool(mask))
    if plan.job.new:
        return _results(plan, values)
    _launch(plan, values)
    # An out that is not a DeviceArray is filled from its copy on the device.
    results = [t if o is t else outputs.into(o, t) for o, t in zip(outs, targets, strict=True)]
    return tuple(results) if results[1:] else results[0]


def call_method(ufunc: np.ufunc, method: str, args: Sequence[Any], options: dict[str, Any]) -> Any:
    """ufunc.method(*args, **options), for "__call__" too."""
    if not isinstance(ufunc, np.ufunc):  # such as one of Numba's
        raise TypeError(f"a device cannot run {ufunc!r}; call to_numpy() first")
    if method == "__call__":
        inputs, outs = args[: ufunc.nin], tuple(args[ufunc.nin :]) or options.pop("out", ())
        outs = outs if isinstance(outs, tuple) else (outs,)
        is_plain = not options and len(inputs) == ufunc.nin
        if is_plain and not outs:
            return call(ufunc, inputs)
        if is_plain and len(outs) == ufunc.nout == 1:
            return call_into(ufunc, inputs, outs[0])
        outs += (None,) * (ufunc.nout - len(outs))
        return call_with_options(ufunc, inputs, outs, **options)
    if method == "outer":
        device = operands.chosen_device(*args)
        a, b = (operands.resident(value, device) for value in args)
        return call_with_options(ufunc, (a[(..., *[None] * b.ndim)], b), **options)
    if getattr(np, ufunc.__name__, None) is not ufunc:
        raise TypeError(f"a device has no {ufunc.__name__}.{method}; call to_numpy() first")
    if method == "at":
        return indexing.update_at(ufunc, *args)
    if isinstance(options.get("out"), tuple):
        options = options | {"out": options["out"][0]}
    return functions.call(f"{ufunc.__name__}.{method}", args, options)


def _call_on_whole_arrays(
    ufunc: np.ufunc, inputs: Sequence[Any], out: Any, dtype: Any, casting: str, options: Any
) -> Any:
    if dtype is not None:
        device = operands.chosen_device(*inputs)
        inputs = [
            operands.resident(x, device).astype(dtype, casting=casting, copy=False) for x in inputs
        ]
    return outputs.into(out, functions.call(ufunc.__name__, inputs, options))


def _as_mask(where: Any, device: PhysicalDevice) -> Any:
    mask = operands.copied(where, device, bool) if not hasattr(where, "dtype") else where
    mask = operands.resident(mask, device)
    if mask.dtype != np.bool_:
        raise TypeError(f"where must be boolean, not {mask.dtype}")
    return mask


def _check_exponents(
    ufunc: np.ufunc, inputs: Sequence[Any], loop: tuple[DType, ...], mask: list[Any]
) -> None:
    if ufunc is np.power and loop[1].kind == "i" and isinstance(inputs[1], Resident):
        view = as_view(call(np.multiply, (inputs[1], *mask)) if mask else inputs[1], "the exponent")
        with view.device.physical:
            promotion.refuse_negative_power(elementwise.extrema(view)[0])


def _record(ufunc: np.ufunc, inputs: Sequence[Any], *options: Any) -> Any:
    """Inside a fused function."""
    traced = next((value for value in inputs if isinstance(value, Traced)), None)
    if traced is None or any(option is not None and option is not True for option in options):
        raise TypeError("a fused function cannot use a ufunc's keywords, or change an array")
    return traced._operate(ufunc, inputs)
