"""Fields of a few bits, least significant first, in a run of bytes or words."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from nttgen.generator.ir.code import Reg
from nttgen.generator.ir.words import Words


class Reader:
    """Cuts fields from `chunks`, which are unsigned and have `size` bits each."""

    def __init__(self, words: Words, chunks: Iterator[Reg], size: int) -> None:
        self._words, self._chunks, self._size = words, chunks, size
        self._chunk, self._left = Reg(), 0

    def take(self, bits: int) -> Reg:
        words, value, have = self._words, Reg(), 0
        while have < bits:
            if not self._left:
                self._chunk, self._left = next(self._chunks), self._size
            start, count = self._size - self._left, min(self._left, bits - have)
            if count == self._left:
                rest = words.shift_right(self._chunk, start, signed=False)
                value = words.or_scaled(value, rest, have) if have else rest
            elif have:
                value = words.joined(value, self._chunk, have, count)
            else:
                value = words.field(self._chunk, start, count, signed=False)
            have, self._left = have + count, self._left - count
        return value

    def skip(self, bits: int) -> None:
        """Within the chunk of the last field."""
        assert bits <= self._left
        self._left -= bits

    def add_if_set(self, total: Reg, value: Reg) -> Reg:
        """`total`, plus `value` if the next bit is set."""
        words = self._words
        if words.has_multiply_add:
            return words.multiply_add(total, self.take(1), value)
        if not self._left:
            self._chunk, self._left = next(self._chunks), self._size
        on_top = words.shift_left(self._chunk, 31 - (self._size - self._left))
        self._left -= 1
        return words.add(total, words.if_negative(on_top, value))


class Writer:
    """Joins fields into chunks of `size` bits. `store` gets each, with junk above those bits."""

    def __init__(self, words: Words, store: Callable[[Reg], None], size: int) -> None:
        self._words, self._store, self._size = words, store, size
        self._chunk, self._used = Reg(), 0

    def put(self, value: Reg, bits: int, fits: bool = True) -> None:
        """Append the low bits of `value`. `fits` says that it has no others."""
        words, done = self._words, 0
        while done < bits:
            used, count = self._used, min(self._size - self._used, bits - done)
            harmless = fits or used + count == self._size
            if not used and harmless:
                self._chunk = words.shift_right(value, done, signed=False)
            elif not used:
                self._chunk = words.field(value, done, count, signed=False)
            elif harmless:
                self._chunk = words.or_scaled(self._chunk, value, used)
            else:
                self._chunk = words.joined(self._chunk, value, used, count)
            done, self._used = done + count, (used + count) % self._size
            if not self._used:
                self._store(self._chunk)
