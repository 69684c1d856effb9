"""Loops of instructions on virtual registers: what every kernel is written in.

Each register is assigned once. An instruction that overwrites an operand takes it as a source
and gives a new register; the allocator ties the two. Constants, addresses, table pointers and
loop counters are left open here, and the back end decides where they live.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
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


@dataclass(eq=False, slots=True)
class Argument(Reg):
    """An argument of the function as it was passed, by its number."""

    number: int = 0


@dataclass(eq=False, slots=True)
class Carried(Reg):
    """Holds `initial` in the innermost loop's first iteration, and then the last one's `following`.

    After that loop it holds the final value.
    """

    initial: Reg | None = None
    following: Reg | None = None


@dataclass(frozen=True, slots=True)
class Pointer:
    """A pointer argument of the function, by its number."""

    argument: int


# Scratch memory in the function's frame, 8-byte aligned and as large as the offsets in use. It
# keeps its contents from nest to nest.
STACK = Pointer(-1)
# The core's FPU or high registers, as words of memory that last through one nest. The back end
# parks nothing of its own below the highest offset in use.
PARKS = Pointer(-2)


@dataclass(slots=True)
class Operation:
    """One instruction, by the name of its form in the ISA model."""

    form: str
    results: tuple[Reg, ...]
    sources: tuple[Reg | int, ...]  # in the order of the syntax; numbers are immediates
    category: str

    @property
    def reads(self) -> list[Reg]:
        return [source for source in self.sources if isinstance(source, Reg)]


@dataclass(slots=True)
class Load:
    result: Reg
    pointer: Pointer | Reg  # an access through a register keeps its order with all others
    offset: int  # bytes, of any size
    size: int
    signed: bool | None  # None: either extension will do

    @property
    def reads(self) -> list[Reg]:
        return [self.pointer] if isinstance(self.pointer, Reg) else []

    @property
    def results(self) -> tuple[Reg, ...]:
        return (self.result,)


@dataclass(slots=True)
class Store:
    value: Reg
    pointer: Pointer | Reg
    offset: int
    size: int

    @property
    def reads(self) -> list[Reg]:
        return [self.value, self.pointer] if isinstance(self.pointer, Reg) else [self.value]

    @property
    def results(self) -> tuple[Reg, ...]:
        return ()


Statement = Operation | Load | Store


class Body:
    """One iteration of a loop nest, under construction."""

    def __init__(self, counts: tuple[int, ...]) -> None:
        self.counts = counts  # iterations of each loop, outermost first
        self.statements: list[Statement] = []
        self.category = "arithmetic"
        self.opening: list[Statement] = []  # see `before`
        self.closing: list[Statement] = []  # see `after`
        self.carried: list[Carried] = []
        self._arguments: dict[int, Argument] = {}
        self._numbers: dict[tuple[int, int], Constant] = {}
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
        if not isinstance(values, int):
            return self._constant(values, name, size)
        if (values, size) not in self._numbers:  # asked for often, and NumPy is slow on one
            self._numbers[values, size] = self._constant(values, name, size)
        return self._numbers[values, size]

    def _constant(self, values: int | Values, name: str, size: int) -> Constant:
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

    def load(
        self, pointer: Pointer | Reg, offset: int, size: int, signed: bool | None = True
    ) -> Reg:
        result = Reg()
        self.statements.append(Load(result, pointer, offset, size, signed))
        return result

    def store(self, pointer: Pointer | Reg, offset: int, size: int, value: Reg) -> None:
        self.statements.append(Store(value, pointer, offset, size))

    def argument(self, number: int) -> Argument:
        return self._arguments.setdefault(number, Argument(f"argument {number}", number))

    def carry(self, initial: Reg, name: str = "") -> Carried:
        """A register that passes from iteration to iteration; set its `following`."""
        self.carried.append(Carried(name, initial))
        return self.carried[-1]

    @contextmanager
    def before(self) -> Iterator[None]:
        """Append statements that run each time the innermost loop is entered.

        Their results can be used in the loop and after it.
        """
        with self._section(self.opening):
            yield

    @contextmanager
    def after(self) -> Iterator[None]:
        """Append statements that run each time the innermost loop ends.

        Pointers stand where they stood `before`. Of the loop's values only carried ones are left.
        """
        with self._section(self.closing):
            yield

    @contextmanager
    def _section(self, statements: list[Statement]) -> Iterator[None]:
        looped, self.statements = self.statements, statements
        try:
            yield
        finally:
            self.statements = looped


@dataclass(frozen=True)
class LoopNest:
    """`body`, run over its counts, with each pointer moving by its step in bytes for each loop.

    Iterations run in order. Accesses whose offsets overlap keep their order unless both are loads,
    through different pointers too, since pointers may be equal.
    """

    body: Body
    steps: dict[Pointer, tuple[int, ...]]
    comment: str = ""
    # Buffers may overlap in any way: stores keep their order with accesses through other pointers.
    ordered: bool = False
    # The outermost loop runs this many times, at least once. Its entry in `counts` is then the
    # number to price, and no constant may depend on it.
    repeat: Argument | None = None
    result: Reg | None = None  # what the function returns; only in its last nest
