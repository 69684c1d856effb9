"""The back end for C. Its costs count operations: they rank plans, and model no core."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.backend import Backend, CompiledNest, Cost, Function, Layout
from nttgen.generator.ir.code import STACK, Constant, LoopNest, Operation

LIVE_VALUES = 14  # what a compiler can keep in registers on most cores
LOOP_OPERATIONS = 2
OPERATION_BYTES = 4


@dataclass(frozen=True)
class CNest(CompiledNest):
    nest: LoopNest


@dataclass(frozen=True)
class CFunction(Function):
    nests: tuple[LoopNest, ...]


def constants_of(nest: LoopNest) -> list[Constant]:
    used = (source for statement in nest.body.statements for source in statement.reads)
    return list(dict.fromkeys(source for source in used if isinstance(source, Constant)))


def loops_of(constant: Constant) -> int:
    """How many loops, from the outermost, must have begun before the constant is known."""
    return max((axis + 1 for axis, n in enumerate(constant.values.shape) if n > 1), default=0)


class CBackend(Backend):
    @property
    def capacity(self) -> int:
        return LIVE_VALUES

    def compile(self, nest: LoopNest, layout: Layout) -> CNest:
        """Layouts are left to the C compiler."""
        body = nest.body
        plain = not (body.opening or body.closing or body.carried or nest.repeat)
        if (
            not plain
            or nest.result
            or any(getattr(s, "pointer", None) == STACK for s in body.statements)
        ):
            raise InfeasibleError("the target c takes only counted loops over its arguments")
        iterations = prod(body.counts)
        operations: Counter[str] = Counter()
        for statement in body.statements:
            category = statement.category if isinstance(statement, Operation) else "memory"
            operations[category] += iterations
        tabled = [constant for constant in constants_of(nest) if loops_of(constant)]
        operations["twiddles"] += sum(prod(body.counts[: loops_of(c)]) for c in tabled)
        loops = [depth + 1 for depth, count in enumerate(body.counts) if count > 1]
        operations["loops"] += LOOP_OPERATIONS * sum(prod(body.counts[:depth]) for depth in loops)
        written = len(body.statements) + len(tabled) + LOOP_OPERATIONS * len(loops)
        table_bytes = sum(constant.values.size * constant.size for constant in tabled)
        cost = Cost(operations, operations.total(), OPERATION_BYTES * written, table_bytes, 0, 0)
        return CNest(cost, nest)

    def function(self, symbol: str, nest: LoopNest, copies: int = 1) -> CFunction:
        """A routine, which has no rival to be priced against; see `RoutineListing`."""
        return CFunction(symbol, Cost({}, 0, 0, 0, 0, 0), (nest,))

    def link(self, symbol: str, nests: Sequence[CompiledNest]) -> CFunction:
        costs = [nest.cost for nest in nests]
        operations = sum((Counter(cost.categories) for cost in costs), Counter[str]())
        code_bytes = OPERATION_BYTES + sum(cost.code_bytes for cost in costs)
        table_bytes = sum(cost.table_bytes for cost in costs)
        cost = Cost(operations, operations.total(), code_bytes, table_bytes, 0, 0)
        return CFunction(symbol, cost, tuple(n.nest for n in nests if isinstance(n, CNest)))
