"""What a pass costs, at three levels of effort: counted, lowered, and compiled.

What the back end adds to a pass is first guessed from the registers that it lacks, then corrected
by the passes of the same family that were compiled. A search can leave most passes uncompiled.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cache
from math import prod
from weakref import WeakKeyDictionary

import numpy as np

from nttgen.generator.backend.code import Constant, Load, LoopNest, Operation, Reg, Store
from nttgen.generator.backend.interface import Backend, Cost, Layout
from nttgen.generator.contract import Range
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.reductions.arithmetic import POLYNOMIAL
from nttgen.generator.request import Request
from nttgen.generator.transform.lowering import Problem, lower
from nttgen.generator.transform.plan import PassPlan
from nttgen.generator.transform.span import Twiddle

MOST_UNROLLED = 16
MOST_STATEMENTS = 600  # in an unrolled loop
_WORKING_REGISTERS = 5  # beside the coefficients: pointers, the modulus and temporaries
_PARKING, _FETCH = 2.5, 1.2  # cycles for each coefficient, and each twiddle, that has no register
# Estimates are this much of what is expected, so that an untried pass gets its turn.
_OPTIMISM = 0.995

_compiled: WeakKeyDictionary[Backend, dict[Hashable, Cost | InfeasibleError]] = WeakKeyDictionary()


@dataclass(frozen=True, slots=True)
class Price:
    cycles: float
    bytes: float


@dataclass(frozen=True, eq=False)
class Option:
    """A way to take some layers, counted from its steps alone."""

    start: int
    plan: PassPlan
    pattern: int  # equal for options whose instructions differ only in constants and addresses
    counts: tuple[int, ...]
    slots: int
    instructions: float  # in one iteration, with loads and stores
    twiddles: int  # distinct ones in an iteration
    table_entries: float


@dataclass(frozen=True)
class Outline:
    """What lowering a pass found, for any option of its pattern."""

    output: Range
    instructions: int
    words_per_twiddle: float
    bytes_per_twiddle: float  # in a table


def layout_for(request: Request, unroll: int) -> Layout:
    return Layout(unroll, request.twiddles, shared_table=request.tables == "shared")


class Pricer:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.backend = problem, problem.target.backend
        self.product_length = cache(self._product_length)
        self._costs = _compiled.setdefault(self.backend, {})
        self._patterns: dict[Hashable, int] = {}
        self._outlines: dict[Hashable, Outline | InfeasibleError] = {}
        self._surprises: dict[Hashable, Price] = {}  # by family: cycles a slot, bytes a statement
        self._tiles: dict[Hashable, int] = {}

    def option(self, start: int, plan: PassPlan) -> Option:
        span, steps = self.problem.flow(start, plan)
        instructions = 0.0
        for step in steps:
            if step.action == "product":
                length = self.product_length(plan.arithmetic, len(step.inputs))
                instructions += length / (2 if any(step.twiddles[0].ones) else 1)
            else:
                instructions += len(step.outputs) or 1
        tabled = {w.values.tobytes(): w.values for step in steps for w in step.twiddles}
        entries = sum(values.size for values in tabled.values() if values.size > span.lanes)
        shape = tuple((s.action, s.inputs, tuple(w.ones for w in s.twiddles)) for s in steps)
        ends = (start == 0, start + plan.layers == len(self.problem.network.layers))
        pattern = self._patterns.setdefault((plan.arithmetic, shape, ends), len(self._patterns))
        slots = len(span.offsets)
        return Option(
            start,
            plan,
            pattern,
            span.counts,
            slots,
            instructions,
            len(tabled),
            entries / span.lanes,
        )

    def outline(self, option: Option, entry: Range, limit: int) -> Outline:
        key = (option.pattern, entry, limit)
        if key not in self._outlines:
            try:
                self._outlines[key] = self._outline(option, entry, limit)
            except InfeasibleError as error:
                self._outlines[key] = error.with_traceback(None)
        outline = self._outlines[key]
        if isinstance(outline, InfeasibleError):
            raise outline
        return outline

    def estimate(self, option: Option, outline: Outline | None = None) -> Price:
        """Without loop overhead, and if there is no outline, without reductions."""
        surprise = next(filter(None, map(self._surprises.get, _families(option))), Price(0, 3))
        instructions = outline.instructions if outline else option.instructions
        size = outline.bytes_per_twiddle if outline else 2
        cycles = self._guess(option, outline) + prod(option.counts) * option.slots * surprise.cycles
        return Price(
            cycles * _OPTIMISM, instructions * surprise.bytes + option.table_entries * size
        )

    def compile(
        self, option: Option, entry: Range, limit: int
    ) -> tuple[PassPlan, LoopNest, Range, Cost]:
        """Exact. The order of work is settled on the first pass of each family."""
        family = _families(option)[0]
        tiles = [self._tiles[family]] if family in self._tiles else self._orders(option)
        trials, failure = [], None
        for tile in tiles:
            plan = replace(option.plan, limit=limit, tile=tile)
            lowered = lower(self.problem, option.start, plan, entry)
            try:
                trials.append((plan, lowered.nest, lowered.output, self.cost(lowered.nest, 1)))
            except InfeasibleError as error:
                failure = failure or InfeasibleError(f"merging {plan.layers} layers, {error}")
        if not trials:
            raise failure or AssertionError
        best = min(trials, key=lambda trial: trial[3].cycles)
        self._tiles[family] = best[0].tile
        self._learn(option, self.outline(option, entry, limit), best[3])
        return best

    def cost(self, nest: LoopNest, unroll: int) -> Cost:
        """Passes that differ only in their ranges are compiled once."""
        layout = layout_for(self.problem.request, unroll)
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

    def _guess(self, option: Option, outline: Outline | None) -> float:
        words = outline.words_per_twiddle if outline else 1
        spare = self.backend.registers - option.slots - _WORKING_REGISTERS
        fetches = max(0, option.twiddles * words - max(0, spare))
        each = outline.instructions if outline else option.instructions
        iterations = prod(option.counts)
        twiddles = max(iterations * fetches * _FETCH, option.table_entries * words)
        return iterations * (each + max(0, -spare) * _PARKING) + twiddles

    def _orders(self, option: Option) -> list[int]:
        """Tiles matter only where coefficients must be parked."""
        roomy = option.slots < 8 or option.slots + _WORKING_REGISTERS <= self.backend.registers
        return [0] if roomy else [2, *range(3, option.plan.layers - 1)]

    def _outline(self, option: Option, entry: Range, limit: int) -> Outline:
        lowered = lower(self.problem, option.start, replace(option.plan, limit=limit), entry)
        statements = lowered.nest.body.statements
        operations = [each for each in statements if isinstance(each, Operation)]
        constants = {s for each in operations for s in each.sources if isinstance(s, Constant)}
        sizes = [constant.size for constant in constants if "twiddle" in constant.name] or [2]
        twiddles = max(option.twiddles, 1)
        return Outline(
            lowered.output, len(statements), len(sizes) / twiddles, sum(sizes) / twiddles
        )

    def _learn(self, option: Option, outline: Outline, cost: Cost) -> None:
        cycles = cost.cycles - cost.categories.get("loops", 0) - self._guess(option, outline)
        per_slot = cycles / prod(option.counts) / option.slots
        for family in _families(option):
            known = self._surprises.get(family)
            if known is None or per_slot < known.cycles:
                self._surprises[family] = Price(per_slot, cost.code_bytes / outline.instructions)

    def _product_length(self, name: str, terms: int) -> int:
        """The instructions that a product adds to a butterfly, once a pass is under way."""
        arithmetic = self.problem.arithmetic(name, (1,))
        q, statements = arithmetic.q, arithmetic.body.statements
        twiddles = [Twiddle.of(np.full((1, arithmetic.lanes), q // 3 + k)) for k in range(terms)]
        values = [arithmetic.load(0, Range(0, q // 2)) for _ in range(terms + 1)]
        lengths = []
        for _ in range(1 if arithmetic.planned else 2):
            before = len(statements)
            product = arithmetic.product(values[1:], twiddles)
            values[:2] = arithmetic.butterfly(values[0], product)
            lengths.append(len(statements) - before - 2)
        return min(lengths)


def _families(option: Option) -> tuple[Hashable, ...]:
    """Options whose overheads are alike, from the narrowest family to the widest."""
    plan = option.plan
    wide = (option.slots, plan.layers, len(option.counts), option.table_entries > 0)
    return (wide, plan.arithmetic, plan.fused, plan.computed), wide, option.slots, None


def _signature(nest: LoopNest) -> Hashable:
    numbers: dict[Reg | int, Hashable] = {}

    def number(operand: Reg | int) -> Hashable:
        if operand not in numbers:
            if isinstance(operand, Constant):
                numbers[operand] = operand.values.shape, operand.values.tobytes(), operand.size
            else:
                numbers[operand] = len(numbers) if isinstance(operand, Reg) else (operand,)
        return numbers[operand]

    statements: list[Hashable] = []
    for each in nest.body.statements:
        if isinstance(each, Operation):
            statements.append((each.form, *map(number, (*each.sources, *each.results))))
        elif isinstance(each, Load):
            statements.append((number(each.result), each.offset, each.size, each.signed))
        elif isinstance(each, Store):
            statements.append((number(each.value), each.offset, each.size))
    return nest.body.counts, nest.steps[POLYNOMIAL], tuple(statements)
