"""Prices loop nests with the back end, and unrolls them as far as that pays."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from nttgen.generator.backend.code import LoopNest
from nttgen.generator.backend.interface import Backend, CompiledNest, Cost, Layout
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.request import DEFAULT_MAX_BYTES, Request

KIB_MUST_GAIN = 0.008  # of the cycles, to be worth its place in flash
LOOP_BYTES = 20  # about what setting up and closing a loop takes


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
    request: Request, backend: Backend, nest: LoopNest, rolled: Cost, layout: Layout, most: int
) -> Iterator[tuple[CompiledNest, Layout]]:
    """The nest with the number of copies that promises best, in `most` statements or fewer.

    Only if that does not fit are fewer copies compiled too.
    """
    if request.optimize == "size" or layout.spill:
        return
    count = nest.body.counts[-1]
    limit = min(request.unroll or count, count, most // len(nest.body.statements))
    overhead = rolled.categories.get("loops", 0)

    def promise(copies: int) -> tuple[float, ...]:
        cycles = {"all": rolled.cycles - overhead + overhead // copies}
        code_bytes = rolled.code_bytes + (copies - 1) * (rolled.code_bytes - LOOP_BYTES)
        return rank(request, replace(rolled, categories=cycles, code_bytes=code_bytes))

    while (
        copies := min((k for k in range(1, limit + 1) if count % k == 0), key=promise, default=1)
    ) > 1:
        with suppress(InfeasibleError):
            compiled = backend.compile(nest, longer := replace(layout, unroll=copies))
            yield compiled, longer
            if not rank(request, backend.link("trial", [compiled]).cost)[0]:
                return
        limit = copies // 2
