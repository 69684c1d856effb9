"""Gives each value that leaves the registers a place to wait: a park, its home, or the stack."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nttgen.generator.backend.code import PARKS, STACK, Pointer, Reg
from nttgen.generator.placement.residency import LOOP, Life, Residency, moments


class Slot(NamedTuple):
    pointer: Pointer
    offset: int


@dataclass(eq=False)
class Stay:
    """Lives that share one slot, and the moments for which they need it."""

    lives: list[Life]
    carried: Reg | None = None
    span: int = 0

    @property
    def looped(self) -> list[Life]:
        return [life for life in self.lives if life.section == LOOP]

    def thinness(self) -> tuple[bool, float]:
        """Time for each access: what is busiest gains most from a park."""
        lives = self.looped or self.lives
        accesses = 1 + sum(gap.needs_load for life in lives for gap in life.gaps)
        return not self.looped, sum(_span(life).bit_count() for life in lives) / accesses


def _span(life: Life) -> int:
    """From the store, which follows the value's definition, to the last load."""
    first, last = life.gaps[0], [gap for gap in life.gaps if not gap.kept][-1]
    start = first.start + 1 if first.entering and not life.origin else life.moments[0]
    return moments(start - bool(life.origin), last.end)


def stays(residency: Residency) -> list[Stay]:
    found = [
        Stay([gap.life for gap in gaps], value)
        for value, gaps in residency.crossings.items()
        if not gaps[0].kept
    ]
    shared = {life for stay in found for life in stay.lives}
    for life in residency.lives.values():
        if not (life in shared or life.origin or all(gap.kept for gap in life.gaps)):
            found.append(Stay([life]))
    for stay in found:
        for life in stay.lives:
            stay.span |= _span(life)
    return found


def park(waiting: Sequence[Stay], parks: int, size: int) -> dict[Stay, Slot]:
    """Those that get one of `parks` registers."""
    busy = [0] * parks
    slots = {}
    for stay in sorted(waiting, key=Stay.thinness):
        number = next((n for n, span in enumerate(busy) if not span & stay.span), None)
        if number is not None:
            busy[number] |= stay.span
            slots[stay] = Slot(PARKS, number * size)
    return slots


def lodge(
    waiting: Sequence[Stay], homes: Mapping[Reg, Slot], outside: int, size: int
) -> dict[Stay, Slot]:
    """Memory for all. A home serves others while its owner is away, except at `outside`."""
    slots: dict[Stay, Slot] = {}
    busy = dict.fromkeys(homes.values(), outside)
    for stay in sorted(waiting, key=lambda stay: (not stay.carried, stay.span & -stay.span)):
        end = stay.span.bit_length()

        def slack(slot: Slot, end: int = end) -> float:
            later = busy[slot] >> end
            return (later & -later).bit_length() or float("inf")

        if stay.carried and stay.carried in homes:
            slot = homes[stay.carried]
        else:
            free = [slot for slot, span in busy.items() if not span & stay.span]
            slot = min(free, key=slack, default=Slot(STACK, size * (len(busy) - len(homes))))
        busy[slot] = busy.get(slot, 0) | stay.span
        slots[stay] = slot
    return slots
