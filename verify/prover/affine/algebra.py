"""The algebra of instruction meanings, on affine forms: lanes, fields, masks and comparisons."""

from __future__ import annotations

import re

from nttgen.isa_models.algebra import INTEGERS, Value
from nttgen.verify.prover.affine.domain import Domain
from nttgen.verify.prover.affine.leaves import tightest
from nttgen.verify.prover.affine.values import Affine, Joined, Widened
from nttgen.verify.prover.affine.variables import ONE
from nttgen.verify.prover.domain import Interpretation
from nttgen.verify.prover.failure import NotProvedError


class AffineAlgebra(Interpretation):
    domain: Domain

    def __init__(self, domain: Domain) -> None:
        self.domain = domain

    def floor(self, x: Value, bits: int) -> Value:
        return self.domain.floor(self.domain.exact(x), bits)

    def signed(self, x: Value, bits: int, shift: int = 0) -> Value:
        return self._field(x, bits, shift, True)

    def unsigned(self, x: Value, bits: int, shift: int = 0) -> Value:
        return self._field(x, bits, shift, False)

    def _field(self, x: Value, bits: int, shift: int, signed: bool) -> Value:
        if type(x) is not Affine:
            x, shift = _lane(x, bits, shift)
            if type(x) is int:
                return (INTEGERS.signed if signed else INTEGERS.unsigned)(x, bits, shift)
            if type(x) is Joined:
                below = x.bits - shift
                upper = self._field(x.high, bits - below, 0, signed)
                return self._field(x.low, below, shift, False) + upper * (1 << below)
            x = self.domain.exact(x)
        word = self.domain.wrap(x, bits + shift, signed)
        return self.domain.floor(word, shift) if shift else word

    def part(self, x: Value, bits: int, shift: int = 0) -> Value:
        x, shift = _lane(x, bits, shift)
        if type(x) is int:
            return INTEGERS.signed(x, bits, shift)
        if shift and type(x) is Joined:
            return self.join(self.part(x.low, x.bits - shift, shift), x.high, x.bits - shift)
        if shift:
            return self.floor(x, shift)
        if type(x) is Affine and x.hi - x.lo >> bits and _has_upper_lane(x, bits):
            low = self.domain.wrap(x, bits, True)
            return low if type(low) is int or low.plain else x
        return x

    def join(self, low: Value, high: Value, bits: int) -> Value:
        if type(low) is int and type(high) is int:
            return low % (1 << bits) + (high << bits)
        return Joined(self.domain, self.part(low, bits), high, bits)

    def widen(self, x: Value) -> Value:
        if type(x) is int:
            return INTEGERS.signed(x, 32)
        return x if type(x) is Widened else Widened(self.domain, x)

    def narrow(self, x: Value) -> Value:
        if type(x) is Widened:
            return x.word
        word = self.signed(x, 64)
        lo, hi = _ends(word)
        if not -(1 << 31) <= lo <= hi < 1 << 31:
            raise NotProvedError(
                "instructions",
                f"an operand in [{lo}, {hi}] may not be a sign-extended word, which makes this "
                "32-bit operation unpredictable",
            )
        return word

    def stored(self, x: Value, bits: int) -> Value:
        x = self.part(x, bits)
        if bits == 32 and type(x) is Affine and not x.plain and _has_upper_lane(x, 16):
            # Two lanes that were worked on as one word would be lost in one leaf.
            lanes = self.unsigned(x, 16), self.floor(x, 16)
            if all(type(lane) is Affine and lane.plain for lane in lanes):
                x = self.join(*lanes, 16)
        if type(x) is Joined:
            low, high = self.stored(x.low, x.bits), self.stored(x.high, bits - x.bits)
            return self.join(low, high, x.bits)
        if type(x) is Widened or type(x) is int:
            return x
        return self.domain.leaves.stored(x, bits)

    def known(self, x: Value) -> int:
        number = self.domain.exact(x)
        if not isinstance(number, int):
            raise NotProvedError("result", "the proof follows this only for constant operands")
        return number

    def negative(self, x: Value) -> Value:
        x = self.domain.exact(x)
        lo, hi = _ends(x)
        if lo >= 0 or hi < 0:
            return int(hi < 0)
        # The least power of two makes a carry the same quotient as the wrapping of its sum.
        return 0 - self.domain.floor(x, max(-lo - 1, hi).bit_length() or 1)

    def clamp(self, x: Value, lo: int, hi: int) -> Value:
        if hi == lo + 1:
            return hi - self.negative(x - hi)
        return super().clamp(x, lo, hi)

    def select(self, condition: Value, if_one: Value, if_zero: Value) -> Value:
        if type(condition) is int:
            return if_one if condition else if_zero
        return super().select(condition, if_one, if_zero)

    def bit_or(self, x: Value, y: Value) -> Value:
        x, y = self.domain.exact(x), self.domain.exact(y)
        return x + (y - self.bit_and(x, y))

    def bit_xor(self, x: Value, y: Value) -> Value:
        for one, other in ((x, y), (y, x)):
            lanes = one.word if type(one) is Widened else one
            if (
                type(lanes) is Joined
                and lanes.bits == 16
                and type(other) is int
                and other == 0x8000
            ):
                # Flipping a lane's sign bit adds to it, with no carry into the next.
                flipped = Joined(self.domain, lanes.low + other, lanes.high, lanes.bits)
                return flipped if lanes is one else self.widen(flipped)
        x, y = self.domain.exact(x), self.domain.exact(y)
        return x + (y - self.bit_and(x, y) * 2)

    def bit_and(self, x: Value, y: Value) -> Value:
        if type(x) is int:
            x, y = y, x
        if type(x) is int:
            return x & y
        if type(y) is int:
            return self._masked(x, y)
        x, y = self.domain.exact(x), self.domain.exact(y)
        if type(x) is int or type(y) is int:
            return self.bit_and(x, y)
        for one, other in ((x, y), (y, x)):
            if (one.lo, one.hi) == (-1, 0):
                return (0 - one) * other
            if one.lo >= 0 and all(
                c % (1 << one.hi.bit_length()) == 0 for c in other.terms.values()
            ):
                return 0
        limits = [value.hi for value in (x, y) if value.lo >= 0]
        size = 1 << max(-x.lo, x.hi, -y.lo, y.hi).bit_length()
        lo, hi = (0, min(limits)) if limits else (-size, size - 1)
        why = "bitwise logic on two data values has no affine form"
        return self.domain.unknown(lo, hi, why, ("bit_and", x, y))

    def _masked(self, x: Value, mask: int) -> Value:
        inner = x.word if type(x) is Widened else x
        if type(inner) is Affine and (inner.lo, inner.hi) == (-1, 0):
            return inner * -mask
        if mask < 0:
            return x - self._masked(x, ~mask)
        total: Value = 0
        for run in re.finditer("1+", f"{mask:b}"[::-1]):
            total = total + self.unsigned(x, len(run[0]), run.start()) * (1 << run.start())
        return total


def _lane(x: Value, bits: int, shift: int) -> tuple[Value, int]:
    """The innermost value that holds a whole field of x, and the field's place in it."""
    while True:
        if type(x) is Widened and shift + bits <= 32:
            x = x.word
        elif type(x) is Joined and shift + bits <= x.bits:
            x = x.low
        elif type(x) is Joined and shift >= x.bits:
            x, shift = x.high, shift - x.bits
        else:
            return x, shift


def _has_upper_lane(x: Affine, bits: int) -> bool:
    """Whether x holds what does not touch its low bits, and would only hide what they are."""
    return any(not c % (1 << bits) for variable, c in x.terms.items() if variable is not ONE)


def _ends(x: Affine | int) -> tuple[int, int]:
    if isinstance(x, int):
        return x, x
    x.lo, x.hi = tightest(x)
    return x.lo, x.hi
