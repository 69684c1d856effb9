"""The passes that may start at a layer, under the axes that a request pins."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from math import prod

from nttgen.generator.errors import InfeasibleError
from nttgen.generator.transform.estimates import WORKING_REGISTERS
from nttgen.generator.transform.flow import twiddles_of
from nttgen.generator.transform.lowering import Problem
from nttgen.generator.transform.network import COOLEY_TUKEY
from nttgen.generator.transform.plan import PassPlan

MOST_SLOTS = 18  # unless the merge is given: no core gains from holding more at once
MOST_PAIRS = 9  # more would leave RISC-V no registers in which to hide a real multiplier's latency
LONG_TABLE = 32  # twiddles, from which deriving them may pay for its code


def pass_sizes(problem: Problem, start: int) -> list[int]:
    if problem.merge:
        starts = accumulate(problem.merge, initial=0)
        return [size for size, first in zip(problem.merge, starts, strict=False) if first == start]
    return list(range(1, min(5, len(problem.network.layers) - start) + 1))


def pass_plans(problem: Problem, start: int, size: int, arithmetic: str) -> Iterator[PassPlan]:
    """Raises `InfeasibleError` if the pass cannot be held in registers."""
    request, kind = problem.request, problem.strategies[arithmetic]
    lanes = kind.lanes
    layers = problem.network.layers[start : start + size]
    gap = min(layer.stride for layer in layers)
    slots = prod(layer.radix for layer in layers) // (lanes if gap == 1 else 1)
    cooley_tukey = problem.network.kind == COOLEY_TUKEY
    # Pairs gain on sums that are stored, and take more registers than one a slot.
    crowded = slots > min(MOST_PAIRS, problem.target.backend.registers - WORKING_REGISTERS + 1)
    if kind.spread > 1 and (gap % lanes or crowded or not cooley_tukey):
        return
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

    plain = PassPlan(size, arithmetic)
    yield from _variants(problem, start, plain)
    if not cooley_tukey and size > 1 and request.tables != "shared":
        yield from _variants(problem, start, replace(plain, twisted=True))


def _variants(problem: Problem, start: int, plain: PassPlan) -> Iterator[PassPlan]:
    """The plan with each choice of words that changes its steps or its table."""
    tables = problem.request.tables
    span, steps = problem.flow(start, plain)

    def changes_steps(plan: PassPlan) -> bool:
        return [s.action for s in problem.flow(start, plan)[1]] != [s.action for s in steps]

    computed, fused = replace(plain, computed=True), replace(plain, fused=True)
    shrinks = tables in ("auto", "computed")
    plans = [computed] if shrinks and changes_steps(computed) else []
    if tables != "computed" or not plans:
        # Two fused layers are the same with a twist as without.
        fuses = tables != "shared" and not (plain.twisted and plain.layers == 2)
        plans += [plain, fused] if fuses and changes_steps(fused) else [plain]
        # With a multiply-add, a product costs no more than the additions that replace it.
        folds = tables != "shared" and not problem.target.words.has_multiply_add
        if folds and changes_steps(folded := replace(plain, folded=True)):
            plans.append(folded)
    yield from plans
    entries = sum(column.size for column in twiddles_of(steps) if column.size > 1)
    long = entries >= max(LONG_TABLE, span.network.ring.blocks // 8)
    if shrinks and long and problem.arithmetic_for(plain, span).derives:
        yield from (replace(plan, derived=True) for plan in plans)
