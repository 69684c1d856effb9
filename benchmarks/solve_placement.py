"""The fewest reductions for one pass, by CP-SAT."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from typing import Any

from ortools.sat.python import cp_model

from nttgen.generator.transform.flow import Step
from nttgen.generator.transform.placement import Analysis, Placement

WORK = 20.0  # in CP-SAT's deterministic seconds
MOST_REFUSALS = 20


def fewest_reductions(placement: Placement) -> int | None:
    """None if the solver does not finish.

    The model takes each bound as linear in its operands' sizes. The generator's own analysis has
    the last word on every answer.
    """
    model = _Model(placement)
    model.model.minimize(sum(model.reduced.values()))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.max_deterministic_time = 1, WORK
    for _ in range(MOST_REFUSALS):
        if solver.solve(model.model) != cp_model.OPTIMAL:
            break
        chosen = frozenset(value for value, flag in model.reduced.items() if solver.value(flag))
        if not Analysis(placement, chosen).excess:
            return len(chosen)
        model.model.add_bool_or(f for value, f in model.reduced.items() if value not in chosen)
    return None


class _Model:
    def __init__(self, placement: Placement) -> None:
        self.model, self.arithmetic = cp_model.CpModel(), placement.arithmetic
        self.reduced: dict[int, Any] = {}
        sizes: dict[int, list[Any]] = {}
        for step in placement.steps:
            inputs = [sizes[value] for value in step.inputs]
            if step.action == "store":
                for size in inputs[0]:
                    self.model.add(size <= placement.limit)
                continue
            made = self._made(step, inputs) if inputs else list(placement.entry)
            for value in step.outputs:
                sizes[value] = self._perhaps_reduced(value, made)

    def _at_least(self, *terms: Any) -> Any:
        size = self.model.new_int_var(0, self.arithmetic.capacity, "")
        for term in terms:
            self.model.add(size >= term)
        return size

    def _made(self, step: Step, inputs: list[list[Any]]) -> list[Any]:
        if step.action == "product":
            total = sum(self._at_least(*lanes) for lanes in inputs)
            bound = self._linear(partial(self._product_bound, len(inputs)), total)
            kept = step.twiddles[0].ones if len(inputs) == 1 else (False,) * len(inputs[0])
            return [size if keep else bound for size, keep in zip(inputs[0], kept, strict=True)]
        if len(inputs) == 1:
            return [self._at_least(sum(inputs[0]))] * 2
        return [self._at_least(a + b) for a, b in zip(*inputs, strict=True)]

    def _product_bound(self, terms: int, total: int) -> int:
        return self.arithmetic.reducing_bound([total // terms] * terms)

    def _perhaps_reduced(self, value: int, made: list[Any]) -> list[Any]:
        flag = self.reduced[value] = self.model.new_bool_var("")
        sizes = [self._at_least() for _ in made]
        for size, before in zip(sizes, made, strict=True):
            self.model.add(size >= before).only_enforce_if(~flag)
            least = self.arithmetic.reduced_bound(self.arithmetic.q)
            self.model.add(size >= least).only_enforce_if(flag)
        return sizes

    def _linear(self, bound: Callable[[int], int], operand: Any) -> Any:
        """A size that grows with the operand as `bound` does, for as far as that holds."""
        capacity, low = self.arithmetic.capacity, self.arithmetic.q // 2
        high = max(bisect_right(range(2 * capacity + 1), capacity, key=bound) - 1, low + 1)
        self.model.add(operand <= high)
        size, scale = self._at_least(), 1 << 16
        slope = (min(bound(high), capacity) - bound(low)) * scale // (high - low)
        self.model.add(scale * (size + 1 - bound(low)) >= slope * (operand - low))
        return size
