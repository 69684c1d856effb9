"""Keccak on targets with vectors: one state, or several side by side, worked on where it lies.

Each row of a round's output takes the places that its inputs have left, each lane within its own
column. After four rounds every lane is back in its place, so nothing is copied and no stack is used
(Bertoni and others, "Keccak implementation overview", section 2.5).
"""

from __future__ import annotations

from functools import reduce

import numpy as np

from nttgen.generator.ir.backend import Function
from nttgen.generator.ir.code import STACK, Body, LoopNest, Pointer, Reg
from nttgen.generator.ir.hashing import HashWords
from nttgen.generator.ir.target import Target
from nttgen.generator.symmetric.choice import best
from nttgen.generator.symmetric.keccak.definition import RHO, ROUND_CONSTANTS, ROUNDS, source_lane
from nttgen.generator.symmetric.keccak.lanes import BYTES, LANES, PRICED_LANES

WAYS = 4
_PERIOD = 4  # rounds


def in_place_functions(
    target: Target, stem: str, optimize: str, max_bytes: int | None
) -> list[Function]:
    function, lane = target.backend.function, target.hash_words[1, 64]
    layout = {"interleaved": False, "alignment": 1}
    objectives = [optimize] if max_bytes is None else [optimize, "size"]
    found = [permutation(target, f"{stem}_permute", 1, objective) for objective in objectives]
    return [
        best(found, optimize, max_bytes),
        function(f"{stem}_clear", _clear()).stating("keccak_clear"),
        function(f"{stem}_xor_bytes", _transfer(lane, True)).stating("keccak_xor", **layout),
        function(f"{stem}_extract_bytes", _transfer(lane, False)).stating(
            "keccak_extract", **layout
        ),
    ]


def permutation(target: Target, symbol: str, ways: int, optimize: str) -> Function:
    """`void permute(uint64_t lanes[25 * ways])`. Lane i of state k is word ways * i + k."""
    nest = _rounds(target.hash_words[ways, 64], 1 if optimize == "size" else _PERIOD)
    more = {"ways": ways} if ways > 1 else {}
    return target.backend.function(symbol, nest).stating(
        "keccak_permute", interleaved=False, **more
    )


def _rounds(kind: type[HashWords], rounds: int) -> LoopNest:
    """With fewer rounds an iteration than the period, the lanes go back by way of the stack."""
    body = Body((ROUNDS // rounds,))
    words, places = kind(body), list(range(25))
    size, home = words.size, LANES if rounds == _PERIOD else STACK
    constants = np.array(ROUND_CONSTANTS, np.uint64).view(np.int64).reshape(-1, rounds)

    def lane(number: int) -> Reg:
        return body.load(LANES, size * places[number], size, None)

    # The last row stays in registers too, so that the next round need not wait for its stores.
    with body.before():
        carried = [body.carry(lane(20 + x)) for x in range(5)]
    row: list[Reg] = list(carried)
    for number in range(rounds):
        parities = [
            words.xor(reduce(words.xor, (lane(x + 5 * y) for y in range(4))), row[x])
            for x in range(5)
        ]
        effects = {
            x: words.xor(words.rotate(parities[(x + 1) % 5], 1), parities[x - 1])
            for x in (0, 2, 4, 1, 3)  # each frees a parity for the next
        }
        following: list[int] = []
        for y in range(5):
            sources = [source_lane(x, y) for x in range(5)]
            mixed = [words.xor(lane(i), effects[i % 5]) for i in sources]
            b = [words.rotate(v, RHO[i]) if i else v for v, i in zip(mixed, sources, strict=True)]
            freed = sorted((places[i] for i in sources), key=lambda place: place % 5)
            following += freed if home == LANES else range(5 * y, 5 * y + 5)
            for x in range(5):
                row[x] = words.xor(words.and_not(b[(x + 1) % 5], b[(x + 2) % 5]), b[x])
                if x == y == 0:
                    constant = words.constant(constants[:, number], "round constant")
                    row[x] = words.xor(row[x], constant)
                body.store(home, size * following[x + 5 * y], size, row[x])
        places = following
    for offset in range(0, 25 * size, size) if home == STACK else ():
        body.store(LANES, offset, size, body.load(STACK, offset, size, None))
    for each, value in zip(carried, row, strict=True):
        each.following = value
    return LoopNest(body, {}, f"{ROUNDS} rounds, {rounds} an iteration")


def _clear() -> LoopNest:
    body = Body((1,))
    for offset in range(0, 200, 8):
        body.store(LANES, offset, 8, body.constant(0, size=8))
    return LoopNest(body, {})


def _transfer(kind: type[HashWords], absorbs: bool) -> LoopNest:
    """The two of `lanes.Transfer`, where a lane is one little-endian load at any address."""
    body = Body((PRICED_LANES,))
    lane = body.load(LANES, 0, 8, None)
    if absorbs:
        body.store(LANES, 0, 8, kind(body).xor(lane, body.load(BYTES, 0, 8, None)))
    else:
        body.store(BYTES, 0, 8, lane)
    steps: dict[Pointer, tuple[int, ...]] = {LANES: (8,), BYTES: (8,)}
    comment = "Xor bytes into lanes" if absorbs else "Copy lanes out as bytes"
    comment += f"; the cycles above are for {PRICED_LANES} lanes"
    return LoopNest(body, steps, comment, repeat=body.argument(2))
