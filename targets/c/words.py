"""Word arithmetic in C, on uint32_t alone.

There is no 64-bit product: on some cores it is a library call, or takes a data-dependent time.
"""

from __future__ import annotations

from nttgen.generator.backend.code import Reg
from nttgen.generator.words import Words

# Each form's expression, and how tightly it binds. The functions are those of the template.
EXPRESSIONS = {
    "add": ("{} + {}", 1),
    "sub": ("{} - {}", 1),
    "multiply": ("multiply({}, {})", 3),
    "and": ("{} & {}", 0),
    "shift_left": ("shift_left({}, {})", 3),
    "shift_right": ("shift_right({}, {})", 3),
    "shift_right_signed": ("shift_right_signed({}, {})", 3),
    "extend_sign": ("extend_sign({}, {})", 3),
    "if_negative": ("if_negative({}, {})", 3),
}


class CWords(Words):
    access_bytes = 0

    def add(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("add", a, b)

    def sub(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("sub", a, b)

    def multiply(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("multiply", a, b)

    def bit_and(self, a: Reg, b: Reg) -> Reg:
        return self.body.op("and", a, b)

    def shift_left(self, a: Reg, bits: int) -> Reg:
        return self.body.op("shift_left", a, bits) if bits else a

    def shift_right(self, a: Reg, bits: int, signed: bool = True) -> Reg:
        return self.body.op("shift_right" + "_signed" * signed, a, bits) if bits else a

    def add_number(self, a: Reg, number: int) -> Reg:
        if number == 0:
            return a
        return self.body.op("add" if number > 0 else "sub", a, abs(number) % (1 << 32))

    def low_bits(self, a: Reg, bits: int, signed: bool) -> Reg:
        if bits == 32:
            return a
        if signed:
            return self.body.op("extend_sign", a, bits)
        return self.body.op("and", a, (1 << bits) - 1)

    def if_negative(self, a: Reg, value: Reg) -> Reg:
        return self.body.op("if_negative", a, value)

    def address(self, base: Reg, offset: Reg) -> Reg:
        return self.body.op("address", base, offset)
