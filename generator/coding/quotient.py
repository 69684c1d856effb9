"""Division by q as a multiplication on 32-bit words, with constants tried on every input."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from nttgen.generator.contract import Range
from nttgen.generator.ir.code import Reg
from nttgen.generator.ir.modular import fraction_of
from nttgen.generator.ir.words import Words
from nttgen.generator.json_object import Json


@dataclass(frozen=True)
class Quotient:
    """(x * multiplier + offset + (x * correction >> 16)) >> shift, on words that may wrap."""

    domain: Range
    multiplier: int
    correction: int
    offset: int
    shift: int
    meaning: str
    formula: str  # of the multiplier
    signed: bool = False  # the shift is arithmetic
    rounding: int = 0  # if there is one: the rounded high product with it has the same low bits

    def of(self, words: Words, x: Reg) -> Reg:
        constant = words.body.constant
        multiplier = constant(self.multiplier, self.formula)
        total = words.multiply_add(constant(self.offset), x, multiplier)
        if self.correction:
            fraction = words.multiply(x, constant(self.correction, "its fractional part"))
            total = words.add_shifted(total, fraction, 16)
        return words.shift_right(total, self.shift, self.signed)


@dataclass(frozen=True)
class Scaling:
    """factor * x modulo q, in [0, q): the fraction factor * x / q in a word, and q times that."""

    q: int
    factor: int
    domain: Range

    def __post_init__(self) -> None:
        x = np.arange(self.domain.lo, self.domain.hi + 1, dtype=np.int64)
        for bits in (16, 32):
            multiplier, offset = self._constants(bits)
            fraction = (x * multiplier + offset) % (1 << 32) >> 32 - bits
            if (fraction * self.q >> bits != x * self.factor % self.q).any():
                raise AssertionError(f"{bits} bits of a fraction give no residue modulo {self.q}")

    @property
    def parameters(self) -> Json:
        return {"factor": self.factor, "q": self.q, "output_range": [0, self.q - 1]}

    def of(self, words: Words, x: Reg) -> Reg:
        constant = words.body.constant
        whole = words.has_high_product and not words.has_slow_high_product
        bits = 32 if whole and words.register_bytes == 4 else 16
        multiplier, offset = self._constants(bits)
        ratio = constant(multiplier, f"{self.factor} / q")
        if offset:
            fraction = words.multiply_add(constant(offset, "1 / 2 q"), x, ratio)
        else:
            fraction = words.multiply(x, ratio)
        if bits == 32:
            return words.high_unsigned(fraction, constant(self.q, "q"))
        top = words.shift_right(fraction, 16, signed=False)
        return words.shift_right(words.multiply(top, constant(self.q, "q")), 16, signed=False)

    def _constants(self, bits: int) -> tuple[int, int]:
        """The multiplier and the offset, where so many bits of the fraction are used."""
        if bits == 32 and self.domain.lo >= 0:  # rounded up, it errs only upwards
            return -(-(self.factor << 32) // self.q), 0
        dropped = 1 << 32 - bits  # the offset aims at the middle of what gives this residue
        return fraction_of(self.factor, self.q, 32), ((1 << 32) // self.q + dropped) // 2


def centred_residue(words: Words, x: Reg, modulus: int, domain: Range) -> Reg:
    """x less the nearest multiple of the modulus. Where two are as near, either."""
    constant = words.body.constant
    values = np.arange(domain.lo, domain.hi + 1, dtype=np.int64)
    inverse = fraction_of(1, modulus, 32)
    rests = values - (values * inverse + (1 << 31) >> 32) * modulus
    if words.has_rounded_product and abs(rests).max() <= modulus // 2:
        quotient = words.high_rounded(x, constant(inverse, f"1 / {modulus}"))
    else:
        quotient = floor_quotient(modulus, 1, domain, modulus // 2).of(words, x)
    return words.multiply_sub(x, quotient, constant(modulus))


def compression(q: int, bits: int, domain: Range) -> Quotient:
    """round(2^bits * x / q) modulo 2^bits. Wrapping reduces x modulo q, so any x will do."""
    meaning = f"round(2^{bits} * x / q) modulo 2^{bits}"
    found = _solve(q, 1 << bits, q // 2, 32 - bits, domain, meaning)
    x, rounding = np.arange(domain.lo, domain.hi + 1), ((1 << 32 + bits) + q // 2) // q
    errors = (x * rounding + (1 << 31) >> 32) - ((x << bits) + q // 2) // q
    return found if rounding >> 31 or errors.any() else replace(found, rounding=rounding)


def floor_quotient(q: int, scale: int, domain: Range, bias: int = 0) -> Quotient:
    """floor((scale * x + bias) / q). The shift is arithmetic if the domain has negative numbers."""
    most = max((scale * domain.hi + bias) // q, -((scale * domain.lo + bias) // q) - 1)
    shift = 32 - most.bit_length() - (domain.lo < 0)
    found = _solve(q, scale, bias, shift, domain, f"floor({f'{scale} * ' * (scale > 1)}x / q)")
    return replace(found, signed=domain.lo < 0)


def _solve(q: int, scale: int, bias: int, shift: int, domain: Range, meaning: str) -> Quotient:
    x = np.arange(domain.lo, domain.hi + 1, dtype=np.int64)
    least = (scale * x + bias) // q << shift
    multiplier = fraction_of(scale, q, shift)
    formula = f"round(2^{shift + scale.bit_length() - 1} / q)"
    for correction in (0, fraction_of(scale, q, shift + 16) - (multiplier << 16)):
        # What the offset must at least be for each x; it may be up to 2^shift - 1 more.
        needed = least - x * multiplier - (x * correction >> 16)
        if needed.max() - needed.min() < 1 << shift and abs(x * correction).max() < 1 << 31:
            offset = int(needed.max()) % (1 << 32)
            return Quotient(domain, multiplier, correction, offset, shift, meaning, formula)
    raise AssertionError(f"no multiplier gives {meaning} on {domain}")


class Divider(NamedTuple):
    """floor(x / d) is (x >> before) * multiplier >> after, in 32 bits."""

    before: int
    multiplier: int
    after: int


@cache
def divider(divisor: int, limit: int) -> Divider:
    """Tried on every x below the limit. The shift takes the divisor's factors of two."""
    before = (divisor & -divisor).bit_length() - 1
    odd, most = divisor >> before, limit >> before
    for after in range(odd.bit_length(), 32):
        multiplier = -(-(1 << after) // odd)
        exact = all(x * multiplier >> after == x // odd for x in range(most + 1))
        if exact and most * multiplier < 1 << 31:
            return Divider(before, multiplier, after)
    raise AssertionError(f"no multiplier divides by {divisor}")
