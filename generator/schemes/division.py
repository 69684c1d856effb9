"""Divides flash and stack among functions: a knapsack, solved for every budget at once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class Way(NamedTuple, Generic[T]):
    """One way to write a function, or several."""

    flash: int
    stack: int
    cycles: float  # of all their calls
    picks: tuple[T, ...]


def front(ways: Iterable[Way[T]], gain: float) -> list[Way[T]]:
    """Smallest first. Each is faster, by the share `gain`, than all that take no more of either."""
    kept: list[Way[T]] = []
    fastest: dict[int, float] = {}  # by stack
    for way in sorted(ways, key=lambda way: way[:3]):
        rivals = (cycles for stack, cycles in fastest.items() if stack <= way.stack)
        if all(way.cycles < cycles * (1 - gain) for cycles in rivals):
            kept.append(way)
            fastest[way.stack] = way.cycles
    return kept


def combined(start: Way[T], choices: Iterable[Sequence[Way[T]]], gain: float) -> list[Way[T]]:
    """The front of the sums of `start` and one way of each choice.

    The functions call nothing, so the deepest of them decides the stack.
    """
    found = [start]
    # The choices that matter least go first, while what `gain` rounds off is little.
    for ways in sorted(choices, key=lambda ways: max(way.cycles for way in ways)):
        sums = (
            Way(a.flash + b.flash, max(a.stack, b.stack), a.cycles + b.cycles, a.picks + b.picks)
            for b in front(ways, 0)
            for a in found
        )
        found = front(sums, gain)
    return found
