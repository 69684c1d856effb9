"""One nest, from statements to loops of instructions: unroll, select, schedule, allocate."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from operator import add
from typing import NamedTuple

from nttgen.generator.backend.vector.allocation import Allocator
from nttgen.generator.backend.vector.code import (
    GENERAL,
    TABLE,
    VECTOR,
    Instruction,
    Item,
    Loop,
    Op,
    VectorMachine,
)
from nttgen.generator.backend.vector.operands import Selector
from nttgen.generator.backend.vector.schedule import Pressure, Scheduler
from nttgen.generator.backend.vector.table import TableLayout, depth_of
from nttgen.generator.backend.vector.unroll import Files, unrolled
from nttgen.generator.ir.backend import Layout
from nttgen.generator.ir.code import STACK, Argument, Constant, LoopNest, Operation, Pointer, Reg


class Pools(NamedTuple):
    general: Sequence[int]  # that may be written, the cheapest first
    vector: Sequence[int]
    budget: int | None  # of the general ones


@dataclass(frozen=True)
class AllocatedNest:
    """It finds its arguments where the function did."""

    items: Sequence[Item]
    table: TableLayout
    arguments: Sequence[int]  # the registers of those that it reads
    moved: Mapping[int, int]  # what it adds to some; whatever else it writes is lost
    addressing: frozenset[int]  # general registers that never hold data
    scratch_bytes: int
    slot_bytes: int
    has_result: bool


class NestCompiler:
    def __init__(
        self, machine: VectorMachine, pools: Pools, nest: LoopNest, layout: Layout
    ) -> None:
        self.machine, self.nest, self.layout = machine, nest, layout
        self.code = code = unrolled(nest, layout.unroll)
        self.files = Files(code, machine.core.forms)
        self.last = len(code.counts) - 1
        self.open = {0} if nest.repeat else set()  # counted at run time
        self.loops = [k for k, count in enumerate(code.counts) if count > 1 or k in self.open]
        self.before: list[list[Op]] = [[] for _ in code.counts]  # what precedes each loop
        self.kept: set[Reg] = set()
        self.fixed: dict[Reg, int] = {}
        self.bases: dict[Pointer, Reg] = {}
        self._find_arguments(pools)
        self.steps = {base: code.steps.get(pointer) for pointer, base in self.bases.items()}
        self.counters = {k: Reg() for k in self.loops}
        self.tables: dict[int, Reg] = {}  # by depth

    def compile(self) -> AllocatedNest:
        code, machine, last = self.code, self.machine, self.last
        selector = Selector(machine, self.files, self.bases, self.nest.ordered)
        ends = list(code.following.values())
        wanted = [*filter(None, [code.result])]
        body, closing = (
            selector.selected(code.statements, ends),
            selector.selected(code.closing, wanted),
        )
        later = {*(r for op in (*body, *closing) for r in op.reads), *ends, *wanted}
        opening = selector.selected(code.opening, [*later, *code.initial.values()])
        self.kept |= later.intersection(r for op in opening for r in op.writes)
        opening += [self._copy(*pair) for pair in code.initial.items()]

        constants = {
            x for op in (*opening, *body, *closing) for x in op.sources if isinstance(x, Constant)
        }
        self.tables = {depth: Reg() for depth in sorted(set(map(depth_of, constants)) - {0})}
        self.kept |= {*self.tables.values(), *self.counters.values()}
        resident, shared = selector.holdings(
            body, max(self.loops, default=-1) + 1, self._room(), self.kept, ends
        )
        resident += [
            x
            for x in dict.fromkeys((*ends, *wanted))
            if isinstance(x, Constant) and x not in resident
        ]
        self.kept.update(resident)
        hoisted: list[list[Op]] = [[] for _ in code.counts]
        for constant in resident:
            hoisted[depth_of(constant)].append(selector.load(constant, constant))
        hoisted[last] += selector.fetched(opening, resident, ())
        body, closing = (
            selector.fetched(body, resident, shared),
            selector.fetched(closing, resident, ()),
        )
        scheduler = Scheduler(body, self.files, machine.core.ports, self.nest.ordered)
        room = self._room()
        room[GENERAL] -= 1  # for the copy of a tied operand
        body = scheduler.order(Pressure(body, self.files, self.kept, ends), room)

        table = TableLayout(selector.entries, code.counts)
        for depth, pointer in self.tables.items():
            self.before[table.restarts[depth]].append(
                machine.locate_table(pointer, table.starts[depth])
            )
        for loop, counter in self.counters.items():
            count = self.nest.repeat if loop in self.open else None
            start = (
                self._copy(counter, count) if count else machine.number(counter, code.counts[loop])
            )
            self.before[loop].append(replace(start, category="loops"))
        *heads, body, closing = (
            [self._in_table(op, selector, table) for op in ops] for ops in (*hoisted, body, closing)
        )
        return self._allocated(list(map(add, self.before, heads)), body, closing, table)

    def _find_arguments(self, pools: Pools) -> None:
        """A pointer moves in its argument's register, unless that must stay as it is."""
        code, registers = self.code, self.machine.core.isa.abi.arguments
        statements = (*code.opening, *code.statements, *code.closing)
        read = [x for each in statements for x in each.reads]
        read += [*code.initial.values(), *code.following.values()]
        for argument in (*read, self.nest.repeat, code.result):
            if isinstance(argument, Argument):
                self.fixed[argument] = registers[argument.number]
        as_passed, moving = set(self.fixed.values()), []
        accessed = (each.pointer for each in statements if not isinstance(each, Operation))
        for pointer in dict.fromkeys(p for p in accessed if isinstance(p, Pointer) and p != STACK):
            number, steps = registers[pointer.argument], code.steps.get(pointer, ())
            self.fixed[base := Reg()] = number
            if any(steps[k] for k in self.loops if steps):
                if number in as_passed or number not in pools.general:
                    self.before[0].append(self._copy(copy := Reg(), base))
                    base = copy
                else:
                    moving.append(number)
            self.bases[pointer] = base
        self.kept |= {*self.fixed, *self.bases.values()}
        general = [number for number in pools.general if number not in self.fixed.values()]
        # Other nests of the function may move the first argument.
        most = pools.budget and max(0, pools.budget - max(1, len(moving)))
        self.pools = {GENERAL: general[:most], VECTOR: pools.vector}

    def _room(self) -> dict[str, int]:
        taken = [self.files[register] for register in self.kept - self.fixed.keys()]
        return {file: len(pool) - taken.count(file) for file, pool in self.pools.items()}

    def _copy(self, to: Reg, source: Reg) -> Op:
        pool = self.machine.core.isa.vectors
        number = pool.first if pool and self.files[to] == VECTOR else 0
        return Op(self.machine.move(number, number).form, (to,), (source,), "loops")

    def _in_table(self, op: Op, selector: Selector, table: TableLayout) -> Op:
        if not op.place or op.place.space != TABLE:
            return op
        entry = selector.entries[op.place.offset]
        base = self.tables.get(depth_of(entry.constant))
        offset = table.offsets[entry] + (0 if base else table.starts[0])
        return op.at(op.place._replace(base=base, offset=offset))

    def _allocated(
        self, blocks: list[list[Op]], body: list[Op], closing: list[Op], table: TableLayout
    ) -> AllocatedNest:
        code, machine, last = self.code, self.machine, self.last
        allocator = Allocator(machine, self.files, self.pools, self.kept, self.layout.spill)
        where = allocator.where
        where.update(self.fixed)
        heads = [
            allocator.block(ops, last=code.initial if k == last else ())
            for k, ops in enumerate(blocks)
        ]
        homes = {carried: where[carried] for carried in code.initial}
        items: list[Item] = [
            *allocator.block(body, {homes[c]: x for c, x in code.following.items()})
        ]
        for register in where.keys() - self.kept:
            del where[register]
        where.update(homes)
        drift = dict.fromkeys(self.steps, 0)  # how far the loops inside have moved each pointer
        for k in reversed(range(last + 1)):
            if k in self.loops:
                items = [
                    Loop(
                        [*items, *self._tail(k, where, drift, table)],
                        machine.branch,
                        code.counts[k],
                        k not in self.open,
                    )
                ]
            if k == last:
                items += allocator.block(
                    [self._back(op, drift) for op in closing], last=[*filter(None, [code.result])]
                )
                result = where[code.result] if code.result else None
            items = [*heads[k], *items]
        if result is not None and result != machine.core.isa.abi.result:
            items.append(machine.move(machine.core.isa.abi.result, result))
        places = (op.place for ops in (*blocks, body, closing) for op in ops)
        pointers = (*self.bases.values(), *self.tables.values(), *self.counters.values())
        return AllocatedNest(
            items,
            table,
            sorted(set(self.fixed.values())),
            {}
            if self.open
            else {where[base]: distance for base, distance in drift.items() if base in self.fixed},
            frozenset(where[register] for register in pointers),
            max((p.offset + p.size for p in places if p and p.space == STACK), default=0),
            allocator.slot_bytes,
            code.result is not None,
        )

    def _tail(
        self, loop: int, where: Mapping[Reg, int], drift: dict[Reg, int], table: TableLayout
    ) -> list[Instruction]:
        distances = {}
        for base, steps in self.steps.items():
            step = steps[loop] if steps else 0
            distances[base], drift[base] = step - drift[base], step * self.code.counts[loop]
        if pointer := self.tables.get(loop + 1):
            distances[pointer] = table.strides[loop + 1]
        tail = [self.machine.advance(where[r], by) for r, by in distances.items() if by]
        return [*tail, self.machine.count_down(where[self.counters[loop]])]

    def _back(self, op: Op, drift: Mapping[Reg, int]) -> Op:
        """After the innermost loop, with its address counted from where the pointer began."""
        if not (place := op.place) or not place.base or not drift.get(place.base):
            return op
        if self.last in self.open:
            raise ValueError("a pointer cannot be rewound after a loop that has no count")
        return op.at(place._replace(offset=place.offset - drift[place.base]))
