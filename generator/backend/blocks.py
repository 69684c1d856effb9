"""A nest as blocks of instructions, with its pointers and loop tests settled."""

from __future__ import annotations

from dataclasses import dataclass, field

from nttgen.generator.backend.instruction import Value
from nttgen.generator.backend.machine import Code
from nttgen.generator.ir.code import Pointer

Way = tuple[str, int]  # with its stride, if it has one


@dataclass
class Block:
    """Straight-line code inside `depth` loops. With a `test` it is the end of the innermost one."""

    code: Code
    depth: int
    runs: int
    test: tuple[Value, Value | None] | None = None  # repeat while these differ; None is zero


@dataclass
class Fitted:
    """A block that fits the registers, though none is chosen yet."""

    block: Block
    code: Code
    pinned: set[Value]  # resident throughout
    inputs: list[Value]  # in registers at the start, but free to move
    outputs: list[tuple[Value, Value]]  # a resident variable, and what it must hold at the end
    test: tuple[Value, Value | None] | None
    capacity: int  # registers beside the pinned ones
    slot_bytes: int

    @property
    def live_out(self) -> list[Value]:
        tested = [value for value in self.test or () if value is not None]
        return [*(value for _, value in self.outputs), *tested]


@dataclass(eq=False)
class Cursor:
    """A register that follows a pointer. Between blocks it stands `bias` bytes past it."""

    pointer: Pointer
    steps: tuple[int, ...]
    bias: int
    value: Value = field(default_factory=Value)
    position: int = 0  # like `bias`, but as it stands in the block being written


@dataclass
class Lowered:
    """For n loops: an opening and a closing block at each depth below n, and the body."""

    way: Way
    counts: tuple[int, ...]
    entry: Code  # gives the arguments to their variables
    openings: list[Block]
    body: Block
    closings: list[Block]
    incoming: dict[int, Value]  # by argument
    cursors: list[Cursor]
    carried: list[Value]
    data: list[Value]  # the variables that hold the nest's own values, carried ones included
    result: Value | None  # a variable
    scratch_bytes: int
    open_ended: list[bool]  # for each loop, whether its count is decided at run time
    exact_ends: bool  # the cursors' final positions are known, and their registers intact

    @property
    def blocks(self) -> list[Block]:
        return [*self.openings, self.body, *reversed(self.closings)]
