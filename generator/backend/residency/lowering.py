"""A placed body as instructions on virtual registers: one a statement.

Its slots lie at sp, or above the word that counts a slide. Above them is the state's address.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from nttgen.generator.backend import instruction as ins
from nttgen.generator.backend.blocks import Block, Fitted
from nttgen.generator.backend.graph import Graph
from nttgen.generator.backend.instruction import MachineInstruction, MemoryRef, Value
from nttgen.generator.backend.list_schedule import list_schedule
from nttgen.generator.backend.machine import Code, TargetMachine
from nttgen.generator.ir.code import PARKS, STACK, Body, Load, Operation, Reg, Statement, Store
from nttgen.generator.ir.program import COUNT, ENTRY, REPEAT, STEP, TABLE, Program
from nttgen.isa_models.model import Form

# No instructions. The first two get a register to count in, and the last has that of `REPEAT`.
START_SLIDE, SLIDE, TEST = (Form(name, "", ()) for name in ("start", "slide", "test"))
WIDTH = 16  # partial orders that the list scheduler keeps
SHORT_REACH = 124  # of a 16-bit access through a general register
WORTH_A_STEP = 4  # accesses, that moving their pointer brings within that reach


class Lowering:
    """`used` is the offset of the last staged word, which the body may never name."""

    def __init__(self, machine: TargetMachine, program: Program, body: Body, used: int) -> None:
        self.machine, self.dense, word = machine, program.dense, machine.word
        self.values: dict[Reg, Value] = {}
        self.sections: list[Code] = [[], [], []]
        sections = body.opening, body.statements, body.closing
        accesses = (s for section in sections for s in section if isinstance(s, Load | Store))
        self.base = word * program.slides
        last = max([used, *(s.offset for s in accesses if s.pointer == STACK)])
        self.saved_at = self.base + last + word
        self.slide = word * body.counts[0] * program.slides
        self.state: Value = Value()  # the state's address, plus `position`
        self.position = 0
        self.walks = not program.homes

        self.code = self.sections[0]
        self.code.append(machine.move(self.state, machine.arguments[0], "loops"))
        if program.slides:
            self.code.append(MachineInstruction(START_SLIDE, (Value(),), ()))
        if self.walks:
            self._slot(self.state, self.saved_at, stores=True)
        if program.staging:
            self.code.append(machine.move(machine.arguments[0], self.state, "loops"))
        self.entry = len(self.code)
        self._lower(body.opening)
        self.values |= {each: self.values[each.initial] for each in body.carried if each.initial}
        self._schedule(self.entry, [self.values[each] for each in body.carried])
        self.code = self.sections[1]
        self._lower(body.statements)
        self.code.sort(key=lambda each: each.form in (SLIDE, TEST))
        following = {each: self.values[each.following] for each in body.carried if each.following}
        self._schedule(0, list(following.values()))
        self.carried: Mapping[Value, Value] = {self.values[c]: v for c, v in following.items()}
        self.values.update(following.items())
        self.code = self.sections[2]
        if self.walks and not program.staging:
            self.state, self.position = Value(), 0
            self._slot(self.state, self.saved_at + self.slide, stores=False)
        self._lower(body.closing)
        self._schedule(0, [])

    def _schedule(self, start: int, live_out: list[Value]) -> None:
        """Reorder the section from `start` on, if the core stalls. The loop's test stays last."""
        machine = self.machine
        code = [each for each in self.code[start:] if each.form not in (SLIDE, TEST)]
        live_out += [value for each in self.code if each.form is TEST for value in each.reads]
        if code and machine.timing.latencies:
            pinned = set() if self.walks else {self.state}
            outputs, capacity = [(each, each) for each in live_out], len(machine.pool) - len(pinned)
            fitted = Fitted(Block(code, 0, 1), code, pinned, [], outputs, None, capacity, 0)
            ordered, _ = list_schedule(Graph(fitted, machine, False), machine.timing, WIDTH)
            self.code[start : start + len(code)] = ordered

    def _value(self, register: Reg) -> Value:
        return self.values.setdefault(register, Value())

    def _lower(self, statements: Sequence[Statement]) -> None:
        machine = self.machine
        for place, statement in enumerate(statements):
            if isinstance(statement, Operation):
                self.code += self._operation(statement)
                continue
            stores = isinstance(statement, Store)
            value = self._value((*statement.reads, *statement.results)[0])
            if statement.pointer == STACK:
                self._slot(value, self.base + statement.offset, stores)
            elif statement.pointer == PARKS:
                park = machine.parks[statement.offset // machine.word]
                to, source = (park, value) if stores else (value, park)
                self.code.append(machine.move(to, source, "memory"))
            else:
                self._walk(statements[place:])
                memory = MemoryRef(0, statement.offset, machine.word, stores)
                offset = statement.offset - self.position
                self.code += machine.access(value, self.state, offset, memory, "memory")

    def _operation(self, operation: Operation) -> Code:
        machine, category = self.machine, operation.category
        results = [self._value(result) for result in operation.results]
        sources = [x if isinstance(x, int) else self.values[x] for x in operation.sources]
        entry = MemoryRef(ins.TABLE, 0, machine.word)
        match operation.form, sources:
            case form, [Value() as pointer, int(offset)] if form == ENTRY:
                code = machine.access(results[0], pointer, offset, entry, category)
            case form, [Value() as pointer, int(distance)] if form == STEP:
                code = machine.advance(results[0], pointer, distance)
            case name, _:
                own = {TABLE: ins.ADDRESS, COUNT: SLIDE, REPEAT: TEST}
                spelled = own.get(name) or machine.forms[name]
                memory = entry if spelled.access else None
                code = [MachineInstruction(spelled, results, sources, category, memory)]
        code[0].note = "from the table" if code[0].memory else ""
        return code

    def _slot(self, value: Value, offset: int, stores: bool) -> None:
        machine = self.machine
        memory = MemoryRef(ins.SCRATCH, offset, machine.word, stores)
        self.code += machine.access(value, machine.stack_pointer, offset, memory, "memory")

    def _walk(self, statements: Sequence[Statement]) -> None:
        """Move the state's pointer, if the first statement needs that or several gain by it."""
        machine = self.machine
        offsets: list[int] = []
        for each in statements:
            if isinstance(each, Load | Store) and each.pointer not in (STACK, PARKS):
                if max([each.offset, *offsets]) - min([each.offset, *offsets]) > SHORT_REACH:
                    break
                offsets.append(each.offset)
        far = [at for at in offsets if not 0 <= at - self.position <= SHORT_REACH]
        pays = self.dense and self.walks and offsets[0] in far and len(far) >= WORTH_A_STEP
        if pays or offsets[0] - self.position not in machine.reach(machine.word):
            self.code += machine.advance(self.state, self.state, min(offsets) - self.position)
            self.position = min(offsets)
