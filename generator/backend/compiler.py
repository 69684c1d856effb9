"""The back end: unroll, address, choose homes, fit, schedule, allocate, price and link."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from itertools import islice
from weakref import WeakKeyDictionary

from nttgen.generator.backend.addressing import Way, lowerings
from nttgen.generator.backend.code import CATEGORIES, Body, LoopNest
from nttgen.generator.backend.interface import Backend, CompiledNest, Cost, Layout
from nttgen.generator.backend.link import LinkedFunction, Pass, general_count, link
from nttgen.generator.backend.listing import Pricer, code_size, written_registers
from nttgen.generator.backend.machine import Machine, NeedsLinkRegisterError
from nttgen.generator.backend.plan import Plan
from nttgen.generator.backend.search import Residents, Search
from nttgen.generator.backend.spill import CrowdedError
from nttgen.generator.backend.unroll import Unrolled, parks_in_use, unroll
from nttgen.generator.errors import InfeasibleError

Choice = tuple[Way, int]  # with the number of residents
FINALISTS = 4  # plans that a thorough compilation allocates and prices exactly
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
        self._examples: WeakKeyDictionary[Body, dict[Hashable, list[tuple[int, Way, int]]]]
        self._examples = WeakKeyDictionary()

    @property
    def capacity(self) -> int:
        return len(self.machine.pool) + len(self.machine.parks)

    @property
    def registers(self) -> int:
        return len(self.machine.pool)

    def compile(self, nest: LoopNest, layout: Layout) -> Compiled:
        return self._compile(self.machine, nest, layout)

    def link(self, symbol: str, nests: Sequence[CompiledNest]) -> LinkedFunction:
        compiled = [nest for nest in nests if isinstance(nest, Compiled)]
        base = 0
        while True:
            # Scratch memory lies above the nests' own slots, whose number may depend on where.
            passes = [self._polished(nest, base).code for nest in compiled]
            function, slot_bytes = link(self.machine, symbol, passes, base)
            if slot_bytes <= base or not any(part.scratch_bytes for part in passes):
                return function
            base = slot_bytes + -slot_bytes % 8

    def _polished(self, quick: Compiled, base: int) -> Compiled:
        """The nest after a longer search, never slower or larger than its price said."""
        base *= bool(quick.code.scratch_bytes)
        if base not in quick.polished:
            found = self._compile(self.machine, quick.nest, quick.layout, base, quick)
            quick.polished[base] = found
        return quick.polished[base]

    def _compile(
        self,
        machine: Machine,
        nest: LoopNest,
        layout: Layout,
        scratch_base: int = 0,
        quick: Compiled | None = None,
    ) -> Compiled:
        """Thoroughly, if the `quick` result is given."""
        if layout.twiddles == "parked" and not machine.parks:
            raise InfeasibleError(f"{machine.core.name} has no registers to park twiddles in")
        if not machine.lent and (lent := parks_in_use(nest, machine.word)):
            machine = machine.lending(lent)
        unrolled = unroll(nest, layout.unroll, machine)
        example = None if quick else self._example(machine, unrolled, layout)
        if example:
            search = Search(lowerings(unrolled, machine, 0, example[0]), machine, layout)
            search.follow(example[1])
        if not example or not search.plans():
            search = Search(lowerings(unrolled, machine, scratch_base), machine, layout)
            search.run(thorough=quick is not None)
        try:
            found = list(
                islice(_allocations(search, nest, quick is not None), FINALISTS if quick else 1)
            )
        except NeedsLinkRegisterError:
            narrower = copy(machine)
            narrower.parks = [park for park in machine.parks if park is not machine.link]
            return self._compile(narrower, nest, layout, scratch_base, quick)
        if quick and not scratch_base:
            found = [*(other for other in found if other.cost.bytes <= quick.cost.bytes), quick]
        if not found:
            raise _refusal(machine, search.ways[0])
        return min(found, key=lambda compiled: (compiled.cost.cycles, compiled.cost.bytes))

    def _example(self, machine: Machine, unrolled: Unrolled, layout: Layout) -> Choice | None:
        """What is best for two copies of a body serves for more, while the same loops are left."""
        nest = unrolled.nest
        if layout.unroll <= 2 or layout.unroll % 2:
            return None
        known = self._examples.setdefault(nest.body, {})
        key = (
            layout.twiddles,
            layout.shared_table,
            layout.spill,
            len(machine.parks),
            *nest.steps.items(),
        )
        if key not in known:
            smaller = unroll(nest, 2, machine)
            search = Search(lowerings(smaller, machine, 0), machine, layout)
            search.run(thorough=False)
            plans = search.plans()[:1]
            known[key] = [
                (len(smaller.counts), p.lowered.way, len(p.homes.resident)) for p in plans
            ]
        return next(
            ((way, n) for loops, way, n in known[key] if loops == len(unrolled.counts)), None
        )


def _allocations(search: Search, nest: LoopNest, interleaves: bool) -> Iterator[Compiled]:
    for plan in search.plans():
        latencies = (COMMON_LATENCY, 0) if interleaves and plan.machine.hides_latency else (0,)
        for latency in latencies:
            with suppress(CrowdedError):
                yield finished(plan, nest, plan.costs.layout, latency)


def finished(plan: Plan, nest: LoopNest, layout: Layout, latency: int = 0) -> Compiled:
    """Allocate a plan and price it."""
    machine, lowered, table = plan.machine, plan.lowered, plan.homes.table
    items = plan.allocate(latency)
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


def _refusal(machine: Machine, search: Residents) -> InfeasibleError:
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
