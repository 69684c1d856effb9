"""Finds the stack slots of staged words: if possible, those in which they wait in the loop."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from nttgen.generator.ir.code import STACK, Body, Load, Statement, Store
from nttgen.generator.ir.program import STAGE


def unstaged(body: Body, word: int) -> list[int]:
    """Rewrite the accesses to `STAGE`, and give each staged word's offset on the stack."""
    loads = {s.result: s for s in body.opening if isinstance(s, Load) and s.pointer == STAGE}
    stores = (s for s in body.opening if isinstance(s, Store) and s.pointer == STACK)
    offsets = {loads[s.value].offset: s.offset for s in stores if s.value in loads}
    accesses = (s for s in (*body.opening, *body.closing) if isinstance(s, Load | Store))
    taken = {s.offset for s in accesses if s.pointer == STACK}
    free = (offset for offset in count(0, word) if offset not in taken)
    for load in loads.values():
        if load.offset not in offsets:
            offsets[load.offset] = next(free)

    def rewritten(statements: Sequence[Statement]) -> list[Statement]:
        """Without the stores that put a word back where it came from."""
        result, sources = [], {}
        for given in statements:
            each = given
            if isinstance(each, Load | Store) and each.pointer == STAGE:
                each = replace(each, pointer=STACK, offset=offsets[each.offset])
            if isinstance(each, Load):
                sources[each.result] = each.pointer, each.offset
            if not isinstance(each, Store) or sources.get(each.value) != (
                each.pointer,
                each.offset,
            ):
                result.append(each)
        return result

    body.opening, body.closing = rewritten(body.opening), rewritten(body.closing)
    return [offset for _, offset in sorted(offsets.items())]
