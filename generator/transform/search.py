"""The search for plans: shortest paths through the layers, where each edge is one pass.

A place on a path is a number of finished layers and the range that is then in memory. A best-first
search minimises cycles + weight * bytes, and prices an edge more exactly only when it comes up
again. It depends on no clock, so the same request finds the same plans.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from heapq import heappop, heappush
from itertools import accumulate, count
from math import inf

from nttgen.generator.backend.interface import Cost
from nttgen.generator.contract import Range
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.transform.lowering import Pass, Problem, lower, room
from nttgen.generator.transform.network import GENTLEMAN_SANDE
from nttgen.generator.transform.plan import PassPlan, Plan
from nttgen.generator.transform.pricing import Price, Pricer

MOST_MERGED = 5
Place = tuple[int, Range]


@dataclass(frozen=True)
class Priced:
    plan: Plan
    cycles: int
    bytes: int


@dataclass(eq=False)
class Edge:
    source: Place
    plan: PassPlan
    estimate: Price
    lowered: Pass | None = None
    costs: dict[int, Cost] = field(default_factory=dict)  # by unrolling
    failure: str = ""

    @property
    def destination(self) -> Place:
        assert self.lowered
        return self.source[0] + self.plan.layers, self.lowered.output


class Search:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.pricer = problem, Pricer(problem)
        self.layers = len(problem.network.layers)
        self.failures: list[tuple[int, str]] = []  # how far a plan came, and what stopped it
        self._options = [dict(self._priced_options(start)) for start in range(self.layers)]
        self._edges: dict[Place, list[Edge]] = {}

    def least(self, weight: float) -> float:
        """No plan scores less."""
        return self._remaining(weight)[0]

    def explore(self, weight: float, ceiling: float = inf) -> tuple[float, float] | None:
        """Find the best plan that scores under the ceiling; give its score and bytes."""
        remaining, order = self._remaining(weight), count()
        queue: list[tuple[float, int, float, Edge, tuple[Edge, ...]]] = []
        settled: dict[int, list[tuple[float, Range]]] = {k: [] for k in range(self.layers + 1)}

        def push(score: float, edge: Edge, path: tuple[Edge, ...]) -> None:
            price = self._price(edge, weight)
            total = score + price.cycles + weight * price.bytes
            total += remaining[edge.source[0] + edge.plan.layers]
            if total < ceiling and not edge.failure:
                heappush(queue, (total, next(order), score, edge, path))

        for edge in self._edges_from((0, self.problem.input_range)):
            push(0, edge, ())
        while queue:
            total, _, score, edge, path = heappop(queue)
            if not edge.lowered:
                for each in (edge, *self._lower(edge)):
                    push(score, each, path)
                continue
            layer, known = edge.destination
            reached = total - remaining[layer]
            if any(best <= reached and known.holds(other) for best, other in settled[layer]):
                continue
            if not edge.costs:
                self._compile(edge, 1)
                push(score, edge, path)
                continue
            path = (*path, edge)
            if layer == self.layers:
                self._unroll(path)
                return total, sum(self._price(each, weight).bytes for each in path)
            settled[layer].append((reached, known))
            for onward in self._edges_from(edge.destination):
                push(reached, onward, path)
        return None

    def front(self) -> list[Priced]:
        """The plans, among the passes compiled so far, that no other beats in cycles and bytes."""
        kind = self.problem.network.kind
        paths = {(0, self.problem.input_range): [Priced(Plan(kind), 0, 0)]}
        for place in sorted(self._edges):
            before = pareto(paths.pop(place, []))
            for edge in self._edges[place]:
                for unroll, cost in edge.costs.items():
                    step = replace(edge.plan, unroll=unroll)
                    paths.setdefault(edge.destination, []).extend(
                        Priced(
                            Plan(kind, (*path.plan.passes, step)),
                            path.cycles + cost.cycles,
                            path.bytes + cost.bytes,
                        )
                        for path in before
                    )
        return pareto(
            [p for place, found in paths.items() if place[0] == self.layers for p in found]
        )

    def _priced_options(self, start: int) -> Iterator[tuple[PassPlan, Price]]:
        for plan in self._plans_at(start):
            try:
                span, steps = self.problem.flow(start, plan)
                if len(span.offsets) >= self.problem.target.backend.capacity:
                    raise InfeasibleError(
                        f"merging {plan.layers} layers holds {len(span.offsets)} values and their "
                        f"products at once, with room for {self.problem.target.backend.capacity}"
                    )
                plain = self.problem.flow(start, replace(plan, fused=False, computed=False))[1]
                if len(steps) == len(plain) and (plan.fused or plan.computed):
                    continue
                for tile in _tiles(plan.layers, len(span.offsets)):
                    yield replace(plan, tile=tile), self.pricer.counted(start, plan)
            except InfeasibleError as error:
                self.failures.append((start, str(error)))

    def _plans_at(self, start: int) -> Iterator[PassPlan]:
        request, merge = self.problem.request, self.problem.merge
        sizes = list(range(1, min(MOST_MERGED, self.layers - start) + 1))
        if merge:
            starts = accumulate(merge, initial=0)
            sizes = [size for size, first in zip(merge, starts, strict=False) if first == start]
        shapes = {
            "auto": [(False, False), (True, False), (False, True)],
            "full": [(False, False), (True, False)],
            "shared": [(False, False)],
            "computed": [(False, False), (False, True)],
        }[request.tables]
        for size in sizes:
            strides = [layer.stride for layer in self.problem.network.layers[start : start + size]]
            for name, strategy in self.problem.strategies.items():
                if strategy.lanes > 1 and request.tables == "shared" and 1 in strides:
                    continue  # within a register the two directions need opposite signs
                if strategy.lanes == 1 and request.packing == "packed" and min(strides) % 2 == 0:
                    continue
                for fused, computed in shapes:
                    plan = PassPlan(size, name, fused, computed=computed)
                    if request.tables != "computed" or computed == self._computes(start, plan):
                        yield plan

    def _computes(self, start: int, plan: PassPlan) -> bool:
        try:
            flows = (self.problem.flow(start, replace(plan, computed=c)) for c in (False, True))
            return len({len(steps) for _, steps in flows}) > 1
        except InfeasibleError:
            return False

    def _remaining(self, weight: float) -> list[float]:
        """From each layer on, a score that no plan beats."""
        least = [inf] * self.layers + [0.0]
        for start in reversed(range(self.layers)):
            for plan, price in self._options[start].items():
                score = price.cycles + weight * price.bytes + least[start + plan.layers]
                least[start] = min(least[start], score)
        return least

    def _edges_from(self, place: Place) -> list[Edge]:
        if place not in self._edges:
            options = self._options[place[0]].items()
            self._edges[place] = [Edge(place, plan, price) for plan, price in options]
        return self._edges[place]

    def _price(self, edge: Edge, weight: float) -> Price:
        """The best that is known of an edge; once compiled, with the unrolling that should pay."""
        if not edge.costs or not edge.lowered:
            return edge.estimate
        cost = edge.costs[1]
        looping = cost.categories.get("loops", 0)
        prices = (
            Price(cost.cycles - looping * (1 - 1 / n), cost.table_bytes + cost.code_bytes * n)
            for n in self.pricer.unrollings(edge.lowered.nest)
        )
        return min(prices, key=lambda price: price.cycles + weight * price.bytes)

    def _lower(self, edge: Edge) -> list[Edge]:
        """Lower an edge, and give its variant with another limit if one is worth trying."""
        start, entry = edge.source
        try:
            edge.lowered = lower(self.problem, start, edge.plan, entry)
            edge.estimate = self.pricer.lowered(edge.lowered.nest)
        except InfeasibleError as error:
            edge.failure = str(error)
            self.failures.append((start, edge.failure))
        limit = self._next_limit(edge)
        if not limit:
            return []
        variant = Edge(edge.source, replace(edge.plan, limit=limit), edge.estimate)
        self._edges[edge.source].append(variant)
        return [variant]

    def _next_limit(self, edge: Edge) -> int:
        q, start = self.problem.network.ring.q, edge.source[0]
        strategy = self.problem.strategies[edge.plan.arithmetic]
        if start + edge.plan.layers == self.layers:
            # Reducing alone did not reach the contract's range: let the stores finish the job.
            tried = edge.plan.limit or room(self.problem.output_range, q, strategy.offset)
            wider = [limit for limit in (q - 1, 2 * q) if limit > tried]
            return wider[0] if wider and edge.failure else 0
        # Where sums double, reducing the few largest now may spare the next pass many more.
        doubles = self.problem.network.kind == GENTLEMAN_SANDE
        if not edge.lowered or not doubles or strategy.offset:
            return 0
        size = edge.lowered.output.size
        crowded = (
            size << self.layers - start >= 1 << 8 * self.problem.network.ring.coefficient_bytes
        )
        return size // 2 + 2 if size > q * 3 // 4 and crowded else 0

    def _compile(self, edge: Edge, unroll: int) -> None:
        assert edge.lowered
        try:
            edge.costs[unroll] = self.pricer.compiled(edge.lowered.nest, unroll)
        except InfeasibleError as error:
            if unroll == 1:
                edge.failure = f"merging {edge.plan.layers} layers: {error}"
                self.failures.append((edge.source[0], edge.failure))

    def _unroll(self, path: tuple[Edge, ...]) -> None:
        if self.problem.request.optimize == "size":
            return
        for edge in path:
            assert edge.lowered
            for unroll in self.pricer.unrollings(edge.lowered.nest):
                self._compile(edge, unroll)


def _tiles(layers: int, slots: int) -> list[int]:
    """Orders of work to try. They differ only where some values must be parked."""
    return [0] if slots < 8 else [0, *range(2, layers)]


def pareto(plans: list[Priced]) -> list[Priced]:
    """Fastest first, each smaller than the one before."""
    front: list[Priced] = []
    for each in sorted(plans, key=lambda plan: (plan.cycles, plan.bytes)):
        if not front or each.bytes < front[-1].bytes:
            front.append(each)
    return front
