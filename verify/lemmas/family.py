"""Lemmas that differ only in their numbers, gathered so that one query covers them all."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from operator import mul

from nttgen.generator.contract import Range
from nttgen.verify.lemmas.encoding import Encoding, Term
from nttgen.verify.lemmas.polynomial import Column, Polynomial, column, greatest, least
from nttgen.verify.lemmas.script import Script, between
from nttgen.verify.prover import sequence as prover
from nttgen.verify.prover.sequence import Lemma, Sequence


def families(lemmas: Iterable[Lemma]) -> list[list[Lemma]]:
    found: dict[object, list[Lemma]] = {}
    for lemma in lemmas:
        found.setdefault(_shape(lemma.sequence), []).append(lemma)
    return list(found.values())


def _shape(sequence: Sequence) -> object:
    steps = [step[0] if step[0] in ("number", "given") else step for step in sequence.steps]
    return len(sequence.inputs), *steps


def _ends(ranges: Iterable[tuple[int, int]]) -> tuple[Column, Column]:
    lo, hi = zip(*ranges, strict=True)
    return column(lo), column(hi)


@dataclass(frozen=True)
class Replay:
    """Sequences of one shape, run into a script."""

    script: Script
    result: Term
    renamed: dict[int, Polynomial]  # variables that stand for earlier results

    @classmethod
    def of(cls, sequences: list[Sequence]) -> Replay:
        script = Script(len(sequences))
        encoding = Encoding(script)
        ranges = zip(*(sequence.inputs for sequence in sequences), strict=True)
        inputs = [encoding.input(*_ends(each)) for each in ranges]
        renamed: dict[int, Polynomial] = {}
        earlier: dict[object, Term] = {}

        def given(polynomial: Polynomial, lo: Column, hi: Column) -> Term:
            inner_lo, inner_hi = script.limits(polynomial)
            if least(inner_lo - lo) >= 0 and least(hi - inner_hi) >= 0:
                script.state_limits(polynomial)
                span = Range(least(inner_lo), greatest(inner_hi))
                return Term(script, polynomial, range=span)
            # Its range says more than its inputs' ranges do, so it becomes an input itself.
            if polynomial.key not in earlier:
                earlier[polynomial.key] = term = encoding.input(lo, hi)
                renamed[len(script.variables) - 1] = polynomial
                script.assume_equal(term.polynomial, polynomial)
            return earlier[polynomial.key]

        def merged(steps: tuple[prover.Step, ...]) -> prover.Step:
            if steps[0][0] == "number":
                return "number", encoding.number(column(step[1] for step in steps))
            if steps[0][0] == "given":
                polynomial = _merged([step[1] for step in steps])
                return "number", given(polynomial, *_ends(step[2:] for step in steps))
            return steps[0]

        steps = tuple(map(merged, zip(*(sequence.steps for sequence in sequences), strict=True)))
        result = replace(sequences[0], steps=steps).replay(encoding, inputs)[-1]
        return cls(script, encoding.term(result), renamed)

    def over_inputs(self) -> Polynomial:
        """The result, with earlier results written out."""
        total = Polynomial({})
        for monomial, coefficient in self.result.polynomial.terms.items():
            factors = (self.renamed.get(v) or Polynomial.variable(v) for v in monomial)
            total += reduce(mul, factors, Polynomial.constant(coefficient))
        return total

    def require_congruence(self, residues: list[prover.Polynomial], q: int) -> None:
        script, residue = self.script, _merged(residues)
        self._relate_products()
        multiple, rest = (self.over_inputs() - residue).divided(q)
        witness = f"(+ {script.spell(residue)} (* {q} {script.spell(multiple)}))"
        if rest.terms:
            script.require(f"(= (mod (- {self.result.text} {witness}) {q}) 0)")
        else:
            script.require_equal(self.result.text, witness)

    def require_range(self, ranges: list[Range]) -> None:
        ends = [Polynomial.constant(end) for end in _ends(ranges)]
        for end in ends:
            self.script.state_limits(self.result.polynomial - end)
        lo, hi = map(self.script.spell, ends)
        self.script.require(between(lo, self.result.text, hi))

    def _relate_products(self) -> None:
        if any(v in self.renamed for monomial in self.result.polynomial.terms for v in monomial):
            self.script.assume_equal(self.result.polynomial, self.over_inputs())


def _merged(polynomials: list[prover.Polynomial]) -> Polynomial:
    """One polynomial for all instances. The inputs are the script's first variables."""
    coefficients: dict[tuple[int, ...], list[int]] = {}
    for instance, polynomial in enumerate(polynomials):
        for factors, coefficient in polynomial:
            if factors not in coefficients:
                coefficients[factors] = [0] * len(polynomials)
            coefficients[factors][instance] += coefficient
    return Polynomial.of((tuple(sorted(m)), column(c)) for m, c in coefficients.items())


def parts(family: list[Lemma]) -> list[list[Lemma]]:
    """Smaller families, for one whose members differ too much to share a proof."""
    by_address: dict[int, list[Lemma]] = {}
    for lemma in family:
        by_address.setdefault(lemma.address, []).append(lemma)
    groups = list(by_address.values()) if len(by_address) > 1 else [[lemma] for lemma in family]
    middle = len(groups) // 2
    return [[x for group in half for x in group] for half in (groups[:middle], groups[middle:])]
