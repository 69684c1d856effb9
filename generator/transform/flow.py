"""One iteration of a pass as a list of steps on numbered values, whatever the arithmetic."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import Literal

import numpy as np

from nttgen.generator.ir.code import Values
from nttgen.generator.ir.vector import Shuffle
from nttgen.generator.reductions.arithmetic import Outlook, Twiddle
from nttgen.generator.transform.network import GENTLEMAN_SANDE, Layer
from nttgen.generator.transform.span import Span

# butterfly: a + b and a - b.  Within a register, of its lanes x and y: `cross` gives x + y and
# y - x, and `cross-back` x - y and x + y.  product: the sum of its inputs times their twiddles.
Action = Literal[
    "load", "store", "product", "butterfly", "add", "sub", "cross", "cross-back", "shuffle"
]

Weighted = tuple[int, Twiddle]
Butterfly = tuple[int, tuple[int, ...]]  # a layer of the span, and the slots that it combines


@dataclass(frozen=True, slots=True)
class FlowOp:
    action: Action
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    layer: int
    twiddles: tuple[Twiddle, ...] = ()
    slot: int = 0
    shuffle: Shuffle | None = None


@dataclass(frozen=True)
class FlowOptions:
    """Choices that change the steps, and not what they compute."""

    # Where three or four twiddles surround a butterfly, make each of its outputs one sum of two
    # products: that saves a reduction and both additions, for one more multiplication.
    fused: bool = False
    # Finish this many layers on each group of slots before the next; 0 goes layer by layer.
    tile: int = 0
    # Multiply twice where a twiddle is a fixed multiple of one that the table already holds.
    computed: bool = False
    # Where the twiddles round a butterfly are 1 and i on both sides, but for a factor each, two
    # products do for three, with two more additions (Winograd).
    folded: bool = False
    depth_first: bool = False


def build_flow(span: Span, options: FlowOptions) -> list[FlowOp]:
    steps = FlowBuilder(span, options).build()
    return depth_first(steps) if options.depth_first else steps


def twiddles_of(steps: Sequence[FlowOp]) -> list[Values]:
    """The distinct ones, lane by lane."""
    distinct = {id(w): w for step in steps for w in step.twiddles}.values()
    lanes = (w.values[..., k] for w in distinct for k, is_one in enumerate(w.ones) if not is_one)
    return [*{column.tobytes(): column for column in lanes}.values()]


def outlooks(steps: Sequence[FlowOp], reduced: frozenset[int]) -> list[Outlook]:
    """For each step, when those values are reduced."""
    multiplied, stored = set(reduced), {s.inputs[0] for s in steps if s.action == "store"}
    for step in reversed(steps):
        if step.action == "product" or not multiplied.isdisjoint(step.outputs):
            multiplied.update(step.inputs)
    plain: set[int] = set()
    meeting: set[int] = set()
    for step in steps:
        if step.action not in ("product", "store") and plain.issuperset(step.inputs):
            plain.update(set(step.outputs) - reduced)
            meeting.update(step.inputs)
    loads = {step.outputs[0] for step in steps if step.action == "load"}
    for step in steps:  # two loads that meet once, and are then multiplied, may as well be apart
        lone = meeting.isdisjoint(step.outputs) and multiplied.issuperset(step.outputs)
        if lone and loads.issuperset(step.inputs):
            meeting.difference_update(step.inputs)
    return [
        Outlook(
            multiplied.isdisjoint(step.outputs)
            and (step.action != "product" or stored.isdisjoint(step.outputs)),
            not meeting.isdisjoint(step.outputs),
        )
        for step in steps
    ]


def depth_first(steps: Sequence[FlowOp]) -> list[FlowOp]:
    """Each butterfly's second operand is finished before its first is begun."""
    makers = {value: step for step in steps for value in step.outputs}
    made: set[int] = set()
    done: dict[int, FlowOp] = {}

    def run(step: FlowOp) -> None:
        for value in reversed(step.inputs):
            if value not in made:
                run(makers[value])
        if id(step) not in done:
            done[id(step)] = step
            made.update(step.outputs)
            for user in steps:
                if user.action in ("product", "store") and made.issuperset(user.inputs):
                    run(user)

    for step in steps:
        if step.action == "store":
            run(step)
    return list(done.values())


def _butterflies(span: Span, layers: range, slots: list[int]) -> Iterator[Butterfly]:
    for index in layers:
        layer = span.layers[index]
        for slot in slots:
            if not layer.stride:
                yield index, (slot,)
            elif slot // layer.stride % layer.radix == 0:
                yield index, tuple(slot + k * layer.stride for k in range(layer.radix))


