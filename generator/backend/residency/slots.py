"""Gives each value that leaves the registers a place to wait: a park, its home, or the stack."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from nttgen.generator.backend.residency.residency import LOOP, Life, Residency, lingers, moments
from nttgen.generator.ir.code import PARKS, STACK, Reg
from nttgen.generator.ir.program import Slot


@dataclass(eq=False)
class Stay:
    """Lives that share one slot, and the moments for which they need it."""

    lives: list[Life]
    carried: Reg | None = None
    lingers: bool = False  # its successor is made before its last use
    span: int = 0

    @property
    def looped(self) -> list[Life]:
        return [life for life in self.lives if life.section == LOOP]

    @cached_property
    def accesses(self) -> int:
        """Its store and its loads: in one iteration, if it has a life in the loop."""
        return 1 + sum(gap.needs_load for life in self.looped or self.lives for gap in life.gaps)

    @cached_property
    def length(self) -> int:
        return sum(_span(life).bit_count() for life in self.looped or self.lives)


def _span(life: Life) -> int:
    """From the store, which follows the value's definition, to the last load."""
    first, last = life.gaps[0], [gap for gap in life.gaps if not gap.kept][-1]
    start = first.start + 1 if first.entering and not life.origin else life.moments[0]
    return moments(start - bool(life.origin), last.end)


def stays(residency: Residency) -> list[Stay]:
    found = [
        Stay([gap.life for gap in gaps], value, lingers(gaps))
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
    """Those that get one of `parks` registers: the busiest, for their time or in all."""

    def packed(power: int) -> dict[Stay, Slot]:
        busy = [0] * parks
        slots = {}
        for stay in sorted(
            waiting, key=lambda stay: (not stay.looped, stay.length / stay.accesses**power)
        ):
            number = next((n for n, span in enumerate(busy) if not span & stay.span), None)
            if number is not None:
                busy[number] |= stay.span
                slots[stay] = Slot(PARKS, number * size)
        return slots

    if not parks:
        return {}
    choices = (packed(power) for power in (1, 4))
    return max(choices, key=lambda slots: sum(stay.accesses for stay in slots if stay.looped))


def park_runs(
    waiting: Sequence[Stay],
    parked: Mapping[Stay, Slot],
    fixed: Container[int],
    parks: int,
    size: int,
) -> dict[Stay, Slot]:
    """`parked`, and more where that does away with a whole run of loads and its extra cycle.

    The runs at the places `fixed` stay, whatever is parked.
    """
    runs: defaultdict[tuple[bool, int], list[Stay]] = defaultdict(list)
    for stay in waiting:
        for gap in (gap for life in stay.lives for gap in life.gaps if gap.needs_load):
            if stay not in parked:
                runs[gap.life.section != LOOP, gap.loaded_at].append(stay)
    numbers = {stay: slot.offset // size for stay, slot in parked.items()}
    for outside, place in sorted(runs, key=lambda run: (run[0], sum(s.length for s in runs[run]))):
        members = [stay for stay in dict.fromkeys(runs[outside, place]) if stay not in numbers]
        if place not in fixed and not any(stay.lingers for stay in members):
            numbers = _packed(numbers, members, parks) or numbers
    return {stay: Slot(PARKS, number * size) for stay, number in numbers.items()}


def _packed(placed: Mapping[Stay, int], more: Iterable[Stay], parks: int) -> dict[Stay, int] | None:
    """Each further stay in the park where it leaves the least room behind it, if all fit."""
    numbers, busy = dict(placed), [0] * parks
    for stay, number in placed.items():
        busy[number] |= stay.span
    for stay in more:
        free = [number for number in range(parks) if not busy[number] & stay.span]
        if not free:
            return None
        numbers[stay] = number = max(free, key=lambda number: busy[number].bit_count())
        busy[number] |= stay.span
    return numbers


def by_life(slots: Mapping[Stay, Slot]) -> dict[Life, Slot]:
    return {life: slot for stay, slot in slots.items() for life in stay.lives}


def slide(waiting: Sequence[Stay], size: int) -> dict[Life, Slot]:
    """Slots on a stack that moves down a word at the end of each iteration.

    What is written at one offset is read at the next. The carried values form a chain, in which
    each is made in the slot that the one before has just left.
    """
    busy: defaultdict[int, int] = defaultdict(int)
    numbers: dict[Life, int] = {}
    made = {
        stay: next(life for life in stay.looped if life.gaps[-1].leaving)
        for stay in waiting
        if stay.carried
    }
    left, number = sorted(made, key=lambda stay: made[stay].moments[0]), 0
    while left:
        if stay := next((s for s in left if not _span(made[s]) & busy[number]), None):
            left.remove(stay)
            for life in stay.lives:
                numbers[life] = number + (life is not made[stay])
                busy[numbers[life]] |= _span(life)
        number += 1
    for stay in waiting:
        if not stay.carried:
            number = next(n for n in range(len(busy) + 1) if not busy[n] & stay.span)
            busy[number] |= stay.span
            numbers.update(dict.fromkeys(stay.lives, number))
    return {life: Slot(STACK, size * number) for life, number in numbers.items()}


def lodge(
    waiting: Sequence[Stay],
    bursts: Sequence[Sequence[Stay]],
    homes: Mapping[Reg, Slot],
    outside: int,
    size: int,
) -> dict[Stay, Slot]:
    """Memory for all, with adjacent slots for the stays of each burst.

    A home serves others while its owner is away, except at the moments `outside`.
    """
    adjacent = (stay for burst in bursts for stay in burst)
    slots = {stay: Slot(STACK, size * number) for number, stay in enumerate(adjacent)}
    busy = dict.fromkeys(homes.values(), outside) | {s: stay.span for stay, s in slots.items()}
    others = (stay for stay in waiting if stay not in slots)
    for stay in sorted(others, key=lambda stay: (not stay.carried, stay.span & -stay.span)):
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
