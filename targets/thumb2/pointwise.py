"""Pointwise kernels on the Cortex-M4's packed halfwords: two products an instruction."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

from nttgen.generator.backend.code import Pointer, Reg
from nttgen.generator.contract import Range
from nttgen.generator.pointwise.steps import (
    HALFWORD,
    WORD,
    Context,
    Known,
    Value,
    centred,
    divided,
    require,
)
from nttgen.generator.pointwise.sums import montgomery_range, signed_range, with_room
from nttgen.generator.pointwise.task import A, B, Draft, Loop, R, Task
from nttgen.targets.thumb2.words import DspWords

BOTTOM, TOP = "b", "t"


@dataclass(eq=False)
class Lane:
    """A signed halfword, and the register that took it last."""

    reg: Reg
    half: str
    range: Range


class Term(NamedTuple):
    a: Lane
    b: Lane
    sign: int = 1

    @property
    def range(self) -> Range:
        return signed_range(self.a.range.times(self.b.range), self.sign)


class Product(NamedTuple):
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

    def products(self, groups: Sequence[Sequence[Term]]) -> Iterator[Product]:
        """Of a group of two terms, the first is added."""
        for first, *rest in groups:
            if rest and WORD.holds(first.range.plus(rest[0].range)):
                a, a_crossed = self.pack(first.a, rest[0].a)
                b, b_crossed = self.pack(first.b, rest[0].b)
                require(rest[0].sign > 0 or not a_crossed)
                sign, x = "a" if rest[0].sign > 0 else "s", "x" * (a_crossed != b_crossed)
                forms = (f"smu{sign}d{x}", f"sml{sign}d{x}", f"sml{sign}ld{x}")
                yield Product(forms, (a, b), first.range.plus(rest[0].range))
                continue
            for term in (first, *rest):
                require(term.sign > 0)
                halves = term.a.half + term.b.half
                forms = ("smul" + halves, "smla" + halves, "smlal" + halves)
                yield Product(forms, (term.a.reg, term.b.reg), term.range)

    def add(self, total: Value | None, product: Product) -> Value:
        if total is None:
            return Value(self.body.op(product.forms[0], *product.operands), product.range)
        total = with_room(self.scaler, total, product.range)
        reg = self.body.op(product.forms[1], *product.operands, total.reg)
        return Value(reg, total.range.plus(product.range))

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
            noise = divided(noise, 16)
            require(noise.hi - noise.lo < 1 << 16, "the fraction is too coarse")
            # The least bias gives the result that stays nearest to the window.
            bias = turn * q - noise.lo
            top = HALFWORD.times(Range(q, q)).shifted(bias)
            require(WORD.holds(top) and fraction is not None)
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
        error = centred(w << 16, q)
        inverse = centred(pow(q, -1, 1 << 32), 1 << 32)
        estimate = context.known((error - (1 << 16)) * inverse, "(w * 2^16 - 2^16) / q mod 2^32")
        reached = divided(top.range.times(context.spread(error)).minus(Range(0, q * 0xFFFF)), 16)
        require(HALFWORD.holds(reached) and self._pairs.get((bottom, top)) is top.reg)
        with self.loop.words.reducing():
            quotient = self.body.op("smulwt", estimate, top.reg)
            reg = self.body.op("mla", quotient, context.known(q << 16, "q << 16"), top.reg)
        twisted = Lane(reg, TOP, reached)
        self._join(bottom, twisted, reg)
        return twisted


class _Block:
    """Rows of one block's product. Odd rows come first: their lanes of b are paired as loaded."""

    def __init__(self, lanes: Lanes, index: int, opposite: bool) -> None:
        self.lanes, self.loop, self.degree = lanes, lanes.loop, lanes.loop.degree
        self.offset = partial(self.loop.offset, index)
        self.root, self.sign = (self.loop.root(0), -1) if opposite else (self.loop.root(index), 1)
        # Lanes of a that share a word stay together.
        self._shift = index * self.degree % 2
        self.t = cache(self._t)

    def a(self, i: int) -> Lane:
        return self.lanes.read(A, self.offset(i))

    def b(self, j: int) -> Lane:
        return self.lanes.read(B, self.offset(j))

    def _t(self, j: int) -> Lane:
        if j >= 0:
            return self.b(j)
        twisted = self.b(j + self.degree)
        if self.degree == 2 and self.loop.is_contiguous and self.lanes.q < 26000:
            return self.lanes.twist_in_place(self.b(0), twisted, self.root)
        return self.lanes.residue([(twisted, self.root)], -(self.lanes.q // 2))

    def _products(self, indices: range, term: Callable[[int], Term]) -> Iterator[Product]:
        words = dict.fromkeys((i + self._shift) // 2 for i in indices)
        for word in words:
            group = [term(i) for i in indices if (i + self._shift) // 2 == word]
            yield from self.lanes.products([group])

    def _sum_so_far(self, k: int) -> Value | None:
        return self.loop.load(R, self.offset(k)) if self.loop.task.operation != "basemul" else None

    def twisting_operands(self, factor: int) -> None:
        """Twist b, and sum each row in a word."""
        scaler = self.loop.scaler
        for k in reversed(range(self.degree)):
            total = self._sum_so_far(k)
            if total and factor != 1:
                total = scaler.scale(total, pow(factor, -1, scaler.q), WORD)

            def term(i: int, k: int = k) -> Term:
                return Term(self.a(i), self.t(k - i), self.sign if i > k else 1)

            for product in self._products(range(self.degree), term):
                total = self.lanes.add(total, product)
            assert total
            self.loop.finish(self.offset(k), total, factor)

    def twisting_sums(self, factor: int) -> None:
        """Multiply the sum that wraps round by the root, in two words, and reduce once a row."""
        loop, scaler, degree = self.loop, self.loop.scaler, self.degree
        assert isinstance(loop.words, DspWords)
        scaler.uses_montgomery(32)
        weight = factor * pow(2, -32, scaler.q)
        for k in sorted(range(degree), key=lambda k: ((degree - 1 - k) % 2, -k)):

            def term(i: int, k: int = k) -> Term:
                return Term(self.a(i), self.b((k - i) % degree))

            wide = _Wide(self.lanes)
            if so_far := self._sum_so_far(k):
                wide.add_word(so_far, scaler.known(pow(weight, -1, scaler.q), "1 / factor"))
            if k < degree - 1:
                root = scaler.known(self.root, "root")
                for chunk in wide.chunks(self._products(range(k + 1, degree), term)):
                    wide.add_word(chunk, root)
            if wide.pair:
                for product in self._products(range(k + 1), term):
                    wide.add_product(product)
            else:
                first, *rest = wide.chunks(self._products(range(k + 1), term))
                if not rest:
                    loop.finish(self.offset(k), first, weight)
                    continue
                for chunk in (first, *rest):
                    wide.add_word(chunk, scaler.known(1, "one"))
            reg = loop.words.montgomery_of_pair(wide.pair[0], wide.pair[1], scaler.q)
            loop.finish(self.offset(k), Value(reg, montgomery_range(wide.range, scaler.q)), factor)


class _Wide:
    """A sum in two registers."""

    def __init__(self, lanes: Lanes) -> None:
        self.lanes, self.body = lanes, lanes.body
        self.pair: tuple[Reg, ...] = ()
        self.range = Range(0, 0)

    def chunks(self, products: Iterator[Product]) -> Iterator[Value]:
        """The products, summed into as few words as hold them."""
        total = None
        for product in products:
            if total and not WORD.holds(total.range.plus(product.range)):
                yield total
                total = None
            total = self.lanes.add(total, product)
        if total:
            yield total

    def add_word(self, x: Value, y: Value) -> None:
        self.pair = self.body.op_many(
            "smlal" if self.pair else "smull", 2, *self.pair, x.reg, y.reg
        )
        self.range = self.range.plus(x.range.times(y.range))

    def add_product(self, product: Product) -> None:
        self.pair = self.body.op_many(product.forms[2], 2, *self.pair, *product.operands)
        self.range = self.range.plus(product.range)


def _basemul(task: Task, wide: bool, last: int) -> Draft:
    ring = task.request.ring
    rows = task.request.order == "rows" and ring.degree > 1
    speed = task.request.optimize == "speed"
    shared = ring.degree == 2 and not wide and task.roots_alternate and speed
    group = 2 if shared or (ring.degree % 2 and not rows) else 1
    require(ring.blocks % group == 0)
    loop = Loop(task, group)
    lanes = Lanes(loop)
    for index in range(group):
        block = _Block(lanes, index, opposite=shared and index == 1)
        (block.twisting_sums if wide else block.twisting_operands)(last)
    name = "packed, sums in two words" if wide else "packed, sums in a word"
    return loop.draft(name, last * pow(2, -32 * wide, ring.q), packed=True)


def _linear(task: Task) -> Draft:
    loop, factor = Loop(task, 2), task.factor or 1
    lanes, inputs, outputs = Lanes(loop), task.inputs, task.outputs
    if task.operation == "reduce":
        sums = [[(lanes.read(R, offset), factor)] for offset in (0, 2)]
    else:
        sign = 1 if task.operation == "add" else -1
        sums = [[(lanes.read(A, at), factor), (lanes.read(B, at), sign * factor)] for at in (0, 2)]
        if HALFWORD.holds(reached := inputs.plus(signed_range(inputs, sign))):
            form = "sadd16" if sign > 0 else "ssub16"
            reg = loop.body.op(form, lanes.read(A, 0).reg, lanes.read(B, 0).reg)
            if factor == 1 and outputs.holds(reached):
                loop.store(0, Value(reg, reached), lanes=2)
                return loop.draft(f"{task.operation}, packed", packed=True)
            sums = [[(Lane(reg, half, reached), factor)] for half in (BOTTOM, TOP)]
    window = Context(loop.words, lanes.q, outputs).window
    bottom, top = (lanes.residue(terms, window) for terms in sums)
    require(outputs.holds(top.range))
    loop.store(0, Value(lanes.pack(bottom, top)[0], top.range), lanes=2)
    return loop.draft(f"{task.operation}, packed", factor, packed=True)


def packed_drafts(task: Task) -> Iterator[Callable[[], Draft]]:
    ring = task.request.ring
    if ring.coefficient_bytes != 2:
        return
    if not task.is_product:
        if ring.n % 2 == 0:
            yield partial(_linear, task)
        return
    factor = task.cheapest_factor(WORD.hi) if task.factor is None else task.factor
    yield partial(_basemul, task, False, centred(factor, ring.q))
    if ring.degree > 1:
        last = 1 if task.factor is None else centred(task.factor << 32, ring.q)
        yield partial(_basemul, task, True, last)
