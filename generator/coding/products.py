"""Products of a few coefficients at a time, for operands that are never held whole.

Each is divided by 2^16 modulo q, by Montgomery's reduction.
"""

from __future__ import annotations

from nttgen.generator.coding.loop import Loop
from nttgen.generator.coding.routine import Routine
from nttgen.generator.contract import Range
from nttgen.generator.ir.code import Pointer, Reg
from nttgen.generator.ir.modular import centred
from nttgen.generator.json_object import Json

MONTGOMERY_BITS = 16


def multiply_entries(count: int, q: int, held: Range, arriving: Range) -> Routine:
    def write(loop: Loop) -> None:
        words = loop.words
        for j, (a, b) in enumerate(zip(loop.loads(0), loop.loads(1), strict=True)):
            loop.store(0, j, _reduced(loop, words.multiply(a, b), q))

    parameters, arguments = _parameters(q, held, arriving), "int16_t *a, const int16_t *b"
    summary = "a = a * b / 2^16 modulo q, entry by entry"
    return Routine("multiply_entries", parameters, arguments, summary, count, write, period=2)


def multiply_column(rows: int, columns: int, q: int, held: Range, arriving: Range) -> Routine:
    """Modulo X^rows - root / 2^16. The column's entries stand `columns` apart."""

    def write(loop: Loop) -> None:
        words, column, other = loop.words, loop.pointer(0, 0), loop.pointer(1, 0)
        factors = list(loop.fetched(column, range(0, 2 * rows * columns, 2 * columns), 2, True))
        # From the last row down, one more of the factors has wrapped round each time.
        for row in reversed(range(rows)):
            terms = enumerate(loop.fetched(other, range(0, 2 * rows, 2), 2, signed=True))
            total = words.multiply(factors[row], next(terms)[1])
            for k, b in terms:
                total = words.multiply_add(total, factors[row - k], b)
            loop.body.store(column, 2 * columns * row, 2, _reduced(loop, total, q))
            if row:
                factors[row] = _reduced(loop, words.multiply(factors[row], root(loop)), q)

    def root(loop: Loop) -> Reg:
        return loop.body.argument(2)

    parameters = _parameters(q, held, arriving) | {"columns": columns}
    arguments = "int16_t *column, const int16_t *b, int32_t root"
    summary = f"column = column * b / 2^16, modulo q and X^{rows} - root / 2^16"
    return Routine("multiply_column", parameters, arguments, summary, rows, write, period=rows)


def add_products(count: int, q: int, bits: int, given: Range) -> Routine:
    """Of ML-KEM's pairs. The second factor is packed."""

    def write(loop: Loop) -> None:
        words, fields = loop.words, loop.reader(2, bits)
        sums, factors, roots = loop.pointer(0, 16), loop.pointer(1, 16), loop.pointer(3, 8)

        def pair(pointer: Pointer, j: int) -> list[Reg]:
            return [loop.body.load(pointer, 2 * (j + k), 2) for k in (0, 1)]

        for j in range(0, loop.period, 2):
            (a0, a1), root = pair(factors, j), loop.body.load(roots, j, 2)
            turned = _cleared(loop, words.multiply(a1, root), q)
            b0, b1 = fields.take(bits), fields.take(bits)
            even = _cleared(loop, words.multiply_add(words.multiply_top(turned, b1), a0, b0), q)
            odd = _cleared(loop, words.multiply_add(words.multiply(a0, b1), a1, b0), q)
            for k, (total, term) in enumerate(zip(pair(sums, j), (even, odd), strict=True)):
                loop.store(0, j + k, words.add_shifted(total, term, MONTGOMERY_BITS))

    return Routine(
        "add_products",
        {"q": q, "bits": bits, "input_range": list(given)},
        "int16_t *sum, const int16_t *a, const uint8_t *b, const int16_t *roots",
        "sum += a * b / 2^16, modulo q and, for each pair, X^2 - root / 2^16",
        count,
        write,
        (bits,),
        period=2,
    )


def _parameters(q: int, held: Range, arriving: Range) -> Json:
    return {"q": q, "input_range": list(held), "other_range": list(arriving)}


def _cleared(loop: Loop, x: Reg, q: int) -> Reg:
    """x plus the multiple of q that clears its low half."""
    radix = 1 << MONTGOMERY_BITS
    inverse = loop.body.constant(centred(pow(-q, -1, radix), radix), "-1 / q mod 2^16")
    with loop.words.reducing():
        multiple = loop.words.multiply(x, inverse)
        return loop.words.multiply_add_half(x, multiple, loop.body.constant(q, "q"))


def _reduced(loop: Loop, x: Reg, q: int) -> Reg:
    return loop.words.shift_right(_cleared(loop, x, q), MONTGOMERY_BITS)
