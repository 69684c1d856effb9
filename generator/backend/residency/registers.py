"""Allocates a direct program's registers, without changing its order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from nttgen.generator.backend.instruction import MachineInstruction, Operand, Register, Value, ties
from nttgen.generator.backend.machine import Code, TargetMachine
from nttgen.generator.backend.residency.sliding import SlidingMachine
from nttgen.generator.backend.residency.tracks import CLOSED, Interval, assign_tracks

IN_PLACE = 4  # what a result gains in the register of its source, if that shortens it
SHORT_REGISTERS = 8  # the first by `encoding_rank`


def allocated(
    machine: TargetMachine, sections: Sequence[Code], carried: Mapping[Value, Value], dense: bool
) -> list[Code]:
    """The opening, the loop and the closing. `carried` gives each value's successor in the loop."""
    sections = _in_place(machine, sections, carried, dense)
    code = [each for section in sections for each in section]
    pool = sorted(machine.pool, key=machine.encoding_rank)
    ends = {value: 2 * place for place, each in enumerate(code) for value in each.reads}
    loop_end = 2 * (len(sections[0]) + len(sections[1])) - 1
    ends |= {value: max(ends.get(value, 0), loop_end) for value in carried.values()}
    short = [_is_short(each, pool[0], pool[0]) for each in code]
    intervals: dict[Value, Interval] = {}
    for place, each in enumerate(code):
        for index, result in enumerate(each.results):
            if isinstance(result, Value) and not isinstance(result, Register):
                tied = ties(each.form).get(index)
                # A pointer that walks is written again, and keeps its interval.
                earlier = intervals.get(result if tied is None else each.reads[tied])
                intervals[result] = interval = earlier or Interval(2 * place + 1, 0)
                interval.end = ends.get(result, 2 * place + 1)
        if short[place] and not _is_short(each, pool[0], pool[1]):  # only in place
            short[place] = ends[each.reads[0]] == 2 * place
            if short[place]:
                intervals[each.writes[0]].link(intervals[each.reads[0]], IN_PLACE)
        # Thumb-2 that is not dense keeps a short instruction short only beside another.
        paired = any(short[max(place - 1, 0) : place + 2 : 2])
        if short[place] and not _is_short(each, pool[-1], pool[-1]):
            for interval in {intervals[x] for x in (*each.reads, *each.writes) if x in intervals}:
                interval.weight += 1 + (dense or paired)
    for value, following in carried.items():
        intervals[value].link(intervals[following], CLOSED)

    assign_tracks(list(dict.fromkeys(intervals.values())), len(pool), SHORT_REGISTERS)
    argument, track = machine.arguments[0], intervals[code[0].writes[0]].track
    if argument in pool and track < SHORT_REGISTERS:  # it can stay where it arrives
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


def _is_short(instruction: MachineInstruction, source: Register, result: Register) -> bool:
    """Whether it takes 16 bits with these for its virtual registers."""

    def given(operands: Sequence[Operand], register: Register) -> list[Operand]:
        return [register if type(x) is Value else x for x in operands]

    results, sources = given(instruction.results, result), given(instruction.sources, source)
    return bool(instruction.form.narrow) and instruction.changed(None, results, sources).size() == 2


def _in_place(
    machine: TargetMachine, sections: Sequence[Code], carried: Mapping[Value, Value], dense: bool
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
            if dense and isinstance(machine, SlidingMachine) and live.isdisjoint(each.reads[:1]):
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
