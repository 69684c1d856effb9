"""One pass, from its plan to a loop nest of instructions on virtual registers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from nttgen.generator.contract import Range, coefficient_range
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.ir.code import Body, LoopNest
from nttgen.generator.ir.target import Strategy, Target
from nttgen.generator.reductions.arithmetic import POLYNOMIAL, Arithmetic
from nttgen.generator.request import Request
from nttgen.generator.transform.flow import FlowOp, FlowOptions, build_flow, outlooks
from nttgen.generator.transform.network import GENTLEMAN_SANDE, Network, twisted
from nttgen.generator.transform.placement import Analysis, Placement, offset_windows
from nttgen.generator.transform.plan import PassPlan
from nttgen.generator.transform.span import Span, cut


@dataclass(frozen=True, eq=False)
class Problem:
    """A transform to compile, with its contract."""

    request: Request
    target: Target
    network: Network
    input_range: Range
    output_range: Range
    strategies: dict[str, Strategy]  # by name
    merge: tuple[int, ...] | None = None
    mirrored: bool = False  # walk the forward transform's tables backwards, to share them
    forward: bool = True

    def flow(self, start: int, plan: PassPlan) -> tuple[Span, list[FlowOp]]:
        kind = self.strategies[plan.arithmetic]
        twice = plan.computed and not (plan.derived and kind.scales_twiddles)
        options = FlowOptions(plan.fused, plan.tile, twice, plan.folded, kind.spread > 1)
        span = _span(self.network, start, plan.layers, plan.twisted, kind.lanes, self.mirrored)
        return span, _flow(span, options)

    def arithmetic(self, name: str, counts: tuple[int, ...]) -> Arithmetic[Any]:
        made: Arithmetic[Any] = self.strategies[name](self.request, self.target.words(Body(counts)))
        return made

    def arithmetic_for(self, plan: PassPlan, span: Span) -> Arithmetic[Any]:
        made = self.arithmetic(plan.arithmetic, span.counts)
        made.table.derived = plan.derived and made.derives
        made.table.computed = plan.derived and plan.computed
        if made.spread > 1 and any(not layer.stride for layer in span.layers):
            raise InfeasibleError(f"{made.name} has no butterfly between neighbours")
        return made


@lru_cache(maxsize=256)
def _span(
    network: Network, start: int, layers: int, twist: bool, lanes: int, mirrored: bool
) -> Span:
    part = network.part(start, start + layers)
    return cut(twisted(part) if twist else part, lanes, mirrored)


_flow = lru_cache(maxsize=1024)(build_flow)


@dataclass(frozen=True)
class Pass:
    nest: LoopNest
    output: Range
    bounds: tuple[int, ...]  # the largest size of a value after each layer


def lower(problem: Problem, start: int, plan: PassPlan, entry: Range) -> Pass:
    """The pass that begins at layer `start`, for stored values in `entry`."""
    span, steps = problem.flow(start, plan)
    arithmetic = problem.arithmetic_for(plan, span)
    q, allowed = arithmetic.q, arithmetic.stored
    if (
        problem.network.kind == GENTLEMAN_SANDE and arithmetic.offset
    ):  # it stores products, which have no offset
        allowed = coefficient_range(problem.network.ring)
    if start + plan.layers == len(problem.network.layers):
        allowed = arithmetic.storable(problem.output_range)

    limit = plan.limit or room(allowed, q, arithmetic.offset)
    centre = (entry.lo + entry.hi + q) // (2 * q) * q if arithmetic.offset else 0
    placement = Placement(steps, arithmetic, entry.shifted(-centre).size, limit)
    if arithmetic.planned:
        analysis = placement.solve()
    else:
        analysis = Analysis(placement, frozenset())
        allowed = Range(max(allowed.lo, -plan.limit), plan.limit) if plan.limit else allowed
    windows = (
        offset_windows(steps, analysis, arithmetic, centre, allowed) if arithmetic.offset else {}
    )

    stored, bounds = _emit(span, steps, arithmetic, entry, allowed, analysis.reduced, windows)
    if not allowed.holds(stored):
        raise InfeasibleError(f"values in {stored} cannot be brought into {allowed}")
    comment = _describe(start, plan, span, entry, stored, len(analysis.reduced))
    strides = {POLYNOMIAL: tuple(step * arithmetic.size for step in span.steps)}
    return Pass(LoopNest(arithmetic.body, strides, comment), stored, bounds)


def room(allowed: Range, q: int, offset: bool) -> int:
    """The largest size that fits the range, about zero or, with an offset, any multiple of q."""
    middle = (allowed.lo + allowed.hi) // 2 // q * q
    centres = (middle, middle + q) if offset else (0,)
    return max(min(centre - allowed.lo, allowed.hi - centre) for centre in centres)


def _emit(
    span: Span,
    steps: Sequence[FlowOp],
    arithmetic: Arithmetic[Any],
    entry: Range,
    allowed: Range,
    reduced: frozenset[int],
    windows: dict[int, Range],
) -> tuple[Range, tuple[int, ...]]:
    body = arithmetic.body
    values: dict[int, Any] = {}
    stored: list[Range] = []
    bounds = [0] * len(span.layers)
    neighbours, ahead = _neighbours(span, steps), None
    for step, outlook in zip(steps, outlooks(steps, reduced), strict=True):
        body.category, arithmetic.outlook = "arithmetic", outlook
        inputs = [values[number] for number in step.inputs]
        outputs: tuple[Any, ...] = ()
        match step.action:
            case "load" if step.slot in neighbours:
                first, ahead = arithmetic.load_neighbours(span.offsets[step.slot], entry)
                outputs = (first,)
            case "load" if step.slot - 1 in neighbours:
                outputs = (ahead,)
            case "load":
                outputs = (arithmetic.load(span.offsets[step.slot], entry),)
            case "store":
                stored.append(arithmetic.store(span.offsets[step.slot], inputs[0], allowed))
            case "product":
                outputs = (arithmetic.product(inputs, step.twiddles),)
            case "butterfly":
                outputs = arithmetic.butterfly(*inputs)
            case "add":
                outputs = (arithmetic.add(*inputs),)
            case "sub":
                outputs = (arithmetic.sub(*inputs),)
            case "shuffle" if step.shuffle:
                outputs = arithmetic.shuffle(step.shuffle, *inputs)
            case "cross" | "cross-back":
                outputs = (arithmetic.cross(inputs[0], back=step.action == "cross-back"),)
        body.category = "reductions"
        for number, value in zip(step.outputs, outputs, strict=True):
            bounds[step.layer] = max(bounds[step.layer], arithmetic.range_of(value).size)
            if number in reduced:
                value = arithmetic.reduce(value)
            values[number] = arithmetic.lift(value, windows[number]) if number in windows else value
    return Range.spanning(stored), tuple(bounds)


def _neighbours(span: Span, steps: Sequence[FlowOp]) -> set[int]:
    """The slots that share an aligned pair of coefficients, and a butterfly, with the next."""
    if span.lanes > 1 or span.layers[0].stride != 1 or any(step % 2 for step in span.steps):
        return set()
    return {
        first.slot
        for first, second, third in zip(steps, steps[1:], steps[2:], strict=False)
        if (first.action, second.action, third.action) == ("load", "load", "butterfly")
        and span.offsets[first.slot] % 2 == 0
        and span.offsets[second.slot] == span.offsets[first.slot] + 1
    }


def _describe(
    start: int, plan: PassPlan, span: Span, entry: Range, stored: Range, reductions: int
) -> str:
    end = start + plan.layers
    layers = f"Layers {start + 1}-{end}" if plan.layers > 1 else f"Layer {end}"
    notes = [f"{span.network.kind.title()} butterflies", f"{plan.arithmetic} arithmetic"]
    notes += ["two products to a reduction"] * plan.fused
    notes += ["some twiddles as multiples of others"] * plan.computed
    notes += ["twiddles derived from half their bytes"] * plan.derived
    notes += ["two products for three"] * plan.folded
    notes += ["twisted last"] * plan.twisted
    group = len(span.offsets) * span.lanes
    return (
        f"{layers}: {', '.join(notes)}.\n"
        f"Groups of {group} coefficients in {len(span.offsets)} registers, "
        f"{reductions or 'none'} reduced on the way.\n"
        f"Values come in {entry} and go in {stored}."
    )
