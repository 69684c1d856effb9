"""Loops of instructions on virtual registers: what every kernel is written in.

Each register is assigned once. An instruction that overwrites an operand takes it as a source
and gives a new register; the allocator ties the two. Constants, addresses, table pointers and
loop counters are left open here, and the back end decides where they live.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

# Where cycles go, for reports. The back end adds the last two.
CATEGORIES = ("arithmetic", "reductions", "memory", "twiddles", "loops")

Values = NDArray[np.int64]


@dataclass(eq=False, slots=True)
class Reg:
    """A virtual general register."""

    name: str = ""


@dataclass(eq=False, slots=True)
class Constant(Reg):
    """A register that holds a known word: values[i, j] in iteration (i, j) of the loop nest.

    `values` has one axis for each loop, of length 1 where the word does not depend on that loop.
    They are signed numbers of `size` bytes, so a table needs no more than that for each.
    """

    values: Values = field(default_factory=lambda: np.zeros((), np.int64))
    size: int = 4


@dataclass(frozen=True, slots=True)
class Pointer:
    """A pointer argument of the function, by its number."""

    argument: int


@dataclass(slots=True)
class Operation:
    """One instruction, by the name of its form in the ISA model."""

    form: str
    results: tuple[Reg, ...]
    sources: tuple[Reg | int, ...]  # in the order of the syntax; numbers are immediates
    category: str


@dataclass(slots=True)
class Load:
    result: Reg
    pointer: Pointer
    offset: int  # bytes, of any size
    size: int
    signed: bool | None  # None: either extension will do


@dataclass(slots=True)
class Store:
    value: Reg
    pointer: Pointer
    offset: int
    size: int


Statement = Operation | Load | Store


class Body:
    """One iteration of a loop nest, under construction."""

    def __init__(self, counts: tuple[int, ...]) -> None:
        self.counts = counts  # iterations of each loop, outermost first
        self.statements: list[Statement] = []
        self.category = "arithmetic"
        self._constants: dict[tuple[tuple[int, ...], bytes], Constant] = {}

    def op(self, form: str, *sources: Reg | int) -> Reg:
        """Append an instruction with one result."""
        return self.op_many(form, 1, *sources)[0]

    def op_many(self, form: str, results: int, *sources: Reg | int) -> tuple[Reg, ...]:
        """Append an instruction with any number of results."""
        registers = tuple(Reg() for _ in range(results))
        self.statements.append(Operation(form, registers, sources, self.category))
        return registers

    def constant(self, values: int | Values, name: str = "", size: int = 4) -> Constant:
        """A known word, taken modulo 2^(8 * size). Equal constants share a register."""
        array = np.asarray(values, np.int64)
        if size < 8:
            half = 1 << 8 * size - 1
            array = np.asarray((array + half) % (2 * half) - half)
        if array.ndim == 0:
            array = array.reshape((1,) * len(self.counts))
        for axis in range(array.ndim):
            if array.shape[axis] > 1 and (array == (first := array.take([0], axis))).all():
                array = first
        key = (array.shape, array.tobytes())
        if key not in self._constants:
            self._constants[key] = Constant(name, array, size)
        return self._constants[key]

    def load(self, pointer: Pointer, offset: int, size: int, signed: bool | None = True) -> Reg:
        result = Reg()
        self.statements.append(Load(result, pointer, offset, size, signed))
        return result

    def store(self, pointer: Pointer, offset: int, size: int, value: Reg) -> None:
        self.statements.append(Store(value, pointer, offset, size))


@dataclass(frozen=True)
class LoopNest:
    """`body`, run over its counts, with each pointer moving by its step in bytes for each loop.

    Iterations are independent, so they may run in any order. Within one, accesses at different
    offsets never overlap, but different pointers may be equal: a store stays behind every earlier
    load at the same offset.
    """

    body: Body
    steps: dict[Pointer, tuple[int, ...]]
    comment: str = ""
