"""A stack that slides, and the loops that stage a state on it, in Thumb-1 and Thumb-2."""

from __future__ import annotations

from collections.abc import Sequence

from nttgen.generator.backend.instruction import (
    SCRATCH,
    TABLE,
    MachineInstruction,
    MemoryRef,
    Register,
    Value,
)
from nttgen.generator.backend.listing import Item, Loop, code_size
from nttgen.generator.backend.machine import Code
from nttgen.generator.backend.residency.sliding import SlidingMachine
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.program import Staging

TURN_BITS = 5  # of a staging entry; `rors` ignores the offset above them


class ArmSliding(SlidingMachine):
    def _slot(self, value: Value, offset: int, stores: bool) -> Code:
        memory = MemoryRef(SCRATCH, offset, 4, stores)
        return self.access(value, self.stack_pointer, offset, memory, "loops")

    def start_slide(self, spare: Value, distance: int) -> Code:
        stack, form = self.stack_pointer, "add_sp" if "add_sp" in self.forms else "add_imm"
        code = [self.op("movs_imm", spare, distance), *self._slot(spare, distance, True)]
        return [*code, self.op(form, stack, stack, distance)]

    def slide(self, spare: Value) -> Code:
        stack = self.stack_pointer
        code = [*self._slot(spare, 0, False), self.op("subs_imm", spare, spare, 4)]
        if "str_pre" in self.forms:
            return [*code, self.op("str_pre", stack, spare, stack, -4)]
        assert isinstance(spare, Register)
        push = self.op("push", None, (spare.number,))
        push.reads.append(spare)
        push.writes.append(stack)
        return [*code, push]

    def flagged_loop(self, count: int, items: Sequence[Item], dense: bool) -> Loop:
        if "str_pre" in self.forms:
            branch = self.op("bne", None, "1b").changed(wide=True)
            return Loop(count, "1", items if dense else self.align(items), [branch])
        push = items[-1]
        assert isinstance(push, MachineInstruction)
        return self.close_loop(count, "1", items, push.reads[0], None)

    def shortened(self, instruction: MachineInstruction) -> MachineInstruction | None:
        name = instruction.form.name
        return instruction.changed(self.forms[name + "s"]) if name in ("eor", "bic") else None

    def padded_to_word(self, items: Sequence[Item]) -> Sequence[Item]:
        pads = "str_pre" in self.forms and code_size(items) % 4  # Thumb-1 needs no alignment
        return [*items, self.op("nop", None)] if pads else items

    def staging_table(self, staging: Staging, offsets: Sequence[int]) -> tuple[list[int], int]:
        if not any(staging.turns):
            return [offset // 4 for offset in offsets], 1
        return [at << TURN_BITS | turn for at, turn in zip(offsets, staging.turns, strict=True)], 2

    def stage(self, staging: Staging, saved_at: int | None) -> Sequence[Item]:
        turns, inward = any(staging.turns), saved_at is None
        size, group = 1 + turns, len(staging.offsets) + staging.sums
        count = len(staging.turns) // group
        pool = sorted(self.pool, key=self.encoding_rank)
        if len(pool) < 6 + turns + staging.sums:
            raise InfeasibleError("too few registers to stage the state")
        state, table, frame, counter, word, entry, *rest = pool
        at, total = rest.pop(0) if turns else entry, rest[0] if staging.sums else word

        def look_up(index: int) -> Code:
            memory = MemoryRef(TABLE, 0, size, signed=False)
            code = self.access(entry, table, size * index, memory, "twiddles")
            shift = ("lsrs_imm", TURN_BITS) if turns else ("lsls_imm", 2)
            return [*code, self.op(shift[0], at, entry, shift[1])]

        def staged(value: Value) -> Code:
            memory = MemoryRef(SCRATCH, 0, 4, inward)
            return self.access(value, frame, at, memory, "memory")

        def turned(value: Value) -> Code:
            return [self.op("rors", value, value, entry, category="arithmetic")] if turns else []

        body: Code = []
        for index, offset in enumerate(staging.offsets):
            given = self.access(word, state, offset, MemoryRef(0, offset, 4, not inward), "memory")
            if inward:
                body += given + look_up(index)
                if staging.sums:
                    summed = ("eors", total, total, word) if index else ("mov", total, word)
                    body.append(self.op(*summed, category="arithmetic"))
                body += turned(word) + staged(word)
            else:
                body += look_up(index) + [self.op("rsbs_imm", entry, entry, 0)] * turns
                body += staged(word) + turned(word) + given
        if inward and staging.sums:
            body += look_up(group - 1) + turned(total) + staged(total)
        body += [self.op("adds_imm", table, table, size * group)]
        body += [self.op("adds_imm", state, state, staging.step), *self.count_down(counter)]

        items: list[Item] = []
        if saved_at is not None:
            items += self._slot(state, saved_at, False)
        elif state is not self.arguments[0]:
            items.append(self.move(state, self.arguments[0], "loops"))
        items += [*self.address(table), self.move(frame, self.stack_pointer, "loops")]
        items.append(self.op("movs_imm", counter, count))
        return [*items, self.close_loop(count, "1", body, counter, None)]
