"""ML-DSA's secrets, from half-bytes. Which of them are thrown away is found first, and alone, so
that the caller can declare it public before it steers any store."""

from __future__ import annotations

from nttgen.generator.coding.loop import Loop
from nttgen.generator.coding.quotient import divider
from nttgen.generator.coding.routine import Routine
from nttgen.generator.ir.code import Reg
from nttgen.generator.symmetric.keccak.build import is_interleaved
from nttgen.generator.symmetric.sampling.small import HALF_BITS, half_limit

_EACH = 0x11111111  # a one in each half-byte


def mark_halves(count: int, eta: int) -> Routine:
    limit = half_limit(eta)

    def write(loop: Loop) -> None:
        words, marks, halves = loop.words, loop.writer(0, 1), loop.reader(1, HALF_BITS)
        constant = loop.body.constant
        for _ in range(loop.period // 8):  # eight side by side, in a word
            word = halves.take(8)
            for start in (8, 16, 24):
                word = words.add_scaled(word, halves.take(8), start)
            raised = words.add(words.masked(word, 0, 7 * _EACH), constant((16 - limit) * _EACH))
            above = words.masked(words.bit_and(raised, word), 3, _EACH)
            for distance, mask in ((3, 0x03030303), (6, 0x000F000F), (12, 0xFF)):
                closer = words.shift_right(above, distance, signed=False)
                above = words.masked(words.bit_or(above, closer), 0, mask)
            marks.put(words.xor(above, constant(0xFF)), 8)

    arguments = "uint8_t *marks, const uint8_t *halves"
    summary, parameters = (
        f"A bit for each half-byte below {limit}",
        {"bits": HALF_BITS, "limit": limit},
    )
    return Routine("mark_below", parameters, arguments, summary, count, write, (1, HALF_BITS))


def keep_halves(count: int) -> Routine:
    def write(loop: Loop) -> Reg:
        words, halves, marks = loop.words, loop.reader(1, HALF_BITS), loop.reader(2, 1)
        free = loop.body.carry(loop.body.argument(0), "out")
        pointer: Reg = free
        for _ in range(loop.period):
            half, mark = halves.take(HALF_BITS), marks.take(1)
            if is_interleaved(loop.target):  # so a pointer is a word
                following = words.add_scaled(pointer, mark, 1)
            else:
                following = words.address(pointer, words.shift_left(mark, 1))
            loop.body.store(pointer, 0, 2, half)
            pointer = following
        free.following = pointer
        return free

    return Routine(
        "keep_marked",
        {"bits": HALF_BITS},
        "int16_t *out, const uint8_t *halves, const uint8_t *marks",
        "Keeps the marked half-bytes, and gives their end",
        count,
        write,
        (HALF_BITS, 1),
        returns="int16_t *",
    )


def pack_secret(count: int, eta: int) -> Routine:
    values, bits = 2 * eta + 1, (2 * eta).bit_length()

    def write(loop: Loop) -> None:
        words, constant, out = loop.words, loop.body.constant, loop.writer(0, bits)
        for half in loop.loads(1, signed=False):
            field = half
            if half_limit(eta) > values:
                by = divider(values, half_limit(eta))
                scaled = words.multiply(half, constant(by.multiplier, f"2^{by.after} / {values}"))
                whole = words.shift_right(scaled, by.after, signed=False)
                field = words.multiply_sub(half, whole, constant(values))
            out.put(field, bits)

    arguments = "uint8_t *out, const int16_t *halves"
    summary = f"Packs each half-byte modulo {values}, as the secret key holds it"
    return Routine("secret_fields", {"eta": eta}, arguments, summary, count, write, (bits,))
