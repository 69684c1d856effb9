"""The back end: unroll, address, choose homes, fit, schedule, allocate, price and link."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field

from nttgen.generator.backend.addressing import lowerings
from nttgen.generator.backend.code import CATEGORIES, LoopNest
from nttgen.generator.backend.homes import Costs
from nttgen.generator.backend.interface import Backend, CompiledNest, Cost, Layout
from nttgen.generator.backend.link import LinkedFunction, Pass, general_count, link
from nttgen.generator.backend.listing import Pricer, code_size, written_registers
from nttgen.generator.backend.machine import Machine, NeedsLinkRegisterError
from nttgen.generator.backend.plan import Plan
from nttgen.generator.backend.search import ResidentSearch
from nttgen.generator.backend.spill import CrowdedError
from nttgen.generator.backend.unroll import parks_in_use, unroll
from nttgen.generator.backend.usage import Usage
from nttgen.generator.errors import InfeasibleError

FINALISTS = 6  # plans that a thorough compilation allocates and prices exactly
COMMON_LATENCY = 3  # of real cores' multipliers, which the code hides wherever that is free


@dataclass(frozen=True)
class Compiled(CompiledNest):
    nest: LoopNest
    layout: Layout
    code: Pass
    # The nest compiled thoroughly, by the offset of the function's scratch memory.
    polished: dict[int, Compiled] = field(default_factory=dict, compare=False)


class Compiler(Backend):
    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    @property
    def capacity(self) -> int:
        return len(self.machine.pool) + len(self.machine.parks)

    @property
    def registers(self) -> int:
        return len(self.machine.pool)

    def compile(self, nest: LoopNest, layout: Layout) -> Compiled:
        return _compile(self.machine, nest, layout, 0, thorough=False)

    def link(self, symbol: str, nests: Sequence[CompiledNest]) -> LinkedFunction:
        compiled = [nest for nest in nests if isinstance(nest, Compiled)]
        base = 0
        while True:
            # Scratch memory lies above the nests' own slots, whose number may depend on where it is.
            passes = [self._polished(nest, base).code for nest in compiled]
            function, slot_bytes = link(self.machine, symbol, passes, base)
            if slot_bytes <= base or not any(part.scratch_bytes for part in passes):
                return function
            base = slot_bytes + -slot_bytes % 8

    def _polished(self, quick: Compiled, base: int) -> Compiled:
        """The nest after a longer search, never slower or larger than its price said."""
        base *= bool(quick.code.scratch_bytes)
        if base not in quick.polished:
            limit = None if base else quick
            quick.polished[base] = _compile(
                self.machine, quick.nest, quick.layout, base, True, limit
            )
        return quick.polished[base]


def _compile(
    machine: Machine,
    nest: LoopNest,
    layout: Layout,
    scratch_base: int,
    thorough: bool,
    rival: Compiled | None = None,
) -> Compiled:
    if layout.twiddles == "parked" and not machine.parks:
        raise InfeasibleError(f"{machine.core.name} has no registers to park twiddles in")
    if not machine.lent and (lent := parks_in_use(nest, machine.word)):
        machine = machine.lending(lent)
    unrolled = unroll(nest, layout.unroll, machine)
    searches = [
        ResidentSearch(Costs(Usage(lowered), machine, layout))
        for lowered in lowerings(unrolled, machine, scratch_base)
    ]
    for search in searches:
        search.climb()
        if thorough:
            search.explore()
    plans = sorted((p for search in searches for p in search.plans()), key=lambda p: p.estimate)
    found: list[Compiled] = []
    for plan in plans:
        try:
            if thorough and machine.hides_latency and not found:
                interleaved = Plan(plan.costs, list(plan.homes.resident), COMMON_LATENCY)
                found.append(_finished(interleaved, nest, layout))
            found.append(_finished(plan, nest, layout))
        except CrowdedError:
            continue
        except NeedsLinkRegisterError:
            narrower = copy(machine)
            narrower.parks = [park for park in machine.parks if park is not machine.link]
            return _compile(narrower, nest, layout, scratch_base, thorough, rival)
        if len(found) >= (FINALISTS if thorough else 1):
            break
    if rival:
        found = [*(other for other in found if other.cost.bytes <= rival.cost.bytes), rival]
    if not found:
        raise _refusal(machine, searches[0])
    return min(found, key=lambda compiled: (compiled.cost.cycles, compiled.cost.bytes))


def _finished(plan: Plan, nest: LoopNest, layout: Layout) -> Compiled:
    machine, lowered, table = plan.machine, plan.lowered, plan.homes.table
    items = plan.allocate()
    written = written_registers(items)
    moved: dict[int, int | None] = {
        number: None for number, argument in enumerate(machine.arguments) if argument in written
    }
    for cursor in lowered.cursors if lowered.exact_ends else ():
        number = cursor.pointer.argument
        if number >= 0 and plan.registers.get(cursor.value) is machine.arguments[number]:
            moved[number] = cursor.position
    code = Pass(
        nest.comment, items, table, layout.shared_table, sorted(lowered.incoming), moved, written,
        plan.slot_bytes, lowered.scratch_bytes, lowered.result is not None,
    )  # fmt: skip
    price = Pricer(machine.timing, machine.stack_pointer).price(items)
    cost = Cost(
        {category: price.cycles[category] for category in CATEGORIES},
        price.instructions,
        code_size(items),
        table.size if table else 0,
        plan.slot_bytes + lowered.scratch_bytes,
        general_count(written - {machine.stack_pointer}),
    )
    return Compiled(cost, nest, layout, code)


def _refusal(machine: Machine, search: ResidentSearch) -> InfeasibleError:
    costs = search.costs
    if costs.layout.twiddles == "registers" and any(search.tried.values()):
        return InfeasibleError("the twiddles do not all fit in registers; merge fewer layers")
    available = len(machine.pool) + len(machine.parks)
    needed = max(costs.usage.peak(set()), available + 1)
    if len(machine.pool) < 4:
        available = len(machine.pool)
        needed = max(min(costs.usage.peak(set()), 4), available + 1)
    return InfeasibleError(
        f"the loop needs at least {needed} registers and may use {available}; "
        "merge fewer layers or allow more registers"
    )
