"""What a pass costs, at three levels of effort: counted, lowered, and compiled."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from math import prod
from weakref import WeakKeyDictionary

import numpy as np

from nttgen.generator.contract import Range
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.backend import Backend, Cost, Layout, copies_by_loop
from nttgen.generator.ir.code import Constant, LoopNest, Operation, Statement, Values
from nttgen.generator.ir.signature import signature
from nttgen.generator.reductions.arithmetic import Outlook, Twiddle
from nttgen.generator.reductions.twiddles import shape_of
from nttgen.generator.request import Request
from nttgen.generator.transform.estimates import (
    SHORT_LOOP,
    WORKING_REGISTERS,
    Estimator,
    Outline,
    PassOption,
    ProductCost,
)
from nttgen.generator.transform.flow import twiddles_of
from nttgen.generator.transform.lowering import Problem, lower
from nttgen.generator.transform.options import pass_plans
from nttgen.generator.transform.plan import PassPlan
from nttgen.generator.transform.span import Span

MOST_UNROLLED = 16
MOST_STATEMENTS = 600  # in an unrolled loop
_TILING = 1.03  # what tiles must gain at once, since `link` gains more from the plain order
_DERIVING = 1.2  # cycles

_compiled: WeakKeyDictionary[Backend, dict[Hashable, Cost | InfeasibleError]] = WeakKeyDictionary()


def layout_for(request: Request, unroll: int) -> Layout:
    shared, interleave = request.tables == "shared", request.optimize == "speed"
    return Layout(unroll, request.twiddles, shared_table=shared, interleave=interleave)


def _derived(span: Span, columns: list[Values], scaled: bool) -> tuple[list[Values], float]:
    """The columns that the table keeps, and the cycles an iteration that make twiddles of them."""
    q = span.network.ring.q
    kept = [*{shape_of(column, q): column for column in columns}.values()] if scaled else columns
    # One that outlasts an iteration must be put somewhere too.
    made = sum(column.size * (_DERIVING if column.shape[-1] > 1 else 3) for column in columns)
    multiples = sum(column.size for column in columns) - sum(column.size for column in kept)
    return kept, (made + multiples) / prod(span.counts)


class Pricer:
    statements_an_effort = 1

    def __init__(self, problem: Problem) -> None:
        self.problem, self.backend = problem, problem.target.backend
        self.product = cache(self._product)
        self._costs = _compiled.setdefault(self.backend, {})
        self._patterns: dict[Hashable, int] = {}
        self._outlines: dict[Hashable, Outline | InfeasibleError] = {}
        self.estimator = Estimator(self.backend.registers, self.backend.pace)
        self.effort = 0  # statements compiled
        self._priced: set[Hashable] = set()
        self._tiles: dict[Hashable, int] = {}

    def plans(self, start: int, size: int, arithmetic: str) -> Iterator[PassPlan]:
        return pass_plans(self.problem, start, size, arithmetic)

    def option(self, start: int, plan: PassPlan) -> PassOption:
        span, steps = self.problem.flow(start, plan)
        kind, product = self.problem.strategies[plan.arithmetic], self.product(plan.arithmetic, 1)
        work = 0.0
        for step in steps:
            if step.action == "product":
                length = self.product(plan.arithmetic, len(step.inputs)).work
                work += length / (2 if any(step.twiddles[0].ones) else 1)
            else:
                work += len(step.outputs) * kind.spread or 1
        twiddles = twiddles_of(steps)
        columns, deriving = [column for column in twiddles if column.size > 1], 0.0
        if plan.derived:
            product = product.halved()
            columns, deriving = _derived(span, columns, plan.computed and kind.scales_twiddles)
            deriving /= self.backend.pace  # these are products, which no second slot takes
        shape = tuple((s.action, s.inputs, tuple(w.ones for w in s.twiddles)) for s in steps)
        ends = (start == 0, start + plan.layers == len(self.problem.network.layers))
        pattern = self._patterns.setdefault((plan.arithmetic, shape, ends), len(self._patterns))
        slots = len(span.offsets) * (kind.spread + 1) // 2
        # How far apart the coefficients lie, and which loops change the twiddles, decide how many
        # registers addressing takes.
        reach = (span.offsets[-1] - span.offsets[0]).bit_length()
        varying = max((sum(n > 1 for n in column.shape) for column in columns), default=0)
        style, place = (slots, plan), (reach // 3, varying, len(span.counts))
        own = (start, plan, self.problem.network.kind)
        families = (own, (style, place), style, (slots, place), slots, None)
        # A slow high product makes about a third of the cycles waiting.
        statements = work / (1.5 if self.problem.target.words.has_slow_high_product else 1)
        most = min(self.problem.request.unroll or MOST_UNROLLED, MOST_STATEMENTS / statements)
        if span.counts[-1] > SHORT_LOOP:
            most = min(most, span.counts[-1])
        unrollings = (1, *(n for n in range(2, int(most) + 1) if copies_by_loop(span.counts, n)))
        table = (len(twiddles), sum(column.size for column in columns), product)
        return PassOption(
            start, plan, pattern, span.counts, slots, work, *table, families, unrollings, deriving
        )

    def outline(self, option: PassOption, entry: Range, limit: int) -> Outline:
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

    def compile(
        self, option: PassOption, entry: Range, limit: int
    ) -> tuple[PassPlan, LoopNest, Range, Cost]:
        """Exact. The order of work is settled on the first pass of each family."""
        family = option.families[2]
        tiles = [self._tiles[family]] if family in self._tiles else self._orders(option)
        trials, failure = [], None
        for tile in tiles:
            plan = replace(option.plan, limit=limit, tile=tile)
            lowered = lower(self.problem, option.start, plan, entry)
            try:
                trials.append(
                    (plan, lowered.nest, lowered.output, self.cost(lowered.nest, plan.unroll))
                )
            except InfeasibleError as error:
                failure = failure or error
        if not trials:
            raise failure or AssertionError
        best = min(trials, key=lambda trial: trial[3].cycles * (_TILING if trial[0].tile else 1))
        self._tiles[family] = best[0].tile
        self.estimator.learn(option, self.outline(option, entry, limit), best[3])
        return best

    def cost(self, nest: LoopNest, unroll: int) -> Cost:
        """Passes that differ only in their ranges are compiled once."""
        layout = layout_for(self.problem.request, unroll)
        key = (signature(nest), layout)
        if key not in self._priced:  # whatever an earlier search has left in `_costs`
            self._priced.add(key)
            self.effort += len(nest.body.statements) * unroll // self.statements_an_effort
        if key not in self._costs:
            try:
                self._costs[key] = self.backend.compile(nest, layout).cost
            except InfeasibleError as error:
                self._costs[key] = error.with_traceback(None)
        cost = self._costs[key]
        if isinstance(cost, InfeasibleError):
            raise cost
        return cost

    def _orders(self, option: PassOption) -> list[int]:
        """Tiles matter only where coefficients must be parked."""
        if self.problem.strategies[option.plan.arithmetic].spread > 1:
            return [0]
        spare = self.backend.registers - option.slots - WORKING_REGISTERS
        if option.slots < 8 or spare > 1:
            return [0]
        return [0] * (spare >= 0) + [2, *range(3, option.plan.layers - 1)]

    def _outline(self, option: PassOption, entry: Range, limit: int) -> Outline:
        plan = replace(option.plan, limit=limit)
        if plan.derived:  # the estimate adds that work, so that one outline serves both
            scaled = self.problem.strategies[plan.arithmetic].scales_twiddles
            plan = replace(plan, derived=False, computed=plan.computed and not scaled)
        lowered = lower(self.problem, option.start, plan, entry)
        return Outline(lowered.output, self._work(lowered.nest.body.statements))

    def _work(self, statements: Sequence[Statement]) -> int:
        cycles = self.backend.cycles_of
        return sum(cycles(each.form) if isinstance(each, Operation) else 1 for each in statements)

    def _product(self, name: str, terms: int) -> ProductCost:
        arithmetic = self.problem.arithmetic(name, (2,))
        q, statements = arithmetic.q, arithmetic.body.statements
        residues = np.array([[q // 3], [q // 5]]).repeat(arithmetic.lanes, 1)
        twiddles = [Twiddle.of(residues + k) for k in range(terms)]
        values = [arithmetic.load(0, Range(0, q // 2)) for _ in range(terms + 1)]
        arithmetic.outlook, works = Outlook(only_added=arithmetic.spread == 1), []
        for _ in range(1 if arithmetic.planned else 2):
            before = len(statements)
            product = arithmetic.product(values[1:], twiddles)
            values[:2] = arithmetic.butterfly(values[0], product)
            works.append(self._work(statements[before:]) - 2 * arithmetic.spread)
        operands = {s for each in statements if isinstance(each, Operation) for s in each.sources}
        sizes = [s.size for s in operands if isinstance(s, Constant) and s.values.size > 1] or [2]
        return ProductCost(min(works), len(sizes) / terms, sum(sizes) / terms)
