"""One way to compile a nest: its residents chosen, and its blocks fitted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from nttgen.generator.backend.blocks import Block, Fitted
from nttgen.generator.backend.costs import Costs
from nttgen.generator.backend.instruction import Known, Register, Value
from nttgen.generator.backend.locations import CrowdedError, Locations
from nttgen.generator.backend.schedule import Scheduler, rough_cycles
from nttgen.generator.backend.spill import fit
from nttgen.generator.errors import InfeasibleError

WORTH_SCHEDULING = 40  # executed instructions, from which an estimate gathers a block's loads


class Allocation:
    """Raises `CrowdedError` if the blocks do not fit beside these residents."""

    def __init__(self, costs: Costs, resident: Sequence[Value]) -> None:
        self.costs, self.machine = costs, costs.machine
        self.lowered = costs.usage.lowered
        self.incoming = {v: self.machine.arguments[n] for n, v in self.lowered.incoming.items()}
        shortfall = costs.usage.peak(set(resident)) + len(resident) - len(self.machine.pool)
        parks = len(self.machine.parks)
        if len(resident) >= len(self.machine.pool) or (
            shortfall > parks and not costs.layout.spill
        ):
            raise CrowdedError
        # Data comes first for the parks. A tied operand's copy, or an outer block, may need more.
        for data_parks in dict.fromkeys(
            min(max(shortfall, 0) + more, parks) for more in (0, 1, 3, parks)
        ):
            try:
                self.locations = Locations(costs, resident, data_parks)
                self.blocks = self._fit()
                break
            except CrowdedError:
                if data_parks == parks:
                    raise
        self.estimate = sum(fitted.block.runs * self._estimate(fitted) for fitted in self.blocks)
        self.slot_bytes = max(fitted.slot_bytes for fitted in self.blocks)

    def _fit(self) -> list[Fitted]:
        lowered, locations, usage = self.lowered, self.locations, self.costs.usage
        depth = len(lowered.counts)
        blocks: list[Block] = []
        for level in range(depth + 1):
            blocks += [locations.setup(level), *lowered.openings[level : level + 1]]
        self.body_index = len(blocks)
        blocks += [lowered.body, *reversed(lowered.closings)]

        first: dict[Value, int] = {}
        last: dict[Value, float] = {}
        for index, block in enumerate(blocks):
            reads = usage.reads.get(id(block), set())
            if not reads.isdisjoint(locations.in_table):
                last[locations.pointer] = index
            last.update(dict.fromkeys(reads, index))
            first.update({v: index for v in usage.writes.get(id(block), ()) if v not in first})
            if block.test and (step := locations.table_step(block.depth)):
                blocks[index] = replace(block, code=block.code + step)
                last[locations.pointer] = index
        for level in range(depth + 1):
            for instruction in blocks[2 * level].code:
                if locations.pointer in instruction.reads:
                    last[locations.pointer] = max(last.get(locations.pointer, 0), 2 * level)
                for value in instruction.writes:
                    if value is locations.pointer or value in usage.variables:
                        first[value] = min(first.get(value, 2 * level), 2 * level)
        first.update(
            {
                k: 2 * k.level
                for k in usage.constants
                if k in locations.resident or k in locations.places
            }
        )
        for value, start in first.items():
            # A value from outside a loop lives round it.
            level = start // 2 + 1
            end = len(blocks) - 1 - level
            if (
                start < self.body_index
                and level <= depth
                and 2 * level <= last.get(value, -1) <= end
            ):
                last[value] = end + 0.5
        for cursor in lowered.cursors if lowered.exact_ends else ():
            if cursor.value in locations.resident:
                last[cursor.value] = len(blocks)
        if lowered.result:
            last[lowered.result] = len(blocks)

        fitted: dict[int, Fitted] = {}
        for index in sorted(range(len(blocks)), key=lambda index: index != self.body_index):
            live_in = {v for v, start in first.items() if start < index <= last.get(v, -1)}
            live_out = {v for v, start in first.items() if start <= index < last.get(v, -1)}
            incoming = self.incoming if index == 0 else {}
            fitted[index] = fit(
                blocks[index], locations, live_in, live_out, incoming, index == self.body_index
            )
        return [fitted[index] for index in range(len(blocks))]

    def _estimate(self, fitted: Fitted) -> float:
        """About the cycles of a block. Most stalls can be filled later, so none is counted."""
        code = fitted.code
        if not code:
            return 0
        if self.machine.timing.overlaps_loads and fitted.block.runs * len(code) > WORTH_SCHEDULING:
            scheduler = Scheduler(fitted, self.machine, self.costs.usage.reads_flags)
            scheduler.gather_loads()
            code = scheduler.code
        return rough_cycles(code, self.machine)

    def registers(self, in_use: int) -> tuple[dict[Value, Register], list[Register]]:
        """The residents' registers, and the order in which to take registers for the rest."""
        pool, lowered = self.machine.pool, self.lowered
        locations: dict[Value, Register] = {}
        passed = {cursor.value: cursor.pointer.argument for cursor in reversed(lowered.cursors)}
        for value in self.locations.resident:
            if passed.get(value, -1) >= 0:
                arrival = self.machine.arguments[passed[value]]
                if arrival in pool and arrival not in locations.values():
                    locations[value] = arrival
        unused = [r for r in pool if r not in locations.values()]
        count = max(in_use, len(self.locations.resident)) - len(locations)
        # Pointers and data take the registers that have the short encodings.
        free = sorted(unused[:count], key=self.machine.encoding_rank)
        for value in self.locations.resident:
            if value not in locations:
                low = value in passed or value is self.locations.pointer or value in lowered.carried
                locations[value] = free.pop(0 if low else -1)
        order = [*free, *locations.values(), *unused[count:]]
        if lowered.result:
            if self.machine.result not in pool:
                name = self.machine.isa.registers[self.machine.result.number]
                raise InfeasibleError(f"the result goes in {name}, which may not be written")
            locations[lowered.result] = self.machine.result
        return locations | self.incoming, order

    def resident_constants(self) -> bool:
        """Whether every constant that lasts through the innermost loop has a register."""
        needed = self.costs.usage.reads[id(self.lowered.body)]
        lasting = (v for v in self.costs.lasting if isinstance(v, Known) and not v.addressing)
        return all(value in self.locations.resident for value in lasting if value in needed)
