"""Arithmetic, borrowed from NumPy on the CPU and from CuPy on a GPU.

That library works on a View through its twin: one of its own arrays, over the same memory.
"""
