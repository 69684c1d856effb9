"""Bit fields of a word, in one instruction where the core has one."""

from __future__ import annotations

from nttgen.generator.backend.code import Body, Reg
from nttgen.generator.request import Platform
from nttgen.isa_models.cores import CORES
from nttgen.targets.arithmetic import words_for
from nttgen.targets.bitwise.logic import LOGICS


class Fields:
    def __init__(self, platform: Platform, iterations: int) -> None:
        self.core = CORES[platform.target]
        self.body = Body((iterations,))
        self.words = words_for(platform)(self.body)

    def xor(self, a: Reg, b: Reg) -> Reg:
        return self.body.op(LOGICS[self.core.isa.name].xor_form, a, b)

    def masked(self, word: Reg, shift: int, mask: int) -> Reg:
        """word >> shift & mask."""
        constant = self.body.constant(mask)
        if shift and self.words.has_shifted_operand:
            return self.body.op("and_lsr", constant, word, shift)
        return self.words.bit_and(self._right(word, shift, False), constant)

    def field(self, word: Reg, start: int, bits: int, signed: bool) -> Reg:
        if start + bits == 32:
            return self._right(word, start, signed)
        if not start:
            return self.words.low_bits(word, bits, signed)
        if "sbfx" in self.core.forms:
            return self.body.op("sbfx" if signed else "ubfx", word, start, bits)
        return self._right(self.words.shift_left(word, 32 - start - bits), 32 - bits, signed)

    def _right(self, word: Reg, shift: int, signed: bool) -> Reg:
        return self.words.shift_right(word, shift, signed) if shift else word
