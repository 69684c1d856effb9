"""Word arithmetic in RV32IM."""

from __future__ import annotations

from nttgen.generator.backend.code import Reg
from nttgen.generator.words import Words


class RiscvWords(Words):
    has_high_product = True

    def add(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("add", a, b)

    def sub(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("sub", a, b)

    def multiply(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("mul", a, b)

    def bit_and(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("and", a, b)

    def shift_left(self, a: Reg, bits: int) -> Reg:
        return self.body.op("slli", a, bits) if bits else a

    def shift_right(self, a: Reg, bits: int, signed: bool = True) -> Reg:
        return self.body.op("srai" if signed else "srli", a, bits) if bits else a

    def high(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("mulh", a, b)

    def high_unsigned(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("mulhu", a, b)

    def add_number(self, a: Reg, number: int) -> Reg:
        if number == 0:
            return a
        if -2048 <= number < 2048:
            return self.body.op("addi", a, number)
        return super().add_number(a, number)

    def low_bits(self, a: Reg, bits: int, signed: bool) -> Reg:
        if not signed and bits < 12:
            return self.body.op("andi", a, (1 << bits) - 1)
        return super().low_bits(a, bits, signed)
