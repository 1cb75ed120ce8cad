"""Checking a result against an export."""
