"""The fastest order of a loop's body, by CP-SAT, one window of instructions at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, pairwise
from typing import NamedTuple

from ortools.sat.python import cp_model

from nttgen.generator.backend.instruction import Instruction, Value, ties
from nttgen.generator.backend.listing import timing_step
from nttgen.generator.backend.machine import Code, Machine
from nttgen.generator.backend.spill import Fitted

WINDOW = 40  # instructions; each window overlaps half of the last
WORK = 1.0  # for one window, in CP-SAT's deterministic seconds


class Window(NamedTuple):
    """Instructions by number. The first and the last stay, and stand for the code around."""

    size: int
    orders: tuple[tuple[int, int], ...]  # pairs that must keep their order
    penalties: tuple[tuple[int, int, int], ...]  # the cycles lost or gained by two neighbours
    lives: tuple[tuple[int, tuple[int, ...]], ...]  # each value's writer and readers
    registers: int


def best_order(fitted: Fitted, code: Code, machine: Machine) -> tuple[Code, list[bool]]:
    """`code` is the block in any valid order. Also says which windows were solved to the end."""
    code, solved = list(code), []
    for start in range(0, len(code) - WINDOW // 2, WINDOW // 2) or [0]:
        part = code[start : start + WINDOW]
        order, optimal = _solve(_window(fitted, part, code[start + WINDOW :], machine))
        code[start : start + WINDOW] = [part[number] for number in order]
        solved.append(optimal)
    return code, solved


def _window(fitted: Fitted, part: Code, rest: Code, machine: Machine) -> Window:
    steps = [timing_step(each, False, machine.stack_pointer) for each in part]
    last = len(part) - 1
    orders = [
        (i, j)
        for i, j in combinations(range(len(part)), 2)
        if i == 0 or j == last or _depends(part[i], part[j])
    ]
    penalties = [
        (i, j, cycles)
        for i, before in enumerate(steps)
        for j, after in enumerate(steps)
        if i != j and (j, i) not in orders and (cycles := machine.timing.between(before, after))
    ]
    live = set(fitted.live_out)
    for instruction in reversed(rest):
        live = live - set(instruction.writes) | set(instruction.reads)
    fixed = fitted.pinned | machine.physical
    lives = sorted(_lives(part, live, fixed))
    return Window(len(part), tuple(orders), tuple(penalties), tuple(lives), fitted.capacity)


def _depends(first: Instruction, second: Instruction) -> bool:
    overwritten = {second.sources[place] for place in ties(second.form).values()}
    return bool(
        set(first.written()) & {*second.reads, *second.written()}
        or set(first.reads) & {*second.written(), *overwritten}
        or (first.memory and second.memory and first.memory.conflicts(second.memory))
    )


def _lives(
    part: Code, live: set[Value], fixed: set[Value]
) -> Iterator[tuple[int, tuple[int, ...]]]:
    """A value from before the window has the writer -1; one needed after it a reader beyond it."""
    readers = {value: [len(part)] for value in live - fixed}
    for number, instruction in reversed(list(enumerate(part))):
        for value in set(instruction.writes) - fixed:
            yield number, tuple(readers.pop(value, [min(number + 1, len(part))]))
        for value in set(instruction.reads) - fixed:
            readers.setdefault(value, []).append(number)
    yield from ((-1, tuple(numbers)) for numbers in readers.values())


@cache
def _solve(window: Window) -> tuple[Sequence[int], bool]:
    given = range(window.size)
    penalty = {(i, j): cycles for i, j, cycles in window.penalties}
    model = cp_model.CpModel()
    places = [model.new_int_var(0, window.size - 1, "") for _ in given]
    model.add_all_different(places)
    for i, j in window.orders:
        model.add(places[i] < places[j])

    # A value holds a register from after its writer up to its last reader.
    ends = {-1: -1, window.size: window.size} | dict(enumerate(places))
    lives = []
    for writer, readers in window.lives:
        end, length = (model.new_int_var(0, window.size + 1, "") for _ in range(2))
        model.add_max_equality(end, [ends[reader] for reader in readers])
        lives.append(model.new_interval_var(ends[writer], length, end, ""))
    model.add_cumulative(lives, [1] * len(lives), window.registers)

    adjacent = {pair: model.new_bool_var("") for pair in penalty}
    for (i, j), flag in adjacent.items():
        model.add(places[j] == places[i] + 1).only_enforce_if(flag)
        model.add(places[j] != places[i] + 1).only_enforce_if(~flag)
    for side in (0, 1):
        for number in given:
            model.add_at_most_one(flag for pair, flag in adjacent.items() if pair[side] == number)
    cycles = sum(penalty[pair] * flag for pair, flag in adjacent.items())
    model.add(cycles < sum(penalty.get(pair, 0) for pair in pairwise(given)))
    model.minimize(cycles)

    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.max_deterministic_time = 1, WORK
    status = solver.solve(model)
    if status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        given = sorted(given, key=lambda number: solver.value(places[number]))
    return given, status in (cp_model.OPTIMAL, cp_model.INFEASIBLE)
