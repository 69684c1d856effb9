"""Fits a block into the registers: fetches each operand as it is needed. No register is chosen."""

from __future__ import annotations

from collections.abc import Mapping

from nttgen.generator.backend.blocks import Block, Fitted
from nttgen.generator.backend.holding import Holding
from nttgen.generator.backend.instruction import ASSIGN, MachineInstruction, Register, Value, ties
from nttgen.generator.backend.locations import Locations


def fit(
    block: Block,
    locations: Locations,
    live_in: set[Value],
    live_out: set[Value],
    incoming: Mapping[Value, Register],
    is_body: bool,
) -> Fitted:
    """`live_in` and `live_out` are variables; `incoming` are the function's arguments."""
    return _Fitter(block, locations, live_in, live_out, incoming, is_body).run()


class _Fitter(Holding):
    def run(self) -> Fitted:
        held, uses, code, saved = self.held, self.uses, self.code, self.saved
        fixed = self.pinned | self.machine.physical
        for place, instruction in enumerate(self.block.code):
            self.place = place
            if instruction.form is ASSIGN:
                self._assign(instruction)
                continue
            reads = []
            present = True
            for value in instruction.reads:
                if value in held:
                    reads.append(value)
                elif value not in fixed:
                    reads.append(value)
                    present = False
            if not present:
                instruction = self._gather(instruction, reads)
            for value in reads:
                uses[value].pop()
            if ties(instruction.form):
                instruction = self._untie(instruction, reads)
            for value in reads:
                if not uses[value]:
                    held.pop(value, None)
                    if value in saved:
                        self._forget_copy(value)
            for value in instruction.writes:
                if value not in held and value not in fixed:
                    if len(held) >= self.capacity:
                        self._evict(instruction.writes)
                    held[value] = None
            code.append(instruction)
            for value in instruction.writes:
                if value in self.last_write or value in saved:
                    self._note_change(value)
                if not uses[value]:
                    self._release(value)
        self.place = len(self.block.code)
        test = self._finish()
        return Fitted(
            self.block,
            code,
            self.pinned,
            self.inputs,
            self.outputs,
            test,
            self.capacity,
            self.slot_bytes,
        )

    def _finish(self) -> tuple[Value, Value | None] | None:
        needed = [value for _, value in self.outputs]
        tested: list[Value] = []
        for value in filter(None, self.block.test or ()):
            place = self.locations.places.get(value)
            beside = self.block.test is not None and self.block.test[1] is not None
            if self.machine.tests_parked and isinstance(place, Register) and beside:
                tested.append(place)
                self._release(value)
            else:
                tested.append(value)
                needed.append(value)
        if self.keeps_pointer and self.locations.pointer not in needed:
            self._release(self.locations.pointer)
        self._bring([v for v in needed if v not in self.pinned], needed)
        return (tested[0], tested[1] if len(tested) > 1 else None) if tested else None

    def _assign(self, instruction: MachineInstruction) -> None:
        (variable,), (value,) = instruction.writes, instruction.reads
        place = self.locations.places.get(variable)
        if place is not None and variable in self.live_out:
            self._bring([value] if value not in self.pinned else [], [value])
            self.code += self.locations.write(place, value, instruction.category)
        self.uses[value].pop()
        if not self.uses[value]:
            self._release(value)

    def _gather(self, instruction: MachineInstruction, reads: list[Value]) -> MachineInstruction:
        """Bring an instruction's operands, or change it to one that reads a park directly."""
        form = self.machine.parked_forms.get(instruction.form.name)
        if form and len(instruction.reads) == 2 and not self.locations.usage.reads_flags:
            for kept, other in (instruction.reads, instruction.reads[::-1]):
                park = self.saved.get(other, self.locations.places.get(other))
                spent = kept is instruction.writes[0] or (
                    kept not in self.pinned and len(self.uses[kept]) == 1
                )
                if (
                    spent
                    and isinstance(park, Register)
                    and other in reads
                    and other not in self.held
                ):
                    self._bring([kept] if kept in reads else [], reads)
                    return instruction.changed(self.machine.forms[form], sources=(kept, park))
        self._bring(reads, reads)
        return instruction

    def _untie(self, instruction: MachineInstruction, reads: list[Value]) -> MachineInstruction:
        """See that each source that the instruction overwrites is one that can be spared."""
        sources = list(instruction.sources)
        spent: list[Value] = []
        for result_place, place in ties(instruction.form).items():
            result = instruction.results[result_place]
            pair = instruction.form.commutes
            if sources[place] is result or not isinstance(result, Value):
                continue
            if pair and place in pair:
                other = pair[0] + pair[1] - place
                if self._worth(sources[other]) < self._worth(sources[place]):
                    sources[place], sources[other] = sources[other], sources[place]
            source = sources[place]
            assert isinstance(source, Value)
            if source in spent or self._worth(source) > 1:
                if len(self.held) >= self.capacity:
                    only = sources.count(source) == 1 and source not in spent
                    self._evict([v for v in reads if v is not source or not only] + spent)
                if source in self.held or source in self.pinned or source in spent:
                    self.code.append(self.machine.move(result, source, instruction.category))
                    self.held[result] = None
                    sources[place] = result
                    spent.append(result)
                    continue
            self.held.pop(source, None)
            self.held[result] = None
            spent += [source, result]
        return (
            instruction if sources == instruction.sources else instruction.changed(sources=sources)
        )

    def _worth(self, value: object) -> float:
        """The cycles that it would take to have a value again after overwriting it."""
        if not isinstance(value, Value) or value in self.pinned:
            return 4
        return self._cost(value) if self.uses[value] else 0
