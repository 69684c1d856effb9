"""Tells loop nests that compile to the same code."""

from __future__ import annotations

from collections.abc import Hashable

from nttgen.generator.ir.code import Argument, Constant, Load, LoopNest, Operation, Reg


def signature(nest: LoopNest) -> Hashable:
    """Everything about a nest but its comment and the identity of its registers."""
    numbers: dict[Reg, int] = {}
    known: list[Hashable] = []

    def name(operand: object) -> Hashable:
        if not isinstance(operand, Reg):
            return (operand,)
        if operand not in numbers:
            numbers[operand] = len(numbers)
            if isinstance(operand, Constant):
                values = operand.values
                known.append(
                    (len(numbers), values.shape, values.tobytes(), operand.size, operand.name)
                )
            elif isinstance(operand, Argument):
                known.append((len(numbers), operand.number))
        return numbers[operand]

    body = nest.body
    parts: list[Hashable] = [body.counts, tuple(nest.steps.items()), nest.ordered]
    for section in (body.opening, body.statements, body.closing):
        parts.append(len(section))
        for each in section:
            if isinstance(each, Operation):
                parts.append((each.form, each.category, *map(name, (*each.sources, *each.results))))
            elif isinstance(each, Load):
                parts.append(
                    (name(each.result), name(each.pointer), each.offset, each.size, each.signed)
                )
            else:
                parts.append((name(each.value), name(each.pointer), each.offset, each.size))
    parts += [(name(c), name(c.initial), name(c.following)) for c in body.carried]
    parts += map(name, (nest.repeat, nest.result))
    return (*parts, *known)
