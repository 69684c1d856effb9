"""Rejection sampling without branches: every candidate is stored, and a rejected one overwritten.

The addresses of the stores depend on the candidates, which must therefore be public.
"""

from __future__ import annotations

from collections.abc import Iterator
from math import gcd

from nttgen.generator.coding.loop import Loop
from nttgen.generator.coding.quotient import Scaling
from nttgen.generator.coding.routine import Routine
from nttgen.generator.ir.code import Reg
from nttgen.generator.symmetric.keccak.build import is_interleaved
from nttgen.generator.symmetric.sampling.source import Source

BATCH_BITS = 192  # three lanes
BLOCK_BATCHES = 7  # those of a block of SHAKE128, and the most that a caller gives


def accept(
    bits: int,
    limit: int,
    source: Source,
    scale: Scaling | None = None,
    singly: bool = False,
    triples: int = BLOCK_BATCHES,
) -> Routine:
    """Keeps the candidates below `limit`: fields of `bits`, less those above the limit's.

    A call takes three lanes, or up to so many `triples` of them. They are its batches, unless it
    works `singly`: a batch is then the fewest candidates that fill whole bytes.
    """
    size, used, each = 2 if bits <= 16 else 4, (limit - 1).bit_length(), BATCH_BITS // bits
    batch = 8 // gcd(8, bits) if singly else each
    most = each // batch * triples

    def candidates(loop: Loop) -> Iterator[Reg]:
        if source.interleaved and bits == 16:  # cutting them out does the last exchange
            for pair in source.lanes(loop, 1, bits, (1, 2, 4, 8)):
                yield from (loop.words.field(w, at, 16, False) for at in (0, 16) for w in pair)
            return
        fields = source.reader(loop, 1, bits)
        for _ in range(batch):
            yield fields.take(used)
            fields.skip(bits - used)

    def write(loop: Loop) -> Reg:
        free = loop.body.carry(loop.body.argument(0), "out")
        pointer: Reg = free
        offset = 0
        for candidate in candidates(loop):
            following, advance = step_past(loop, pointer, candidate, limit, size)
            loop.body.store(
                pointer, offset, size, scale.of(loop.words, candidate) if scale else candidate
            )
            pointer, offset = following, offset + advance
        free.following = loop.words.add_number(pointer, offset)
        return free

    parameters = {"bits": bits, "limit": limit, "batch": batch, "most_batches": most}
    parameters |= {"batches_step": each // batch} if singly else {}
    coefficient = f"int{8 * size}_t"
    return Routine(
        "sample_accept",
        parameters | source.parameters | (scale.parameters if scale else {}),
        f"{coefficient} *out, {source.type} *bits, size_t batches",
        f"Keeps the candidates below {limit}, of {batch} in each batch, and gives their end"
        + (f". Each is multiplied by {scale.factor} modulo q" if scale else ""),
        batch * most,
        write,
        source.widths(bits),
        batch,
        returns=f"{coefficient} *",
        repeat=2,
    )


def step_past(loop: Loop, pointer: Reg, candidate: Reg, limit: int, size: int) -> tuple[Reg, int]:
    """The pointer for the next candidate, and what to add to the offset from it.

    Where a pointer is a word, it falls back with each rejection, and the offset always moves on.
    """
    words, constant, scale = loop.words, loop.body.constant, size.bit_length() - 1
    if not is_interleaved(loop.target):
        kept = words.shift_right(words.add_number(candidate, -limit), 31, signed=False)
        return words.address(pointer, words.shift_left(kept, scale)), 0
    if words.has_rounded_product and size == 2:  # and so a high product of one cycle
        # Candidates are below twice the limit, so this quotient is 0 or 1.
        rejected = words.high(candidate, constant(-(-(1 << 32) // limit), "1 / limit"))
        return words.sub_scaled(pointer, rejected, scale), size
    rejected = words.shift_right(words.sub(constant(limit - 1), candidate), 31)
    return words.add_scaled(pointer, rejected, scale), size
