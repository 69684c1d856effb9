"""Sums of products of two secret words, reduced as seldom as the ranges allow."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any, NamedTuple

from nttgen.generator.backend.code import Constant, Reg
from nttgen.generator.contract import Range
from nttgen.generator.pointwise.scaling import Scaler
from nttgen.generator.pointwise.steps import (
    WORD,
    Value,
    centred,
    divided,
    floored,
    require,
    two_adicity,
)
from nttgen.generator.pointwise.task import Task

Total = Any  # a sum under way, in the form that its class chooses; None is the empty one
Terms = tuple[tuple[Value, Value, int], ...]  # two operands and a sign each


class Sums(ABC):
    """Totals are never changed, so two sums may start from the same one."""

    name: str
    bits = 0  # `value` divides by 2^bits
    can_subtract = True

    def __init__(self, scaler: Scaler) -> None:
        self.scaler, self.words, self.q = scaler, scaler.words, scaler.q

    @abstractmethod
    def room(self, outputs: Range) -> int:
        """The size of sum that needs no more reductions than a small one."""

    @abstractmethod
    def add(self, total: Total, x: Value, y: Value, sign: int = 1) -> Total:
        """total + sign * x * y. The first sign is 1, and the second operand may be a constant."""

    @abstractmethod
    def value(self, total: Total) -> Value: ...

    def start(self, x: Value, w: int) -> Total:
        """The total w * x."""
        if (w - (1 << self.bits)) % self.q == 0 and (total := self.whose_value_is(x)):
            return total
        return self.add(None, x, self.scaler.known(w, "1 / factor"))

    def whose_value_is(self, x: Value) -> Total:
        """The total with this `value`, where that takes no instruction; otherwise None."""
        return None


def signed_range(x: Range, sign: int) -> Range:
    return x if sign > 0 else Range(-x.hi, -x.lo)


def with_room(scaler: Scaler, total: Value, term: Range) -> Value:
    """The total, reduced if adding the term could overflow."""
    if not WORD.holds(total.range.plus(term)):
        spare = WORD.hi - term.size
        total = scaler.shrink(total, min(spare, max(spare >> 4, 2 * scaler.q)))
    require(WORD.holds(total.range.plus(term)))
    return total


def add_product(scaler: Scaler, total: Value | None, x: Value, y: Value, sign: int = 1) -> Value:
    term, words = signed_range(x.range.times(y.range), sign), scaler.words
    require(WORD.holds(term), "a product overflows a word")
    if total is None:
        return Value(words.multiply(x.reg, y.reg), term)
    total = with_room(scaler, total, term)
    combine = words.multiply_add if sign > 0 else words.multiply_sub
    return Value(combine(total.reg, x.reg, y.reg), total.range.plus(term))


def montgomery_range(total: Range, q: int) -> Range:
    """What is left of a double word after signed Montgomery reduction with R = 2^32."""
    reached = divided(total.plus(Range.within(q << 31)), 32)
    require(WORD.holds(reached), "a sum overflows two words")
    return reached


class WordSums(Sums):
    name = "sums in a word"

    def room(self, outputs: Range) -> int:
        # Without a high product, Plantard's reduction loses some of its range to rounding.
        return WORD.hi if self.words.has_high_product else max(WORD.hi - (self.q << 16), 1 << 29)

    def add(self, total: Value | None, x: Value, y: Value, sign: int = 1) -> Value:
        return add_product(self.scaler, total, x, y, sign)

    def whose_value_is(self, x: Value) -> Total:
        return x

    def value(self, total: Value) -> Value:
        return total


class AccumulatorSums(Sums):
    """Sums that fit a word, for a core that adds products only in its double-word accumulator."""

    name = "sums in the accumulator"

    def room(self, outputs: Range) -> int:
        return WORD.hi

    def add(self, total: Terms | None, x: Value, y: Value, sign: int = 1) -> Terms:
        return (*(total or ()), (x, y, sign))

    def value(self, total: Terms) -> Value:
        require(WORD.holds(_range_of(total)))
        return Value(self.words.sum_of_products(_registers(total)), _range_of(total))


def _range_of(terms: Terms) -> Range:
    return reduce(Range.plus, (signed_range(x.range.times(y.range), s) for x, y, s in terms))


def _registers(terms: Terms) -> list[tuple[Reg, Reg, int]]:
    return [(x.reg, y.reg, sign) for x, y, sign in terms]


class _DoubleSums(Sums):
    bits = 32

    def room(self, outputs: Range) -> int:
        return max(min(-outputs.lo, outputs.hi) - self.q // 2 - 1, self.q // 4) << 32


class WideSums(_DoubleSums):
    """In the core's double-word accumulator. A total lists its terms, to be written in one run."""

    name = "sums in two words"

    def __init__(self, scaler: Scaler) -> None:
        super().__init__(scaler)
        self.can_subtract = self.words.has_wide_difference

    def add(self, total: Total, x: Value, y: Value, sign: int = 1) -> Total:
        return (*(total or ()), (x, y, sign))

    def value(self, total: Terms) -> Value:
        self.scaler.uses_montgomery(32)
        reached = montgomery_range(_range_of(total), self.q)
        return Value(self.words.montgomery_of_sum(_registers(total), self.q), reached)


