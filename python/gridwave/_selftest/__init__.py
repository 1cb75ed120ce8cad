"""`gridwave selftest`."""
