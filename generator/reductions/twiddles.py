"""What a pass keeps in its table, and what it derives from that as it runs."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import nullcontext

from nttgen.generator.ir.code import Body, Constant, Reg, Values
from nttgen.generator.ir.modular import centred
from nttgen.generator.ir.words import Words


def shape_of(residues: Values, q: int) -> Hashable:
    """Equal for twiddles that are fixed multiples of each other."""
    return residues.shape, (residues * pow(int(residues.flat[0]), -1, q) % q).tobytes()


class TwiddleTable:
    def __init__(self, body: Body, q: int) -> None:
        self.body, self.q = body, q
        self.derived = self.computed = False  # as in `plan.PassPlan`
        self._made: dict[Hashable, Reg] = {}
        self._bases: dict[Hashable, Constant] = {}

    def derives(self, values: Values) -> bool:
        return self.derived and bool((values != values.flat[0]).any())

    def made_from(self, entry: Constant, make: Callable[[], Reg], factor: int = 1) -> Reg:
        """What `make` gives, worked out once each time that the entry changes."""
        if (entry, factor) not in self._made:
            body, category = self.body, self.body.category
            body.category = "twiddles"
            with body.before() if entry.values.shape[-1] == 1 else nullcontext():
                self._made[entry, factor] = make()
            body.category = category
        return self._made[entry, factor]

    def fraction(self, words: Words, fractions: Values) -> Reg:
        """W, near w * 2^32 / q. Its error W * q mod 2^32 fits a halfword, and gives it back."""
        if not self.derives(fractions):
            return self.body.constant(fractions, "twiddle")
        errors = centred(centred(fractions, 1 << 32) * self.q, 1 << 32)
        sign = -1 if errors.max() <= 0 else 1  # an unsigned load may be cheaper
        entry = self.body.constant(sign * errors, "twiddle * 2^32 mod q", 2)
        inverse = self.body.constant(pow(sign * self.q, -1, 1 << 32), "1 / q mod 2^32")
        return self.made_from(entry, lambda: words.multiply(entry, inverse))

    def as_multiple(self, residues: Values) -> tuple[Constant, int]:
        """A halfword of the table, and the fixed factor that makes this twiddle of it."""
        q, key = self.q, shape_of(residues, self.q)
        if key not in self._bases:
            errors = centred(-(residues << 32), q)
            self._bases[key] = self.body.constant(errors, "twiddle * 2^32 mod q", 2)
        base = self._bases[key]
        return base, int(residues.flat[0]) * pow(int(base.values.flat[0]), -1, q) % q
