"""Copies a nest's body, one copy after another, and finds each register's file."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any

from nttgen.generator.backend.vector.code import GENERAL, VECTOR
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.backend import copies_by_loop
from nttgen.generator.ir.code import Constant, Load, LoopNest, Operation, Pointer, Reg, Statement
from nttgen.generator.ir.vector import VectorConstant, interned
from nttgen.isa_models.model import Form

_GENERAL_BYTES = 8


@dataclass
class Unrolled:
    counts: tuple[int, ...]
    steps: dict[Pointer, tuple[int, ...]]
    opening: list[Statement]
    statements: list[Statement]
    closing: list[Statement]
    initial: dict[Reg, Reg]  # by the carried register
    following: dict[Reg, Reg]
    result: Reg | None


def unrolled(nest: LoopNest, copies: int) -> Unrolled:
    body, constants = nest.body, dict[Hashable, Constant]()
    shares = copies_by_loop(body.counts, copies)
    sectioned = body.opening or body.closing or body.carried
    if not shares or (nest.repeat and shares[0] > 1):
        raise InfeasibleError(f"{copies} copies do not fit loops of {body.counts}")
    if sectioned and prod(shares[:-1]) > 1:
        raise InfeasibleError("copies cannot reach past a loop that has code before or after it")
    names: dict[Reg, Reg] = {}
    index: Sequence[int] = [0] * len(shares)

    def name(x: Any) -> Any:
        if isinstance(x, Constant) and x not in names:
            axes = zip(index, shares, x.values.shape, strict=False)
            cut = tuple(slice(k % length, None, share) for k, share, length in axes)
            names[x] = interned(constants, replace(x, values=x.values[cut]))
        return names.get(x, x) if isinstance(x, Reg) else x

    def copied(statements: Sequence[Statement], fresh: bool) -> list[Statement]:
        found: list[Statement] = []
        for each in statements:
            if fresh:
                names.update((result, Reg(result.name)) for result in each.results)
            if isinstance(each, Operation):
                results, sources = tuple(map(name, each.results)), tuple(map(name, each.sources))
                found.append(Operation(each.form, results, sources, each.category))
                continue
            steps = nest.steps.get(each.pointer, ()) if isinstance(each.pointer, Pointer) else ()
            offset = each.offset + sum(map(int.__mul__, index, steps))
            moved = replace(each, pointer=name(each.pointer), offset=offset)
            if isinstance(moved, Load):
                moved.result = name(moved.result)
            else:
                moved.value = name(moved.value)
            found.append(moved)
        return found

    opening, closing = copied(body.opening, False), copied(body.closing, False)
    initial: dict[Reg, Reg] = {each: name(each.initial) for each in body.carried}
    result, statements, following = name(nest.result), [], dict[Reg, Reg]()
    for index in product(*map(range, shares)):  # noqa: B007 - `name` and `copied` read it
        names = dict(following)
        statements += copied(body.statements, True)
        following = {each: name(each.following) for each in body.carried}
    return Unrolled(
        tuple(map(int.__floordiv__, body.counts, shares)),
        {pointer: tuple(map(int.__mul__, steps, shares)) for pointer, steps in nest.steps.items()},
        *(opening, statements, closing),
        *(initial, following),
        result,
    )


class Files(dict[Reg, str]):
    """A register is in the file of the operands that take it."""

    def __init__(self, code: Unrolled, forms: Mapping[str, Form]) -> None:
        for each in (*code.opening, *code.statements, *code.closing):
            if isinstance(each, Operation):
                form = forms[each.form]
                operands = (*form.results, *form.sources), (*each.results, *each.sources)
                self.update(
                    (x, o.kind) for o, x in zip(*operands, strict=True) if isinstance(x, Reg)
                )
            elif each.size > _GENERAL_BYTES:
                self[each.result if isinstance(each, Load) else each.value] = VECTOR
        for carried, first in code.initial.items():
            if VECTOR in map(self.__getitem__, alike := (carried, first, code.following[carried])):
                self.update(dict.fromkeys(alike, VECTOR))

    def __missing__(self, register: Reg) -> str:
        return VECTOR if isinstance(register, VectorConstant) else GENERAL
