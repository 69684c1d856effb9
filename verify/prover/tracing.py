"""Reads off the steps that made a value, back to earlier results."""

from __future__ import annotations

from nttgen.generator.contract import Range
from nttgen.verify.prover.sequence import Polynomial, Sequence, Step
from nttgen.verify.prover.values import Affine
from nttgen.verify.prover.variables import ONE, Terms, Variable

_MOST_STEPS = 800  # within Python's limit on recursion
_SHIFTS = ("floor", "signed", "unsigned")


class _TooLongError(Exception):
    pass


class Trace:
    def __init__(self) -> None:
        self.inputs: list[Variable] = []
        self._steps: list[Step] = []
        self._numbers: dict[Variable, int] = {}
        self._places: dict[Affine, int] = {}
        self._visits = 0

    @classmethod
    def of(cls, value: Affine) -> Trace | None:
        """None where the value has no steps of its own, or far more than any reduction."""
        if value.origin is None:
            return None
        trace = cls()
        try:
            trace._visit(value)
        except _TooLongError:
            return None
        return trace

    def sequence(self) -> Sequence:
        return Sequence(tuple(Range(v.lo, v.hi) for v in self.inputs), tuple(self._steps))

    def polynomial(self, terms: Terms) -> Polynomial:
        return tuple((self._monomial(v), coefficient) for v, coefficient in terms.items())

    def _monomial(self, variable: Variable) -> tuple[int, ...]:
        if variable is ONE:
            return ()
        if variable.factors:
            first, second = variable.factors
            return tuple(sorted(self._monomial(first) + self._monomial(second)))
        if variable not in self._numbers:
            self._numbers[variable] = len(self.inputs)
            self.inputs.append(variable)
        return (self._numbers[variable],)

    def _visit(self, value: Affine | int) -> int:
        step: Step
        if isinstance(value, int):
            self._steps.append(("number", value))
            return len(self._steps) - 1
        if value in self._places:
            return self._places[value]
        self._visits += 1
        if self._visits > _MOST_STEPS:
            raise _TooLongError
        if value.origin is None:
            step = ("given", self.polynomial(value.terms), value.lo, value.hi)
        else:
            kind, x, y = value.origin
            step = (kind, self._visit(x), y if kind in _SHIFTS else self._visit(y))
        self._places[value] = len(self._steps)
        self._steps.append(step)
        return len(self._steps) - 1
