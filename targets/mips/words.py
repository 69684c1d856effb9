"""Word arithmetic in MIPS64 release 2. Its 32-bit instructions keep words sign-extended."""

from __future__ import annotations

from collections.abc import Sequence

from nttgen.generator.ir.code import Reg
from nttgen.generator.ir.words import Forms, Words


class MipsWords(Words):
    forms = Forms("addu", "subu", "mul", "and", "xor", "sll", "srl", "sra")
    has_high_product = True
    has_wide_sum = True
    has_wide_difference = True
    pairs_halfwords = False
    access_bytes = register_bytes = 8
    prefers_whole_words = True

    def adding(self, number: int) -> tuple[str, int] | None:
        return ("addiu", number) if -(1 << 15) <= number < 1 << 15 else None

    def high(self, a: Reg, b: Reg) -> Reg:
        self.body.op_many("mult", 0, a, b)
        return self.body.op("mfhi")

    def high_unsigned(self, a: Reg, b: Reg) -> Reg:
        self.body.op_many("multu", 0, a, b)
        return self.body.op("mfhi")

    def sum_of_products(self, terms: Sequence[tuple[Reg, Reg, int]]) -> Reg:
        if len(terms) == 1:
            return super().sum_of_products(terms)
        self._accumulate(terms)
        return self.body.op("mflo")

    def montgomery_of_sum(self, terms: Sequence[tuple[Reg, Reg, int]], q: int) -> Reg:
        inverse = self.body.constant(pow(q, -1, 1 << 32), "1 / q mod 2^32")
        modulus = self.body.constant(q, "q")
        low = self.sum_of_products(terms)
        # mul destroys HI and LO, so the sum's high word is set aside, or a lone product made again.
        high = self.body.op("mfhi") if len(terms) > 1 else None
        with self.reducing():
            multiple = self.multiply(low, inverse)
            if high is not None:
                return self.sub(high, self.high(multiple, modulus))
            self._accumulate([*terms, (multiple, modulus, -1)])
            return self.body.op("mfhi")

    def _accumulate(self, terms: Sequence[tuple[Reg, Reg, int]]) -> None:
        for number, (a, b, sign) in enumerate(terms):
            self.body.op_many(("madd" if sign > 0 else "msub") if number else "mult", 0, a, b)

    def address(self, base: Reg, offset: Reg) -> Reg:
        return self.body.op("daddu", base, offset)

    def low_bits(self, a: Reg, bits: int, signed: bool) -> Reg:
        if bits == 32:
            return a
        if not signed:
            return self.body.op("ext", a, 0, bits)
        if bits in (8, 16):
            return self.body.op("seb" if bits == 8 else "seh", a)
        return super().low_bits(a, bits, signed)

    def shifted(self, a: Reg, left: int) -> Reg:
        return self.body.op("dsll" if left > 0 else "dsrl", a, abs(left))


class BigEndianWords(MipsWords):
    def little_endian(self, a: Reg) -> Reg:
        return self.body.op("dshd", self.body.op("dsbh", a))