class ReducedSums(_DoubleSums):
    """Montgomery's reduction of every product: no dearer than carries, where there is no flag."""

    name = "each product reduced"

    def __init__(self, scaler: Scaler) -> None:
        super().__init__(scaler)
        self._over_q: dict[Reg, Reg] = {}

    def add(self, total: Value | None, x: Value, y: Value, sign: int = 1) -> Value:
        self.scaler.uses_montgomery(32)
        words, body = self.words, self.scaler.body
        inverse = centred(pow(self.q, -1, 1 << 32), 1 << 32)
        if isinstance(y.reg, Constant):
            values = y.reg.values * inverse
            self._over_q[y.reg] = body.constant(values, f"{y.reg.name} / q mod 2^32")
        elif y.reg not in self._over_q:
            self._over_q[y.reg] = words.multiply(y.reg, body.constant(inverse, "1 / q mod 2^32"))
        multiple = words.multiply(x.reg, self._over_q[y.reg])
        reg = words.sub(words.high(x.reg, y.reg), words.high(multiple, self.scaler.context.modulus))
        term = signed_range(montgomery_range(x.range.times(y.range), self.q), sign)
        if total is None:
            return Value(reg, term)
        total = with_room(self.scaler, total, term)
        combine = words.add if sign > 0 else words.sub
        return Value(combine(total.reg, reg), total.range.plus(term))

    def whose_value_is(self, x: Value) -> Total:
        return x

    def value(self, total: Value) -> Value:
        return total


class _Columns(NamedTuple):
    low: Value | None = None
    middle: Value | None = None
    high: Value | None = None


