"""Call-frame information, read off the instructions of a prologue and an epilogue."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nttgen.generator.backend.instruction import MachineInstruction, Register, register
from nttgen.generator.backend.listing import Item, Loop, instructions
from nttgen.isa_models.model import FIRST_FPU, Isa

_DEF_CFA_EXPRESSION, _BREG, _DEREF, _MINUS = 0x0F, 0x70, 0x06, 0x1C  # DWARF's codes


class Rule(NamedTuple):
    """A DWARF rule that holds from the next instruction on."""

    kind: str  # "def_cfa", "def_cfa_offset", "offset", "register", "restore" or "escape"
    registers: tuple[int, ...] = ()
    number: int | None = None
    encoded: tuple[int, ...] = ()  # the bytes of an "escape"


class Unwinder:
    """Give it the prologue, the passes and the epilogue in turn."""

    def __init__(self, isa: Isa) -> None:
        abi = isa.abi
        self.sp = abi.stack_pointer
        self.kept = {*abi.saved, abi.link, *(FIRST_FPU + number for number in abi.saved_fpu)}
        self.depth = 0  # of sp, below where it stood on entry
        self.slots: dict[int, int] = {}  # whose value each holds, by its offset from there
        self.carried: dict[int, int] = {}  # whose value a register takes to or from the stack

    def described(self, items: Sequence[Item]) -> Iterator[Item | Rule]:
        for item in items:
            yield item
            if isinstance(item, MachineInstruction):
                yield from self._rules(item)

    def sliding(self, items: Sequence[Item]) -> Iterator[Item | Rule]:
        """A pass. While it has sp raised above the frame's bottom, the word at sp says how far."""
        for item in items:
            yield item
            if not any(register(self.sp) in i.writes for i in instructions([item])):
                continue
            if isinstance(item, Loop):
                yield Rule("def_cfa", (self.sp,), self.depth)
            else:
                base, depth = _BREG + self.sp, (self.depth & 127 | 128, self.depth >> 7)
                expression = (base, *depth, base, 0, _DEREF, _MINUS)
                yield Rule("escape", encoded=(_DEF_CFA_EXPRESSION, len(expression), *expression))

    def _rules(self, instruction: MachineInstruction) -> list[Rule]:
        form, before = instruction.form, self.depth
        results = [r.number for r in instruction.writes if isinstance(r, Register)]
        sources = [r.number for r in instruction.reads if isinstance(r, Register)]
        number = next((x for x in instruction.sources if isinstance(x, int)), 0)
        rules: list[Rule] = []
        if form.access:
            rules = self._transfer(instruction, number)
        elif results == [self.sp]:
            self.depth += number if form.name.startswith("sub") else -number
        elif results and sources:  # a move
            owner = self.carried.pop(sources[0], sources[0])
            if owner == results[0]:
                rules = [Rule("restore", (owner,))]
            else:
                self.carried[results[0]] = owner
        return [Rule("def_cfa_offset", (), self.depth)] * (self.depth != before) + rules

    def _transfer(self, instruction: MachineInstruction, offset: int) -> list[Rule]:
        access = instruction.form.access
        assert access is not None
        data = (instruction.sources if access.store else instruction.results)[0]
        if isinstance(data, tuple):
            first = FIRST_FPU * (instruction.form.extension == "fpu")
            numbers = [first + number for number in data]
            offset = access.size * len(data) * (-1 if access.store else 1)
        else:
            assert isinstance(data, Register)
            numbers = [data.number]
        start = offset * (access.mode != "post") - self.depth
        self.depth -= offset * access.updates
        rules = []
        for count, number in enumerate(numbers):
            slot = start + access.size * count
            if not access.store:
                owner = self.slots[slot]
                if owner == number:
                    rules.append(Rule("restore", (owner,)))
                else:  # an interrupt may now overwrite the slot
                    self.carried[number] = owner
                    rules.append(Rule("register", (owner, number)))
            elif (owner := self.carried.pop(number, number)) in self.kept:
                self.slots[slot] = owner
                rules.append(Rule("offset", (owner,), slot))
        return rules
