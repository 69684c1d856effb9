"""Prices loop nests with the back end, and unrolls them as far as that pays."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from nttgen.generator.backend.code import LoopNest
from nttgen.generator.backend.interface import Backend, CompiledNest, Cost, Layout
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.request import DEFAULT_MAX_BYTES, Request

KIB_MUST_GAIN = 0.008  # of the cycles, to be worth its place in flash


def rank(request: Request, cost: Cost) -> tuple[float, ...]:
    """Less is better: first what passes the byte limit, then the request's objective."""
    excess = max(0, cost.bytes - (request.max_bytes or DEFAULT_MAX_BYTES))
    if request.optimize == "size":
        return excess, cost.bytes, cost.cycles
    return excess, cost.cycles * (1 + KIB_MUST_GAIN * cost.bytes / 1024), cost.stack_bytes


def compile_rolled(
    request: Request, backend: Backend, nest: LoopNest
) -> tuple[CompiledNest, Layout]:
    """The nest without unrolling. Operands go to the stack only if the registers cannot do."""
    layout = Layout(twiddles=request.twiddles)
    try:
        return backend.compile(nest, layout), layout
    except InfeasibleError:
        layout = Layout(spill=True)
        noted = replace(nest, comment=f"{nest.comment}; operands wait on the stack")
        return backend.compile(noted, layout), layout


def unrolled(
    request: Request, backend: Backend, nest: LoopNest, rolled: CompiledNest, layout: Layout
) -> Iterator[tuple[CompiledNest, Layout]]:
    """The nest with ever more copies of its body, until more would not pay."""
    if request.optimize == "size" or layout.spill:
        return
    count = nest.body.counts[-1]
    best, copies = rolled.cost, 1
    limit = min(request.unroll or count, count)
    # Tiny bodies gain from any unrolling, so the first step goes straight to a useful length.
    least = min(limit, 32 // len(nest.body.statements))
    while choices := [k for k in range(max(2 * copies, least), limit + 1) if count % k == 0]:
        copies = choices[0]
        try:
            compiled = backend.compile(nest, longer := replace(layout, unroll=copies))
        except InfeasibleError:
            return
        yield compiled, longer
        gain = 1 - compiled.cost.cycles / best.cycles
        growth = (compiled.cost.bytes - best.bytes) / 1024
        if rank(request, compiled.cost)[0] > 0:
            if best is not rolled.cost or least < 4:
                return
            limit, least, copies = copies // 2, 0, 1
            continue
        # The next doubling gains half as much, for twice the bytes.
        if gain / 2 < 2 * growth * KIB_MUST_GAIN:
            return
        best = compiled.cost
