"""What the executor asks of the values that it runs on.

Control flow, memory, the calling convention and the link need only that an address be a sum of
unknowns. What data is made of is the domain's affair: affine forms for kernels, bits for the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from nttgen.isa_models.algebra import Algebra, Value


class Values(Protocol):
    """The values of one proof. What `exact` gives is a number, or has bounds `lo` and `hi`."""

    address: int  # of the instruction being run

    def unknown(self, lo: int, hi: int, why: str, origin: None) -> Value:
        """A value that is no input, such as an address. `why` is the message if it is to blame."""

    def exact(self, x: Value) -> Value: ...

    def add(self, x: Value, y: Value, sign: int) -> Value: ...

    def multiply(self, x: Value, y: Value) -> Value: ...

    def linear(self, x: Value) -> tuple[Mapping[Any, int], int]:
        """An exact value that is no number, as variables with their coefficients and a constant."""

    def modulo(self, x: Value, bits: int) -> tuple[Mapping[Any, int], int]:
        """As `linear`, of a sum that has the same low bits and no term that leaves them alone."""

    def is_data(self, variable: Any) -> bool: ...

    def bounded(self, x: Value, lo: int, hi: int) -> Value:
        """x, which the caller knows to lie in these bounds."""


class Interpretation(Algebra):
    """Instruction meanings on the values of a domain."""

    domain: Values

    def later(self, compute: Callable[[], Value]) -> Value:
        return Deferred(compute)

    def stored(self, x: Value, bits: int) -> Value:
        """What to keep of x in a cell of a buffer."""
        return x


class Symbolic:
    """A value that is no plain number. Each is an exact integer."""

    __slots__ = ("domain",)
    domain: Values

    def __add__(self, other: Value) -> Value:
        return self.domain.add(self, other, 1)

    def __radd__(self, other: Value) -> Value:
        return self.domain.add(self, other, 1)

    def __sub__(self, other: Value) -> Value:
        return self.domain.add(self, other, -1)

    def __rsub__(self, other: Value) -> Value:
        return self.domain.add(other, self, -1)

    def __mul__(self, other: Value) -> Value:
        return self.domain.multiply(self, other)

    def __rmul__(self, other: Value) -> Value:
        return self.domain.multiply(self, other)

    def __lshift__(self, bits: int) -> Value:
        return self.domain.multiply(self, 1 << bits)


class Deferred:
    """Implicit state, such as a flag, that is computed only if an instruction reads it."""

    __slots__ = ("compute",)

    def __init__(self, compute: Callable[[], Value]) -> None:
        self.compute = compute
