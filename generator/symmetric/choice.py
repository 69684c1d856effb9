"""Chooses among the ways in which a primitive compiles."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.backend import Cost, Function
from nttgen.generator.ir.tradeoff import KNEE

OBJECTIVES: dict[str, Callable[[Cost], tuple[int, ...]]] = {
    "speed": lambda cost: (cost.cycles, cost.hazards, cost.bytes),
    "size": lambda cost: (cost.bytes, cost.cycles),
    "stack": lambda cost: (cost.stack_bytes, cost.cycles),
}


def best(found: Sequence[Function], optimize: str, max_bytes: int | None = None) -> Function:
    """The best for the objective within the bytes."""
    if not found:
        raise InfeasibleError(
            "the rounds do not fit in these registers; "
            "allow more with --registers, or reserve fewer"
        )
    least = min(function.cost.bytes for function in found)
    if max_bytes is not None and max_bytes < least:
        raise InfeasibleError(
            f"the rounds take more than {max_bytes:,} bytes; --max-bytes {least} would work"
        )
    fitting = (f for f in found if max_bytes is None or f.cost.bytes <= max_bytes)
    return min(fitting, key=lambda function: OBJECTIVES[optimize](function.cost))


def knee(found: Sequence[Function]) -> Function:
    """The smallest that is nearly as fast as the fastest."""
    most = KNEE * best(found, "speed").cost.cycles
    return best([function for function in found if function.cost.cycles <= most], "size")


def front(found: Sequence[Function]) -> list[Function]:
    """Fastest first: those that no other beats in cycles, bytes and stack at once."""
    kept: list[Function] = []
    for each in sorted(found, key=lambda function: OBJECTIVES["speed"](function.cost)):
        costs = (other.cost for other in kept)
        if all(c.bytes > each.cost.bytes or c.stack_bytes > each.cost.stack_bytes for c in costs):
            kept.append(each)
    return kept
