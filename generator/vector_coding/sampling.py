"""Binomial noise, and rejection sampling."""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple

from nttgen.generator.ir.code import Body, LoopNest, Pointer, Reg
from nttgen.generator.ir.fields import Packed
from nttgen.generator.ir.target import Target
from nttgen.generator.symmetric.sampling.small import HALF_BITS, coefficient_of, half_limit
from nttgen.generator.vector_coding.walk import Walk


class Uniform(NamedTuple):
    """One stream of the uniform sampler."""

    group: int  # coefficients that it must give
    bits: int  # of a candidate
    candidates: int  # that are made at a time; they nearly always suffice

    @property
    def size(self) -> int:
        return self.candidates * self.bits // 8


def noise(target: Target, eta: int, count: int, adds: bool = False) -> LoopNest:
    """`void noise(int16_t *a, const uint8_t *bits)`: eta bits' ones, less the next eta's."""
    walk = Walk(target, 2, count)
    words = walk.words

    def part(x: Reg, shift: int, mask: int) -> Reg:
        return words.bit_and(words.shift_right(x, shift, False), walk.number(mask, hex(mask)))

    for k in walk.registers:
        x = walk.read(1, 2 * eta, k)
        if eta == 8:
            x = words.sub(x, part(x, 1, 0x5555))
            x = words.add(part(x, 0, 0x3333), part(x, 2, 0x3333))
            x = part(words.add(x, words.shift_right(x, 4, False)), 0, 0x0F0F)
        else:
            x = reduce(words.add, (part(x, bit, 1 | 1 << eta) for bit in range(eta)))
        x = words.sub(part(x, 0, (1 << eta) - 1), words.shift_right(x, eta, False))
        walk.store(0, k, words.add(x, walk.load(0, k)) if adds else x)
    return walk.nest(f"{'Add' if adds else 'Sample'} binomial noise in [-{eta}, {eta}]")


def accept(
    target: Target, uniform: Uniform, limit: int, scale: tuple[int, int] | None = None
) -> LoopNest:
    """`T *accept(T *out, const uint8_t *fields)`, which gives the end of what it stores.

    It keeps the candidates below `limit`: the fields, less any bits above the limit's. `scale` is a
    factor and the modulus q, for fields of 16 bits; results are then in [0, q).
    """
    assert target.fields
    bits, kind = uniform.bits, target.vectors[2 if uniform.bits <= 16 else 4]
    body = Body((uniform.candidates // kind.most_lanes,))
    words = kind(body)
    fields, packed = target.fields(words), Packed(Pointer(1), bits, words.lanes * bits // 8)
    out = body.carry(body.argument(0))
    x = fields.read(packed, 0, (limit - 1).bit_length())
    if scale:
        factor, q = scale
        sign, modulus = words.constant(1 << 15, "sign"), words.constant(q, "q")
        kept = fields.less(words.xor(x, sign), words.constant(limit ^ 1 << 15, "limit ^ sign"))
        # Shoup's product: its quotient is at most one too small.
        quotient = words.high_unsigned(x, words.constant((factor << 16) // q, "factor / q"))
        x = words.multiply(x, words.constant(factor, "factor")) if factor != 1 else x
        x = words.sub(words.sub(x, modulus), words.multiply(quotient, modulus))
        x = words.add(x, words.if_negative(x, modulus))
    else:
        kept = fields.less(x, words.constant(limit, "limit"))
    out.following = fields.append(out, x, kept)
    steps: dict[Pointer, tuple[int, ...]] = {packed.pointer: (packed.size,)}
    return LoopNest(body, steps, f"Keep the candidates below {limit}", result=out)


def accept_small(target: Target, eta: int, count: int) -> LoopNest:
    """`int32_t *accept(int32_t *out, const uint8_t *halves)`: ML-DSA's secrets, in one pass."""
    walk = Walk(target, 4, count)
    out = walk.body.carry(walk.body.argument(0))
    end: Reg = out
    for k in walk.registers:
        half = walk.read(1, HALF_BITS, k)
        kept = walk.fields.less(half, walk.number(half_limit(eta), "limit"))
        end = walk.fields.append(end, coefficient_of(walk.words, walk.number, half, eta), kept)
    out.following = end
    return walk.nest(f"Sample from -{eta} to {eta}", out)


def mark_below(target: Target, bits: int, limit: int, count: int) -> LoopNest:
    """`void mark(uint8_t *marks, const uint8_t *fields)`: a bit for each, set if it is below.

    Where candidates are secret, the C declares these bits public before `keep_marked` reads them.
    """
    walk = Walk(target, 2, count)
    for k in walk.registers:
        walk.write_signs(0, k, walk.words.sub(walk.read(1, bits, k), walk.number(limit, "limit")))
    return walk.nest(f"Mark the candidates below {limit}")


def keep_marked(target: Target, bits: int, count: int) -> LoopNest:
    """`int16_t *keep(int16_t *out, const uint8_t *fields, const uint8_t *marks)`."""
    walk = Walk(target, 2, count)
    out = walk.body.carry(walk.body.argument(0))
    end: Reg = out
    for k in walk.registers:
        kept = walk.fields.less(walk.number(0), walk.read(2, 1, k))
        end = walk.fields.append(end, walk.read(1, bits, k), kept)
    out.following = end
    return walk.nest("Keep the marked candidates", out)
