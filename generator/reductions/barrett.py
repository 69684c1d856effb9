"""Barrett multiplication: x*w - q * (an estimate of x*w/q), with w/q worked out in advance.

Both products may wrap round the word; their difference does not.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from nttgen.generator.contract import WORD, Range
from nttgen.generator.ir.code import Constant, Reg, Values
from nttgen.generator.ir.modular import centred, fraction_of
from nttgen.generator.ir.words import Words
from nttgen.generator.reductions.arithmetic import UNBOUNDED
from nttgen.generator.reductions.single import Integer, SingleArithmetic
from nttgen.generator.reductions.step import Bounded, Context, Known, is_one, require
from nttgen.generator.request import Request

_HALF = 15  # bits; sums of two products of such parts fit a word


class Barrett(SingleArithmetic):
    """The quotient is a high product, exact even where the core must build it from halves."""

    name = reduction = "barrett"

    def __init__(self, request: Request, words: Words) -> None:
        super().__init__(request, words)
        self.derives = type(self) is Barrett and words.has_high_product and self.size == 4

    @property
    def rounds_up(self) -> bool:
        """w comes back from w * 2^32 / q by a high product, which may only round down."""
        return self.table.derived and not self.words.has_rounded_product

    def remainder(self, sizes: Sequence[int]) -> Range:
        each = Range(0, self.q)
        if self.words.has_rounded_product:
            each = Range.within((self.q + 1) // 2)
        bits = 32 - self.rounds_up
        return reduce(Range.plus, (each.plus(self.drift(size, bits)) for size in sizes))

    def quotient(self, values: Sequence[Integer], twiddles: Sequence[Values]) -> Reg:
        estimates = (
            self._high(self.register(value), self._ratio(w))
            for value, w in zip(values, twiddles, strict=True)
        )
        return reduce(self.words.add, estimates)

    def _high(self, a: Reg, b: Reg) -> Reg:
        words = self.words
        return words.high_rounded(a, b) if words.has_rounded_product else words.high(a, b)

    def _ratio(self, w: Values) -> Constant:
        ratio = -(-(w << 32) // self.q) if self.rounds_up else fraction_of(w, self.q, 32)
        return self.body.constant(ratio, "twiddle / q")

    def _twiddle(self, w: Values) -> Reg:
        if not self.table.derives(w):
            return self.body.constant(w, "twiddle", self.size)
        ratio = self._ratio(w)
        return self.table.made_from(ratio, lambda: self._high(ratio, self.modulus()))

    def drift(self, size: int, bits: int) -> Range:
        """What rounding w * 2^bits / q adds to the remainder."""
        return Range.within((size * self.q >> bits + 1) + 1)

    def reducing_bound(self, sizes: Sequence[int]) -> int:
        return self.remainder(sizes).size

    def reducing_product(self, values: Sequence[Integer], twiddles: Sequence[Values]) -> Integer:
        self.checked_bound(values)
        twiddles = [centred(w, self.q) for w in twiddles]
        quotient = self.quotient(values, twiddles)
        factors = [*zip(map(self.register, values), map(self._twiddle, twiddles), strict=True)]
        remainder = self.remainder([value.range.size for value in values])
        product = Integer(remainder, factors=factors, less=[(quotient, self.modulus())])
        if not self.words.has_multiply_add:
            self.register(product)
        return product


class ShortBarrett(Barrett):
    """For small values the quotient fits one low product."""

    name = "barrett-short"

    def bits(self, sizes: Sequence[int]) -> int:
        return min(16, 32 - (sum(sizes) + 1).bit_length())

    def remainder(self, sizes: Sequence[int]) -> Range:
        if self.bits(sizes) < 12:
            return Range.within(UNBOUNDED)
        return Range.within((self.q + 1) // 2).plus(self.drift(sum(sizes), self.bits(sizes)))

    def quotient(self, values: Sequence[Integer], twiddles: Sequence[Values]) -> Reg:
        bits = self.bits([value.range.size for value in values])
        total = self.dot(self.factors(values, [fraction_of(w, self.q, bits) for w in twiddles]))
        return self.words.shift_right(self.words.add_number(total, 1 << bits - 1), bits)


class SplitBarrett(Barrett):
    """Without a high product: three products of halves, and a quotient that may be off by one."""

    name = "barrett-split"

    def remainder(self, sizes: Sequence[int]) -> Range:
        # The floor loses less than 1, and the product of the low halves is below 1/2.
        each = Range(-(self.q + 1) // 2, (3 * self.q + 1) // 2)
        return reduce(Range.plus, (each.plus(self.drift(size, 2 * _HALF)) for size in sizes))

    def quotient(self, values: Sequence[Integer], twiddles: Sequence[Values]) -> Reg:
        return reduce(self.words.add, map(self._estimate, values, twiddles))

    def _estimate(self, value: Integer, twiddle: Values) -> Reg:
        words, reg = self.words, self.register(value)
        ratio = fraction_of(twiddle, self.q, 2 * _HALF)
        low = centred(ratio, 1 << _HALF)
        upper = ratio - low >> _HALF
        ratio_high = self.body.constant(upper, "twiddle / q, high", 2)
        # x's low half is never cut out: this constant takes back what its high half adds.
        ratio_low = self.body.constant(low - (upper << _HALF), "twiddle / q, low - high")
        high = words.shift_right(reg, _HALF)
        middle = words.multiply_add(words.multiply(high, ratio_low), reg, ratio_high)
        return words.add_shifted(words.multiply(high, ratio_high), middle, _HALF)


def _remainder(c: Context, x: Bounded, w: Known, quotient: Reg, error: Range, bits: int) -> Bounded:
    """w * x - q * quotient, which is (error + q * r) / 2^bits for some r in [0, 2^bits)."""
    reached = error.plus(Range(0, c.q * ((1 << bits) - 1))).divided(bits)
    return Bounded(c.words.multiply_sub(c.times(x.reg, w), quotient, c.modulus), reached)


def barrett_high(c: Context, x: Bounded, w: Known, centre: bool) -> Bounded:
    """The quotient is the high word of x times w * 2^32 / q."""
    estimate, error = c.fraction(w, 32)
    reg = c.known(estimate, "w * 2^32 / q")
    if not centre:
        return _remainder(c, x, w, c.words.high(x.reg, reg), x.range.times(error), 32)
    if c.words.has_rounded_product:
        error = x.range.times(error).shifted(-c.q << 31)
        return _remainder(c, x, w, c.words.high_rounded(x.reg, reg), error, 32)
    moved = x.range.shifted(-c.window)
    require(is_one(w) and WORD.holds(moved))
    quotient = c.words.high(c.words.add_number(x.reg, -c.window), reg)
    return _remainder(c, x, w, quotient, moved.times(error).shifted(c.window << 32), 32)


def barrett_short(c: Context, x: Bounded, w: Known, centre: bool, drop: bool = False) -> Bounded:
    """The quotient comes from one word's product; `drop` first cuts x to its top 16 bits."""
    dropped = x.range.size.bit_length() - 15 if drop else 0
    require(dropped > 0 or not drop)
    top = x.range.floored(dropped)
    largest = (top.size * max(c.spread(w).size, 1) << dropped) // c.q + 2 + abs(c.window) // c.q
    shift = min(31 - largest.bit_length(), 32 - dropped if not is_one(w) else 31)
    require(shift > 0 and max(c.spread(w).size, 1) << dropped + shift > 2 * c.q)  # or too coarse
    return _barrett(c, x, w, dropped, shift, c.fraction(w, dropped + shift)[0], centre)


