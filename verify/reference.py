"""What each kernel must compute, straight from the definitions. There is no fast transform here.

Polynomials are the rows of an array, in the order of the mathematics; `unpack` brings stored ones
into that order. Products of two residues stay below 2^60, so NumPy's integers suffice.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nttgen.generator.ring import Ring

Polynomials = NDArray[np.int64]

_LIMB = 15  # bits; 4096 products of a limb and a residue fit a word
_ROWS = 256  # of the evaluation matrix at a time, to bound the memory


def unpack(stored: Polynomials, positions: Sequence[int]) -> Polynomials:
    return stored[:, positions]


def pack(polynomials: Polynomials, positions: Sequence[int]) -> Polynomials:
    return polynomials[:, np.argsort(positions)]


def transform(ring: Ring, a: Polynomials) -> Polynomials:
    """The remainder modulo each X^degree - w, by putting w in the place of X^degree."""
    q, blocks, degree = ring.q, ring.blocks, ring.degree
    powers = _powers(ring)
    columns = (a % q).reshape(-1, blocks, degree).transpose(0, 2, 1).reshape(-1, blocks)
    low, high = columns & (1 << _LIMB) - 1, columns >> _LIMB
    values = []
    for first in range(0, blocks, _ROWS):
        exponents = np.outer(ring.block_exponents[first : first + _ROWS], np.arange(blocks))
        matrix = powers[exponents % len(powers)]
        value = np.einsum("ct,it->ci", low, matrix)
        if high.any():
            value += np.einsum("ct,it->ci", high, matrix) % q << _LIMB
        values.append(value % q)
    return np.hstack(values).reshape(-1, degree, blocks).transpose(0, 2, 1).reshape(-1, ring.n)


def block_product(ring: Ring, a: Polynomials, b: Polynomials) -> Polynomials:
    """The product of each pair of blocks, modulo its X^degree - w."""
    shape = (-1, ring.blocks, ring.degree)
    full = _convolve(a.reshape(shape), b.reshape(shape), ring.q)
    w = _powers(ring)[list(ring.block_exponents), None]
    return ((full[..., : ring.degree] + w * full[..., ring.degree :]) % ring.q).reshape(a.shape)


def product(ring: Ring, a: Polynomials, b: Polynomials) -> Polynomials:
    """The schoolbook product, which knows nothing of roots."""
    n, half = ring.n, ring.n // 2
    full = _convolve(a, b, ring.q)
    if ring.kind != "trinomial":
        return (full[:, :n] + (1 if ring.kind == "cyclic" else -1) * full[:, n:]) % ring.q
    for start in (n + half, n):  # X^n = X^(n/2) - 1, from the top down
        excess = full[:, start : start + half]
        full[:, start - half : start] += excess
        full[:, start - n : start - half] -= excess
    return full[:, :n] % ring.q


def _convolve(a: Polynomials, b: Polynomials, q: int) -> Polynomials:
    """Plain products along the last axis, which doubles in length."""
    a, b, length = a % q, b % q, a.shape[-1]
    full = np.zeros((*a.shape[:-1], 2 * length), np.int64)
    for i in range(length):
        full[..., i : i + length] += a[..., i, None] * b % q
    return full % q


def _powers(ring: Ring) -> NDArray[np.int64]:
    return np.array([pow(ring.root, e, ring.q) for e in range(ring.root_order)], np.int64)
