"""Passes on vector registers: which lanes meet in each layer, and the flow between the shuffles.

Layers whose stride fills a register pair whole registers. The others are reached by riffles, along
one route for the whole transform. A pass may end anywhere on it, and store the lanes as they are.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from math import gcd, lcm
from typing import Any, NamedTuple

import numpy as np

from nttgen.generator.composition import LAZY
from nttgen.generator.contract import HALFWORD, Range
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.code import Body, Values
from nttgen.generator.ir.riffle import Move, Riffle, rearranged, riffled
from nttgen.generator.ir.vector import Shuffle, VectorWords
from nttgen.generator.pointwise.arrangement import most_lanes, riffle_for, stored_order
from nttgen.generator.reductions.arithmetic import Arithmetic, Twiddle
from nttgen.generator.reductions.vector import VectorArithmetic, montgomery_result
from nttgen.generator.request import Request
from nttgen.generator.transform.flow import FlowBuilder, FlowOp, FlowOptions
from nttgen.generator.transform.lowering import Problem
from nttgen.generator.transform.network import COOLEY_TUKEY
from nttgen.generator.transform.plan import PassPlan
from nttgen.generator.transform.span import Span, as_loops


def with_lazy_products(request: Request) -> Request:
    """Lets products of 16 bits skip their last reduction, if a third of a lane holds them.

    Cooley-Tukey layers take so much at almost no cost, as they only add to what they are given.
    """
    ring, q, size = request.ring, request.ring.q, request.ring.q - 1
    pinned = request.input_range or request.transformed_range or request.inverse_input_range
    if pinned or request.contract != LAZY or request.optimize == "size":
        return request
    for _ in range(ring.layers):
        size += montgomery_result(Range.within(size * (q // 2)), q, 16).size
    products = montgomery_result(Range.within(ring.degree * size**2), q, 16)
    if not q <= products.size <= HALFWORD.hi // 3:
        return request
    free = request.butterfly == "auto" and not request.inverse_plan
    return replace(
        request, inverse_input_range=products, butterfly=COOLEY_TUKEY if free else request.butterfly
    )


class WholeTwiddle(Twiddle):
    """A product takes every lane of a register or none."""

    @classmethod
    def of(cls, values: Values) -> Twiddle:
        return cls(values, (bool((values == 1).all()),))


class Stage(NamedTuple):
    """How one layer runs."""

    lanes: int
    riffle: Riffle | None = None
    before: tuple[Move, ...] = ()
    after: tuple[Move, ...] = ()


@dataclass(frozen=True, eq=False)
class VectorProblem(Problem):
    _flows: dict[tuple[int, int], tuple[Span, list[FlowOp]]] = field(default_factory=dict)

    @property
    def words(self) -> type[VectorWords]:
        return self.target.vectors[self.network.ring.coefficient_bytes]

    @cached_property
    def stages(self) -> list[Stage]:
        layers, most = self.network.layers, most_lanes(self.request, self.words)
        stages = [Stage(gcd(layer.stride, most)) for layer in layers]
        shapes = [(layer.stride, layer.radix) for layer in layers]
        if riffle := riffle_for(self.network.ring.n, shapes, most, self.words):
            inner = [k for k, layer in enumerate(layers) if layer.stride % riffle.lanes]
            own = stored_order(self.request, self.words)
            ends = (riffle.home, own.arrangement if own else riffle.home)
            start, end = ends if self.forward else ends[::-1]
            legs = riffle.route(
                start, [riffle.depth_for(layers[k].stride) for k in inner], end
            ).legs
            for k, leg in zip(inner, legs, strict=False):
                stages[k] = Stage(riffle.lanes, riffle, leg, legs[-1] if k == inner[-1] else ())
        return stages

    @cached_property
    def places(self) -> list[Values]:
        """Before each layer, the place in the network of each stored coefficient."""
        own = None if self.forward else stored_order(self.request, self.words)

        def following(places: Values, stage: Stage) -> Values:
            moves = stage.before + stage.after
            return rearranged(places, stage.riffle, moves) if stage.riffle else places

        first = own.places if own else np.arange(self.network.ring.n)
        return list(accumulate(self.stages, following, initial=first))

    def shape(self, start: int, end: int) -> tuple[int, int, int]:
        """Of a pass: its lanes, its registers, and the coefficients from one to the next."""
        stages, layers = self.stages[start:end], self.network.layers[start:end]
        lanes, period = min(s.lanes for s in stages), max(k.stride * k.radix for k in layers)
        gap = min(layer.stride for layer in layers)
        if riffle := next((stage.riffle for stage in stages if stage.riffle), None):
            gap, period = lanes, lcm(period, lanes * riffle.registers)
        return lanes, period // gap, gap

    def flow(self, start: int, plan: PassPlan) -> tuple[Span, list[FlowOp]]:
        end = start + plan.layers
        if plan.fused or plan.tile:
            raise InfeasibleError("a vector pass is neither fused nor tiled")
        if (slots := self.shape(start, end)[1]) >= (capacity := self.target.backend.capacity):
            raise InfeasibleError(
                f"a pass of {plan.layers} layers keeps {slots} registers of coefficients at once, "
                f"and there are {capacity} vector registers in all"
            )
        if (start, end) not in self._flows:
            span, butterflies = self._cut(start, end)
            self._flows[start, end] = span, _Builder(span).flow(self.stages[start:end], butterflies)
        return self._flows[start, end]

    def arithmetic_for(self, plan: PassPlan, span: Span) -> Arithmetic[Any]:
        kind = self.strategies[plan.arithmetic]
        assert isinstance(kind, type) and issubclass(kind, VectorArithmetic)
        return kind(self.request, self.words(Body(span.counts), span.lanes), not plan.computed)

    def _cut(self, start: int, end: int) -> tuple[Span, list[list[list[int]]]]:
        """The span has two diagonals for each layer, before it and after. Also gives the slots of
        each layer's butterflies.
        """
        network, (lanes, slots, gap) = self.network, self.shape(start, end)
        ring, layers = network.ring, network.layers[start:end]
        rows = ring.degree if network.layout == "rows" and ring.blocks % (slots * gap) == 0 else 1
        shape = (rows, ring.n // (rows * slots * gap), slots, gap // lanes, 1, lanes)
        held = list(np.moveaxis(self.places[start].reshape(shape), 2, 0))
        own, ones = network.part(start, end).diagonals, np.ones(ring.n, np.int64)
        early, twiddles, butterflies = network.kind != COOLEY_TUKEY, [], []
        for k, (layer, stage) in enumerate(zip(layers, self.stages[start:end], strict=True)):
            held = riffled(held, stage.before, Shuffle.applied)
            before = ones if early and k else own[k]
            after = own[k + 1] if early or k == len(layers) - 1 else ones
            twiddles += [before[np.stack(held)], after[np.stack(held)]]
            slot_of = {int(places.flat[0]): slot for slot, places in enumerate(held)}
            firsts = (at for at in slot_of if at // layer.stride % layer.radix == 0)
            butterflies.append(
                [[slot_of[at + j * layer.stride] for j in range(layer.radix)] for at in firsts]
            )
            held = riffled(held, stage.after, Shuffle.applied)
        values, counts, steps = as_loops(
            np.stack(twiddles), [ring.n // rows, slots * gap, lanes, 0]
        )
        diagonals = tuple(tuple(map(WholeTwiddle.of, diagonal)) for diagonal in values)
        offsets = tuple(range(0, slots * gap, gap))
        return Span(network, lanes, layers, offsets, counts, tuple(steps), diagonals), butterflies


class _Builder(FlowBuilder):
    def __init__(self, span: Span) -> None:
        super().__init__(span, FlowOptions())
        self.one = WholeTwiddle.of(self.one.values)

    def flow(self, stages: list[Stage], butterflies: list[list[list[int]]]) -> list[FlowOp]:
        span = self.span
        held = [self.emit("load", slot=slot)[0] for slot in range(len(span.offsets))]
        for self.layer, stage in enumerate(stages):
            held = riffled(held, stage.before, self._shuffle)
            before, after = span.twiddles[2 * self.layer : 2 * self.layer + 2]
            for slots in butterflies[self.layer]:
                inputs = [(held[slot], before[slot]) for slot in slots]
                outputs = self.plain(span.layers[self.layer], inputs, [after[k] for k in slots])
                for slot, term in zip(slots, outputs, strict=True):
                    held[slot] = self.product(term)
            held = riffled(held, stage.after, self._shuffle)
        for slot, value in enumerate(held):
            self.emit("store", value, outputs=0, slot=slot)
        return self.steps

    def _shuffle(self, shuffle: Shuffle, a: int, b: int) -> tuple[int, ...]:
        return self.emit("shuffle", a, b, outputs=2, shuffle=shuffle)
