"""Plantard multiplication, seen as fractions of q.

With W near w * 2^32 / q, the word X = x*W satisfies X*q = r * 2^32 + e modulo q * 2^32, where r
is x*w modulo q and the error e is x times W's rounding. One more product extracts r, exactly and
centred, as long as e lies in a window that depends on how the core can take it.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import ClassVar

import numpy as np

from nttgen.generator.contract import HALFWORD, Range
from nttgen.generator.ir.code import Reg, Values
from nttgen.generator.ir.modular import centred, fraction_of
from nttgen.generator.ir.words import Words
from nttgen.generator.reductions.arithmetic import UNBOUNDED
from nttgen.generator.reductions.single import Factors, Integer, SingleArithmetic
from nttgen.generator.reductions.step import Bounded, Context, Known, require
from nttgen.generator.request import Request


class Plantard(SingleArithmetic):
    name = reduction = "plantard"
    bits: ClassVar[int] = 32  # of a fraction
    low: ClassVar[bool] = False  # does without the high product, even where there is one

    def __init__(self, request: Request, words: Words) -> None:
        super().__init__(request, words)
        q = self.q
        self.derives = self.size == 2 and self.bits == 32
        # Without a high product, the fraction loses its low bits and takes a low one. It is then
        # kept negated, so that this loss raises the error, away from the edge of the window.
        self.drop = 0 if words.has_high_product and not self.low else q.bit_length()
        self.sign = -1 if self.drop else 1
        self.unit = q << self.drop  # what adding one to the multiplied word does to the error
        if words.has_rounded_product:
            self.window, self.extracted = Range.within((1 << 31) - 1), Range.within(q // 2)
        else:
            self.window = Range(0, (1 << self.bits) - 1 - (self.unit - q))
            self.extracted = Range(-(q + 1) // 2, q // 2)
        self.rounding = Range(0, q - 1) if self.offset else Range.within(q // 2)
        # One bias serves a whole pass: it moves an error near zero to the middle of the window.
        self.bias = (self.window.lo + self.window.hi) // 2 // self.unit

    def fractions(self, twiddles: Sequence[Values]) -> list[Values]:
        if self.bits == 32:
            return [self.sign * self._fraction(w) for w in twiddles]
        exact = (self._fraction(np.asarray(w, object)) for w in twiddles)
        return [np.asarray(centred(each, 1 << self.bits), np.int64) for each in exact]

    def _fraction(self, w: Values) -> Values:
        return -(-(w << self.bits) // self.q) if self.offset else fraction_of(w, self.q, self.bits)

    def products(self, values: Sequence[Integer], twiddles: Sequence[Values]) -> Factors:
        fractions = self.fractions(twiddles)
        if not self.table.derived:
            return self.factors(values, fractions, self.bits // 8)
        return [
            (self.register(value), self.table.fraction(self.words, fraction))
            for value, fraction in zip(values, fractions, strict=True)
        ]

    def error(self, ranges: Sequence[Range]) -> Range:
        return reduce(Range.plus, (known.times(self.rounding) for known in ranges))

    def bias_for(self, error: Range) -> int | None:
        """What to add before extracting, or None if nothing brings the error into the window."""
        for bias in (0, self.bias, -self.bias, -((error.lo - self.window.lo) // self.unit)):
            fits = not self.drop or Range.signed(32).holds(self._low_product(bias))
            if fits and self.window.holds(error.shifted(bias * self.unit)):
                return bias
        return None

    def _low_product(self, bias: int) -> Range:
        """The bias follows the shift, so it does not wrap round with the fraction."""
        return Range.signed(32 - self.drop).shifted(-bias).scaled(-self.q)

    def extracted_range(self, error: Range) -> Range:
        """A bias of more than half the window moves it up by one."""
        if not (self.drop and (bias := self.bias_for(error))):
            return self.extracted
        reached = self._low_product(bias).floored(32 - self.drop)
        return self.extracted if self.extracted.holds(reached) else reached

    def extract(self, fraction: Reg, error: Range) -> Integer:
        words, bias = self.words, self.bias_for(error)
        if bias is None:
            raise self.refuse(error.size // self.rounding.hi)
        if not self.drop:
            fraction = words.add_number(fraction, bias) if bias else fraction
            high = words.high_rounded if words.has_rounded_product else words.high
            return Integer(self.extracted, high(fraction, self.modulus()))
        if bias and words.has_shifted_operand:
            top = words.add_shifted(self.body.constant(-bias, "bias"), fraction, self.drop)
        else:
            top = words.shift_right(fraction, self.drop)
            top = words.add_number(top, -bias) if bias else top
        product = words.multiply(top, self.modulus(-1))
        return Integer(self.extracted_range(error), product, 32 - self.drop)

    def reducing_bound(self, sizes: Sequence[int]) -> int:
        error = self.error([Range.within(size) for size in sizes])
        return UNBOUNDED if self.bias_for(error) is None else self.extracted.size

    def reducing_product(self, values: Sequence[Integer], twiddles: Sequence[Values]) -> Integer:
        fraction = self.dot(self.products(values, twiddles))
        return self.extract(fraction, self.error([value.range for value in values]))

    def reduced_bound(self, size: int) -> int:
        return self.reducing_bound([size])

    def reduce(self, value: Integer) -> Integer:
        return self.reducing_product([value], [np.array(1)])


class OffsetPlantard(Plantard):
    """With W rounded up and x positive, the error is positive too, and needs no bias."""

    name = "plantard-offset"
    offset = True

    def lift(self, value: Integer, window: Range) -> Integer:
        return self.raised(value, self.offset_into(window, value.range))

    def raised(self, value: Integer, amount: int) -> Integer:
        if not amount:
            return value
        return Integer(
            value.range.shifted(amount), self.words.add_number(self.register(value), amount)
        )


class LowPlantard(Plantard):
    name, low = "plantard-low", True


class LowOffsetPlantard(OffsetPlantard):
    name, low = "plantard-offset-low", True


def plantard(c: Context, x: Bounded, w: Known, signed: bool, low: bool = False) -> Bounded:
    """x * w / q as a fraction of a word, whose product with q has the residue as its high word."""
    words, q, high = c.words, c.q, c.words.has_high_product and not low
    require(signed or c.window >= 0)
    estimate, error = c.fraction(w, 32)
    noise = Range(0, 0).minus(x.range.times(error))  # the low word of fraction * q
    rounded = signed and words.has_rounded_product
    if rounded:
        noise = noise.shifted(1 << 31)
    elif not high:
        require(q < 1 << 15)
        noise = noise.minus(Range(0, q * 0xFFFF))
    # The least bias that lifts the noise to zero. After a shift it is a small immediate.
    unit = q << 16 if signed and not high else q
    bias = 0 if rounded else max(0, -(noise.lo // unit))
    require(Range.unsigned(32).holds(noise.shifted(bias * unit)), "the fraction is too coarse")
    reg = c.known(estimate, "w * 2^32 / q")
    if unit != q:
        fraction = words.multiply(x.reg, reg)
        if words.has_shifted_operand:
            top = words.add_shifted(c.known(bias, "rounding"), fraction, 16)
        else:
            top = words.add_number(words.shift_right(fraction, 16), bias)
        reached = HALFWORD.shifted(bias).scaled(q).floored(16)
        return Bounded(words.shift_right(words.multiply(top, c.modulus), 16), reached)
    if bias:
        fraction = words.multiply_add(c.known(bias, "rounding"), x.reg, reg)
    else:
        fraction = words.multiply(x.reg, reg)
    if rounded:
        return Bounded(words.high_rounded(fraction, c.modulus), Range.within(q // 2))
    if signed:
        return Bounded(words.high(fraction, c.modulus), Range(-q // 2, q // 2))
    if high:
        return Bounded(words.high_unsigned(fraction, c.modulus), Range(0, q - 1))
    top = words.shift_right(fraction, 16, signed=False)
    return Bounded(words.shift_right(words.multiply(top, c.modulus), 16), Range(0, q - 1))
