"""Paths through the layers: each edge is one pass, from one range in memory to the next."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import inf

from nttgen.generator.contract import Range
from nttgen.generator.ir.backend import Cost
from nttgen.generator.ir.code import LoopNest
from nttgen.generator.ir.tradeoff import pareto
from nttgen.generator.transform.estimates import SHORT_LOOP, Outline, PassOption, Price, Rolled
from nttgen.generator.transform.plan import PassPlan

Place = tuple[int, Range]
_STAGING = 0.4  # the share of twiddles' cycles that moves them from the table to such a place


@dataclass(eq=False)
class Edge:
    option: PassOption
    entry: Range
    limit: int
    outline: Outline | None  # None if the pass is impossible
    compiled: tuple[PassPlan, LoopNest] | None = None
    costs: dict[int, Cost | None] = field(default_factory=dict)  # by unrolling; None: impossible

    @property
    def destination(self) -> Place:
        assert self.outline
        return self.option.start + self.option.plan.layers, self.outline.output

    def price(self, unroll: int) -> Price:
        """Of a compiled edge; an untried unrolling is expected to save its loops."""
        if cost := self.costs.get(unroll):
            return Price(cost.cycles, cost.bytes)
        if unroll in self.costs or not (cost := self.costs[1]):
            return Price(inf, inf)
        price, (*outer, inner) = Rolled.of(cost).unrolled(unroll), self.option.counts
        if outer and inner <= min(unroll, SHORT_LOOP):  # twiddles then need no place of their own
            return replace(price, cycles=price.cycles - _STAGING * cost.categories["twiddles"])
        return price


@dataclass(frozen=True)
class Bound(Price):
    """The cycles to beat and the bytes to fit."""

    weight: float = 0  # of a byte, at which paths near the bound score about alike
    hope: float = 1  # the share of its estimated cycles that an untried pass is hoped to take


@dataclass(frozen=True)
class Path(Price):
    passes: tuple[tuple[Edge, int], ...] = ()  # with the unrolling of each

    def then(self, edge: Edge, unroll: int, price: Price) -> Path:
        passes = (*self.passes, (edge, unroll))
        return Path(self.cycles + price.cycles, self.bytes + price.bytes, passes)


def extended(
    paths: list[Path], steps: list[Path], bound: Bound | None, remaining: float
) -> Iterator[Path]:
    """Each path with each good step, but for those that miss the bound whatever follows.

    `remaining` is the least score of what follows, as counted.
    """
    weight, limit, most = 0.0, inf, inf
    if bound:
        weight, limit = bound.weight, bound.bytes
        most = bound.score(weight) - remaining * bound.hope
    for step in pareto(steps):
        left, room = most - step.score(weight), limit - step.bytes
        for path in paths:
            if path.bytes <= room and path.cycles + weight * path.bytes <= left:
                yield path.then(*step.passes[0], step)
