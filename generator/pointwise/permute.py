"""Bit reversal of the blocks, in place.

A block's number is cut into (top, middle, bottom), with ends of equal width. Reversal exchanges
the tile of all blocks with one middle and the tile with that middle reversed, so one pair of
addresses from a table serves a whole tile.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

import numpy as np

from nttgen.generator.contract import reverse_bits
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.backend import CompiledNest, Layout
from nttgen.generator.ir.code import Body, LoopNest, Reg
from nttgen.generator.ir.target import Target
from nttgen.generator.ir.tradeoff import preferred
from nttgen.generator.ir.vector import VectorWords
from nttgen.generator.pointwise.tuning import Nests
from nttgen.generator.reductions.step import require
from nttgen.generator.request import Request

MAX_TILE_ACCESSES = 128
_ROW_BYTES = 16  # of a tile that is transposed in vector registers


def bit_reversal(request: Request, target: Target) -> list[CompiledNest]:
    """Nests that move block i of the first argument to place rev(i)."""
    found, failure = [], None
    for end in range(min(request.ring.layers // 2, 2) + 1):
        # Two exchanges at a time keep a load's result from being wanted at once.
        for batch in (2, 1):
            try:
                nests = _nests(request, target, end, batch)
                found.append([target.backend.compile(nest, Layout()) for nest in nests])
                break
            except InfeasibleError as error:
                failure = failure or error
    if target.vectors:
        with suppress(InfeasibleError):
            nests = _transposing(request, target)
            found.append([target.backend.compile(nest, Layout()) for nest in nests])
    if not found:
        raise InfeasibleError(f"bit reversal does not fit the registers: {failure}")
    return list(preferred(request, map(Nests, found)).compiled)


def _nests(request: Request, target: Target, end: int, batch: int) -> list[LoopNest]:
    """`batch` exchanges are loaded together, before any of them is stored."""
    ring, size = request.ring, request.ring.coefficient_bytes
    if request.order == "rows":
        block, width, parts = size, size, range(0, ring.n * size, ring.blocks * size)
    else:
        block = ring.degree * size
        width = max(size, min(block & -block, target.words.access_bytes))
        parts = range(0, block, width)
    if end and len(parts) << 2 * end + 1 > MAX_TILE_ACCESSES:
        raise InfeasibleError("a tile is too large")
    tile = [top << ring.layers - end | low for top, low in product(range(1 << end), repeat=2)]
    nests = []
    for nest, addresses in _tile_loops(ring.layers, end, block, target):
        body = nest.body
        exchanges = [
            (i * block + part, j * block + part)
            for i in tile
            if i < (j := reverse_bits(i, ring.layers)) or len(addresses) == 2
            for part in parts
        ]
        for first in range(0, len(exchanges), batch):
            places = [
                place
                for here, there in exchanges[first : first + batch]
                for place in ((addresses[0], here), (addresses[-1], there))
            ]
            values = [body.load(*place, width, signed=None) for place in places]
            for number, place in enumerate(places):
                body.store(*place, width, values[number ^ 1])
        nests += [nest] * bool(exchanges)
    return nests


def _transposing(request: Request, target: Target) -> list[LoopNest]:
    """Each row of a tile fills a register, and riffles transpose the tile."""
    ring, size = request.ring, request.ring.coefficient_bytes
    block, kind = ring.degree * size, target.vectors[size]
    end, within = (_ROW_BYTES // block).bit_length() - 1, ring.degree.bit_length() - 1
    fits = request.order != "rows" and _ROW_BYTES % block == 0 and 0 < 2 * end <= ring.layers
    require(fits, "no tile fills a register")
    top = end + within
    bits = (*range(within), top, *range(within, top))
    riffle = next(each for each in kind.shuffles(1 << top) if each.bits == bits)
    offsets = [reverse_bits(row, end) * block << ring.layers - end for row in range(1 << end)]

    def transposed(words: VectorWords, rows: list[Reg]) -> list[Reg]:
        for _ in range(end):
            pairs = zip(rows, rows[len(rows) // 2 :], strict=False)
            rows = [row for pair in pairs for row in words.shuffle(riffle, *pair)]
        return rows

    nests = []
    for nest, addresses in _tile_loops(ring.layers, end, block, target):
        body, words = nest.body, kind(nest.body, 1 << top)
        rows = [body.load(addresses[0], at, _ROW_BYTES) for at in offsets]
        for address in reversed(addresses):
            moving, rows = transposed(words, rows), []
            for at, row in zip(offsets, moving, strict=True):
                if address is not addresses[0]:
                    rows.append(body.load(address, at, _ROW_BYTES))
                body.store(address, at, _ROW_BYTES, row)
        nests.append(nest)
    return nests


def _tile_loops(
    layers: int, end: int, block: int, target: Target
) -> Iterator[tuple[LoopNest, list[Reg]]]:
    """Loops that only find their tiles so far: a pair of them, or one that is its own partner."""
    inner = layers - 2 * end
    middles = [(m << end, reverse_bits(m, inner) << end) for m in range(1 << inner)]
    for own in (False, True):
        if starts := [(a, b) for a, b in middles if (a == b if own else a < b)]:
            body = Body((len(starts),))
            columns = np.array(starts).T[: 1 if own else 2] * block
            offsets = (body.constant(column, "tile's offset", size=2) for column in columns)
            addresses = [target.words(body).address(body.argument(0), at) for at in offsets]
            comment = "tiles that are their own partners" if own else "pairs of tiles"
            yield LoopNest(body, {}, f"bit reversal: {comment}"), addresses
