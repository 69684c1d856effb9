"""The fraction form: Plantard's products, left as fractions of q for as long as they are added.

Sums of fractions wrap round q by themselves, so nothing overflows; only their errors add up.
A value is extracted when it is next multiplied or stored.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from nttgen.generator.contract import Range
from nttgen.generator.ir.code import Reg, Values
from nttgen.generator.reductions.plantard import Plantard
from nttgen.generator.reductions.single import Integer


@dataclass(eq=False)
class Residue(Integer):
    """Held in `fraction`, whose range is its error. `reg` is filled in on extraction."""

    fraction: Integer = field(kw_only=True)


class Fraction(Plantard):
    name = reduction = "fraction"
    planned = False

    def register(self, value: Integer) -> Reg:
        if isinstance(value, Residue) and value.reg is None:
            integer = self.extract(self.register(value.fraction), value.fraction.range)
            value.reg, value.shift = integer.reg, integer.shift
        return super().register(value)

    def reducing_product(self, values: Sequence[Integer], twiddles: Sequence[Values]) -> Residue:
        error = self.error([value.range for value in values])
        return self._residue(Integer(error, factors=self.products(values, twiddles)))

    def add(self, a: Integer, b: Integer) -> Integer:
        if not isinstance(a, Residue) and not isinstance(b, Residue):
            return super().add(a, b)
        x, y = self._operands(a, b)
        total = self.words.add(self.register(x), self.register(y))
        return self._residue(Integer(x.range.plus(y.range), total))

    def sub(self, a: Integer, b: Integer) -> Integer:
        if not isinstance(a, Residue) and not isinstance(b, Residue):
            return super().sub(a, b)
        x, y = self._operands(a, b)
        difference = self.words.sub(self.register(x), self.register(y))
        return self._residue(Integer(x.range.minus(y.range), difference))

    def butterfly(self, a: Integer, b: Integer) -> tuple[Integer, Integer]:
        if not isinstance(a, Residue) and not isinstance(b, Residue):
            return super().butterfly(a, b)
        x, y = self._operands(a, b)
        centre = self.register(x)
        if y.reg is None and self.words.has_multiply_add:
            total, difference = self.fused_butterfly(centre, y)
        elif self.words.adds_in_place:
            difference = self.words.sub(centre, self.register(y))
            total = self.words.add(centre, self.register(y))
        else:
            total = self.words.add(centre, self.register(y))
            difference = self.words.sub(centre, self.register(y))
        return (
            self._residue(Integer(x.range.plus(y.range), total)),
            self._residue(Integer(x.range.minus(y.range), difference)),
        )

    def store(self, offset: int, value: Integer, allowed: Range) -> Range:
        if not isinstance(value, Residue) and not allowed.holds(value.range):
            value = self.reduce(value)
        self.body.category = "reductions"
        return super().store(offset, value, allowed)

    def _residue(self, fraction: Integer) -> Residue:
        return Residue(self.extracted_range(fraction.range), fraction=fraction)

    def _entered(self, value: Integer) -> Integer:
        """The fraction of an integer, or of a residue whose error this wipes."""
        return self.reducing_product([value], [np.array(1)]).fraction

    def _operands(self, a: Integer, b: Integer) -> tuple[Integer, Integer]:
        """Two fractions whose sum and difference can be extracted."""
        x, y = (v.fraction if isinstance(v, Residue) else self._entered(v) for v in (a, b))
        if not self._combine(x, y):
            x = self._entered(a) if isinstance(a, Residue) else x
        if not self._combine(x, y):
            y = self._entered(b) if isinstance(b, Residue) else y
        if self.bias and x.range.lo < 0 and y.range.lo < 0:
            # Both results inherit the first operand's bias, so it is added once, here.
            biased = self.words.add_number(self.register(x), self.sign * self.bias << self.drop)
            x = Integer(x.range.shifted(self.bias * self.unit), biased)
        return x, y

    def _combine(self, x: Integer, y: Integer) -> bool:
        return self.bias_for(x.range.plus(y.range)) is not None


class LowFraction(Fraction):
    name, low = "fraction-low", True
