"""What a function of `numpy` itself does with a DeviceArray: as a rule, it works on a host copy."""

from __future__ import annotations

from collections import deque
from typing import Any

from ..array import Resident
from . import functions, operands, parameters

# These read only a shape or a type, or take a view, so they can be given the array itself.
_NEED_NO_COPY = frozenset(
    "can_cast common_type diag_indices_from flip iscomplexobj isrealobj ndim result_type shape "
    "size tril_indices_from trim_zeros triu_indices_from".split()
)


def _would_write(name: str, args: Any, kwargs: dict[str, Any]) -> bool:
    """Whether the call would change a DeviceArray, which on a copy would be lost."""
    try:
        names = parameters.signature_of(name).names
    except (AttributeError, ValueError):  # from a submodule, or in C; neither takes out by position
        names = ()
    given = dict(zip(names, args, strict=False)) | kwargs
    if name == "nan_to_num" and not given.get("copy", True) and isinstance(given["x"], Resident):
        raise TypeError("numpy.nan_to_num cannot change a DeviceArray; use gridwave.numpy's")
    target = given.get(names[0] if name in functions.WRITERS else "out")
    return isinstance(target, Resident)


def _on_host(value: Any) -> Any:
    return operands.downloaded(list(value) if isinstance(value, deque) else value)


def call(function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    name = f"{function.__module__}.{function.__name__}".removeprefix("numpy.")
    if name in _NEED_NO_COPY:
        return function._implementation(*args, **kwargs)
    if _would_write(name, args, kwargs):
        return functions.call(name, args, kwargs)
    copies, options = [_on_host(v) for v in args], {k: _on_host(v) for k, v in kwargs.items()}
    given = zip([*copies, *options.values()], [*args, *kwargs.values()], strict=True)
    if all(copy is value for copy, value in given):  # in another container, so it would come again
        function = getattr(function, "_implementation", function)
    return function(*copies, **options)
