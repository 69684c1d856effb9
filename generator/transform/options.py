"""The passes that may start at a layer, under the axes that a request pins."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from math import prod

from nttgen.generator.errors import InfeasibleError
from nttgen.generator.transform.lowering import Problem
from nttgen.generator.transform.plan import PassPlan

MOST_SLOTS = 18  # unless the merge is given: no core gains from holding more at once


def pass_sizes(problem: Problem, start: int) -> list[int]:
    if problem.merge:
        starts = accumulate(problem.merge, initial=0)
        return [size for size, first in zip(problem.merge, starts, strict=False) if first == start]
    return list(range(1, min(5, len(problem.network.layers) - start) + 1))


def pass_plans(problem: Problem, start: int, size: int, arithmetic: str) -> Iterator[PassPlan]:
    """Raises `InfeasibleError` if the pass cannot be held in registers."""
    request, lanes = problem.request, problem.strategies[arithmetic].lanes
    layers = problem.network.layers[start : start + size]
    gap = min(layer.stride for layer in layers)
    slots = prod(layer.radix for layer in layers) // (lanes if gap == 1 else 1)
    if slots > MOST_SLOTS and not problem.merge:
        return
    if slots >= (capacity := problem.target.backend.capacity):
        raise InfeasibleError(
            f"a pass of {size} layer{'s' * (size > 1)} keeps {slots} registers of coefficients at "
            f"once, and even with parking there is room for {capacity} values in all"
        )
    if lanes > 1 and gap == 1 and request.tables == "shared":
        return  # within a register the two directions need twiddles of opposite signs
    if lanes == 1 and request.packing == "packed" and gap % 2 == 0:
        return

    def changes_steps(plan: PassPlan) -> bool:
        return len(problem.flow(start, plan)[1]) != len(problem.flow(start, plain)[1])

    plain = PassPlan(size, arithmetic)
    computed, fused = replace(plain, computed=True), replace(plain, fused=True)
    computes = request.tables in ("auto", "computed") and changes_steps(computed)
    if computes:
        yield computed
    if request.tables != "computed" or not computes:
        yield plain
        if request.tables != "shared" and changes_steps(fused):
            yield fused
