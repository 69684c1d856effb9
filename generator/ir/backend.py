"""What a back end takes and gives. Prices are modelled and exact; nothing is emulated for them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from nttgen.generator.ir.code import LoopNest
from nttgen.generator.ir.program import Limits, Program
from nttgen.generator.manifest import RoutineEntry


@dataclass(frozen=True)
class Cost:
    categories: Mapping[str, int]  # cycles, by `code.CATEGORIES`
    instructions: int  # executed
    code_bytes: int
    table_bytes: int
    stack_bytes: int
    registers: int  # general registers written
    hazards: int = 0  # how often patterns run that stall an M3 or M4 board, but not the model

    @property
    def cycles(self) -> int:
        return sum(self.categories.values())

    @property
    def bytes(self) -> int:
        return self.code_bytes + self.table_bytes


@dataclass(frozen=True)
class Layout:
    """How to lay out one loop nest."""

    unroll: int = 1  # copies of the body; see `copies_by_loop`
    twiddles: str = "auto"  # where constants are held: one of `request.TWIDDLE_HOMES`
    # Columns stand in an order that depends on their values alone, and equal tables of one file
    # are stored once.
    shared_table: bool = False
    spill: bool = False  # data may go to the stack when registers run out
    # Interleaved products take more registers, and so fewer compressed forms. This accepts that.
    interleave: bool = False


def copies_by_loop(counts: Sequence[int], copies: int) -> list[int] | None:
    """How many iterations of each loop so many copies of a body cover; None if they do not fit.

    They cover whole loops from the innermost outwards, and then a divisor of the next one's count.
    """
    shares: list[int] = []
    for count in reversed(counts):
        shares.insert(0, min(count, copies))
        if max(count, copies) % shares[0]:
            return None
        copies //= shares[0]
    return shares if copies == 1 else None


@dataclass(frozen=True)
class CompiledNest:
    """A back end's subclass holds the instructions."""

    cost: Cost


@dataclass(frozen=True)
class Function:
    """A back end's subclass holds the instructions and tables."""

    symbol: str
    cost: Cost
    routine: RoutineEntry | None = field(default=None, kw_only=True, compare=False)

    def stating(self, kind: str, **parameters: object) -> Self:
        """The function, with what the manifest is to say that it does. Kernels have contracts."""
        return replace(self, routine=RoutineEntry(kind, parameters, self.cost.stack_bytes))


Pointers = tuple[int, int, int]  # how many are in use before, in and after the loop


class Fitter(ABC):
    """Shares a core's registers between a program's state and its loop."""

    roomy: bool  # the state can spare registers for the loop's counter and its table's pointer
    slides: bool  # its stack can slide

    @property
    @abstractmethod
    def has_direct(self) -> bool:
        """Whether it compiles direct programs."""

    @staticmethod
    @abstractmethod
    def loop_cycles(program: Program, limits: Limits) -> int:
        """An estimate for one iteration, good enough to compare orders of the same work."""

    @abstractmethod
    def fitted(
        self, symbol: str, comment: str, pointers: Pointers, build: Callable[[Limits], Program]
    ) -> list[Function]:
        """The program that `build` gives, in the most registers with which it compiles."""

    @abstractmethod
    def direct(
        self, symbol: str, comment: str, pointers: Pointers, build: Callable[[Limits], Program]
    ) -> list[Function]:
        """The same for a direct program, with each number of parks that is worth a try."""


class Backend(ABC):
    """Compiles for one `Platform`, within its register budget."""

    @property
    @abstractmethod
    def capacity(self) -> int:
        """The most values that can be live at once, in general registers or parked."""

    @property
    def registers(self) -> int:
        """How many of those are general registers."""
        return self.capacity

    @property
    def writable(self) -> int:
        """The general registers that it may write, those that only park included."""
        return self.registers

    @property
    def pace(self) -> float:
        """The share of `cycles_of` that is left once instructions overlap, at best."""
        return 1

    def cycles_of(self, form: str) -> int:
        """What an instruction takes on its own: enough to choose which nests to compile."""
        return 1

    @abstractmethod
    def compile(self, nest: LoopNest, layout: Layout) -> CompiledNest:
        """Schedule, allocate and price a nest, or raise `InfeasibleError` with the reason."""

    @abstractmethod
    def link(self, symbol: str, nests: Sequence[CompiledNest]) -> Function:
        """One function that runs the nests in turn, with its prologue, epilogue and tables."""

    def function(self, symbol: str, nest: LoopNest, copies: int = 1) -> Function:
        """A function of one nest that needs no search, and may spill."""
        return self.link(symbol, [self.compile(nest, Layout(unroll=copies, spill=True))])

    def fitter(self) -> Fitter:
        """Only a back end that allocates registers has one."""
        raise NotImplementedError
