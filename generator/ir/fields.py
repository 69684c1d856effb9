"""Moves between the lanes of vector registers and packed fields, as each target spells them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from nttgen.generator.ir.code import Constant, Pointer, Reg
from nttgen.generator.ir.vector import VectorWords


@dataclass(eq=False, slots=True)
class Lookup(Constant):
    """The address of a table, whose last axis holds it all, for an index found at run time."""


class Packed(NamedTuple):
    """Fields of `bits`, lowest bit first. Nothing is touched beyond the first `size` bytes."""

    pointer: Pointer
    bits: int
    size: int


class VectorFields(ABC):
    def __init__(self, words: VectorWords) -> None:
        self.words, self.body = words, words.body

    @abstractmethod
    def read(self, packed: Packed, number: int, bits: int = 0) -> Reg:
        """That register's share of the fields, one to a lane; with `bits`, so many of each."""

    @abstractmethod
    def write(self, packed: Packed, number: int, fields: Reg) -> None:
        """Each is below 2^bits. Registers go in order, as one may spill into the next's place."""

    @abstractmethod
    def less(self, a: Reg, b: Reg) -> Reg:
        """-1 where a < b, otherwise 0."""

    @abstractmethod
    def either(self, a: Reg, b: Reg) -> Reg:
        """The bits of both."""

    @abstractmethod
    def write_signs(self, packed: Packed, number: int, a: Reg) -> None:
        """Fields of one bit, which is 1 where the lane is negative."""

    @abstractmethod
    def add_ones(self, total: Reg, word: Reg) -> Reg:
        """Plus the number of bits that are set; in the general registers."""

    @abstractmethod
    def append(self, out: Reg, values: Reg, kept: Reg) -> Reg:
        """Stores at the address `out` the lanes where `kept` is -1, and gives their end.

        It may overwrite as many lanes as a register has. `kept` steers addresses: it is public.
        """
