"""RV32IM's operations on two words: their values, their ranges, and which only move whole bytes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product

from nttgen.generator.contract import WORD, Range
from nttgen.verify.calls.shadow import KNOWN, Cell

MASK = (1 << 32) - 1
_FEW = 16  # pairs of operands, which are simply tried


def signed(word: int) -> int:
    return (word + (1 << 31) & MASK) - (1 << 31)


def _divided(x: int, y: int) -> int:
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1) if y else -1


# On words without a sign. Only the low 32 bits of a result count.
VALUES: dict[str, Callable[[int, int], int]] = {
    "add": lambda x, y: x + y,
    "sub": lambda x, y: x - y,
    "and": lambda x, y: x & y,
    "or": lambda x, y: x | y,
    "xor": lambda x, y: x ^ y,
    "sll": lambda x, y: x << (y & 31),
    "srl": lambda x, y: x >> (y & 31),
    "sra": lambda x, y: signed(x) >> (y & 31),
    "slt": lambda x, y: int(signed(x) < signed(y)),
    "sltu": lambda x, y: int(x < y),
    "mul": lambda x, y: x * y,
    "mulh": lambda x, y: signed(x) * signed(y) >> 32,
    "mulhsu": lambda x, y: signed(x) * y >> 32,
    "mulhu": lambda x, y: x * y >> 32,
    "div": lambda x, y: _divided(signed(x), signed(y)),
    "divu": _divided,
    "rem": lambda x, y: x - y * _divided(signed(x), signed(y)),
    "remu": lambda x, y: x - y * _divided(x, y),
}


def result_range(name: str, x: Range, y: Range) -> Range:
    """All with a sign."""
    if (x.hi - x.lo + 1) * (y.hi - y.lo + 1) <= _FEW:
        pairs = product(range(x.lo, x.hi + 1), range(y.lo, y.hi + 1))
        results = [signed(VALUES[name](a & MASK, b & MASK)) for a, b in pairs]
        return Range(min(results), max(results))
    found = WORD
    if name in ("add", "sub", "mul"):
        found = {"add": x.plus, "sub": x.minus, "mul": x.times}[name](y)
    elif name in ("slt", "sltu"):
        found = Range(0, 1)
    elif name == "and" and (masks := [each.hi for each in (x, y) if each.lo >= 0]):
        found = Range(0, min(masks))
    elif name in ("or", "xor") and min(x.lo, y.lo) >= 0:
        found = Range.unsigned(max(x.hi, y.hi).bit_length())
    elif name == "sll" and y.lo == y.hi:
        found = x.scaled(1 << (y.lo & 31))
    elif name in ("srl", "sra") and y.lo == y.hi:
        found = (x if name == "sra" or x.lo >= 0 else Range(0, MASK)).floored(y.lo & 31)
    return found if WORD.holds(found) else WORD


def moved_bytes(
    name: str, x: int, x_cells: Sequence[Cell], y: int, y_cells: Sequence[Cell]
) -> list[Cell] | None:
    """The cells of the result, if each of its bytes is known or is one of an operand's.

    That is how C copies through a word.
    """
    if name in ("sll", "srl") and not any(y_cells) and not y % 8:
        zeros = [KNOWN] * (y % 32 // 8)
        return [*zeros, *x_cells][:4] if name == "sll" else [*x_cells, *zeros][-4:]
    if name not in ("or", "and"):
        return None
    neutral, cells = 255 * (name == "and"), []
    for at, (one, other) in enumerate(zip(x_cells, y_cells, strict=True)):
        known = (y if one else x) >> 8 * at & 255
        if (one and other) or ((one or other) and known not in (0, 255)):
            return None
        cells.append((one or other) if known == neutral else KNOWN)
    return cells
