"""Reorders a block for the core's pipeline, within the registers that it may use.

The given order is kept, except that a later instruction is pulled forward where that saves a cycle:
a load that joins a run of loads, or anything that fills a stall.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import takewhile
from operator import is_not
from typing import NamedTuple, Protocol

from nttgen.generator.backend.blocks import Fitted
from nttgen.generator.backend.costs import Costs
from nttgen.generator.backend.graph import Graph
from nttgen.generator.backend.hazards import hazards, loads_after_store
from nttgen.generator.backend.instruction import MachineInstruction, Value
from nttgen.generator.backend.list_schedule import list_schedule
from nttgen.generator.backend.listing import address_reads, timing_step
from nttgen.generator.backend.machine import Code, TargetMachine
from nttgen.generator.backend.order import Order
from nttgen.isa_models.timing import MEMORY, MULTIPLIES

QUICK_WIDTH, THOROUGH_WIDTH = 3, 24
MOST_RESTARTS = 32  # each looks over the whole block again
FILLER_WINDOW = 24  # how far ahead to look for an instruction that fills a stall


class Blocks(Protocol):
    blocks: list[Fitted]
    body_index: int
    costs: Costs


class Tactic(NamedTuple):
    latency: int  # of a multiplier that is slower than the model's, to hide where that is free
    width: int  # of `list_schedule`, where the machine `needs_list_schedule`
    parts_accesses: bool = False  # keeps loads from following stores, where that is free


def schedule(allocation: Blocks, tactic: Tactic) -> tuple[list[Fitted], int]:
    """The blocks in their final order, and the registers that the body then takes."""
    machine, keeps_flags = allocation.costs.machine, allocation.costs.usage.reads_flags
    scheduled, in_use = [], 0
    for index, fitted in enumerate(allocation.blocks):
        is_body = index == allocation.body_index
        if machine.needs_list_schedule:
            graph = Graph(fitted, machine, keeps_flags)
            code, peak = list_schedule(graph, machine.timing, tactic.width)
        else:
            scheduler = Scheduler(fitted, machine, keeps_flags)
            scheduler.run(tactic.latency, is_body)
            if tactic.parts_accesses:
                scheduler.part_loads_from_stores()
            code, peak = scheduler.code, scheduler.peak
        scheduled.append(replace(fitted, code=code))
        if is_body:
            in_use = len(fitted.pinned) + peak
    return scheduled, in_use


class Scheduler(Order):
    def run(self, latency: int, is_body: bool) -> None:
        capacity = self.capacity
        self.gather_loads()
        if is_body:
            self.choose_head()
        if latency:
            self.capacity = min(capacity, self.peak + latency)
            self.fill_stalls(latency)
            self.capacity = capacity
        self.fill_stalls(self.timing.multiplier_latency)

    def gather_loads(self) -> None:
        if self.timing.overlaps_loads:
            self._gather_loads(lambda first, later: later.form.timing == "load")
        elif self.machine.merges_loads:
            self._gather_loads(_next_word)

    def choose_head(self) -> None:
        """Start a loop with the two of its first loads that make the branch to it quickest."""
        if self.timing.refill_limit:
            loads = sum(1 for _ in takewhile(lambda i: i.form.timing == "load", self.code))
            for place in range(min(loads, 2)):
                if not self.machine.leads_loop(self.code[place]):
                    self._pull(place, lambda i: not self.machine.leads_loop(i), 1, loads - place)

    def part_loads_from_stores(self) -> None:
        """Within the registers that are in use already, and at no cost in the model."""
        self.capacity = self.peak
        for place in range(1, len(self.code)):
            if not loads_after_store(*self.code[place - 1 : place + 1]):
                continue
            near = slice(max(0, place - FILLER_WINDOW), place + FILLER_WINDOW + 2)
            kept, before = self._saved(), self._price(near)
            for mend in (self._interpose, self._sink_last_store, self._sink_stores):
                mend(place)
                cycles, patterns = self._price(near)
                if cycles <= before[0] and patterns < before[1]:
                    break
                self._restore(kept)

    def _price(self, part: slice) -> tuple[int, int]:
        code, stack = self.code[part], self.machine.stack_pointer
        return self.timing.price(timing_step(i, False, stack) for i in code), hazards(code)

    def _interpose(self, place: int) -> None:
        self._pull(place, lambda later: later.memory is not None, 1, FILLER_WINDOW)

    def _first_store(self, place: int) -> int:
        while place and self.code[place - 1].form.timing == "store":
            place -= 1
        return place

    def _sink_last_store(self, place: int) -> None:
        """Put the stores that need not wait for it before the last operation, and sink the rest."""
        first = self._first_store(place)
        while first and self._pull(
            first - 1, lambda i: i.form.timing != "store", 1, place - first + 1
        ):
            first += 1
        self._sink_stores(place)

    def _sink_stores(self, place: int) -> None:
        """Behind the loads that follow them, where they cost as little."""
        first = self._first_store(place)
        while place < len(self.code) and self.code[place].form.timing == "load":
            if not self._pull(first, partial(is_not, self.code[place]), 1, place - first + 1):
                return
            first, place = first + 1, place + 1

    def _gather_loads(
        self, joins: Callable[[MachineInstruction, MachineInstruction], bool]
    ) -> None:
        code = self.code
        for place in range(1, len(code)):
            last = code[place - 1]
            if last.form.timing == "load":

                def waits(later: MachineInstruction, last: MachineInstruction = last) -> int:
                    return not joins(last, later) or last.writes[0] in later.reads

                if waits(code[place]):
                    self._pull(place, waits, 1, len(code), grows=True)

    def fill_stalls(self, latency: int) -> None:
        """`latency` is the multiplier's."""
        if self.timing.address_stall:
            self._fill_address_stalls()
        elif self.timing.load_use_stall:
            delays = dict.fromkeys(MULTIPLIES, latency) | {"load": 1 + self.timing.load_use_stall}
            self._fill_use_stalls(delays)
            if latency > 1:
                self._start_earlier(delays)

    def _fill_address_stalls(self) -> None:
        code = self.code
        for place in range(1, len(code)):

            def waits(later: MachineInstruction, last: MachineInstruction = code[place - 1]) -> int:
                return last.form.timing not in MEMORY and any(
                    value in last.writes for value in address_reads(later)
                )

            stalls = code[place].memory and waits(code[place])
            if stalls and not self._pull(place, waits, 1, FILLER_WINDOW):
                self._load_earlier(place)

    def _fill_use_stalls(self, delays: dict[str, int]) -> None:
        code = self.code
        ready: dict[Value, int] = {}  # when each slow result can be used
        now = 0

        def wait(instruction: MachineInstruction) -> int:
            latest = now
            for value in instruction.reads:
                if ready.get(value, 0) > latest:
                    latest = ready[value]
            return latest - now

        for place in range(len(code)):
            stall = wait(code[place])
            if stall and self._pull(place, wait, stall, FILLER_WINDOW):
                stall = wait(code[place])
            elif stall and self._load_earlier(place):
                stall = 0
            now += stall
            for value in code[place].writes:
                ready[value] = now + delays.get(code[place].form.timing, 1)
            now += 1

    def _start_earlier(self, delays: dict[str, int]) -> None:
        """Where nothing later could fill a stall, as at the end, start what it waits for sooner."""
        stalls, done = _stalls(self.code, delays), 0
        for _ in range(MOST_RESTARTS):
            if done >= len(stalls):
                return
            place, cycles = stalls[done]
            kept = self._saved()
            distance = min(cycles, place)
            if self._pull(place - distance, partial(is_not, self.code[place]), 1, distance + 1):
                fewer = _stalls(self.code, delays)
                if sum(cycles for _, cycles in fewer) < sum(cycles for _, cycles in stalls):
                    stalls = fewer
                    continue
                self._restore(kept)
            done += 1

    def _load_earlier(self, place: int) -> bool:
        """Exchange the two instructions before this one, if that ends its wait for the second."""
        if place < 2:
            return False
        first, second, user = self.code[place - 2 : place + 1]
        if first.form.timing == "load" and first.writes[0] in user.reads:
            return False
        if self.timing.address_stall:
            if second.form.timing in MEMORY or first.form.timing in MEMORY:
                return False
            if not set(first.writes).isdisjoint(user.reads):
                return False
        elif second.form.timing != "load":
            return False
        return self._pull(place - 2, lambda later: later is not second, 1, 2)


