"""Compiles a placed body with the registers, loads and stores that it was placed for."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from nttgen.generator.backend import instruction as ins
from nttgen.generator.backend.instruction import Known
from nttgen.generator.backend.link import AllocatedNest, link
from nttgen.generator.backend.listing import Item, written_registers
from nttgen.generator.backend.machine import Code, TargetMachine
from nttgen.generator.backend.residency.lowering import SLIDE, START_SLIDE, TEST, Lowering
from nttgen.generator.backend.residency.registers import allocated
from nttgen.generator.backend.residency.sliding import SlidingMachine
from nttgen.generator.backend.residency.staging import unstaged
from nttgen.generator.backend.table import TableLayout
from nttgen.generator.ir.backend import Function
from nttgen.generator.ir.code import Body
from nttgen.generator.ir.program import Program


def direct_function(
    machine: TargetMachine, symbol: str, comment: str, program: Program, body: Body
) -> Function:
    word, count, staging = machine.word, body.counts[0], program.staging
    staged = unstaged(body, word) if staging else []
    lowering = Lowering(machine, program, body, max(staged, default=-word))
    opening, loop, closing = allocated(machine, lowering.sections, lowering.carried, program.dense)

    def sliding() -> SlidingMachine:
        assert isinstance(machine, SlidingMachine)
        return machine

    def finished(code: Code) -> list[Item]:
        items: list[Item] = []
        for each in code:
            if each.form is START_SLIDE:
                items += sliding().start_slide(each.writes[0], lowering.slide)
            elif each.form is SLIDE:
                items += sliding().slide(each.writes[0])
            elif each.form is ins.ADDRESS:
                items += machine.address(each.writes[0])
            elif each.form is not machine.move_form or each.reads != each.writes:
                items.append(each)
        return items

    def nest(comment: str, items: Sequence[Item], table: TableLayout) -> AllocatedNest:
        written = written_registers(items) - {machine.stack_pointer}
        frame = lowering.saved_at + word + lowering.slide
        return AllocatedNest(comment, items, table, True, [0], {}, written, 0, frame, False, {})

    def rounds(entry: Code) -> AllocatedNest:
        if loop[-1].form is TEST:
            closed = machine.close_loop(count, "1", finished(loop[:-1]), loop[-1].reads[0], None)
        else:
            closed = sliding().flagged_loop(count, finished(loop), program.dense)
        before, after = finished(entry), [closed, *finished(closing)]
        if program.dense:
            return nest(comment, [*sliding().padded_to_word(before), *after], constants)
        return nest(comment, machine.align([*before, *after]), constants)

    constants = _table(program.table, word)
    if not staging:
        return link(machine, symbol, [rounds(opening)], 0)[0]
    places = _table(*sliding().staging_table(staging, [lowering.base + at for at in staged]))
    copy_in = [*finished(opening[: lowering.entry]), *sliding().stage(staging, None)]
    copy_out = sliding().stage(staging, lowering.saved_at + lowering.slide)
    nests = [
        nest("Copy the state to the stack", sliding().padded_to_word(copy_in), places),
        rounds(opening[lowering.entry :]),
        nest("Copy the state back", copy_out, places),
    ]
    return link(machine, symbol, nests, 0)[0]


def _table(entries: Sequence[int], size: int) -> TableLayout:
    return TableLayout([[Known(np.array(entry), size, 0) for entry in entries]], ())
