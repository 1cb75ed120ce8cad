"""Layer 3: from users' objects to Views and back.

What all subjects need belongs here: argument checks, DeviceArray, Call, pickling and file writes.
"""
