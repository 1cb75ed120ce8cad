"""Layer 1: views, devices, memory pools, transfers, recorded launches, DLPack and cuFFT's plans.

Nothing here knows a numerical method, or a user's arguments.
"""
