"""What every public function does around its work: pick the device, and hand results back."""

from __future__ import annotations

from . import _core
from ._array import Result, home_of, wrap
from ._runtime import primitives, registry
from ._runtime.device import Device, hold
from ._runtime.interrupts import uninterrupted
from ._runtime.view import DType, Shape, View


class Call:
    """Holds every device that the arguments involve; their work has finished when it ends."""

    def __init__(self, device: str | Device | None, *arguments: object) -> None:
        homes = set(filter(None, map(home_of, arguments)))
        if isinstance(device, Device):
            self.device = device
        elif device is not None:
            self.device = registry.named(device)
        elif len(homes) > 1:
            names = " and ".join(sorted(home.name for home in homes))
            raise ValueError(f"the inputs are on {names}; choose one with device=")
        else:
            self.device = next(iter(homes), None) or registry.default()
        self._resident = bool(homes)
        self._devices = homes | {self.device}

    @uninterrupted
    def __enter__(self) -> Call:
        self._held = hold(*self._devices)
        self._held.__enter__()
        return self

    @uninterrupted
    def __exit__(self, *exception: object) -> None:
        self._held.__exit__(None, None, None)

    def empty_result(self, shape: Shape, dtype: DType) -> View:
        """Where `result` wants it, for work that fills it a part at a time."""
        return (self.device.empty if self._resident else self.device.host_empty)(shape, dtype)

    def result(self, view: View) -> Result:
        """A DeviceArray if an argument was one or was on a GPU, else a NumPy array."""
        return wrap(view) if self._resident else _core.as_ndarray(primitives.on_host(view))
