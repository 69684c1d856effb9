"""A loop whose state outgrows the registers, such as Keccak's."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from nttgen.generator.ir.code import Body, Load, Operation, Pointer, Reg

# No instruction: its sources are stored here, and its result is room for their address.
BURST = "burst"
# Operations of a direct program, on any core.
TABLE = "table"  # the address of its table
ENTRY = "entry"  # the word of the table at a pointer and an offset
STEP = "step"  # a pointer plus a number
REPEAT = "repeat"  # ends the loop's body, which runs again unless the source is 0
COUNT = "count"  # ends the body instead if the stack slides; its result is room to count in
# The words that a `Staging` copies, in its order. They are found a place on the stack.
STAGE = Pointer(-3)
# How to get a value again that no statement defines: from memory, or as a small number.
Origin = Load | Operation


@dataclass(frozen=True)
class Limits:
    registers: tuple[int, int, int]  # free for values before, in and after the loop
    parks: int = 0  # registers that only hold a value, one move away
    word: int = 4  # bytes
    access_cycles: int = 1  # of a load or a store, at best
    pairs_loads: bool = False  # a load is cheaper straight after another
    load_lead: int = 0  # statements that should stand between a load and its use


class Slot(NamedTuple):
    pointer: Pointer
    offset: int


class Staging(NamedTuple):
    """Two small loops, which copy the words at argument 0 to `STAGE` and back again."""

    step: int  # bytes, from one iteration to the next
    offsets: tuple[int, ...]  # of an iteration's words
    sums: bool  # the exclusive or of an iteration's words is staged behind them
    turns: tuple[int, ...]  # for each staged word, how far it is rotated right


@dataclass
class Program:
    """A body that may need any number of registers."""

    body: Body
    origins: dict[Reg, Origin] = field(default_factory=dict)
    # Memory that a carried value may wait in, instead of the stack.
    homes: dict[Reg, Slot] = field(default_factory=dict)
    bursts: bool = False  # whether `together` counts
    # The rest is for direct programs, which are compiled just as they are placed.
    table: tuple[int, ...] = ()  # of words
    # The stack moves down a word an iteration, so no value waits for its predecessor to die.
    slides: bool = False
    dense: bool = False  # 32-bit instructions may straddle words
    staging: Staging | None = None

    def together(self, values: Iterable[Reg]) -> None:
        """Those of these values that must be stored are stored here, in adjacent slots."""
        if self.bursts:
            self.body.op(BURST, *values)

    def fetch(self, slot: Slot, size: int) -> Reg:
        """The word in a slot, loaded whenever it is needed."""
        value = Reg()
        self.origins[value] = Load(value, slot.pointer, slot.offset, size, None)
        return value
