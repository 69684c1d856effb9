"""The atoms that one value rests on, as a straight-line program that does not name its inputs.

Every coefficient of a polynomial gives the same program, so one decision serves for them all.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from functools import reduce
from math import gcd
from operator import xor
from typing import Any

import numpy as np

from nttgen.verify.bits.atoms import Atom, width

Program = tuple[Atom, ...]  # operands are places in it, and the last step is the value
FREE = ("input", "unknown")


def cone_of(
    table: Sequence[Atom], root: int, cuts: Container[int] = ()
) -> tuple[Program, list[int]]:
    """The program, and the atom of each of its steps. The `cuts` count as inputs."""

    def step_of(number: int) -> Atom:
        return table[number]._replace(kind="input") if number in cuts else table[number]

    places = {number: place for place, number in enumerate(sorted(_under({root}, step_of)))}

    def renamed(kind: str, operands: tuple[Any, ...]) -> tuple[Any, ...]:
        if kind == "sum":
            return tuple((places[number], c) for number, c in operands[0]), operands[1]
        if kind in ("xor", "and"):
            return tuple(tuple(sorted(places[number] for number in bit)) for bit in operands)
        if kind == "product":
            return tuple(places[number] for number in operands)
        return () if kind in FREE else (places[operands[0]], *operands[1:])

    steps = map(step_of, places)
    return tuple(s._replace(operands=renamed(s.kind, s.operands)) for s in steps), list(places)


def inputs_under(table: Sequence[Atom], roots: set[int]) -> list[tuple[str, int]]:
    """The name and the index of each input that these atoms rest on."""
    atoms = (table[number] for number in _under(roots, table.__getitem__))
    return [atom.operands[:2] for atom in atoms if atom.kind == "input"]


def _under(roots: set[int], atom_of: Callable[[int], Atom]) -> set[int]:
    seen, pending = set(roots), list(roots)
    while pending:
        fresh = set(_sources(atom_of(pending.pop()))) - seen
        seen |= fresh
        pending += fresh
    return seen


def _sources(atom: Atom) -> Iterator[int]:
    if atom.kind == "sum":
        yield from (number for number, _ in atom.operands[0])
    elif atom.kind in ("xor", "and"):
        yield from (number for bit in atom.operands for number in bit)
    elif atom.kind not in FREE:
        yield from atom.operands[: 1 + (atom.kind == "product")]


def merged(program: Program) -> Program:
    """With one input for any that occur only in the same sum, such as a coefficient and its noise.

    That input takes every value that the sum can, and perhaps more.
    """
    uses: dict[int, dict[int, int]] = {p: {} for p, s in enumerate(program) if s.kind in FREE}
    for place, step in enumerate(program):
        for source in _sources(step) if step.kind != "sum" else ():
            uses.pop(source, None)
        for source, coefficient in step.operands[0] if step.kind == "sum" else ():
            if source in uses:
                uses[source][place] = coefficient
    steps, firsts = list(program), dict[object, tuple[int, int]]()
    for place, where in filter(lambda use: use[1], uses.items()):
        unit = gcd(*where.values()) * (1 if next(iter(where.values())) > 0 else -1)
        pattern = tuple((user, coefficient // unit) for user, coefficient in where.items())
        first, first_unit = firsts.setdefault(pattern, (place, unit))
        if first != place and not unit % first_unit:
            kept, dropped = steps[first], steps[place]
            lo, hi = sorted(end * unit // first_unit for end in (dropped.lo, dropped.hi))
            steps[first] = kept._replace(lo=kept.lo + lo, hi=kept.hi + hi)
            steps[place] = dropped._replace(lo=0, hi=0)
    return tuple(steps)


def fits_machine_words(program: Program) -> bool:
    """Whether `evaluate` is exact on int64. A sum may wrap on the way, as its total does not."""
    numbers = (
        number
        for kind, operands, lo, hi in program
        for number in (
            lo,
            hi,
            *([operands[1]] if kind in ("sum", "quotient") else ()),
            *([1 << operands[1] + operands[2]] if kind == "field" else ()),
            *([c for _, c in operands[0]] if kind == "sum" else ()),
        )
    )
    return all(abs(number) < 1 << 63 for number in numbers)


def evaluate(program: Program, inputs: Sequence[Any]) -> Any:
    """On numbers, or on arrays of them."""
    given, values = iter(inputs), list[Any]()

    def parity(places: Sequence[int]) -> Any:
        return reduce(xor, (values[place] for place in places), 0)

    for kind, operands, _, _ in program:
        if kind in FREE:
            value = next(given)
        elif kind == "sum":
            with np.errstate(over="ignore"):
                value = sum((values[place] * c for place, c in operands[0]), operands[1])
        elif kind == "product":
            value = values[operands[0]] * values[operands[1]]
        elif kind == "quotient":
            value = values[operands[0]] // operands[1]
        elif kind == "field":
            source, start, count, signed = operands
            half = signed << count - 1
            value = values[source] >> start & (1 << count) - 1
            value = (value ^ half) - half if signed else value
        elif kind == "xor":
            value = parity(operands[0])
        else:
            value = parity(operands[0]) & parity(operands[1]) ^ parity(operands[2])
        values.append(value)
    return values[-1]


def gates(program: Program) -> int:
    """Roughly, of the circuit that z3 would make of it."""
    return sum(width(step.lo, step.hi) * len(list(_sources(step))) for step in program)


def smtlib(program: Program) -> str:
    """That the value is not 0, on bit vectors just wide enough for each step's bounds."""
    widths = [width(step.lo, step.hi) for step in program]

    def number(value: int, bits: int) -> str:
        return f"(_ bv{value % (1 << bits)} {bits})"

    def sized(place: int, bits: int) -> str:
        if bits <= widths[place]:
            return f"((_ extract {bits - 1} 0) v{place})"
        extension = "sign" if program[place].lo < 0 else "zero"
        return f"((_ {extension}_extend {bits - widths[place]}) v{place})"

    def parity(places: Sequence[int]) -> str:
        return f"(bvxor #b0 #b0 {' '.join(f'v{place}' for place in places)})"

    def definition(kind: str, operands: tuple[Any, ...], bits: int) -> str:
        if kind == "sum":
            terms = (
                f"(bvmul {number(c, bits)} {sized(p, bits)})"
                if c > 0
                else f"(bvneg (bvmul {number(-c, bits)} {sized(p, bits)}))"
                for p, c in operands[0]
            )
            return f"(bvadd {number(0, bits)} {number(operands[1], bits)} {' '.join(terms)})"
        if kind == "product":
            return f"(bvmul {sized(operands[0], bits)} {sized(operands[1], bits)})"
        if kind == "xor":
            return parity(operands[0])
        if kind == "and":
            x, y, rest = map(parity, operands)
            return f"(bvxor (bvand {x} {y}) {rest})"
        if kind == "field" or operands[1].bit_count() == 1:
            start = operands[1] if kind == "field" else operands[1].bit_length() - 1
            return f"((_ extract {start + bits - 1} {start}) {sized(operands[0], start + bits)})"
        source, divisor = operands
        least = program[source].lo // divisor
        room = max(bits, (program[source].hi - least * divisor).bit_length(), divisor.bit_length())
        raised = f"(bvsub {sized(source, room)} {number(least * divisor, room)})"
        whole = f"(bvadd (bvudiv {raised} {number(divisor, room)}) {number(least, room)})"
        return f"((_ extract {bits - 1} 0) {whole})"

    lines = []
    for place, ((kind, operands, lo, hi), bits) in enumerate(zip(program, widths, strict=True)):
        lines.append(f"(declare-const v{place} (_ BitVec {bits}))")
        if kind in FREE:
            above = f"(bvsub v{place} {number(lo, bits)})"
            lines.append(f"(assert (bvule {above} {number(hi - lo, bits)}))")
        else:
            lines.append(f"(assert (= v{place} {definition(kind, operands, bits)}))")
    return "\n".join([*lines, f"(assert (distinct v{len(program) - 1} {number(0, widths[-1])}))"])
