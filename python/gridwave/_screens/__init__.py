"""Diffraction sums. docs/architecture.md says what each module is for."""
