"""A DeviceArray's values as Python's numbers, lists and text."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..array import Resident, wrap


class Values(Resident):
    """A base class of DeviceArray. Each of these waits for the array's queued work."""

    __slots__ = ()

    def to_numpy(self) -> NDArray[Any]:
        raise NotImplementedError

    def item(self, *index: Any) -> Any:
        """Return one element as a Python number.

        Parameters
        ----------
        index : int, optional
            Its place among all the elements, or along each axis. An array of one needs none.

        Returns
        -------
        bool, int, float or complex
            The element's value.

        Examples
        --------
        >>> import gridwave as gw
        >>> d = gw.to_device([[1, 2], [3, 4]])
        >>> d.sum().item(), d.item(1, 0), d.item(3)
        (10, 3, 4)
        """
        view = self._view
        index = index[0] if len(index) == 1 and isinstance(index[0], tuple) else index
        if len(index) == 1:
            index = np.unravel_index(range(view.size)[index[0]], view.shape)
        return wrap(view.select(*index))._only_element(ValueError).item()

    def tolist(self) -> Any:
        """Copy the values to nested lists of Python numbers.

        Returns
        -------
        list, or a number for an array without axes
            With one level for each axis.

        Examples
        --------
        >>> import gridwave as gw
        >>> (2 * gw.to_device([[1, 2], [3, 4]])).tolist()
        [[2, 4], [6, 8]]
        """
        return self.to_numpy().tolist()

    def _only_element(self, error: type[Exception] = TypeError) -> Any:
        if self._view.size != 1:
            hint = "; use any() or all()" if error is ValueError else ""
            raise error(f"an array of shape {self._view.shape} is not one value{hint}")
        return self.to_numpy().reshape(())[()]

    def __bool__(self) -> bool:
        return bool(self._only_element(ValueError))

    def __int__(self) -> int:
        return int(self._only_element().item())

    def __float__(self) -> float:
        return float(self._only_element().item())

    def __complex__(self) -> complex:
        return complex(self._only_element().item())

    def __index__(self) -> int:
        if self._view.shape or self._view.dtype.kind not in "iu":
            raise TypeError("only an integer array without axes can stand for an integer")
        return operator.index(self._only_element())

    def __round__(self, digits: int | None = None) -> Any:
        return round(self._only_element(), digits)

    def __trunc__(self) -> int:
        return math.trunc(self._only_element().item())  # type: ignore[no-any-return]

    def __format__(self, specification: str) -> str:
        if self._view.shape:
            return object.__format__(self, specification)
        return format(self._only_element(), specification)

    def __str__(self) -> str:
        """NumPy's text. Of an array that NumPy abridges, only the corners are transferred."""
        view, options = self._view, np.get_printoptions()
        if view.size <= options["threshold"]:
            return str(self.to_numpy())
        shown = options["edgeitems"] + 1  # one more than is printed, so that the dots appear
        axes: list[tuple[int, int]] = []
        for length, stride in zip(view.shape, view.strides, strict=True):
            is_long = length > 2 * shown
            axes += (
                [(2, (length - shown) * stride), (shown, stride)] if is_long else [(length, stride)]
            )
        lengths, strides = zip(*axes, strict=True)
        corners = wrap(view.as_strided(lengths, strides)).to_numpy()
        with np.printoptions(threshold=0):
            return str(corners.reshape([min(length, 2 * shown) for length in view.shape]))
