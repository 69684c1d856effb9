"""ML-DSA's Decompose and UseHint (FIPS 204, 7.4), for words and for the lanes of vectors alike."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from nttgen.generator.coding.loop import Loop
from nttgen.generator.coding.quotient import divider
from nttgen.generator.coding.routine import Routine
from nttgen.generator.ir.code import Reg
from nttgen.generator.ir.words import Words
from nttgen.generator.json_object import Json

Number = Callable[[int, str], Reg]  # a constant, from its value and its name


@dataclass(frozen=True)
class Decomposer:
    """Takes residues in [0, q). Their last step of 2 gamma2 is q - 1, and counts as 0."""

    words: Words
    number: Number
    q: int
    gamma2: int

    def steps(self, residue: Reg) -> Reg:
        """Over 2 gamma2, to the nearest and with ties down."""
        words, by = self.words, divider(2 * self.gamma2, self.q + self.gamma2)
        short = words.shift_right(words.add_number(residue, self.gamma2 - 1), by.before, False)
        multiplier = self.number(by.multiplier, f"2^{by.before + by.after} / (2 gamma2)")
        return words.shift_right(words.multiply(short, multiplier), by.after, signed=False)

    def high(self, steps: Reg) -> Reg:
        words, values = self.words, self._values
        if values.bit_count() == 1:
            return words.bit_and(steps, self.number(values - 1, "the highest"))
        return words.if_negative(words.add_number(steps, -values), steps)

    def low(self, residue: Reg, steps: Reg) -> Reg:
        """What the last step leaves is one less."""
        words = self.words
        rest = words.multiply_sub(residue, steps, self.number(2 * self.gamma2, "2 gamma2"))
        return words.add_shifted(
            rest, words.sub(self.number(self._values - 1, "the highest"), steps), 31
        )

    def hinted(self, residue: Reg, hint: Reg) -> Reg:
        """A hint of 1 moves the high bits towards the low ones, round the circle."""
        words, steps = self.words, self.steps(residue)
        nearest = words.multiply(steps, self.number(2 * self.gamma2, "2 gamma2"))
        up = words.if_negative(words.sub(nearest, residue), hint)
        moved = words.add_scaled(words.sub(steps, hint), up, 1)
        if self._values.bit_count() > 1:
            moved = words.add(moved, words.if_negative(moved, self.number(self._values, "a turn")))
        return self.high(moved)

    @property
    def _values(self) -> int:
        return (self.q - 1) // (2 * self.gamma2)


@dataclass(frozen=True)
class Entrywise:
    """A routine on arrays of int32_t, whose entries each depend only on those at their place."""

    kind: str
    parameters: Json
    arguments: str
    summary: str
    reads: Sequence[int]  # arguments, by number
    results: Callable[..., Mapping[int, Reg]]  # by argument; it takes words, a `Number` and entries

    def routine(self, count: int) -> Routine:
        def write(loop: Loop) -> None:
            read = zip(*(loop.loads(argument, 4) for argument in self.reads), strict=True)
            for j, entries in enumerate(read):
                for argument, x in self.results(loop.words, loop.body.constant, *entries).items():
                    loop.store(argument, j, x, 4)

        return Routine(self.kind, self.parameters, self.arguments, self.summary, count, write)


def residues(q: int) -> Entrywise:
    def results(words: Words, number: Number, x: Reg) -> Mapping[int, Reg]:
        return {0: words.add(x, words.if_negative(x, number(q, "q")))}

    return Entrywise("residues", {"q": q}, "int32_t *a", "Adds q where a < 0", [0], results)


def decompose(q: int, gamma2: int) -> Entrywise:
    def results(words: Words, number: Number, residue: Reg) -> Mapping[int, Reg]:
        parts = Decomposer(words, number, q, gamma2)
        steps = parts.steps(residue)
        return {1: parts.low(residue, steps), 0: parts.high(steps)}

    arguments, summary = "int32_t *high, int32_t *a", "Gives the high bits, and leaves the low ones"
    return Entrywise("decompose", {"q": q, "gamma2": gamma2}, arguments, summary, [1], results)


def use_hint(q: int, gamma2: int) -> Entrywise:
    def results(words: Words, number: Number, residue: Reg, hint: Reg) -> Mapping[int, Reg]:
        return {0: Decomposer(words, number, q, gamma2).hinted(residue, hint)}

    arguments = "int32_t *a, const int32_t *hints"
    summary = "Leaves the high bits, as the hints correct them"
    return Entrywise("use_hint", {"q": q, "gamma2": gamma2}, arguments, summary, [0, 1], results)
