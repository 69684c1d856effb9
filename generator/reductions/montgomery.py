"""Montgomery multiplication: cancel the low bits of x * (w*R mod q) with a multiple of q."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import numpy as np

from nttgen.generator.contract import HALFWORD, WORD, Range
from nttgen.generator.ir.code import Constant, Reg, Values
from nttgen.generator.ir.modular import Numbers, centred
from nttgen.generator.reductions.arithmetic import UNBOUNDED
from nttgen.generator.reductions.single import Integer, LowHalf, SingleArithmetic
from nttgen.generator.reductions.step import Bounded, Context, Known, require


def montgomery_form(twiddle: Numbers, q: int, bits: int) -> Numbers:
    return centred(twiddle * pow(2, bits, q), q)


def over_q(x: Numbers, q: int, bits: int) -> Numbers:
    """x / q modulo 2^bits, centred."""
    return centred(x * pow(q, -1, 1 << bits), 1 << bits)


def montgomery_range(total: Range, q: int) -> Range:
    """What is left of a double word after signed Montgomery reduction with R = 2^32."""
    reached = total.plus(Range.within(q << 31)).divided(32)
    require(WORD.holds(reached), "a sum overflows two words")
    return reached


def signed_bound(total: int, q: int, bits: int) -> int:
    """The largest size of a signed reduction of a number of size `total`."""
    return total + (q << bits - 1) >> bits


class Montgomery(SingleArithmetic):
    """Signed, with R = 2^16, all within one word."""

    name = reduction = "montgomery"

    def reducing_bound(self, sizes: Sequence[int]) -> int:
        bound = signed_bound(sum(sizes) * (self.q // 2), self.q, 16)
        return bound if bound < 1 << 15 else UNBOUNDED

    def reducing_product(self, values: Sequence[Integer], twiddles: Sequence[Values]) -> Integer:
        words, bound = self.words, self.checked_bound(values)
        total = self.dot(
            self.factors(values, [montgomery_form(w, self.q, 16) for w in twiddles], 2)
        )
        inverse = self.body.constant(pow(self.q, -1, 1 << 16), "1/q mod 2^16")
        multiple = words.low_bits(words.multiply(total, inverse), 16, signed=True)
        return Integer(Range.within(bound), words.multiply_sub(total, multiple, self.modulus()), 16)


class LowMontgomery(SingleArithmetic):
    """With R = 2^16 the result is also the low half of q times a fraction's top half.

    It needs no bias, nor cutting out where it is only added and stored, but is not centred.
    """

    name, reduction = "montgomery-low", "montgomery"
    derives = True

    def remainder(self, sizes: Sequence[int]) -> Range:
        drift = sum(sizes) * (self.q // 2) + 0xFFFF >> 16
        return Range(-self.q - drift, drift)

    def reducing_bound(self, sizes: Sequence[int]) -> int:
        remainder = self.remainder(sizes)
        return remainder.size if HALFWORD.holds(remainder) else UNBOUNDED

    def reducing_product(self, values: Sequence[Integer], twiddles: Sequence[Values]) -> Integer:
        self.checked_bound(values)
        words, q = self.words, self.q
        fractions = (
            self.table.fraction(words, over_q(montgomery_form(w, q, 16), q, 32)) for w in twiddles
        )
        total = self.dot([*zip(map(self.register, values), fractions, strict=True)])
        word = words.multiply(words.shift_right(total, 16), self.modulus())
        return LowHalf(self.remainder([value.range.size for value in values]), word=word)

    def reduced_bound(self, size: int) -> int:
        return self.reducing_bound([size])

    def reduce(self, value: Integer) -> Integer:
        return self.reducing_product([value], [np.array(1)])

    def butterfly(self, a: Integer, b: Integer) -> tuple[Integer, Integer]:
        if not self.outlook.only_added:
            return super().butterfly(a, b)
        x, y = self.low_word(a), self.low_word(b)
        difference, total = self.words.sub(x, y), self.words.add(x, y)
        return (
            LowHalf(a.range.plus(b.range), word=total),
            LowHalf(a.range.minus(b.range), word=difference),
        )


class WideMontgomery(SingleArithmetic):
    """Signed, with R = 2^32: the low words cancel, so only high products are needed."""

    name, reduction = "montgomery-32", "montgomery"
    derives = True

    def reducing_bound(self, sizes: Sequence[int]) -> int:
        return sum(signed_bound(size * (self.q // 2), self.q, 32) for size in sizes)

    def reducing_product(self, values: Sequence[Integer], twiddles: Sequence[Values]) -> Integer:
        words, bound = self.words, self.checked_bound(values)
        results = []
        for value, twiddle in zip(values, twiddles, strict=True):
            reg, form = self.register(value), montgomery_form(twiddle, self.q, 32)
            ratio = self.body.constant(over_q(form, self.q, 32), "twiddle / q")
            high = words.high(reg, self._twiddle(form, ratio))
            multiple = words.multiply(reg, ratio)
            results.append(words.sub(high, words.high(multiple, self.modulus())))
        return Integer(Range.within(bound), reduce(words.add, results))

    def _twiddle(self, form: Values, ratio: Constant) -> Reg:
        if not self.table.derives(form):
            return self.body.constant(form, "twiddle", self.size)
        return self.table.made_from(ratio, lambda: self.words.multiply(ratio, self.modulus()))


class PairMontgomery(WideMontgomery):
    """The same in a double word. It takes more registers, but its tables are half as large."""

    name = "montgomery-pair"
    derives = False

    def reducing_product(self, values: Sequence[Integer], twiddles: Sequence[Values]) -> Integer:
        bound = self.checked_bound(values)
        factors = self.factors(
            values, [montgomery_form(w, self.q, 32) for w in twiddles], self.size
        )
        reg = self.words.montgomery_of_sum([(x, w, 1) for x, w in factors], self.q)
        return Integer(Range.within(bound), reg)


class UnsignedMontgomery(SingleArithmetic):
    """With the user's R. Operands are first made positive by a multiple of q."""

    name, reduction = "montgomery-unsigned", "montgomery"

    @property
    def bits(self) -> int:
        assert self.request.montgomery_bits
        return self.request.montgomery_bits

    def lift_for(self, size: int) -> int:
        return -(-size // self.q) * self.q

    def reducing_bound(self, sizes: Sequence[int]) -> int:
        total = sum(size + self.lift_for(size) for size in sizes) * (self.q - 1)
        total += ((1 << self.bits) - 1) * self.q
        return total >> self.bits if total < 1 << 32 else UNBOUNDED

    def reducing_product(self, values: Sequence[Integer], twiddles: Sequence[Values]) -> Integer:
        words, bound, bits = self.words, self.checked_bound(values), self.bits
        forms = [montgomery_form(w, self.q, bits) % self.q for w in twiddles]
        total = self.dot(self.factors([self._positive(v) for v in values], forms, self.size))
        inverse = self.body.constant(pow(-self.q, -1, 1 << bits), f"-1/q mod 2^{bits}")
        multiple = words.low_bits(words.multiply(total, inverse), bits, signed=False)
        total = words.multiply_add(total, multiple, self.modulus())
        return Integer(Range(0, bound), words.shift_right(total, bits, signed=False))

    def _positive(self, value: Integer) -> Integer:
        if value.range.lo >= 0:
            return value
        lift = self.lift_for(value.range.size)
        return Integer(value.range.shifted(lift), self.words.add_number(self.register(value), lift))


def montgomery(c: Context, x: Bounded, w: Known, bits: int) -> Bounded:
    """Subtract the multiple of q that clears the low bits of x * w * 2^bits, and drop them."""
    words, scaled = c.words, montgomery_form(w, c.q, bits)
    inverse = over_q(scaled, c.q, bits)
    total = x.range.times(c.spread(scaled)).minus(Range.signed(bits).scaled(c.q))
    require(WORD.holds(total) or bits == 32)
    multiple = words.low_bits(c.times(x.reg, inverse, f"w / q mod 2^{bits}"), bits, signed=True)
    if bits == 32:
        high = words.high(x.reg, c.known(scaled, "w * 2^32"))
        return Bounded(words.sub(high, words.high(multiple, c.modulus)), total.divided(32))
    cleared = words.multiply_sub(c.times(x.reg, scaled, f"w * 2^{bits}"), multiple, c.modulus)
    return Bounded(words.shift_right(cleared, bits), total.divided(bits))


def montgomery_low(c: Context, x: Bounded, w: Known, centre: bool) -> Bounded:
    """Montgomery's result for R = 2^16 is also the low half of q times a fraction's top half."""
    words, scaled = c.words, montgomery_form(w, c.q, 16)
    bias = 1 << 15 if centre else 0
    total = x.range.times(c.spread(scaled)).minus(Range(0, c.q * 0xFFFF)).shifted(bias * c.q)
    reached = total.divided(16)
    require(HALFWORD.holds(reached))
    fraction = c.times(x.reg, over_q(scaled, c.q, 32), "w / q mod 2^32")
    low = words.multiply(words.shift_right(words.add_number(fraction, bias), 16), c.modulus)
    if not (c.half_stored and c.limit.holds(reached)):
        low = words.low_bits(low, 16, signed=True)
    return Bounded(low, reached)
