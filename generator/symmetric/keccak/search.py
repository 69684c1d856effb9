"""Finds a good order for a round's work, by improving one choice at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from itertools import pairwise, permutations
from random import Random

from nttgen.generator.ir.logic import Logic
from nttgen.generator.ir.program import Limits, Program
from nttgen.generator.symmetric.keccak.permutation import Permutation, Shape
from nttgen.generator.symmetric.keccak.round import Place, Row, Schedule

ORDERS_TRIED = 8
ROOMY = 27  # registers, from which words can wait in them from round to round
EXCHANGES_TRIED = 160


@cache
def best_schedule(
    logic: type[Logic],
    bits: int,
    limits: Limits,
    shape: Shape,
    estimate: Callable[[Program, Limits], int],
) -> Schedule:
    parts = 64 // bits
    best = Schedule.plain(parts)
    geometry = Permutation(logic, bits, best, shape).round

    @cache
    def effects(plane: int, part: int) -> set[Place]:
        return {(lane % 5, half) for (lane, half), _ in geometry.sources(Row(plane, part))}

    def shared(row: Row, following: Row) -> list[int]:
        return sorted(x for x, _ in effects(*row[:2]) & effects(*following[:2]))

    @cache
    def cycles(schedule: Schedule) -> int:
        trial = Permutation(
            logic, bits, schedule, shape if shape.direct else shape._replace(rounds=1)
        )
        trial.loop(trial.steady_cut())
        trial.body.opening.clear()
        for value in trial.body.carried:
            value.initial = None
        return estimate(trial.program, limits)

    def improved(candidates: Iterable[Schedule]) -> Schedule:
        return min((best, *candidates), key=cycles)

    # One part after the other, so that five sums are open at a time. Neighbours should share
    # effects, since each that they do not share is a load.
    orders = [
        tuple(Row(y, part) for part in range(parts) for y in planes[:: direction if part else 1])
        for planes in permutations(range(5))
        for direction in (1, -1)[:parts]
    ]
    orders.sort(key=lambda rows: -sum(len(shared(*pair)) for pair in pairwise(rows)))
    best = improved(best._replace(rows=rows) for rows in orders[:ORDERS_TRIED])
    best = improved(best._replace(first_effect=first) for first in range(5 * parts))
    if parts == 1:
        return best
    best = improved(best._replace(running_columns=count) for count in range(5))
    # With registers to spare, any order may pay that soon reads the words that it made last.
    random, current = Random(0), best
    for _ in range(EXCHANGES_TRIED if limits.registers[1] >= ROOMY else 0):
        other = _neighbour(current, random)
        if cycles(other) <= cycles(current):
            current = other
    best = improved([current])
    for i in range(len(best.rows) - 1 if limits.pairs_loads else 0):
        before, (row, *after) = best.rows[:i], best.rows[i:]
        early = (row._replace(ahead=frozenset({x})) for x in shared(row, after[0]))
        best = improved(best._replace(rows=(*before, changed, *after)) for changed in early)
    return best


def _neighbour(schedule: Schedule, random: Random) -> Schedule:
    rows = list(schedule.rows)
    i, j = random.sample(range(len(rows)), 2)
    move = random.random()
    if move < 0.1:
        return schedule._replace(first_effect=i)
    if move < 0.55:
        rows.insert(i, rows.pop(j))
    else:
        rows[i], rows[j] = rows[j], rows[i]
    return schedule._replace(rows=tuple(rows))
