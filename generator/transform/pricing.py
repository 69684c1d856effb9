"""What a pass costs, at three levels of effort: counted, lowered, and compiled.

The first two never say more than the next, so a search can leave most passes uncompiled.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache
from math import prod
from weakref import WeakKeyDictionary

import numpy as np

from nttgen.generator.backend.code import Body, Constant, Load, LoopNest, Operation, Reg, Store
from nttgen.generator.backend.interface import Backend, Cost, Layout
from nttgen.generator.contract import Range
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.reductions.arithmetic import POLYNOMIAL
from nttgen.generator.transform.lowering import Problem
from nttgen.generator.transform.plan import PassPlan
from nttgen.generator.transform.span import Twiddle

MOST_UNROLLED = 16
MOST_STATEMENTS = 700  # in an unrolled loop

_compiled: WeakKeyDictionary[Backend, dict[Hashable, Cost | InfeasibleError]] = WeakKeyDictionary()


@dataclass(frozen=True, slots=True)
class Price:
    cycles: float
    bytes: float


class Pricer:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.backend = problem, problem.target.backend
        self._costs = _compiled.setdefault(self.backend, {})
        self.product_length = cache(self._product_length)
        self.access, self.instruction_bytes = self._probe_backend()

    def layout(self, unroll: int) -> Layout:
        request = self.problem.request
        return Layout(unroll, request.twiddles, shared_table=request.tables == "shared")

    def counted(self, start: int, plan: PassPlan) -> Price:
        """From the steps alone: no reductions, conversions or address arithmetic."""
        span, steps = self.problem.flow(start, plan)
        operations = entries = 0.0
        for step in steps:
            if step.action == "product":
                length = self.product_length(plan.arithmetic, len(step.inputs))
                operations += length / (2 if any(step.twiddles[0].ones) else 1)
            elif step.action != "load":
                operations += len(step.outputs)
        tabled = {w.values.tobytes(): w.values for step in steps for w in step.twiddles}
        entries = sum(values.size for values in tabled.values() if values.size > span.lanes)
        entries /= span.lanes
        return self._price(span.counts, operations, 2 * len(span.offsets), entries, 2 * entries)

    def lowered(self, nest: LoopNest) -> Price:
        """From the instructions, as if registers were plenty and loops free."""
        operations = [each for each in nest.body.statements if isinstance(each, Operation)]
        constants = {s for each in operations for s in each.sources if isinstance(s, Constant)}
        tabled = [constant for constant in constants if constant.values.size > 1]
        return self._price(
            nest.body.counts,
            len(operations),
            len(nest.body.statements) - len(operations),
            sum(constant.values.size for constant in tabled),
            sum(constant.values.size * constant.size for constant in tabled),
        )

    def compiled(self, nest: LoopNest, unroll: int) -> Cost:
        """Exact. Passes that differ only in their ranges are compiled once."""
        layout = self.layout(unroll)
        key = (_signature(nest), layout)
        if key not in self._costs:
            try:
                self._costs[key] = self.backend.compile(nest, layout).cost
            except InfeasibleError as error:
                self._costs[key] = error.with_traceback(None)
        cost = self._costs[key]
        if isinstance(cost, InfeasibleError):
            raise cost
        return cost

    def unrollings(self, nest: LoopNest) -> list[int]:
        most = min(self.problem.request.unroll or MOST_UNROLLED, nest.body.counts[-1])
        most = min(most, max(1, MOST_STATEMENTS // len(nest.body.statements)))
        return [copies for copies in range(1, most + 1) if nest.body.counts[-1] % copies == 0]

    def _price(
        self, counts: tuple[int, ...], operations: float, accesses: int, loads: float, table: float
    ) -> Price:
        cycles = prod(counts) * (operations + self.access * accesses) + loads
        return Price(cycles, (operations + accesses) * self.instruction_bytes + table)

    def _product_length(self, name: str, terms: int) -> int:
        """The instructions that a product adds to a butterfly, once a pass is under way."""
        arithmetic = self.problem.arithmetic(name, (1,))
        q, statements = arithmetic.q, arithmetic.body.statements
        twiddles = [Twiddle.of(np.full((1, arithmetic.lanes), q // 3 + k)) for k in range(terms)]
        known = Range(0, q // 2)
        values = [arithmetic.load(0, known) for _ in range(terms + 1)]
        lengths = []
        try:
            for _ in range(2):
                before = len(statements)
                a, b = arithmetic.butterfly(values[0], arithmetic.product(values[1:], twiddles))
                lengths.append(len(statements) - before - 2)
                if not arithmetic.planned:
                    values[:2] = a, b
        except InfeasibleError:
            if not lengths:
                raise
        return min(lengths)

    def _probe_backend(self) -> tuple[float, float]:
        """The least cycles for a load or store, and the bytes of a plain instruction."""
        size, length = self.problem.request.ring.coefficient_bytes, 16
        costs = []
        for additions in (0, length):
            body = Body((1,))
            value = body.load(POLYNOMIAL, 0, size, None)
            for _ in range(additions):
                value = self.problem.target.words(body).add(value, value)
            body.store(POLYNOMIAL, 0, size, value)
            costs.append(self.backend.compile(LoopNest(body, {POLYNOMIAL: (0,)}), Layout()).cost)
        # Two accesses on their own pay for one stall that a run of them avoids.
        access = 2 if costs[0].categories.get("memory", 0) >= 4 and size == 2 else 1
        return access, (costs[1].code_bytes - costs[0].code_bytes) / length


def _signature(nest: LoopNest) -> Hashable:
    numbers: dict[Reg, int] = {}

    def number(operand: object) -> Hashable:
        if isinstance(operand, Constant):
            return operand.values.shape, hash(operand.values.tobytes()), operand.size
        return numbers.setdefault(operand, len(numbers)) if isinstance(operand, Reg) else (operand,)

    statements: list[Hashable] = []
    for each in nest.body.statements:
        if isinstance(each, Operation):
            statements.append((each.form, *map(number, (*each.sources, *each.results))))
        elif isinstance(each, Load):
            statements.append((number(each.result), each.offset, each.size, each.signed))
        elif isinstance(each, Store):
            statements.append((number(each.value), each.offset, each.size))
    return nest.body.counts, nest.steps[POLYNOMIAL], tuple(statements)
