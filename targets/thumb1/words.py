"""Word arithmetic in Thumb-1, which has no high product and no shifted operand."""

from __future__ import annotations

from nttgen.generator.backend.code import Reg
from nttgen.generator.words import Words

_EXTENSIONS = {(8, True): "sxtb", (8, False): "uxtb", (16, True): "sxth", (16, False): "uxth"}


class Thumb1Words(Words):
    has_costly_signed_load = True

    def add(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("adds", a, b)

    def sub(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("subs", a, b)

    def multiply(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("muls", a, b)

    def bit_and(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("ands", a, b)

    def shift_left(self, a: Reg, bits: int) -> Reg:
        return self.body.op("lsls_imm", a, bits) if bits else a

    def shift_right(self, a: Reg, bits: int, signed: bool = True) -> Reg:
        return self.body.op("asrs_imm" if signed else "lsrs_imm", a, bits) if bits else a

    def add_number(self, a: Reg, number: int) -> Reg:
        if number == 0:
            return a
        if abs(number) < 256:
            return self.body.op("adds_imm" if number > 0 else "subs_imm", a, abs(number))
        return super().add_number(a, number)

    def low_bits(self, a: Reg, bits: int, signed: bool) -> Reg:
        if form := _EXTENSIONS.get((bits, signed)):
            return self.body.op(form, a)
        return super().low_bits(a, bits, signed)
