"""Where iota finds the round constants."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from operator import or_

import numpy as np

from nttgen.generator.ir.code import Operation, Reg
from nttgen.generator.ir.logic import Logic, Word
from nttgen.generator.ir.program import COUNT, ENTRY, REPEAT, STEP, TABLE
from nttgen.generator.symmetric.keccak.definition import ROUND_CONSTANTS, ROUNDS
from nttgen.generator.symmetric.keccak.round import Iota, split

_TURN, _SHIFT = 24, 7  # at this turn, so many low bits of an odd word are always 0
_GOES_ON = 1 << 30


class Constants:
    """One word for each part, in a table that the back end lays out."""

    def __init__(self, logic: Logic) -> None:
        self.logic = logic

    @contextmanager
    def carried(self, rounds: range) -> Iterator[None]:
        """Stands round the loop, whose first iteration has these rounds."""
        yield

    def iota(self, numbers: Sequence[int]) -> Iota:
        """For the round with the number `numbers[i]` in iteration i."""
        logic = self.logic
        words = np.array([_words(number, 64 // logic.bits) for number in numbers], np.uint64)

        def begin(part: int) -> Callable[[Word], Word]:
            values = words[:, part].astype(np.int64)
            constant = Word(logic.body.constant(values, "round constant", logic.bits // 8))
            return lambda word: logic.xor(word, constant)

        return begin


class ListedConstants(Constants):
    """The same in the table of a direct program, where a word says whether the loop goes on."""

    def __init__(self, logic: Logic) -> None:
        super().__init__(logic)
        self.pointer: Reg | None = None
        self.offset = 0  # from there to the next round's constants
        self.size = logic.bits // 8
        self.iterations: list[list[int]] = []  # the entries of each, while the loop is made

    def _pointer(self) -> Reg:
        self.pointer = self.pointer or self.logic.body.op(TABLE)
        return self.pointer

    def _entry(self, offset: int) -> Reg:
        entry = Reg()
        load = Operation(ENTRY, (entry,), (self._pointer(), offset), "twiddles")
        self.logic.body.statements.append(load)
        return entry

    @contextmanager
    def carried(self, rounds: range) -> Iterator[None]:
        body, start = self.logic.body, self.offset
        with body.before():
            self.pointer = pointer = body.carry(self._pointer())
        self.iterations = [[] for _ in range(body.counts[0])]
        yield
        goes_on = self._entry(self.offset)
        pointer.following = body.op(STEP, pointer, self.offset + self.size - start)
        body.statements.append(Operation(REPEAT, (), (goes_on,), "loops"))
        for left, entries in reversed(list(enumerate(reversed(self.iterations)))):
            self.logic.program.table += (*entries, left)
        self.offset, self.iterations = start, []

    def iota(self, numbers: Sequence[int]) -> Iota:
        start, parts = self.offset, 8 // self.size
        self.offset += 8
        for entries, number in zip(self.iterations, numbers, strict=False):
            entries += _words(number, parts)
        if not self.iterations:
            self.logic.program.table += tuple(_words(numbers[0], parts))

        def begin(part: int) -> Callable[[Word], Word]:
            return lambda word: self.logic.xor(word, Word(self._entry(start + self.size * part)))

        return begin


class PackedConstants(Constants):
    """One word a round, read in turn from the table of a direct program.

    The even word is 0 or 1, and takes the top bit. The odd word, turned, takes the lowest 25.
    Unless the stack slides, the loop needs no counter: a bit says whether it goes on.
    """

    def __init__(self, logic: Logic) -> None:
        super().__init__(logic)
        logic.program.table = _packed()
        self.pointer: Reg | None = None
        self.tested = -1  # the round that decides whether the loop goes on

    def _pointer(self) -> Reg:
        return self.pointer or self.logic.body.op(TABLE)

    @contextmanager
    def carried(self, rounds: range) -> Iterator[None]:
        with self.logic.body.before():
            self.pointer = pointer = self.logic.body.carry(self._pointer())
        self.tested = -1 if self.logic.program.slides else rounds[-1]
        yield
        pointer.following, self.pointer = self.pointer, pointer
        if self.logic.program.slides:
            self.logic.body.op(COUNT)

    def iota(self, numbers: Sequence[int]) -> Iota:
        @cache
        def entry() -> Reg:
            found, self.pointer = self.logic.next_entry(self._pointer())
            if numbers[0] == self.tested:
                self.logic.test(found, _GOES_ON)
                marks = (_GOES_ON * (number in numbers[:-1]) for number in range(ROUNDS))
                self.logic.program.table = tuple(map(or_, _packed(), marks))
            return found

        def begin(part: int) -> Callable[[Word], Word]:
            packed, (distance, turn) = entry(), (_SHIFT, _TURN) if part else (-31, 0)
            return lambda word: self.logic.xor_shifted(word, packed, distance, turn)

        return begin


@cache
def _words(number: int, parts: int) -> list[int]:
    return split(ROUND_CONSTANTS[number], parts)


@cache
def _packed() -> tuple[int, ...]:
    halves = (split(constant, 2) for constant in ROUND_CONSTANTS)
    return tuple(
        even << 31 | (odd >> _TURN | odd << 32 - _TURN) % 2**32 >> _SHIFT for even, odd in halves
    )
