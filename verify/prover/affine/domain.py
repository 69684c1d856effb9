"""Exact arithmetic on affine forms: sums, products, and division by powers of two."""

from __future__ import annotations

from typing import Any

from nttgen.isa_models.algebra import Value
from nttgen.verify.prover.affine.leaves import Leaves, blame, has_residue
from nttgen.verify.prover.affine.values import Affine, Joined, Widened
from nttgen.verify.prover.affine.variables import (
    NOISE,
    ONE,
    SCALE,
    Loss,
    Recent,
    Split,
    Terms,
    Variable,
    bounds,
    combine,
    expand,
    interval,
    product_range,
    take_nearest,
)
from nttgen.verify.prover.failure import NotProvedError

_MOST_BITS = 1024  # of a product; nothing that leads to a proof comes near
_MOST_PAIRS = 1 << 14  # of variables in one product, those of their expansions included
_ALL_ZEROS = 1 << 2 * SCALE
_UNREDUCED = "products are multiplied again without ever being reduced"
_WRAPS = "a value in [{0}, {1}] does not fit {2} %s bits"
_WRAPPED = {True: _WRAPS % "signed", False: _WRAPS % "unsigned"}
_ROUNDED = "the bits that are dropped lie in [{0}, {1}], which crosses a multiple of 2^{2}"


