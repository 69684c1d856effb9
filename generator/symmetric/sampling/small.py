"""ML-DSA's secrets as whole coefficients, in one pass over the half-bytes.

Only whether a half-byte is thrown away steers a store, and that tells nothing of those kept.
"""

from __future__ import annotations

from nttgen.generator.coding.decomposition import Number
from nttgen.generator.coding.loop import Loop
from nttgen.generator.coding.quotient import divider
from nttgen.generator.coding.routine import Routine
from nttgen.generator.ir.code import Reg
from nttgen.generator.ir.words import Words
from nttgen.generator.symmetric.sampling.rejection import step_past

HALF_BITS = 4
_BATCH, _MOST_BATCHES = 16, 8


def half_limit(eta: int) -> int:
    """Half-bytes from here on are thrown away."""
    return (1 << HALF_BITS) // (2 * eta + 1) * (2 * eta + 1)


def coefficient_of(words: Words, number: Number, half: Reg, eta: int) -> Reg:
    values, coefficient = 2 * eta + 1, words.sub(number(eta, "eta"), half)
    if half_limit(eta) == values:
        return coefficient
    by = divider(values, half_limit(eta))
    scaled = words.multiply(half, number(by.multiplier, f"2^{by.after} / {values}"))
    whole = words.shift_right(scaled, by.after, signed=False)
    return words.multiply_add(coefficient, whole, number(values, "2 eta + 1"))


def accept_small(eta: int) -> Routine:
    def write(loop: Loop) -> Reg:
        halves, free = loop.reader(1, HALF_BITS), loop.body.carry(loop.body.argument(0), "out")
        pointer: Reg = free
        offset = 0
        for _ in range(loop.period):
            half = halves.take(HALF_BITS)
            following, advance = step_past(loop, pointer, half, half_limit(eta), 4)
            coefficient = coefficient_of(loop.words, loop.body.constant, half, eta)
            loop.body.store(pointer, offset, 4, coefficient)
            pointer, offset = following, offset + advance
        free.following = loop.words.add_number(pointer, offset)
        return free

    return Routine(
        "sample_small",
        {"eta": eta, "batch": _BATCH, "most_batches": _MOST_BATCHES},
        "int32_t *out, const uint8_t *bits, size_t batches",
        f"Samples from -{eta} to {eta}, with {_BATCH} half-bytes in each batch, and gives the end",
        _BATCH * _MOST_BATCHES,
        write,
        (HALF_BITS,),
        _BATCH,
        returns="int32_t *",
        repeat=2,
    )
