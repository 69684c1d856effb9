"""The search for plans: shortest paths through the layers, where each edge is one pass.

A place on a path is a number of finished layers and the range that is then in memory. A best-first
search minimises cycles + weight * bytes, and prices an edge more exactly only when it comes up
again. It depends on no clock, so the same request finds the same plans.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from heapq import heappop, heappush
from itertools import count
from math import inf

from nttgen.generator.backend.code import LoopNest
from nttgen.generator.backend.interface import Cost
from nttgen.generator.contract import Range
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.transform.lowering import Problem, room
from nttgen.generator.transform.network import GENTLEMAN_SANDE
from nttgen.generator.transform.options import pass_plans, pass_sizes
from nttgen.generator.transform.plan import PassPlan, Plan
from nttgen.generator.transform.pricing import Option, Outline, Price, Pricer

Place = tuple[int, Range]

# A tighter range is worth about this many cycles a coefficient to the passes that follow.
_WORTH_OF_RANGE = 1.0


@dataclass(frozen=True)
class Priced:
    plan: Plan
    cycles: int
    bytes: int


@dataclass(eq=False)
class Edge:
    option: Option
    entry: Range
    limit: int = 0
    failed: bool = False
    outline: Outline | None = None
    compiled: tuple[PassPlan, LoopNest] | None = None
    costs: dict[int, Cost] = field(default_factory=dict)  # by unrolling

    @property
    def end(self) -> int:
        return self.option.start + self.option.plan.layers

    @property
    def destination(self) -> Place:
        assert self.outline
        return self.end, self.outline.output


class Search:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.pricer = problem, Pricer(problem)
        self.layers = len(problem.network.layers)
        self.failures: list[str] = []
        self._options = [list(self._options_at(start)) for start in range(self.layers)]
        self._edges: dict[Place, list[Edge]] = {}
        self._remaining: tuple[tuple[float, int], list[float]] = (-1, 0), []

    def remaining(self, weight: float) -> list[float]:
        """From each layer on, the least score that the estimates allow."""
        if self._remaining[0] != (weight, self.pricer.lessons):
            least = [inf] * self.layers + [0.0]
            for start in reversed(range(self.layers)):
                for option in self._options[start]:
                    price = self.pricer.estimate(option)
                    score = price.cycles + weight * price.bytes + least[start + option.plan.layers]
                    least[start] = min(least[start], score)
            self._remaining = (weight, self.pricer.lessons), least
        return self._remaining[1]

    def explore(self, weight: float, ceiling: float = inf) -> tuple[float, float] | None:
        """Find the best plan that scores under the ceiling; give its score and bytes."""
        order = count()
        queue: list[tuple[float, int, float, Edge, tuple[Edge, ...]]] = []
        settled: list[list[tuple[float, Range]]] = [[] for _ in range(self.layers + 1)]

        def reached(score: float, edge: Edge) -> float:
            price = self._price(edge, weight)
            return score + price.cycles + weight * price.bytes

        def push(score: float, edge: Edge, path: tuple[Edge, ...]) -> None:
            total = reached(score, edge) + self.remaining(weight)[edge.end]
            if total < ceiling and not edge.failed:
                heappush(queue, (total, next(order), score, edge, path))

        for edge in self._edges_from((0, self.problem.input_range)):
            push(0, edge, ())
        while queue:
            total, _, score, edge, path = heappop(queue)
            here = reached(score, edge)
            if self._beaten(edge, here, settled[edge.end], weight):
                continue
            if here + self.remaining(weight)[edge.end] > total:
                push(score, edge, path)  # its estimate has risen since
            elif not edge.outline:
                for each in (edge, *self._outline(edge)):
                    push(score, each, path)
            elif not edge.compiled:
                self._compile(edge)
                push(score, edge, path)
            elif edge.end < self.layers:
                settled[edge.end].append((here, edge.outline.output))
                for onward in self._edges_from(edge.destination):
                    push(here, onward, (*path, edge))
            else:
                self._unroll((*path, edge))
                return here, sum(self._price(each, weight).bytes for each in (*path, edge))
        return None

    def front(self) -> list[Priced]:
        """The plans, among the passes compiled so far, that no other beats in cycles and bytes."""
        kind = self.problem.network.kind
        paths = {(0, self.problem.input_range): [Priced(Plan(kind), 0, 0)]}
        for place in sorted(self._edges):
            before = pareto(paths.pop(place, []))
            for edge in self._edges[place]:
                for unroll, cost in edge.costs.items():
                    assert edge.compiled
                    step = replace(edge.compiled[0], unroll=unroll)
                    cycles, size = cost.cycles, cost.bytes
                    paths.setdefault(edge.destination, []).extend(
                        Priced(
                            Plan(kind, (*p.plan.passes, step)), p.cycles + cycles, p.bytes + size
                        )
                        for p in before
                    )
        return pareto(
            [p for place, found in paths.items() if place[0] == self.layers for p in found]
        )

    def _options_at(self, start: int) -> Iterator[Option]:
        for size in pass_sizes(self.problem, start):
            for arithmetic in self.problem.strategies:
                try:
                    plans = list(pass_plans(self.problem, start, size, arithmetic))
                except InfeasibleError as error:
                    self.failures.append(str(error))
                    continue
                for plan in plans:
                    try:
                        yield self.pricer.option(start, plan)
                    except InfeasibleError as error:
                        self.failures.append(str(error))

    def _edges_from(self, place: Place) -> list[Edge]:
        if place not in self._edges:
            self._edges[place] = [Edge(option, place[1]) for option in self._options[place[0]]]
        return self._edges[place]

    def _beaten(
        self, edge: Edge, score: float, rivals: list[tuple[float, Range]], weight: float
    ) -> bool:
        """Another way to the same layer is cheaper, and its range is no worse or not by enough."""
        ring = self.problem.network.ring
        offset = self.problem.strategies[edge.option.plan.arithmetic].offset
        for best, known in rivals:
            # A range helps by leaving room to grow, or by being positive already.
            may_help = self._crowded(edge.end, known) or (offset and known.lo < 0)
            if edge.outline and edge.outline.output.plus(Range.within(ring.q // 8)).holds(known):
                may_help = False
            if best + may_help * (_WORTH_OF_RANGE * ring.n + 16 * weight) <= score:
                return True
        return False

    def _crowded(self, layer: int, known: Range) -> bool:
        """Could the layers that are left overflow a coefficient?"""
        ring, left = self.problem.network.ring, self.layers - layer
        doubles = self.problem.network.kind == GENTLEMAN_SANDE
        size = known.size << left if doubles else known.size + left * ring.q
        return size >> 8 * ring.coefficient_bytes - 1 > 0

    def _price(self, edge: Edge, weight: float) -> Price:
        """The best that is known of an edge; once compiled, with the unrolling that should pay."""
        if not edge.compiled:
            return self.pricer.estimate(edge.option, edge.outline)
        cost = edge.costs[1]
        cycles, looping = cost.cycles, cost.categories.get("loops", 0)
        prices = (
            Price(cycles - looping * (1 - 1 / n), cost.table_bytes + cost.code_bytes * n)
            for n in self.pricer.unrollings(edge.compiled[1])
        )
        return min(prices, key=lambda price: price.cycles + weight * price.bytes)

    def _outline(self, edge: Edge) -> list[Edge]:
        """Lower an edge, and give its variant with another limit if one is worth trying."""
        try:
            edge.outline = self.pricer.outline(edge.option, edge.entry, edge.limit)
        except InfeasibleError as error:
            self._fail(edge, error)
        limit = self._next_limit(edge)
        if not limit:
            return []
        variant = Edge(edge.option, edge.entry, limit)
        self._edges[edge.option.start, edge.entry].append(variant)
        return [variant]

    def _next_limit(self, edge: Edge) -> int:
        q = self.problem.network.ring.q
        strategy = self.problem.strategies[edge.option.plan.arithmetic]
        if edge.end == self.layers:
            # Reducing alone did not reach the contract's range: let the stores finish the job.
            tried = edge.limit or room(self.problem.output_range, q, strategy.offset)
            wider = [limit for limit in (q - 1, 2 * q) if limit > tried]
            return wider[0] if wider and edge.failed else 0
        # Where sums double, reducing the few largest now may spare the next pass many more.
        if not edge.outline or self.problem.network.kind != GENTLEMAN_SANDE or strategy.offset:
            return 0
        known = edge.outline.output
        if known.size <= q * 3 // 4 or not self._crowded(edge.end, known):
            return 0
        return known.size // 2 + 2

    def _compile(self, edge: Edge) -> None:
        assert edge.outline
        try:
            plan, nest, output, cost = self.pricer.compile(edge.option, edge.entry, edge.limit)
        except InfeasibleError as error:
            self._fail(edge, error)
        else:
            edge.outline = replace(edge.outline, output=output)
            edge.compiled, edge.costs[1] = (plan, nest), cost

    def _fail(self, edge: Edge, error: InfeasibleError) -> None:
        edge.failed = True
        self.failures.append(str(error))

    def _unroll(self, path: tuple[Edge, ...]) -> None:
        if self.problem.request.optimize == "size":
            return
        for edge in path:
            assert edge.compiled
            for unroll in self.pricer.unrollings(edge.compiled[1]):
                try:
                    edge.costs[unroll] = self.pricer.cost(edge.compiled[1], unroll)
                except InfeasibleError:
                    break


def pareto(plans: list[Priced]) -> list[Priced]:
    """Fastest first, each smaller than the one before."""
    front: list[Priced] = []
    for each in sorted(plans, key=lambda plan: (plan.cycles, plan.bytes)):
        if not front or each.bytes < front[-1].bytes:
            front.append(each)
    return front
