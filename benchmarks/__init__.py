"""Checks, then times, each workload beside its baseline and the hardware ceiling."""
