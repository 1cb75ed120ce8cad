"""What the parameters of NumPy's functions are for, which NumPy's names for them tell."""

from __future__ import annotations

import functools
import inspect
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

# An array. A number there is an array without axes.
ARRAYS = frozenset(
    "A a a1 a2 ar ar1 ar2 arr array ary b condition dst element f filt fp m mask p sample "
    "seq_of_zeros test_elements u v val vals values weights x x1 x2 xp y z aweights fweights w "
    "append prepend to_begin to_end args arys xi operands".split()
)
# An array, or else a number that must stay one.
ARRAYS_OR_NUMBERS = frozenset(
    "atol default dx left repeats right rtol src varargs where sorter".split()
)
SHORT_LISTS = frozenset({"bins", "q"})  # an array, or else numbers that stay on the host
INDICES = frozenset({"ind", "indices", "obj"})  # or else a number or a slice
LISTS = frozenset(
    "arrays blocks choicelist choices condlist keys multi_index tup".split()
)  # of arrays

# Where a name means something else.
_RENAMED = {
    "allclose": {"a": "src", "b": "src"},
    "block": {"arrays": "blocks"},
    "isclose": {"a": "src", "b": "src"},
    "histogram2d": {"bins": "edges"},
    "histogramdd": {"bins": "edges"},
    "digitize": {"bins": "a"},
    "linalg.cond": {"p": "ord"},
    "polyder": {"m": "n"},
    "polyint": {"m": "n"},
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
    roles: dict[str, str]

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
        _RENAMED.get(name, {}),
    )
