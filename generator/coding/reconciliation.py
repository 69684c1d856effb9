"""HelpRec and Rec of NewHope's key exchange. A bit of the key has one entry in each of four rows.

The lattice's points are multiples of q, and v counts eightfold. `compression.gather` ends Rec.
"""

from __future__ import annotations

from nttgen.generator.coding.loop import Loop
from nttgen.generator.coding.quotient import centred_residue, floor_quotient
from nttgen.generator.coding.routine import Routine
from nttgen.generator.contract import Range
from nttgen.generator.ir.code import Reg

ROWS, COLUMNS, HINT_BITS = 4, 256, 2


def locate(count: int, q: int, given: Range, reversed_bits: int) -> Routine:
    """The first half of HelpRec, on one row. Only three bits of a floor count, so any v will do."""
    quarters = floor_quotient(q, 4, given.scaled(2).plus(Range(0, 1)))

    def write(loop: Loop) -> None:
        words, dither, modulus = loop.words, loop.reader(3, 1), loop.body.constant(q, "q")
        for j, value in enumerate(loop.coefficients(2)):
            quarter = words.add_scaled(dither.take(1), value, 1)
            floor = quarters.of(words, quarter)
            even = words.add(floor, words.low_bits(floor, 1, signed=False))
            loop.store(1, j, floor)
            offset = words.sub_scaled(words.multiply(even, modulus), quarter, 2)
            loop.store(0, j, words.magnitude(offset))

    return Routine(
        "locate",
        {"q": q, "input_range": list(given)},
        "uint16_t *distances, int16_t *floors, const int16_t *v, const uint8_t *dither",
        "For x = 8 v + 4 dither: how far it lies from a multiple of 2 q, and x / q",
        count,
        write,
        (1,),
        reversed_bits=reversed_bits,
    )


def make_hint(count: int, q: int) -> Routine:
    """The second half, on what `locate` gave for all rows."""

    def write(loop: Loop) -> None:
        words = loop.words
        hints = [loop.writer(0, HINT_BITS, COLUMNS * row) for row in range(ROWS)]
        for j in range(loop.period):
            offsets = range(2 * j, 2 * ROWS * count, 2 * count)
            excess: Reg = loop.body.constant(-2 * q, "-2 q")
            for distance in loop.fetched(loop.pointer(1, 16), offsets, 2, signed=False):
                excess = words.add(excess, distance)
            # Near a point of the even lattice, round to it; otherwise round down.
            near = words.shift_right(excess, 31, signed=False)
            floors = loop.fetched(loop.pointer(2, 16), reversed(offsets), 2, signed=False)
            points = (words.shift_right(words.add(floor, near), 1, False) for floor in floors)
            last = next(points)
            for hint, point in zip(hints[-2::-1], points, strict=True):
                hint.put(words.sub(point, last), HINT_BITS, fits=False)
            far = words.sub(loop.body.constant(1), near)
            hints[-1].put(words.add_scaled(far, last, 1), HINT_BITS, fits=False)

    arguments = "uint8_t *hint, const uint16_t *distances, const int16_t *floors"
    summary = "Packs the nearest point of the lattice into each row of the hint"
    return Routine("make_hint", {"q": q}, arguments, summary, count, write, (HINT_BITS,))


def follow_hint(count: int, q: int, given: Range, reversed_bits: int) -> Routine:
    """The first half of Rec, on all rows."""
    domain = Range(0, 9 * q).minus(given.scaled(8))

    def write(loop: Loop) -> None:
        words, constant = loop.words, loop.body.constant
        last_row = loop.reader(2, HINT_BITS, COLUMNS * (ROWS - 1))
        lasts = [last_row.take(HINT_BITS) for _ in range(loop.period)]
        for row in range(ROWS):
            hints = loop.reader(2, HINT_BITS, COLUMNS * row)
            for j, value in enumerate(loop.coefficients(1, COLUMNS * row)):
                steps = lasts[j]
                if row < ROWS - 1:
                    steps = words.add_scaled(steps, hints.take(HINT_BITS), 1)
                offset = words.sub_scaled(words.multiply(steps, constant(q, "q")), value, 3)
                distance = words.magnitude(centred_residue(words, offset, 8 * q, domain))
                loop.store(0, count * row + j, distance)

    return Routine(
        "follow_hint",
        {"q": q, "input_range": list(given)},
        "uint16_t *distances, const int16_t *v, const uint8_t *hint",
        "How far 8 v, less the hint's point, lies from a multiple of 8 q",
        count,
        write,
        (HINT_BITS,),
        reversed_bits=reversed_bits,
    )
