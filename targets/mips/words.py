"""Word arithmetic in MIPS64 release 2. Its 32-bit instructions keep words sign-extended."""

from __future__ import annotations

from nttgen.generator.backend.code import Reg
from nttgen.generator.words import Words


class MipsWords(Words):
    has_high_product = True

    def add(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("addu", a, b)

    def sub(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("subu", a, b)

    def multiply(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("mul", a, b)

    def bit_and(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("and", a, b)

    def shift_left(self, a: Reg, bits: int) -> Reg:
        return self.body.op("sll", a, bits) if bits else a

    def shift_right(self, a: Reg, bits: int, signed: bool = True) -> Reg:
        return self.body.op("sra" if signed else "srl", a, bits) if bits else a

    def high(self, a: Reg, b: Reg) -> Reg:
        high, _ = self.body.op_many("mult", 2, a, b)
        return self.body.op("mfhi", high)

    def add_number(self, a: Reg, number: int) -> Reg:
        if number == 0:
            return a
        if -(1 << 15) <= number < 1 << 15:
            return self.body.op("addiu", a, number)
        return super().add_number(a, number)

    def low_bits(self, a: Reg, bits: int, signed: bool) -> Reg:
        if bits == 32:
            return a
        if not signed:
            return self.body.op("ext", a, 0, bits)
        if bits in (8, 16):
            return self.body.op("seb" if bits == 8 else "seh", a)
        return super().low_bits(a, bits, signed)
