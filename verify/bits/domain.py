"""Exact arithmetic and logic on sums and rows of bits. Each operation keeps whichever suits it."""

from __future__ import annotations

from functools import lru_cache
from operator import xor

from nttgen.isa_models.algebra import INTEGERS, Value
from nttgen.verify.bits.atoms import FALSE, TRUE, Atoms, Bit, width
from nttgen.verify.bits.digits import Digits, centred, constant_bits
from nttgen.verify.bits.values import Bits, Sum, Terms
from nttgen.verify.prover.failure import NotProvedError

_MOST_BITS = 1024  # of a value; nothing that leads to a proof comes near
_WORD = 32  # whose digits do not depend on how many more are asked for
_constant_bits = lru_cache(1 << 10)(constant_bits)


class BitDomain:
    def __init__(self) -> None:
        self.address = 0
        self.atoms = atoms = Atoms()
        self.digits = Digits(atoms)
        self._operations = {"and": atoms.both, "or": atoms.either, "xor": xor}

    def input(self, name: str, index: int, lo: int, hi: int) -> Value:
        return self.of_atom(self.atoms.find("input", (name, index, lo, hi), lo, hi))

    def unknown(self, lo: int, hi: int, why: str, origin: None) -> Value:
        return self.of_atom(self.atoms.new("unknown", (why,), lo, hi))

    def of_atom(self, number: int) -> Value:
        return self._tight({number: 1}, 0)

    def exact(self, x: Value) -> Value:
        """x as a number or a sum."""
        if type(x) is not Bits:
            return x
        if x.sum is None:
            lo = sum(1 << place for place, bit in enumerate(x.bits[:-1]) if bit == TRUE)
            hi = sum(1 << place for place, bit in enumerate(x.bits[:-1]) if bit)
            sign, weight = x.bits[-1], 1 << len(x.bits) - 1
            bounds = lo - weight * bool(sign), hi - weight * (sign == TRUE)
            x.sum = self._sum(*self.digits.to_sum(x.bits), *bounds)
        return x.sum

    def linear(self, x: Sum) -> tuple[Terms, int]:
        return x.terms, x.constant

    def modulo(self, x: Sum, bits: int) -> tuple[Terms, int]:
        return self.digits.reduced(x.terms, x.constant, bits)

    def is_data(self, variable: int) -> bool:
        return self.atoms.table[variable].kind != "unknown"

    def bounded(self, x: Value, lo: int, hi: int) -> Value:
        x = self.exact(x)
        return x if type(x) is int else self._sum(x.terms, x.constant, max(lo, x.lo), min(hi, x.hi))

    def atom(self, x: Sum) -> int:
        return self.digits.atom(x.terms, x.constant)

    def length(self, x: Value) -> int:
        """Of x in two's complement."""
        if type(x) is Bits:
            return len(x.bits)
        lo, hi = (x, x) if isinstance(x, int) else (x.lo, x.hi)
        return width(lo, hi) + (lo >= 0)

    def bits(self, x: Value, count: int) -> list[Bit]:
        """The lowest so many. The list is not to be changed."""
        if type(x) is Bits:
            bits = x.bits
            return bits[:count] if count <= len(bits) else bits + bits[-1:] * (count - len(bits))
        if isinstance(x, int):
            return _constant_bits(x, count)
        own = min(count, width(x.lo, x.hi))
        bits = self.digits.of_sum(x.terms, x.constant, min(own, _WORD))
        if own > _WORD:
            bits += self.digits.of_sum(x.terms, x.constant, own)[_WORD:]
        return bits + [bits[-1] if x.lo < 0 else FALSE] * (count - own)

    def word(self, bits: list[Bit]) -> Value:
        """The value of a new row that ends in its sign."""
        while len(bits) > 1 and bits[-1] == bits[-2]:
            bits.pop()
        for bit in bits:
            if not bit <= TRUE:
                self._limit(len(bits))
                return Bits(self, bits)
        return INTEGERS.signed(sum(len(bit) << place for place, bit in enumerate(bits)), len(bits))

    def bitwise(self, operation: str, x: Value, y: Value, most: int = _MOST_BITS) -> Value:
        """Right in its lowest `most` bits."""
        count = min(most, max(self.length(x), self.length(y)))
        if isinstance(x, int):
            x, y = y, x
        if operation == "and" and isinstance(y, int) and y >= 0:
            count = min(most, y.bit_length() or 1)
            pairs = zip(self.bits(x, count), self.bits(y, count), strict=True)
            return self.word([*[bit if kept else FALSE for bit, kept in pairs], FALSE])
        apply = self._operations[operation]
        return self.word(list(map(apply, self.bits(x, count), self.bits(y, count))))

    def add(self, x: Value, y: Value, sign: int) -> Value:
        if type(y) is Bits:
            if sign < 0 and type(x) is int and x == -1:
                return Bits(self, [bit ^ TRUE for bit in y.bits])
            if sign > 0 and type(x) is Bits:
                count = max(len(x.bits), len(y.bits))
                pairs = list(zip(self.bits(x, count), self.bits(y, count), strict=True))
                if not any(one and other for one, other in pairs):
                    return self.word([one or other for one, other in pairs])
        if isinstance(y, int) and not y:
            return x
        x, y = self._as_sum(x), self._as_sum(y)
        terms = x.terms.copy()
        for number, coefficient in y.terms.items():
            if total := terms.get(number, 0) + sign * coefficient:
                terms[number] = total
            else:
                del terms[number]
        constant = x.constant + sign * y.constant
        lo, hi = (x.lo + y.lo, x.hi + y.hi) if sign > 0 else (x.lo - y.hi, x.hi - y.lo)
        if len(terms) < len(x.terms) + len(y.terms):
            least, most = self.digits.interval(terms, constant)
            lo, hi = max(lo, least), min(hi, most)
        return self._sum(terms, constant, lo, hi)

    def multiply(self, x: Value, y: Value) -> Value:
        if isinstance(x, int):
            x, y = y, x
        if type(x) is Bits and isinstance(y, int) and y > 0 and y.bit_count() == 1:
            return self.word([FALSE] * (y.bit_length() - 1) + x.bits)
        x, y = sorted((self._as_sum(x), self._as_sum(y)), key=lambda each: not each.terms)
        corners = [one * other for one in (x.lo, x.hi) for other in (y.lo, y.hi)]
        lo, hi = min(corners), max(corners)
        self._limit(width(lo, hi))
        if not y.terms:
            terms = {number: c * y.constant for number, c in x.terms.items()}
            return self._sum(terms, x.constant * y.constant, lo, hi)
        factors = tuple(sorted((self.atom(x), self.atom(y))))
        return self._sum({self.atoms.find("product", factors, lo, hi): 1}, 0, lo, hi)

    def floor(self, x: Value, bits: int) -> Value:
        if isinstance(x, int):
            return x >> bits
        if type(x) is Bits:
            return self.word(x.bits[bits:] or x.bits[-1:])
        if not bits:
            return x
        # Exact where what is shifted out cannot carry; of two residues, the one with its own sign.
        low = {n: centred(c, bits) if c > 0 else -centred(-c, bits) for n, c in x.terms.items()}
        lo, hi = self.digits.interval(low, x.constant)
        if lo >> bits != hi >> bits:
            return self.quotient(x, 1 << bits)
        high = {n: rest for n, c in x.terms.items() if (rest := c - low[n] >> bits)}
        return self._tight(high, lo >> bits, x.lo >> bits, x.hi >> bits)

    def quotient(self, x: Value, divisor: int) -> Value:
        x = self._as_sum(x)
        if x.lo // divisor == x.hi // divisor:
            return x.lo // divisor
        whole = {n: c // divisor for n, c in x.terms.items() if not c % divisor}
        rest = {n: c for n, c in x.terms.items() if c % divisor}
        lo, hi = self.digits.interval(rest, x.constant) if whole else (x.lo, x.hi)
        lo, hi = lo // divisor, hi // divisor
        if lo != hi:
            operands = self.digits.atom(rest, x.constant), divisor
            number = self.atoms.find("quotient", operands, lo, hi)
            whole[number] = whole.get(number, 0) + 1
        terms = {number: c for number, c in whole.items() if c}
        return self._tight(terms, lo * (lo == hi), x.lo // divisor, x.hi // divisor)

    def field(self, x: Value, bits: int, shift: int, signed: bool) -> Value:
        """So many bits of x, from `shift` upwards."""
        if isinstance(x, int):
            return (INTEGERS.signed if signed else INTEGERS.unsigned)(x, bits, shift)
        if not bits:
            return 0
        if type(x) is Sum:
            least = -(1 << bits - 1) * signed
            if x.lo >> shift >= least and (x.hi >> shift) - least < 1 << bits:
                return self.floor(x, shift)
            short = self._tight(*self.digits.reduced(x.terms, x.constant, bits + shift))
            part = self._as_sum(self.floor(short, shift))
            if (excess := part.lo - least >> bits) == part.hi - least >> bits:
                return self._sum(part.terms, part.constant, part.lo, part.hi) - (excess << bits)
        row = self.bits(x, bits + shift)[shift:]
        return self.word(row if signed else [*row, FALSE])

    def negative(self, x: Value) -> Value:
        if isinstance(x, int):
            return int(x < 0)
        if type(x) is Bits:
            return self.word([x.bits[-1], FALSE])
        if x.lo >= 0 or x.hi < 0:
            return int(x.hi < 0)
        return 0 - self.floor(x, width(x.lo, x.hi) - 1)

    def _as_sum(self, x: Value) -> Sum:
        """A number too, without terms."""
        x = self.exact(x)
        return x if type(x) is Sum else Sum(self, {}, int(x), int(x), int(x))

    def _sum(self, terms: Terms, constant: int, lo: int, hi: int) -> Value:
        if not terms:
            return constant
        return lo if lo == hi else Sum(self, terms, constant, lo, hi)

    def _tight(self, terms: Terms, constant: int, *known: int) -> Value:
        """A sum within the bounds of its atoms, and the `known` ones if there are any."""
        lo, hi = self.digits.interval(terms, constant)
        least, most = known or (lo, hi)
        return self._sum(terms, constant, max(lo, least), min(hi, most))

    def _limit(self, bits: int) -> None:
        if bits > _MOST_BITS:
            raise NotProvedError("result", "a value is multiplied again and again")
