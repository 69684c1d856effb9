"""Instructions before and after they have registers, and what an instruction set must supply."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from nttgen.generator.ir.code import Pointer, Reg
from nttgen.isa_models.core import Core
from nttgen.isa_models.model import Form
from nttgen.isa_models.ports import Work

GENERAL, VECTOR = FILES = "register", "vector"  # as the kinds of their operands
TABLE, SLOTS = Pointer(-3), Pointer(-4)  # the nest's constants, and the allocator's stack
TABLE_SYMBOL = "@table"  # stands in addresses until the file is printed


class Place(NamedTuple):
    """Memory as an operand. Without a base it lies in the stack, or the table, that `space` is."""

    space: Pointer | None  # None: wherever the base points
    base: Reg | None
    offset: int
    size: int


@dataclass(eq=False, slots=True)
class Op:
    """An instruction on virtual registers, with the operands of `form.results` and `sources`."""

    form: Form
    results: tuple[Reg | Place, ...]
    sources: tuple[Reg | Place | int, ...]
    category: str
    note: str = ""
    reads: list[Reg] = field(init=False)
    writes: list[Reg] = field(init=False)
    place: Place | None = field(init=False)
    stores: bool = field(init=False)

    def __post_init__(self) -> None:
        self.reads, self.writes, self.place = [], [], None
        for registers, operands in ((self.reads, self.sources), (self.writes, self.results)):
            for x in operands:
                if isinstance(x, Place):
                    self.place = x
                elif isinstance(x, Reg) and x not in registers:
                    registers.append(x)
        if self.place and self.place.base and self.place.base not in self.reads:
            self.reads.append(self.place.base)
        self.stores = len(self.writes) < len(self.results)

    def at(self, place: Place) -> Op:
        """With another place for the one that it has."""
        results = tuple(place if isinstance(x, Place) else x for x in self.results)
        sources = tuple(place if isinstance(x, Place) else x for x in self.sources)
        return Op(self.form, results, sources, self.category, self.note)


class Instruction(NamedTuple):
    form: Form
    values: tuple[Any, ...]  # one for each operand
    category: str = "loops"
    note: str = ""
    in_slots: bool = False  # its address moves past the function's scratch memory
    unwind: tuple[str, ...] = ()  # call-frame directives that follow it

    @property
    def written(self) -> list[int]:
        operands = zip(self.form.operands, self.values, strict=True)
        return [value for operand, value in operands if operand.writes and isinstance(value, int)]


class Loop(NamedTuple):
    items: Sequence[Instruction | Loop]
    branch: Form  # back to the first item
    times: int
    counted: bool = True  # otherwise that is decided at run time, and only priced


Item = Instruction | Loop


def instructions(items: Sequence[Item], times: int = 1) -> Iterator[tuple[Instruction, int]]:
    """Each with how often it runs."""
    for item in items:
        if isinstance(item, Loop):
            back = Instruction(item.branch, ("",))
            yield from instructions([*item.items, back], times * item.times)
        else:
            yield item, times


class VectorMachine(ABC):
    core: Core
    vector_bytes: int
    branch: Form  # taken unless `count_down` reached zero

    @abstractmethod
    def load(self, file: str, size: int, signed: bool | None = None) -> Form:
        """Zeroes the lanes that it does not fill."""

    @abstractmethod
    def broadcast(self, size: int) -> Form:
        """Fills a vector register with copies of so many bytes, 4 at least."""

    @abstractmethod
    def store(self, value: Reg, file: str, place: Place) -> Op: ...

    @abstractmethod
    def number(self, result: Reg, value: int) -> Op: ...

    @abstractmethod
    def folds(self, form: Form, source: int, size: int) -> bool:
        """Whether that source may be so many bytes of memory."""

    @abstractmethod
    def address(self, base: int | None, offset: int) -> Any:
        """An operand; without a base, in the table."""

    @abstractmethod
    def encoded(self, instruction: Instruction) -> Instruction:
        """With its operands in the order that gives the shortest encoding."""

    @abstractmethod
    def move(self, to: int, source: int) -> Instruction: ...

    @abstractmethod
    def exchange(self, a: int, b: int) -> list[Instruction]: ...

    @abstractmethod
    def advance(self, pointer: int, distance: int) -> Instruction: ...

    @abstractmethod
    def locate_table(self, pointer: Reg, offset: int) -> Op: ...

    @abstractmethod
    def count_down(self, counter: int) -> Instruction: ...

    @abstractmethod
    def clear(self, register: int) -> Instruction:
        """Clearing a general register also leaves no data in the flags."""

    @abstractmethod
    def frame(
        self, saved: Sequence[int], size: int, uses_vectors: bool
    ) -> tuple[list[Instruction], list[Instruction]]:
        """What enters a function, and what leaves it."""

    @abstractmethod
    def code_bytes(self, items: Sequence[Item]) -> int: ...

    @abstractmethod
    def work(self, instruction: Instruction) -> Work: ...
