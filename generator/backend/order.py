"""A block's instructions, and moves among them that keep its meaning and its registers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from nttgen.generator.backend.blocks import Fitted
from nttgen.generator.backend.graph import touched
from nttgen.generator.backend.instruction import MachineInstruction, Register, Value
from nttgen.generator.backend.machine import Code, TargetMachine


class Order:
    def __init__(self, fitted: Fitted, machine: TargetMachine, keeps_flags: bool) -> None:
        self.machine, self.timing, self.capacity = machine, machine.timing, fitted.capacity
        self.code = list(fitted.code)
        self.keeps_flags = keeps_flags
        pinned = fitted.pinned
        live = {v for v in fitted.live_out if v not in pinned and type(v) is not Register}
        self.live = [len(live)]  # the registers in use before each instruction, and at the end
        self.ending: list[Sequence[Value]] = []  # the sources that each instruction frees
        self.starting: list[int] = []  # the registers that its results take
        # Results that nothing reads. They count in `live` straight after their instruction.
        self.unread: Counter[MachineInstruction] = Counter()
        fixed = pinned | machine.physical
        for instruction in reversed(self.code):
            starting = 0
            for value in instruction.writes:
                if value in live:
                    live.remove(value)
                    starting += 1
                elif value not in fixed:
                    self.unread[instruction] += 1
                    self.live[-1] += 1
                    starting += 1
            ending = []
            for value in instruction.reads:
                if value not in live and value not in fixed:
                    live.add(value)
                    ending.append(value)
            self.live.append(len(live))
            self.ending.append(ending)
            self.starting.append(starting)
        for column in (self.live, self.ending, self.starting):
            column.reverse()

    @property
    def peak(self) -> int:
        return max(self.live)

    def _saved(self) -> tuple[Any, ...]:
        return list(self.code), list(self.live), list(self.ending), list(self.starting)

    def _restore(self, kept: tuple[Any, ...]) -> None:
        self.code, self.live, self.ending, self.starting = map(list, kept)

    def _pull(
        self,
        place: int,
        wait: Callable[[MachineInstruction], int],
        worst: int,
        window: int,
        grows: bool = False,
    ) -> bool:
        """Move here the first later instruction that waits least, if less than `worst`."""
        code, live = self.code, self.live
        read: set[object] = set()
        written: set[object] = set()
        accesses: list[MachineInstruction] = []
        most = 0
        best: tuple[int, int, int] | None = None
        for later in range(place + 1, min(len(code), place + window)):
            passed, candidate = code[later - 1], code[later]
            most = max(most, live[later - 1], live[later] if grows else 0)
            if grows and most >= self.capacity:
                break
            read.update(passed.reads)
            written.update(passed.written() if passed.form.timing == "multiple" else passed.writes)
            if self.keeps_flags:
                read.update(passed.form.implicit_reads)
                written.update(passed.form.implicit_writes)
            if passed.memory:
                accesses.append(passed)
            if not written.isdisjoint(candidate.reads) or (waited := wait(candidate)) >= worst:
                continue
            if not self._independent(candidate, read, written, accesses):
                continue
            growth = self.starting[later] - sum(v not in read for v in self.ending[later])
            # The last instruction passed takes the candidate's place, with its unread results.
            unread = max(0, self.unread[passed] - self.unread[candidate])
            if most + growth <= self.capacity and not (
                unread and live[later + 1] + unread > self.capacity
            ):
                best, worst = (later, growth, unread), waited
                if waited <= 0:
                    break
        if best is None:
            return False
        later, growth, unread = best
        for value in self.ending[later]:  # one that is read in between now ends there
            readers = [index for index in range(place, later) if value in code[index].reads]
            if readers:
                self.ending[readers[-1]] = [*self.ending[readers[-1]], value]
                self.ending[later] = [other for other in self.ending[later] if other is not value]
        live[place + 1 : later + 1] = [count + growth for count in live[place:later]]
        live[later + 1] += unread
        code.insert(place, code.pop(later))
        self.ending.insert(place, self.ending.pop(later))
        self.starting.insert(place, self.starting.pop(later))
        return True

    def _independent(
        self,
        candidate: MachineInstruction,
        read: set[object],
        written: set[object],
        accesses: Code,
    ) -> bool:
        reads, writes = touched(candidate, self.keeps_flags)
        if candidate.form.timing == "multiple" or not written.isdisjoint(reads):
            return False
        if not (read.isdisjoint(writes) and written.isdisjoint(writes)):
            return False
        memory = candidate.memory
        return not (memory and any(a.memory and memory.conflicts(a.memory) for a in accesses))
