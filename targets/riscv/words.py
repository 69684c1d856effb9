"""Word arithmetic in RISC-V. RV64's 32-bit instructions keep words sign-extended."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from nttgen.generator.ir.code import Constant, Reg
from nttgen.generator.ir.words import Forms, Words

_EXTENSIONS = {(8, True): "sext.b", (16, True): "sext.h", (16, False): "zext.h"}


class RiscvWords(Words):
    forms = Forms("add", "sub", "mul", "and", "xor", "slli", "srli", "srai")
    has_high_product = True
    add_immediate: ClassVar[str] = "addi"
    has_zbb: ClassVar[bool] = False

    def adding(self, number: int) -> tuple[str, int] | None:
        return (self.add_immediate, number) if -2048 <= number < 2048 else None

    def high(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("mulh", a, b)

    def high_unsigned(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("mulhu", a, b)

    def low_bits(self, a: Reg, bits: int, signed: bool) -> Reg:
        if not signed and bits < 12:
            return self.body.op("andi", a, (1 << bits) - 1)
        if self.has_zbb and (form := _EXTENSIONS.get((bits, signed))):
            return self.body.op(form, a)
        return super().low_bits(a, bits, signed)

    def low_half(self, a: Reg) -> Reg:
        if self.has_zbb:
            return super().low_half(a)
        return self.bit_and(a, self.body.constant(0xFFFF))


class Rv64Words(RiscvWords):
    forms = Forms("addw", "subw", "mulw", "and", "xor", "slliw", "srliw", "sraiw")
    add_immediate = "addiw"
    has_wide_sum = has_wide_difference = True
    access_bytes = register_bytes = 8
    prefers_whole_words = True

    def high(self, a: Reg, b: Reg) -> Reg:
        if not isinstance(b, Constant):
            return self.body.op("srai", self.body.op("mul", a, b), 32)
        values = b.values << 32 if b.values.size > 1 else int(b.values.item()) << 32
        return self.body.op("mulh", a, self.body.constant(values, f"{b.name} << 32", 8))

    def high_unsigned(self, a: Reg, b: Reg) -> Reg:
        """b is a modulus, whose sign bit is clear."""
        return self.body.op("mulhu", self.shifted(a, 32), b)

    def montgomery_of_sum(self, terms: Sequence[tuple[Reg, Reg, int]], q: int) -> Reg:
        op = self.body.op
        total = op("mul", *terms[0][:2])
        for a, b, sign in terms[1:]:
            total = op("add" if sign > 0 else "sub", total, op("mul", a, b))
        with self.reducing():
            inverse = self.body.constant(pow(q, -1, 1 << 32), "1 / q mod 2^32")
            multiple = op("mul", self.multiply(total, inverse), self.body.constant(q, "q"))
            return op("srai", op("sub", total, multiple), 32)

    def address(self, base: Reg, offset: Reg) -> Reg:
        return self.body.op("add", base, offset)

    def shifted(self, a: Reg, left: int) -> Reg:
        return self.body.op("slli" if left > 0 else "srli", a, abs(left))


class DoubleWords(RiscvWords):
    """RV64's whole registers, for arithmetic that is written for any width."""

    adds_in_place = True

    def add_number(self, a: Reg, number: int) -> Reg:
        if abs(number) < 1 << 31:
            return super().add_number(a, number)
        return self.add(a, self.body.constant(number, size=8))
