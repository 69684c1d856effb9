"""Recognises reduced values and replaces them with leaves, which keeps forms short.

No reduction is known by name. A value is reduced when every variable without a residue has a
coefficient that q divides. Replacing a form by a leaf with its bounds and residue only forgets.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from nttgen.isa_models.algebra import Value
from nttgen.verify.lemmas.interval import Interval
from nttgen.verify.lemmas.sequence import Claim, Decider, Lemma
from nttgen.verify.prover.affine.cases import bounds_by_cases
from nttgen.verify.prover.affine.tracing import Trace
from nttgen.verify.prover.affine.values import Affine
from nttgen.verify.prover.affine.variables import (
    ONE,
    SCALE,
    Recent,
    Terms,
    Variable,
    bounds,
    by_age,
    combine,
    expand,
    interval,
    take_nearest,
)
from nttgen.verify.prover.failure import NotProvedError

if TYPE_CHECKING:
    from nttgen.verify.prover.affine.domain import Domain

_HALF = 1 << SCALE - 1
# A form wider than q by more than this is taken to be half-way through. An even one may be about
# to lose its low zeros, as in Montgomery's method; an odd one may be a loose Barrett product.
_EVEN_SLACK_BITS, _ODD_SLACK_BITS = 8, 13
_MOST_STEPS_TO_DECIDE = 48  # z3 takes too long to find a claim for more
_SMALL_COEFFICIENT = 64  # larger ones in a stored sum may matter later, as in a fraction of q


def has_residue(terms: Terms) -> bool:
    for variable in terms:  # noqa: SIM110 - a generator costs thrice as much, at every step
        if variable.residue is None:
            return False
    return True


def obstacles(terms: Terms, q: int) -> list[Variable]:
    """The variables that keep a form from having a residue."""
    return [v for v, coefficient in terms.items() if v.residue is None and coefficient % q]


def blame(terms: Terms, q: int) -> NotProvedError:
    """Names the step at which a form's residue was first lost."""
    suspects = obstacles(terms, q) or [v for v in terms if v.residue is None]
    loss = min(suspects, key=by_age).loss
    assert loss
    error = NotProvedError("result", loss.text.format(*loss.numbers), loss.address)
    error.computed_at = loss.computed_at
    return error


def tightest(x: Affine) -> Interval:
    lo, hi = interval(x.terms) if x.plain else bounds(expand(x.terms))
    least, most = (not x.plain and bounds_by_cases(x.terms)) or (lo, hi)
    return Interval(max(lo, least, x.lo), min(hi, most, x.hi))


def _is_half_way(terms: Terms, width: int, q: int) -> bool:
    if width > q << _ODD_SLACK_BITS:
        return True
    return width > q << _EVEN_SLACK_BITS and not any(c & 1 for c in terms.values())


