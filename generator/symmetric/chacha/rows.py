"""The ChaCha20 block function with a row in each vector register: four quarter rounds at once."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from nttgen.generator.ir.code import Body, LoopNest, Reg
from nttgen.generator.ir.hashing import HashWords
from nttgen.generator.symmetric.chacha.block import IN, OUT
from nttgen.generator.symmetric.chacha.definition import DOUBLE_ROUNDS, STEPS

_STILL = STEPS[-1][2]  # the row that a round finishes last; the others turn round it
_ROW_BYTES, _BLOCK_BYTES = 16, 64
WAYS = 4  # blocks at once, where speed counts: one alone mostly waits for its own results


def blocks_of_rows(kind: type[HashWords], blocks: int = 1) -> LoopNest:
    """The blocks follow one another in memory. A register holds one row of as many as it can."""
    body = Body((DOUBLE_ROUNDS,))
    words = kind(body)
    span = words.size // _ROW_BYTES * _BLOCK_BYTES
    starts = range(0, blocks * _BLOCK_BYTES, span)
    places = [
        range(start + _ROW_BYTES * row, start + span, _BLOCK_BYTES)
        for start in starts
        for row in range(4)
    ]
    with body.before():
        carried = [body.carry(words.load_rows(IN, offsets)) for offsets in places]
    rounds = (_double_round(words, carried[k : k + 4]) for k in range(0, len(carried), 4))
    for row, following in zip(carried, chain(*rounds), strict=True):
        row.following = following
    with body.after():
        for row, offsets in zip(carried, places, strict=True):
            words.store_rows(OUT, offsets, words.add(row, words.load_rows(IN, offsets)))
    return LoopNest(body, {}, f"{2 * DOUBLE_ROUNDS} rounds")


def _double_round(words: HashWords, given: Sequence[Reg]) -> list[Reg]:
    rows = list(given)
    for way in (1, -1):  # to the diagonals, and back
        for total, addend, mixed, distance in STEPS:
            rows[total] = words.add(rows[total], rows[addend])
            rows[mixed] = words.rotate(words.xor(rows[mixed], rows[total]), distance)
        rows = [x if i == _STILL else words.turn(x, way * (i - _STILL)) for i, x in enumerate(rows)]
    return rows
