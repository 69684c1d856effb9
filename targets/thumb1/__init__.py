"""Thumb-1: the Cortex-M0 and M0+."""
