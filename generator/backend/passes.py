"""The back end's passes, in order. `link` then joins the nests into a function."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from nttgen.generator.backend.allocation import Allocation
from nttgen.generator.backend.blocks import Fitted
from nttgen.generator.backend.colour import Coloured, colour
from nttgen.generator.backend.hazards import hazards
from nttgen.generator.backend.instruction import ADDRESS, MachineInstruction, Register, Value
from nttgen.generator.backend.link import AllocatedNest, general_count
from nttgen.generator.backend.listing import CycleCounter, Item, code_size, written_registers
from nttgen.generator.backend.locations import CrowdedError
from nttgen.generator.backend.machine import Code, TargetMachine
from nttgen.generator.backend.schedule import Tactic, schedule
from nttgen.generator.backend.unroll import Unrolled, unroll
from nttgen.generator.backend.usage import flags_read
from nttgen.generator.ir.backend import CompiledNest, Cost, Layout
from nttgen.generator.ir.code import CATEGORIES, LoopNest

# What `printer` can show: the nest as given, and what each pass leaves.
STAGES = ("source", "unroll", "address", "fit", "schedule", "colour", "close")


@dataclass(frozen=True)
class Compiled(CompiledNest):
    nest: LoopNest
    layout: Layout
    code: AllocatedNest
    hidden: int = 0  # the multiplier latency that it spends bytes to hide


def run_passes(
    machine: TargetMachine,
    nest: LoopNest,
    layout: Layout,
    locate: Callable[[Unrolled], list[Allocation]],
    wanted: Mapping[Tactic, int],
) -> list[Compiled]:
    """`locate` searches over addressing and fitting, and gives the most promising choice first.

    `wanted` says how many results to finish with each tactic of scheduling.
    """
    unrolled = unroll(nest, layout.unroll, machine)
    allocations = locate(unrolled)

    def results(tactic: Tactic) -> Iterator[Compiled]:
        for allocation in allocations:
            with suppress(CrowdedError):
                lowered = allocation.lowered  # each access has its base and offset
                fitted = allocation.blocks  # each value has its location, fetches and evictions
                scheduled, in_use = schedule(allocation, tactic)
                registers, order = allocation.registers(in_use)
                coloured = [colour(block, registers, order, machine) for block in scheduled]
                items = _close(allocation, scheduled, coloured)
                left = (nest, unrolled, lowered, fitted, scheduled, coloured, items)
                stages = dict(zip(STAGES, left, strict=True)) if machine.keeps_stages else {}
                found = _priced(allocation, registers, items, nest, layout, stages)
                yield replace(found, hidden=tactic.latency * layout.interleave)

    return [found for tactic, count in wanted.items() for found in islice(results(tactic), count)]


def _close(
    allocation: Allocation, scheduled: Sequence[Fitted], coloured: Sequence[Coloured]
) -> Sequence[Item]:
    """Let the machine improve each block, close the loops and choose the encodings."""
    machine, lowered = allocation.machine, allocation.lowered
    keeps_flags = allocation.costs.usage.reads_flags
    for fitted in scheduled if keeps_flags else ():
        _check_flags(fitted)

    def finished(index: int) -> Code:
        return machine.finish(coloured[index].code, keeps_flags)

    items: list[Item] = [*finished(allocation.body_index - 1), *finished(allocation.body_index)]
    for level in reversed(range(len(lowered.counts))):
        end = len(coloured) - 2 - level
        test = coloured[end].test
        assert test is not None
        loop = machine.close_loop(lowered.counts[level], str(level + 1), items, *test)
        loop = replace(loop, counted=not lowered.open_ended[level])
        items = [*finished(2 * level), *finished(2 * level + 1), loop, *finished(end + 1)]
    for place, item in enumerate(items):
        if isinstance(item, MachineInstruction) and item.form is ADDRESS:
            items[place : place + 1] = machine.address(item.writes[0])
            break
    return machine.align(items)


def _check_flags(fitted: Fitted) -> None:
    """Refuse code in which a fetch or an address has come between a flag and its reader."""
    setter: dict[str, str] = {}
    for instruction in fitted.code:
        for flag in flags_read(instruction.form):
            if flag in "NZCV" and setter.get(flag) not in ("arithmetic", "reductions"):
                raise CrowdedError
        setter.update(dict.fromkeys(instruction.form.implicit_writes, instruction.category))


def _priced(
    allocation: Allocation,
    registers: Mapping[Value, Register],
    items: Sequence[Item],
    nest: LoopNest,
    layout: Layout,
    stages: Mapping[str, object],
) -> Compiled:
    machine, lowered, table = allocation.machine, allocation.lowered, allocation.locations.table
    written = written_registers(items)
    moved: dict[int, int | None] = {
        number: None for number, argument in enumerate(machine.arguments) if argument in written
    }
    for cursor in lowered.cursors if lowered.exact_ends else ():
        number = cursor.pointer.argument
        if number >= 0 and registers.get(cursor.value) is machine.arguments[number]:
            moved[number] = cursor.position
    code = AllocatedNest(
        nest.comment, items, table, layout.shared_table, sorted(lowered.incoming), moved, written,
        allocation.slot_bytes, lowered.scratch_bytes, lowered.result is not None, stages,
    )  # fmt: skip
    price = CycleCounter(machine.timing, machine.stack_pointer).price(items)
    cost = Cost(
        {category: price.cycles[category] for category in CATEGORIES},
        price.instructions,
        code_size(items),
        table.size if table else 0,
        allocation.slot_bytes + lowered.scratch_bytes,
        general_count(written - {machine.stack_pointer}),
        hazards(items) if machine.timing.overlaps_loads else 0,
    )
    return Compiled(cost, nest, layout, code)
