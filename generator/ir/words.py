"""Arithmetic on 32-bit words, as each target spells it. Reductions are written once against this.

Results are taken modulo 2^32 (and kept sign-extended on a 64-bit core). A target overrides what
it has a shorter way to do.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar, NamedTuple

from nttgen.generator.ir.code import Body, Constant, Reg


class Forms(NamedTuple):
    """The instructions that every target has, by their names in its model."""

    add: str
    sub: str
    multiply: str
    bit_and: str
    xor: str
    shift_left: str
    shift_right: str  # logical
    shift_right_signed: str


class Words:
    forms: ClassVar[Forms]
    or_form: ClassVar[str] = "or"
    # The core has a constant-time 32 x 32 -> 64 product; without one, `high` takes many steps.
    has_high_product: ClassVar[bool] = False
    # It takes longer than a low product between two shifts.
    has_slow_high_product: ClassVar[bool] = False
    # A sum that overwrites an operand has a shorter encoding, so it should come last.
    adds_in_place: ClassVar[bool] = False
    # `high_rounded` costs no more than `high`.
    has_rounded_product: ClassVar[bool] = False
    # `multiply_add` and `multiply_sub` cost no more than `multiply`.
    has_multiply_add: ClassVar[bool] = False
    # `add_shifted` and `sub_shifted` cost no more than `add`.
    has_shifted_operand: ClassVar[bool] = False
    # `add_field` and `sub_fields` are one instruction each on bytes, and `widened` is there.
    has_byte_lanes: ClassVar[bool] = False
    # `montgomery_of_sum` is there, and takes negative terms.
    has_wide_sum: ClassVar[bool] = False
    has_wide_difference: ClassVar[bool] = False
    # `halves_butterfly` is there.
    has_dual_product: ClassVar[bool] = False
    # Two signed halfwords may be cheaper to load as one little-endian word.
    has_costly_signed_load: ClassVar[bool] = False
    # Of two halfwords in memory, the first is the low half of their word.
    pairs_halfwords: ClassVar[bool] = True
    # The most bytes of coefficients that one access may move; 0 if only one coefficient.
    access_bytes: ClassVar[int] = 4
    # Of a register, as `shifted` sees it.
    register_bytes: ClassVar[int] = 4
    # Bytes move much faster as aligned words than singly.
    prefers_whole_words: ClassVar[bool] = False

    def __init__(self, body: Body) -> None:
        self.body = body

    @contextmanager
    def reducing(self) -> Iterator[None]:
        """Count what is appended meanwhile among the reductions."""
        category, self.body.category = self.body.category, "reductions"
        try:
            yield
        finally:
            self.body.category = category

    def add(self, a: Reg, b: Reg) -> Reg:
        return self.body.op(self.forms.add, a, b)

    def sub(self, a: Reg, b: Reg) -> Reg:
        return self.body.op(self.forms.sub, a, b)

    def multiply(self, a: Reg, b: Reg) -> Reg:
        return self.body.op(self.forms.multiply, a, b)

    def bit_and(self, a: Reg, b: Reg) -> Reg:
        return self.body.op(self.forms.bit_and, a, b)

    def bit_or(self, a: Reg, b: Reg) -> Reg:
        return self.body.op(self.or_form, a, b)

    def xor(self, a: Reg, b: Reg) -> Reg:
        return self.body.op(self.forms.xor, a, b)

    def shift_left(self, a: Reg, bits: int) -> Reg:
        return self.body.op(self.forms.shift_left, a, bits) if bits else a

    def shift_right(self, a: Reg, bits: int, signed: bool = True) -> Reg:
        form = self.forms.shift_right_signed if signed else self.forms.shift_right
        return self.body.op(form, a, bits) if bits else a

    def add_number(self, a: Reg, number: int) -> Reg:
        if number == 0:
            return a
        if short := self.adding(number):
            return self.body.op(short[0], a, short[1])
        return self.add(a, self.body.constant(number))

    def adding(self, number: int) -> tuple[str, int] | None:
        """The form that adds this number by itself, and its immediate, if there is one."""
        return None

    def high(self, a: Reg, b: Reg) -> Reg:
        """floor(a * b / 2^32) of signed words, exactly, in a time that depends on neither.

        This one is built from 16-bit halves, and is shorter if b is a constant that fits in one.
        """
        a_high, a_low = self.halves(a)
        if isinstance(b, Constant) and abs(b.values).max() < 1 << 15:
            upper = self.add_shifted(self.multiply(a_high, b), self.multiply(a_low, b), 16)
            return self.shift_right(upper, 16)
        b_high, b_low = self.halves(b)
        carry = self.shift_right(self.multiply(a_low, b_low), 16, signed=False)
        first = self.multiply_add(carry, a_high, b_low)
        second = self.multiply_add(self.low_bits(first, 16, signed=False), a_low, b_high)
        total = self.add_shifted(self.multiply(a_high, b_high), first, 16)
        return self.add_shifted(total, second, 16)

    def halves(self, a: Reg) -> tuple[Reg, Reg]:
        """The signed top half and the unsigned bottom half. A constant is split at no cost."""
        if isinstance(a, Constant):
            top = self.body.constant(a.values >> 16, f"{a.name} >> 16", size=2)
            return top, self.body.constant(a.values & 0xFFFF, f"{a.name} & 0xffff")
        return self.shift_right(a, 16), self.low_bits(a, 16, signed=False)

    def high_rounded(self, a: Reg, b: Reg) -> Reg:
        """floor(a * b / 2^32 + 1/2); only where `has_rounded_product`."""
        raise NotImplementedError

    def high_unsigned(self, a: Reg, b: Reg) -> Reg:
        """floor(a * b / 2^32) of unsigned words; only where `has_high_product`."""
        raise NotImplementedError

    def halves_butterfly(self, a: Reg, high_first: bool) -> tuple[Reg, Reg]:
        """The sum and the difference of a's signed halves; only where `has_dual_product`."""
        raise NotImplementedError

    def sum_of_products(self, terms: Sequence[tuple[Reg, Reg, int]]) -> Reg:
        """The sum of sign * a * b over the terms. The first sign is 1."""
        total = self.multiply(*terms[0][:2])
        for a, b, sign in terms[1:]:
            total = (self.multiply_add if sign > 0 else self.multiply_sub)(total, a, b)
        return total

    def montgomery_of_sum(self, terms: Sequence[tuple[Reg, Reg, int]], q: int) -> Reg:
        """(s - m * q) / 2^32 for a signed word m, where s sums sign * a * b over the terms.

        The first sign is 1. Only where `has_wide_sum`.
        """
        raise NotImplementedError

    def address(self, base: Reg, offset: Reg) -> Reg:
        """A pointer moved by some bytes."""
        return self.add(base, offset)

    def multiply_add(self, total: Reg, a: Reg, b: Reg) -> Reg:
        return self.add(total, self.multiply(a, b))

    def multiply_sub(self, total: Reg, a: Reg, b: Reg) -> Reg:
        return self.sub(total, self.multiply(a, b))

    def multiply_add_half(self, total: Reg, a: Reg, b: Reg) -> Reg:
        """total + a * b, where only the signed low half of a counts, and b fits in such a half."""
        return self.multiply_add(total, self.low_bits(a, 16, signed=True), b)

    def multiply_top(self, a: Reg, b: Reg) -> Reg:
        """(a >> 16) * b, where b fits in a signed half."""
        return self.multiply(self.shift_right(a, 16), b)

    def add_shifted(self, a: Reg, b: Reg, bits: int) -> Reg:
        """a + (b >> bits), with b signed."""
        return self.add(a, self.shift_right(b, bits))

    def sub_shifted(self, a: Reg, b: Reg, bits: int) -> Reg:
        """a - (b >> bits), with b signed."""
        return self.sub(a, self.shift_right(b, bits))

    def reflect(self, centre: Reg, a: Reg) -> Reg:
        """2 * centre - a."""
        return self.sub(self.add(centre, centre), a)

    def low_bits(self, a: Reg, bits: int, signed: bool) -> Reg:
        """The low bits of a, sign- or zero-extended."""
        return self.shift_right(self.shift_left(a, 32 - bits), 32 - bits, signed)

    def low_half(self, a: Reg) -> Reg:
        """Unsigned, for a loop that takes many."""
        return self.low_bits(a, 16, signed=False)

    def add_scaled(self, a: Reg, b: Reg, bits: int) -> Reg:
        """a + (b << bits)."""
        return self.add(a, self.shift_left(b, bits))

    def or_scaled(self, a: Reg, b: Reg, bits: int) -> Reg:
        """a | (b << bits)."""
        return self.bit_or(a, self.shift_left(b, bits))

    def sub_scaled(self, a: Reg, b: Reg, bits: int) -> Reg:
        """a - (b << bits)."""
        return self.sub(a, self.shift_left(b, bits))

    def if_negative(self, a: Reg, value: Reg) -> Reg:
        """`value` where a < 0, otherwise 0."""
        return self.bit_and(self.shift_right(a, 31), value)

    def magnitude(self, a: Reg) -> Reg:
        return self.sub_scaled(a, self.if_negative(a, a), 1)

    def masked(self, a: Reg, shift: int, mask: int) -> Reg:
        """a >> shift & mask."""
        constant = self.body.constant(mask)
        return self.bit_and(self.shift_right(a, shift, False), constant)

    def field(self, a: Reg, start: int, bits: int, signed: bool) -> Reg:
        if start + bits == 32:
            return self.shift_right(a, start, signed)
        if not start:
            return self.low_bits(a, bits, signed)
        return self.shift_right(self.shift_left(a, 32 - start - bits), 32 - bits, signed)

    def add_field(self, total: Reg, a: Reg, start: int, bits: int) -> Reg:
        """`total` plus a signed field of a."""
        if start + bits == 32:
            return self.add_shifted(total, a, start)
        return self.add(total, self.field(a, start, bits, signed=True))

    def sub_fields(self, a: Reg, b: Reg, bits: int, count: int) -> Reg:
        """a - b in each of so many fields, whose top bits are clear in both."""
        signs = self.body.constant(sum(1 << bits * (i + 1) - 1 for i in range(count)), "signs")
        return self.xor(self.sub(self.add(a, signs), b), signs)  # so no field borrows

    def widened(self, a: Reg) -> tuple[Reg, Reg]:
        """Four signed bytes as two words of two halves each; only where `has_byte_lanes`."""
        raise NotImplementedError

    def joined(self, low: Reg, high: Reg, start: int, bits: int) -> Reg:
        """`low`, which is below 2^start, with the low bits of `high` above it."""
        return self.or_scaled(low, self.field(high, 0, bits, signed=False), start)

    def exchange(self, low: Reg, high: Reg, distance: int) -> tuple[Reg, Reg]:
        """Swap the odd fields of `distance` bits in `low` with the even ones in `high`."""
        change = self.xor(self.shifted(low, -distance), high)
        change = self.bit_and(change, self.body.constant(even_fields(distance)))
        high = self.xor(high, change)
        return self.xor(low, self.shifted(change, distance)), high

    def shifted(self, a: Reg, left: int) -> Reg:
        """A logical shift of the whole register; to the right if `left` is negative."""
        return self.shift_left(a, left) if left > 0 else self.shift_right(a, -left, signed=False)

    def little_endian(self, a: Reg) -> Reg:
        """Between a whole register and what stands in memory as its little-endian bytes."""
        return a


def even_fields(bits: int) -> int:
    return 0xFFFFFFFF // ((1 << bits) + 1)
