"""Writes every way to do a pointwise operation, prices the promising ones and keeps the best."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from nttgen.generator.contract import ORDERS, Contract, Range, coefficient_range
from nttgen.generator.errors import InfeasibleError, TooLargeError
from nttgen.generator.ir.code import Operation
from nttgen.generator.ir.library import Kernel
from nttgen.generator.ir.target import Target, Writer
from nttgen.generator.ir.tradeoff import Offer, pareto, preferred
from nttgen.generator.pointwise.basemul import basemul_candidates
from nttgen.generator.pointwise.inner_product import MOST_FUSED_PRODUCTS, for_later_terms
from nttgen.generator.pointwise.linear import linear_candidates
from nttgen.generator.pointwise.permute import bit_reversal
from nttgen.generator.pointwise.task import Candidate, Task
from nttgen.generator.pointwise.tuning import Nests, Priced, Tuner
from nttgen.generator.pointwise.vector import vector_candidates
from nttgen.generator.reductions.catalogue import wanted_reduction
from nttgen.generator.request import OBJECTIVES, Request

# Candidates are priced from the shortest up: at most this many, and none whose length alone comes
# within a margin of the best price so far.
MOST_PRICED = 4
MARGIN = 1.02
# The most statements in an unrolled loop.
LONGEST_PRODUCT, LONGEST_OTHER = 450, 150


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
    offers = _offers(request, target, operation, input_range, output_range, factor, every=False)
    while True:
        offers.remove(best := preferred(request, offers))
        kernel = best.build()
        # A price only estimates the function's frame, so the best may yet turn out too large.
        size = kernel.function.cost.bytes
        offers = [offer for offer in offers if offer.bytes < best.bytes]
        if size <= request.byte_limit or not offers:
            break
    if request.max_bytes is not None and size > request.max_bytes:
        raise TooLargeError(operation, request.max_bytes, size)
    return kernel


def pointwise_offers(
    request: Request,
    target: Target,
    operation: str,
    input_range: Range,
    output_range: Range,
    factor: int | None = None,
) -> list[Offer]:
    """The ways to write what `build_pointwise` writes, from the fastest to the smallest."""
    given = (target, operation, input_range, output_range, factor)
    return pareto(
        offer
        for optimize in OBJECTIVES
        for offer in _offers(replace(request, optimize=optimize), *given, every=True)
    )


def reducing_pass(request: Request, target: Target, given: Range, allowed: Range) -> Priced:
    """A loop that reduces the first argument in place, to go before the passes of a transform."""
    return preferred(request, _price(_task(request, target, "reduce", given, allowed, 1), target))


def _offers(
    request: Request,
    target: Target,
    operation: str,
    inputs: Range,
    outputs: Range,
    factor: int | None,
    every: bool,
) -> list[Offer]:
    """With `every` unrolling, or only the one that the request should prefer."""
    if operation == "bitrev":
        symbol = f"{request.prefix}_bitrev"
        order = request.order if request.order in ORDERS else Contract.order  # blocks as stored
        contract = Contract(operation, symbol, inputs, inputs, order=order)
        nests = Nests(bit_reversal(request, target))
        link = partial(target.backend.link, symbol, nests.compiled)
        return [Offer(nests.cycles, nests.bytes, lambda: Kernel(contract, link()))]
    plain = {"dot": "basemul", "scale": "reduce"}.get(operation, operation)
    task = _task(request, target, plain, inputs, outputs, factor)
    if operation == "dot":
        return _inner_products(task, target, every)
    return [_offer(operation, task, target, priced) for priced in _price(task, target, every)]


def _inner_products(task: Task, target: Target, every: bool) -> list[Offer]:
    """All terms in one sum, where the body stays short, and one pass for each term."""
    request, ring = task.request, task.request.ring
    whole, offers = replace(task, terms=request.dot), []
    if request.dot * ring.degree**2 <= MOST_FUSED_PRODUCTS:
        with suppress(InfeasibleError):
            offers += [_offer("dot", whole, target, way) for way in _price(whole, target, every)]
    if request.max_bytes:  # each of the two loops gets half
        request = replace(request, max_bytes=request.max_bytes // 2)
        task = replace(task, request=request)
    first = preferred(request, _price(task, target))
    adding = replace(task, operation="basemul_acc", factor=first.candidate.factor)
    later = preferred(request, _price(adding, target))
    repeated = for_later_terms(later.candidate, request.dot, ring.n * ring.coefficient_bytes)
    tuner = Tuner(request, target.backend)
    later = tuner.rolled(repeated)
    later = preferred(request, (later, *tuner.unrolled(later, LONGEST_PRODUCT)))
    return [*offers, _offer("dot", whole, target, first, later)]


def all_candidates(task: Task, writers: Sequence[Writer]) -> list[Candidate]:
    """What the target's own writers and the common ones can write; at least one."""
    packed = () if task.request.packing == "single" else writers
    candidates: list[Candidate] = []
    failure = None
    for writer in (
        [vector_candidates] if task.vectors else (*packed, basemul_candidates, linear_candidates)
    ):
        for write in writer(task):
            try:
                candidates.append(write())
            except InfeasibleError as error:
                failure = error
    if not candidates:
        raise InfeasibleError(
            f"{task.operation} cannot take {task.inputs} to {task.outputs}: {failure}"
        )
    return candidates


