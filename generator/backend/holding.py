"""Which values the registers hold at one place in a block, and where the others wait.

When a register is needed, the value to go is the one whose next use is farthest away for what it
costs to bring back: Belady's rule, weighted.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from nttgen.generator.backend.blocks import Block
from nttgen.generator.backend.instruction import ASSIGN, Register, Value
from nttgen.generator.backend.locations import CrowdedError, Locations, Place
from nttgen.generator.backend.machine import Code


class Holding:
    def __init__(
        self,
        block: Block,
        locations: Locations,
        live_in: set[Value],
        live_out: set[Value],
        incoming: Mapping[Value, Register],
        is_body: bool,
    ) -> None:
        self.is_body = is_body
        self.block, self.locations, self.machine = block, locations, locations.machine
        self.live_out = live_out
        assigned = {i.writes[0]: i.reads[0] for i in block.code if i.form is ASSIGN}
        resident = [*locations.resident, *filter(None, [locations.usage.lowered.result])]
        self.pinned = {v for v in resident if v in live_in and v in live_out and v not in assigned}
        self.outputs = [
            (variable, assigned.get(variable, variable))
            for variable in resident
            if variable in live_out and variable not in self.pinned
        ]
        self.capacity = len(self.machine.pool) - len(self.pinned)
        self.saved: dict[Value, Place] = {}  # where data has a copy
        self.parks = list(reversed(locations.free_parks))
        self.slots: list[int] = []
        self.slot_bytes = locations.slot_bytes
        self.changed: set[Value] = set()  # variables that are newer than their locations
        self.code: Code = []
        self.place = 0
        self.uses: defaultdict[Value, list[int]] = defaultdict(list)  # the next one last
        self.last_write: dict[Value, int] = {}
        self._find_uses()
        arrived = [value for value in resident if value in live_in and value not in self.pinned]
        arrived += [value for value, at in incoming.items() if at in self.machine.pool]
        self.inputs = [value for value in arrived if self.uses[value]]
        self.held = dict.fromkeys(self.inputs)
        self.borrowed = {v: at for v, at in incoming.items() if at not in self.machine.pool}
        if self.capacity < 0:
            raise CrowdedError

    def _find_uses(self) -> None:
        code, uses, locations = self.block.code, self.uses, self.locations
        pointer = locations.pointer
        # A table pointer that is resident but not pinned must stay until its last use.
        loose = pointer in locations.resident and pointer not in self.pinned
        for value in (*(value for _, value in self.outputs), *(self.block.test or ())):
            if value is not None:
                uses[value].append(len(code))
        for place in range(len(code) - 1, -1, -1):
            instruction = code[place]
            for value in instruction.reads:
                uses[value].append(place)
                if loose and value in locations.in_table and not uses[pointer]:
                    uses[pointer].append(place)
            if instruction.writes and instruction.writes[0] in locations.places:
                self.last_write.setdefault(instruction.writes[0], place)
        self.keeps_pointer = loose and any(value in locations.in_table for value in uses)

    def _bring(self, values: list[Value], keep: list[Value]) -> None:
        for value in values:
            if value in self.held:
                continue
            if len(self.held) >= self.capacity:
                self._evict(keep)
            if value in self.saved:
                self.code += self.locations.read(value, self.saved[value], "memory")
            elif value in self.borrowed:
                self.code.append(self.machine.move(value, self.borrowed[value], "loops"))
            else:
                self.code += self.locations.fetch(value)[0]
            self.held[value] = None

    def _cost(self, value: Value) -> float:
        if value in self.saved:
            return 1 if isinstance(self.saved[value], Register) else self.locations.costs.load
        if value in self.borrowed:
            return 1
        if self.locations.has(value):
            return self.locations.fetch(value)[1] + 2 * (value in self.changed)
        return 2 if self.parks else 2 + self.locations.costs.load

    def _evict(self, keep: list[Value]) -> None:
        locations = self.locations
        lenders = [v for v in self.held if isinstance(self.saved.get(v), Register)]
        has_room = bool(self.parks or lenders or locations.costs.layout.spill)
        best, victim = -1.0, None
        for value in self.held:
            if value in keep or (self.keeps_pointer and value is locations.pointer):
                continue
            # Only data is kept from the stack.
            if has_room or value in self.saved or locations.has(value) or self._is_control(value):
                uses = self.uses[value]
                score = (uses[-1] - self.place if uses else 1e9) / self._cost(value)
                if score > best:
                    best, victim = score, value
        if victim is None:
            raise CrowdedError
        del self.held[victim]
        if victim in self.changed:
            self._write_back(victim)
        elif not (victim in self.saved or victim in self.borrowed or locations.has(victim)):
            self.saved[victim] = place = self._free_place(lenders)
            # As early as can be, which leaves the register free for loads that come in a run.
            code, early = self.code, len(self.code)
            while early and isinstance(place, Register):
                last = code[early - 1]
                if victim in last.reads or victim in last.writes or place in last.reads:
                    break
                if place in last.writes or last.form.timing == "multiple":
                    break
                early -= 1
            code[early:early] = locations.write(place, victim, "memory")

    def _is_control(self, value: Value) -> bool:
        if value in self.borrowed:
            return True
        return not self.is_body and (
            value in self.locations.resident and value not in self.locations.usage.lowered.data
        )

    def _free_place(self, lenders: list[Value]) -> Place:
        if self.parks:
            return self.parks.pop()
        if lenders:
            return self.saved.pop(lenders[0])
        if self.slots:
            return self.slots.pop()
        self.slot_bytes += self.machine.word
        return self.slot_bytes - self.machine.word

    def _note_change(self, value: Value) -> None:
        self._forget_copy(value)
        if value in self.last_write:
            self.changed.add(value)
            if self.last_write[value] == self.place and value in self.live_out:
                self._write_back(value)

    def _write_back(self, variable: Value) -> None:
        self.changed.discard(variable)
        self.code += self.locations.write(self.locations.places[variable], variable, "loops")

    def _release(self, value: Value) -> None:
        self.held.pop(value, None)
        if value in self.saved:
            self._forget_copy(value)

    def _forget_copy(self, value: Value) -> None:
        place = self.saved.pop(value, None)
        if isinstance(place, Register):
            self.parks.append(place)
        elif place is not None:
            self.slots.append(place)
