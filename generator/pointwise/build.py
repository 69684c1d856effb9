"""Drafts every way to do a pointwise operation, prices the promising ones and keeps the best."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from nttgen.generator.backend.code import Operation
from nttgen.generator.backend.interface import CompiledNest, Layout
from nttgen.generator.contract import Contract, Range
from nttgen.generator.errors import InfeasibleError
from nttgen.generator.library import Kernel
from nttgen.generator.pointwise.basemul import basemul_drafts
from nttgen.generator.pointwise.linear import linear_drafts
from nttgen.generator.pointwise.permute import bit_reversal
from nttgen.generator.pointwise.task import Draft, Strategy, Task
from nttgen.generator.pointwise.tuning import compile_rolled, rank, unrolled
from nttgen.generator.request import Request
from nttgen.generator.target import Target

# Drafts are priced from the shortest up: at most this many, and none whose length alone comes
# within a margin of the best price so far.
MOST_PRICED = 4
MARGIN = 1.08
# The most statements in an unrolled loop. Products take most of a caller's time.
LONGEST_PRODUCT, LONGEST_OTHER = 420, 150


@dataclass(frozen=True)
class Candidate:
    description: str
    unroll: int
    kernel: Kernel


def build_pointwise(
    request: Request,
    target: Target,
    operation: str,
    input_range: Range,
    output_range: Range,
    factor: int | None = None,
) -> Kernel:
    """The best kernel that takes `input_range` and stays within `output_range`.

    Without a factor, products leave whichever is cheapest, and other operations none.
    """
    if operation == "bitrev":
        symbol = f"{request.prefix}_bitrev"
        contract = Contract(operation, symbol, input_range, input_range, order=request.order)
        kernels = [Kernel(contract, target.backend.link(symbol, bit_reversal(request, target)))]
    else:
        found = candidates(request, target, operation, input_range, output_range, factor)
        kernels = [candidate.kernel for candidate in found]
    best = min(kernels, key=lambda kernel: rank(request, kernel.function.cost))
    size = best.function.cost.bytes
    if request.max_bytes is not None and size > request.max_bytes:
        raise InfeasibleError(
            f"{operation} does not fit in {request.max_bytes} bytes; --max-bytes {size} would work"
        )
    return best


def basemul_candidates(
    request: Request,
    target: Target,
    input_range: Range,
    output_range: Range,
    factor: int | None = None,
) -> list[Candidate]:
    return candidates(request, target, "basemul", input_range, output_range, factor, thorough=True)


def candidates(
    request: Request,
    target: Target,
    operation: str,
    input_range: Range,
    output_range: Range,
    factor: int | None,
    thorough: bool = False,
) -> list[Candidate]:
    """Every variant that was priced; if `thorough`, also those that cannot be the fastest."""
    backend = target.backend
    outputs = _within_coefficient(request, output_range)
    task = Task(request, target.words, backend.capacity, operation, input_range, outputs, factor)
    symbol = f"{request.prefix}_{operation}"

    def candidate(draft: Draft, compiled: CompiledNest, layout: Layout) -> Candidate:
        contract = Contract(
            operation, symbol, input_range, draft.outputs, draft.factor, request.order
        )
        kernel = Kernel(contract, backend.link(symbol, [compiled]))
        return Candidate(draft.name, layout.unroll, kernel)

    priced = _price_rolled(task, target, thorough)
    found = [candidate(*entry) for entry in priced]
    priced.sort(key=lambda entry: (rank(request, entry[1].cost)[0], _without_loop(entry[1])))
    most = LONGEST_PRODUCT if operation == "basemul" else LONGEST_OTHER
    for draft, rolled, layout in priced if thorough else priced[:1]:
        for statements in (most // 8, most // 3, most) if thorough else (most,):
            longer = unrolled(request, backend, draft.nest, rolled.cost, layout, statements)
            found += [candidate(draft, *entry) for entry in longer]
    return list({(c.description, c.unroll): c for c in found}.values())


def _price_rolled(
    task: Task, target: Target, thorough: bool
) -> list[tuple[Draft, CompiledNest, Layout]]:
    request, failure = task.request, None
    priced: list[tuple[Draft, CompiledNest, Layout]] = []

    def order(entry: tuple[Draft, CompiledNest, Layout]) -> tuple[float, ...]:
        return rank(request, entry[1].cost)

    for length, draft in _shortlist(task, target.pointwise):
        if len(priced) == MOST_PRICED:
            break
        if priced and not thorough and request.optimize == "speed":
            best = min(priced, key=order)
            if length * MARGIN > _without_loop(best[1]) and not order(best)[0]:
                break
        try:
            priced.append((draft, *compile_rolled(request, target.backend, draft.nest)))
        except InfeasibleError as error:
            failure = error
    if not priced:
        raise InfeasibleError(f"{task.operation} does not fit the registers: {failure}")
    draft, _, layout = min(priced, key=order)
    for write in draft.reorderings if layout.spill else ():
        with suppress(InfeasibleError):
            priced.append((other := write(), *compile_rolled(request, target.backend, other.nest)))
            if order(priced[-1]) > min(map(order, priced)):
                break
    return priced


def _without_loop(compiled: CompiledNest) -> int:
    return compiled.cost.cycles - compiled.cost.categories.get("loops", 0)


def _within_coefficient(request: Request, wanted: Range) -> Range:
    ring = request.ring
    held = Range.signed(8 * ring.coefficient_bytes)
    outputs = Range(max(wanted.lo, held.lo), min(wanted.hi, held.hi))
    if outputs.hi - outputs.lo + 1 < ring.q:
        raise InfeasibleError(f"{outputs} does not hold every residue modulo {ring.q}")
    return outputs


def _shortlist(task: Task, strategies: Sequence[Strategy]) -> list[tuple[float, Draft]]:
    """The drafts that best meet the request, with their rough cycles, shortest first."""
    drafts = all_drafts(task, strategies)
    if task.request.packing == "packed":
        drafts = [draft for draft in drafts if draft.packed] or drafts
    drafts = [draft for draft in drafts if not draft.strayed] or drafts
    # Drafts that differ only in their factor have the same price, and the first has the simplest.
    distinct: dict[tuple[str, float], Draft] = {}
    for draft in drafts:
        distinct.setdefault((draft.name, _length(task, draft)), draft)
    return sorted(((length, d) for (_, length), d in distinct.items()), key=lambda pair: pair[0])


def all_drafts(task: Task, strategies: Sequence[Strategy]) -> list[Draft]:
    """What the target's own strategies and the common ones can write; at least one."""
    packed = () if task.request.packing == "single" else strategies
    drafts, failure = [], None
    for strategy in (*packed, basemul_drafts, linear_drafts):
        for write in strategy(task):
            try:
                drafts.append(write())
            except InfeasibleError as error:
                failure = error
    if not drafts:
        raise InfeasibleError(
            f"{task.operation} cannot take {task.inputs} to {task.outputs}: {failure}"
        )
    return drafts


def _length(task: Task, draft: Draft) -> float:
    body, cycles = draft.nest.body, task.planner.cycles
    # Where signed loads are costly, the choice between them and words is left to the back end.
    access = 2.5 if task.words.has_costly_signed_load else 1
    each = sum(cycles(s.form) if isinstance(s, Operation) else access for s in body.statements)
    return each * (body.counts[0] if task.request.optimize == "speed" else 1)
