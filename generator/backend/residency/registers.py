"""Allocates a direct program's registers, without changing its order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from nttgen.generator.backend.instruction import MachineInstruction, Operand, Register, Value, ties
from nttgen.generator.backend.machine import Code
from nttgen.generator.backend.residency.tracks import Interval, assign_tracks

if TYPE_CHECKING:
    from nttgen.generator.backend.residency.direct import DirectMachine

SHORT_REGISTERS = 8  # the first by `encoding_rank`


def allocated(
    machine: DirectMachine, sections: Sequence[Code], carried: Mapping[Value, Value], dense: bool
) -> list[Code]:
    """The opening, the loop and the closing. `carried` gives each value's successor in the loop."""
    sections = _in_place(machine, sections, carried, dense)
    code = [each for section in sections for each in section]
    loop_end = 2 * list(accumulate(map(len, sections)))[1] - 1
    intervals: dict[Value, Interval] = {}
    for place, each in enumerate(code):
        for value in _virtual(each.reads):
            intervals[value].end = 2 * place
        for index, result in enumerate(each.results):
            if isinstance(result, Value) and not isinstance(result, Register):
                if (source := _overwritten(each, index)) is not None:
                    intervals[result] = intervals[source]
                intervals.setdefault(result, Interval(2 * place + 1, 0)).end = 2 * place + 1
        # Outside dense code, a short instruction stays short only beside another.
        paired = any(_may_be_short(other) for other in code[max(place - 1, 0) : place + 2 : 2])
        if _may_be_short(each) and (dense or paired):
            for interval in {intervals[value] for value in _virtual((*each.reads, *each.writes))}:
                interval.weight += 1
    for value, following in carried.items():
        first, last = intervals[value], intervals[following]
        last.end = max(last.end, loop_end)
        if first is not last:
            first.partner, last.partner = last, first

    pool = sorted(machine.pool, key=machine.encoding_rank)
    short = [machine.encoding_rank(register) < SHORT_REGISTERS for register in pool]
    assign_tracks(list(dict.fromkeys(intervals.values())), short)
    argument, track = machine.arguments[0], intervals[code[0].writes[0]].track
    if argument in pool and short[track]:  # it can stay where it arrives
        pool[pool.index(argument)], pool[track] = pool[track], argument

    def physical(operands: Sequence[Operand]) -> list[Operand]:
        return [
            pool[intervals[x].track] if isinstance(x, Value) and x in intervals else x
            for x in operands
        ]

    return [
        [each.changed(None, physical(each.results), physical(each.sources)) for each in section]
        for section in sections
    ]


def _virtual(values: Sequence[Value]) -> list[Value]:
    return [value for value in values if not isinstance(value, Register)]


def _may_be_short(instruction: MachineInstruction) -> bool:
    return instruction.form.narrow is not None


def _overwritten(instruction: MachineInstruction, result: int) -> Value | None:
    """The source whose register a result takes: as it must, or to have a short encoding."""
    form = instruction.form
    in_place = len(instruction.reads) == 2 and _may_be_short(instruction)
    place = ties(form).get(result, 0 if in_place else None)
    source = None if place is None else instruction.sources[place]
    return source if isinstance(source, Value) else None


def _in_place(
    machine: DirectMachine, sections: Sequence[Code], carried: Mapping[Value, Value], dense: bool
) -> list[Code]:
    """The code without unused loads, and with a copy of each live value that is overwritten."""
    live: set[Value] = set()
    result: list[Code] = []
    for number, section in reversed(list(enumerate(sections))):
        if number == 1:
            live |= set(carried.values())
        code: Code = []
        for given in reversed(section):
            each = given
            if each.form.timing == "load" and live.isdisjoint(each.writes):
                continue
            live.difference_update(each.writes)
            if each.form.commutes and each.reads[0] in live:
                each = each.changed(sources=each.sources[::-1])
            if dense and each.reads and each.reads[0] not in live:
                each = machine.shortened(each) or each
            original = each.reads[0] if ties(each.form) else None
            live_after = original in live
            live.update(each.reads)
            if original and live_after:
                copy = Value()
                each = each.changed(sources=(copy, *each.sources[1:]))
                code += [each, machine.move(copy, original, "memory")]
            else:
                code.append(each)
        result.insert(0, code[::-1])
    return result
