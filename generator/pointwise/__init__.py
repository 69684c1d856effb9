"""Kernels that work block by block: products, sums, reduction and bit reversal."""
