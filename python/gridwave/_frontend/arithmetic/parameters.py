"""What the parameters of NumPy's functions are for, which NumPy's names for them tell."""

from __future__ import annotations

import enum
import functools
import inspect
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np


class Role(enum.Enum):
    ARRAY = "an array; a number is one without axes"
    ARRAY_OR_NUMBER = "an array, or a number that must stay one"
    INDICES = "an array of integers or booleans, or else a number or a slice"
    ARRAYS = "a sequence of ARRAYs"
    CHOICES = "a sequence of ARRAY_OR_NUMBERs"
    BLOCKS = "nested lists of ARRAYs"
    LEVELS = "arrays, or a few numbers that stay on the host, such as bins' edges"
    OPTION = "no array, but a shape, an axis or the like"


_NAMES = {
    Role.ARRAY: "A a a1 a2 append ar ar1 ar2 args arr array ary arys aweights b condition dst "
    "element f filt fp fweights m mask operands p prepend seq_of_zeros test_elements to_begin "
    "to_end u v val vals values w weights x x1 x2 xi xp y z",
    Role.ARRAY_OR_NUMBER: "atol default dx left repeats right rtol sorter src varargs where",
    Role.INDICES: "ind indices obj",
    Role.ARRAYS: "arrays condlist keys multi_index sample tup",
    Role.CHOICES: "choicelist choices",
    Role.LEVELS: "bins q",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
# Where a name means something else.
_OTHER_ROLES = {
    "allclose": {"a": Role.ARRAY_OR_NUMBER, "b": Role.ARRAY_OR_NUMBER},
    "isclose": {"a": Role.ARRAY_OR_NUMBER, "b": Role.ARRAY_OR_NUMBER},
    "block": {"arrays": Role.BLOCKS},
    "digitize": {"bins": Role.ARRAY},
    "linalg.cond": {"p": Role.OPTION},
    "polyder": {"m": Role.OPTION},
    "polyint": {"m": Role.OPTION},
}

# NumPy states the signatures of its functions in C only from version 2.4.
_SIGNATURES: dict[str, Any] = {
    "bincount": lambda x, weights=None, minlength=0: 0,
    "concatenate": lambda arrays, axis=0, out=None: 0,
    "copyto": lambda dst, src, casting="same_kind", where=True: 0,
    "lexsort": lambda keys, axis=-1: 0,
    "packbits": lambda a, axis=None, bitorder="big": 0,
    "putmask": lambda a, mask, values: 0,
    "ravel_multi_index": lambda multi_index, dims, mode="raise", order="C": 0,
    "reshape": lambda a, shape, order="C": 0,
    "shares_memory": lambda a, b, max_work=-1: 0,
    "unpackbits": lambda a, axis=None, count=None, bitorder="big": 0,
    "unravel_index": lambda indices, shape, order="C": 0,
    "accumulate": lambda array, axis=0, dtype=None, out=None: 0,
    "reduce": lambda array, axis=0, dtype=None, out=None, keepdims=0, initial=None, where=1: 0,
    "reduceat": lambda array, indices, axis=0, dtype=None, out=None: 0,
} | dict.fromkeys(
    ["dot", "inner", "matmul", "matvec", "vdot", "vecdot", "vecmat"], lambda a, b, out=None: 0
)


class Signature(NamedTuple):
    names: tuple[str, ...]  # of the parameters that can be given by position
    required: int  # how many of them
    variadic: str | None  # the name of *args
    unset: frozenset[str]  # those whose default is None
    roles: dict[str, Role]  # of those that are no OPTION

    def bind(
        self, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> tuple[list[tuple[str, Any]], dict[str, Any]]:
        """The required and variadic arguments with their names, and the others as keywords."""
        options, extra = dict(zip(self.names, args, strict=False)), args[len(self.names) :]
        if (extra and not self.variadic) or options.keys() & kwargs.keys():
            raise TypeError(f"the arguments are {', '.join(self.names)}, each at most once")
        options |= kwargs
        try:
            required = [(name, options.pop(name)) for name in self.names[: self.required]]
        except KeyError as error:
            raise TypeError(f"the argument {error} is missing") from None
        given = {k: v for k, v in options.items() if v is not None or k not in self.unset}
        return required + [(str(self.variadic), value) for value in extra], given


@functools.cache
def signature_of(name: str) -> Signature:
    """For "sum", "linalg.inv" or "add.reduce"."""
    function = _SIGNATURES.get(name.rpartition(".")[2]) if name[:7] != "linalg." else None
    parameters = inspect.signature(function or operator.attrgetter(name)(np)).parameters.values()
    positional = [p for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    return Signature(
        tuple(p.name for p in positional),
        sum(p.default is p.empty for p in positional),
        next((p.name for p in parameters if p.kind is p.VAR_POSITIONAL), None),
        frozenset(p.name for p in parameters if p.default is None),
        _ROLES | _OTHER_ROLES.get(name, {}),
    )
