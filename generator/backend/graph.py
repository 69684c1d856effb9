"""What constrains the order of a fitted block: dependencies, and the registers in use."""

from __future__ import annotations

from collections.abc import Hashable

from nttgen.generator.backend.blocks import Fitted
from nttgen.generator.backend.instruction import MachineInstruction, Value, ties
from nttgen.generator.backend.listing import timing_step
from nttgen.generator.backend.machine import TargetMachine

WINDOW = 28  # no instruction passes one that stands further before it


def touched(instruction: MachineInstruction, flags: bool) -> tuple[list[Hashable], list[Hashable]]:
    """What it reads, and what it overwrites. `flags` says that these count."""
    form = instruction.form
    reads: list[Hashable] = [*instruction.reads]
    writes: list[Hashable] = [*instruction.written()]
    writes += [instruction.sources[place] for place in ties(form).values()]
    if flags:
        reads += form.implicit_reads
        writes += form.implicit_writes
    return reads, writes


def gaps(first: int, last: int) -> int:
    """One more register in use before each of these instructions; see `Graph.pressure`."""
    return ((1 << 8 * (last + 1 - first)) - 1) // 255 << 8 * first


class Graph:
    """Instructions go by their place in the block, and sets of them are bit masks."""

    def __init__(self, fitted: Fitted, machine: TargetMachine, keeps_flags: bool) -> None:
        code = self.code = fitted.code
        self.steps = [timing_step(each, False, machine.stack_pointer) for each in code]
        self.needs = [0] * len(code)  # those that must come first
        self.feeds: list[dict[int, int]] = [{} for _ in code]  # the least cycles to each follower
        self._link(machine, keeps_flags)
        self.results = [0] * len(code)  # the registers that each takes
        self.sources: list[list[int]] = [[] for _ in code]  # all readers, for each value it reads
        # A byte for each instruction, whose top bit says that too many registers are in use before
        # it. So one sum moves an instruction, and one `&` tells whether the block still fits.
        self.pressure = self._count(fitted, machine)
        self.overflow = 128 * gaps(0, len(code))

    def _link(self, machine: TargetMachine, keeps_flags: bool) -> None:
        writer: dict[Hashable, int] = {}
        readers: dict[Hashable, list[int]] = {}
        accesses: list[int] = []
        for place, instruction in enumerate(self.code):
            reads, writes = touched(instruction, keeps_flags)
            delays: dict[int, int] = {}
            for value in writes:
                delays.update(dict.fromkeys(readers.get(value, ()), 0))
                if value in writer:
                    delays[writer[value]] = 0
            if memory := instruction.memory:
                for other in reversed(accesses):
                    if other < place - WINDOW:
                        break
                    if (earlier := self.code[other].memory) and memory.conflicts(earlier):
                        delays[other] = 0
                accesses.append(place)
            for value in reads:
                if (maker := writer.get(value)) is not None:
                    delay = machine.timing.delay(self.steps[maker], self.steps[place], value)
                    delays[maker] = max(delays.get(maker, 0), delay)
                readers.setdefault(value, []).append(place)
            for value in writes:
                writer[value], readers[value] = place, []
            for other, delay in delays.items():
                self.needs[place] |= 1 << other
                self.feeds[other][place] = delay

    def _count(self, fitted: Fitted, machine: TargetMachine) -> int:
        fixed, count = fitted.pinned | machine.physical, len(self.code)
        later = {value: [count] for value in fitted.live_out if value not in fixed}
        live = [len(later)]
        lives: list[list[int]] = []
        for place in reversed(range(count)):
            instruction = self.code[place]
            for value in instruction.writes:
                if value in later:
                    lives.append(later.pop(value))
                elif value not in fixed:  # never read, but it takes a register for a moment
                    live[-1] += 1
                self.results[place] += value not in fixed
            read: dict[Value, None] = dict.fromkeys(instruction.reads)
            for value in read:
                if value not in fixed:
                    later.setdefault(value, []).append(place)
            live.append(len(later))
        for readers in (*lives, *later.values()):
            if readers[0] < count:  # it ends within the block
                mask = sum(1 << place for place in readers)
                for place in readers:
                    self.sources[place].append(mask)
        self.capacity = max(fitted.capacity, *live)
        return int.from_bytes(
            bytes(127 - self.capacity + used for used in reversed(live)), "little"
        )

    def hoisted(self, pressure: int, done: int, first: int, place: int) -> int:
        """The pressure once `place` goes before `first`, the earliest that is not `done`."""
        if place == first:
            return pressure
        pressure += self.results[place] * gaps(first, place)
        for readers in self.sources[place]:
            left = readers & ~done
            if left >> place == 1:  # its last reader moves, so the value ends sooner
                pressure -= gaps(max((left ^ 1 << place).bit_length(), first), place)
        return pressure

    def in_use(self, pressure: int, place: int) -> int:
        return (pressure >> 8 * place & 255) - 127 + self.capacity
