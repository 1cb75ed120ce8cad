"""Arithmetic on DeviceArrays: NumPy's rules for arguments, on the way to `_ops.arithmetic`."""
