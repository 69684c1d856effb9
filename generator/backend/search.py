"""Picks the values that stay in registers, by trying the likeliest choices and their neighbours."""

from __future__ import annotations

from collections.abc import Iterator

from nttgen.generator.backend.homes import Costs
from nttgen.generator.backend.instruction import Value
from nttgen.generator.backend.plan import Plan
from nttgen.generator.backend.spill import CrowdedError

EXCHANGES = 4  # residents and others on each side of the cut that a thorough search exchanges


class ResidentSearch:
    def __init__(self, costs: Costs) -> None:
        self.costs = costs
        result = costs.usage.lowered.result
        self.ranking = [value for value in costs.ranking() if value is not result]
        self.tried: dict[frozenset[Value], Plan | None] = {}

    def plans(self) -> list[Plan]:
        """Those that fit, the most promising first."""
        plans = filter(None, self.tried.values())
        if self.costs.layout.twiddles == "registers":
            plans = filter(Plan.resident_constants, plans)
        return sorted(plans, key=lambda plan: plan.estimate)

    def _estimate(self, resident: list[Value]) -> float:
        key = frozenset(resident)
        if key not in self.tried:
            try:
                self.tried[key] = Plan(self.costs, resident)
            except CrowdedError:
                self.tried[key] = None
        plan = self.tried[key]
        return plan.estimate if plan else float("inf")

    def climb(self) -> None:
        """Try the best few values, and more or fewer of them for as long as that helps."""
        machine, ranking = self.costs.machine, self.ranking
        most = min(len(ranking), len(machine.pool) - 1)
        count = most
        while count > 2 and count + self.costs.usage.peak(set(ranking[:count])) > len(machine.pool):
            count -= 1
        count = max(count, 0)
        best = self._estimate(ranking[:count])
        roomy = count + self.costs.usage.peak(set(ranking[:count])) + 2 < len(machine.pool)
        if roomy and count == len(ranking) and best < float("inf"):
            return
        for direction in (1, -1):
            start = count
            while 0 <= count + direction <= most:
                estimate = self._estimate(ranking[: count + direction])
                if estimate >= best and (direction > 0 or best < float("inf")):
                    break
                best, count = estimate, count + direction
            if count != start:
                break

    def explore(self) -> None:
        """Go on from the best plan by adding, dropping or exchanging one resident at a time."""
        best = None
        while (plans := self.plans()) and plans[0] is not best:
            best = plans[0]
            for resident in self._neighbours(set(best.homes.resident)):
                self._estimate([value for value in self.ranking if value in resident])

    def _neighbours(self, resident: set[Value]) -> Iterator[set[Value]]:
        pointer = {self.costs.table_pointer}.intersection(self.ranking)
        inside = [{v} for v in reversed(self.ranking) if v in resident][:EXCHANGES]
        outside = [{v} for v in self.ranking if v not in resident][:EXCHANGES]
        for dropped in (set(), *inside, pointer & resident):
            for added in (set(), *outside, pointer - resident):
                yield (resident - dropped) | added
