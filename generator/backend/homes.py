"""Where each long-lived value of a nest is kept, and the code that fills and reads those places.

A value is resident in a register, parked, on the stack, in the table, or built from immediates.
The search picks the residents; every other value gets the cheapest place that is left.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from nttgen.generator.backend.addressing import Block
from nttgen.generator.backend.instruction import (
    ADDRESS,
    SLOTS,
    TABLE,
    Instruction,
    Known,
    Memory,
    Register,
    Value,
    assign,
)
from nttgen.generator.backend.interface import Layout
from nttgen.generator.backend.machine import Code, Machine
from nttgen.generator.backend.table import TableLayout, signedness
from nttgen.generator.backend.usage import Usage
from nttgen.generator.errors import InfeasibleError

Place = Register | int  # a park, or a slot's offset from the stack pointer
NEVER = float("inf")
FILL_FROM = 3  # parked constants, from which one block load beats building each


class Costs:
    """What each long-lived value of one lowering would cost away from a register."""

    def __init__(self, usage: Usage, machine: Machine, layout: Layout) -> None:
        self.usage, self.machine, self.layout = usage, machine, layout
        self.counts = usage.lowered.counts
        self.table_pointer = Value()
        timing = machine.timing
        # A load may overlap another, or may stall its user.
        self.load = timing.cycles.get("load", 1) - 0.5 * timing.overlaps_loads
        self.load += 0.1 * timing.load_use_stall
        self.built = {
            k: machine.number(k, k.number, "twiddles") for k in usage.constants if not k.level
        }
        # These change in every run of the body, so that nothing can be prepared for them.
        self.fleeting = [known for known in usage.constants if known.level == len(self.counts)]
        self.lasting = [*usage.variables, *(k for k in usage.constants if k not in self.fleeting)]

    def runs(self, value: Value) -> int:
        return prod(self.counts[: value.level]) if isinstance(value, Known) else 1

    def tabled(self, value: Value) -> bool:
        """Whether the value can be fetched from the table wherever it is used."""
        if not isinstance(value, Known) or value.addressing or value.level != self.usage.deepest:
            return False
        return bool(value.level) or self.layout.twiddles != "immediates"

    def away(self, value: Value, pointer_resident: bool) -> tuple[float, str]:
        """The cycles that a value costs in its best place outside the registers, and that place."""
        fetches = self.usage.fetches[value]
        options = {"stack": fetches * self.load + self.preparation(value) + 1.5 * self.runs(value)}
        if value in self.fleeting:
            options.clear()
        if isinstance(value, Known) and not value.level:
            options["immediate"] = fetches * len(self.built[value])
            if self.layout.twiddles == "immediates" or len(self.built[value]) == 1:
                return options["immediate"], "immediate"
        if self.tabled(value):
            each = self.load + self.machine.timing.wait_states + 1.5 * (not pointer_resident)
            options["table"] = fetches * each + 0.5
            if self.layout.twiddles == "table":
                return options["table"], "table"
        return min((cost, place) for place, cost in options.items())

    def preparation(self, value: Value) -> float:
        """The cycles that bring a constant into a register, each time that it changes."""
        return self.runs(value) * self.load if isinstance(value, Known) else 0

    def ranking(self) -> list[Value]:
        """The values that gain from a register, those that gain most first."""
        gains = {v: self.away(v, True)[0] - self.preparation(v) for v in self.lasting}
        if self.machine.parks:
            gains = {v: min(gain, self.usage.fetches[v]) + gain / 64 for v, gain in gains.items()}
        for cursor in self.usage.lowered.cursors:  # a base fetched just before its use may stall
            gains[cursor.value] *= 1 + self.machine.timing.address_stall
        ranked = sorted((v for v in gains if gains[v] > 0), key=lambda v: -gains[v])
        room = len(self.machine.parks) + max(0, len(self.machine.pool) - self.usage.data_peak - 1)
        read = [v for v in (*self.fleeting, *ranked[room:]) if self.tabled(v)]
        tabled = any(known.level or len(self.built[known]) > 1 for known in self.usage.constants)
        if tabled:
            gains[self.table_pointer] = sum(self.usage.fetches[v] * self.load for v in read)
            gains[self.table_pointer] += 2 * prod(self.counts[: self.usage.deepest])
            ranked.append(self.table_pointer)
        return sorted(ranked, key=lambda v: -gains[v])


class Homes:
    def __init__(self, costs: Costs, resident: Sequence[Value], data_parks: int) -> None:
        self.costs, self.machine, self.usage = costs, costs.machine, costs.usage
        self.pointer = costs.table_pointer
        self.resident = dict.fromkeys(resident)
        self.places: dict[Value, Place] = {}
        self.slot_bytes = 0
        self.in_table: dict[Value, None] = {}  # fetched from there at each use
        self.immediate: set[Value] = set()
        self.table: TableLayout | None = None
        self._fetches: dict[Value, tuple[Code, float]] = {}
        self._choose(len(self.machine.parks) - data_parks)

    def _choose(self, parks: int) -> None:
        costs, usage, mode = self.costs, self.usage, self.costs.layout.twiddles
        away = {
            value: costs.away(value, self.pointer in self.resident)
            for value in (*costs.lasting, *costs.fleeting)
            if value not in self.resident and value is not usage.lowered.result
        }
        gains: dict[Value, float] = {}
        for value in costs.lasting:
            if value in away:
                cost, place = away[value]
                gains[value] = cost - usage.fetches[value] * (1 - 0.2 * self.machine.tests_parked)
                gains[value] -= costs.preparation(value)
                if isinstance(value, Known) and not value.addressing:
                    if (mode, place) in (("table", "table"), ("immediates", "immediate")):
                        gains[value] = 0
                    elif mode == "parked":
                        gains[value] = max(gains[value], 0.1)
        may_have_table = usage.deepest or any(len(code) > 1 for code in costs.built.values())
        if self.pointer not in self.resident and may_have_table:
            gains[self.pointer] = sum(usage.fetches[v] for v in costs.fleeting if v.level)
            gains[self.pointer] += 2 * prod(costs.counts[: usage.deepest])
        ranked = sorted((value for value in gains if gains[value] > 0), key=lambda v: -gains[v])
        parked = dict.fromkeys(ranked[: max(parks, 0)])
        stacked = []
        for value, (_, place) in away.items():
            if value in parked:
                continue
            if place == "stack":
                stacked.append(value)
            elif place == "table":
                self.in_table[value] = None
            else:
                self.immediate.add(value)
        columns = self._lay_out_table(parked)
        if self.table is None:
            self.resident.pop(self.pointer, None)
            parked.pop(self.pointer, None)
        elif self.pointer not in self.resident and self.pointer not in parked:
            stacked.append(self.pointer)
        in_order = dict.fromkeys((*(known for known in columns if known in parked), *parked))
        self.places.update(zip(in_order, self.machine.parks, strict=False))
        self.free_parks = self.machine.parks[len(in_order) :]
        for value in stacked:
            self.places[value] = self.slot_bytes
            self.slot_bytes += self.machine.word

    def _lay_out_table(self, parked: dict[Value, None]) -> list[Known]:
        costs, layout = self.costs, self.costs.layout
        fixed = [k for k in self.usage.constants if not k.level and not k.addressing]
        fills = self.machine.fill(self.pointer, self.machine.parks[:1]) is not None
        fills &= sum(k in parked and len(costs.built[k]) > 1 for k in fixed) >= FILL_FROM
        heading = layout.twiddles != "immediates" and not (
            layout.shared_table and self.usage.deepest
        )

        def is_column(known: Known) -> bool:
            if known.level or known in self.in_table:
                return True
            if known in self.immediate or known.addressing or not heading:
                return False
            return len(costs.built[known]) > 2 or (fills and known in parked)

        columns = [known for known in self.usage.constants if is_column(known)]
        if layout.shared_table:
            columns.sort(key=lambda k: (-k.size, k.values.ravel().tolist()))
        else:
            columns.sort(key=lambda k: (k in self.in_table, -k.size, k not in parked))
        if columns:
            rows = [[k for k in columns if k.level == n] for n in range(self.usage.deepest + 1)]
            self.table = TableLayout(rows, costs.counts)
            fetched = [self.table.offsets[k] for k in columns if k in self.in_table]
            # Where the table pointer stands inside the deepest loop that has a row.
            self.rest = min(fetched, default=self.table.starts[-1])
            if self.usage.deepest == len(costs.counts) > 0:
                self.rest = self.table.starts[-2]
        return columns

    def has(self, value: Value) -> bool:
        """Whether the value has a place outside the registers."""
        return value in self.places or value in self.in_table or value in self.immediate

    def fetch(self, value: Value) -> tuple[Code, float]:
        """Code that brings a value from its place, needing no other free register, and its cost."""
        if value not in self._fetches:
            code = self._fetch(value)
            if isinstance(value, Known):
                code[-1].note = value.name
            loads = sum(instruction.memory is not None for instruction in code)
            self._fetches[value] = code, len(code) + loads * (self.costs.load - 1)
        return self._fetches[value]

    def _fetch(self, value: Value) -> Code:
        machine = self.machine
        data = isinstance(value, Known) and not value.addressing
        if value in self.places:
            return self.read(value, self.places[value], "twiddles" if data else "loops")
        assert isinstance(value, Known)
        if value in self.immediate:
            return (
                self.costs.built[value] if data else machine.number(value, value.number, "memory")
            )
        assert self.table is not None
        base: Value = self.pointer
        code: Code = []
        if base not in self.resident:
            code, base = self.read(value, self.places[base], "twiddles"), value
        return code + self._load_column(value, value, base, self.table.offsets[value] - self.rest)

    def _load_column(self, to: Value, known: Known, base: Value, offset: int) -> Code:
        code: Code = []
        reach = self.machine.reach(known.size)
        if offset not in reach:
            near = reach[-1] // 8 * 8 if offset > 0 else 0
            code = self.machine.advance(to, base, offset - near, "twiddles")
            base, offset = to, near
        memory = Memory(TABLE, offset, known.size)
        return code + self.machine.access(to, base, offset, memory, signedness(known), "twiddles")

    def read(self, to: Value, place: Place, category: str) -> Code:
        if isinstance(place, Register):
            return [self.machine.move(to, place, category)]
        return self._slot(to, place, False, category)

    def write(self, place: Place, value: Value, category: str) -> Code:
        if isinstance(place, Register):
            return [self.machine.move(place, value, category)]
        return self._slot(value, place, True, category)

    def _slot(self, value: Value, offset: int, stores: bool, category: str) -> Code:
        machine = self.machine
        if offset not in machine.reach(machine.word, stack=True):
            raise InfeasibleError("the loop keeps more on the stack than an offset can reach")
        memory = Memory(SLOTS, offset, machine.word, stores)
        return machine.access(value, machine.stack_pointer, offset, memory, True, category)

    def setup(self, level: int) -> Block:
        """The block that brings the constants of one level to their places."""
        code: Code = []
        if level == 0:
            if self.table:
                code.append(Instruction(ADDRESS, (self.pointer,), ()))
            code = [*code, *self.usage.lowered.entry]
        table = self.table
        if table and level <= self.usage.deepest:
            row = [known for known in table.rows[level] if known not in self.in_table]
            position = table.starts[level]
            while row:
                filled = self._fillable(row) if table.offsets[row[0]] == position else []
                block = self.machine.fill(self.pointer, filled) if len(filled) > 1 else None
                if block:
                    code.append(block)
                    row, position = row[len(filled) :], position + 4 * len(filled)
                    continue
                known, loaded = row.pop(0), Value()
                code += self._load_column(
                    loaded, known, self.pointer, table.offsets[known] - position
                )
                code[-1].note = known.name
                code.append(assign(known, loaded, "twiddles"))
            if self.in_table or self.usage.deepest:
                code += self._step(self._inside(level) - position)
        for known in self.usage.constants if level == 0 else ():
            if (
                not known.level
                and known not in self.immediate
                and not (table and known in table.offsets)
            ):
                built = Value()
                code += self.machine.number(built, known.number, "twiddles")
                code[-1].note = known.name
                code.append(assign(known, built, "twiddles"))
        return Block(code, level, prod(self.costs.counts[:level]))

    def _fillable(self, row: Sequence[Known]) -> list[Register]:
        parks: list[Register] = []
        for known in row:
            park = self.places.get(known)
            if known.size != 4 or not isinstance(park, Register):
                break
            if parks and park.number != parks[-1].number + 1:
                break
            parks.append(park)
        return parks

    def _inside(self, level: int) -> int:
        """Where the table pointer stands once the row of this level has been read."""
        assert self.table is not None
        return self.table.starts[level + 1] if level < self.usage.deepest else self.rest

    def table_step(self, level: int) -> Code:
        """Code that moves the table pointer on, at the end of the loop at this level."""
        table, counts = self.table, self.costs.counts
        if table is None or level > self.usage.deepest:
            return []
        position = self._inside(level)
        if level < self.usage.deepest:
            position += counts[level] * table.steps[level + 1]
        return self._step(table.starts[level] + table.steps[level] - position)

    def _step(self, number: int) -> list[Instruction]:
        code = self.machine.advance(self.pointer, self.pointer, number, "twiddles")
        built = self.machine.number(held := Value(), number, "twiddles")
        if len(code) > len(built) + 1:
            return [*built, self.machine.add(self.pointer, self.pointer, held, "twiddles")]
        return code
