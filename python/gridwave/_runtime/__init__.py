"""Devices, their memory, and the primitives that every subject is composed from."""
