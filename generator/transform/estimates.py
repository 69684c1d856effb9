"""What a pass should cost before it is compiled.

What the back end adds is first guessed from the registers that the pass lacks, then corrected by
the passes of its family that were compiled. A search can so leave most passes uncompiled.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from math import prod

from nttgen.generator.contract import Range
from nttgen.generator.ir.backend import Cost
from nttgen.generator.transform.plan import PassPlan

WORKING_REGISTERS = 5  # beside the coefficients: pointers, the modulus and temporaries
SHORT_LOOP = 4  # iterations; round a longer loop, the next one costs too little to unroll
_PARKING, _FETCH = 2.5, 1.2  # cycles for each coefficient, and each twiddle, that has no register
# An estimate is this much of what is expected, so that an untried pass gets its turn: by the
# narrowest family in which one was compiled.
_OPTIMISM = (1.0, 0.99, 0.97, 0.95, 0.95, 0.95)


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


@dataclass(frozen=True)
class ProductCost:
    """What one product adds to a butterfly, once a pass is under way."""

    work: int
    words_per_twiddle: float
    bytes_per_twiddle: float

    def halved(self) -> ProductCost:
        return ProductCost(self.work, 1, self.bytes_per_twiddle / 2)


@dataclass(frozen=True, eq=False)
class PassOption:
    """A way to take some layers, counted from its steps alone."""

    start: int
    plan: PassPlan
    pattern: int  # equal for options whose instructions differ only in constants and addresses
    counts: tuple[int, ...]
    slots: int
    work: float  # cycles of one iteration, were registers plenty and each access one cycle
    twiddles: int  # distinct ones in an iteration
    table_entries: float
    product: ProductCost
    families: tuple[Hashable, ...]  # of options whose overheads are alike, the narrowest first
    unrollings: tuple[int, ...]
    deriving: float = 0  # cycles of one iteration that make twiddles, beyond its work


@dataclass(frozen=True)
class Outline:
    """What lowering a pass found, for any option of its pattern."""

    output: Range
    work: int


class Estimator:
    learnt = 0  # lessons so far

    def __init__(self, registers: int, pace: float) -> None:
        self._registers, self._pace = registers, pace
        self._lessons: dict[Hashable, Lesson] = {}  # by family

    def estimate(self, option: PassOption, outline: Outline | None = None) -> Rolled:
        """If there is no outline, without reductions."""
        known = zip(map(self._lessons.get, option.families), _OPTIMISM, strict=True)
        lesson, optimism = next(((k, share) for k, share in known if k), (Lesson(), 1.0))
        work, iterations = outline.work if outline else option.work, prod(option.counts)
        work += option.deriving
        cycles = iterations * (work - 2 * option.slots) + self._overhead(option) * lesson.overhead
        table = option.table_entries * option.product.bytes_per_twiddle
        return Rolled(
            cycles * optimism * self._pace,
            iterations * lesson.looping,
            work * lesson.bytes_per_cycle * optimism,
            table,
        )

    def learn(self, option: PassOption, outline: Outline, cost: Cost) -> None:
        self.learnt += 1
        rolled, iterations = Rolled.of(cost), prod(option.counts)
        work = outline.work + option.deriving
        overhead = rolled.cycles / self._pace - iterations * (work - 2 * option.slots)
        lesson = Lesson(
            overhead / self._overhead(option),
            rolled.looping / iterations,
            cost.code_bytes / work,
        )
        for family in option.families:
            known = self._lessons.setdefault(family, lesson)
            self._lessons[family] = min(known, lesson, key=lambda each: each.overhead)

    def _overhead(self, option: PassOption) -> float:
        """A guess at the cycles of loads, stores, parking and twiddles."""
        words = option.product.words_per_twiddle
        spare = self._registers - option.slots - WORKING_REGISTERS
        fetches = max(0, option.twiddles * words - max(0, spare))
        iterations = prod(option.counts)
        twiddles = max(iterations * fetches * _FETCH, option.table_entries * words)
        return iterations * (2 * option.slots + max(0, -spare) * _PARKING) + twiddles
