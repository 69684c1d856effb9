"""Turns a loop nest into statements on `Value`s, unrolled and without loops of one iteration."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from operator import mul
from typing import NamedTuple

import numpy as np

from nttgen.generator.backend.instruction import Known, MachineInstruction, Operand, Value, assign
from nttgen.generator.backend.machine import TargetMachine
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.backend import copies_by_loop
from nttgen.generator.ir.code import (
    PARKS,
    Argument,
    Constant,
    LoopNest,
    Operation,
    Pointer,
    Reg,
    Statement,
    Store,
)


class Access(NamedTuple):
    """A load or store whose addressing is still open."""

    data: Value
    pointer: Pointer | Value
    offset: int
    size: int
    signed: bool | None
    stores: bool


Section = list[MachineInstruction | Access]


@dataclass
class Unrolled:
    nest: LoopNest
    counts: tuple[int, ...]
    steps: dict[Pointer, tuple[int, ...]]
    before: Section = field(default_factory=list)  # these two are empty if there is no loop
    body: Section = field(default_factory=list)
    after: Section = field(default_factory=list)
    arguments: dict[int, Value] = field(default_factory=dict)
    carried: list[Value] = field(default_factory=list)
    data: list[Value] = field(default_factory=list)  # these, and what `before` leaves for later
    result: Value | None = None


def parks_in_use(nest: LoopNest, word: int) -> int:
    statements = (*nest.body.opening, *nest.body.statements, *nest.body.closing)
    parked = (s for s in statements if not isinstance(s, Operation) and s.pointer == PARKS)
    return max((access.offset // word + 1 for access in parked), default=0)


def unroll(nest: LoopNest, copies: int, machine: TargetMachine) -> Unrolled:
    return _Unroller(nest, copies, machine).run()


class _Unroller:
    def __init__(self, nest: LoopNest, copies: int, machine: TargetMachine) -> None:
        self.nest, self.copies, self.machine = nest, copies, machine
        counts = list(nest.body.counts)
        last = len(counts) - 1
        open_ended = {0} if nest.repeat else set()
        sections = nest.body.opening or nest.body.closing or nest.body.carried
        real = [axis for axis, count in enumerate(counts) if count > 1 or axis in open_ended]
        self.axis = last if sections or not real else real[-1]
        # Only plain counted loops can be unrolled whole, so that the next one out is copied too.
        first = self.axis if sections else max(open_ended, default=-1) + 1
        inner = () if self.axis in open_ended else tuple(counts[first : self.axis + 1])
        shares = copies_by_loop(inner, copies)
        if shares is None:
            loops = " x ".join(map(str, counts))
            raise InfeasibleError(f"{loops} iterations cannot be unrolled {copies} times")
        self.shares = [1] * len(counts)
        self.shares[first : first + len(shares)] = shares
        counts = [count // share for count, share in zip(counts, self.shares, strict=True)]
        # For each copy of the body, its iteration of each loop.
        self.places = list(product(*map(range, self.shares)))
        self.kept = [axis for axis in real if counts[axis] > 1 or axis in open_ended]
        steps = {
            pointer: tuple(step[axis] * self.shares[axis] for axis in self.kept)
            for pointer, step in nest.steps.items()
        }
        self.out = Unrolled(nest, tuple(counts[axis] for axis in self.kept), steps)
        self.names: dict[Reg, Value] = {}
        self.constants: dict[tuple[Constant, int], Known] = {}
        self.equal: dict[tuple[tuple[int, ...], bytes], Known] = {}

    def run(self) -> Unrolled:
        body, out = self.nest.body, self.out
        looped = self.axis in self.kept
        before, after = (out.before, out.after) if looped else (out.body, out.body)
        if self.nest.repeat:
            self._value(self.nest.repeat, 0)
        self._translate(body.opening, 0, before)
        start = [self._value(carried.initial, 0) for carried in body.carried]
        if looped:
            self._export(before)
            out.carried = [Value() for _ in start]
            self._assign(before, out.carried, start)
            out.data += out.carried
            start = out.carried
        for copy in range(self.copies):
            self.names.update(zip(body.carried, start, strict=True))
            self._translate(body.statements, copy, out.body)
            start = [self._value(carried.following, copy) for carried in body.carried]
        if looped:
            self._assign(out.body, out.carried, start)
            start = out.carried
        self.names.update(zip(body.carried, start, strict=True))
        self._translate(body.closing, 0, after)
        if self.nest.result:
            if len(out.counts) > looped:
                raise ValueError("a nest with a result has one loop at most")
            out.result = self._value(self.nest.result, 0)
        return out

    def _export(self, before: Section) -> None:
        """Give variables to the results of `before` that are used in or after the loop."""
        body = self.nest.body
        used: list[object] = [self.nest.result]
        used += [carried.following for carried in body.carried]
        used += (x for statement in (*body.statements, *body.closing) for x in statement.reads)
        for name in dict.fromkeys(x for x in used if isinstance(x, Reg) and x in self.names):
            variable = Value()
            self._assign(before, [variable], [self.names[name]])
            self.names[name] = variable
            self.out.data.append(variable)

    def _copied(self, value: Value, section: Section) -> Value:
        """The value, or a copy if the end of the iteration would put it out of reach."""
        if value not in self.out.carried and not (isinstance(value, Known) and value.level):
            return value
        copy = Value()
        section.append(self.machine.move(copy, value, "loops"))
        return copy

    def _assign(self, section: Section, variables: list[Value], values: list[Value]) -> None:
        """Assign all at once: each as soon as its value is made and its old one is done with."""
        pairs = [
            (variable, self._copied(value, section))
            for variable, value in zip(variables, values, strict=True)
            if variable is not value
        ]
        for variable, value in pairs:
            made = read = -1
            for place, item in enumerate(section):
                reads, writes = touched(item)
                made = place if value in writes else made
                read = place if variable in reads else read
            section.insert(max(made, read) + 1, assign(variable, value, "memory"))

    def _translate(self, statements: Sequence[Statement], copy: int, into: Section) -> None:
        names = self.names
        for statement in statements:
            if isinstance(statement, Operation):
                form = self.machine.forms[statement.form]
                sources: list[Operand] = [
                    x if isinstance(x, int) else names.get(x) or self._value(x, copy)
                    for x in statement.sources
                ]
                results = [Value() for _ in statement.results]
                names.update(zip(statement.results, results, strict=True))
                into.append(MachineInstruction(form, results, sources, statement.category))
                continue
            if statement.pointer == PARKS:
                park = self.machine.lent[statement.offset // self.machine.word]
                if isinstance(statement, Store):
                    into.append(
                        self.machine.move(park, self._value(statement.value, copy), "memory")
                    )
                else:
                    names[statement.result] = Value()
                    into.append(self.machine.move(names[statement.result], park, "memory"))
                continue
            pointer: Pointer | Value
            offset = statement.offset
            if isinstance(statement.pointer, Pointer):
                pointer = statement.pointer
                if copy and pointer in self.nest.steps:
                    offset += sum(map(mul, self.places[copy], self.nest.steps[pointer]))
            else:
                pointer = self._value(statement.pointer, copy)
            if isinstance(statement, Store):
                data = self._value(statement.value, copy)
                into.append(Access(data, pointer, offset, statement.size, None, True))
            else:
                data = names[statement.result] = Value()
                into.append(Access(data, pointer, offset, statement.size, statement.signed, False))

    def _value(self, name: Reg | None, copy: int) -> Value:
        if isinstance(name, Constant):
            if (name, copy) not in self.constants:
                self.constants[name, copy] = self._known(name, copy)
            return self.constants[name, copy]
        if isinstance(name, Argument):
            return self.out.arguments.setdefault(name.number, Value())
        if name is None or name not in self.names:
            raise ValueError("a register is used before it has a value")
        return self.names[name]

    def _known(self, constant: Constant, copy: int) -> Known:
        values = constant.values
        for axis, (place, share) in enumerate(zip(self.places[copy], self.shares, strict=True)):
            if share > 1 and values.shape[axis] > 1:
                values = values.take(np.arange(place, values.shape[axis], share), axis)
        for axis in self.kept if self.copies > 1 else ():
            if values.shape[axis] > 1 and (values == (first := values.take([0], axis))).all():
                values = first
        values = values.reshape([values.shape[axis] for axis in self.kept])
        level = max((a + 1 for a, length in enumerate(values.shape) if length > 1), default=0)
        known = Known(values, constant.size, level, constant.name)
        return self.equal.setdefault((values.shape, values.tobytes()), known)


def touched(item: MachineInstruction | Access) -> tuple[list[Value], list[Value]]:
    """What an item reads, and what it writes."""
    if isinstance(item, MachineInstruction):
        return item.reads, item.writes
    base = [item.pointer] if isinstance(item.pointer, Value) else []
    return ([*base, item.data], []) if item.stores else (base, [item.data])
