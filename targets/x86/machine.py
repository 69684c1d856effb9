"""The x86 instructions that move data, count loops and make frames."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from nttgen.generator.backend.vector.code import (
    TABLE,
    TABLE_SYMBOL,
    VECTOR,
    Instruction,
    Item,
    Loop,
    Op,
    Place,
    VectorMachine,
)
from nttgen.generator.ir.code import Reg
from nttgen.isa_models.core import Core
from nttgen.isa_models.model import Form
from nttgen.isa_models.ports import Work
from nttgen.isa_models.x86.encoding import GENERAL_NAMES, RIP, RSP, VECTORS, Address
from nttgen.isa_models.x86.forms import FORMS, work_of

_VECTOR_LOADS = {32: "vmovdqu", 16: "vmovdqu_x", 8: "vmovq_load", 4: "vmovd_load"}
_VECTOR_STORES = {32: "vmovdqu", 16: "vmovdqu_x", 8: "vmovq_store", 4: "vmovd_store"}
_BROADCASTS = {32: "vmovdqa", 16: "vbroadcasti128", 8: "vpbroadcastq", 4: "vpbroadcastd"}
_UNSIGNED_LOADS = {8: "mov", 4: "mov32", 2: "movzx32_from16", 1: "movzx32_from8"}
_SIGNED_LOADS = {8: "mov", 4: "movsxd", 2: "movsx_from16", 1: "movsx_from8"}
_STORES = {8: "mov", 4: "mov32", 2: "mov16", 1: "mov8"}
_SHORT_JUMP = 128  # bytes back from its end
_PAGE = 4096


def _of(name: str, *values: Any, unwind: Sequence[str] = ()) -> Instruction:
    return Instruction(FORMS[name], values, unwind=tuple(unwind))


class X86Machine(VectorMachine):
    vector_bytes, branch = VECTORS.bytes, FORMS["jne"]

    def __init__(self, core: Core) -> None:
        self.core = core

    def load(self, file: str, size: int, signed: bool | None = None) -> Form:
        general = _SIGNED_LOADS if signed else _UNSIGNED_LOADS
        return FORMS[(_VECTOR_LOADS if file == VECTOR else general)[size]]

    def broadcast(self, size: int) -> Form:
        return FORMS[_BROADCASTS[size]]

    def store(self, value: Reg, file: str, place: Place) -> Op:
        if file == VECTOR and place.size == 2:
            return Op(FORMS["vpextrw_store"], (place,), (value, 0), "memory")
        name = (_VECTOR_STORES if file == VECTOR else _STORES)[place.size]
        return Op(FORMS[name], (place,), (value,), "memory")

    def number(self, result: Reg, value: int) -> Op:
        name = (
            "mov32_imm"
            if 0 <= value < 1 << 31
            else "mov_imm"
            if -1 << 31 <= value < 0
            else "movabs"
        )
        return Op(FORMS[name], (result,), (value,), "twiddles")

    def folds(self, form: Form, source: int, size: int) -> bool:
        operand = form.sources[source]
        return getattr(operand, "memory", 0) == size and not operand.writes

    def address(self, base: int | None, offset: int) -> Address:
        return Address(RIP, offset, symbol=TABLE_SYMBOL) if base is None else Address(base, offset)

    def encoded(self, instruction: Instruction) -> Instruction:
        """Some assemblers would make this exchange by themselves, and the others not."""
        form, values = instruction.form, instruction.values
        if form.commutes and len(values) == 3 and isinstance(values[2], int):
            exchanged = (values[0], values[2], values[1])
            if form.size(exchanged) < form.size(values):
                return instruction._replace(values=exchanged)
        return instruction

    def move(self, to: int, source: int) -> Instruction:
        return _of("vmovdqa" if to in VECTORS.numbers else "mov", to, source)

    def exchange(self, a: int, b: int) -> list[Instruction]:
        if a in VECTORS.numbers:
            return [self.encoded(_of("vpxor", to, a, b)) for to in (a, b, a)]
        return [_of("xchg", a, b)]

    def advance(self, pointer: int, distance: int) -> Instruction:
        return (
            _of("sub_imm", pointer, -distance)
            if distance < 0
            else _of("add_imm", pointer, distance)
        )

    def locate_table(self, pointer: Reg, offset: int) -> Op:
        return Op(FORMS["lea"], (pointer,), (Place(TABLE, None, offset, 0),), "twiddles")

    def count_down(self, counter: int) -> Instruction:
        return _of("dec32", counter)

    def clear(self, register: int) -> Instruction:
        if register in VECTORS.numbers:
            return _of("vpxor_x", register, register, register)
        return _of("xor32", register, register)

    def frame(
        self, saved: Sequence[int], size: int, uses_vectors: bool
    ) -> tuple[list[Instruction], list[Instruction]]:
        prologue, epilogue = [_of("endbr64")], [_of("ret")]
        for number in saved:
            name = GENERAL_NAMES[8][number]
            prologue.append(
                _of("push", number, unwind=("adjust_cfa_offset 8", f"rel_offset {name}, 0"))
            )
            epilogue.insert(
                0, _of("pop", number, unwind=("adjust_cfa_offset -8", f"restore {name}"))
            )
        # A large frame touches each page in turn, so that it cannot jump a guard page.
        for taken in range(0, size, _PAGE):
            step = min(size - taken, _PAGE)
            prologue.append(_of("sub_imm", RSP, step, unwind=[f"adjust_cfa_offset {step}"]))
            prologue += [_of("mov", Address(RSP), RSP)] * (step == _PAGE)
        if size:
            epilogue.insert(0, _of("add_imm", RSP, size, unwind=[f"adjust_cfa_offset -{size}"]))
        # Without it, the caller's SSE instructions would be many times slower.
        return prologue, [_of("vzeroupper")] * uses_vectors + epilogue

    def code_bytes(self, items: Sequence[Item]) -> int:
        size = 0
        for item in items:
            if isinstance(item, Loop):
                inside = self.code_bytes(item.items)
                size += inside + item.branch.size(("",), wide=inside + 2 > _SHORT_JUMP)
            else:
                size += item.form.size(item.values)
        return size

    def work(self, instruction: Instruction) -> Work:
        return work_of(FORMS[instruction.form.name], instruction.values)
