"""Two neighbouring 16-bit coefficients in one plain 32-bit register, where that saves accesses.

The register holds the integer high * 2^16 + low, so sums and differences need no special
instruction, but products work on single coefficients. Parting or joining two takes as long as the
additions that it saves, and what is left is half the accesses. So values stay joined until they
are multiplied, and are joined again as soon as no product waits for them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from nttgen.generator.contract import HALFWORD, WORD, Range
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.code import Reg
from nttgen.generator.ir.words import Words
from nttgen.generator.reductions.arithmetic import POLYNOMIAL, Arithmetic, Twiddle
from nttgen.generator.reductions.plantard import LowOffsetPlantard, OffsetPlantard
from nttgen.generator.reductions.single import Integer
from nttgen.generator.request import Request

_SIGN = 0x8000  # of the low half


@dataclass(frozen=True)
class Apart:
    low: Integer
    high: Integer

    @property
    def range(self) -> Range:
        return self.low.range.hull(self.high.range)


@dataclass(frozen=True)
class Joined:
    reg: Reg
    range: Range  # of both coefficients
    owed: int = 0  # what is yet to be added to the register


Couple = Apart | Joined


class PairedPlantard(Arithmetic[Couple]):
    name, reduction = "plantard-paired", "plantard"
    lanes, spread, offset = 2, 2, True
    capacity, derives = HALFWORD.hi, True
    kind: ClassVar[type[OffsetPlantard]] = OffsetPlantard

    def __init__(self, request: Request, words: Words) -> None:
        super().__init__(request, words)
        self.single = self.kind(request, words)
        self.single.table = self.table
        self._parted: dict[Couple, tuple[Integer, Integer]] = {}
        if self.single.drop and words.has_shifted_operand:  # a bias is free
            self.operands = WORD

    def storable(self, allowed: Range) -> Range:
        """A negative low half would borrow from the high one."""
        return allowed.overlap(self.stored)

    def reducing_bound(self, sizes: Sequence[int]) -> int:
        return self.single.reducing_bound(sizes)

    def reduced_bound(self, size: int) -> int:
        return self.single.reduced_bound(size)

    def range_of(self, value: Couple) -> Range:
        return value.range

    def load(self, offset: int, known: Range) -> Couple:
        if not any(self.outlook):
            return Apart(self.single.load(offset, known), self.single.load(offset + 1, known))
        word = self.body.load(POLYNOMIAL, 2 * offset, 4)
        if known.lo >= 0:
            return Joined(word, known)
        return Joined(self.words.xor(word, self.body.constant(_SIGN, "sign")), known, -_SIGN)

    def store(self, offset: int, value: Couple, allowed: Range) -> Range:
        if isinstance(value, Apart):
            low = self.single.store(offset, value.low, allowed)
            return low.hull(self.single.store(offset + 1, value.high, allowed))
        if not self.storable(allowed).holds(value.range):
            raise InfeasibleError(f"paired values in {value.range} cannot be stored as one word")
        self.body.store(POLYNOMIAL, 2 * offset, 4, self._word(value))
        return value.range

    def add(self, a: Couple, b: Couple) -> Couple:
        if self.outlook.only_added:
            return Joined(self.words.add(self._word(a), self._word(b)), a.range.plus(b.range))
        return Apart(*map(self.single.add, self._lanes(a), self._lanes(b)))

    def sub(self, a: Couple, b: Couple) -> Couple:
        if self.outlook.only_added:
            return Joined(self.words.sub(self._word(a), self._word(b)), a.range.minus(b.range))
        return Apart(*map(self.single.sub, self._lanes(a), self._lanes(b)))

    def butterfly(self, a: Couple, b: Couple) -> tuple[Couple, Couple]:
        words, owed = self.words, 0
        joined = isinstance(a, Joined) and isinstance(b, Joined)
        if not joined and not self.outlook.only_added:
            lows, highs = map(self.single.butterfly, self._lanes(a), self._lanes(b))
            return Apart(lows[0], highs[0]), Apart(lows[1], highs[1])
        if isinstance(a, Joined) and isinstance(b, Joined) and a.owed == b.owed:
            difference, total, owed = words.sub(a.reg, b.reg), words.add(a.reg, b.reg), 2 * a.owed
        elif isinstance(b, Apart) and words.has_shifted_operand:
            centre = self._word(a)
            total = self._plus(centre, b)
            difference = words.reflect(centre, total)
        else:
            centre, other = self._word(a), self._word(b)
            difference, total = words.sub(centre, other), words.add(centre, other)
        ranges = a.range.plus(b.range), a.range.minus(b.range)
        return Joined(total, ranges[0], owed), Joined(difference, ranges[1])

    def product(self, values: Sequence[Couple], twiddles: Sequence[Twiddle]) -> Couple:
        lows, highs = zip(*map(self._operands, values), strict=True)
        low = self.single.product(lows, _lane(twiddles, 0))
        made = Apart(low, self.single.product(highs, _lane(twiddles, 1)))
        # Joined at once it takes one register, but a shifted operand would have come free.
        if self.outlook.only_added and not self.words.has_shifted_operand:
            return Joined(self._word(made), made.range)
        return made

    def reduce(self, value: Couple) -> Couple:
        return Apart(*map(self.single.reduce, self._operands(value)))

    def lift(self, value: Couple, window: Range) -> Couple:
        amount, outlook = self.offset_into(window, value.range), self.outlook
        if isinstance(value, Apart) and not outlook.only_added:
            return Apart(*(self.single.raised(each, amount) for each in self._lanes(value)))
        joined = value if isinstance(value, Joined) else Joined(self._word(value), value.range)
        owed = joined.owed * outlook.meets_plain  # the difference of two such values owes nothing
        reg = self.words.add_number(joined.reg, amount * 0x10001 + joined.owed - owed)
        return Joined(reg, value.range.shifted(amount), owed)

    def _operands(self, value: Couple) -> tuple[Integer, Integer]:
        """One addition lifts both, and makes them quicker to part too."""
        if isinstance(value, Joined) and value not in self._parted:
            amount = self.offset_into(self.operands.overlap(Range(WORD.lo, 0xFFFF)), value.range)
            lifted = Joined(value.reg, value.range.shifted(amount), value.owed + amount * 0x10001)
            self._parted[value] = self._lanes(lifted)
        return self._lanes(value)

    def _lanes(self, value: Couple) -> tuple[Integer, Integer]:
        if isinstance(value, Apart):
            return value.low, value.high
        if value not in self._parted:
            low, high = self._part(self._word(value), value.range)
            self._parted[value] = Integer(value.range, low), Integer(value.range, high)
        return self._parted[value]

    def _part(self, word: Reg, known: Range) -> tuple[Reg, Reg]:
        words = self.words
        if self.stored.holds(known):
            return words.low_half(word), words.shift_right(word, 16, signed=False)
        if not HALFWORD.holds(known):
            raise InfeasibleError(f"paired values in {known} overflow their halfwords")
        low = words.low_bits(word, 16, signed=True)
        return low, words.shift_right(words.sub(word, low), 16)

    def _word(self, value: Couple) -> Reg:
        if isinstance(value, Joined):
            return self.words.add_number(value.reg, value.owed)
        low, high = self.single.register(value.low), self.single.register(value.high)
        return self.words.add_scaled(low, high, 16)

    def _plus(self, word: Reg, value: Apart) -> Reg:
        total = self.words.add_scaled(word, self.single.register(value.high), 16)
        if value.low.reg is None:
            return self.single.dot(value.low.factors, total)
        return self.words.add_shifted(total, value.low.reg, value.low.shift)


class LowPairedPlantard(PairedPlantard):
    name, kind = "plantard-paired-low", LowOffsetPlantard


def _lane(twiddles: Sequence[Twiddle], lane: int) -> list[Twiddle]:
    return [Twiddle.of(twiddle.values[..., lane : lane + 1]) for twiddle in twiddles]
