"""Word arithmetic in Thumb-2."""

from __future__ import annotations

from collections.abc import Sequence

from nttgen.generator.ir.code import Reg
from nttgen.generator.ir.words import Forms, Words, even_fields


def _is_shifted_byte(number: int) -> bool:
    return number // (number & -number) < 256


class Thumb2Words(Words):
    """For the Cortex-M3. Its long multiplies take a time that depends on the data: none is used."""

    forms = Forms("add", "sub", "mul", "and", "eor", "lsl_imm", "lsr_imm", "asr_imm")
    or_form = "orr"
    has_shifted_operand = True
    prefers_whole_words = True

    def adding(self, number: int) -> tuple[str, int] | None:
        kind, size = "add" if number > 0 else "sub", abs(number)
        if _is_shifted_byte(size):
            return kind + "_imm", size
        return (kind + "w", size) if size < 4096 else None

    # On the M3 these two take as long as the pair that they replace, in fewer bytes and registers.
    def multiply_add(self, total: Reg, a: Reg, b: Reg) -> Reg:
        return self.body.op("mla", a, b, total)

    def multiply_sub(self, total: Reg, a: Reg, b: Reg) -> Reg:
        return self.body.op("mls", a, b, total)

    def add_shifted(self, a: Reg, b: Reg, bits: int) -> Reg:
        return self.body.op("add_asr", a, b, bits) if bits else self.add(a, b)

    def sub_shifted(self, a: Reg, b: Reg, bits: int) -> Reg:
        return self.body.op("sub_asr", a, b, bits) if bits else self.sub(a, b)

    def add_scaled(self, a: Reg, b: Reg, bits: int) -> Reg:
        return self.body.op("add_lsl", a, b, bits) if bits else self.add(a, b)

    def or_scaled(self, a: Reg, b: Reg, bits: int) -> Reg:
        return self.body.op("orr_lsl", a, b, bits)

    def sub_scaled(self, a: Reg, b: Reg, bits: int) -> Reg:
        return self.body.op("sub_lsl", a, b, bits) if bits else self.sub(a, b)

    def reflect(self, centre: Reg, a: Reg) -> Reg:
        return self.body.op("rsb_lsl", a, centre, 1)

    def low_bits(self, a: Reg, bits: int, signed: bool) -> Reg:
        if bits == 32:
            return a
        if bits == 16:
            return self.body.op("sxth" if signed else "uxth", a)
        return self.body.op("sbfx" if signed else "ubfx", a, 0, bits)

    def if_negative(self, a: Reg, value: Reg) -> Reg:
        return self.body.op("and_asr", value, a, 31)

    def masked(self, a: Reg, shift: int, mask: int) -> Reg:
        if shift:
            return self.body.op("and_lsr", self.body.constant(mask), a, shift)
        return super().masked(a, shift, mask)

    def field(self, a: Reg, start: int, bits: int, signed: bool) -> Reg:
        if start and start + bits < 32:
            return self.body.op("sbfx" if signed else "ubfx", a, start, bits)
        return super().field(a, start, bits, signed)

    def joined(self, low: Reg, high: Reg, start: int, bits: int) -> Reg:
        return self.body.op("bfi", low, high, start, bits)

    def exchange(self, low: Reg, high: Reg, distance: int) -> tuple[Reg, Reg]:
        op = self.body.op
        if distance == 16:
            return self._exchange_halves(low, high)
        change = op("and_imm", op("eor_lsr", high, low, distance), even_fields(distance))
        return op("eor_lsl", low, change, distance), op("eor", high, change)

    def _exchange_halves(self, low: Reg, high: Reg) -> tuple[Reg, Reg]:
        upper = self.shifted(low, -16)
        return self.body.op("bfi", low, high, 16, 16), self.body.op("bfi", high, upper, 0, 16)


class DspWords(Thumb2Words):
    """For the Cortex-M4, where every multiply takes one cycle."""

    has_high_product = True
    has_rounded_product = True
    has_multiply_add = True
    has_wide_sum = True
    has_byte_lanes = True
    has_dual_product = True

    def add_field(self, total: Reg, a: Reg, start: int, bits: int) -> Reg:
        if bits != 8 or start % 8:
            return super().add_field(total, a, start, bits)
        return (
            self.body.op("sxtab_ror", total, a, start) if start else self.body.op("sxtab", total, a)
        )

    def sub_fields(self, a: Reg, b: Reg, bits: int, count: int) -> Reg:
        return self.body.op("ssub8", a, b) if bits == 8 else super().sub_fields(a, b, bits, count)

    def widened(self, a: Reg) -> tuple[Reg, Reg]:
        return self._exchange_halves(self.body.op("sxtb16", a), self.body.op("sxtb16_ror", a, 8))

    def _exchange_halves(self, low: Reg, high: Reg) -> tuple[Reg, Reg]:
        return self.body.op("pkhbt_lsl", low, high, 16), self.body.op("pkhtb_asr", high, low, 16)

    def halves_butterfly(self, a: Reg, high_first: bool) -> tuple[Reg, Reg]:
        if high_first:
            signs = self.body.constant(0x1FFFF, "1, -1")
            return self.body.op("smusdx", a, signs), self.body.op("smuad", a, signs)
        ones = self.body.constant(0x10001, "1, 1")
        return self.body.op("smuad", a, ones), self.body.op("smusd", a, ones)

    def multiply_add_half(self, total: Reg, a: Reg, b: Reg) -> Reg:
        return self.body.op("smlabb", a, b, total)

    def multiply_top(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("smultb", a, b)

    def high(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("smmul", a, b)

    def high_rounded(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("smmulr", a, b)

    def high_unsigned(self, a: Reg, b: Reg) -> Reg:
        return self.body.op_many("umull", 2, a, b)[1]

    def montgomery_of_sum(self, terms: Sequence[tuple[Reg, Reg, int]], q: int) -> Reg:
        total = self.body.op_many("smull", 2, *terms[0][:2])
        for a, b, _ in terms[1:]:
            total = self.body.op_many("smlal", 2, *total, a, b)
        return self.montgomery_of_pair(total[0], total[1], q)

    def montgomery_of_pair(self, low: Reg, high: Reg, q: int) -> Reg:
        with self.reducing():
            inverse = self.body.constant(pow(-q, -1, 1 << 32), "-1 / q mod 2^32")
            multiple = self.multiply(low, inverse)
            return self.body.op_many("smlal", 2, low, high, multiple, self.body.constant(q, "q"))[1]