def barrett_shift_only(c: Context, x: Bounded, w: Known, centre: bool) -> Bounded:
    """For q near a power of two, the top bits of x are the quotient."""
    require(is_one(w))
    return _barrett(c, x, w, 0, (c.q * 2 // 3).bit_length(), 1, centre)


def barrett_given(c: Context, x: Bounded, w: Known, shift: int, estimate: int) -> Bounded:
    require(is_one(w) and 0 < estimate <= WORD.hi and 0 < shift < 64)
    if shift < 32:
        return _barrett(c, x, w, 0, shift, estimate, centre=False)
    high = c.words.high(x.reg, c.known(estimate, f"2^{shift} / q"))
    error = (1 << shift) - estimate * c.q
    quotient = c.words.shift_right(high, shift - 32)
    return _remainder(c, x, w, quotient, x.range.scaled(error), shift)


def _barrett(
    c: Context, x: Bounded, w: Known, dropped: int, shift: int, estimate: Known, centre: bool
) -> Bounded:
    """The quotient is ((x >> dropped) * estimate + bias) >> shift."""
    bits = dropped + shift
    if isinstance(estimate, int):
        estimates = Range(estimate, estimate)
        error = c.spread((w << bits) - estimate * c.q)
    else:
        estimates, error = Range.within(1 << bits - 1), c.spread(estimate)
    bias = 0
    if centre:
        bias = 1 << shift - 1 if c.window < 0 else ((1 - 2 * c.window) << shift - 1) // c.q
    require(WORD.holds(x.range.floored(dropped).times(estimates).shifted(bias)))
    top, name = c.words.shift_right(x.reg, dropped), f"w * 2^{bits} / q"
    if bias and c.words.has_multiply_add and not is_one(estimate):
        total = c.words.multiply_add(c.known(bias, "rounding"), top, c.known(estimate, name))
    else:
        total = c.words.add_number(c.times(top, estimate, name), bias)
    cut = c.q * ((1 << dropped) - 1)
    error = x.range.times(error).plus(estimates.times(Range(0, cut)))
    error = Range(error.lo, error.hi - cut).shifted(-c.q * bias << dropped)
    return _remainder(c, x, w, c.words.shift_right(total, shift), error, bits)