def _tiled(span: Span, tile: int) -> Iterator[Butterfly]:
    for layers in (range(tile), range(tile, len(span.layers))):
        spanning = [span.layers[index] for index in layers if span.layers[index].stride]
        gap = min((layer.stride for layer in spanning), default=1)
        size = prod(layer.radix for layer in spanning)
        for first in range(len(span.offsets)):
            if first // gap % size == 0:
                yield from _butterflies(span, layers, [first + k * gap for k in range(size)])


def _fusable(span: Span, folding: bool) -> set[Butterfly]:
    chosen: set[Butterfly] = set()
    weighted = [[not twiddle.trivial for twiddle in diagonal] for diagonal in span.twiddles]
    for index, slots in _tiled(span, 0):
        around = sum(weighted[k][slot] for k in (index, index + 1) for slot in slots)
        if len(slots) != 2 or span.layers[index].shape not in ("radix-2", "flipped") or around < 3:
            continue
        if not folding or _folds(span, index, slots):
            chosen.add((index, slots))
            for slot in slots:
                weighted[index + 1][slot] = False
    return chosen


def _folds(span: Span, index: int, slots: tuple[int, ...]) -> bool:
    """Not in the last layer, where sums of products would need reducing."""
    q, signs = span.network.ring.q, []
    for diagonal in span.twiddles[index : index + 2]:
        x, y = (diagonal[slot].values for slot in slots)
        if ((x * x + y * y) % q).any():
            return False
        signs.append(y * pow(int(y.flat[0]), -1, q) % q == x * pow(int(x.flat[0]), -1, q) % q)
    return index < len(span.layers) - 1 and all(same.all() for same in signs)


