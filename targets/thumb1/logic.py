"""Logic and rotations in Thumb-1."""

from __future__ import annotations

from typing import ClassVar

from nttgen.generator.ir.code import Operation, Reg
from nttgen.generator.ir.logic import Logic, Word
from nttgen.generator.ir.program import Program


class Thumb1Logic(Logic):
    add_form = "adds"
    xor_form = "eors"
    and_not_forms: ClassVar = {(False, False, False): "bics"}
    overwrites = True
    merges_stores = True

    def __init__(self, program: Program, bits: int = 32) -> None:
        super().__init__(program, bits)
        self._counts: dict[int, Reg] = {}

    def _rotated(self, register: Reg, distance: int) -> Reg:
        # The count must be in a register, where it stays if there is room.
        count = self._counts.setdefault(distance, Reg())
        self.program.origins[count] = Operation("movs_imm", (), (32 - distance,), "arithmetic")
        return self.body.op("rors", register, count)

    def _complemented(self, register: Reg) -> Reg:
        return self.body.op("mvns", register)

    def next_entry(self, pointer: Reg) -> tuple[Reg, Reg]:
        return self.body.op("ldr", pointer, 0), self.body.op("adds_imm", pointer, 4)

    def xor_shifted(self, a: Word, register: Reg, distance: int, turn: int) -> Word:
        form = "lsls_imm" if distance > 0 else "lsrs_imm"
        return self.xor(a, Word(self.body.op(form, register, abs(distance)), turn))
