"""Where a sampler finds its random bits."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, repeat
from typing import NamedTuple

from nttgen.generator.coding.fields import Reader
from nttgen.generator.coding.loop import Loop
from nttgen.generator.coding.routine import Routine
from nttgen.generator.ir.code import Reg
from nttgen.generator.ir.target import Target
from nttgen.generator.json_object import Json
from nttgen.generator.symmetric.keccak.build import is_interleaved

LANES, SEED_LANES = 25, 4


class Source(NamedTuple):
    """An array of numbers of so many bits, each in the core's own byte order."""

    bits: int
    interleaved: bool = False  # each stands as two words: its even bits, then its odd ones

    @property
    def type(self) -> str:
        return f"const uint{self.bits}_t"

    @property
    def parameters(self) -> Json:
        word_bytes = 4 if self.interleaved else self.bits // 8
        return {"word_bytes": word_bytes, "interleaved": self.interleaved}

    def widths(self, bits: int) -> tuple[int, ...]:
        """For `Routine`, where an entry takes so many bits."""
        return (bits,) if self == BYTES else ()

    def reader(self, loop: Loop, argument: int, bits: int) -> Reader:
        """Of the bits in their order."""
        if self == BYTES:
            return loop.reader(argument, bits)
        if self.interleaved:
            pairs = self.lanes(loop, argument, bits, (1, 2, 4, 8, 16))
            return Reader(loop.words, (word for pair in pairs for word in pair), 32)
        core = loop.target.core
        swap = 4 if self.bits == 64 and core and core.big_endian else 0
        offsets = (offset ^ swap for offset in range(0, loop.period * bits // 8, 4))
        return Reader(loop.words, loop.fetched(loop.pointer(argument, bits), offsets, 4, True), 32)

    @staticmethod
    def lanes(
        loop: Loop, argument: int, bits: int, distances: tuple[int, ...] = ()
    ) -> Iterator[tuple[Reg, Reg]]:
        """The two words of each interleaved lane, after exchanges over these distances."""
        offsets = range(0, loop.period * bits // 8, 4)
        words = loop.fetched(loop.pointer(argument, bits), offsets, 4, signed=True)
        for low in words:
            pair = low, next(words)
            for distance in distances:
                pair = loop.words.exchange(*pair, distance)
            yield pair


BYTES, WORDS = Source(8), Source(32)


def keccak_source(target: Target, has_lanes: bool) -> Source:
    """The state itself, where it is our assembly's; otherwise what is squeezed from it."""
    return Source(64, is_interleaved(target)) if has_lanes and target.logic else BYTES


def start(source: Source) -> Routine:
    """Writes a whole state in one pass, where the sponge would clear it and then absorb twice."""

    def write(loop: Loop) -> None:
        body, words, size = loop.body, loop.words, 4 if source.interleaved else 8
        state, seed, zero = loop.pointer(0, 0), loop.pointer(1, 0), body.constant(0)
        tail: tuple[Reg, ...] = (body.argument(2),)
        if source.interleaved:
            tail = words.low_bits(tail[0], 16, False), words.shift_right(tail[0], 16, False)
            for distance in (8, 4, 2, 1):
                tail = words.exchange(tail[0], tail[1], distance)
        later = range(8 * SEED_LANES, 8 * LANES, size)
        for offset, word in zip(later, chain(tail, repeat(zero)), strict=False):
            body.store(state, offset, size, word)
        # Three at a time, in the registers that need not be saved.
        loop.ordered = True
        for first in range(0, 8 * SEED_LANES, 3 * size):
            offsets = range(first, min(first + 3 * size, 8 * SEED_LANES), size)
            for offset, word in [(at, body.load(seed, at, size)) for at in offsets]:
                body.store(state, offset, size, word)

    return Routine(
        "sample_start",
        {"interleaved": source.interleaved},
        "uint64_t *lanes, const uint64_t *seed, uint32_t tail",
        f"The state becomes the seed's {SEED_LANES} lanes, up to three bytes more, and zeros",
        LANES,
        write,
        period=LANES,
    )