class FlowBuilder:
    def __init__(self, span: Span, options: FlowOptions) -> None:
        self.span, self.options, self.q = span, options, span.network.ring.q
        self.steps: list[FlowOp] = []
        self.values = self.layer = 0
        self.one = Twiddle.of(np.ones((1,) * len(span.counts) + (span.lanes,), np.int64))
        self.tabled: list[Twiddle] = []

    def build(self) -> list[FlowOp]:
        span = self.span
        folded = self.options.folded
        fused = _fusable(span, folded) if self.options.fused or folded else set()
        awaited = {(index, slot) for index, slots in fused for slot in slots}
        # Multiplying as the butterfly's own kind does keeps the uses of one twiddle together.
        early = span.network.kind == GENTLEMAN_SANDE
        held: dict[int, Weighted] = {}
        for index, slots in _tiled(span, self.options.tile):
            self.layer, layer = index, span.layers[index]
            if index == 0:
                for slot in slots:
                    held[slot] = self.emit("load", slot=slot)[0], span.twiddles[0][slot]
            inputs = [held[slot] for slot in slots]
            after = [span.twiddles[index + 1][slot] for slot in slots]
            if (index, slots) in fused:
                outputs = (self.folded if folded else self.fused)(layer, inputs, after)
            else:
                outputs = self.plain(layer, inputs, after)
            for slot, term in zip(slots, outputs, strict=True):
                if index == len(span.layers) - 1:
                    self.emit("store", self.product(term), outputs=0, slot=slot)
                elif early and (index + 1, slot) not in awaited:
                    held[slot] = self.product(term), self.one
                else:
                    held[slot] = term
        return self.steps

    def emit(
        self,
        action: Action,
        *inputs: int,
        outputs: int = 1,
        twiddles: tuple[Twiddle, ...] = (),
        slot: int = 0,
        shuffle: Shuffle | None = None,
    ) -> tuple[int, ...]:
        made = tuple(range(self.values, self.values + outputs))
        self.values += outputs
        self.steps.append(FlowOp(action, inputs, made, self.layer, twiddles, slot, shuffle))
        return made

    def product(self, *terms: Weighted) -> int:
        values, twiddles = zip(*terms, strict=True)
        if len(terms) == 1 and twiddles[0].trivial:
            return terms[0][0]
        if len(terms) == 1 and self.options.computed:
            return self.computed_product(*terms[0])
        return self.emit("product", *values, twiddles=twiddles)[0]

    def computed_product(self, value: int, twiddle: Twiddle) -> int:
        rows = twiddle.values.reshape(-1, self.span.lanes)
        if (rows != rows[0]).any():
            for base in self.tabled:
                known = base.values.reshape(rows.shape)
                if not ((rows * known[0] - known * rows[0]) % self.q).any():
                    inverse = np.array([pow(int(w), -1, self.q) for w in known[0]])
                    ratio = self.one.times(rows[0] * inverse % self.q, self.q)
                    value, twiddle = self.product((value, ratio)), base
                    break
            else:
                self.tabled.append(twiddle)
        return self.emit("product", value, twiddles=(twiddle,))[0]

    def matrix(
        self, layer: Layer, inputs: list[Weighted], after: list[Twiddle]
    ) -> list[list[Twiddle]]:
        """What each output of a butterfly takes of each input, with the twiddles round it."""
        signs = ((1, 1), (-1, 1) if layer.shape == "flipped" else (1, -1))
        return [
            [
                twiddle.times(scale, self.q).times(sign, self.q)
                for (_, twiddle), sign in zip(inputs, row, strict=True)
            ]
            for row, scale in zip(signs, after, strict=True)
        ]

    def fused(self, layer: Layer, inputs: list[Weighted], after: list[Twiddle]) -> list[Weighted]:
        (x, _), (y, _) = inputs
        rows = self.matrix(layer, inputs, after)
        return [(self.product((x, a), (y, b)), self.one) for a, b in rows]

    def folded(self, layer: Layer, inputs: list[Weighted], after: list[Twiddle]) -> list[Weighted]:
        """The rows are (a, b) and ±(b, a)."""
        (a, b), (c, _) = ([w.values for w in row] for row in self.matrix(layer, inputs, after))
        halves = self.emit("butterfly", inputs[0][0], inputs[1][0], outputs=2)
        products = [
            self.product((value, Twiddle.of(twiddle * ((self.q + 1) // 2) % self.q)))
            for value, twiddle in zip(halves, (a + b, a - b), strict=True)
        ]
        ordered = products if (b == c).all() else products[::-1]
        return [(value, self.one) for value in self.emit("butterfly", *ordered, outputs=2)]

    def plain(self, layer: Layer, inputs: list[Weighted], after: list[Twiddle]) -> list[Weighted]:
        if not layer.stride:
            return [self.within_register(layer, inputs[0], after[0])]
        a, b, *rest = (self.product(term) for term in inputs)
        if layer.shape == "join":
            return self.join(layer.root, a, b, after)
        if layer.shape == "split":
            twisted = self.product((b, self.one.times(layer.root, self.q)))
            up, down = self.emit("butterfly", a, twisted, outputs=2)
            outputs = (up, *self.emit("add", down, b))
        elif layer.shape == "radix-3":
            outputs = self.radix_3(layer.root, a, b, rest[0])
        elif layer.shape == "flipped":
            outputs = self.emit("butterfly", b, a, outputs=2)
        else:
            outputs = self.emit("butterfly", a, b, outputs=2)
        return list(zip(outputs, after, strict=True))

    def within_register(self, layer: Layer, term: Weighted, after: Twiddle) -> Weighted:
        value, twiddle = term
        negate_upper = np.array([1, -1])
        if layer.shape == "flipped":
            return self.emit("cross", self.product(term))[0], after
        if twiddle.ones[1]:
            return self.emit("cross", self.product(term))[0], after.times(negate_upper, self.q)
        negated = self.product((value, twiddle.times(negate_upper, self.q)))
        return self.emit("cross-back", negated)[0], after

    def radix_3(self, root: int, a: int, b: int, c: int) -> tuple[int, ...]:
        """One product is enough, since root^2 = -1 - root."""
        total, difference = self.emit("butterfly", b, c, outputs=2)
        twisted = self.product((difference, self.one.times(root, self.q)))
        without_c, without_b = self.emit("sub", a, c), self.emit("sub", a, b)
        return (
            *self.emit("add", a, total),
            *self.emit("add", *without_c, twisted),
            *self.emit("sub", *without_b, twisted),
        )

    def join(self, root: int, a: int, b: int, after: list[Twiddle]) -> list[Weighted]:
        ratio = pow(2 * root - 1, -1, self.q)
        total, difference = self.emit("butterfly", a, b, outputs=2)
        terms = (total, after[0]), (difference, after[0].times(-ratio, self.q))
        if self.options.fused:
            lower = self.product(*terms)
        else:
            (lower,) = self.emit("add", *map(self.product, terms))
        return [(lower, self.one), (difference, after[1].times(2 * ratio % self.q, self.q))]
