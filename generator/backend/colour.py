"""Gives registers to a block that is known to fit, and brings its results to their places."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import inf
from typing import NamedTuple

from nttgen.generator.backend.blocks import Fitted
from nttgen.generator.backend.instruction import MachineInstruction, Register, Value, ties
from nttgen.generator.backend.locations import CrowdedError
from nttgen.generator.backend.machine import Code, TargetMachine


class Coloured(NamedTuple):
    code: Code
    test: tuple[Value, Value | None] | None


def colour(
    fitted: Fitted,
    locations: Mapping[Value, Register],
    order: Sequence[Register],
    machine: TargetMachine,
) -> Coloured:
    """The block and its test on physical registers, taken in `order` where there is a choice.

    `locations` has the registers of the resident variables and of the arguments.
    """
    found = _colour(fitted, locations, order, machine, False)
    if machine.aims_at_outputs and len(found.code) > len(fitted.code) + 1:
        with suppress(CrowdedError):
            aimed = _colour(fitted, locations, order, machine, True)
            return min(found, aimed, key=lambda each: len(each.code))
    return found


def _colour(
    fitted: Fitted,
    locations: Mapping[Value, Register],
    order: Sequence[Register],
    machine: TargetMachine,
    aims: bool,
) -> Coloured:
    pinned = fitted.pinned
    at: dict[Value, Register] = {value: locations[value] for value in (*pinned, *fitted.inputs)}
    busy = set(at.values())
    order = [r for r in order if r not in {locations[value] for value in pinned}]
    notes, claims, live = _look_ahead(fitted, locations)
    if aims:
        _aim(fitted, locations, order, notes)
    busy -= {at[value] for value in fitted.inputs if value not in live}
    code: Code = []
    for instruction, (ending, results) in zip(fitted.code, notes, strict=True):
        sources = [at.get(x, x) if isinstance(x, Value) else x for x in instruction.sources]
        freed = [at[value] for value in ending]
        busy.difference_update(freed)
        tied = ties(instruction.form)
        given = list(instruction.results)
        for place, value, _, _ in results:
            source = sources[tied[place]] if place in tied else None
            if value in ending:
                source = at[value]
            if isinstance(source, Register):
                given[place] = at[value] = source
                busy.add(source)
        for place, value, end, wanted in results:
            if type(given[place]) is Register:
                continue
            if wanted is None or wanted in busy:
                choices = order if instruction.form.access else (*freed, *order)
                free = [r for r in choices if r not in busy]
                # The register that an output claims soonest after this value ends, else latest.
                fitting = [r for r in free if claims.get(r, end) >= end]
                wanted = min(fitting, key=lambda r: claims.get(r, inf), default=None)
                wanted = wanted or max(free, key=claims.__getitem__)
            given[place] = at[value] = wanted
            busy.add(wanted)
        for _, value, end, _ in results:
            if end < 0:
                busy.discard(at[value])
        for place, result in enumerate(given):
            if isinstance(result, Value) and result in pinned:
                given[place] = at[result]
        if not (instruction.form is machine.move_form and given[0] is sources[0]):
            code.append(instruction.changed(results=given, sources=sources))

    moves = {locations[variable]: at[value] for variable, value in fitted.outputs}
    tested: list[Value] = []
    for value in filter(None, fitted.test or ()):
        source = at.get(value, value)
        if isinstance(source, Register) and source in order:
            source = _survivor(source, moves, order)
        tested.append(source)
    code += _move_all(moves, order, machine)
    return Coloured(code, (tested[0], tested[1] if len(tested) > 1 else None) if tested else None)


Result = tuple[int, Value, int, Register | None]  # place, value, end of its life, register wanted


def _look_ahead(
    fitted: Fitted, locations: Mapping[Value, Register]
) -> tuple[list[tuple[list[Value], list[Result]]], dict[Register, int], set[Value]]:
    """For each instruction, the values that end there and what is known of its results.

    Also, from which instruction on each output's register is wanted, and the live inputs.
    """
    pinned, count = fitted.pinned, len(fitted.code)
    ends = {v: count for v in fitted.live_out if v not in pinned and type(v) is not Register}
    wanted = {value: locations[variable] for variable, value in fitted.outputs}
    claims = dict.fromkeys(wanted.values(), count)
    notes = []
    for index in range(count - 1, -1, -1):
        instruction = fitted.code[index]
        results: list[Result] = [
            (place, value, ends.pop(value, -1), wanted.pop(value, None))
            for place, value in enumerate(instruction.results)
            if isinstance(value, Value) and value not in pinned and type(value) is not Register
        ]
        ending = []
        for value in instruction.reads:
            if value not in ends and value not in pinned and type(value) is not Register:
                ends[value] = index
                ending.append(value)
        for place, value, end, register in results:
            tied = ties(instruction.form)
            source = instruction.sources[tied[place]] if place in tied else value
            if isinstance(source, Value) and source in ending:
                ends[source] = max(end, index)
                if register:
                    wanted[source] = register
            if register:
                claims[register] = index
        notes.append((ending, results))
    return notes[::-1], claims, set(ends)


def _aim(
    fitted: Fitted,
    locations: Mapping[Value, Register],
    order: Sequence[Register],
    notes: list[tuple[list[Value], list[Result]]],
) -> None:
    """Have each result want the register that it would get if the block were coloured backwards.

    Taking that whenever it is free sorts the registers into the outputs' order on the way.
    """
    at = {value: locations[variable] for variable, value in fitted.outputs}
    free = [r for r in reversed(order) if r not in at.values()]
    for ending, results in reversed(notes):
        for number, (place, value, end, _) in enumerate(results):
            results[number] = place, value, end, at.get(value)
            if value in at:
                free.append(at.pop(value))
        for value in reversed(ending):
            if free:
                at[value] = free.pop()


def _survivor(
    source: Register, moves: dict[Register, Register], order: Sequence[Register]
) -> Register:
    """A register that holds what `source` now does once the moves are done."""
    holder = next((to for to, value in moves.items() if value is source), None)
    holder = holder or next((r for r in (source, *order) if r not in moves), None)
    if holder is None:
        raise CrowdedError
    moves[holder] = source
    return holder


def _move_all(
    moves: dict[Register, Register], order: Sequence[Register], machine: TargetMachine
) -> Code:
    """Moves that act as if they were made at once."""
    pending = {to: source for to, source in moves.items() if to is not source}
    settled = set(moves) - set(pending)
    code: list[MachineInstruction] = []
    while pending:
        needed = set(pending.values())
        to = next((r for r in pending if r not in needed), None)
        if to is not None:
            code.append(machine.move(to, pending.pop(to), "loops"))
            settled.add(to)
            continue
        spare = next((r for r in order if r not in settled and r not in pending), None)
        if spare is None:
            raise CrowdedError
        first = next(iter(pending))
        code.append(machine.move(spare, first, "loops"))
        pending = {to: spare if source is first else source for to, source in pending.items()}
    return code
