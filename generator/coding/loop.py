"""One loop over a run of entries, each of which is a coefficient here and a field there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import count as counting
from itertools import islice
from math import prod

from nttgen.generator.coding.fields import Reader, Writer
from nttgen.generator.contract import reverse_bits
from nttgen.generator.ir.code import Body, LoopNest, Pointer, Reg
from nttgen.generator.ir.target import Target

_ROOMY_REGISTERS, _LOADS_IN_A_ROW = 12, 4


def chunk_bits(field_bits: int, aligned: bool) -> int:
    """Of each access to a string of fields. Narrow ones would need a long loop to fill a word."""
    return 32 if aligned and field_bits >= 8 else 8


class Loop:
    """An iteration handles `period` entries. Buffers are named by the number of their argument."""

    def __init__(
        self, target: Target, count: int, period: int, aligned: bool, reversed_bits: int, turns: int
    ) -> None:
        """`aligned` is of strings of bytes. Entry i of a polynomial in bit-reversed order stands at
        the reversal of i in `reversed_bits`, which takes a loop for each bit of the iteration.

        With several `turns`, an inner loop takes so many for each byte of a string of single bits.
        """
        iterations = count // period // turns
        halvings = (2,) * (iterations.bit_length() - 1) if reversed_bits else ()
        self.body = Body((*(halvings or (iterations,)), *[turns] * (turns > 1)))
        self.target, self.words, self.period = target, target.words(self.body), period
        self._aligned, self._reversed_bits = aligned, reversed_bits
        # Loads come a few at a time, where there is room: the back end moves none above a store.
        self._together = _LOADS_IN_A_ROW if target.backend.registers >= _ROOMY_REGISTERS else 1
        counts = self.body.counts
        self._spans = [period * prod(counts[depth + 1 :]) for depth in range(len(counts))]
        self._steps: dict[Pointer, tuple[int, ...]] = {}
        self.ordered = False  # see `LoopNest`

    def nest(self, comment: str, result: Reg | None, repeat: int | None) -> LoopNest:
        times = None if repeat is None else self.body.argument(repeat)
        return LoopNest(self.body, self._steps, comment, self.ordered, times, result=result)

    def loads(
        self, argument: int, size: int = 2, first: int = 0, signed: bool = True
    ) -> Iterator[Reg]:
        """The iteration's entries of an array, counted from entry `first`."""
        offsets = range(size * first, size * (first + self.period), size)
        return self.fetched(self.pointer(argument, 8 * size), offsets, size, signed)

    def columns(self, arguments: Sequence[int]) -> Iterator[list[Reg]]:
        """For each of the iteration's entries, what these arrays of 16 bits hold there."""
        pointers = [self.pointer(argument, 16) for argument in arguments]
        together = max(self._together // len(pointers), 1)
        for first in range(0, self.period, together):
            entries = range(first, min(first + together, self.period))
            yield from [[self.body.load(p, 2 * j, 2) for p in pointers] for j in entries]

    def store(self, argument: int, entry: int, value: Reg, size: int = 2) -> None:
        self.body.store(self.pointer(argument, 8 * size), size * entry, size, value)

    def coefficients(self, argument: int, first: int = 0) -> Iterator[Reg]:
        """As `loads`, of a polynomial of 16 bits that may be in bit-reversed order."""
        offsets = (2 * self._place(first + j) for j in range(self.period))
        return self.fetched(self._polynomial(argument), offsets, 2, signed=True)

    def store_coefficient(self, argument: int, entry: int, value: Reg) -> None:
        self.body.store(self._polynomial(argument), 2 * self._place(entry), 2, value)

    def reader(self, argument: int, bits: int, first: int = 0) -> Reader:
        """Of a string of bytes with so many bits for each entry."""
        if self.period * bits < 8:
            with self.body.before():
                byte = self.body.load(self.pointer(argument, bits), first // 8, 1, signed=False)
            left = self.body.carry(byte, "bits")
            left.following = self.words.shift_right(left, self.period, signed=False)
            return Reader(self.words, iter([left]), 8)
        size, start = chunk_bits(bits, self._aligned) // 8, first * bits // 8
        offsets = range(start, start + self.period * bits // 8, size)
        chunks = self.fetched(self.pointer(argument, bits), offsets, size, signed=size == 4)
        return Reader(self.words, chunks, 8 * size)

    def writer(self, argument: int, bits: int, first: int = 0) -> Writer:
        size, pointer = chunk_bits(bits, self._aligned) // 8, self.pointer(argument, bits)
        if self.period * bits < 8:
            return Writer(self.words, partial(self._shift_in, pointer, first // 8), self.period)
        offsets = counting(first * bits // 8, size)
        return Writer(
            self.words, lambda chunk: self.body.store(pointer, next(offsets), size, chunk), 8 * size
        )

    def pointer(self, argument: int, bits: int) -> Pointer:
        """One that moves by so many bits for each entry."""
        self._steps[Pointer(argument)] = tuple(span * bits // 8 for span in self._spans)
        return Pointer(argument)

    def fetched(
        self, pointer: Pointer, offsets: Iterable[int], size: int, signed: bool
    ) -> Iterator[Reg]:
        remaining = iter(offsets)
        while batch := list(islice(remaining, self._together)):
            yield from [self.body.load(pointer, offset, size, signed) for offset in batch]

    def any_negative(self, values: Iterable[Reg]) -> Reg:
        """After the loop: -1 if one of these was negative in any iteration, otherwise 0."""
        seen = self.body.carry(self.body.constant(0), "signs")
        following: Reg = seen
        for value in values:
            following = self.words.bit_or(following, value)
        seen.following = following
        with self.body.after():
            return self.words.shift_right(seen, 31)

    def _shift_in(self, pointer: Pointer, offset: int, chunk: Reg) -> None:
        """A turn's bits enter at the top of a word, whose top byte is stored after the last."""
        words, held = self.words, self.body.carry(self.body.constant(0), "bits")
        earlier = words.shift_right(held, self.period, signed=False)
        held.following = words.or_scaled(earlier, chunk, 32 - self.period)
        with self.body.after():
            self.body.store(pointer, offset, 1, words.shift_right(held, 24, signed=False))

    def _place(self, entry: int) -> int:
        return reverse_bits(entry, self._reversed_bits) if self._reversed_bits else entry

    def _polynomial(self, argument: int) -> Pointer:
        self._steps[Pointer(argument)] = tuple(2 * self._place(span) for span in self._spans)
        return Pointer(argument)
