"""Xor, and-not and rotation of words that may be held rotated or complemented.

A core with a barrel shifter never rotates: the next instruction that reads the word does it. A
core without and-not holds some words complemented, so that `and` or `or` serves.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from nttgen.generator.ir.code import Reg
from nttgen.generator.ir.program import Program

# Whether b, c and the result of ~b & c are held complemented.
Polarities = tuple[bool, bool, bool]


class Word(NamedTuple):
    """The value of `register`, rotated left by `turn` bits and complemented if `inverted`."""

    register: Reg
    turn: int = 0
    inverted: bool = False


class Logic(ABC):
    add_form: ClassVar[str]
    xor_form: ClassVar[str]
    and_not_forms: ClassVar[Mapping[Polarities, str]]  # each takes c, then b
    overwrites: ClassVar[bool] = False  # results replace the first operand
    defers_rotations: ClassVar[bool] = False
    rounds_a_loop: ClassVar[int] = 4  # of Keccak on 64-bit lanes; more save moves at the loop's end
    merges_stores: ClassVar[bool] = False  # adjacent words are stored by one instruction

    def __init__(self, program: Program, bits: int = 32) -> None:
        self.program = program
        self.body = program.body
        self.bits = bits

    @abstractmethod
    def _rotated(self, register: Reg, distance: int) -> Reg:
        """A left rotation by 1 to `bits` - 1."""

    @abstractmethod
    def _complemented(self, register: Reg) -> Reg: ...

    def combine(self, form: str, a: Word, b: Word) -> Reg:
        """An instruction on two words, with its result held at the turn of `a`."""
        return self.body.op(form, a.register, self.held(b, a.turn, b.inverted).register)

    def next_entry(self, pointer: Reg) -> tuple[Reg, Reg]:
        """In a direct program: a word of the table, and the pointer past it."""
        raise NotImplementedError

    def test(self, register: Reg, mask: int) -> None:
        """In a direct program that does not slide: the loop goes on if these bits are not all 0."""
        raise NotImplementedError

    def xor_shifted(self, a: Word, register: Reg, distance: int, turn: int) -> Word:
        """In a direct program: xor with a register, shifted left or right and held at `turn`."""
        raise NotImplementedError

    def add(self, a: Word, b: Word) -> Word:
        """The sum modulo 2^32."""
        return Word(self.combine(self.add_form, self.held(a), b))

    def xor(self, a: Word, b: Word) -> Word:
        return Word(self.combine(self.xor_form, a, b), a.turn, a.inverted != b.inverted)

    def and_not(self, b: Word, c: Word, inverted: bool) -> Word:
        """~b & c. The three polarities must be among `and_not_forms`."""
        form = self.and_not_forms[b.inverted, c.inverted, inverted]
        return Word(self.combine(form, c, b), c.turn, inverted)

    def rotate(self, a: Word, distance: int) -> Word:
        return self.held(a._replace(turn=(a.turn + distance) % self.bits), 0, a.inverted)

    def held(self, a: Word, turn: int = 0, inverted: bool = False) -> Word:
        """The same value, held as asked."""
        register = a.register
        if a.turn != turn:
            register = self._rotated(register, (a.turn - turn) % self.bits)
        if a.inverted != inverted:
            register = self._complemented(register)
        return Word(register, turn, inverted)
