"""Binomial noise: the ones among eta random bits, less the ones among the next eta.

Counting bits does not need them in order, so Keccak's lanes are read as they are kept: the even
bits in one word and the odd bits in the other.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from math import gcd
from typing import NamedTuple

from nttgen.generator.coding.loop import Loop
from nttgen.generator.coding.routine import Routine
from nttgen.generator.ir.code import Reg
from nttgen.generator.ir.words import Words
from nttgen.generator.json_object import Json
from nttgen.generator.symmetric.sampling.source import Source

PAIRS, NIBBLES, BYTES = 0x55555555, 0x33333333, 0x0F0F0F0F  # the lower half of each
_ENTRIES = 16  # in an iteration on lanes


class Sample(NamedTuple):
    """A signed field of a word."""

    word: Reg
    start: int = 0
    bits: int = 32


@dataclass(frozen=True)
class Binomial:
    """For an eta of 2, 3, 8 or 16; from interleaved lanes only for 2 and 8."""

    eta: int
    source: Source
    singly: bool = False  # an iteration takes as few bytes as it can, and not a word

    @property
    def type(self) -> str:
        return self.source.type

    @property
    def parameters(self) -> Json:
        return {"eta": self.eta, **self.source.parameters}

    @property
    def widths(self) -> tuple[int, ...]:
        return self.source.widths(2 * self.eta)

    @property
    def period(self) -> int:
        if self.source.interleaved:
            return _ENTRIES
        return max(self._together, self.source.bits // (2 * self.eta))

    def samples(self, loop: Loop, argument: int, adds: bool = True) -> Iterator[Sample]:
        """Those of an iteration. `adds` says that they are meant for `Words.add_field`."""
        eta, count = self.eta, self._together
        if self.source.interleaved:
            for lane in self.source.lanes(loop, argument, 2 * eta):
                yield from _from_lane(loop.words, eta, *lane, adds)
            return
        bits = self.source.reader(loop, argument, 2 * eta)
        for _ in range(loop.period // count):
            yield from _from_word(loop.words, eta, bits.take(2 * eta * count), count)

    @property
    def _together(self) -> int:
        if self.singly and self.source.bits == 8:
            return 4 // gcd(4, self.eta)
        return 4 if self.eta == 3 else 16 // self.eta


def noise(count: int, binomial: Binomial, adds: bool, reversed_bits: int = 0) -> Routine:
    eta, source = binomial.eta, binomial.source
    paired = source.interleaved and eta == 8 and not adds  # a word's bytes are neighbours

    def write(loop: Loop) -> None:
        words, before, samples = loop.words, loop.coefficients(0), binomial.samples(loop, 1, adds)
        for j, sample in enumerate(samples):
            if adds:
                loop.store_coefficient(0, j, words.add_field(next(before), *sample))
            elif not (paired and words.has_byte_lanes):
                loop.store_coefficient(0, j, words.field(*sample, signed=True))
            elif not sample.start:
                for k, pair in enumerate(words.widened(sample.word)):
                    loop.body.store(loop.pointer(0, 16), 2 * j + 4 * k, 4, pair)

    return Routine(
        "sample_noise",
        binomial.parameters | {"adds": adds} | ({"output_alignment": 4} if paired else {}),
        f"int16_t *a, {source.type} *bits",
        f"{'Adds' if adds else 'Gives'} the ones among {eta} bits, less those among the next {eta}",
        count,
        write,
        binomial.widths,
        binomial.period,
        reversed_bits,
    )


def _from_lane(words: Words, eta: int, even: Reg, odd: Reg, adds: bool) -> Iterator[Sample]:
    if eta == 8:
        counts = _count_nibbles(words, even, odd)
        a, b = (words.masked(counts, shift, BYTES) for shift in (0, 4))
        yield from _differences(words, a, b, 8, 4)
        return
    plus, minus = (
        words.add(words.masked(even, shift, PAIRS), words.masked(odd, shift, PAIRS))
        for shift in (0, 1)
    )
    bits, mask = (8, 0x03030303) if adds and words.has_byte_lanes else (4, NIBBLES)
    pairs = ([words.masked(x, shift, mask) for x in (plus, minus)] for shift in range(0, bits, 2))
    runs = [_differences(words, a, b, bits, 32 // bits) for a, b in pairs]
    for j in range(16):
        yield next(runs[j % len(runs)])


def _from_word(words: Words, eta: int, word: Reg, count: int) -> Iterator[Sample]:
    if eta == 16:
        nibbles = _count_nibbles(words, word)
        counts = words.masked(words.add_shifted(nibbles, nibbles, 4), 0, BYTES)
        # The product's top byte is the low two counts less the high two; the bytes below are small.
        weights = words.body.constant((1 << 24) + (1 << 16) - (1 << 8) - 1, "weights")
        half = words.body.constant(1 << 23, "one half")
        yield Sample(words.multiply_add(half, counts, weights), 24, 8)
        return
    if eta == 2:
        used = (1 << 4 * count) - 1  # a narrow mask is a cheaper constant
        counts, mask = words.sub(word, words.masked(word, 1, PAIRS & used)), NIBBLES
    elif eta == 3:
        first, second, third = (words.masked(word, shift, 0o11111111) for shift in range(3))
        counts, mask = words.add(words.add(first, second), third), 0o03030303
    else:
        nibbles = _count_nibbles(words, word)
        counts, mask = words.add_shifted(nibbles, nibbles, 4), 0x000F000F
    if count <= 2:
        sides = [words.field(counts, eta * i, min(eta, 4), signed=False) for i in range(2 * count)]
        yield from map(Sample, map(words.sub, sides[::2], sides[1::2]))
        return
    a, b = (words.masked(counts, shift, mask) for shift in (0, eta))
    yield from _differences(words, a, b, 2 * eta, count)


def _count_nibbles(words: Words, *given: Reg) -> Reg:
    """The ones in each four bits, of one word or of two together."""
    pairs = [words.sub(word, words.masked(word, 1, PAIRS)) for word in given]
    upper = reduce(words.add, (words.masked(each, 2, NIBBLES) for each in pairs))
    if words.has_multiply_add:  # each upper pair counts four times in the sum, and should once
        return words.multiply_sub(reduce(words.add, pairs), upper, words.body.constant(3))
    return reduce(words.add, (words.masked(each, 0, NIBBLES) for each in pairs), upper)


def _differences(words: Words, a: Reg, b: Reg, bits: int, count: int) -> Iterator[Sample]:
    differences = words.sub_fields(a, b, bits, count)
    for i in range(count):
        yield Sample(differences, bits * i, bits)
