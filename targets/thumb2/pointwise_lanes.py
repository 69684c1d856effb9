"""Signed halfwords in the Cortex-M4's registers: how pointwise kernels pack and multiply them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nttgen.generator.contract import HALFWORD, WORD, Range
from nttgen.generator.ir.code import Pointer, Reg
from nttgen.generator.ir.modular import centred
from nttgen.generator.pointwise.sums import with_room
from nttgen.generator.pointwise.task import Loop
from nttgen.generator.reductions.montgomery import montgomery_form, over_q
from nttgen.generator.reductions.step import Bounded, Known, require

BOTTOM, TOP = "b", "t"


@dataclass(eq=False)
class Lane:
    """A signed halfword, and the register that took it last."""

    reg: Reg
    half: str
    range: Range


class LaneProduct(NamedTuple):
    a: Lane
    b: Lane
    sign: int = 1

    @property
    def range(self) -> Range:
        return self.a.range.times(self.b.range).scaled(self.sign)


class Multiplication(NamedTuple):
    """One instruction's worth of terms."""

    forms: tuple[str, str, str]  # alone, added to a word, and added to two words
    operands: tuple[Reg, Reg]
    range: Range


class Lanes:
    """Loads, packs and multiplies lanes in one loop."""

    def __init__(self, loop: Loop) -> None:
        self.loop, self.body, self.scaler, self.q = loop, loop.body, loop.scaler, loop.scaler.q
        self.context = loop.scaler.context
        self._loaded: dict[tuple[Pointer, int], Lane] = {}
        self._pairs: dict[tuple[Lane, Lane], Reg] = {}  # bottom lane first

    def read(self, pointer: Pointer, offset: int) -> Lane:
        inputs = self.loop.task.inputs
        if (pointer, offset) in self._loaded:
            pass
        elif self.loop.is_contiguous:
            start = offset & ~3
            word = self.body.load(pointer, start, 4)
            bottom, top = Lane(word, BOTTOM, inputs), Lane(word, TOP, inputs)
            self._loaded |= {(pointer, start): bottom, (pointer, start + 2): top}
            self._pairs[bottom, top] = word
        else:
            self._loaded[pointer, offset] = Lane(self.body.load(pointer, offset, 2), BOTTOM, inputs)
        return self._loaded[pointer, offset]

    def pack(self, x: Lane, y: Lane) -> tuple[Reg, bool]:
        """A register that holds both, and whether x is its top lane."""
        if (x, y) not in self._pairs and (y, x) not in self._pairs:
            bottom, top = (y, x) if (x.half, y.half) == (TOP, BOTTOM) else (x, y)
            if bottom.half != top.half:
                reg = self.body.op("pkhbt", bottom.reg, top.reg)
            elif top.half == BOTTOM:
                reg = self.body.op("pkhbt_lsl", bottom.reg, top.reg, 16)
            else:
                reg = self.body.op("pkhtb_asr", top.reg, bottom.reg, 16)
            self._join(bottom, top, reg)
        return (self._pairs[x, y], False) if (x, y) in self._pairs else (self._pairs[y, x], True)

    def _join(self, bottom: Lane, top: Lane, reg: Reg) -> None:
        self._pairs[bottom, top] = bottom.reg = top.reg = reg
        bottom.half, top.half = BOTTOM, TOP

    def products(self, groups: Sequence[Sequence[LaneProduct]]) -> Iterator[Multiplication]:
        """Of a group of two terms, the first is added."""
        for first, *rest in groups:
            if rest and WORD.holds(first.range.plus(rest[0].range)):
                a, a_crossed = self.pack(first.a, rest[0].a)
                b, b_crossed = self.pack(first.b, rest[0].b)
                require(rest[0].sign > 0 or not a_crossed)
                sign, x = "a" if rest[0].sign > 0 else "s", "x" * (a_crossed != b_crossed)
                forms = (f"smu{sign}d{x}", f"sml{sign}d{x}", f"sml{sign}ld{x}")
                yield Multiplication(forms, (a, b), first.range.plus(rest[0].range))
                continue
            for term in (first, *rest):
                require(term.sign > 0)
                halves = term.a.half + term.b.half
                forms = ("smul" + halves, "smla" + halves, "smlal" + halves)
                yield Multiplication(forms, (term.a.reg, term.b.reg), term.range)

    def add(self, total: Bounded | None, product: Multiplication) -> Bounded:
        if total is None:
            return Bounded(self.body.op(product.forms[0], *product.operands), product.range)
        total = with_room(self.scaler, total, product.range)
        reg = self.body.op(product.forms[1], *product.operands, total.reg)
        return Bounded(reg, total.range.plus(product.range))

    def residue(self, terms: Sequence[tuple[Lane, Known]], window: int) -> Lane:
        """The sum of lanes times known residues, as one of the q numbers from `window` on.

        It is Plantard's reduction: the low half of the products is the top half of sum / q.
        """
        self.scaler.uses("plantard")
        q, context = self.q, self.context
        moved = window + q // 2  # from the centred window, which a signed lane gives
        turn = (moved << 16) // q
        fraction = context.known(-turn, "window") if moved else None
        noise = Range(0, 0)  # the low half of that lane times q, scaled by 2^16
        with self.loop.words.reducing():
            for lane, w in terms:
                estimate, error = context.fraction(centred(w, q), 32)
                operands = (context.known(estimate, "w * 2^32 / q"), lane.reg)
                if fraction is None:
                    fraction = self.body.op("smulw" + lane.half, *operands)
                else:
                    fraction = self.body.op("smlaw" + lane.half, *operands, fraction)
                noise = noise.minus(lane.range.times(error)).minus(Range(0, q * 0xFFFF))
            noise = noise.divided(16)
            require(noise.hi - noise.lo < 1 << 16, "the fraction is too coarse")
            # The least bias gives the result that stays nearest to the window.
            bias = turn * q - noise.lo
            top = HALFWORD.scaled(q).shifted(bias)
            require(WORD.holds(top))
            assert fraction is not None
            bias_reg = context.known(bias, "rounding")
            reg = self.body.op("smlabb", fraction, context.modulus, bias_reg)
        return Lane(reg, TOP, Range(top.lo >> 16, top.hi >> 16))

    def twist_in_place(self, bottom: Lane, top: Lane, w: Known) -> Lane:
        """Multiply the top lane of a pair by w in two instructions, leaving the bottom one there.

        Barrett's product x * v - q * floor(x * v / q) is wanted modulo 2^16 only. For the v that is
        w modulo q and 1 modulo 2^16, x * v is x itself, which the lane already holds.
        """
        self.scaler.uses("barrett")
        q, context = self.q, self.context
        error = montgomery_form(w, q, 16)
        inverse = over_q(1, q, 32)
        estimate = context.known((error - (1 << 16)) * inverse, "(w * 2^16 - 2^16) / q mod 2^32")
        reached = top.range.times(context.spread(error)).minus(Range(0, q * 0xFFFF)).divided(16)
        require(HALFWORD.holds(reached) and self._pairs.get((bottom, top)) is top.reg)
        with self.loop.words.reducing():
            quotient = self.body.op("smulwt", estimate, top.reg)
            reg = self.body.op("mla", quotient, context.known(q << 16, "q << 16"), top.reg)
        twisted = Lane(reg, TOP, reached)
        self._join(bottom, twisted, reg)
        return twisted
