"""Where iota finds the round constants."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import numpy as np

from nttgen.generator.ir.code import Reg
from nttgen.generator.ir.logic import Logic, Word
from nttgen.generator.ir.program import TABLE
from nttgen.generator.symmetric.keccak.definition import ROUND_CONSTANTS
from nttgen.generator.symmetric.keccak.round import Iota, split

_TURN = 24  # at which the lowest bit of an odd word is always 0


class Constants:
    """One word for each part, in a table that the back end lays out."""

    def __init__(self, logic: Logic) -> None:
        self.logic = logic

    @contextmanager
    def carried(self) -> Iterator[None]:
        """Stands round the rounds of the loop."""
        yield

    def iota(self, numbers: Sequence[int]) -> Iota:
        """For the round with the number `numbers[i]` in iteration i."""
        logic = self.logic
        words = np.array([_words(number, 64 // logic.bits) for number in numbers], np.uint64)

        def begin(part: int) -> Callable[[Word], Word]:
            values = words[:, part].astype(np.int64)
            constant = Word(logic.body.constant(values, "round constant", logic.bits // 8))
            fetched = logic.prefetched(constant)
            return lambda word: logic.xor(word, fetched)

        return begin


class PackedConstants(Constants):
    """One word a round, read in turn from the table of a direct program.

    The even word is 0 or 1, and takes the top bit. The odd word, turned, takes the others.
    """

    def __init__(self, logic: Logic) -> None:
        super().__init__(logic)
        logic.program.table = _packed()
        self.pointer: Reg | None = None

    def _pointer(self) -> Reg:
        return self.pointer or self.logic.body.op(TABLE)

    @contextmanager
    def carried(self) -> Iterator[None]:
        with self.logic.body.before():
            self.pointer = pointer = self.logic.body.carry(self._pointer())
        yield
        pointer.following, self.pointer = self.pointer, pointer

    def iota(self, numbers: Sequence[int]) -> Iota:
        @cache
        def entry() -> Reg:
            found, self.pointer = self.logic.next_entry(self._pointer())
            return found

        def begin(part: int) -> Callable[[Word], Word]:
            packed, (distance, turn) = entry(), (1, _TURN) if part else (-31, 0)
            return lambda word: self.logic.xor_shifted(word, packed, distance, turn)

        return begin


@cache
def _words(number: int, parts: int) -> list[int]:
    return split(ROUND_CONSTANTS[number], parts)


@cache
def _packed() -> tuple[int, ...]:
    halves = (split(constant, 2) for constant in ROUND_CONSTANTS)
    return tuple(
        even << 31 | (odd >> _TURN | odd << 32 - _TURN) % 2**32 >> 1 for even, odd in halves
    )