class LimbSums(Sums):
    """For cores without a high product: operands in two limbs, and a word for each column.

    Two Montgomery steps of one limb each carry the lower columns into the top one.
    """

    def __init__(self, scaler: Scaler, limb: int) -> None:
        super().__init__(scaler)
        self.limb, self.bits, self.name = limb, 2 * limb, f"limbs of {limb} bits"
        self._limbs: dict[Reg, tuple[Value, Value]] = {}

    def room(self, outputs: Range) -> int:
        return min(1 << 30 + self.bits, 1 << 2 * (29 - self.limb) + self.bits)

    def add(self, total: _Columns | None, x: Value, y: Value, sign: int = 1) -> _Columns:
        (x0, x1), (y0, y1) = self._split(x), self._split(y)
        low, middle, high = total or _Columns()
        if low and middle:
            lows = low.range.size + x0.range.times(y0.range).size
            crossed = x0.range.times(y1.range).size + x1.range.times(y0.range).size
            spare = (self.q << 1) + (1 << 2 * self.limb - 1)  # for the Montgomery steps
            if max(lows, middle.range.size + crossed) + spare > WORD.hi:
                low, middle, high = None, None, self.value(_Columns(low, middle, high))
        if sign < 0 and low is None:
            zero = self.scaler.known(0, "zero")
            low, middle = zero, zero
        low = add_product(self.scaler, low, x0, y0, sign)
        middle = add_product(self.scaler, middle, x0, y1, sign)
        middle = add_product(self.scaler, middle, x1, y0, sign)
        return _Columns(low, middle, add_product(self.scaler, high, x1, y1, sign))

    def value(self, total: _Columns) -> Value:
        self.scaler.uses_montgomery(self.bits)
        low, middle, high = total
        assert low and middle and high
        with self.words.reducing():
            return self._carry(self._carry(low, middle), high)

    def whose_value_is(self, x: Value) -> Total:
        return _Columns(high=x)

    def _split(self, x: Value) -> tuple[Value, Value]:
        """The low limb, which is unsigned unless x is a constant, and the high one."""
        if x.reg not in self._limbs:
            if isinstance(x.reg, Constant):
                low = centred(x.reg.values, 1 << self.limb)
                parts = {"low": low, "high": (x.reg.values - low) >> self.limb}
                first, second = (
                    Value(
                        self.scaler.context.known(part, f"{name} limb of {x.reg.name}"),
                        Range(int(part.min()), int(part.max())),
                    )
                    for name, part in parts.items()
                )
            else:
                first = Value(
                    self.words.low_bits(x.reg, self.limb, signed=False), Range.unsigned(self.limb)
                )
                second = Value(
                    self.words.shift_right(x.reg, self.limb), floored(x.range, self.limb)
                )
            self._limbs[x.reg] = first, second
        return self._limbs[x.reg]

    def _carry(self, column: Value, above: Value) -> Value:
        """above + (column - m * q) / 2^limb, for the m that makes the division exact."""
        words, context, limb, q = self.words, self.scaler.context, self.limb, self.q
        bottom = centred(q, 1 << limb)
        top = (q - bottom) >> limb
        if bottom == 1:
            multiple, multiples = words.low_bits(column.reg, limb, False), Range.unsigned(limb)
            cleared, reached = column.reg, column.range
        else:
            inverse = centred(pow(q, -1, 1 << limb), 1 << limb)
            multiples = Range.signed(limb)
            multiple = words.low_bits(context.times(column.reg, inverse, "1 / q"), limb, True)
            if WORD.holds(column.range.minus(multiples.times(Range(q, q)))):
                bottom, top = q, 0
            reached = column.range.minus(multiples.times(Range(bottom, bottom)))
            cleared = words.multiply_sub(
                column.reg, multiple, context.known(bottom, "low limb of q")
            )
        require(WORD.holds(reached))
        term = divided(column.range.minus(multiples.times(Range(q, q))), limb)
        above = with_room(self.scaler, above, term)
        reg = words.add_shifted(above.reg, cleared, limb)
        if top:
            reg = words.multiply_sub(reg, multiple, context.known(top, "high limb of q"))
        return Value(reg, above.range.plus(term))


def sums_for(task: Task) -> Iterator[Callable[[Scaler], Sums]]:
    """The kinds of sum that may suit the modulus and the target."""
    q, words = task.request.ring.q, task.words
    if q < 1 << 17:
        yield WordSums
        if words.has_wide_sum and not words.has_multiply_add:
            yield AccumulatorSums
    if words.has_wide_sum:
        yield WideSums
    if q > 1 << 15 and words.has_high_product:
        yield ReducedSums
    if q > 1 << 15 and not words.has_high_product:
        # With q = 1 modulo 2^limb a Montgomery step is shortest; narrow limbs can sum more terms.
        degree = task.request.ring.degree
        widest = (31 - degree.bit_length()) // 2  # whose products a column can sum
        limbs = {min(two_adicity(q), widest), widest}
        for limb in sorted(limb for limb in limbs if limb > 8 and q >> limb < 1 << 14) or [15]:
            yield partial(LimbSums, limb=limb)
