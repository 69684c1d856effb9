"""The packing and rounding of ML-DSA. Coefficients come below q in size."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import cast

from nttgen.generator.coding.decomposition import Decomposer, Entrywise
from nttgen.generator.ir.code import Body, LoopNest, Pointer, Reg
from nttgen.generator.ir.target import Target
from nttgen.generator.vector_coding.walk import Walk


def unpack(target: Target, n: int, bits: int, top: int) -> LoopNest:
    """(a, in)."""
    walk = Walk(target, 4, n)
    for k in walk.registers:
        walk.store(0, k, walk.words.sub(walk.number(top), walk.read(1, bits, k)))
    return walk.nest(f"Each coefficient is {top} less a field of {bits} bits")


def entrywise(target: Target, n: int, step: Entrywise) -> LoopNest:
    walk = Walk(target, 4, n)
    for k in walk.registers:
        entries = [walk.load(argument, k) for argument in step.reads]
        for argument, x in step.results(walk.words, walk.number, *entries).items():
            walk.store(argument, k, x)
    return walk.nest(step.summary)


@dataclass(frozen=True)
class SignatureCoder:
    """Each method's docstring gives the arguments of its function."""

    target: Target
    n: int
    q: int
    gamma2: int

    def _walk(self, size: int = 4) -> Walk:
        return Walk(self.target, size, self.n)

    def _parts(self, walk: Walk) -> Decomposer:
        return Decomposer(walk.words, walk.number, self.q, self.gamma2)

    def pack(self, bits: int, top: int | None = None, wraps: bool = False) -> LoopNest:
        """(out, a). A field is the coefficient, or `top` less that; cut to size if it `wraps`."""
        walk = self._walk()
        for k in walk.registers:
            x = walk.load(1, k)
            x = x if top is None else walk.words.sub(walk.number(top), x)
            if wraps:
                x = walk.words.bit_and(x, walk.number((1 << bits) - 1, f"{bits} bits"))
            walk.write(0, bits, k, x)
        return walk.nest(f"Pack fields of {bits} bits")

    def pack_secret(self, bits: int, values: int, limit: int) -> LoopNest:
        """(out, int16_t *halves): numbers below `limit`, modulo `values`."""
        walk = self._walk(2)
        words = walk.words
        for k in walk.registers:
            x = walk.load(1, k)
            if limit > values:
                quotient = words.high(x, walk.number(-(-(1 << 16) // values), f"2^16 / {values}"))
                x = words.sub(x, words.multiply(quotient, walk.number(values)))
            walk.write(0, bits, k, words.bit_and(x, walk.number((1 << bits) - 1, f"{bits} bits")))
        return walk.nest(f"Pack half-bytes modulo {values}")

    def pack_part(self, dropped: int, upper: bool) -> LoopNest:
        """(out, t): t1 or t0 of Power2Round, as the keys hold them."""
        walk, bits = self._walk(), self.q.bit_length() - dropped if upper else dropped
        words, half = walk.words, 1 << dropped - 1
        for k in walk.registers:
            t = walk.residue(walk.load(1, k), self.q)
            if upper:
                x = words.shift_right(words.add_number(t, half - 1), dropped)
            else:
                x = words.sub(walk.number(half), t)
            walk.write(0, bits, k, words.bit_and(x, walk.number((1 << bits) - 1, f"{bits} bits")))
        return walk.nest(f"Round, and pack t{int(upper)}")

    def combine(self, subtracts: bool) -> LoopNest:
        """(a, b): a takes the sum or the difference, unreduced."""
        walk = self._walk()
        operation = walk.words.sub if subtracts else walk.words.add
        for k in walk.registers:
            walk.store(0, k, operation(walk.load(0, k), walk.load(1, k)))
        return walk.nest("a -= b" if subtracts else "a += b")

    def high_bits(self) -> LoopNest:
        """(out, a)."""
        walk = self._walk()
        parts = self._parts(walk)
        for k in walk.registers:
            walk.store(0, k, parts.high(parts.steps(walk.residue(walk.load(1, k), self.q))))
        return walk.nest("HighBits")

    def differ(self) -> LoopNest:
        """(marks, a, b), for high bits."""
        walk = self._walk()
        words = walk.words
        for k in walk.registers:
            negated = words.sub(walk.number(0), words.xor(walk.load(1, k), walk.load(2, k)))
            walk.write_signs(0, k, negated)
        return walk.nest("A bit for each place at which they differ")

    def count_marks(self) -> LoopNest:
        """(marks), and it gives their number."""
        assert self.target.fields
        body = Body((1,))
        fields = self.target.fields(self.target.vectors[4](body))
        total = body.carry(body.constant(0), "count")
        words = (body.load(Pointer(0), offset, 4, False) for offset in range(0, self.n // 8, 4))
        total.following = reduce(fields.add_ones, words, cast(Reg, total))
        return LoopNest(body, {}, "Count the marks", result=total)

    def reaches(self, bound: int) -> LoopNest:
        """(marks, a)."""
        walk = self._walk()
        return self._bounded(walk, "a coefficient", bound, lambda k: walk.load(1, k))

    def low_bits_reach(self, bound: int) -> LoopNest:
        """(marks, a)."""
        walk = self._walk()
        parts = self._parts(walk)

        def low_bits(register: int) -> Reg:
            residue = walk.residue(walk.load(1, register), self.q)
            return parts.low(residue, parts.steps(residue))

        return self._bounded(walk, "LowBits", bound, low_bits)

    def _bounded(self, walk: Walk, what: str, bound: int, value: Callable[[int], Reg]) -> LoopNest:
        words, most = walk.words, walk.number(bound - 1, "the most")
        for k in walk.registers:
            x = value(k)
            walk.write_signs(0, k, walk.fields.either(words.sub(most, x), words.add(most, x)))
        return walk.nest(f"Mark where {what} is {bound} or more in size")
