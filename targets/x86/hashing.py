"""Keccak's lanes, one or four to a register, and ChaCha20's rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from nttgen.generator.ir.code import Body, Pointer, Reg, Values
from nttgen.generator.ir.hashing import HashWords
from nttgen.targets.x86.words import Avx2Words

_ROW_BYTES = 16


class Lane(HashWords):
    lanes, bits = 1, 64

    def constant(self, values: Values, name: str) -> Reg:
        return self.body.constant(values, name, self.size)

    def xor(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("xor", a, b)

    def and_not(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("andn", a, b)

    def add(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("add", a, b)

    def rotate(self, a: Reg, distance: int) -> Reg:
        return self.body.op("rorx", a, self.bits - distance)


class _Vector(HashWords):
    lanes = 4
    letter: ClassVar[str]  # of the lanes' width, in mnemonics
    tail: ClassVar[str]  # of the register's, in the names of forms

    def __init__(self, body: Body) -> None:
        super().__init__(body)
        self._constant = Avx2Words(body).constant

    def _op(self, form: str, *sources: Reg | int) -> Reg:
        return self.body.op(form + self.tail, *sources)

    def constant(self, values: Values, name: str) -> Reg:
        return self._constant(values[..., None], name, self.bits // 8)

    def xor(self, a: Reg, b: Reg) -> Reg:
        return self._op("vpxor", a, b)

    def and_not(self, a: Reg, b: Reg) -> Reg:
        return self._op("vpandn", a, b)

    def add(self, a: Reg, b: Reg) -> Reg:
        return self._op(f"vpadd{self.letter}", a, b)

    def rotate(self, a: Reg, distance: int) -> Reg:
        if distance % 8 == 0:
            order = np.roll(np.arange(16).reshape(-1, self.bits // 8), distance // 8, 1).ravel()
            return self._op("vpshufb", a, self._constant(order, f"rotation by {distance}", 1))
        # More ports add than shift.
        left = self.add(a, a) if distance == 1 else self._op(f"vpsll{self.letter}", a, distance)
        return self._op("vpor", left, self._op(f"vpsrl{self.letter}", a, self.bits - distance))


class FourLanes(_Vector):
    bits, letter, tail = 64, "q", ""


class Row(_Vector):
    bits, letter, tail = 32, "d", "_x"

    def turn(self, a: Reg, distance: int) -> Reg:
        return self._op("vpshufd", a, sum((i + distance) % 4 << 2 * i for i in range(4)))

    def load_rows(self, pointer: Pointer, offsets: Sequence[int]) -> Reg:
        first, *second = (self.body.load(pointer, offset, _ROW_BYTES) for offset in offsets)
        return self.body.op("vinserti128", first, *second, 1) if second else first

    def store_rows(self, pointer: Pointer, offsets: Sequence[int], rows: Reg) -> None:
        for half, offset in enumerate(offsets):
            row = self.body.op("vextracti128", rows, 1) if half else rows
            self.body.store(pointer, offset, _ROW_BYTES, row)


class TwoRows(Row):
    lanes, tail = 8, ""


HASH_WORDS = {(each.lanes, each.bits): each for each in (Lane, FourLanes, Row, TwoRows)}
