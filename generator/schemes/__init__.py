"""Whole schemes: their parameters, the kernels that they call, and the constants of their C."""
