"""Moves lanes between the state and little-endian bytes.

Interleaving rotates the six bits of each bit's index. Five exchanges between the two words do it,
over distances of 16, 8, 4, 2 and 1 bits. Where bytes are moved singly anyway, their order does the
first two for nothing.
"""

from __future__ import annotations

from collections.abc import Sequence

from nttgen.generator.ir.code import Body, LoopNest, Pointer, Reg
from nttgen.generator.ir.target import Target

LANES, BYTES = Pointer(0), Pointer(1)
PRICED_LANES = 21  # a block of SHAKE128


def clear(target: Target, rolled: bool = False) -> LoopNest:
    """`void clear(uint64_t lanes[25])`."""
    size = target.words.register_bytes
    step = 8 if rolled else 200
    body = Body((200 // step,))
    for offset in range(0, step, size):
        body.store(LANES, offset, size, body.constant(0))
    return LoopNest(body, {LANES: (step * rolled,)})


class Transfer:
    """One loop over lanes. `aligned` says that the bytes are aligned to a word."""

    def __init__(self, target: Target, aligned: bool = False) -> None:
        self.body = Body((PRICED_LANES,))
        self.words = target.words(self.body)
        self.size = self.words.register_bytes
        self.parts = 8 // self.size
        self.by_words = aligned
        distances = (16, 8, 4, 2, 1) if self.by_words else (4, 2, 1)
        self.distances = distances if self.parts == 2 else ()

    def absorb(self) -> LoopNest:
        """`void xor(uint64_t *lanes, const uint8_t *in, size_t count)`."""
        body, size = self.body, self.size
        words = self._exchanged([self._read(part) for part in range(self.parts)], self.distances)
        for part, word in enumerate(words):
            mixed = self.words.xor(word, body.load(LANES, part * size, size, None))
            body.store(LANES, part * size, size, mixed)
        return self._nest("Xor bytes into lanes")

    def extract(self) -> LoopNest:
        """`void extract(const uint64_t *lanes, uint8_t *out, size_t count)`."""
        size = self.size
        words = [self.body.load(LANES, part * size, size, None) for part in range(self.parts)]
        for part, word in enumerate(self._exchanged(words, self.distances[::-1])):
            self._write(part, word)
        return self._nest("Copy lanes out as bytes")

    def _nest(self, comment: str) -> LoopNest:
        steps: dict[Pointer, tuple[int, ...]] = {LANES: (8,), BYTES: (8,)}
        comment += f"; the cycles above are for {PRICED_LANES} lanes"
        return LoopNest(self.body, steps, comment, repeat=self.body.argument(2))

    def _read(self, part: int) -> Reg:
        if self.by_words:
            return self.words.little_endian(
                self.body.load(BYTES, part * self.size, self.size, None)
            )
        word = self.body.load(BYTES, part, 1, signed=False)
        for i in range(1, self.size):
            byte = self.body.load(BYTES, part + i * self.parts, 1, signed=False)
            if self.parts == 2:
                word = self.words.or_scaled(word, byte, 8 * i)
            else:
                word = self.words.xor(word, self.words.shifted(byte, 8 * i))
        return word

    def _write(self, part: int, word: Reg) -> None:
        if self.by_words:
            self.body.store(BYTES, part * self.size, self.size, self.words.little_endian(word))
            return
        for i in range(self.size):
            word = self.words.shifted(word, -8) if i else word
            self.body.store(BYTES, part + i * self.parts, 1, word)

    def _exchanged(self, words: Sequence[Reg], distances: Sequence[int]) -> Sequence[Reg]:
        for distance in distances:
            words = self.words.exchange(words[0], words[1], distance)
        return words