def _task(
    request: Request,
    target: Target,
    operation: str,
    inputs: Range,
    wanted: Range,
    factor: int | None,
) -> Task:
    ring = request.ring
    held = coefficient_range(ring)
    outputs = wanted.overlap(held)
    if outputs.hi - outputs.lo + 1 < ring.q:
        raise InfeasibleError(f"{outputs} does not hold every residue modulo {ring.q}")
    request = replace(request, reduction=wanted_reduction(request))
    vectors = target.vectors.get(ring.coefficient_bytes)
    return Task(
        request, target.words, target.backend, operation, inputs, outputs, factor, vectors=vectors
    )


def _offer(operation: str, task: Task, target: Target, *passes: Priced) -> Offer:
    nests = Nests([nest for priced in passes for nest in priced.compiled])
    return Offer(nests.cycles, nests.bytes, partial(_kernel, operation, task, target, passes))


def _kernel(operation: str, task: Task, target: Target, passes: Sequence[Priced]) -> Kernel:
    request, last = task.request, passes[-1].candidate
    symbol = f"{request.prefix}_{operation}"
    # A constant's own bound would change with the constant, and is of no use to a caller.
    outputs = task.outputs if operation == "scale" else last.outputs
    contract = Contract(
        operation, symbol, task.inputs, outputs, last.factor, request.order, terms=task.terms
    )
    function = target.backend.link(symbol, [nest for priced in passes for nest in priced.compiled])
    reductions = {name for priced in passes for name in priced.candidate.reductions}
    return Kernel(contract, function, reductions=tuple(sorted(reductions)))


def _price(task: Task, target: Target, every: bool = False) -> list[Priced]:
    """Only the most promising candidate is unrolled."""
    tuner, limit = Tuner(task.request, target.backend), task.request.byte_limit
    rolled = _price_rolled(task, _shortlist(task, target.pointwise), tuner)
    best = min(rolled, key=lambda priced: (max(limit, priced.bytes), priced.cycles_unrolled))
    unrolled = tuner.unrollings if every else tuner.unrolled
    return [*rolled, *unrolled(best, LONGEST_PRODUCT if task.is_product else LONGEST_OTHER)]


def _price_rolled(task: Task, candidates: list[Candidate], tuner: Tuner) -> list[Priced]:
    request = task.request
    found: list[Priced] = []
    best, failure = None, None
    for candidate in candidates:
        fits = best and best.bytes <= request.byte_limit and request.optimize == "speed"
        hopeless = best and fits and _length(task, candidate) * MARGIN > best.cycles_unrolled
        if len(found) == MOST_PRICED or hopeless:
            break
        try:
            found.append(tuner.rolled(candidate))
            best = preferred(request, found)
        except InfeasibleError as error:
            failure = error
    if best is None:
        raise InfeasibleError(f"{task.operation} does not fit the registers: {failure}")
    for write in best.candidate.reorderings if best.layout.spill else ():
        with suppress(InfeasibleError):
            found.append(latest := tuner.rolled(write()))
            if not any(
                (way.cycles, way.bytes) == (latest.cycles, latest.bytes) for way in pareto(found)
            ):
                break
    return found


def _shortlist(task: Task, writers: Sequence[Writer]) -> list[Candidate]:
    """The candidates that best meet the request, shortest first."""
    candidates = all_candidates(task, writers)
    if task.request.packing == "packed":
        candidates = [candidate for candidate in candidates if candidate.packed] or candidates
    candidates = [candidate for candidate in candidates if not candidate.strayed] or candidates
    return sorted(candidates, key=lambda candidate: _length(task, candidate))


def _length(task: Task, candidate: Candidate) -> float:
    """Rough cycles, or for small code the size of the body."""
    body, cycles = candidate.nest.body, task.backend.cycles_of
    if task.request.optimize == "size":
        return len(body.statements)
    access = 2.5 if task.words.has_costly_signed_load else 1
    each = sum(cycles(s.form) if isinstance(s, Operation) else access for s in body.statements)
    return each * body.counts[0]
