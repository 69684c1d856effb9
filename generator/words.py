"""Arithmetic on 32-bit words, as each target spells it. Reductions are written once against this.

Results are taken modulo 2^32 (and kept sign-extended on a 64-bit core). A target overrides what
it has a shorter way to do.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

from nttgen.generator.backend.code import Body, Reg


class Words(ABC):
    # The core has a constant-time 32 x 32 -> 64 product; without one, `high` takes many steps.
    has_high_product: ClassVar[bool] = False
    # `high_rounded` costs no more than `high`.
    has_rounded_product: ClassVar[bool] = False
    # `multiply_add` and `multiply_sub` cost no more than `multiply`.
    has_multiply_add: ClassVar[bool] = False
    # `add_shifted` and `sub_shifted` cost no more than `add`.
    has_shifted_operand: ClassVar[bool] = False

    def __init__(self, body: Body) -> None:
        self.body = body

    @abstractmethod
    def add(self, a: Reg, b: Reg) -> Reg: ...

    @abstractmethod
    def sub(self, a: Reg, b: Reg) -> Reg: ...

    @abstractmethod
    def multiply(self, a: Reg, b: Reg) -> Reg: ...

    @abstractmethod
    def bit_and(self, a: Reg, b: Reg) -> Reg: ...

    @abstractmethod
    def shift_left(self, a: Reg, bits: int) -> Reg: ...

    @abstractmethod
    def shift_right(self, a: Reg, bits: int, signed: bool = True) -> Reg: ...

    @abstractmethod
    def high(self, a: Reg, b: Reg) -> Reg:
        """floor(a * b / 2^32) of signed words, exactly, in a time that depends on neither."""

    def high_rounded(self, a: Reg, b: Reg) -> Reg:
        """floor(a * b / 2^32 + 1/2); only where `has_rounded_product`."""
        raise NotImplementedError

    def add_number(self, a: Reg, number: int) -> Reg:
        return self.add(a, self.body.constant(number))

    def multiply_add(self, total: Reg, a: Reg, b: Reg) -> Reg:
        return self.add(total, self.multiply(a, b))

    def multiply_sub(self, total: Reg, a: Reg, b: Reg) -> Reg:
        return self.sub(total, self.multiply(a, b))

    def add_shifted(self, a: Reg, b: Reg, bits: int) -> Reg:
        """a + (b >> bits), with b signed."""
        return self.add(a, self.shift_right(b, bits))

    def sub_shifted(self, a: Reg, b: Reg, bits: int) -> Reg:
        """a - (b >> bits), with b signed."""
        return self.sub(a, self.shift_right(b, bits))

    def reflect(self, centre: Reg, a: Reg) -> Reg:
        """2 * centre - a."""
        return self.sub(self.add(centre, centre), a)

    def low_bits(self, a: Reg, bits: int, signed: bool) -> Reg:
        """The low bits of a, sign- or zero-extended."""
        return self.shift_right(self.shift_left(a, 32 - bits), 32 - bits, signed)
