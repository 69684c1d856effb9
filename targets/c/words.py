"""Word arithmetic in C, on uint32_t alone.

There is no 64-bit product: on some cores it is a library call, or takes a data-dependent time.
"""

from __future__ import annotations

from nttgen.generator.ir.code import Reg
from nttgen.generator.ir.words import Forms, Words

# Each form's expression, and how tightly it binds. The functions are those of the template.
EXPRESSIONS = {
    "add": ("{} + {}", 1),
    "sub": ("{} - {}", 1),
    "multiply": ("multiply({}, {})", 3),
    "and": ("{} & {}", 0),
    "or": ("{} | {}", 0),
    "xor": ("{} ^ {}", 0),
    "shift_left": ("shift_left({}, {})", 3),
    "shift_right": ("shift_right({}, {})", 3),
    "shift_right_signed": ("shift_right_signed({}, {})", 3),
    "extend_sign": ("extend_sign({}, {})", 3),
    "if_negative": ("if_negative({}, {})", 3),
}


class CWords(Words):
    forms = Forms(
        "add", "sub", "multiply", "and", "xor", "shift_left", "shift_right", "shift_right_signed"
    )
    pairs_halfwords = False
    access_bytes = 0

    def adding(self, number: int) -> tuple[str, int] | None:
        return "add" if number > 0 else "sub", abs(number) % (1 << 32)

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
