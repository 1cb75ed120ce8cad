"""Layer 2: numerical operations from Views to Views, on any device.

Their inputs have been checked already: users' objects and arguments belong to the layers above.
"""
