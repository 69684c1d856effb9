"""Compiles a placed body as it stands: one instruction a statement, in the same order.

If the program slides, the word at sp counts the bytes that sp has yet to move down, which also
tells a debugger where the frame is. Otherwise the program sets the flags for its loop's branch. The
body's slots lie above that word, and above those the state's address.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np

from nttgen.generator.backend import instruction as ins
from nttgen.generator.backend.blocks import Block
from nttgen.generator.backend.graph import Graph
from nttgen.generator.backend.instruction import Known, MachineInstruction, MemoryRef, Value
from nttgen.generator.backend.link import AllocatedNest, link
from nttgen.generator.backend.list_schedule import list_schedule
from nttgen.generator.backend.listing import Item, Loop, written_registers
from nttgen.generator.backend.machine import Code, TargetMachine
from nttgen.generator.backend.residency.registers import allocated
from nttgen.generator.backend.residency.staging import unstaged
from nttgen.generator.backend.spill import Fitted
from nttgen.generator.backend.table import TableLayout
from nttgen.generator.ir.backend import Function
from nttgen.generator.ir.code import PARKS, STACK, Body, Load, Operation, Reg, Statement, Store
from nttgen.generator.ir.program import COUNT, TABLE, Program, Staging
from nttgen.isa_models.model import Form

_START, _COUNT = Form("start", "", ()), Form("count", "", ())  # each gets a register to count in
WIDTH = 16  # partial orders that the list scheduler keeps
SHORT_REACH = 124  # of a 16-bit access through a general register
WORTH_A_STEP = 4  # accesses, that moving their pointer brings within that reach


class DirectMachine(TargetMachine):
    """What direct programs ask of a machine."""

    @abstractmethod
    def start_slide(self, spare: Value, distance: int) -> Code:
        """Raise sp, and leave the distance in the word at sp."""

    @abstractmethod
    def slide(self, spare: Value) -> Code:
        """Lower sp by a word, and the word at sp to suit. The flags say whether that is 0."""

    @abstractmethod
    def direct_loop(self, count: int, items: Sequence[Item], dense: bool) -> Loop:
        """The loop that repeats `items` unless they leave the flags saying 0."""

    @abstractmethod
    def shortened(self, instruction: MachineInstruction) -> MachineInstruction | None:
        """The same but for the flags, in a form that is short if it works in place."""

    @abstractmethod
    def padded_to_word(self, items: Sequence[Item]) -> Sequence[Item]:
        """Dense code, made to end where a loop should start."""

    @abstractmethod
    def staging_table(self, staging: Staging, offsets: Sequence[int]) -> tuple[list[int], int]:
        """The entries that `stage` reads, given each word's offset from sp, and their size."""

    @abstractmethod
    def stage(self, staging: Staging, saved_at: int | None) -> Sequence[Item]:
        """The loop that copies in from argument 0, or out to the address in this slot."""


def direct_function(
    machine: DirectMachine, symbol: str, comment: str, program: Program, body: Body
) -> Function:
    word, count, staging = machine.word, body.counts[0], program.staging
    staged = [word + offset for offset in unstaged(body, word)] if staging else []
    lowering = _Lowering(machine, program, body, max(staged, default=0))
    opening, loop, closing = allocated(machine, lowering.sections, lowering.carried, program.dense)

    def finished(code: Code) -> list[Item]:
        items: list[Item] = []
        for each in code:
            if each.form is _START:
                items += machine.start_slide(each.writes[0], lowering.slide)
            elif each.form is _COUNT:
                items += machine.slide(each.writes[0])
            elif each.form is ins.ADDRESS:
                items += machine.address(each.writes[0])
            elif each.form is not machine.move_form or each.reads != each.writes:
                items.append(each)
        return items

    def nest(comment: str, items: Sequence[Item], table: TableLayout | None) -> AllocatedNest:
        written = written_registers(items) - {machine.stack_pointer}
        frame = lowering.saved_at + word + lowering.slide
        return AllocatedNest(comment, items, table, True, [0], {}, written, 0, frame, False, {})

    def aligned(items: Sequence[Item]) -> Sequence[Item]:
        return machine.padded_to_word(items) if program.dense else machine.align(items)

    closed = machine.direct_loop(count, finished(loop), program.dense)
    constants = _table(program.table, word)
    if not staging:
        items = [*aligned(finished(opening)), closed, *finished(closing)]
        items = items if program.dense else list(machine.align(items))
        return link(machine, symbol, [nest(comment, items, constants)], 0)[0]
    places = _table(*machine.staging_table(staging, staged))
    start, opening = opening[: lowering.entry], opening[lowering.entry :]
    copy_in = [*finished(start), *machine.stage(staging, None)]
    rounds = [*aligned(finished(opening)), closed, *finished(closing)]
    copy_out = machine.stage(staging, lowering.saved_at + lowering.slide)
    nests = [
        nest("Copy the state to the stack", aligned(copy_in), places),
        nest(comment, rounds, constants),
        nest("Copy the state back", copy_out, places),
    ]
    return link(machine, symbol, nests, 0)[0]


def _table(entries: Sequence[int], size: int) -> TableLayout:
    return TableLayout([[Known(np.array(entry), size, 0) for entry in entries]], ())


class _Lowering:
    """The opening, the loop and the closing as instructions on virtual registers."""

    def __init__(self, machine: DirectMachine, program: Program, body: Body, used: int) -> None:
        self.machine, self.dense, word = machine, program.dense, machine.word
        self.values: dict[Reg, Value] = {}
        self.sections: list[Code] = [[], [], []]
        sections = body.opening, body.statements, body.closing
        accesses = (s for section in sections for s in section if isinstance(s, Load | Store))
        self.saved_at = word + max(used, *(word + s.offset for s in accesses if s.pointer == STACK))
        self.slide = word * body.counts[0] * program.slides
        self.state: Value = Value()  # the state's address, plus `position`
        self.position = 0
        self.walks = not program.homes

        self.code = self.sections[0]
        self.code.append(machine.move(self.state, machine.arguments[0], "loops"))
        if program.slides:
            self.code.append(MachineInstruction(_START, (Value(),), ()))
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
        """Order the section anew from `start` on, if the core stalls. A count stays at its end."""
        machine = self.machine
        code = [each for each in self.code[start:] if each.form is not _COUNT]
        if code and machine.needs_list_schedule:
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
                self.code.append(self._operation(statement))
                continue
            stores = isinstance(statement, Store)
            value = self._value((*statement.reads, *statement.results)[0])
            if statement.pointer == STACK:
                self._slot(value, machine.word + statement.offset, stores)
            elif statement.pointer == PARKS:
                park = machine.parks[statement.offset // machine.word]
                to, source = (park, value) if stores else (value, park)
                self.code.append(machine.move(to, source, "memory"))
            else:
                self._walk(statements[place:])
                memory = MemoryRef(0, statement.offset, machine.word, stores)
                offset = statement.offset - self.position
                self.code += machine.access(value, self.state, offset, memory, "memory")

    def _operation(self, operation: Operation) -> MachineInstruction:
        results = [self._value(result) for result in operation.results]
        sources = [x if isinstance(x, int) else self.values[x] for x in operation.sources]
        form = {TABLE: ins.ADDRESS, COUNT: _COUNT}.get(operation.form)
        form = form or self.machine.forms[operation.form]
        memory = MemoryRef(ins.TABLE, 0, self.machine.word) if form.access else None
        note = "round constant" if memory else "" if results else "are there more rounds?"
        return MachineInstruction(form, results, sources, operation.category, memory, note=note)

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
