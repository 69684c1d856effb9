"""Thumb-2: the Cortex-M3 and M4."""
