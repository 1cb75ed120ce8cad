"""From users' objects to Views and back: argument checks, DeviceArray, calls, pickles and files."""
