"""What a pass costs, at three levels of effort: counted, lowered, and compiled.

What the back end adds to a pass is first guessed from the registers that it lacks, then corrected
by the passes of the same family that were compiled. A search can leave most passes uncompiled.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import prod
from weakref import WeakKeyDictionary

import numpy as np

from nttgen.generator.backend.code import Constant, LoopNest, Operation, Statement
from nttgen.generator.backend.interface import Backend, Cost, Layout
from nttgen.generator.backend.signature import signature
from nttgen.generator.contract import Range
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.request import Request
from nttgen.generator.transform.lowering import Problem, lower
from nttgen.generator.transform.plan import PassPlan
from nttgen.generator.transform.span import Twiddle

MOST_UNROLLED = 16
MOST_STATEMENTS = 600  # in an unrolled loop
_WORKING_REGISTERS = 5  # beside the coefficients: pointers, the modulus and temporaries
_PARKING, _FETCH = 2.5, 1.2  # cycles for each coefficient, and each twiddle, that has no register
# An estimate is this much of what is expected, so that an untried pass gets its turn: by the
# narrowest family in which one was compiled.
_OPTIMISM = (1.0, 0.99, 0.97, 0.95, 0.95, 0.95)

_compiled: WeakKeyDictionary[Backend, dict[Hashable, Cost | InfeasibleError]] = WeakKeyDictionary()


@dataclass(frozen=True, slots=True)
class Price:
    cycles: float = 0
    bytes: float = 0

    def score(self, weight: float) -> float:
        return self.cycles + weight * self.bytes


@dataclass(frozen=True, slots=True)
class Rolled:
    """A pass with one copy of its body, from which to guess at its unrollings."""

    cycles: float  # without the loops'
    looping: float
    code_bytes: float
    table_bytes: float

    @classmethod
    def of(cls, cost: Cost) -> Rolled:
        looping = cost.categories.get("loops", 0)
        return cls(cost.cycles - looping, looping, cost.code_bytes, cost.table_bytes)

    def unrolled(self, copies: int) -> Price:
        code = self.code_bytes * (0.9 * copies + 0.1)
        return Price(self.cycles + self.looping / copies, code + self.table_bytes)


@dataclass(frozen=True, slots=True)
class Lesson:
    """What compiling one pass showed, in terms that carry over to its relatives."""

    overhead: float = 1  # the cycles that are not arithmetic, over our guess at them
    looping: float = 3  # cycles an iteration
    bytes_per_cycle: float = 3


@dataclass(frozen=True, eq=False)
class Option:
    """A way to take some layers, counted from its steps alone."""

    start: int
    plan: PassPlan
    pattern: int  # equal for options whose instructions differ only in constants and addresses
    counts: tuple[int, ...]
    slots: int
    work: float  # cycles of one iteration, were registers plenty and each access one cycle
    twiddles: int  # distinct ones in an iteration
    table_entries: float
    product: Product
    families: tuple[Hashable, ...]  # of options whose overheads are alike, the narrowest first
    unrollings: tuple[int, ...]


@dataclass(frozen=True)
class Outline:
    """What lowering a pass found, for any option of its pattern."""

    output: Range
    work: int


@dataclass(frozen=True)
class Product:
    """What one product adds to a butterfly, once a pass is under way."""

    work: int
    words_per_twiddle: float
    bytes_per_twiddle: float


def layout_for(request: Request, unroll: int) -> Layout:
    return Layout(unroll, request.twiddles, shared_table=request.tables == "shared")


class Pricer:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.backend = problem, problem.target.backend
        self.product = cache(self._product)
        self._costs = _compiled.setdefault(self.backend, {})
        self._patterns: dict[Hashable, int] = {}
        self._outlines: dict[Hashable, Outline | InfeasibleError] = {}
        self._lessons: dict[Hashable, Lesson] = {}  # by family
        self.effort = 0  # statements compiled
        self._tiles: dict[Hashable, int] = {}

    def option(self, start: int, plan: PassPlan) -> Option:
        span, steps = self.problem.flow(start, plan)
        twiddle = self.product(plan.arithmetic, 1)
        work = 0.0
        for step in steps:
            if step.action == "product":
                length = self.product(plan.arithmetic, len(step.inputs)).work
                work += length / (2 if any(step.twiddles[0].ones) else 1)
            else:
                work += len(step.outputs) or 1
        tabled = {w.values.tobytes(): w.values for step in steps for w in step.twiddles}
        entries = sum(values.size for values in tabled.values() if values.size > span.lanes)
        shape = tuple((s.action, s.inputs, tuple(w.ones for w in s.twiddles)) for s in steps)
        ends = (start == 0, start + plan.layers == len(self.problem.network.layers))
        pattern = self._patterns.setdefault((plan.arithmetic, shape, ends), len(self._patterns))
        slots, count = len(span.offsets), span.counts[-1]
        # How far apart the coefficients lie, and which loops change the twiddles, decide how many
        # registers addressing takes.
        reach = (span.offsets[-1] - span.offsets[0]).bit_length()
        varying = max((sum(n > 1 for n in w.shape[:-1]) for w in tabled.values()), default=0)
        style = (slots, plan.layers, plan.arithmetic, plan.fused, plan.computed)
        place = (reach // 3, varying, len(span.counts))
        families = ((start, plan), (style, place), style, (slots, place), slots, None)
        most = min(self.problem.request.unroll or MOST_UNROLLED, MOST_STATEMENTS / work)
        unrollings = (1, *(n for n in range(2, int(most) + 1) if count % n == 0))
        table = (len(tabled), entries / span.lanes, twiddle)
        return Option(start, plan, pattern, span.counts, slots, work, *table, families, unrollings)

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

    def estimate(self, option: Option, outline: Outline | None = None) -> Rolled:
        """If there is no outline, without reductions."""
        known = zip(map(self._lessons.get, option.families), _OPTIMISM, strict=True)
        lesson, optimism = next(((k, share) for k, share in known if k), (Lesson(), 1.0))
        work, iterations = outline.work if outline else option.work, prod(option.counts)
        cycles = iterations * (work - 2 * option.slots) + self._overhead(option) * lesson.overhead
        table = option.table_entries * option.product.bytes_per_twiddle
        return Rolled(
            cycles * optimism,
            iterations * lesson.looping,
            work * lesson.bytes_per_cycle * optimism,
            table,
        )

    def compile(
        self, option: Option, entry: Range, limit: int
    ) -> tuple[PassPlan, LoopNest, Range, Cost]:
        """Exact. The order of work is settled on the first pass of each family."""
        family = option.families[2]
        tiles = [self._tiles[family]] if family in self._tiles else self._orders(option)
        trials, failure = [], None
        for tile in tiles:
            plan = replace(option.plan, limit=limit, tile=tile)
            lowered = lower(self.problem, option.start, plan, entry)
            try:
                trials.append((plan, lowered.nest, lowered.output, self.cost(lowered.nest, 1)))
            except InfeasibleError as error:
                failure = failure or error
        if not trials:
            raise failure or AssertionError
        best = min(trials, key=lambda trial: trial[3].cycles)
        self._tiles[family] = best[0].tile
        self._learn(option, self.outline(option, entry, limit), best[3])
        return best

    def cost(self, nest: LoopNest, unroll: int) -> Cost:
        """Passes that differ only in their ranges are compiled once."""
        layout = layout_for(self.problem.request, unroll)
        key = (signature(nest), layout)
        self.effort += len(nest.body.statements) * unroll
        if key not in self._costs:
            try:
                self._costs[key] = self.backend.compile(nest, layout).cost
            except InfeasibleError as error:
                self._costs[key] = error.with_traceback(None)
        cost = self._costs[key]
        if isinstance(cost, InfeasibleError):
            raise cost
        return cost

    def _overhead(self, option: Option) -> float:
        """A guess at the cycles of loads, stores, parking and twiddles."""
        words = option.product.words_per_twiddle
        spare = self.backend.registers - option.slots - _WORKING_REGISTERS
        fetches = max(0, option.twiddles * words - max(0, spare))
        iterations = prod(option.counts)
        twiddles = max(iterations * fetches * _FETCH, option.table_entries * words)
        return iterations * (2 * option.slots + max(0, -spare) * _PARKING) + twiddles

    def _orders(self, option: Option) -> list[int]:
        """Tiles matter only where coefficients must be parked."""
        roomy = option.slots < 8 or option.slots + _WORKING_REGISTERS <= self.backend.registers
        return [0] if roomy else [2, *range(3, option.plan.layers - 1)]

    def _outline(self, option: Option, entry: Range, limit: int) -> Outline:
        lowered = lower(self.problem, option.start, replace(option.plan, limit=limit), entry)
        return Outline(lowered.output, self._work(lowered.nest.body.statements))

    def _work(self, statements: Sequence[Statement]) -> int:
        cycles = self.backend.cycles_of
        return sum(cycles(each.form) if isinstance(each, Operation) else 1 for each in statements)

    def _learn(self, option: Option, outline: Outline, cost: Cost) -> None:
        rolled, iterations = Rolled.of(cost), prod(option.counts)
        overhead = rolled.cycles - iterations * (outline.work - 2 * option.slots)
        lesson = Lesson(
            overhead / self._overhead(option),
            rolled.looping / iterations,
            cost.code_bytes / outline.work,
        )
        for family in option.families:
            known = self._lessons.setdefault(family, lesson)
            self._lessons[family] = min(known, lesson, key=lambda each: each.overhead)

    def _product(self, name: str, terms: int) -> Product:
        arithmetic = self.problem.arithmetic(name, (2,))
        q, statements = arithmetic.q, arithmetic.body.statements
        residues = np.array([[q // 3], [q // 5]]).repeat(arithmetic.lanes, 1)
        twiddles = [Twiddle.of(residues + k) for k in range(terms)]
        values = [arithmetic.load(0, Range(0, q // 2)) for _ in range(terms + 1)]
        works = []
        for _ in range(1 if arithmetic.planned else 2):
            before = len(statements)
            product = arithmetic.product(values[1:], twiddles)
            values[:2] = arithmetic.butterfly(values[0], product)
            works.append(self._work(statements[before:]) - 2)
        operands = {s for each in statements if isinstance(each, Operation) for s in each.sources}
        sizes = [s.size for s in operands if isinstance(s, Constant) and s.values.size > 1] or [2]
        return Product(min(works), len(sizes) / terms, sum(sizes) / terms)
