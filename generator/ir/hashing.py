"""What Keccak and ChaCha20 ask of a target with vectors."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from nttgen.generator.ir.code import Body, Pointer, Reg, Values


class HashWords(ABC):
    """Registers of `lanes` words, each of `bits`."""

    lanes: ClassVar[int]
    bits: ClassVar[int]

    def __init__(self, body: Body) -> None:
        self.body, self.size = body, self.lanes * self.bits // 8

    @abstractmethod
    def constant(self, values: Values, name: str) -> Reg:
        """A word for each iteration, in every lane."""

    @abstractmethod
    def xor(self, a: Reg, b: Reg) -> Reg: ...

    @abstractmethod
    def and_not(self, a: Reg, b: Reg) -> Reg:
        """~a & b."""

    @abstractmethod
    def add(self, a: Reg, b: Reg) -> Reg: ...

    @abstractmethod
    def rotate(self, a: Reg, distance: int) -> Reg:
        """Each word, to the left."""

    # Only words of 32 bits offer the rest, for rows of four.

    def turn(self, a: Reg, distance: int) -> Reg:
        """In each row, lane i takes the word of lane i + distance."""
        raise NotImplementedError

    def load_rows(self, pointer: Pointer, offsets: Sequence[int]) -> Reg:
        raise NotImplementedError

    def store_rows(self, pointer: Pointer, offsets: Sequence[int], rows: Reg) -> None:
        raise NotImplementedError