class Leaves:
    def __init__(self, domain: Domain) -> None:
        self._domain, self._q = domain, domain.q
        self._recent = Recent(1 << 10)
        self.lemmas: dict[object, Lemma] | None = None  # collected unless None
        self.decider: Decider | None = None
        self.decided = 0

    def reduced(self, x: Affine) -> Affine:
        """x, with a leaf in place of its quotients if they have just reduced something."""
        terms, q = x.terms, self._q
        if blocking := obstacles(terms, q):
            units = [terms[v] for v in blocking if abs(terms[v]) == 1] if len(blocking) > 1 else []
            if len(units) < 4 and len(set(units)) < 2:
                return x
            # Roundings may cancel only in value, as when two high products share their low word.
            expanded = expand(terms)
            terms = take_nearest(expanded, 0, q, congruent=True)
            lo, hi = bounds(expanded)
            if lo != hi or obstacles(terms, q):
                return x
            terms = combine(terms, {ONE: lo}, 1)
        outside, lo, hi = self._separate(terms)
        inside = combine(terms, outside, -1) if outside else terms
        if not outside:
            lo, hi = max(lo, x.lo), min(hi, x.hi)
        residue = self._residue(inside)
        if _is_half_way(inside, hi - lo, q) or len(residue) <= (ONE in residue):
            return Affine(self._domain, terms, x.lo, x.hi, has_residue(terms), x.origin)
        key = frozenset(inside.items())
        leaf = self._recent.find(key) or self._recent.remember(key, Variable(lo, hi, residue))
        result = outside | {leaf: 1}
        least, most = interval(result) if outside else (lo, hi)
        value = Affine(self._domain, result, max(least, x.lo), min(most, x.hi), True, None)
        self._record(x, self._residue(terms) if outside else residue, value.lo, value.hi)
        return value

    def stored(self, x: Affine, bits: int) -> Value:
        """What to keep of x in a cell of a buffer."""
        if x.plain:
            small = all(abs(c) <= _SMALL_COEFFICIENT or v is ONE for v, c in x.terms.items())
            # Even one leaf is named if steps led back to it, as x - (x + leaf) does: or they would
            # be part of every later sequence.
            return self.named(x) if small and (len(x.terms) > 1 or x.origin) else x
        if blocking := obstacles(x.terms, self._q):
            # Only z3 can follow bitwise logic on data; other forms may yet regain their residue.
            if any(v.expansion is None and v.factors is None for v in blocking):
                return self.decide(self._domain.wrap(x, bits, True), None) or x
            above = all(x.terms[v] % (1 << bits) == 0 for v in blocking)
            return self._domain.lane(x, bits) if above else x
        lo, hi = tightest(x)
        return self.named(x) if hi - lo < 1 << bits else x

    def named(self, x: Affine) -> Affine:
        """A leaf for a form that has a residue."""
        (lo, hi), residue = tightest(x), self._residue(x.terms)
        if not x.plain:
            self._record(x, residue, lo, hi)
        leaf = self._domain.variable(Variable(lo, hi, residue))
        leaf.address = x.address
        return leaf

    def decide(self, x: Value, within: Interval | None) -> Affine | None:
        """A leaf for x on z3's word, where the forms find no residue or too wide a range."""
        trace = Trace.of(x) if self.decider and isinstance(x, Affine) else None
        if not (self.decider and trace and len(trace.steps) <= _MOST_STEPS_TO_DECIDE):
            return None
        claim = self.decider(trace.sequence(), self._q, within)
        if claim is None:
            self.decider = None  # the proof is lost, and further questions would only be slow
            return None
        inputs = list(trace.inputs)
        self.decided += 1
        residue: Value = 0
        for factors, coefficient in claim.residue:
            term: Value = coefficient
            for factor in factors:
                term = term * self._domain.variable(inputs[factor])
            residue = residue + term
        terms = residue.terms if isinstance(residue, Affine) else {ONE: residue}
        if obstacles(terms, self._q):
            return None
        return self._domain.variable(Variable(*claim.bounds, self._residue(terms)))

    def _separate(self, terms: Terms) -> tuple[Terms, int, int]:
        """The leaves that were merely added to the reduced value, and the bounds of that value."""
        expanded = expand(terms)
        by_cases = [variable for variable in terms if variable.split]
        tolerance = 1 if by_cases else _HALF >> 1
        outside: Terms = {}
        for variable, weight in expanded.items():
            if variable.residue is not None and variable is not ONE:
                whole = weight + _HALF >> SCALE
                if whole and abs(rest := weight - (whole << SCALE)) < tolerance:
                    outside[variable], expanded[variable] = whole, rest
        lo, hi = bounds(expanded)
        least, most = (by_cases and bounds_by_cases(combine(terms, outside, -1))) or (lo, hi)
        return outside, max(lo, least), min(hi, most)

    def _residue(self, terms: Terms) -> Terms:
        """Never empty, which would mark an input."""
        q = self._q
        return {v: rest for v, coefficient in terms.items() if (rest := coefficient % q)} or {
            ONE: 0
        }

    def _record(self, x: Affine, residue: Terms, lo: int, hi: int) -> None:
        if self.lemmas is not None and (trace := Trace.of(x)):
            polynomial = trace.polynomial(residue)
            key = (*trace.steps, *[(v.lo, v.hi) for v in trace.inputs], lo, hi, polynomial)
            if key not in self.lemmas:
                claim = Claim(Interval(lo, hi), polynomial)
                self.lemmas[key] = Lemma(trace.sequence(), claim, self._domain.address)