def _stalls(code: Code, delays: dict[str, int]) -> list[tuple[int, int]]:
    """For each stall, the place of the instruction that is waited for, and the cycles lost."""
    ready: dict[Value, tuple[int, int]] = {}  # when, and from which place
    found, now = [], 0
    for place, instruction in enumerate(code):
        time, maker = max((ready.get(value, (0, 0)) for value in instruction.reads), default=(0, 0))
        if time > now:
            found.append((maker, time - now))
            now = time
        for value in instruction.writes:
            ready[value] = now + delays.get(instruction.form.timing, 1), place
        now += 1
    return found


def rough_cycles(code: Code, machine: TargetMachine) -> float:
    """The cycles of a block, without its stalls."""
    timing = machine.timing
    cycles, load = 0.0, None
    for instruction in code:
        kind = instruction.form.timing
        cycles += timing.cycles.get(kind, 1)
        if kind == "load":
            if load and timing.overlaps_loads:
                cycles -= load.writes[0] not in instruction.reads
            elif load and machine.merges_loads:
                cycles -= _next_word(load, instruction)
            cycles += timing.wait_states * (instruction.category == "twiddles")
        elif kind == "multiple":
            cycles += len(instruction.written()) - 1
        elif instruction.form.extension == "fpu":
            cycles += machine.park_cycles - 1
        load = instruction if kind == "load" else None
    return cycles


def _next_word(first: MachineInstruction, later: MachineInstruction) -> bool:
    a, b = first.memory, later.memory
    return (
        later.form.timing == "load"
        and a is not None
        and b is not None
        and a.size == b.size == 4
        and (a.space, a.start + 4) == (b.space, b.start)
        and first.reads == later.reads
    )
