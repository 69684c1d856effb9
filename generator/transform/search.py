"""The search for plans: shortest paths through the layers, where each edge is one pass.

A place on a path is a number of finished layers and the range that is then in memory. The path
with the least cycles + weight * bytes is found on estimates, its passes are compiled, which
corrects the estimates, and so on until the best path holds no surprises. No clock is involved, so
the same request finds the same plans.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace
from math import inf

from nttgen.generator.contract import Range
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.backend import Cost
from nttgen.generator.ir.tradeoff import pareto
from nttgen.generator.transform.estimates import Outline, PassOption, Price
from nttgen.generator.transform.lowering import room
from nttgen.generator.transform.network import GENTLEMAN_SANDE
from nttgen.generator.transform.options import pass_sizes
from nttgen.generator.transform.paths import Bound, Edge, Path, Place, extended
from nttgen.generator.transform.plan import Plan
from nttgen.generator.transform.pricing import Pricer

_PLACES = 3  # the most ranges to go on from, at each layer
_WORTH_OF_RANGE = 1.0  # cycles a coefficient that a tighter range may save the passes after it
_DETOUR = 1.15  # passes on no path within this factor of the best, as counted, are not lowered


class Search:
    def __init__(self, pricer: Pricer) -> None:
        self.pricer, self.problem = pricer, pricer.problem
        self.layers = len(self.problem.network.layers)
        self.failures: list[str] = []
        self._options = [list(self._options_at(start)) for start in range(self.layers)]
        self._edges: dict[Place, dict[PassOption, list[Edge]]] = {}
        self._scored: tuple[object, list[list[tuple[float, PassOption]]]] = None, []

    def least(self, weight: float) -> float:
        """The score of the best path as counted, with no reductions."""
        return self._remaining(self._counted(weight))[0]

    def shortest(self, weight: float, slack: float = 0) -> Path | None:
        """The best path by what is known so far. Compiles nothing.

        Passes that look worse than a rival by less than the `slack` are lowered on the way.
        """
        return self._shortest(weight, _DETOUR, slack) or self._shortest(weight, inf, inf)

    def settle(self, path: Path) -> bool:
        """Compile what the path only estimated; False if there was nothing."""
        news = [(edge, unroll) for edge, unroll in path.passes if unroll not in edge.costs]
        for edge, unroll in news:
            try:
                edge.costs[unroll] = self._compile(edge, unroll)
            except InfeasibleError as error:
                edge.costs[unroll] = None
                if unroll == 1:
                    self._rule_out(edge, error)
        return bool(news)

    def front(self, guess: bool, bound: Bound | None = None) -> list[Path]:
        """The paths over compiled passes that no other beats in both cycles and bytes.

        With `guess`, unrollings that were never compiled take part too. With a `bound`, so do
        passes that were only lowered, and the front holds only what may be within it.
        """
        remaining = self._remaining(self._counted(bound.weight)) if bound else []
        paths = {(0, self.problem.input_range): [Path()]}
        for place in sorted(self._edges):
            before = pareto(paths.pop(place, []))
            for destination, steps in self._steps(place, guess, bound).items() if before else ():
                left = remaining[destination[0]] if bound else 0
                paths.setdefault(destination, []).extend(extended(before, steps, bound, left))
        ends = (found for place, found in paths.items() if place[0] == self.layers)
        return pareto([path for found in ends for path in found if path.cycles < inf])

    def _steps(self, place: Place, guess: bool, bound: Bound | None) -> dict[Place, list[Path]]:
        """Paths of one pass, by the place that they reach, if the search has gone on from there."""
        steps: dict[Place, list[Path]] = {}
        for edge in (edge for edges in self._edges[place].values() for edge in edges):
            if not edge.outline:
                continue
            if edge.destination in self._edges or edge.destination[0] == self.layers:
                priced = self._prices(edge, guess, bound.hope if bound else None)
                found = steps.setdefault(edge.destination, [])
                found += (Path().then(edge, unroll, price) for unroll, price in priced)
        return steps

    def _prices(self, edge: Edge, guess: bool, hope: float | None) -> Iterator[tuple[int, Price]]:
        """Each with the unrolling that is to be compiled next."""
        if edge.compiled:
            for unroll in edge.option.unrollings if guess else edge.costs:
                price = edge.price(unroll)
                share = hope if hope and unroll not in edge.costs else 1
                yield unroll, Price(price.cycles * share, price.bytes * share)
        elif hope and edge.option in self._options[edge.option.start]:
            rolled = self.pricer.estimator.estimate(edge.option, edge.outline)
            for price in map(rolled.unrolled, edge.option.unrollings):
                yield 1, Price(price.cycles * hope, price.bytes)

    def found(self, path: Path) -> bool:
        first = path.passes[0][0]
        return first.option in self._edges.get((0, first.entry), {})

    def plan(self, path: Path) -> Plan:
        passes = (
            replace(e.compiled[0], unroll=unroll * e.option.plan.unroll)
            for e, unroll in path.passes
            if e.compiled
        )
        return Plan(self.problem.network.kind, tuple(passes))

    def _options_at(self, start: int) -> Iterator[PassOption]:
        for size in pass_sizes(self.problem, start):
            for arithmetic in self.problem.strategies:
                try:
                    for plan in self.pricer.plans(start, size, arithmetic):
                        yield self.pricer.option(start, plan)
                except InfeasibleError as error:
                    self.failures.append(str(error))

    def _counted(self, weight: float) -> list[list[tuple[float, PassOption]]]:
        """For each layer, the options that start there with their scores, best first."""
        key = (weight, self.pricer.effort, self.pricer.estimator.learnt)
        if self._scored[0] != key:
            scores = [
                [(self._estimate(each, None, weight).score(weight), each) for each in here]
                for here in self._options
            ]
            self._scored = key, [sorted(here, key=lambda scored: scored[0]) for here in scores]
        return self._scored[1]

    def _remaining(self, counted: list[list[tuple[float, PassOption]]]) -> list[float]:
        least = [inf] * self.layers + [0.0]
        for start in reversed(range(self.layers)):
            onward = (score + least[start + each.plan.layers] for score, each in counted[start])
            least[start] = min(onward, default=inf)
        return least

    def _shortest(self, weight: float, detour: float, slack: float) -> Path | None:
        counted = self._counted(weight)
        remaining = self._remaining(counted)
        arrivals: list[dict[Range, Path]] = [{} for _ in range(self.layers + 1)]
        arrivals[0][self.problem.input_range] = Path()
        least = [0.0] + [inf] * self.layers  # as counted
        for start in range(self.layers):
            near = []
            for score, option in counted[start]:
                end = start + option.plan.layers
                least[end] = min(least[end], least[start] + score)
                if least[start] + score + remaining[end] <= detour * remaining[0]:
                    near.append((score, option))
            for entry, path in self._promising(start, arrivals[start], weight, slack):
                self._extend(path, entry, near, arrivals, weight, slack)
        return min(arrivals[-1].values(), key=lambda path: path.score(weight), default=None)

    def _extend(
        self,
        path: Path,
        entry: Range,
        options: list[tuple[float, PassOption]],
        arrivals: list[dict[Range, Path]],
        weight: float,
        slack: float,
    ) -> None:
        """Add the paths that are one pass longer, lowering only passes that may beat a rival."""
        # Options that differ only in how they multiply need much the same reductions.
        uncounted: dict[Hashable, float] = {}
        for score, option in options:
            end = option.start + option.plan.layers
            kind = self.problem.strategies[option.plan.arithmetic]
            alike = (end, kind.lanes, kind.planned, kind.offset, option.plan.twisted)
            expected = path.score(weight) + score + 0.7 * uncounted.get(alike, 0)
            rivals = (p for known, p in arrivals[end].items() if known.lo >= 0 or not kind.offset)
            beaten = any(rival.score(weight) + slack <= expected for rival in rivals)
            if beaten and option not in self._edges.get((option.start, entry), ()):
                continue
            for edge in self._edges_for(option, entry):
                onward = path.then(edge, 1, self._price(edge, weight))
                rival = arrivals[end].get(edge.destination[1])
                if not rival or onward.score(weight) < rival.score(weight):
                    arrivals[end][edge.destination[1]] = onward
                if not edge.compiled:
                    uncounted.setdefault(alike, onward.score(weight) - path.score(weight) - score)

    def _promising(
        self, layer: int, arrivals: dict[Range, Path], weight: float, slack: float
    ) -> list[tuple[Range, Path]]:
        """The cheapest arrival, and those that pay a little more for a range that may help."""
        ring = self.problem.network.ring
        ranked = sorted(arrivals.items(), key=lambda arrival: arrival[1].score(weight))
        kept = ranked[:1]
        for known, path in ranked[1:]:
            dearer = path.score(weight) - kept[0][1].score(weight)
            if dearer < slack < inf:
                kept.append((known, path))
                continue
            if dearer > _WORTH_OF_RANGE * ring.n:
                break
            # A range helps by leaving room to grow, or by being positive already.
            alike = [other for other, _ in kept if (other.lo < 0) == (known.lo < 0)]
            if all(self._crowded(layer, k) and known.size < k.size * 0.9 for k in alike):
                kept.append((known, path))
        return kept[:_PLACES]

    def _crowded(self, layer: int, known: Range) -> bool:
        """Could the layers that are left overflow a coefficient?"""
        ring, left = self.problem.network.ring, self.layers - layer
        doubles = self.problem.network.kind == GENTLEMAN_SANDE
        size = known.size << left if doubles else known.size + left * ring.q
        return size >> 8 * ring.coefficient_bytes - 1 > 0

    def _price(self, edge: Edge, weight: float) -> Price:
        """With the unrolling that should pay."""
        if not edge.compiled:
            return self._estimate(edge.option, edge.outline, weight)
        return min(map(edge.price, edge.option.unrollings), key=lambda price: price.score(weight))

    def _estimate(self, option: PassOption, outline: Outline | None, weight: float) -> Price:
        rolled = self.pricer.estimator.estimate(option, outline)
        looping, copy = rolled.looping, weight * rolled.code_bytes
        return rolled.unrolled(min(option.unrollings, key=lambda n: looping / n + copy * n))

    def _edges_for(self, option: PassOption, entry: Range) -> list[Edge]:
        """The possible passes: with all the room there is, then with other limits."""
        known = self._edges.setdefault((option.start, entry), {})
        if option not in known:
            edges = known[option] = [self._edge(option, entry, 0)]
            while limit := self._next_limit(edges[-1]):
                edges.append(self._edge(option, entry, limit))
        return [edge for edge in known[option] if edge.outline]

    def _edge(self, option: PassOption, entry: Range, limit: int) -> Edge:
        try:
            return Edge(option, entry, limit, self.pricer.outline(option, entry, limit))
        except InfeasibleError as error:
            self.failures.append(str(error))
            return Edge(option, entry, limit, None)

    def _next_limit(self, edge: Edge) -> int:
        q, end = self.problem.network.ring.q, edge.option.start + edge.option.plan.layers
        strategy = self.problem.strategies[edge.option.plan.arithmetic]
        if end == self.layers:
            # Reducing alone did not reach the contract's range: let the stores finish the job.
            tried = edge.limit or room(self.problem.output_range, q, strategy.offset)
            wider = [limit for limit in (q - 1, 2 * q) if limit > tried]
            return wider[0] if wider and not edge.outline else 0
        # Where sums double, reducing the few largest now may spare the next pass many more.
        if self.problem.network.kind != GENTLEMAN_SANDE:
            return 0
        size = edge.outline.output.size if edge.outline else 0
        ahead = min(self.layers - end, 3)
        overflows = size << ahead >> 8 * self.problem.network.ring.coefficient_bytes - 1
        if edge.option.plan.twisted:  # only its first output is large
            return q * 3 // 4 if (overflows or strategy.offset) and not edge.limit else 0
        shrinks = size > q * 3 // 4 and size // 2 + 2 < (edge.limit or inf)
        return size // 2 + 2 if overflows and shrinks and not strategy.offset else 0

    def _compile(self, edge: Edge, unroll: int) -> Cost:
        if edge.compiled:
            return self.pricer.cost(edge.compiled[1], unroll)
        assert edge.outline
        plan, nest, output, cost = self.pricer.compile(edge.option, edge.entry, edge.limit)
        edge.outline, edge.compiled = replace(edge.outline, output=output), (plan, nest)
        return cost

    def _rule_out(self, edge: Edge, error: InfeasibleError) -> None:
        """A pass that lacks registers lacks them wherever its pattern recurs with as many loops."""
        self.failures.append(str(error))
        edge.outline = None

        def kind(option: PassOption) -> Hashable:
            return option.pattern, len(option.counts), option.plan.unroll, option.plan.derived

        for options in self._options:
            options[:] = [each for each in options if kind(each) != kind(edge.option)]
