"""Memory in which each byte is either known, or part of something about which a fact is known.

Every byte also has a sample value. Samples choose the path where public data steers the C, and
nothing is concluded from them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nttgen.generator.contract import Range

# A cell is 0 for a known byte. Otherwise it holds the number of a fact, and the byte's offset in
# what that fact is about. So a copy keeps the fact, and a torn entry shows.
Cell = int
KNOWN, _OFFSET_BITS = 0, 20
UNWRITTEN = 1 << _OFFSET_BITS
BYTE = Range.unsigned(8)


class NotFollowedError(Exception):
    """The C breaks a rule, or cannot be shown to keep it."""


class Fact(NamedTuple):
    """About each entry of an array, or about one number."""

    origin: str  # the function that wrote it
    secret: bool
    span: Range = BYTE
    size: int = 1  # of an entry, in bytes
    coefficient: bool = False  # as a proved function left it
    meaning: object = None  # what else its writer knows of the whole array


class Group(NamedTuple):
    """Entries of an array that have one range."""

    length: int
    span: Range
    sources: Sequence[Fact]
    whole: bool  # whether each is an entry of its one source

    @property
    def secret(self) -> bool:
        return any(fact.secret for fact in self.sources)


def word_range(size: int, signed: bool) -> Range:
    return (Range.signed if signed else Range.unsigned)(8 * size)


class Shadow:
    def __init__(self, size: int) -> None:
        self.samples, self.cells = bytearray(size), [UNWRITTEN] * size
        self._facts = [Fact("the C", False), Fact("memory that nothing wrote", True)]

    def new(self, fact: Fact, size: int) -> range:
        """The cells of something new."""
        self._facts.append(fact)
        first = len(self._facts) - 1 << _OFFSET_BITS
        return range(first, first + size)

    def fact(self, cell: Cell) -> Fact:
        return self._facts[cell >> _OFFSET_BITS]

    def facts(self, cells: Sequence[Cell]) -> list[Fact]:
        return [self._facts[number] for number in sorted({cell >> _OFFSET_BITS for cell in cells})]

    def is_secret(self, cells: Sequence[Cell]) -> bool:
        return any(fact.secret for fact in self.facts(cells))

    def place(self, address: int, size: int) -> slice:
        if not 0 <= address <= address + size <= len(self.cells):
            raise NotFollowedError(f"touches {address:#x}, where there is no memory")
        return slice(address, address + size)

    def read(self, address: int, size: int) -> list[Cell]:
        return self.cells[self.place(address, size)]

    def write(self, address: int, samples: bytes, fact: Fact | None) -> None:
        """Without a fact, the samples are the values."""
        size = len(samples)
        place = self.place(address, size)
        self.samples[place] = samples
        self.cells[place] = self.new(fact, size) if fact else [KNOWN] * size

    def forget(self, address: int, size: int) -> None:
        self.cells[self.place(address, size)] = [UNWRITTEN] * size

    def whole(self, cells: Sequence[Cell], size: int) -> Fact | None:
        """The fact of which these are whole entries of this size, in order, or one's low bytes."""
        first = cells[0]
        fact = self.fact(first)
        fits = fact.size == size or fact.size > size == len(cells)
        if first <= UNWRITTEN or not fits or first % UNWRITTEN % fact.size:
            return None
        return fact if list(cells) == list(range(first, first + len(cells))) else None

    def meaning(self, address: int, size: int) -> object:
        """Of an array that is as its writer left it, from its start."""
        cells = self.read(address, size)
        fact = self.whole(cells, self.fact(cells[0]).size)
        return fact.meaning if fact and not cells[0] % UNWRITTEN else None

    def span(self, cells: Sequence[Cell], sample: int, signed: bool) -> Range:
        """Of one little-endian number, whose sample is given without a sign."""
        size, word = len(cells), word_range(len(cells), signed)
        if cells[-1]:
            fact = self.whole(cells, size)
            return fact.span if fact and word.holds(fact.span) else word
        known = sum(sample & 255 << 8 * at for at, cell in enumerate(cells) if not cell)
        open_ = sum(255 << 8 * at for at, cell in enumerate(cells) if cell)
        low = cells[: open_.bit_length() // 8]
        rest = self.span(low, 0, False) if low and all(low) else Range(0, open_)
        return rest.shifted(known - (1 << 8 * size) * (known > word.hi))

    def groups(self, address: int, size: int, count: int, signed: bool) -> Iterator[Group]:
        """All the entries of an array."""
        cells, word = self.read(address, size * count), word_range(size, signed)
        firsts, wholes = cells[::size], Counter[int]()
        torn = any(cells[at::size] != [cell + at for cell in firsts] for at in range(1, size))
        if not torn and not any(cell % size for cell in firsts):
            wholes.update([cell >> _OFFSET_BITS for cell in firsts])
        if wholes and all(self._facts[number].size == size for number in wholes):
            for number, length in wholes.items():
                fact = self._facts[number]
                yield Group(length, fact.span if word.holds(fact.span) else word, [fact], True)
        elif not any(cells) and not any(self.samples[self.place(address, len(cells))]):
            yield Group(count, Range(0, 0), [self._facts[KNOWN]], False)
        elif half := count // 2:
            yield from self.groups(address, size, half, signed)
            yield from self.groups(address + size * half, size, count - half, signed)
        else:
            sample = int.from_bytes(self.samples[address : address + size], "little")
            whole = self.whole(cells, size) is not None
            yield Group(1, self.span(cells, sample, signed), self.facts(cells), whole)
