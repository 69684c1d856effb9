"""What the Thumb-1 and Thumb-2 machines share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from nttgen.generator.backend.instruction import (
    MachineInstruction,
    MemoryRef,
    Register,
    Value,
    register,
)
from nttgen.generator.backend.listing import TABLE_SYMBOL, Item
from nttgen.generator.backend.machine import Code
from nttgen.isa_models.arm.common import LOW, NZCV, PC
from nttgen.targets.arm_sliding import ArmSliding

NEAR_LOOP = 252  # the most bytes before a 16-bit conditional branch back
PROGRAM_COUNTER = register(PC)


def transfer(memory: MemoryRef, signed: bool | None) -> str:
    """The mnemonic of a load or store."""
    width = {1: "b", 2: "h", 4: ""}[memory.size]
    return "str" + width if memory.stores else "ldr" + "s" * bool(signed and width) + width


def numbers(registers: Iterable[Register]) -> tuple[int, ...]:
    return tuple(sorted(r.number for r in registers))


class ArmMachine(ArmSliding):
    move_name = "mov"
    reorders = True

    def encoding_rank(self, candidate: Register) -> int:
        return candidate.number

    def single(
        self,
        form: str,
        data: Value,
        base: Value,
        offset: int | Value,
        memory: MemoryRef,
        category: str,
    ) -> MachineInstruction:
        if memory.stores:
            return MachineInstruction(self.forms[form], (), (data, base, offset), category, memory)
        return MachineInstruction(self.forms[form], (data,), (base, offset), category, memory)

    def address_in_halves(self, to: Value) -> Code:
        """No literal is read, so this suits execute-only memory too."""
        low = high = TABLE_SYMBOL
        if self.platform.pic:
            low, high = f"({TABLE_SYMBOL} - (. + 12))", f"({TABLE_SYMBOL} - (. + 8))"
        code = [
            self.op("movw", to, f":lower16:{low}", category="twiddles"),
            self.op("movt", to, to, f":upper16:{high}", category="twiddles"),
        ]
        if self.platform.pic:
            code += [self.op("add_pc", to, to, category="twiddles")]
        return code

    def compare(self, items: Sequence[Item], a: Value, b: Value | None) -> Code:
        """Set the flags for a loop's test, unless counting down has just done so."""
        if b is not None:
            return [self.op("cmp", None, a, b)]
        for item in reversed(items):
            if not isinstance(item, MachineInstruction):
                break
            if item.form.implicit_writes or a in item.writes:
                if item.form.name == "subs_imm" and a in item.writes:
                    return []
                break
        return [self.op("cmp_imm", None, a, 0)]

    def clear(self, to: Register, zero: Value | None) -> MachineInstruction:
        if to.number in LOW:
            return self.op("movs_imm", to, 0)
        return self.move(to, zero, "loops") if zero else super().clear(to, zero)

    def clear_others(self, parks: Sequence[Register], flags: set[str], zero: Value) -> Code:
        return [] if flags.isdisjoint(NZCV) else [self.op("cmp_imm", None, zero, 0)]

    def push(self, saved: Sequence[Register]) -> Code:
        return [self.op("push", None, numbers(saved))] if saved else []

    def pop_and_return(self, saved: Sequence[Register]) -> Code:
        if self.link in saved:
            loaded = numbers(PROGRAM_COUNTER if r is self.link else r for r in saved)
            return [self.op("pop", loaded)]
        return [
            *([self.op("pop", numbers(saved))] if saved else []),
            self.op("bx", None, self.link),
        ]

    @staticmethod
    def padded(size: int, pushed: int) -> int:
        """The bytes to set aside so that they start on a doubleword. No function is called."""
        return size + -(size + pushed) % 8 if size else 0
