"""Arithmetic with one coefficient in each 32-bit register."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

from nttgen.generator.contract import HALFWORD, WORD, Range
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.code import Reg, Values
from nttgen.generator.ir.modular import centred
from nttgen.generator.reductions.arithmetic import POLYNOMIAL, UNBOUNDED, Arithmetic, Twiddle
from nttgen.generator.reductions.barrett_step import barrett_step

Factors = Sequence[tuple[Reg, Reg]]


@dataclass(eq=False)
class Integer:
    """An integer. Whichever of its last instructions can merge with an addition are put off."""

    range: Range
    reg: Reg | None = None
    shift: int = 0  # the value is reg >> shift
    factors: Factors = ()  # or, with no reg yet, the sum of these products
    less: Factors = ()  # less the sum of these


@dataclass(eq=False)
class LowHalf(Integer):
    """The signed low half of a word. `reg` is filled in if it must be cut out."""

    word: Reg = field(kw_only=True)


class SingleArithmetic(Arithmetic[Integer]):
    capacity = WORD.hi

    @abstractmethod
    def reducing_product(
        self, values: Sequence[Integer], twiddles: Sequence[Values]
    ) -> Integer: ...

    def register(self, value: Integer) -> Reg:
        if isinstance(value, LowHalf) and value.reg is None:
            if not HALFWORD.holds(value.range):
                raise InfeasibleError(f"a value in {value.range} overflows its halfword")
            value.reg = self.words.low_bits(value.word, 16, signed=True)
        elif value.reg is None:
            value.reg = self.dot(value.factors, less=value.less)
        elif value.shift:
            value.reg, value.shift = self.words.shift_right(value.reg, value.shift), 0
        return value.reg

    def dot(self, factors: Factors, total: Reg | None = None, less: Factors = ()) -> Reg:
        for a, b in factors:
            total = self.words.multiply_add(total, a, b) if total else self.words.multiply(a, b)
        assert total
        for a, b in less:
            total = self.words.multiply_sub(total, a, b)
        return total

    def modulus(self, sign: int = 1) -> Reg:
        return self.body.constant(sign * self.q, "q" if sign > 0 else "-q")

    def range_of(self, value: Integer) -> Range:
        return value.range

    def load(self, offset: int, known: Range) -> Integer:
        signed = True if known.lo < 0 else None if known.hi < 1 << 8 * self.size - 1 else False
        return Integer(known, self.body.load(POLYNOMIAL, offset * self.size, self.size, signed))

    def load_neighbours(self, offset: int, known: Range) -> tuple[Integer, Integer]:
        words = self.words
        pays = words.has_dual_product or (words.has_costly_signed_load and known.lo < 0)
        if self.size != 2 or not pays or not HALFWORD.holds(known):
            return super().load_neighbours(offset, known)
        word = self.body.load(POLYNOMIAL, 2 * offset, 4)
        return LowHalf(known, word=word), Integer(known, word, 16)

    def store(self, offset: int, value: Integer, allowed: Range) -> Range:
        if not allowed.holds(value.range):
            self.body.category = "reductions"
            value = self.confine(value, allowed)
        self.body.store(POLYNOMIAL, offset * self.size, self.size, self.low_word(value))
        return value.range

    def low_word(self, value: Integer) -> Reg:
        """A register whose low half is right, and all of it unless the value is a `LowHalf`."""
        if isinstance(value, LowHalf) and value.reg is None:
            return value.word
        return self.register(value)

    def confine(self, value: Integer, allowed: Range) -> Integer:
        """Move the top of the range into place, then add q under a mask while it is too low."""
        words, q = self.words, self.q
        known, reg = value.range, self.register(value)
        if known.hi > allowed.hi or known.hi + q <= allowed.hi:
            amount = (allowed.hi - known.hi) // q * q
            known, reg = known.shifted(amount), words.add_number(reg, amount)
        if known.lo < allowed.lo - 4 * q or not WORD.holds(known.hull(known.shifted(-allowed.lo))):
            raise InfeasibleError(f"values in {value.range} are too far from {allowed}")
        while known.lo < allowed.lo:
            excess = words.add_number(reg, -allowed.lo) if allowed.lo else reg
            reg = words.add(reg, words.if_negative(excess, self.modulus()))
            known = Range(min(known.lo + q, allowed.lo), max(known.hi, allowed.lo - 1 + q))
        return Integer(known, reg)

    def add(self, a: Integer, b: Integer) -> Integer:
        total = self._checked(a.range.plus(b.range))
        if a.shift and not b.shift:
            a, b = b, a
        if b.reg and b.shift and self.words.has_shifted_operand:
            return Integer(total, self.words.add_shifted(self.register(a), b.reg, b.shift))
        return Integer(total, self.words.add(self.register(a), self.register(b)))

    def sub(self, a: Integer, b: Integer) -> Integer:
        difference = self._checked(a.range.minus(b.range))
        if b.reg and b.shift and self.words.has_shifted_operand:
            return Integer(difference, self.words.sub_shifted(self.register(a), b.reg, b.shift))
        return Integer(difference, self.words.sub(self.register(a), self.register(b)))

    def butterfly(self, a: Integer, b: Integer) -> tuple[Integer, Integer]:
        low, high = (a, b) if isinstance(a, LowHalf) else (b, a)
        if isinstance(low, LowHalf) and high.reg is low.word:
            if self.words.has_dual_product:
                total, difference = self.words.halves_butterfly(low.word, high is a)
                return (
                    Integer(a.range.plus(b.range), total),
                    Integer(a.range.minus(b.range), difference),
                )
            self.register(low)
        if self.words.adds_in_place:
            lower = self.sub(a, b)
            return self.add(a, b), lower
        if not b.factors or b.reg or not self.words.has_multiply_add:
            return super().butterfly(a, b)
        total, difference = self.fused_butterfly(self.register(a), b)
        return (
            Integer(self._checked(a.range.plus(b.range)), total),
            Integer(self._checked(a.range.minus(b.range)), difference),
        )

    def fused_butterfly(self, centre: Reg, b: Integer) -> tuple[Reg, Reg]:
        total = self.dot(b.factors, centre, b.less)
        if len(b.factors) + len(b.less) == 1:
            return total, self.words.multiply_sub(centre, *b.factors[0])
        return total, self.words.reflect(centre, total)

    def product(self, values: Sequence[Integer], twiddles: Sequence[Twiddle]) -> Integer:
        residues = [twiddle.values[..., 0] for twiddle in twiddles]
        sizes = [value.range.size for value in values]
        if bound := self.plain_bound(sizes, twiddles):
            constants = [centred(w, self.q) for w in residues]
            return Integer(Range.within(bound), factors=self.factors(values, constants, self.size))
        return self.reducing_product(values, residues)

    def factors(
        self, values: Sequence[Integer], constants: Sequence[Values], size: int = 4
    ) -> list[tuple[Reg, Reg]]:
        return [
            (self.register(value), self.body.constant(constant, "twiddle", size))
            for value, constant in zip(values, constants, strict=True)
        ]

    def checked_bound(self, values: Sequence[Integer]) -> int:
        sizes = [value.range.size for value in values]
        bound = self.reducing_bound(sizes)
        if bound > self.capacity:
            raise self.refuse(max(sizes))
        return bound

    def reduced_bound(self, size: int) -> int:
        step = barrett_step(self.request, self.words, size)
        return step.output.size if step else UNBOUNDED

    def reduce(self, value: Integer) -> Integer:
        step = barrett_step(self.request, self.words, value.range.size)
        if not step:
            raise self.refuse(value.range.size)
        reg = self.register(value)
        quotient = step.quotient(self.words, reg)
        return Integer(step.output, self.words.multiply_sub(reg, quotient, self.modulus()))

    def _checked(self, result: Range) -> Range:
        if not WORD.holds(result):
            raise InfeasibleError(f"a value in {result} overflows the word")
        return result
