"""Machine instructions, on virtual registers before allocation and physical ones after it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from nttgen.generator.ir.code import Values
from nttgen.isa_models.model import FIRST_FPU, Form, OperandValue


class Value:
    """A virtual register. Unlike `code.Reg` it may be written again, by a reload or in place."""

    __slots__ = ()


class Register(Value):
    """A physical register; `register` gives the one object for each number."""

    __slots__ = ("number",)

    def __init__(self, number: int) -> None:
        self.number = number

    def __reduce__(self) -> tuple[object, tuple[int]]:
        return register, (self.number,)


@cache
def register(number: int) -> Register:
    return Register(number)


@dataclass(eq=False, slots=True)
class Known(Value):
    """A constant, with one axis of `values` for each loop that is left after unrolling."""

    values: Values
    size: int
    level: int  # it changes with this loop, counted from 1, and with none inside; 0: never
    name: str = ""
    addressing: bool = False  # the back end's own offset or step, which no table holds

    @property
    def number(self) -> int:
        return int(self.values.flat[0])


Operand = Value | int | str | tuple[int, ...]
TABLE, SLOTS, SCRATCH, ANYWHERE = range(-4, 0)  # spaces beside the arguments' numbers


class MemoryRef(NamedTuple):
    """The bytes that an instruction reaches, for telling which accesses may pass each other."""

    space: int
    start: int
    size: int
    stores: bool = False
    signed: bool | None = True  # how a load extends; None: either way will do
    aliases: bool = False  # may overlap any access through another argument

    def conflicts(self, other: MemoryRef) -> bool:
        if not (self.stores or other.stores):
            return False
        if self.space != other.space:
            if ANYWHERE in (self.space, other.space):
                return TABLE not in (self.space, other.space)
            if min(self.space, other.space) < 0:
                return False
            if self.aliases:
                return True
        overlap = self.start < other.start + other.size and other.start < self.start + self.size
        return overlap or self.space == ANYWHERE


class MachineInstruction:
    """Never changed once made, so that the candidate allocations of a nest can share it."""

    __slots__ = (
        "bump", "category", "form", "memory", "note", "reads", "results", "sources", "wide",
        "writes",
    )  # fmt: skip

    def __init__(
        self,
        form: Form,
        results: Sequence[Operand],
        sources: Sequence[Operand],
        category: str = "loops",
        memory: MemoryRef | None = None,
        bump: int = 0,
        wide: bool = False,
        note: str = "",
    ) -> None:
        self.form = form
        self.results = results
        self.sources = sources
        self.category = category
        self.memory = memory
        self.bump = bump  # what it adds to a pointer in place, if that is all that it does
        self.wide = wide  # takes 32 bits though 16 would do
        self.note = note
        self.reads = [x for x in sources if isinstance(x, Value)]
        self.writes = [x for x in results if isinstance(x, Value)]

    def changed(
        self,
        form: Form | None = None,
        results: Sequence[Operand] | None = None,
        sources: Sequence[Operand] | None = None,
        wide: bool = False,
    ) -> MachineInstruction:
        return MachineInstruction(
            form or self.form,
            self.results if results is None else results,
            self.sources if sources is None else sources,
            self.category,
            self.memory,
            self.bump,
            wide,
            self.note,
        )

    def values(self) -> list[OperandValue]:
        """The operands of an allocated instruction, as the ISA model takes them."""
        operands = (*self.sources, *self.results)
        return [
            x.number % FIRST_FPU if type(x := operands[place]) is Register else x  # type: ignore[misc]
            for place in _places(self.form)
        ]

    def size(self) -> int:
        return self.form.size(self.values(), self.wide) if self.form.narrow else 4

    def written(self) -> list[Value]:
        """The registers that it writes, those of a list included."""
        found = list(self.writes)
        for operand, result in zip(self.form.results, self.results, strict=False):
            if isinstance(result, tuple):
                first = FIRST_FPU * (operand.kind == "fpu_list")
                found += [register(first + number) for number in result]
        return found


@cache
def _places(form: Form) -> tuple[int, ...]:
    """Where each operand of the syntax stands among an instruction's sources and results."""
    sources, results = ([o.name for o in group] for group in (form.sources, form.results))
    return tuple(
        sources.index(o.name) if o.reads else len(sources) + results.index(o.name)
        for o in form.operands
    )


@cache
def ties(form: Form) -> Mapping[int, int]:
    """For each result that overwrites a source, that source's place."""
    sources = [operand.name for operand in form.sources]
    return {place: sources.index(o.name) for place, o in enumerate(form.results) if o.tied}


# Not an instruction: gives a value to a variable, which outlives its block. Where that variable
# lives decides what becomes of it.
ASSIGN = Form("assign", "", ())
# Stands for the instructions that form the table's address, until they have a register.
ADDRESS = Form("address", "", ())


def assign(variable: Value, value: Value, category: str = "loops") -> MachineInstruction:
    return MachineInstruction(ASSIGN, (variable,), (value,), category)