class Domain:
    """The values of one proof. `most_unknowns` stops a form that has lost its residue growing."""

    def __init__(self, q: int, most_unknowns: int) -> None:
        self.q = q
        self.address = 0  # of the instruction being run
        self.leaves = Leaves(self)
        self._most_unknowns, self._pairs = most_unknowns, 0
        self._quotients, self._products = Recent(1 << 10), Recent(1 << 15)

    def variable(self, variable: Variable, origin: tuple[str, Any, Any] | None = None) -> Affine:
        plain = variable.residue is not None
        return Affine(self, {variable: 1}, variable.lo, variable.hi, plain, origin)

    def unknown(self, lo: int, hi: int, why: str, origin: tuple[str, Any, Any] | None) -> Affine:
        """A value of which only the range is known."""
        return self.variable(Variable(lo, hi, None, Loss(why, (), self.address)), origin)

    def exact(self, x: Value) -> Any:
        """x as a number or a form."""
        if type(x) is Joined:
            low = self.lane(self.exact(x.low), x.bits)
            return self.wrap(low, x.bits, False) + x.high * (1 << x.bits)
        if type(x) is Widened:
            return self.wrap(self.exact(x.word), 32, True)
        return x

    def linear(self, x: Affine) -> tuple[Terms, int]:
        terms = x.terms.copy()
        return terms, terms.pop(ONE, 0)

    def modulo(self, x: Affine, bits: int) -> tuple[Terms, int]:
        terms, constant = self.linear(x)
        return {v: rest for v, c in terms.items() if (rest := c % (1 << bits))}, constant

    def is_data(self, variable: Variable) -> bool:
        return variable.residue is not None

    def bounded(self, x: Affine, lo: int, hi: int) -> Affine:
        return Affine(self, x.terms, lo, hi, False, None)

    def add(self, x: Value, y: Value, sign: int) -> Value:
        if type(x) is not Affine:
            x = self.exact(x)
        if type(y) is not Affine:
            y = self.exact(y)
        kind = "add" if sign > 0 else "sub"
        if type(y) is int:
            if type(x) is int:
                return x + sign * y
            if not y:
                return x
            step = sign * y
            terms, origin = combine(x.terms, {ONE: step}, 1), x.origin and (kind, x, y)
            return Affine(self, terms, x.lo + step, x.hi + step, x.plain, origin)
        first = Affine(self, {ONE: x} if x else {}, x, x, True, None) if type(x) is int else x
        terms = combine(first.terms, y.terms, sign)
        lo, hi = (
            (first.lo + y.lo, first.hi + y.hi) if sign > 0 else (first.lo - y.hi, first.hi - y.lo)
        )
        if len(terms) < len(first.terms) + len(y.terms):
            least, most = interval(terms)
            lo, hi = max(lo, least), min(hi, most)
        origin = (kind, x, y) if first.origin or y.origin else None
        if first.plain and y.plain and lo != hi:
            return Affine(self, terms, lo, hi, True, origin)
        return self._result(terms, lo, hi, origin)

    def multiply(self, x: Value, y: Value) -> Value:
        if type(x) is not Affine:
            x = self.exact(x)
        if type(y) is not Affine:
            y = self.exact(y)
        if type(x) is int:
            x, y = y, x
        if type(x) is int:
            return x * y
        if type(y) is not int:
            return self._product(x, y)
        if y in (0, 1):
            return x if y else 0
        lo, hi = (x.lo * y, x.hi * y) if y > 0 else (x.hi * y, x.lo * y)
        if (hi - lo).bit_length() > _MOST_BITS:
            raise NotProvedError("result", _UNREDUCED, self.address)
        terms = {variable: coefficient * y for variable, coefficient in x.terms.items()}
        return Affine(self, terms, lo, hi, x.plain, ("mul", x, y))

    def floor(self, x: Affine | int, bits: int) -> Value:
        if isinstance(x, int):
            return x >> bits
        terms, _, _ = self._divide(x, 0, bits, _ROUNDED)
        return self._result(terms, x.lo >> bits, x.hi >> bits, ("floor", x, bits))

    def wrap(self, x: Affine | int, bits: int, signed: bool) -> Value:
        """The low bits of x, as a signed or an unsigned number."""
        offset = 1 << bits - 1 if signed else 0
        if isinstance(x, int):
            return (x + offset) % (1 << bits) - offset
        origin = ("signed" if signed else "unsigned", x, bits)
        if x.lo >= -offset and x.hi + offset < 1 << bits:
            # The step changes nothing, but belongs to the sequence that z3 is asked about.
            return Affine(self, x.terms, x.lo, x.hi, x.plain, origin) if x.origin else x
        excess, lo, hi = self._divide(x, offset, bits, _WRAPPED[signed])
        return self._result(combine(x.terms, excess, -1 << bits), lo - offset, hi - offset, origin)

    def lane(self, x: Affine | int, bits: int) -> Any:
        """A value with the low bits of x: those alone, if that gives it a residue.

        Arithmetic on whole words leaves other lanes and carries above a lane. Kept, they would
        hide that it is the same leaf as a later extraction finds.
        """
        if type(x) is Affine and not x.plain:
            narrow = self.wrap(x, bits, True)
            if type(narrow) is Affine and narrow.plain:
                return narrow
        return x

    def _result(self, terms: Terms, lo: int, hi: int, origin: tuple[str, Any, Any] | None) -> Value:
        if lo == hi:
            return lo
        if len(terms) <= (ONE in terms):
            return terms.get(ONE, 0)
        value = Affine(self, terms, lo, hi, has_residue(terms), origin)
        return value if value.plain else self.leaves.reduced(value)

    def _divide(self, x: Affine, offset: int, bits: int, why: str) -> tuple[Terms, int, int]:
        """floor((x + offset) / 2^bits), and the bounds of the remainder. Tightens x's bounds."""
        terms = combine(x.terms, {ONE: offset}, 1) if offset else x.terms
        zeros = _common_zeros(terms)
        if zeros >= bits:
            return {variable: c >> bits for variable, c in terms.items()}, 0, 0
        if len(terms) > self._most_unknowns < sum(v.residue is None for v in terms):
            raise blame(terms, self.q)
        expanded = expand(terms)
        lo, hi = x.lo + offset, x.hi + offset
        # Only a sum of two forms can be much smaller than its operands' ranges suggest.
        if not x.plain and _holds_sum(x):
            least, most = bounds(expanded)
            lo, hi = max(lo, least), min(hi, most)
            x.lo, x.hi = lo - offset, hi - offset
        quotient: Terms = {}
        if lo >> bits != hi >> bits:
            quotient = take_nearest(expanded, bits, self.q)
            if len(quotient) > (ONE in quotient):
                lo, hi = bounds(expanded)
            else:
                lo, hi = (end - (quotient.get(ONE, 0) << bits) for end in (lo, hi))
        # Now x + offset = quotient * 2^bits + rest, where `expanded`, lo and hi describe the rest.
        if (whole := lo >> bits) == hi >> bits:
            return combine(quotient, {ONE: whole}, 1), lo - (whole << bits), hi - (whole << bits)
        # Without room for an exact expansion, the quotient's range is all that can be kept.
        exact = _common_zeros(expanded) >= bits
        expansion = {older: weight >> bits for older, weight in expanded.items() if weight}
        key = frozenset(expansion.items()) if exact else object()
        variable = self._quotients.find(key)
        if variable is None:
            shown = (lo, hi, bits) if why is _ROUNDED else (x.lo, x.hi, bits)
            variable = Variable(
                lo >> bits, hi >> bits, None, Loss(why, shown, self.address, x.address)
            )
            if exact:
                variable.expansion = expansion
                variable.noise_lo, variable.noise_hi = (
                    (1 << NOISE + zeros >> bits) - (1 << NOISE),
                    0,
                )
            if variable.hi == variable.lo + 1:
                rest = {v: c >> zeros for v, c in combine(terms, quotient, -1 << bits).items()}
                variable.split = Split(rest, lo >> zeros, hi >> zeros, bits - zeros)
            self._quotients.remember(key, variable)
        return combine(quotient, {variable: 1}, 1), 0, (1 << bits) - (1 << zeros)

    def _product(self, x: Affine, y: Affine) -> Value:
        lo, hi = product_range(x.lo, x.hi, y.lo, y.hi)
        if (hi - lo).bit_length() > _MOST_BITS:
            raise NotProvedError("result", _UNREDUCED, self.address)
        self._pairs = 0
        terms = self._distribute(x.terms, y.terms)
        return Affine(self, terms, lo, hi, x.plain and y.plain, ("mul", x, y))

    def _distribute(self, x: Terms, y: Terms, skipped: tuple[Variable, ...] = ()) -> Terms:
        self._pairs += len(x) * len(y)
        if self._pairs > _MOST_PAIRS:
            raise NotProvedError("result", _UNREDUCED, self.address)
        terms: Terms = {}
        for v, c in x.items():
            for w, d in y.items():
                if (v, w) != skipped:
                    pair = self._pair(v, w)
                    terms[pair] = terms.get(pair, 0) + c * d
        return {pair: coefficient for pair, coefficient in terms.items() if coefficient}

    def _pair(self, v: Variable, w: Variable) -> Variable:
        """The variable for v * w. Its noise is the product of theirs."""
        if v.serial > w.serial:
            v, w = w, v
        if v is ONE:
            return w
        if pair := self._products.find((v, w)):
            return pair
        expansion = None
        if v.expansion is not None or w.expansion is not None:
            # This also makes the pairs of older variables, which must stay older than the new one.
            doubled = self._distribute(expand({v: 1}), expand({w: 1}), skipped=(v, w))
            if _common_zeros(doubled) < SCALE:
                raise blame({v: 1, w: 1}, self.q)
            expansion = {older: weight >> SCALE for older, weight in doubled.items()}
        known = v.residue is not None and w.residue is not None
        pair = Variable(*product_range(v.lo, v.hi, w.lo, w.hi), {} if known else None)
        lo, hi = product_range(v.noise_lo, v.noise_hi, w.noise_lo, w.noise_hi)
        pair.noise_lo, pair.noise_hi = lo >> NOISE, -(-hi >> NOISE)
        pair.expansion, pair.factors, pair.loss = expansion, (v, w), v.loss or w.loss
        return self._products.remember((v, w), pair)


def _holds_sum(x: Affine) -> bool:
    """Whether x is a sum of two forms, but for constants added to it or multiplied in."""
    while x.origin and type(x.origin[2]) is int and x.origin[0] in ("add", "sub", "mul"):
        x = x.origin[1]
    return bool(x.origin and x.origin[0] in ("add", "sub"))


def _common_zeros(terms: Terms) -> int:
    """The low bits that are zero in every coefficient."""
    union = _ALL_ZEROS
    for coefficient in terms.values():
        union |= coefficient
    return (union & -union).bit_length() - 1
