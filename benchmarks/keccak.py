"""Searches for the tables that the generator's Keccak keeps, and prints them.

    python benchmarks/keccak.py lanes               # round.py's COMPLEMENTED_LANES
    python benchmarks/keccak.py SITUATION [STEPS]   # an entry of recorded.py, from the best there

A step takes 10 to 30 ms, which is why the generator does not search for itself.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import product
from random import Random

import numpy as np

from nttgen.generator.ir.logic import Polarities
from nttgen.generator.platform import Platform
from nttgen.generator.symmetric.keccak.chi import terms
from nttgen.generator.symmetric.keccak.definition import source_lane
from nttgen.generator.symmetric.keccak.permutation import Permutation, Shape
from nttgen.generator.symmetric.keccak.recorded import recorded_schedules
from nttgen.generator.symmetric.keccak.schedule import Row, Schedule
from nttgen.targets.registry import target_for

_ARM = partial(Shape, direct=True, packed=True)
# A target, a shape, the registers that it leaves free in the loop, and the parks.
SITUATIONS = {
    "fpu": ("cortex-m4f", _ARM(2), 14, 32),
    "fpu-sliding": ("cortex-m4f", _ARM(1), 14, 16),
    "thumb2": ("cortex-m4", _ARM(1), 14, 0),
    "thumb2-13": ("cortex-m4", _ARM(1), 13, 0),
    "thumb1": ("cortex-m0", _ARM(1, fused=False), 8, 6),
    "thumb1-fused": ("cortex-m0", Shape(2), 7, 5),
    "rv32": ("rv32im", Shape(2, direct=True), 28, 0),
    "rv32-zbb": ("rv32imc_zbb", Shape(2, direct=True), 28, 0),
    "rv64": ("rv64imc", Shape(1, fused=False), 28, 0),
    "mips": ("mips64", Shape(1, fused=False), 27, 0),
}
WARMTH = 0.45  # cycles a round, at the start


def annealed(start: Schedule, cycles: Callable[[Schedule], float], steps: int) -> Schedule:
    random, best, current = Random(0), start, start
    for step in range(steps):
        other = neighbour(current, random)
        if cycles(other) - cycles(current) <= -WARMTH * (1 - step / steps) * math.log(
            random.random()
        ):
            current = other
            best = min(best, current, key=cycles)
    return best


def plainest(schedule: Schedule, cycles: Callable[[Schedule], float]) -> Schedule:
    """Without the choices that gain nothing."""
    for i, (name, default) in product(range(len(schedule.rows)), Row._field_defaults.items()):
        rows = list(schedule.rows)
        rows[i] = rows[i]._replace(**{name: default})
        schedule = min(schedule._replace(rows=tuple(rows)), schedule, key=cycles)
    return min(schedule._replace(running_columns=5), schedule, key=cycles)


def neighbour(schedule: Schedule, random: Random) -> Schedule:
    rows = list(schedule.rows)
    i, j = random.sample(range(len(rows)), 2)
    match random.choices(range(8), (2, 1, 3, 3, 7, 3, 2, 2))[0]:
        case 0:
            return schedule._replace(first_effect=i)
        case 1:
            return schedule._replace(running_columns=random.randrange(6))
        case 2:
            rows.insert(i, rows.pop(j))
        case 3:
            j = i - i % 5 + j % 5
            rows[i], rows[j] = rows[j], rows[i]
        case 4:
            rows[i] = rows[i]._replace(start=random.randrange(5))
        case 5:
            rows[i] = rows[i]._replace(late=random.randrange(3))
        case 6:
            rows[i] = rows[i]._replace(in_place=not rows[i].in_place)
        case _:
            rows[i] = rows[i]._replace(ahead=frozenset() if rows[i].ahead else frozenset({j % 5}))
    return schedule._replace(rows=tuple(rows))


def search(situation: str, steps: int) -> str:
    name, shape, registers, parks = SITUATIONS[situation]
    target = target_for(Platform(name))
    fitter, logic, bits = target.backend.fitter(), target.logic, 8 * target.words.register_bytes
    limits = replace(fitter.limits((0, 0, 0), parks, False), registers=(registers,) * 3)

    @cache
    def cycles(schedule: Schedule) -> float:
        program = Permutation(logic, bits, schedule, shape).loop_alone()
        return fitter.loop_cycles(program, limits) / shape.rounds

    start = min(recorded_schedules(64 // bits), key=cycles)
    best = plainest(annealed(start, cycles, steps), cycles)
    return f'"{best}",  # {situation}: {cycles(best)} cycles a round, from {cycles(start)}'


def complemented_lanes(forms: tuple[Polarities, ...]) -> tuple[int, tuple[int, ...]]:
    """The fewest complements in a round, and the smallest set of lanes that needs no more."""
    patterns = [tuple(bool(number >> x & 1) for x in range(5)) for number in range(32)]
    costs = np.array(
        [
            min(terms(given, wanted, forms, *order)[0] for order in product(range(5), (0, 1)))
            for given, wanted in product(patterns, repeat=2)
        ],
        np.uint8,
    )
    rows = np.arange(32, dtype=np.uint32)
    effects = (rows << 1 | rows >> 4) & 31 ^ (rows >> 1 | rows << 4) & 31
    moved = np.zeros((5, 32), np.uint32)  # by pi, for each plane and pattern
    for x, y in product(range(5), repeat=2):
        plane, column = divmod(source_lane(x, y), 5)
        moved[plane] |= (rows >> column & 1) << x + 5 * y
    found = []
    for last in range(32):
        planes = [*np.meshgrid(*[rows] * 4, indexing="ij", sparse=True), np.uint32(last)]
        effect = effects[planes[0] ^ planes[1] ^ planes[2] ^ planes[3] ^ planes[4]]
        given = sum(moved[y][plane ^ effect] for y, plane in enumerate(planes))
        total = sum(costs[32 * (given >> 5 * y & 31) + plane] for y, plane in enumerate(planes))
        for chosen in np.argwhere(total == total.min()):
            held = [
                x + 5 * y for y, p in enumerate((*chosen, last)) for x in range(5) if p >> x & 1
            ]
            found.append((int(total.min()), len(held), tuple(held)))
    return min(found)[::2]


if __name__ == "__main__":
    if sys.argv[1] == "lanes":
        for core in ("rv32im", "mips64"):
            forms = tuple(target_for(Platform(core)).logic.and_not_forms)
            print(len(forms), "forms: complements and lanes", complemented_lanes(forms))
    else:
        print(search(sys.argv[1], int((*sys.argv, 2000)[2])))
