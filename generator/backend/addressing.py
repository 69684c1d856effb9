"""Chooses the base and offset of every access, moves the pointers and ends the loops.

Offsets beyond the reach of an immediate are met in one of these ways:

- "index": each far offset is a constant, added by the access itself.
- "walk": the pointer moves whenever an access is out of its reach.
- "mixed": whichever of the two is cheaper for each access. With a stride, that one index is taken
  to be in a register, so that each position serves two places.
- "windows": one more pointer for each part of the buffer that an immediate can cover.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from math import prod

import numpy as np

from nttgen.generator.backend.blocks import Block, Cursor, Lowered, Way
from nttgen.generator.backend.instruction import (
    ANYWHERE,
    SCRATCH,
    Known,
    MachineInstruction,
    MemoryRef,
    Value,
    assign,
)
from nttgen.generator.backend.machine import Code, TargetMachine
from nttgen.generator.backend.route import AHEAD, Router
from nttgen.generator.backend.unroll import Access, Section, Unrolled
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.code import STACK, Pointer

MOST_WINDOWS = 6
STRIDES_TRIED = 2


def lowerings(
    unrolled: Unrolled, machine: TargetMachine, scratch_base: int, only: Way | None = None
) -> Iterator[Lowered]:
    """The nest under each way of addressing that may be the best."""
    if only:
        yield _Lowering(unrolled, machine, scratch_base, *only).run()
        return
    plain = _Lowering(unrolled, machine, scratch_base, "walk")
    if plain.all_near():
        yield plain.run()
        signed = (a.signed and a.size < 4 for group in plain.accesses.values() for a in group)
        if machine.indexes_signed_loads and any(signed):
            yield _Lowering(unrolled, machine, scratch_base, "index").run()
        return
    for way in machine.addressings:
        for stride in [0, *plain.strides()[:STRIDES_TRIED]] if way == "mixed" else [0]:
            lowering = _Lowering(unrolled, machine, scratch_base, way, stride)
            if way != "windows" or len(lowering.cursors) <= MOST_WINDOWS:
                yield lowering.run()


class _Lowering:
    def __init__(
        self,
        unrolled: Unrolled,
        machine: TargetMachine,
        scratch_base: int,
        way: str,
        stride: int = 0,
    ) -> None:
        self.source, self.machine, self.way, self.stride = unrolled, machine, way, stride
        self.scratch_base = scratch_base
        self.depth = len(unrolled.counts)
        self.numbers: dict[int, Known] = {}
        self.reaches = {size: machine.reach(size) for size in (1, 2, 4, 8)}
        self.accesses: dict[Pointer, list[Access]] = {}
        for item in (*unrolled.body, *unrolled.before, *unrolled.after):
            if isinstance(item, Access) and isinstance(item.pointer, Pointer):
                self.accesses.setdefault(item.pointer, []).append(item)
        self.router = Router(machine, way == "mixed", stride, min(self.strides()[:3], default=0))
        self.cursors: list[Cursor] = []
        self.cursor_of: dict[Access, Cursor] = {}
        for pointer, accesses in self.accesses.items():
            steps = unrolled.steps.get(pointer, (0,) * self.depth)
            if pointer == STACK and not any(steps) and all(map(self._near_stack, accesses)):
                continue
            for group in self._windows(accesses) if way == "windows" else [accesses]:
                self.cursors.append(
                    Cursor(pointer, steps, self._bias(group, steps[-1] if steps else 0))
                )
                self.cursor_of.update(dict.fromkeys(group, self.cursors[-1]))

    def all_near(self) -> bool:
        return all(self._near(a, cursor.bias) for a, cursor in self.cursor_of.items())

    def strides(self) -> list[int]:
        """The long distances between one access and the next, the commonest first."""
        far = Counter(
            abs(a.offset - b.offset)
            for accesses in self.accesses.values()
            for a, b in pairwise(accesses)
            if abs(a.offset - b.offset) not in self.reaches[a.size]
        )
        return [stride for stride, _ in far.most_common()]

    def _near_stack(self, access: Access) -> bool:
        return access.offset + self.scratch_base in self.machine.reach(access.size, stack=True)

    def _near(self, access: Access, position: int) -> bool:
        return access.offset - position in self.reaches[access.size]

    def _windows(self, accesses: list[Access]) -> list[list[Access]]:
        groups: list[list[Access]] = []
        for access in sorted(accesses, key=lambda a: a.offset):
            reach = self.reaches[access.size]
            if not groups or access.offset - groups[-1][0].offset >= reach.stop - reach.start - 8:
                groups.append([])
            groups[-1].append(access)
        return groups

    def _bias(self, accesses: list[Access], step: int) -> int:
        """`step` is the innermost loop's."""
        lowest = min(access.offset for access in accesses)
        biases = [0, lowest]
        if step:  # stand where an access, the later the better, can take the step over
            biases.reverse()
            if (
                self.machine.folds_steps
                and 0 < step <= 255
                and accesses[-1].offset - step <= lowest
            ):
                biases.insert(0, accesses[-1].offset - step)
        biases.append(lowest + -self.reaches[1].start // 8 * 8)
        for bias in biases:
            if all(self._near(access, bias) for access in accesses):
                return bias
        if self.way == "index":
            return lowest
        return self.router.positions(accesses[: 2 * AHEAD], None)[0]

    def run(self) -> Lowered:
        source, depth, nest = self.source, self.depth, self.source.nest
        incoming: dict[int, Value] = {}
        entry = self._entry(incoming)
        openings: list[Block] = []
        closings: list[Block] = []
        tests = []
        for level in range(depth):
            code = self._section(source.before if level == depth - 1 else [], None)
            self._move_to(code, None)
            tests.append(self._loop_control(level, code))
            openings.append(Block(code, level, prod(source.counts[:level])))
        body = Block(self._section(source.body, None), depth, prod(source.counts))
        if depth:
            self._end_iteration(body, tests[-1])
        open_ended = [bool(nest.repeat), *[False] * depth][:depth]
        # The outermost comes last, and leaves the cursors at their final positions.
        for level in reversed(range(depth)):
            after = source.after if level == depth - 1 else []
            if open_ended[level] and any(c.steps[level] for c in self._used(after, level)):
                raise ValueError("a pointer is needed after a loop that moves it an unknown way")
            closings.insert(0, Block(self._section(after, level), level, openings[level].runs))
            if level:
                self._end_iteration(closings[0], tests[level - 1])
        result = None
        if source.result:
            result = Value()
            (closings[0] if depth else body).code.append(assign(result, source.result))
        scratch = max(
            (a.offset + a.size + self._travel() for a in self.accesses.get(STACK, ())), default=0
        )
        exact = depth > 0 and not any(open_ended) and not closings[0].code
        return Lowered(
            (self.way, self.stride), source.counts, entry, openings, body, closings, incoming,
            self.cursors, source.carried, source.data, result, scratch, open_ended, exact,
        )  # fmt: skip

    def _travel(self) -> int:
        steps = self.source.steps.get(STACK, ())
        return sum(max(0, s) * (n - 1) for s, n in zip(steps, self.source.counts, strict=False))

    def _used(self, section: Section, level: int) -> list[Cursor]:
        """The cursors whose positions matter in a closing block."""
        if level:
            return self.cursors
        return [self.cursor_of[x] for x in section if isinstance(x, Access) and x in self.cursor_of]

    def _entry(self, incoming: dict[int, Value]) -> Code:
        code: Code = []
        for number, variable in self.source.arguments.items():
            code.append(assign(variable, incoming.setdefault(number, Value())))
        for cursor in self.cursors:
            start = Value()
            if cursor.pointer == STACK:
                code.append(self.machine.move(start, self.machine.stack_pointer, "loops"))
                code += self.machine.advance(start, start, self.scratch_base + cursor.bias)
            elif cursor.bias:
                passed = incoming.setdefault(cursor.pointer.argument, Value())
                short = self.machine.add_number(start, passed, cursor.bias, "loops")
                code += short or [
                    *self.machine.number(start, cursor.bias, "loops"),
                    self.machine.add(start, start, passed, "loops"),
                ]
            else:
                start = incoming.setdefault(cursor.pointer.argument, Value())
            code.append(assign(cursor.value, start))
        if max(incoming, default=0) >= len(self.machine.arguments):
            most = len(self.machine.arguments)
            raise InfeasibleError(f"{self.machine.core.name} passes {most} arguments in registers")
        return code

    def _loop_control(self, level: int, code: Code) -> tuple[Value, Value | None]:
        """Prepare a loop's test: a pointer against its end where one moves, otherwise a counter."""
        source = self.source
        variable, start = Value(), Value()
        moving = [cursor for cursor in self.cursors if cursor.steps[level]]
        if source.nest.repeat and level == 0:
            start, moving = source.arguments[source.nest.repeat.number], []
        elif moving:
            self._add(code, start, moving[0].value, source.counts[level] * moving[0].steps[level])
        else:
            code += self.machine.number(start, source.counts[level], "loops")
        code.append(assign(variable, start))
        return (moving[0].value, variable) if moving else (variable, None)

    def _end_iteration(self, block: Block, test: tuple[Value, Value | None]) -> None:
        self._move_to(block.code, block.depth - 1)
        if test[1] is None:
            block.code += self.machine.count_down(test[0])
        block.test = test

    def _move_to(self, code: Code, loop: int | None) -> None:
        """Bring each cursor back to its bias, in the next iteration of `loop` if one is given."""
        for cursor in self.cursors:
            goal = cursor.bias + (0 if loop is None else cursor.steps[loop])
            if goal != cursor.position:
                self._add(code, cursor.value, cursor.value, goal - cursor.position)

    def _section(self, section: Section, finished: int | None) -> Code:
        """The section's code, starting where the loop `finished` left the cursors."""
        for cursor in self.cursors:
            cursor.position = cursor.bias
            if finished is not None:
                cursor.position += self.source.counts[finished] * cursor.steps[finished]
        ordered = self.source.nest.ordered
        stops: dict[Cursor, Iterator[int]] = {}
        accesses = [item for item in section if isinstance(item, Access)]
        for cursor in self.cursors if self.way != "index" else ():
            own = [access for access in accesses if self.cursor_of.get(access) is cursor]
            if not all(self._near(access, cursor.position) for access in own):
                stops[cursor] = iter(self.router.positions(own, cursor.position))
        code: Code = []
        for item in section:
            if isinstance(item, MachineInstruction):
                code.append(item)
                continue
            base, offset = self._reach(code, item, stops)
            space = ANYWHERE if isinstance(item.pointer, Value) else item.pointer.argument
            space = SCRATCH if item.pointer == STACK else space
            memory = MemoryRef(space, item.offset, item.size, item.stores, item.signed, ordered)
            code += self.machine.access(item.data, base, offset, memory, "memory")
        return code

    def _reach(
        self, code: Code, access: Access, stops: dict[Cursor, Iterator[int]]
    ) -> tuple[Value, int | Value]:
        reach = self.reaches[access.size]
        if isinstance(access.pointer, Value):
            if access.offset in reach:
                return access.pointer, access.offset
            self._add(code, address := Value(), access.pointer, access.offset, "memory")
            return address, 0
        cursor = self.cursor_of.get(access)
        if cursor is None:
            return self.machine.stack_pointer, access.offset + self.scratch_base
        if cursor in stops:
            stop = next(stops[cursor])
            self._add(code, cursor.value, cursor.value, stop - cursor.position, "memory")
            cursor.position = stop
        offset = access.offset - cursor.position
        extends = access.signed and access.size < 4 and self.machine.indexes_signed_loads
        if offset in reach and not (extends and self.way == "index"):
            return cursor.value, offset
        return cursor.value, self._number(offset)

    def _add(
        self, code: Code, to: Value, source: Value, number: int, category: str = "loops"
    ) -> None:
        if number:
            short = self.machine.add_number(to, source, number, category)
            code += short or [self.machine.add(to, source, self._number(number), category)]

    def _number(self, number: int) -> Known:
        if number not in self.numbers:
            values = np.full((1,) * self.depth, number, np.int64)
            self.numbers[number] = Known(values, 4, 0, addressing=True)
        return self.numbers[number]
