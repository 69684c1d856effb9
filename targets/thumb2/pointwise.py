"""Pointwise kernels on the Cortex-M4's packed halfwords: two products an instruction."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, partial

from nttgen.generator.contract import HALFWORD, WORD, Range
from nttgen.generator.ir.code import Reg
from nttgen.generator.ir.modular import centred
from nttgen.generator.pointwise.task import A, B, Candidate, Loop, R, Task
from nttgen.generator.reductions.montgomery import montgomery_range
from nttgen.generator.reductions.step import Bounded, Context, require
from nttgen.targets.thumb2.pointwise_lanes import (
    BOTTOM,
    TOP,
    Lane,
    LaneProduct,
    Lanes,
    Multiplication,
)
from nttgen.targets.thumb2.words import DspWords


class _Block:
    """The rows of one block's product."""

    def __init__(self, lanes: Lanes, index: int, opposite: bool) -> None:
        self.lanes, self.loop, self.degree = lanes, lanes.loop, lanes.loop.degree
        self.offset = partial(self.loop.offset, index)
        self.root, self.sign = (self.loop.root(0), -1) if opposite else (self.loop.root(index), 1)
        # Lanes of a that share a word stay together.
        self._shift = index * self.degree % 2
        self.t = cache(self._t)

    def a(self, i: int, term: int) -> Lane:
        return self.lanes.read(A, self.offset(i, term))

    def b(self, j: int, term: int) -> Lane:
        return self.lanes.read(B, self.offset(j, term))

    def _t(self, j: int, term: int) -> Lane:
        if j >= 0:
            return self.b(j, term)
        twisted = self.b(j + self.degree, term)
        if self.degree == 2 and self.loop.is_contiguous and self.lanes.q < 26000:
            return self.lanes.twist_in_place(self.b(0, term), twisted, self.root)
        return self.lanes.residue([(twisted, self.root)], -(self.lanes.q // 2))

    def _products(
        self, indices: range, each: Callable[[int, int], LaneProduct]
    ) -> Iterator[Multiplication]:
        """For these indices of a, in every term of an inner product."""
        words = dict.fromkeys((i + self._shift) // 2 for i in indices)
        for term in range(self.loop.task.terms):
            for word in words:
                group = [each(i, term) for i in indices if (i + self._shift) // 2 == word]
                yield from self.lanes.products([group])

    def _sum_so_far(self, k: int) -> Bounded | None:
        return self.loop.load(R, self.offset(k)) if self.loop.task.operation != "basemul" else None

    def twisting_operands(self, factor: int) -> None:
        """Twist b, and sum each row in a word."""
        scaler = self.loop.scaler
        for k in reversed(range(self.degree)):
            total = self._sum_so_far(k)
            if total and factor != 1:
                total = scaler.scale(total, pow(factor, -1, scaler.q), WORD)

            def each(i: int, term: int, k: int = k) -> LaneProduct:
                return LaneProduct(self.a(i, term), self.t(k - i, term), self.sign if i > k else 1)

            for product in self._products(range(self.degree), each):
                total = self.lanes.add(total, product)
            assert total
            self.loop.finish(self.offset(k), total, factor)

    def twisting_sums(self, factor: int) -> None:
        """Multiply the sum that wraps round by the root, in two words, and reduce once a row."""
        loop, scaler, degree = self.loop, self.loop.scaler, self.degree
        assert isinstance(loop.words, DspWords)
        scaler.uses_montgomery(32)
        weight = centred(factor << 32, scaler.q)  # of each product in the wide sum
        # Odd rows come first: they take the lanes of b in pairs as loaded.
        for k in sorted(range(degree), key=lambda k: ((degree - 1 - k) % 2, -k)):

            def each(i: int, term: int, k: int = k) -> LaneProduct:
                return LaneProduct(self.a(i, term), self.b((k - i) % degree, term))

            wide = _Wide(self.lanes)
            if so_far := self._sum_so_far(k):
                wide.add_word(so_far, scaler.known(1 << 32, "2^32 mod q"))
            for chunk in wide.chunks(self._products(range(k + 1, degree), each)):
                wide.add_word(chunk, scaler.known(self.root * weight, "root"))
            direct = self._products(range(k + 1), each)
            if wide.pair and weight == 1:
                for product in direct:
                    wide.add_product(product)
            elif wide.pair:
                for chunk in wide.chunks(direct):
                    wide.add_word(chunk, scaler.known(weight, "factor * 2^32"))
            elif len(chunks := list(wide.chunks(direct))) == 1 and weight == 1:
                loop.finish(self.offset(k), chunks[0], factor)
                continue
            else:
                for chunk in chunks:
                    wide.add_word(chunk, scaler.known(weight, "factor * 2^32"))
            reg = loop.words.montgomery_of_pair(wide.pair[0], wide.pair[1], scaler.q)
            loop.finish(self.offset(k), Bounded(reg, montgomery_range(wide.range, scaler.q)), 1)


class _Wide:
    """A sum in two registers."""

    def __init__(self, lanes: Lanes) -> None:
        self.lanes, self.body = lanes, lanes.body
        self.pair: tuple[Reg, ...] = ()
        self.range = Range(0, 0)

    def chunks(self, products: Iterator[Multiplication]) -> Iterator[Bounded]:
        """The products, summed into as few words as hold them."""
        total = None
        for product in products:
            if total and not WORD.holds(total.range.plus(product.range)):
                yield total
                total = None
            total = self.lanes.add(total, product)
        if total:
            yield total

    def add_word(self, x: Bounded, y: Bounded) -> None:
        self.pair = self.body.op_many(
            "smlal" if self.pair else "smull", 2, *self.pair, x.reg, y.reg
        )
        self.range = self.range.plus(x.range.times(y.range))

    def add_product(self, product: Multiplication) -> None:
        self.pair = self.body.op_many(product.forms[2], 2, *self.pair, *product.operands)
        self.range = self.range.plus(product.range)


def _basemul(task: Task, wide: bool, factor: int) -> Candidate:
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
        (block.twisting_sums if wide else block.twisting_operands)(factor)
    name = "packed, sums in two words" if wide else "packed, sums in a word"
    return loop.candidate(name, factor, packed=True)


def _linear(task: Task) -> Candidate:
    loop, factor = Loop(task, 2), task.factor or 1
    lanes, inputs, outputs = Lanes(loop), task.inputs, task.outputs
    if task.operation == "reduce":
        sums = [[(lanes.read(R, offset), factor)] for offset in (0, 2)]
    else:
        sign = 1 if task.operation == "add" else -1
        sums = [[(lanes.read(A, at), factor), (lanes.read(B, at), sign * factor)] for at in (0, 2)]
        if HALFWORD.holds(reached := inputs.plus(inputs.scaled(sign))):
            form = "sadd16" if sign > 0 else "ssub16"
            reg = loop.body.op(form, lanes.read(A, 0).reg, lanes.read(B, 0).reg)
            if factor == 1 and outputs.holds(reached):
                loop.store(0, Bounded(reg, reached), lanes=2)
                return loop.candidate(f"{task.operation}, packed", packed=True)
            sums = [[(Lane(reg, half, reached), factor)] for half in (BOTTOM, TOP)]
    window = Context(loop.words, lanes.q, outputs).window
    bottom, top = (lanes.residue(terms, window) for terms in sums)
    require(outputs.holds(top.range))
    loop.store(0, Bounded(lanes.pack(bottom, top)[0], top.range), lanes=2)
    return loop.candidate(f"{task.operation}, packed", factor, packed=True)


def packed_candidates(task: Task) -> Iterator[Callable[[], Candidate]]:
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
        factor = pow(2, -32, ring.q) if task.factor is None else task.factor
        yield partial(_basemul, task, True, centred(factor, ring.q))
