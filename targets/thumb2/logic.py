"""Logic and rotations in Thumb-2."""

from __future__ import annotations

from typing import ClassVar

from nttgen.generator.ir.code import Operation, Reg
from nttgen.generator.ir.logic import Logic, Word


class Thumb2Logic(Logic):
    add_form = "add"
    xor_form = "eor"
    and_not_forms: ClassVar = {(False, False, False): "bic"}
    defers_rotations = True

    def _rotated(self, register: Reg, distance: int) -> Reg:
        return self.body.op("ror_imm", register, 32 - distance)

    def _complemented(self, register: Reg) -> Reg:
        return self.body.op("mvn", register)

    def combine(self, form: str, a: Word, b: Word) -> Reg:
        if a.turn == b.turn:
            return self.body.op(form, a.register, b.register)
        return self.body.op(f"{form}_ror", a.register, b.register, (a.turn - b.turn) % 32)

    def next_entry(self, pointer: Reg) -> tuple[Reg, Reg]:
        results = Reg(), Reg()
        self.body.statements.append(Operation("ldr_post", results, (pointer, 4), "twiddles"))
        return results

    def test(self, register: Reg, mask: int) -> None:
        self.body.statements.append(Operation("tst_imm", (), (register, mask), "loops"))

    def xor_shifted(self, a: Word, register: Reg, distance: int, turn: int) -> Word:
        form = "eor_lsl" if distance > 0 else "eor_lsr"
        return Word(self.body.op(form, self.held(a, turn).register, register, abs(distance)), turn)

    def rotate(self, a: Word, distance: int) -> Word:
        return a._replace(turn=(a.turn + distance) % 32)
